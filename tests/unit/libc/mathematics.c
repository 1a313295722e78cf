// The fixed-point mathematics: on the device against libm and, bit for bit, against its C model.
#include "libc-epu/model.h"
#include "tests/support/support.h"

#include <math.h>

// `exact` takes and gives real numbers, and is what the result saturates from. Some functions have
// no callable form, and some a result with other than 16 fraction bits.
// X(name, function, macro's use, fraction bits, model, exact)
// clang-format off
#define FUNCTIONS(X) \
    X(exp,     "exp",     "fx_exp a, a",       16, fx_exp(a, 16),   exp(x)) \
    X(exp30,   NULL,      "fx_exp a, a, 30",   30, fx_exp(a, 30),   exp(x)) \
    X(exp0,    NULL,      "fx_exp a, a, 0",     0, fx_exp(a, 0),    exp(x)) \
    X(exp2,    "exp2",    "fx_exp2 a, a",      16, fx_exp2(a, 16),  exp2(x)) \
    X(exp2_24, NULL,      "fx_exp2 a, a, 24",  24, fx_exp2(a, 24),  exp2(x)) \
    X(log,     "log",     "fx_log a, a",       16, fx_log(a),       log(fmax(x, 0))) \
    X(recip,   "recip",   "fx_recip a, a",     16, fx_recip(a),     1 / x) \
    X(sqrt,    "sqrt",    "fx_sqrt a, a",      16, fx_sqrt(a),      sqrt(fmax(x, 0))) \
    X(rsqrt,   "rsqrt",   "fx_rsqrt a, a",     16, fx_rsqrt(a),     1 / sqrt(fmax(x, 0))) \
    X(sin,     "sin",     "fx_sin a, a",       16, fx_sin(a),       sin(x)) \
    X(cos,     "cos",     "fx_cos a, a",       16, fx_cos(a),       cos(x)) \
    X(sin_turns, NULL,    "fx_sin_turns a, a", 16, fx_sin_turns(a), sin(x * M_PI / 32768)) \
    X(cos_turns, NULL,    "fx_cos_turns a, a", 16, fx_cos_turns(a), cos(x * M_PI / 32768)) \
    X(atan2,   "atan2",   "fx_atan2 a, a, b",  16, fx_atan2(a, b),  atan2(x, b / 65536.0)) \
    X(sigmoid, "sigmoid", "fx_sigmoid a, a",   16, fx_sigmoid(a),   1 / (1 + exp(-x))) \
    X(tanh,    "tanh",    "fx_tanh a, a",      16, epu_fx_tanh(a),  tanh(x)) \
    X(erf,     "erf",     "fx_erf a, a",       16, epu_fx_erf(a),   erf(x)) \
    X(gelu,    "gelu",    "fx_gelu a, a",      16, epu_fx_gelu(a),  x * erfc(-x / M_SQRT2) / 2)
// clang-format on

struct function {
    const char *callable, *use;
    int fraction;
    double (*evaluate)(int32_t a, int32_t b, int32_t *modelled);
};

enum { EDGES = 6 * 32, SPARSE = 1 << 12, DENSE = 1 << 17 };

// Powers of two and their neighbours, with both signs.
static int32_t edge(unsigned i) {
    uint32_t magnitude = (1U << i / 6 % 32) + i % 3 - 1;
    return (int32_t)(i % 2 ? -magnitude : magnitude);
}

// The edges, then in turn: every magnitude, all 32 bits, and steps through -24 to 24.
static void choose_inputs(int32_t *a, int32_t *b, unsigned count) {
    struct random random = {count};
    for (unsigned i = 0; i < count; i++) {
        unsigned shift = i % 3 == 0 ? random_word(&random) % 32 : 0;
        a[i] = (int32_t)random_word(&random) >> shift;
        b[i] = (int32_t)random_word(&random) >> (i % 2 ? shift : random_word(&random) % 32);
        if (i % 3 == 2)
            a[i] = (int32_t)((48.0 * i / count - 24) * 65536);
        if (i < EDGES * 8) {
            a[i] = edge(i % EDGES);
            b[i] = (int32_t[]){0, a[i], 1, -1, INT32_MIN, INT32_MAX, -65536, ~a[i]}[i / EDGES];
        }
    }
}

// `code` turns a and b into a, in PE registers or scalars.
static epu_kernel *map_kernel(epu_device *device, const char *code, bool scalar) {
    const char *tile = scalar ? "" : ".tile";
    return load_source(
        device, text_of(".include \"math.inc\"\n.kernel map\n.in in, i32[2, COUNT]\n"
                        ".out out, i32[COUNT]\n.sreg at, second, bytes\n.alias a, %ca0\n"
                        ".alias b, %ca1\nshl bytes, COUNT, 2\nshl second, COUNT, 3\nmov at, 0\n"
                        "dma.in ocm[0], in[0], second\ndma.wait\nagain: ld%s.i32 a, ocm[at]\n"
                        "ld%s.i32 b, ocm[at + bytes]\n%s\nst%s.i32 ocm[at], a\nmov second, %s\n"
                        "mad at, second, 4, at\nbr.lt at, bytes, again\n"
                        "dma.out out[0], ocm[0], bytes\nhalt\n.endkernel\n",
                        scalar ? 's' : 'v', scalar ? 's' : 'v', tile, tile, code, tile,
                        scalar ? "1" : "%pes"));
}

static void check(const struct function *function, const char *target, const char *code,
                  bool scalar, unsigned count) {
    static int32_t inputs[2 * DENSE];
    choose_inputs(inputs, inputs + count, count);
    epu_device *device = open_device(target, 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = map_kernel(device, code, scalar);
    set_input(kernel, "in", (uint32_t[]){2, count}, inputs);
    const int32_t *results = add_output(kernel, "out");
    launch_ok(kernel);
    for (unsigned i = 0; i < count; i++) {
        int32_t a = inputs[i], b = inputs[count + i], modelled;
        double exact = ldexp(function->evaluate(a, b, &modelled), function->fraction);
        exact = fmax(INT32_MIN, fmin(exact, INT32_MAX));
        if (results[i] != modelled || fabs(results[i] - exact) > fmax(2, fabs(exact) / 16384))
            cr_assert_fail("%s of %d, %d on %s: %d; the model has %d, and libm %.2f", code, a, b,
                           target, results[i], modelled, exact);
    }
    epu_close(device);
}

static void check_every_form(const struct function *function) {
    for (unsigned i = 0; i < TEST_TARGETS; i++)
        check(function, test_targets[i], function->use, false, i == 0 ? DENSE : SPARSE);
    check(function, "nano", function->use, true, SPARSE);
    if (!function->callable)
        return;
    check(function, "perform", text_of("call epu_%s", function->callable), false, SPARSE);
    check(function, "nano", text_of("call epu_%s_scalar", function->callable), true, SPARSE);
}

#define X(name, callable, use, fraction, model, exact)                                             \
    static double evaluate_##name(int32_t a, int32_t b, int32_t *modelled) {                       \
        double x = a / 65536.0;                                                                    \
        (void)b;                                                                                   \
        *modelled = (model);                                                                       \
        return (exact);                                                                            \
    }                                                                                              \
    Test(mathematics, name) {                                                                      \
        check_every_form(&(struct function){callable, use, fraction, evaluate_##name});            \
    }
FUNCTIONS(X)
#undef X

Test(mathematics, is_exact_where_a_reader_expects_it) {
    enum { ONE = 65536 };
    cr_expect(fx_exp(0, 16) == ONE && fx_exp2(-3 * ONE, 16) == ONE / 8 && fx_log(ONE) == 0);
    cr_expect(fx_sqrt(9 * ONE) == 3 * ONE && fx_rsqrt(4 * ONE) == ONE / 2);
    cr_expect(fx_sin(0) == 0 && fx_cos(0) == ONE && fx_sin_turns(3U << 30) == -ONE);
    cr_expect(fx_sigmoid(0) == ONE / 2 && fx_sigmoid(INT32_MAX) == ONE && !fx_sigmoid(INT32_MIN));
    cr_expect(!epu_fx_tanh(0) && epu_fx_tanh(INT32_MAX) == ONE && epu_fx_tanh(INT32_MIN) == -ONE);
    cr_expect(!epu_fx_erf(0) && epu_fx_erf(INT32_MAX) == ONE && epu_fx_erf(INT32_MIN) == -ONE);
    cr_expect(!epu_fx_gelu(0) && epu_fx_gelu(INT32_MAX) == INT32_MAX && !epu_fx_gelu(INT32_MIN));
    cr_expect(fx_exp(INT32_MAX, 16) == INT32_MAX && fx_exp(INT32_MIN, 16) == 0);
}
