// What each operation gives, for folding. <epu/graph.h> has the same for the device.
#include "isa/floats.h"
#include "tools/graph/ir/ir.h"

#include <math.h>

const struct math_function math_functions[] = {
    {"floor", floorf}, {"ceil", ceilf}, {"rint", rintf},   {"sqrt", sqrtf},   {"exp", expf},
    {"expm1", expm1f}, {"log", logf},   {"log1p", log1pf}, {"erf", erff},     {"sin", sinf},
    {"cos", cosf},     {"tan", tanf},   {"asin", asinf},   {"acos", acosf},   {"atan", atanf},
    {"sinh", sinhf},   {"cosh", coshf}, {"tanh", tanhf},   {"asinh", asinhf}, {"acosh", acoshf},
    {"atanh", atanhf}, {NULL, NULL}};

static union number of_real(float value) {
    union number number = {0};
    number.real = value;
    return number;
}

static union number of_integer(enum kind kind, uint64_t bits) {
    return (union number){kind == KIND_INT        ? (int32_t)bits
                          : kind == KIND_UNSIGNED ? (int64_t)(uint32_t)bits
                                                  : (int64_t)bits};
}

static int64_t saturated(float value, int64_t least, int64_t greatest) {
    if (isnan(value))
        return 0;
    return value <= (float)least ? least : value >= (float)greatest ? greatest : (int64_t)value;
}

static float real_result(const struct expr *form, float a, float b) {
    switch (form->op) {
    case OP_MATH:
        return math_functions[form->value.integer].compute(a);
    case OP_HALF:
        return (float)isa_f16_value(isa_f16_bits(a));
    case OP_NEGATE:
        return -a;
    case OP_ABS:
        return fabsf(a);
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_DIVIDE:
        return a / b;
    case OP_REMAINDER:
        return fmodf(a, b);
    case OP_POWER:
        return powf(a, b);
    case OP_MIN:
        return a < b || isnan(a) ? a : b;
    default:
        return a > b || isnan(a) ? a : b;
    }
}

static uint64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t left = (uint64_t)exponent; left; left >>= 1, square *= square)
        result *= left & 1 ? square : 1;
    return result;
}

static uint64_t integer_result(enum op op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case OP_NEGATE:
        return -x;
    case OP_ABS:
        return a < 0 ? -x : x;
    case OP_ADD:
        return x + y;
    case OP_SUBTRACT:
        return x - y;
    case OP_MULTIPLY:
        return x * y;
    case OP_DIVIDE:
        return b == 0 ? UINT64_MAX : b == -1 ? -x : (uint64_t)(a / b);
    case OP_REMAINDER:
        return b == 0 ? x : b == -1 ? 0 : (uint64_t)(a % b);
    case OP_POWER:
        return integer_power(a, b);
    case OP_MIN:
        return a < b ? x : y;
    case OP_MAX:
        return a > b ? x : y;
    case OP_AND:
        return x & y;
    case OP_OR:
        return x | y;
    case OP_XOR:
        return x ^ y;
    case OP_SHIFT_LEFT:
        return y < 64 ? x << y : 0;
    default:
        return (uint64_t)(a >> (y < 63 ? y : 63));
    }
}

static bool holds(enum op op, enum kind kind, union number a, union number b) {
    bool less = kind == KIND_REAL ? a.real < b.real : a.integer < b.integer;
    bool equal = kind == KIND_REAL ? a.real == b.real : a.integer == b.integer;
    return op == OP_EQUAL ? equal : op == OP_UNEQUAL ? !equal : less || (op == OP_AT_MOST && equal);
}

static union number cast(enum kind to, enum kind from, union number x) {
    if (to == KIND_REAL)
        return of_real((float)x.integer);
    return of_integer(
        to, (uint64_t)(from == KIND_REAL ? saturated(x.real, INT64_MIN, INT64_MAX) : x.integer));
}

union number compute_number(const struct expr *form, union number a, union number b) {
    switch (form->op) {
    case OP_CAST:
        return cast(form->kind, form->arguments[0]->kind, a);
    case OP_BITS:
        return of_integer(KIND_INT, isa_f32_bits(a.real));
    case OP_FROM_BITS:
        return of_real(isa_f32_value((uint32_t)a.integer));
    case OP_NEAREST:
        return (union number){saturated(rintf(a.real), INT32_MIN, INT32_MAX)};
    case OP_EQUAL ... OP_AT_MOST:
        return (union number){holds(form->op, form->arguments[0]->kind, a, b)};
    default:
        return form->kind == KIND_REAL
                   ? of_real(real_result(form, a.real, b.real))
                   : of_integer(form->kind, integer_result(form->op, a.integer, b.integer));
    }
}

union number reduction_start(enum op op, enum kind kind) {
    bool is_extreme = op == OP_MIN || op == OP_MAX;
    if (kind == KIND_REAL)
        return of_real(!is_extreme    ? (float)(op == OP_MULTIPLY)
                       : op == OP_MIN ? INFINITY
                                      : -INFINITY);
    if (!is_extreme)
        return (union number){op == OP_MULTIPLY};
    if (kind == KIND_UNSIGNED)
        return (union number){op == OP_MIN ? UINT32_MAX : 0};
    return (union number){op == OP_MIN ? INT32_MAX : INT32_MIN};
}
