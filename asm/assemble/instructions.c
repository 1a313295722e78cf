// One instruction: evaluate its operands, find the form that takes them, emit the word, and note
// what must be filled in or checked later.
#include "asm/assemble/draft.h"
#include "isa/format.h"

#include <string.h>

enum { MOST_SUSPECTS = 200 };

static void emit_word(struct assembler *as, uint64_t word, struct asm_location location) {
    struct isa_section *text = isa_object_text(as->object);
    if (text->size == isa_section_limit(ISA_SECTION_TEXT))
        asm_fatal(as->session, location, "the code is longer than the limit of %d instructions",
                  ISA_MAX_CODE_WORDS);
    memcpy(isa_extend(as->pool, &text->bytes, sizeof word), &word, sizeof word);
    text->size += sizeof word;
    isa_push(as->pool, &as->object->lines, as_line_of(as, location));
    as->idle_steps = 0;
}

// ---- Operands

// Where a label can stand, a name is a label unless only a value can be meant.
static struct asm_value target_value(struct assembler *as, const struct asm_expression *node,
                                     struct draft *draft) {
    struct scoped_name written, name;
    if (node->kind != ASM_EXPRESSION_NAME)
        return value_of(as, node);
    if (!as_follow(as, node->name, node->location, &written, &name))
        return ASM_FAILED;
    const struct asm_binding *binding = as_find(as, name);
    bool may_be_register = binding && draft->keyword->takes_register &&
                           asm_is_register(&binding->value) &&
                           binding->value.registers[0].code < ISA_V0;
    as_index_name(as, written, node->location, !may_be_register);
    if (name.name->reg >= 0 || name.name->text[0] == '%' ||
        (binding && (binding->kind == BINDING_VARIABLE || binding->kind == BINDING_PARAMETER)))
        return as_value_named(as, name, node->location);
    struct asm_symbol *label = as_refer(as, name);
    if (may_be_register) {
        draft->doubt = (struct doubt){label, code_offset(as), 0, binding->depth};
        as_value_named(as, name, node->location);
        return binding->value;
    }
    return asm_term_value((struct asm_term){label, 0});
}

static bool add_operand(struct assembler *as, struct draft *draft, struct asm_value value,
                        struct asm_location location) {
    if (draft->count == ISA_MAX_OPERANDS)
        return asm_fail(as->session, location, "too many operands");
    draft->values[draft->count] = value;
    draft->locations[draft->count++] = location;
    return value.kind != ASM_VALUE_ERROR;
}

static bool spread_operand(struct assembler *as, struct draft *draft,
                           const struct asm_expression *node) {
    struct asm_value list = spread_of(as, node);
    bool ok = list.kind != ASM_VALUE_ERROR;
    for (size_t i = 0; ok && i < asm_length(&list); i++)
        ok = add_operand(as, draft, list.items[i], node->location);
    return ok;
}

static bool evaluate_operands(struct assembler *as, struct draft *draft) {
    const struct asm_statement *statement = draft->statement;
    bool ok = true;
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        if (node->kind == ASM_EXPRESSION_SPREAD)
            ok &= spread_operand(as, draft, node);
        else if ((int)draft->count == draft->keyword->target)
            ok &= add_operand(as, draft, target_value(as, node, draft), node->location);
        else if (ok || draft->count < ISA_MAX_OPERANDS)
            ok &= add_operand(as, draft, value_of(as, node), node->location);
    }
    return ok;
}

static bool evaluate_guard(struct assembler *as, struct draft *draft) {
    const struct asm_expression *node = draft->statement->guard;
    struct asm_value guard = value_of(as, node);
    draft->values[draft->count] = guard;
    draft->locations[draft->count] = node->location;
    draft->guarded = true;
    if (guard.kind == ASM_VALUE_ERROR)
        return false;
    if (asm_is_register(&guard) && isa_is_predicate(guard.registers[0].code))
        return true;
    while (node->kind == ASM_EXPRESSION_UNARY)
        node = node->first;
    guard = value_of(as, node);
    return asm_need_known(&as->evaluator, node,
                          &(struct asm_value){ASM_VALUE_SUM, .term = guard.term}) &&
           asm_fail(as->session, node->location, "a guard must be a predicate, but this is %s",
                    asm_describe(&guard));
}

// Adds the operands that may be left out.
static void complete(struct assembler *as, struct draft *draft) {
    unsigned action = draft->keyword->form->action;
    struct asm_location location = draft->statement->location;
    if (action == ISA_ACTION_LOOP && draft->count == 1) {
        draft->opens_loop = true;
        add_operand(as, draft, asm_number(0), location);
    }
    if ((action == ISA_ACTION_ASSERT || action == ISA_ACTION_ASSERT_RELATION) && draft->count &&
        draft->count + 1 == isa_operand_count(draft->keyword->form) &&
        draft->values[draft->count - 1].kind == ASM_VALUE_SUM) {
        struct asm_name *message = asm_intern_text(as->session, "assertion failed");
        add_operand(as, draft, (struct asm_value){ASM_VALUE_STRING, .string = message}, location);
    }
}

// The registers of a value, with a DDR address's buffer last. Returns how many.
static unsigned registers_of(const struct asm_value *value, struct asm_register registers[3]) {
    unsigned count = value->register_count;
    registers[0] = value->registers[0];
    registers[1] = value->registers[1];
    if (value->buffer_is_register)
        registers[count++] = value->buffer_register;
    return count;
}

// This comes before any code is read, because it can move names.
static bool fix_registers(struct assembler *as, const struct draft *draft) {
    struct asm_register registers[3];
    for (unsigned i = 0; i < draft->count + draft->guarded; i++)
        for (unsigned k = registers_of(&draft->values[i], registers); k--;)
            if (!registers[k].holder && isa_set_of(registers[k].code) & ~as->unit.emitted.fixed &&
                !as_fix_register(as, registers[k].code, draft->locations[i]))
                return false;
    return true;
}

static bool add_register(struct assembler *as, struct isa_term *term, struct asm_register reg,
                         struct asm_location location) {
    int code = as_register_code(as, reg, location);
    term->registers[term->register_count++] = (uint8_t)code;
    if (code == ISA_LRM_SIZE)
        isa_object_needs_version(as->object, 2);
    return code >= 0;
}

static bool write_string(struct assembler *as, struct draft *draft, unsigned index) {
    struct asm_value *value = &draft->values[index];
    epu_error error;
    if (draft->keyword->form->action == ISA_ACTION_PRINT && index == 0 &&
        !isa_format_check(value->string->text, draft->count - 1, &error))
        return asm_fail(as->session, draft->locations[index], "%s", error.message);
    value->term.symbol = as->strings;
    draft->written.operands[index] = (struct isa_written_operand){
        .role = ISA_ROLE_STRING, .term = {.has_constant = true, .pending = true}};
    return as_string_offset(as, value->string, draft->locations[index], &value->term.number);
}

static bool write_operand(struct assembler *as, struct draft *draft, unsigned index) {
    struct asm_value *value = &draft->values[index];
    struct asm_location location = draft->locations[index];
    struct isa_written_operand *operand = &draft->written.operands[index];
    epu_error error;
    if (value->kind == ASM_VALUE_STRING)
        return write_string(as, draft, index);
    if (value->kind == ASM_VALUE_LIST)
        return asm_fail(as->session, location,
                        "this is an array or list; choose one item with [ ], or write an address "
                        "as ocm[...] or lrm[...]");
    if (value->term.symbol && !asm_reduce(&value->term, ASM_KEEP_DISTANCES, &error))
        return asm_fail(as->session, location, "%s", error.message);
    *operand = (struct isa_written_operand){
        .role = value->kind == ASM_VALUE_ADDRESS ? value->role : ISA_ROLE_VALUE,
        .term = {.has_constant = value->has_term,
                 // A target's distance is not known until the code has its address.
                 .pending = value->term.symbol || value->stays_constant ||
                            ((int)index == draft->keyword->target && !value->register_count),
                 .constant = value->term.number},
    };
    for (unsigned i = 0; i < value->register_count; i++)
        if (!add_register(as, &operand->term, value->registers[i], location))
            return false;
    if (value->buffer_is_register)
        return add_register(as, &operand->buffer, value->buffer_register, location);
    if (operand->role == ISA_ROLE_DDR)
        operand->buffer = (struct isa_term){.has_constant = true, .constant = value->buffer};
    return true;
}

static bool write_operands(struct assembler *as, struct draft *draft) {
    int guard = draft->guarded ? as_register_code(as, draft->values[draft->count].registers[0],
                                                  draft->locations[draft->count])
                               : ISA_ALWAYS;
    bool ok = guard >= 0;
    draft->written.guard = (uint8_t)guard;
    draft->written.operand_count = (uint8_t)draft->count;
    for (unsigned i = 0; i < draft->count; i++)
        ok &= write_operand(as, draft, i);
    return ok;
}

static bool find_form(struct assembler *as, const struct draft *draft, struct isa_match *match) {
    if (as_find_form(as, draft, &draft->written, match))
        return true;
    as_report_mismatch(as, draft);
    return false;
}

// ---- What an instruction leaves for later

static void add_fixups(struct assembler *as, const struct draft *draft,
                       const struct isa_match *match) {
    for (unsigned i = 0; i < draft->count - draft->opens_loop; i++) {
        if (!draft->written.operands[i].term.pending)
            continue;
        unsigned part = match->constant_part[i];
        const struct isa_form *form = match->instruction.form;
        isa_push(as->pool, &as->fixups,
                 {.term = draft->values[i].term,
                  .offset = code_offset(as),
                  .site = asm_save_site(as->session, draft->locations[i]),
                  .section = ISA_SECTION_TEXT,
                  .type = (uint8_t)(ISA_RELOCATION_OPERAND + 2 * i + part),
                  .is_target = isa_operand_role(form, i) == ISA_ROLE_LABEL,
                  .is_relative = isa_field_of(form, i, part)->constant == ISA_CONSTANT_RELATIVE});
    }
    if (draft->doubt.label) {
        struct doubt doubt = draft->doubt;
        doubt.site = asm_save_site(as->session, draft->locations[0]);
        isa_push(as->pool, &as->doubts, doubt);
    }
}

static void note_use(struct assembler *as, struct asm_register reg, bool writes,
                     struct asm_location location) {
    struct holder *holder = &as->holders[reg.holder];
    isa_register_set fixed = reg.holder ? 0 : isa_set_of(reg.code);
    bool unwritten = reg.holder ? !holder->written : (fixed & ~as->unit.written) != 0;
    if (!unwritten)
        return;
    holder->written = true;
    as->unit.written |= fixed;
    // Outside a kernel, a register given by number may be an argument.
    if (!writes && (reg.holder || as->kernel != ISA_NO_INDEX) && warns(as, WARN_UNWRITTEN) &&
        as->suspects.count < MOST_SUSPECTS)
        isa_push(as->pool, &as->suspects,
                 {code_offset(as), asm_save_site(as->session, location),
                  reg.holder ? (int32_t)holder->record : ISA_NO_INDEX,
                  reg.holder ? 0 : isa_set_first(fixed)});
}

// Sources come first, since `add x, x, 1` reads before it writes.
static void note_uses(struct assembler *as, const struct draft *draft,
                      const struct isa_form *form) {
    bool has_result = draft->count && isa_operand_role(form, 0) == ISA_ROLE_RESULT;
    struct asm_register registers[3];
    for (unsigned i = draft->count + draft->guarded; i--;)
        for (unsigned k = registers_of(&draft->values[i], registers); k--;)
            note_use(as, registers[k], i == 0 && has_result && form->action != ISA_ACTION_MAC,
                     draft->locations[i]);
    if (has_result && draft->values[0].registers[0].code == ISA_LR)
        as->unit.restores_lr = true;
    if (has_result && draft->count == 2 && draft->values[0].registers[0].holder)
        as->holders[draft->values[0].registers[0].holder].holds_return =
            draft->values[1].registers[0].code == ISA_LR;
}

static void open_loop(struct assembler *as, struct asm_location location) {
    if (as->loops.count == ISA_LOOP_DEPTH && warns(as, WARN_NESTING))
        asm_warning_at(as->session, asm_here(as->session, location),
                       "hardware loops nest %d deep, so this one will trap [nesting]",
                       ISA_LOOP_DEPTH);
    isa_push(as->pool, &as->loops, {NULL, code_offset(as), asm_save_site(as->session, location)});
}

static void close_loop(struct assembler *as, struct asm_location location) {
    epu_error error;
    if (!as->loops.count) {
        if (!(current_scope(as)->allowed >> WARN_UNPAIRED & 1))
            asm_error(as->session, location, "this endloop has no loop");
        return;
    }
    struct opening loop = as->loops.items[--as->loops.count];
    if (!as->session->faults &&
        !asm_patch_operand(as->object, loop.offset, 1, 0,
                           ISA_CODE_BASE + code_offset(as) + ISA_WORD_BYTES, &error))
        asm_error_at(as->session, site_at(as, loop.site), "%s", error.message);
}

static void add_call(struct assembler *as, isa_register_set held, struct asm_location location) {
    isa_push(as->pool, &as->object->calls, {held, code_offset(as)});
    isa_push(as->pool, &as->call_sites, asm_save_site(as->session, location));
}

// A jump through a register may lead to any function whose address is taken, unless it returns.
static bool is_indirect(const struct assembler *as, const struct draft *draft) {
    if (!draft->count || !asm_is_register(&draft->values[0]))
        return false;
    struct asm_register target = draft->values[0].registers[0];
    return target.code != ISA_LR && !as->holders[target.holder].holds_return;
}

static void note_control(struct assembler *as, const struct draft *draft) {
    struct asm_location location = draft->statement->location;
    switch (draft->keyword->form->action) {
    case ISA_ACTION_LOOP:
        if (draft->opens_loop || draft->statement->broken)
            open_loop(as, location);
        break;
    case ISA_ACTION_END_LOOP:
        close_loop(as, location);
        break;
    case ISA_ACTION_JUMP:
        if (is_indirect(as, draft))
            add_call(as, 0, location);
        break;
    case ISA_ACTION_CALL:
        add_call(as, as->held, location);
        if (!as->unit.call_site)
            as->unit.call_site = as->call_sites.items[as->call_sites.count - 1];
        as->unit.written = ~(isa_register_set)0;
        break;
    case ISA_ACTION_RETURN:
        if (!as->unit.first_return)
            as->unit.first_return = asm_save_site(as->session, location);
        break;
    default:
        break;
    }
}

static bool in_text(struct assembler *as, struct asm_location location) {
    return as->section == ISA_SECTION_TEXT ||
           asm_fail(as->session, location, "instructions belong in .text; add .text before this");
}

void as_instruction(struct assembler *as, const struct asm_statement *statement,
                    const struct asm_keyword *keyword) {
    struct draft draft;
    struct isa_match match;
    draft.statement = statement;
    draft.keyword = keyword;
    draft.count = 0;
    draft.guarded = draft.opens_loop = false;
    draft.doubt.label = NULL;
    if (!in_text(as, statement->location))
        as_switch_section(as, ISA_SECTION_TEXT);
    bool ok = !statement->broken && evaluate_operands(as, &draft);
    complete(as, &draft);
    if (statement->guard)
        ok &= evaluate_guard(as, &draft);
    ok = ok && fix_registers(as, &draft) && write_operands(as, &draft) &&
         find_form(as, &draft, &match);
    if (ok) {
        isa_object_needs_version(as->object, isa_form_version(match.instruction.form));
        add_fixups(as, &draft, &match);
        note_uses(as, &draft, match.instruction.form);
    }
    note_control(as, &draft);
    emit_word(as, ok ? isa_encode(&match.instruction, ISA_CODE_BASE + code_offset(as)) : 0,
              statement->location);
}

void as_inst(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    if (!in_text(as, statement->location))
        return;
    for (const struct asm_expression *node = statement->operands; node; node = node->next) {
        int64_t word = node->integer;
        struct isa_instruction instruction;
        if (node->kind != ASM_EXPRESSION_HUGE)
            asm_integer_of(&as->evaluator, node, &word);
        if (isa_decode((uint64_t)word, ISA_CODE_BASE + code_offset(as), &instruction)) {
            struct isa_register_use use = isa_register_use(&instruction);
            as_fix_register(as, use.written, node->location);
            as->unit.written |= isa_set_of(use.written);
            for (unsigned i = 0; i < use.read_count; i++)
                as_fix_register(as, use.reads[i], node->location);
        }
        emit_word(as, (uint64_t)word, node->location);
    }
}
