// Explains a statement that is no instruction: an unknown mnemonic, or operands that fit no form.
#include "asm/assemble/draft.h"

#include <string.h>

static bool is_directive(const struct asm_name *name) {
    return name->keyword && name->keyword->directive;
}

static bool is_operation(const struct asm_name *name) {
    return name->macro || (name->keyword && name->keyword->form);
}

// Lists the mnemonics that begin with the longest stem of `head` that any has.
static void list_family(struct assembler *as, const struct asm_name *head) {
    struct asm_session *session = as->session;
    for (size_t stem = head->length; stem && !session->scratch.size; stem--) {
        if (stem != head->length && head->text[stem] != '.')
            continue;
        const struct asm_name *last = NULL;
        for (const struct isa_form *form = isa_forms; form < isa_forms + ISA_OPCODES; form++)
            for (unsigned i = 0; form->name && i < isa_suffix_sets[form->suffixes].count; i++) {
                char text[ISA_MNEMONIC_BYTES];
                last = asm_intern_text(session, isa_mnemonic(form, i, text));
                if (last->keyword->form == form && strncasecmp(text, head->text, stem) == 0 &&
                    text[stem] == '.')
                    isa_buffer_printf(&session->scratch, " %s", text);
            }
    }
    if (session->scratch.size)
        asm_note(session, ASM_NOWHERE, "there are%s",
                 asm_intern_buffer(session, &session->scratch)->text);
}

// Loads and stores move bits, so `ld.fx16` is `ld.i32`, though `ld.i16` is spelt more like it.
static const struct asm_name *with_integer_type(struct assembler *as, const struct asm_name *head) {
    const char *dot = strrchr(head->text, '.');
    struct type type;
    if (!dot || !as_element_type(asm_intern_text(as->session, dot + 1), &type))
        return NULL;
    const struct asm_name *name = asm_intern_format(as->session, "%.*s.%s", (int)(dot - head->text),
                                                    head->text, type.size == 4 ? "i32" : "u16");
    return (type.element >= ISA_F16 || type.fraction_bits >= 0) && is_operation(name) ? name : NULL;
}

void as_report_unknown(struct assembler *as, const struct asm_statement *statement,
                       const struct asm_name *head) {
    struct asm_session *session = as->session;
    const struct asm_name *dotted = asm_intern_format(session, ".%s", head->text);
    if (head->text[0] == '.') {
        asm_error(session, statement->location, "unknown directive '%s'%s", head->text,
                  asm_hint(session, asm_nearest_name(session, head->text, is_directive)));
        return;
    }
    const struct asm_name *nearest = is_directive(dotted) ? dotted : with_integer_type(as, head);
    if (!nearest)
        nearest = asm_nearest_name(session, head->text, is_operation);
    asm_error(session, statement->location, "unknown instruction or macro '%s'%s", head->text,
              nearest || statement->operands ? asm_hint(session, nearest)
                                             : "; a label ends with ':'");
    list_family(as, head);
}

static bool is_in_scope(const struct asm_name *name) {
    return name->value != NULL;
}

// Reports a name that has not been declared, if it is `certain` to be wrong or has a near
// neighbour.
static bool report_undeclared(struct assembler *as, const struct asm_name *name,
                              struct asm_location location, bool certain) {
    if (as_is_defined(as, (struct scoped_name){(struct asm_name *)name, as->depth}))
        return false;
    if (!certain && !asm_nearest_name(as->session, name->text, is_in_scope))
        return false;
    asm_report_undefined(as->session, asm_here(as->session, location), name, is_in_scope);
    return true;
}

static bool takes_count(const struct isa_form *form, unsigned count) {
    unsigned all = isa_operand_count(form);
    unsigned last = all ? form->operands[all - 1] : ISA_OPERAND_NONE;
    return count == all ||
           (count + 1 == all && (last == ISA_OPERAND_FRACTION || last == ISA_OPERAND_LOOP_EXIT));
}

// Lists the forms, and then what their less obvious words mean.
static void list_forms(struct assembler *as, const struct asm_keyword *keyword,
                       const char *mnemonic) {
    struct asm_session *session = as->session;
    bool used[ISA_OPERAND_KINDS] = {0};
    asm_note(session, ASM_NOWHERE, "the accepted forms are:");
    for (; keyword; keyword = keyword->next) {
        isa_print_form(keyword->form, mnemonic, &session->scratch);
        asm_detail(session, "%s", asm_intern_buffer(session, &session->scratch)->text);
        for (unsigned i = 0; keyword->form->operands[i]; i++)
            used[keyword->form->operands[i]] = true;
    }
    used[ISA_OPERAND_LOOP_EXIT] = used[ISA_OPERAND_STRING] = false;
    for (unsigned kind = 0; kind < ISA_OPERAND_KINDS; kind++)
        if (used[kind])
            asm_detail(session, "  %s: %s", isa_operand_types[kind].spelling,
                       isa_operand_types[kind].meaning);
}

static void report_shape(struct assembler *as, const struct draft *draft, unsigned count,
                         unsigned culprit) {
    const struct asm_keyword *keyword = draft->keyword;
    char mnemonic[ISA_MNEMONIC_BYTES];
    bool count_fits = false;
    isa_mnemonic(keyword->form, keyword->suffix, mnemonic);
    for (const struct asm_keyword *other = keyword; other; other = other->next)
        count_fits |= takes_count(other->form, count);
    if (!count_fits || culprit >= count) {
        asm_error(as->session, draft->statement->location, "no form of '%s' takes %u operand%s",
                  mnemonic, count, asm_plural(count));
    } else if (draft->written.operands[culprit].role == ISA_ROLE_DDR &&
               keyword->form->cost != ISA_COST_DMA) {
        asm_error(as->session, draft->locations[culprit],
                  "only dma.in and dma.out reach a tensor; copy it through an .ocm buffer");
    } else {
        const struct asm_value *value = &draft->values[culprit];
        bool compound =
            value->kind == ASM_VALUE_ADDRESS && (value->has_term || value->register_count > 1);
        asm_error(as->session, draft->locations[culprit], "no form of '%s' takes %s%s here",
                  mnemonic, asm_describe(value),
                  !compound                ? ""
                  : !value->register_count ? " that is a constant"
                                           : " that is such a sum");
    }
    as_show_remedy(as, draft);
    list_forms(as, keyword, mnemonic);
}

void as_report_mismatch(struct assembler *as, const struct draft *draft) {
    enum isa_mismatch worst = ISA_MISMATCH_SHAPE;
    struct isa_match best = {0}, match;
    const struct asm_keyword *keyword = draft->keyword;
    do {
        enum isa_mismatch result = isa_match(keyword->form, keyword->suffix, &draft->written,
                                             ISA_CODE_BASE + code_offset(as), &match);
        if (result > worst || (result == worst && match.bad_operand > best.bad_operand)) {
            worst = result;
            best = match;
        }
    } while ((keyword = keyword->next));
    if (worst == ISA_MISMATCH_GUARD) {
        asm_error(as->session, draft->locations[draft->count], "%s%s", best.error.message,
                  draft->keyword->form->action == ISA_ACTION_JUMP
                      ? "; br.any, br.all and br.none branch on a predicate"
                      : "");
        return;
    }
    unsigned count = draft->count - draft->opens_loop;
    for (unsigned i = 0; i < count && worst != ISA_MISMATCH_RANGE; i++) {
        // An undeclared name is more likely a misspelt register than a constant still to come.
        const struct asm_symbol *unknown = asm_unknown_in(draft->values[i].term);
        if (unknown && unknown->state == ASM_SYMBOL_FORWARD && (int)i != draft->keyword->target &&
            report_undeclared(as, unknown->name, draft->locations[i], worst == ISA_MISMATCH_SHAPE))
            return;
    }
    if (worst == ISA_MISMATCH_SHAPE) {
        report_shape(as, draft, count, best.bad_operand);
        return;
    }
    asm_error(as->session, draft->locations[best.bad_operand], "%s", best.error.message);
    as_show_remedy(as, draft);
}
