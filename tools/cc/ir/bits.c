// What is known of a value's bits, from the few instructions that lead to it.
#include "tools/cc/ir/ir.h"

enum { DEPTH = 6, GREATEST_SIDE = 1024 };

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t greatest(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t unless_overflow(uint64_t bound) {
    return bound > UINT32_MAX ? UINT32_MAX : (uint32_t)bound;
}

static uint32_t low_bits(uint32_t count) {
    return count >= 32 ? UINT32_MAX : (1u << count) - 1;
}

static bool is_load(const struct inst *value) {
    return value->op == OP_LOAD ||
           (value->op == OP_MACHINE && value->form->suffixes == ISA_SUFFIXES_TYPE && !KEPT(value));
}

static uint32_t register_bound(unsigned code) {
    switch (code) {
    case ISA_PE:
    case ISA_PES:
        return GREATEST_SIDE * GREATEST_SIDE;
    case ISA_ROW:
    case ISA_COL:
    case ISA_N:
        return GREATEST_SIDE;
    default:
        return INT32_MAX;
    }
}

static uint32_t bound(const struct inst *value, unsigned depth) {
    if (is_number(value))
        return value->number;
    if (value->boolean)
        return 1;
    if (value->op == OP_REGISTER)
        return register_bound(value->number);
    if (is_load(value) && (value->suffix == ISA_U8 || value->suffix == ISA_U16))
        return low_bits(isa_element_bits(value->suffix));
    if (value->op != OP_ARITHMETIC || !depth--)
        return UINT32_MAX;
    const struct inst *a = value->args[0], *b = value->args[value->arg_count > 1];
    switch (value->function) {
    case ISA_FUNCTION_and:
    case ISA_FUNCTION_minu:
        return least(bound(a, depth), bound(b, depth));
    case ISA_FUNCTION_or:
    case ISA_FUNCTION_xor:
        return low_bits(32 - (uint32_t)__builtin_clz(bound(a, depth) | bound(b, depth) | 1));
    case ISA_FUNCTION_add:
        return unless_overflow((uint64_t)bound(a, depth) + bound(b, depth));
    case ISA_FUNCTION_mul:
        return unless_overflow((uint64_t)bound(a, depth) * bound(b, depth));
    case ISA_FUNCTION_shl:
        return is_number(b) && b->number < 32
                   ? unless_overflow((uint64_t)bound(a, depth) << b->number)
                   : UINT32_MAX;
    case ISA_FUNCTION_shr:
        return bound(a, depth) >> (is_number(b) ? least(b->number, 31) : 0);
    case ISA_FUNCTION_mulhu:
        return (uint32_t)((uint64_t)bound(a, depth) * bound(b, depth) >> 32);
    case ISA_FUNCTION_satu:
        return is_number(b) ? low_bits(b->number) : INT32_MAX;
    case ISA_FUNCTION_extu:
        return low_bits(value->args[2]->number);
    case ISA_FUNCTION_sel:
        return greatest(bound(b, depth), bound(value->args[2], depth));
    case ISA_FUNCTION_clz:
    case ISA_FUNCTION_popcount:
        return 32;
    case ISA_FUNCTION_carry:
        return 1;
    default:
        return UINT32_MAX;
    }
}

uint32_t upper_bound(const struct inst *value) {
    return bound(value, DEPTH);
}

unsigned sign_bits(const struct inst *value) {
    if (is_number(value))
        return (unsigned)__builtin_clrsb((int)value->number) + 1;
    if (is_load(value) && (value->suffix == ISA_I8 || value->suffix == ISA_I16))
        return 33 - isa_element_bits(value->suffix);
    if (IS(value, ext))
        return 33 - value->args[2]->number;
    if (IS(value, sra) && is_number(value->args[1]))
        return least(value->args[1]->number, 31) + 1;
    if (IS(value, sat) && is_number(value->args[1]))
        return 33 - greatest(least(value->args[1]->number, 32), 1);
    return greatest((uint32_t)__builtin_clz(upper_bound(value) | 1), 1);
}

static unsigned zeros(const struct inst *value, unsigned depth) {
    if (value->op == OP_CONSTANT) {
        uint32_t bits = value->number | (value->symbol ? greatest(value->symbol->alignment, 1) : 0);
        return bits ? (unsigned)__builtin_ctz(bits) : 32;
    }
    if (value->op != OP_ARITHMETIC || value->arg_count != 2 || !depth--)
        return 0;
    const struct inst *a = value->args[0], *b = value->args[1];
    if (IS(value, shl) && is_number(b))
        return least(zeros(a, depth) + least(b->number, 32), 32);
    if (IS(value, mul))
        return least(zeros(a, depth) + zeros(b, depth), 32);
    if (IS(value, and))
        return greatest(zeros(a, depth), zeros(b, depth));
    if (IS(value, add) || IS(value, sub) || IS(value, or))
        return least(zeros(a, depth), zeros(b, depth));
    return 0;
}

unsigned trailing_zeros(const struct inst *value) {
    return zeros(value, DEPTH);
}

bool is_positive(const struct inst *value) {
    if (value->op == OP_REGISTER)
        return value->number == ISA_N || value->number == ISA_PES || value->number == ISA_CORES ||
               value->number == ISA_M;
    if (is_number(value))
        return (int32_t)value->number > 0;
    return (IS(value, shl) || IS(value, mul)) && upper_bound(value) <= INT32_MAX &&
           is_positive(value->args[0]) && is_positive(value->args[1]);
}
