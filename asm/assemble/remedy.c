// The assembler never takes a register for a constant that has no room in its instruction, but it
// shows the writer how: the fewest operands to move into scalar registers, in the source's words.
#include "asm/assemble/draft.h"

struct remedy {
    struct assembler *as;
    const struct draft *draft;
    const struct asm_expression *operands[ISA_MAX_OPERANDS];
    const char *setups[ISA_MAX_OPERANDS]; // the sources of a `mov` or `add`; NULL to leave it alone
    unsigned count;
};

// NULL if it is not all on one line of printable ASCII.
static const char *source_text(struct asm_session *session, struct asm_location location) {
    size_t length;
    const char *line = asm_source_line(session, location.source, location.line, &length);
    if (!line || !location.column || location.length >= ASM_SPAN_LONGEST ||
        location.column - 1 + location.length > length)
        return NULL;
    line += location.column - 1;
    for (size_t i = 0; i < location.length; i++)
        if ((line[i] < ' ' || line[i] > '~') && line[i] != '\t')
            return NULL;
    return asm_intern(session, line, location.length)->text;
}

static bool is_one_source(struct assembler *as, const struct asm_expression *node) {
    struct asm_value value = value_of(as, node);
    return asm_is_number(&value) ||
           (asm_is_register(&value) && !isa_is_per_pe(value.registers[0].code));
}

// `a + b` as "a, b".
static const char *summands(struct assembler *as, const struct asm_expression *node) {
    if (node->kind != ASM_EXPRESSION_BINARY || node->detail != ASM_ADD ||
        !is_one_source(as, node->first) || !is_one_source(as, node->second))
        return NULL;
    const char *a = source_text(as->session, node->first->location);
    const char *b = source_text(as->session, node->second->location);
    return a && b ? asm_intern_format(as->session, "%s, %s", a, b)->text : NULL;
}

// A register would only hide a constant that is wrong in itself.
static bool is_sound(const struct isa_written_operand *operand) {
    int64_t constant = operand->term.pending ? 0 : operand->term.constant;
    if (operand->role == ISA_ROLE_LRM)
        return constant >= 0 && constant < ISA_LRM_BYTES;
    return constant >= INT32_MIN && constant <= UINT32_MAX;
}

static const char *setup_of(const struct remedy *remedy, unsigned index) {
    const struct isa_written_operand *operand = &remedy->draft->written.operands[index];
    const struct asm_expression *node = remedy->operands[index];
    bool is_address = operand->role >= ISA_ROLE_LRM;
    if (operand->role == ISA_ROLE_STRING || (int)index == remedy->draft->keyword->target ||
        !is_sound(operand) || (is_address && node->kind != ASM_EXPRESSION_INDEX))
        return NULL;
    node = is_address ? node->second : node;
    if (!operand->term.register_count)
        return source_text(remedy->as->session, node->location);
    return summands(remedy->as, node);
}

static bool works(const struct remedy *remedy) {
    struct isa_written written = remedy->draft->written;
    struct isa_match match;
    for (unsigned i = 0; i < remedy->count; i++)
        if (remedy->setups[i])
            written.operands[i].term = (struct isa_term){1, {ISA_S0}, .has_constant = false};
    return as_find_form(remedy->as, remedy->draft, &written, &match);
}

// Moves all that can be moved, and then takes back each that is not needed.
static bool choose(struct remedy *remedy) {
    const struct isa_form *form = remedy->draft->keyword->form;
    for (unsigned i = isa_operand_role(form, 0) == ISA_ROLE_RESULT; i < remedy->count; i++)
        remedy->setups[i] = setup_of(remedy, i);
    if (!works(remedy))
        return false;
    for (unsigned i = 0; i < remedy->count; i++) {
        const char *setup = remedy->setups[i];
        remedy->setups[i] = NULL;
        if (!works(remedy))
            remedy->setups[i] = setup;
    }
    return true;
}

// The operand as it was written, or with register number `*used` + 1 in it.
static const char *new_operand(const struct remedy *remedy, unsigned index, unsigned *used) {
    struct asm_session *session = remedy->as->session;
    const struct asm_expression *node = remedy->operands[index];
    if (!remedy->setups[index])
        return source_text(session, node->location);
    if (remedy->draft->written.operands[index].role == ISA_ROLE_VALUE)
        return asm_intern_format(session, "tmp%u", ++*used)->text;
    const char *memory = source_text(session, node->first->location);
    return memory ? asm_intern_format(session, "%s[tmp%u]", memory, ++*used)->text : NULL;
}

static const char *new_instruction(const struct remedy *remedy) {
    struct asm_session *session = remedy->as->session;
    const struct asm_statement *statement = remedy->draft->statement;
    const char *guard = statement->guard ? source_text(session, statement->guard->location) : "";
    if (!guard)
        return NULL;
    const char *text = asm_intern_format(session, "%s%s%s%-7s", *guard ? "@" : "", guard,
                                         *guard ? " " : "", statement->head->text)
                           ->text;
    for (unsigned i = 0, used = 0; i < remedy->count; i++) {
        const char *operand = new_operand(remedy, i, &used);
        if (!operand)
            return NULL;
        text = asm_intern_format(session, "%s%s %s", text, i ? "," : "", operand)->text;
    }
    return text;
}

void as_show_remedy(struct assembler *as, const struct draft *draft) {
    struct remedy remedy = {.as = as, .draft = draft};
    if (as->session->dropping)
        return;
    for (const struct asm_expression *node = draft->statement->operands; node; node = node->next) {
        if (node->kind == ASM_EXPRESSION_SPREAD)
            return;
        remedy.operands[remedy.count++] = node;
    }
    const char *instruction = choose(&remedy) ? new_instruction(&remedy) : NULL;
    if (!instruction)
        return;
    asm_note(as->session, ASM_NOWHERE, "this would work:");
    for (unsigned i = 0, used = 0; i < remedy.count; i++) {
        if (!remedy.setups[i])
            continue;
        asm_detail(as->session, ".sreg   tmp%u", ++used);
        asm_detail(as->session, "%s     tmp%u, %s",
                   draft->written.operands[i].term.register_count ? "add" : "mov", used,
                   remedy.setups[i]);
    }
    asm_detail(as->session, "%s", instruction);
}
