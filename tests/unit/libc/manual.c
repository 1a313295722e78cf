// Measures each routine and checks that its row of docs/reference/libc-epu.md ends in those cycles:
// one figure if the targets agree, and otherwise nano's, perform's and ultra's.
#include "tests/unit/libc/rig.h"

#include <stdlib.h>

// The arguments of a function on 4,096 elements: two addresses and a count, or one and a count.
#define TWO "mov sa0, memory|mov sa1, memory + SECOND|mov sa2, 4096|"
#define ONE "mov sa0, memory|mov sa1, 4096|"
#define PAIRS ".alias a, [va0, va1]|.alias b, [va2, va3]|mov va2, 0|mov va3, 0|"
#define SQUARE TWO "mov sa2, 64|mov sa3, 64|"
#define STREAMS                                                                                    \
    "stream_in in, shared, 0, 64, memory, 32|stream_out out, shared, 64, memory + 64, "            \
    "32|dma.wait|"

#define WITH_2D ".include \"stream2d.inc\"|"
#define STREAMS_2D                                                                                 \
    WITH_2D "stream2d_in in, shared, 4, 4, 1, 2, 2|stream2d_out out, shared, 4, 4, 1, 2, 2, "      \
            "64|dma.wait|"

// The routine's name is the first word of `use` after any `call`. The `setup` is not counted.
static const struct routine {
    const char *setup, *use;
} routines[] = {
    {"", "fx_exp va0, va0"},
    {"", "fx_exp2 va0, va0"},
    {"", "fx_log va0, va0"},
    {"", "fx_recip va0, va0"},
    {"", "fx_sqrt va0, va0"},
    {"", "fx_rsqrt va0, va0"},
    {"", "fx_sin va0, va0"},
    {"", "fx_cos va0, va0"},
    {"", "fx_sin_turns va0, va0"},
    {"", "fx_cos_turns va0, va0"},
    {"", "fx_atan2 va0, va0, va1"},
    {"", "fx_sigmoid va0, va0"},
    {"", "fx_tanh va0, va0"},
    {"", "fx_erf va0, va0"},
    {"", "fx_gelu va0, va0"},
    {"", "fx_polynomial va0, va1, 16, [1, 2, 3, 4]"},
    {"", "requantise va0, va0, x0, 1"},
    {"", "align_up sa0, x0, 16"},
    {"", "divide_up sa0, x0, 3"},
    {"", "divide_by_constant va0, va0, 3"},
    {"", "invert [sa0, sa1], x0"},
    {"", "divide_by va0, va0, [sa0, sa1]"},
    {"", "core_share sa0, sa1, x0"},
    {PAIRS, "i64_add a, a, b"},
    {PAIRS, "i64_sub a, a, b"},
    {PAIRS, "i64_neg a, a"},
    {PAIRS, "i64_abs a, a"},
    {PAIRS, "i64_mul a, a, b"},
    {PAIRS, "i64_shl a, a, va2"},
    {PAIRS, "u64_shr a, a, va2"},
    {PAIRS, "i64_shr a, a, va2"},
    {PAIRS, "i64_clz va0, a"},
    {PAIRS, "i64_cmp lt, va0, a, b"},
    {PAIRS, "u64_divmod a, b, a, b"},
    {PAIRS, "i64_divmod a, b, a, b"},
    {PAIRS, "f32_add va0, va0, va1"},
    {PAIRS, "f32_sub va0, va0, va1"},
    {PAIRS, "f32_mul va2, va0, va1"},
    {PAIRS, "f32_div va0, va0, va1"},
    {PAIRS, "f32_sqrt va0, va0"},
    {PAIRS, "f32_eq va0, va0, va1"},
    {PAIRS, "f32_lt va0, va0, va1"},
    {PAIRS, "f32_le va0, va0, va1"},
    {PAIRS, "f32_unordered va0, va0, va1"},
    {PAIRS, "f64_add a, a, b"},
    {PAIRS, "f64_sub a, a, b"},
    {PAIRS, "f64_mul a, a, b"},
    {PAIRS, "f64_div a, a, b"},
    {PAIRS, "f64_sqrt a, a"},
    {PAIRS, "f64_eq va0, a, b"},
    {PAIRS, "f64_lt va0, a, b"},
    {PAIRS, "f64_le va0, a, b"},
    {PAIRS, "f64_unordered va0, a, b"},
    {PAIRS, "f32_from_i32 va0, va0"},
    {PAIRS, "f32_from_u32 va0, va0"},
    {PAIRS, "f32_from_i64 va0, a"},
    {PAIRS, "f32_from_u64 va0, a"},
    {PAIRS, "f64_from_i32 a, va0"},
    {PAIRS, "f64_from_u32 a, va0"},
    {PAIRS, "f64_from_i64 a, a"},
    {PAIRS, "f64_from_u64 a, a"},
    {PAIRS, "f32_from_f64 va0, a"},
    {PAIRS, "f64_from_f32 a, va0"},
    {PAIRS, "i32_from_f32 va0, va0"},
    {PAIRS, "u32_from_f32 va0, va0"},
    {PAIRS, "i64_from_f32 a, va0"},
    {PAIRS, "u64_from_f32 a, va0"},
    {PAIRS, "i32_from_f64 va0, a"},
    {PAIRS, "u32_from_f64 va0, a"},
    {PAIRS, "i64_from_f64 a, a"},
    {PAIRS, "u64_from_f64 a, a"},
    {"", "array_reduce add, va0, va0"},
    {"", "array_prefix_sum va0, va0"},
    {"", "array_transpose va0, va0, memory"},
    {TWO, "call epu_copy"},
    {TWO, "call epu_fill"},
    {TWO, "call epu_fill32"},
    {ONE, "call epu_sum"},
    {ONE, "call epu_min"},
    {ONE, "call epu_max"},
    {ONE, "call epu_argmax"},
    {TWO "mov sa2, memory + THIRD|mov sa3, 4096|mov sa4, 10|", "call epu_top_k"},
    {ONE, "call epu_sort"},
    {TWO, "call epu_sort_pairs"},
    {TWO, "call epu_prefix_sum"},
    {TWO, "call epu_dot_i8"},
    {TWO, "call epu_dot_i16"},
    {TWO, "call epu_dot_i32"},
    {TWO "mov sa4, 1|", "call epu_requantise"},
    {SQUARE, "call epu_transpose8"},
    {SQUARE, "call epu_transpose16"},
    {SQUARE, "call epu_transpose32"},
    {"", "stream_in in, shared, 0, 0, memory, 32"},
    {"", "stream_out out, shared, 0, memory, 32"},
    {STREAMS, "stream_read in, sa0, sa1"},
    {STREAMS, "stream_claim out, sa0"},
    {STREAMS, "stream_write out, 0"},
    {"", "dma_rows in, ocm[x0], shared[x0], x0, x0, x0, x0"},
    {WITH_2D, "stream2d_in s, shared, 4, 4, 1, 2, 2"},
    {WITH_2D, "stream2d_out s, shared, 4, 4, 1, 2, 2"},
    {STREAMS_2D, "stream2d_read in, x0, x1, x2, x3, x4"},
    {STREAMS_2D, "stream2d_claim out, x0, x1, x2, x3, x4"},
    {STREAMS_2D "stream2d_claim out|st.u32 ocm[sa0], 0|", "stream2d_write out"},
    {"", "startup"},
    {"startup|", "allocate sa0, 4"},
    {"startup|allocate sa0, 4|", "call epu_release"},
    {"startup|", "call epu_available"},
    {"startup|", "push lr"},
    {"startup|push sa0|", "pop sa0"},
    {"", "print_ocm u8, memory, 10"},
    {"mov sa0, memory|bcast.u8 lrm[0], ocm[sa0], 10|barrier|", "print_lrm u8, 0, 10, 0"},
    {TWO "mov sa2, memory + 64|st.u32 ocm[sa2], '%' + 256 * 'd'|add sa3, sa2, 4|"
         "st.u32 ocm[sa3], 12345|",
     "call epu_format"},
};

// A barrier shows when all the work has ended, but it would wait for DMA too.
static unsigned measure(const struct routine *routine, const char *target) {
    enum { BARRIER_CYCLES = 1 + 115 };
    bool starts_dma = strstr(routine->use, "stream") || strstr(routine->use, "dma_");
    struct rig rig =
        rig_open(target, text_of("%s.region use|%s|%s|.endregion|dma.wait", routine->setup,
                                 routine->use, starts_dma ? "" : "barrier"));
    rig_run(&rig, 0);
    unsigned cycles = epu_last_region(rig.device, 0)->stats.cycles;
    cycles -= starts_dma ? 0 : BARRIER_CYCLES;
    rig_close(&rig);
    return cycles;
}

Test(manual, gives_the_measured_cycles) {
    char *manual = epu_read_file("docs/reference/libc-epu.md", 1 << 20, &(size_t){0}, NULL);
    cr_assert(manual);
    for (const struct routine *routine = routines; routine < routines + ISA_COUNT(routines);
         routine++) {
        const char *name = routine->use + (strncmp(routine->use, "call ", 5) == 0 ? 5 : 0);
        unsigned cycles[TEST_TARGETS];
        for (unsigned i = 0; i < TEST_TARGETS; i++)
            cycles[i] = measure(routine, test_targets[i]);
        const char *cell = cycles[0] == cycles[1] && cycles[1] == cycles[2]
                               ? text_of("| %u |\n", cycles[0])
                               : text_of("| %u / %u / %u |\n", cycles[0], cycles[1], cycles[2]);
        int length = (int)strcspn(name, " ");
        const char *row = strstr(manual, text_of("\n| `%.*s%s", length, name, "`"));
        row = row ? row : strstr(manual, text_of("\n| `%.*s ", length, name));
        const char *end = row ? strchr(row + 1, '\n') + 1 : NULL;
        cr_expect(end && strncmp(end - strlen(cell), cell, strlen(cell)) == 0,
                  "the row of %.*s should end in %s", length, name, cell);
    }
    free(manual);
}

Test(manual, opens_with_an_example_that_works) {
    shell_ok("awk '/^```$/ { exit } copy; /^```asm/ { copy = 1 }' $ROOT/docs/reference/libc-epu.md "
             ">example.s");
    const char *printed = shell_ok("epu run example.s 'x=[0,-40,40]' y=- --cores 2 --check").out;
    expect_contains(printed, "[0.5, 0, 1]");
}

static const char *cycles_between_cores(const char *function, const char *arguments, int words) {
    epu_device *device = open_device("nano", 4, EPU_ENGINE_FAST);
    launch_ok(load_source(device, text_of("WORDS = %d\n.kernel k\n.scratch t, i32[%%cores, WORDS]\n"
                                          ".ocm a, 16 * WORDS\n.equ values, [%s]\n"
                                          ".rept len(values), i\nmov sa{i}, values[i]\n.endr\n"
                                          ".region use\ncall %s\n.endregion\nhalt\n.endkernel\n",
                                          words, arguments, function)));
    const char *text = text_of("%lu", epu_last_region(device, 0)->stats.cycles);
    epu_close(device);
    return text;
}

Test(manual, gives_the_cycles_between_cores) {
    const char *const calls[][2] = {{"epu_cores_sum", "a, WORDS, t, 0"},
                                    {"epu_cores_gather", "a, a, 4 * WORDS, t, 0"},
                                    {"epu_cores_exchange", "a, a, 4 * WORDS, 0, t, 0"}};
    for (size_t i = 0; i < ISA_COUNT(calls); i++)
        expect_contains(
            shell_ok("grep '^| `%s`' $ROOT/docs/reference/libc-epu.md", calls[i][0]).out,
            text_of("| %s | %s |\n", cycles_between_cores(calls[i][0], calls[i][1], 1),
                    cycles_between_cores(calls[i][0], calls[i][1], 4096)));
}

Test(manual, multiplies_as_shown_and_leaves_callers_that_many_registers) {
    shell_ok("sed -n '/^.include \"matrix.inc\"/,/^.endkernel/p' $ROOT/docs/reference/libc-epu.md "
             ">gram.s");
    expect_contains(shell_ok("epu run gram.s 'a=[[1,2],[3,4]]' g=- --check").out, "[11, 25]");
    for (int i = 0; i < 4; i++) {
        const char *function = i / 2 ? "epu_conv3x3" : "epu_matmul";
        scratch_write("hold.s",
                      text_of(".kernel k\n.sreg held[%d + HELD]\ncall %s\nhalt\n.endkernel\n",
                              i % 2, function));
        struct command_result link =
            shell("epu as hold.s -D HELD=$(awk '/^. `%s`/ { print $(NF - 1) }' "
                  "$ROOT/docs/reference/libc-epu.md)",
                  function);
        cr_expect_eq(link.status, i % 2, "%s: %s", function, link.err);
    }
}
