// Software floats and 64-bit integers on the device against the host's, bit for bit.
// EPU_NUMBER_CASES sets how many seeded cases each operation gets.
#include "isa/support/error.h"
#include "tests/support/support.h"
#include "tests/unit/numbers/operands.h"

#include <inttypes.h>
#include <math.h>

// X(macro, kind of result, of a, of b, has a function, whether C defines it, the host's result)
// clang-format off
#define OPERATIONS(X) \
    X(f32_add, f32, f32, f32, true, true, a + b) \
    X(f32_sub, f32, f32, f32, true, true, a - b) \
    X(f32_mul, f32, f32, f32, true, true, a * b) \
    X(f32_div, f32, f32, f32, true, true, a / b) \
    X(f32_sqrt, f32, f32, none, true, true, sqrtf(a)) \
    X(f32_eq, u32, f32, f32, true, true, a == b) \
    X(f32_lt, u32, f32, f32, true, true, a < b) \
    X(f32_le, u32, f32, f32, true, true, a <= b) \
    X(f32_unordered, u32, f32, f32, true, true, isunordered(a, b)) \
    X(f32_from_i32, f32, u32, none, true, true, (int32_t)a) \
    X(f32_from_u32, f32, u32, none, true, true, a) \
    X(f32_from_i64, f32, u64, none, true, true, (int64_t)a) \
    X(f32_from_u64, f32, u64, none, true, true, a) \
    X(f32_from_f64, f32, f64, none, true, true, a) \
    X(i32_from_f32, u32, f32, none, true, true, \
      isnan(a) ? 0 : (int32_t)fmax(INT32_MIN, fmin(a, INT32_MAX))) \
    X(u32_from_f32, u32, f32, none, true, a > -1 && a < 0x1p32, a) \
    X(i64_from_f32, u64, f32, none, true, a >= -0x1p63 && a < 0x1p63, (int64_t)a) \
    X(u64_from_f32, u64, f32, none, true, a > -1 && a < 0x1p64, a) \
    X(f64_add, f64, f64, f64, true, true, a + b) \
    X(f64_sub, f64, f64, f64, true, true, a - b) \
    X(f64_mul, f64, f64, f64, true, true, a * b) \
    X(f64_div, f64, f64, f64, true, true, a / b) \
    X(f64_sqrt, f64, f64, none, true, true, sqrt(a)) \
    X(f64_eq, u32, f64, f64, true, true, a == b) \
    X(f64_lt, u32, f64, f64, true, true, a < b) \
    X(f64_le, u32, f64, f64, true, true, a <= b) \
    X(f64_unordered, u32, f64, f64, true, true, isunordered(a, b)) \
    X(f64_from_i32, f64, u32, none, true, true, (int32_t)a) \
    X(f64_from_u32, f64, u32, none, true, true, a) \
    X(f64_from_i64, f64, u64, none, true, true, (int64_t)a) \
    X(f64_from_u64, f64, u64, none, true, true, a) \
    X(f64_from_f32, f64, f32, none, true, true, a) \
    X(i32_from_f64, u32, f64, none, true, a > -0x1p31 - 1 && a < 0x1p31, (int32_t)a) \
    X(u32_from_f64, u32, f64, none, true, a > -1 && a < 0x1p32, a) \
    X(i64_from_f64, u64, f64, none, true, a >= -0x1p63 && a < 0x1p63, (int64_t)a) \
    X(u64_from_f64, u64, f64, none, true, a > -1 && a < 0x1p64, a) \
    X(i64_add, u64, u64, u64, false, true, a + b) \
    X(i64_sub, u64, u64, u64, false, true, a - b) \
    X(i64_mul, u64, u64, u64, false, true, a * b) \
    X(i64_neg, u64, u64, none, false, true, -a) \
    X(i64_abs, u64, u64, none, false, true, a >> 63 ? -a : a) \
    X(i64_clz, u32, u64, none, false, true, a ? __builtin_clzll(a) : 64) \
    X(i64_shl, u64, u64, u32, false, true, b < 64 ? a << b : 0) \
    X(u64_shr, u64, u64, u32, false, true, b < 64 ? a >> b : 0) \
    X(i64_shr, u64, u64, u32, false, true, (int64_t)a >> (b < 64 ? b : 63)) \
    X(rotate_by_constants, u64, u64, none, false, true, (a << 40 | a >> 24) + (a << 7 | a >> 57)) \
    X(relations, u32, u64, u64, false, true, \
      (a == b) + 2 * ((int64_t)a <= (int64_t)b) + 4 * (a > b)) \
    X(u64_div, u64, u64, u64, true, b, a / b) \
    X(u64_rem, u64, u64, u64, true, true, b ? a % b : a) \
    X(i64_div, u64, u64, u64, true, b, b == UINT64_MAX ? -a : (u64)((int64_t)a / (int64_t)b)) \
    X(i64_rem, u64, u64, u64, true, b, b == UINT64_MAX ? 0 : (int64_t)a % (int64_t)b)
// clang-format on

struct operation {
    const char *name;
    enum kind result, first, second;
    bool callable;
    bool (*expect)(uint64_t a, uint64_t b, uint64_t *result);
};

enum { BATCH = 1 << 16, SCALAR_CASES = 1 << 13 };

static const char *registers_for(enum kind kind, char bank, unsigned first) {
    return is_wide(kind) ? text_of("[%ca%u, %ca%u]", bank, first, bank, first + 1)
                         : text_of("%ca%u", bank, first);
}

// The kernel keeps each of the four words of its cases together, and answers in the first two.
static epu_kernel *load_operation(epu_device *device, const struct operation *operation, char bank,
                                  bool call) {
    const char *use =
        call ? text_of("call epu_%s%s", operation->name, bank == 's' ? "_scalar" : "")
             : text_of("%s %s, %s%s%s", operation->name, registers_for(operation->result, bank, 0),
                       registers_for(operation->first, bank, 0), operation->second ? ", " : "",
                       operation->second
                           ? registers_for(operation->second, bank, is_wide(operation->first) + 1)
                           : "");
    return load_source(device, text_of(".equ BATCH, %d\n.equ ON_PES, %d\n.macro use\n%s\n.endm\n"
                                       ".include \"tests/unit/numbers/cases.inc\"\n",
                                       BATCH, bank == 'v', use));
}

// Only x86 fixes which NaN comes out, and even there C leaves it open if two go in.
static bool is_same(const struct operation *operation, uint64_t a, uint64_t b, uint64_t got,
                    uint64_t expected) {
#ifdef __x86_64__
    bool any_nan_will_do = is_nan(operation->first, a) && is_nan(operation->second, b);
#else
    bool any_nan_will_do = true;
    (void)a, (void)b;
#endif
    return got == expected || (any_nan_will_do && is_nan(operation->result, expected) &&
                               is_nan(operation->result, got));
}

static void check(const struct operation *operation, char bank, bool call, uint64_t seeded) {
    static uint64_t a[BATCH], b[BATCH];
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_operation(device, operation, bank, call);
    uint32_t(*words)[BATCH] = add_output(kernel, "words");
    struct cases cases = {operation->first, operation->second, .random = {14}};
    unsigned second = is_wide(operation->first) + 1;
    for (uint64_t left = edge_cases(&cases) + seeded, count; left; left -= count) {
        count = left < BATCH ? left : BATCH;
        for (unsigned i = 0; i < count; i++) {
            next_case(&cases, &a[i], &b[i]);
            words[0][i] = (uint32_t)a[i], words[1][i] = a[i] >> 32;
            words[second][i] = (uint32_t)b[i], words[second + 1][i] = b[i] >> 32;
        }
        set_scalar(kernel, "count", (double)count);
        launch_ok(kernel);
        for (unsigned i = 0; i < count; i++) {
            uint64_t got = words[0][i], expected;
            got |= is_wide(operation->result) ? (uint64_t)words[1][i] << 32 : 0;
            if (operation->expect(a[i], b[i], &expected) &&
                !is_same(operation, a[i], b[i], got, expected))
                cr_assert_fail("%s of %" PRIx64 ", %" PRIx64 " in %ca0: %" PRIx64 ", not %" PRIx64,
                               operation->name, a[i], b[i], bank, got, expected);
        }
    }
    epu_close(device);
}

static void check_every_form(const struct operation *operation) {
    check(operation, 'v', false, seeded_cases(2 * BATCH));
    check(operation, 's', operation->callable, SCALAR_CASES);
    if (operation->callable)
        check(operation, 'v', true, 0);
}

#define X(name, result, first, second, callable, defined, value)                                   \
    static bool expect_##name(uint64_t a_bits, uint64_t b_bits, uint64_t *bits) {                  \
        first a = ((union number){a_bits}).as_##first;                                             \
        second b = ((union number){b_bits}).as_##second;                                           \
        union number answer = {0};                                                                 \
        (void)b;                                                                                   \
        if (!(defined))                                                                            \
            return false;                                                                          \
        answer.as_##result = (result)(value);                                                      \
        *bits = answer.as_u64;                                                                     \
        return true;                                                                               \
    }                                                                                              \
    Test(arithmetic, name) {                                                                       \
        check_every_form(&(struct operation){#name, KIND_##result, KIND_##first, KIND_##second,    \
                                             callable, expect_##name});                            \
    }
OPERATIONS(X)
#undef X

Test(arithmetic, compares_into_a_predicate_and_mixes_scalars_with_pe_registers) {
    scratch_write("mix.s", ".include \"libc.inc\"\n.kernel k\n.sreg limit, count\n.vreg x\n"
                           ".preg below\nmov limit, 2.5f32\nf32_from_i32 x, %pe\n"
                           "f32_mul x, limit, x\nf32_add x, x, limit\nmov limit, 25.0f32\n"
                           "f32_lt below, x, limit\nsel x, below, 1, 0\n"
                           "array_reduce add, count, x\nprint count\nhalt\n.endkernel\n");
    expect_contains(shell_ok("epu run mix.s --check").out, "9\n");
}
