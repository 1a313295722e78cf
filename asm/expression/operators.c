#include "asm/expression/operators.h"

#include <inttypes.h>

static bool fits(bool overflowed, epu_error *error) {
    return !overflowed || isa_fail(error, "the result does not fit in 64 bits");
}

static bool divide(enum asm_operator operation, int64_t a, int64_t b, int64_t *result,
                   epu_error *error) {
    if (b == 0)
        return isa_fail(error, "division by zero");
    if (operation == ASM_REMAINDER) {
        *result = b == -1 ? 0 : a % b;
        return true;
    }
    if (b == -1)
        return fits(__builtin_sub_overflow(0, a, result), error);
    *result = a / b;
    return true;
}

static bool shift(enum asm_operator operation, int64_t a, int64_t b, int64_t *result,
                  epu_error *error) {
    if (b < 0)
        return isa_fail(error, "a shift by a negative amount, %" PRId64, b);
    if (operation == ASM_SHIFT_RIGHT) {
        *result = a >> (b < 63 ? b : 63);
        return true;
    }
    *result = b < 64 ? (int64_t)((uint64_t)a << b) : 0;
    return fits((b < 64 ? *result >> b : 0) != a, error);
}

static bool align(int64_t a, int64_t b, int64_t *result, epu_error *error) {
    if (b <= 0)
        return isa_fail(error, "cannot align to a multiple of %" PRId64, b);
    return fits(__builtin_add_overflow(a, a % b > 0 ? b - a % b : -(a % b), result), error);
}

// The operators that cannot fail.
static int64_t total(enum asm_operator operation, int64_t a, int64_t b) {
    switch (operation) {
    case ASM_AND:
        return a & b;
    case ASM_OR:
        return a | b;
    case ASM_XOR:
        return a ^ b;
    case ASM_LESS:
        return a < b;
    case ASM_LESS_EQUAL:
        return a <= b;
    case ASM_GREATER:
        return a > b;
    case ASM_GREATER_EQUAL:
        return a >= b;
    case ASM_EQUAL:
        return a == b;
    case ASM_NOT_EQUAL:
        return a != b;
    case ASM_BOTH:
        return a && b;
    case ASM_EITHER:
        return a || b;
    case ASM_MINIMUM:
        return a < b ? a : b;
    case ASM_MAXIMUM:
        return a > b ? a : b;
    case ASM_COMPLEMENT:
        return ~a;
    default:
        return !a;
    }
}

bool asm_operate(enum asm_operator operation, int64_t a, int64_t b, int64_t *result,
                 epu_error *error) {
    switch (operation) {
    case ASM_ADD:
        return fits(__builtin_add_overflow(a, b, result), error);
    case ASM_SUBTRACT:
        return fits(__builtin_sub_overflow(a, b, result), error);
    case ASM_MULTIPLY:
        return fits(__builtin_mul_overflow(a, b, result), error);
    case ASM_NEGATE:
        return fits(__builtin_sub_overflow(0, a, result), error);
    case ASM_MAGNITUDE:
        return fits(__builtin_mul_overflow(a, a < 0 ? -1 : 1, result), error);
    case ASM_DIVIDE:
    case ASM_REMAINDER:
        return divide(operation, a, b, result, error);
    case ASM_SHIFT_LEFT:
    case ASM_SHIFT_RIGHT:
        return shift(operation, a, b, result, error);
    case ASM_ALIGN:
        return align(a, b, result, error);
    case ASM_LOG2:
        if (a <= 0 || (a & (a - 1)))
            return isa_fail(error, "%" PRId64 " is not a power of two; ceil(log2(x)) rounds up", a);
        *result = __builtin_ctzll((uint64_t)a);
        return true;
    default:
        *result = total(operation, a, b);
        return true;
    }
}
