// The evaluator, reached in three ways that must agree: directly, at assembly time, and by the
// linker.
#include "tests/unit/asm/assembly.h"

#include <inttypes.h>
#include <math.h>

static int64_t data_value(const struct isa_program *program) {
    int64_t value;
    memcpy(&value, program->data, sizeof value);
    return value;
}

Test(expressions, have_the_values_that_c_gives) {
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        {"1 + 2 * 3", 7},
        {"(1 + 2) * 3", 9},
        {"10 - 3 - 2", 5},
        {"-7 / 2", -3},
        {"-7 % 2", -1},
        {"7 %2", 1},
        {"1 << 2 + 1", 8},
        {"1 | 2 ^ 3 & 4", 3},
        {"1 < 2 == 1", 1},
        {"6 & 2 == 2", 0},
        {"-8 >> 1", -4},
        {"-1 >> 200", -1},
        {"5 >> 64", 0},
        {"0 << 99", 0},
        {"~0", -1},
        {"!5 + !0", 1},
        {"- -3", 3},
        {"0 && 1 / 0", 0},
        {"2 || 1 / 0", 1},
        {"0 ? 1 / 0 : 0 ? 5 : 6", 6},
        {"1 || 0 && 0", 1},
        {"0x2a + 0B11 + 0o17 + 1_000", 1060},
        {"0x1e+2", 32},
        {"'A' + '\\n' + ';'", 134},
        {"1 << 40", INT64_C(1) << 40},
        {"-9223372036854775808", INT64_MIN},
        {"-9223372036854775808 % -1", 0},
        {"1.5", 98304},
        {"-0.25", -16384},
        {".5", 32768},
        {"2.5e-1", 16384},
        {"1.5 * 2", 196608},
        {"1.0 + 1", 65537},
        {"0.1", 6554},
        {"-32768.0", INT32_MIN},
        {"1.5q24", 25165824},
        {"3q8", 768},
        {"-1.0q31", INT32_MIN},
        {"0.75q32", 0xc0000000},
        {"1.5f32", 0x3fc00000},
        {"-2.0f16", 0xc000},
        {"min(4, -2, 9) + max([1, 7])", 5},
        {"abs(-3) + log2(256)", 11},
        {"align(13, 8) + align(-3, 8)", 16},
        {"len([1, 2, 3]) + [5, 6][1] + slice([1, 2, 3], 1, 2)[1]", 12},
        {"\"a\" == \"a\"", 1},
        {"fx(1 / 2)", 32768},
        {"fx(1.5 * 1.5)", 147456},
        {"fx(sin(pi / 6), 8)", 128},
        {"round(40000.5)", 40001},
        {"floor(-0.5) + ceil(log2(5))", 2},
        {"round(pow(2, 10) / (1 << 3))", 128},
        {"f32(1 / 4)", 0x3e800000},
        {"round(1 / 3 > 0.3 ? 7 : 8)", 7},
    };
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        epu_error error = {0};
        int64_t value = 0;
        cr_expect(asm_evaluate(cases[i].text, NULL, &value, &error), "%s: %s", cases[i].text,
                  error.message);
        cr_expect_eq(value, cases[i].value, "%s is %" PRId64, cases[i].text, value);
        cr_expect_eq(data_value(built(text_of(".data\n.quad %s", cases[i].text))), cases[i].value,
                     "%s", cases[i].text);
    }
}

// `zero` is a constant, one declared later, or an address that only the linker knows.
Test(expressions, give_the_same_result_or_error_however_late_they_are_known) {
    static const char *const operators[] = {"+", "-", "*",  "/", "%",  "<<", ">>", "&",  "|",
                                            "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"};
    static const char *const edges[] = {"0",
                                        "1",
                                        "-1",
                                        "63",
                                        "64",
                                        "-77",
                                        "0x123456789",
                                        "9223372036854775807",
                                        "(-9223372036854775807 - 1)"};
    static const char *const layouts[] = {".equ zero, 0\n.data\n.quad %s",
                                          ".data\n.quad %s\n.equ zero, 0",
                                          ".lrm zero, 4\n.data\n.quad %s"};
    struct random random = {7};
    for (size_t i = 0; i < 20 * ISA_COUNT(operators); i++) {
        const char *a = edges[random_word(&random) % ISA_COUNT(edges)],
                   *b = edges[random_word(&random) % ISA_COUNT(edges)];
        const char *operation = operators[i % ISA_COUNT(operators)];
        epu_error error;
        int64_t value;
        bool defined = asm_evaluate(text_of("%s %s %s", a, operation, b), NULL, &value, &error);
        const char *late = text_of("(zero | %s) %s (%s ^ zero)", a, operation, b);
        for (size_t k = 0; k < ISA_COUNT(layouts); k++) {
            const char *source = text_of(layouts[k], late);
            if (defined)
                cr_expect_eq(data_value(built(source)), value, "%s", source);
            else
                expect_contains(messages_of(source), error.message);
        }
    }
}

Test(expressions, refuse_what_has_no_value) {
    expect_errors(
        {"mov s0, 1 / 0", "t.s:1:9: error: division by zero"},
        {"mov s0, 1 % (2 - 2)", "division by zero"}, {"mov s0, fx(1 / 0)", "division by zero"},
        {"mov s0, 1 << -1", "negative"}, {"mov s0, 1 << 63 >> 63", "does not fit in 64 bits"},
        {"mov s0, -9223372036854775808 / -1", "does not fit in 64 bits"},
        {"mov s0, 99999999999999999999", "does not fit in 64 bits"},
        {"mov s0, 0xffffffffffffffff", "does not fit in a signed 64-bit"},
        {"mov s0, 32768.0", "32768 does not fit in 32 bits with 16 of fraction"},
        {"mov s0, 1.0q31", "does not fit"}, {"mov s0, 70000.0f16", "does not fit in f16"},
        {"mov s0, 1e999", "too large"}, {"mov s0, 052", "leading zero"},
        {"mov s0, 0b102", "'0b102' is not a number"}, {"mov s0, 1.5q33", "is not a number"},
        {"mov s0, 1.2.3", "is not a number"}, {"mov s0, 'ab'", "single quotes hold one byte"},
        {"mov s0, fx(sqrt(-1))", "not a real number"}, {"mov s0, fx(log(0))", "infinite"},
        {"mov s0, log2(12)", "12 is not a power of two"}, {"mov s0, sin(1)", "put it inside fx()"},
        {"mov s0, sizof(x)", "did you mean 'sizeof'?"},
        {"mov s0, align(1)", "takes 2 arguments, not 1"},
        {"mov s0, [1, 2][2]", "must be from 0 to 1, not 2"},
        {"mov s0, s1 * 2", "only known at run time"},
        {"ld.i32 s0, ocm[4 - s1]", "only known at run time"},
        {"mov s0, \"a\" + 1", "needs numbers, not a string"},
        {".equ a, a + 1", "depends on itself"}, {".equ a, b\n.equ b, a", "depends on itself"},
        {".equ a, b * 2\n.equ b, 3\n.rept c\n.endr\n.equ c, 1", "'c' is needed now"},
        {".ocm a, 4\n.if a\n.endif", "an address that the linker sets"});
    expect_contains(messages_of(".equ a, b * 2\n.equ b, a * 2\nmov s0, a"), "depends on itself");
}

Test(expressions, may_use_what_is_declared_later) {
    expect_equivalents(
        {"mov s0, A * 2\n.equ A, B + 1\n.equ B, 20", "mov s0, 42"},
        {"mov s0, late ? 5 : 6\n.equ late, 0", "mov s0, 6"},
        {"mov s0, end - start\nstart: nop\nend:", "mov s0, 8\nnop"},
        {"mov s0, sizeof(t) + sizeof(b)\n.data\nt: .byte 1, 2, 3\n.align 8\nu:\n.ocm b, 100",
         "mov s0, 103\n.data\n.byte 1, 2, 3\n.zero 5"},
        {".data\na: .word 1, 2\nb:\n.rept (b - a) / 4\n.byte 9\n.endr",
         ".data\n.word 1, 2\n.byte 9, 9"},
        {".data\n.word 0\nhere: .word ., here + 1", ".data\n.word 0, 4, 5"},
        {".ocm a, 6\n.ocm b, 4, 64\nmov s0, (b >> 2) + a\nmov s1, __ocm_end",
         "mov s0, 16\nmov s1, 68"},
        {".equ THIRD, 1.0 / 3\nmov s0, fx(THIRD * 3)", "mov s0, 1.0"});
}

Test(expressions, compute_a_sine_table) {
    const struct isa_program *program =
        built(".data\n.rept 256, i\n.word fx(sin(2 * pi * i / 256))\n.endr");
    cr_assert_eq(program->data_bytes, 1024);
    for (int i = 0; i < 256; i++)
        cr_expect_eq(((const int32_t *)program->data)[i], lround(65536 * sin(2 * M_PI * i / 256)));
}

static bool length_of(void *context, const char *name, int64_t *value, epu_error *error) {
    *value = (int64_t)strlen(name);
    return strcmp(name, context) != 0 || isa_fail(error, "no such name");
}

static bool last_index(void *context, const char *name, const int64_t *indices, size_t count,
                       int64_t *value, epu_error *error) {
    bool known = length_of(context, name, value, error);
    *value += 100 * indices[count - 1];
    return known;
}

Test(expressions, take_names_from_a_caller) {
    struct asm_names names = {length_of, last_index, length_of, "bad", NULL};
    epu_error error;
    int64_t value;
    cr_assert(asm_evaluate("%pe + $cycle + ocm.u8[1, 2] + sizeof(ab)", &names, &value, &error),
              "%s", error.message);
    cr_expect_eq(value, 3 + 6 + 206 + 2);
    cr_assert_not(asm_evaluate("1 + bad", &names, &value, &error));
    cr_expect_str_eq(error.message, "no such name");
    cr_assert_not(asm_evaluate("(1 + 2", &names, &value, &error));
    cr_expect_str_eq(error.message, "expected ')', but found the end of the line");
    cr_expect_not(asm_evaluate("", NULL, &value, &error));
    cr_expect_not(asm_evaluate("1\n2", NULL, &value, &error));
}

Test(expressions, fixed_point_keeps_its_real_value_through_min_max_and_abs) {
    expect_equivalents({".equ A, max(0.125, 0.25)\nmov s0, fx(A * A)", "mov s0, 0.0625"},
                       {".equ A, min(0.125, 0.25)\nmov s0, fx(1 / A)", "mov s0, 8.0"},
                       {".equ A, abs(-0.25)\nmov s0, fx(sqrt(A))", "mov s0, 0.5"});
}

Test(expressions, a_product_or_quotient_that_moves_the_point_is_warned_of) {
    expect_warnings({"mov s0, 1.0 / 3.0", "put it inside fx()"}, {"mov s0, 1 / 3.0", "[fixed]"},
                    {"mov s0, 0.5 * 0.5", "[fixed]"});
    expect_equivalents({"mov s0, 3 * 0.5 / 2\nmov s0, fx(0.5 * 0.5)", "mov s0, 0.75\nmov s0, 0.25"},
                       {".allow fixed\nmov s0, 0.5 * 0.5 >> 16", "mov s0, 0.25"});
}
