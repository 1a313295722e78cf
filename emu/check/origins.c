// Follows addresses from the named buffer in an instruction's constant, through the registers that
// are moved or offset from it, to the access. Anything else that is done to one loses the trail,
// and the access is then held to no buffer.
#include "emu/check/checker.h"

bool check_load_origins(struct emu_checker *checker, const struct isa_program *program) {
    free(checker->op_origins);
    checker->op_origins = calloc(program->code_words + 1, sizeof *checker->op_origins);
    for (size_t i = 0; checker->op_origins && i < program->reference_count; i++) {
        const struct isa_reference *reference = &program->references[i];
        uint32_t index = emu_code_index(reference->address);
        if (index >= program->code_words ||
            reference->operand >= ISA_COUNT(checker->op_origins->operands))
            continue;
        bool is_buffer =
            reference->symbol != ISA_NO_INDEX && program->symbols[reference->symbol].size;
        checker->op_origins[index].operands[reference->operand] =
            is_buffer ? reference->symbol + 1 : ORIGIN_MIXED;
    }
    return checker->op_origins;
}

static origin sum(origin a, origin b) {
    return a == ORIGIN_NONE ? b : b == ORIGIN_NONE ? a : ORIGIN_MIXED;
}

static origin either(origin a, origin b) {
    return a == b ? a : ORIGIN_MIXED;
}

static inline origin register_origin(const struct inspection *at, unsigned code) {
    origin known = at->shadow->origins[code];
    return at->is_compiled && is_stack_pointer(code) && known <= ORIGIN_NONE
               ? origin_on_stack(at->index, at->core->state.scalars[code])
               : known;
}

static inline origin operand_origin(const struct inspection *at, unsigned operand) {
    const struct isa_value *parts = at->op->instruction.operands[operand].part;
    return sum(at->checker->op_origins[at->index].operands[operand],
               sum(register_origin(at, parts[0].reg), register_origin(at, parts[1].reg)));
}

origin check_origin_of(const struct inspection *at, unsigned operand) {
    return operand_origin(at, operand);
}

static origin result_origin(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    const struct isa_register_use *use = &at->op->schedule.registers;
    const origin *constants = at->checker->op_origins[at->index].operands;
    origin any = constants[1] | constants[2] | constants[3];
    for (unsigned i = 0; i < use->read_count; i++)
        any |= register_origin(at, use->reads[i]);
    if (any == ORIGIN_NONE || form->action != ISA_ACTION_ARITHMETIC)
        return ORIGIN_NONE;
    origin a = operand_origin(at, 1), b = operand_origin(at, 2), c = operand_origin(at, 3);
    if ((a | b | c) == ORIGIN_NONE || form->work == ISA_WORK_COMPARE)
        return ORIGIN_NONE;
    switch (form->function) {
    case ISA_FUNCTION_mov:
    case ISA_FUNCTION_add:
        return sum(a, b);
    case ISA_FUNCTION_sub:
        return b == ORIGIN_NONE ? a : a == b && a != ORIGIN_MIXED ? ORIGIN_NONE : ORIGIN_MIXED;
    case ISA_FUNCTION_mad:
        return (a | b) == ORIGIN_NONE ? c : ORIGIN_MIXED;
    case ISA_FUNCTION_sel:
        return either(b, c);
    default:
        return ORIGIN_MIXED;
    }
}

void check_pass_origin(const struct inspection *at) {
    origin *written = &at->shadow->origins[at->op->schedule.registers.written];
    bool is_guarded = at->op->instruction.guard != ISA_ALWAYS;
    *written = is_guarded ? either(*written, result_origin(at)) : result_origin(at);
    if (is_stack_pointer(at->op->schedule.registers.written) && origin_is_on_stack(*written))
        *written = ORIGIN_MIXED;
}

const struct isa_symbol *check_buffer_of(const struct inspection *at, unsigned operand) {
    origin found = operand_origin(at, operand);
    if (found <= ORIGIN_NONE)
        return NULL;
    const struct isa_symbol *symbol = &at->core->code->program->symbols[found - 1];
    bool in_lrm = isa_operand_role(at->op->instruction.form, operand) == ISA_ROLE_LRM;
    return symbol->space == (in_lrm ? ISA_SPACE_LRM : ISA_SPACE_OCM) ? symbol : NULL;
}
