// How great a PE register can be, judging by the instructions before it in the block. Most indices
// come from a mask, a shift or a clamp, and then need no check.
#include "emu/translate/x86/translation.h"
#include "isa/lanes.h"

// Few indices take more steps than this to make.
enum { DEEPEST = 4 };

static uint32_t bound_of(const struct translation *translation, const struct emu_op *reader,
                         struct isa_value value, unsigned depth);

static uint32_t unless_it_wraps(uint64_t bound) {
    return bound < UINT32_MAX ? (uint32_t)bound : UINT32_MAX;
}

static uint32_t bound_of_arithmetic(const struct translation *translation, const struct emu_op *op,
                                    unsigned depth) {
    const struct isa_operand *sources = op->instruction.operands + 1;
    uint32_t a = bound_of(translation, op, sources[0].part[0], depth),
             b = bound_of(translation, op, sources[1].part[0], depth),
             c = bound_of(translation, op, sources[2].part[0], depth), known;
    uint32_t lesser = lane_minu(a, b, 0), greater = lane_maxu(a, b, 0);
    switch (op->instruction.form->function) {
    case ISA_FUNCTION_and:
    case ISA_FUNCTION_minu:
        return lesser;
    case ISA_FUNCTION_min:
        return greater <= INT32_MAX ? lesser : UINT32_MAX;
    case ISA_FUNCTION_max:
        return lesser <= INT32_MAX ? isa_at_most(greater, INT32_MAX) : UINT32_MAX;
    case ISA_FUNCTION_shr:
        return is_known(translation, sources[1].part[0], &known) ? lane_shr(a, known, 0) : a;
    case ISA_FUNCTION_extu:
        return lane_extu(UINT32_MAX, b, c);
    case ISA_FUNCTION_satu:
        return lane_satu(INT32_MAX, b, 0);
    case ISA_FUNCTION_add:
        return unless_it_wraps((uint64_t)a + b);
    case ISA_FUNCTION_mad:
        return unless_it_wraps((uint64_t)a * b + c);
    default:
        return UINT32_MAX;
    }
}

static uint32_t bound_of_result(const struct translation *translation, const struct emu_op *op,
                                unsigned depth) {
    const struct isa_form *form = op->instruction.form;
    if (form->action == ISA_ACTION_ARITHMETIC)
        return bound_of_arithmetic(translation, op, depth);
    return isa_is_access(form) && element_of(op) == ISA_U8 ? UINT8_MAX : UINT32_MAX;
}

static uint32_t bound_of(const struct translation *translation, const struct emu_op *reader,
                         struct isa_value value, unsigned depth) {
    uint32_t known;
    if (is_known(translation, value, &known))
        return known;
    if (depth == DEEPEST || isa_register_class(value.reg) != ISA_CLASS_VECTOR)
        return UINT32_MAX;
    // A guarded writer may leave what the one before it wrote.
    uint32_t bound = 0;
    for (const struct emu_op *op = reader; op > translation->ops + translation->first;) {
        if ((--op)->schedule.registers.written != value.reg)
            continue;
        bound = lane_maxu(bound, bound_of_result(translation, op, depth + 1), 0);
        if (op->instruction.guard == ISA_ALWAYS)
            return bound;
        if (++depth == DEEPEST)
            break;
    }
    return UINT32_MAX;
}

uint32_t x86_upper_bound(const struct translation *translation, const struct emu_op *reader,
                         struct isa_value value) {
    return bound_of(translation, reader, value, 0);
}
