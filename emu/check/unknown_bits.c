// Which bits of a result are unknown, when some of its operands' are. The rules are exact where
// compilers rely on it: masks, shifts and compares that take a field out of a partly written word,
// and logic that switches off a PE. Elsewhere one unknown bit spoils the whole result.
#include "emu/check/checker.h"
#include "isa/lanes.h"

static uint32_t all_if(uint32_t unknown) {
    return unknown ? UINT32_MAX : 0;
}

// A carry may take an unknown bit to any place above it.
static uint32_t upwards(uint32_t unknown) {
    return unknown | -unknown;
}

static struct partial inverse(struct partial a) {
    return (struct partial){~a.value, a.unknown};
}

static uint32_t of_and(struct partial a, struct partial b) {
    return (a.unknown | b.unknown) & (a.unknown | a.value) & (b.unknown | b.value);
}

static uint32_t of_product(struct partial a, struct partial b) {
    return (a.value | a.unknown) && (b.value | b.unknown) ? upwards(a.unknown | b.unknown) : 0;
}

static uint32_t of_select(struct partial a, struct partial b, struct partial c) {
    if (a.value & ~a.unknown)
        return b.unknown;
    return a.unknown ? b.unknown | c.unknown | (b.value ^ c.value) : c.unknown;
}

// It is known if the two ends of the operands' ranges give the same answer.
static uint32_t of_order(isa_lane_function *compare, struct partial a, struct partial b,
                         uint32_t sign) {
    uint32_t least_a = (a.value & ~a.unknown) | (a.unknown & sign);
    uint32_t least_b = (b.value & ~b.unknown) | (b.unknown & sign);
    return compare(least_a, least_b ^ b.unknown, 0) != compare(least_a ^ a.unknown, least_b, 0);
}

uint32_t check_unknown_bits(enum isa_function function, struct partial a, struct partial b,
                            struct partial c) {
    isa_lane_function *compute = isa_lane_functions[function];
    uint32_t either = a.unknown | b.unknown;
    switch (function) {
    case ISA_FUNCTION_mov:
    case ISA_FUNCTION_not:
    case ISA_FUNCTION_xor:
        return either;
    case ISA_FUNCTION_and:
        return of_and(a, b);
    case ISA_FUNCTION_andn:
        return of_and(a, inverse(b));
    case ISA_FUNCTION_or:
        return of_and(inverse(a), inverse(b));
    case ISA_FUNCTION_add:
    case ISA_FUNCTION_sub:
    case ISA_FUNCTION_neg:
        return upwards(either);
    case ISA_FUNCTION_mul:
    case ISA_FUNCTION_mad:
        return of_product(a, b) | upwards(c.unknown);
    case ISA_FUNCTION_shl:
    case ISA_FUNCTION_shr:
    case ISA_FUNCTION_sra:
    case ISA_FUNCTION_ext:
    case ISA_FUNCTION_extu:
        return compute(a.unknown, b.value, c.value) | all_if(b.unknown | c.unknown);
    case ISA_FUNCTION_pack8:
    case ISA_FUNCTION_pack16:
        return compute(a.unknown, b.unknown, 0);
    case ISA_FUNCTION_sel:
        return of_select(a, b, c);
    case ISA_FUNCTION_eq:
    case ISA_FUNCTION_ne:
        return either && !((a.value ^ b.value) & ~either);
    case ISA_FUNCTION_lt:
    case ISA_FUNCTION_le:
    case ISA_FUNCTION_gt:
    case ISA_FUNCTION_ge:
        return of_order(compute, a, b, 1u << 31);
    case ISA_FUNCTION_ltu:
    case ISA_FUNCTION_leu:
    case ISA_FUNCTION_gtu:
    case ISA_FUNCTION_geu:
        return of_order(compute, a, b, 0);
    default:
        return all_if(either | c.unknown);
    }
}
