// Operators, <math.h> and <epu/fx.h> as compiled for the device, bit for bit against the host.
#include "isa/lanes.h"
#include "isa/support/error.h"
#include "libc-epu/model.h"
#include "tests/unit/numbers/operands.h"
#include "tests/unit/numbers/portable.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// X(name, kind of result, of the operands a and b, the device's expression, the host's)
// clang-format off
#define BOTH(X, name, result, type, value) X(name, result, type, value, value)
#define FLOATING(X, t) \
    BOTH(X, add_##t, t, t, a + b) BOTH(X, sub_##t, t, t, a - b) \
    BOTH(X, mul_##t, t, t, a * b) BOTH(X, div_##t, t, t, a / b) \
    BOTH(X, order_##t, u32, t, (a < b) + 2 * (a >= b) + 4 * (a != b) + 8 * isunordered(a, b)) \
    BOTH(X, to_32_##t, u32, t, a > -1e9 && a < 0 ? (u32)(int32_t)a : a > 0 && a < 4e9 ? (u32)a : 0) \
    BOTH(X, to_64_##t, u64, t, a > -9e18 && a < 0 ? (u64)(int64_t)a : a > 0 && a < 1e19 ? (u64)a : 0) \
    BOTH(X, from_32_##t, t, u32, b % 2 ? (t)a : (t)(int32_t)a) \
    BOTH(X, from_64_##t, t, u64, b % 2 ? (t)a : (t)(int64_t)a)
#define OPERATORS(X) \
    FLOATING(X, f32) FLOATING(X, f64) BOTH(X, widen, f64, f32, a) BOTH(X, narrow, f32, f64, a) \
    BOTH(X, root_f32, f32, f32, sqrtf(a)) BOTH(X, root_f64, f64, f64, sqrt(a)) \
    BOTH(X, quotient, u64, u64, b ? a / b ^ a % b : 0) \
    BOTH(X, signed_quotient, u64, u64, b + 1 > 1 ? (int64_t)a / (int64_t)b ^ (int64_t)a % (int64_t)b : 0)

#define CALL(X, name, t, ...) X(name, t, t, name(__VA_ARGS__), OURS(name)(__VA_ARGS__))
#define UNARY(X, name, t, f) CALL(X, name##f, t, a)
#define COMMON(X, t, f) \
    UNARY(X, exp, t, f) UNARY(X, exp2, t, f) UNARY(X, expm1, t, f) UNARY(X, log, t, f) \
    UNARY(X, log2, t, f) UNARY(X, log10, t, f) UNARY(X, log1p, t, f) UNARY(X, sin, t, f) \
    UNARY(X, cos, t, f) UNARY(X, tan, t, f) UNARY(X, sinh, t, f) UNARY(X, cosh, t, f) \
    UNARY(X, tanh, t, f) UNARY(X, erf, t, f) UNARY(X, floor, t, f) UNARY(X, round, t, f) \
    UNARY(X, rint, t, f) CALL(X, fmax##f, t, a, b) CALL(X, nextafter##f, t, a, b) \
    CALL(X, fma##f, t, a, b, -(a * b)) CALL(X, pow##f, t, a, b) UNARY(X, asin, t, f) \
    UNARY(X, acos, t, f) CALL(X, atan2##f, t, a, b) CALL(X, hypot##f, t, a, b)
#define FLOATS(X) COMMON(X, f32, f)
#define DOUBLES(X) \
    COMMON(X, f64, ) UNARY(X, cbrt, f64, ) \
    UNARY(X, asinh, f64, ) UNARY(X, acosh, f64, ) UNARY(X, atanh, f64, ) UNARY(X, erfc, f64, ) \
    UNARY(X, tgamma, f64, ) UNARY(X, lgamma, f64, ) \
    CALL(X, remainder, f64, a, b) CALL(X, ldexp, f64, a, -1030)

#define WORD(X, name, value, host) X(name, u32, u32, value, host)
#define LANE(X, name, lane) WORD(X, name, name(a, b), lane_##lane(a, b, 16))
#define COUNTED(X, name, lane) WORD(X, name, name(a, b % 32), lane_##lane(a, b % 32, 0))
#define MODELLED(X, name, model) WORD(X, name, name(a), model(a))
#define FIXED_POINT(X) \
    LANE(X, fx_mul, fxmul) LANE(X, fx_div, fxdiv) LANE(X, mul_high, mulh) LANE(X, mulu_high, mulhu) \
    LANE(X, add_sat, add_sat) LANE(X, sub_sat, sub_sat) LANE(X, addu_sat, addu_sat) \
    LANE(X, subu_sat, subu_sat) LANE(X, pack8, pack8) LANE(X, pack16, pack16) \
    LANE(X, add_carry, carry) COUNTED(X, shl_sat, shl_sat) COUNTED(X, sra_round, sra_round) \
    COUNTED(X, shr_round, shr_round) COUNTED(X, sat_bits, sat) COUNTED(X, satu_bits, satu) \
    WORD(X, zeros, leading_zeros(a), lane_clz(a, 0, 0)) \
    WORD(X, mul_bits, fx_mul_bits(a, b, b % 32), lane_fxmul(a, b, b % 32)) \
    WORD(X, div_bits, fx_div_bits(a, b, 30), lane_fxdiv(a, b, 30)) \
    WORD(X, to_half, f16_from_float(float_from_fx(a, 12)), \
         lane_f16_from_f32(lane_f32_from_fx(a, 12, 0), 0, 0)) \
    WORD(X, from_half, fx_from_float(float_from_f16(a), 12), \
         lane_fx_from_f32(lane_f32_from_f16(a, 0, 0), 12, 0)) \
    WORD(X, exp, fx_exp(a) ^ fx_exp_bits(b, 30), fx_exp(a, 16) ^ fx_exp(b, 30)) \
    WORD(X, exp2, fx_exp2(a) ^ fx_exp2_bits(b, 8), fx_exp2(a, 16) ^ fx_exp2(b, 8)) \
    MODELLED(X, fx_log, fx_log) MODELLED(X, fx_recip, fx_recip) MODELLED(X, fx_sqrt, fx_sqrt) \
    MODELLED(X, fx_rsqrt, fx_rsqrt) MODELLED(X, fx_sin, fx_sin) MODELLED(X, fx_cos, fx_cos) \
    MODELLED(X, fx_sin_turns, fx_sin_turns) MODELLED(X, fx_cos_turns, fx_cos_turns) \
    MODELLED(X, fx_sigmoid, fx_sigmoid) MODELLED(X, fx_tanh, epu_fx_tanh) \
    MODELLED(X, fx_erf, epu_fx_erf) MODELLED(X, fx_gelu, epu_fx_gelu) \
    BOTH(X, fx_atan2, u32, u32, fx_atan2(a, b)) \
    WORD(X, polynomial, fx_polynomial(a % 256, 8, (int32_t[]){FX(3), FX(-2), FX(1)}, 3), \
         FX_POLYNOMIAL(a % 256, 8, 16, 3, -2, 1)) \
    WORD(X, requantise, requantise(a, b / 2, 9, -3, 8), \
         fx_clamp(fx_round_shift(fx_multiply(a, b / 2, 31), 9) - 3, -128, 127))
// clang-format on

struct operation {
    enum kind result, operands;
    const char *kinds, *text;
    uint64_t (*expect)(union number a, union number b);
};

enum { COUNT = 4096 };

static epu_kernel *compile(epu_device *device, const struct operation *operations, size_t count,
                           bool uniform) {
    const char *list = "#define OPERATIONS";
    for (size_t i = 0; i < count; i++)
        list = text_of("%s X(%zu, %s, %s)", list, i, operations[i].kinds, operations[i].text);
    scratch_write("operations.c", text_of("%s\n#include \"tests/libc/operations.h\"\n", list));
    shell_ok("epu cc -w -I $ROOT %s operations.c -o operations.epu", uniform ? "-DUNIFORM" : "");
    return load_kernel(device, scratch_path("operations.epu"), NULL);
}

static void check(const struct operation *operations, size_t count, bool uniform) {
    static union number a[COUNT], b[COUNT];
    unsigned used = uniform ? COUNT / 8 : COUNT;
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = compile(device, operations, count, uniform);
    set_scalar(kernel, "COUNT", used);
    uint32_t(*words)[used] = add_output(kernel, "words");
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        struct cases cases = {operation->operands, operation->operands, .random = {9}};
        for (unsigned i = 0; i < used; i++) {
            cases.index = i % 4 ? UINT64_MAX : random_word(&cases.random) % edge_cases(&cases);
            next_case(&cases, &a[i].as_u64, &b[i].as_u64);
            words[0][i] = a[i].as_u32, words[1][i] = a[i].as_u64 >> 32;
            words[2][i] = b[i].as_u32, words[3][i] = b[i].as_u64 >> 32;
        }
        set_scalar(kernel, "operation", (double)(operation - operations));
        launch_ok(kernel);
        for (unsigned i = 0; i < used; i++) {
            uint64_t got = (uint64_t)words[1][i] << 32 | words[0][i];
            uint64_t expected = operation->expect(a[i], b[i]);
            if (got == expected ||
                (is_nan(operation->result, got) && is_nan(operation->result, expected)))
                continue;
            cr_expect_fail("%s of %" PRIx64 ", %" PRIx64 "%s: %" PRIx64 ", not %" PRIx64,
                           operation->text, a[i].as_u64, b[i].as_u64, uniform ? ", uniform" : "",
                           got, expected);
            break;
        }
    }
    epu_close(device);
}

#define EXPECTATION(name, result, type, value, host)                                               \
    static uint64_t expect_##name##_##type(union number first, union number second) {              \
        type a = first.as_##type, b = second.as_##type;                                            \
        union number y = {0};                                                                      \
        (void)b;                                                                                   \
        y.as_##result = (result)(host);                                                            \
        return y.as_u64;                                                                           \
    }
#define ROW(name, result, type, value, host)                                                       \
    {KIND_##result, KIND_##type, #result ", " #type, #value, expect_##name##_##type},
#define SUITE(name, LIST)                                                                          \
    LIST(EXPECTATION)                                                                              \
    static const struct operation name[] = {LIST(ROW)};                                            \
    Test(compiled, name##_on_the_pes) {                                                            \
        check(name, ISA_COUNT(name), false);                                                       \
    }                                                                                              \
    Test(compiled, name##_on_the_scalar_unit) {                                                    \
        check(name, ISA_COUNT(name), true);                                                        \
    }

SUITE(operators, OPERATORS)
SUITE(floats, FLOATS)
SUITE(doubles, DOUBLES)
SUITE(fixed_point, FIXED_POINT)
