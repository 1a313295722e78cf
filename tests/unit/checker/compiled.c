// In compiled code, unwritten memory is a finding only once its value is used.
#include "emu/check/checker.h"
#include "isa/lanes.h"
#include "tests/support/support.h"

// Only the low byte of the word `padded` is written, and `x` is loaded from it on line 14.
static const char *findings(const char *body) {
    scratch_write("k.s", text_of(".func leaf\n.compiled\nst.i32 lrm[s55], 1\nsub sp, sp, 8\nst.i32 "
                                 "ocm[sp], 1\nadd sp, sp, 8\nret\n.endfunc\n"
                                 ".kernel k\n.compiled\n.out out, u8[4]\n.ocm padded, 8\n"
                                 "st.u8 ocm[padded], 5\nbcast.i32 v0, ocm[padded]\n"
                                 "mov s55, __lrm_end\nst.i32 ocm[padded + 4], 0\n%s\n"
                                 "dma.out out[0], ocm[padded + 4], 4\nhalt\n.endkernel\n",
                                 body));
    struct command_result result = shell("epu run -q k.s --check");
    cr_expect_eq(result.status, *result.err ? EPU_EXIT_TRAP : 0, "%s", result.err);
    return result.err;
}

Test(compiled, what_a_compiler_does_with_padding_and_stale_registers_is_sound) {
    const char *bodies[] = {
        "add v9, v8, s30\nst.i32 lrm[s55], v9\nld.i32 v9, lrm[s55]\nprint v9",
        "st.i32 lrm[s55], v0\nld.u8 v1, lrm[s55]\nprint v1",
        "add v1, v0, 1\nand v1, v1, 255\nprint v1",
        "shl v1, v0, 24\ncmp.lt p0, v1, 0\nbr.any p0, on\non: nop",
        "cmp.gt p0, v0, 0\nmov p1, 0\nand p0, p0, p1\nbr.any p0, on\non: @p0 st.i32 lrm[0], 1",
        "cmp.eq p0, %pe, 3\nsel v1, p0, v0, 0\npick s0, v1, 4\nbr.eq s0, 0, on\non: nop",
        "mov v1, 0\nscatter.i32 ocm[padded + 4 + v1], %pe",
    };
    for (size_t i = 0; i < ISA_COUNT(bodies); i++)
        cr_expect_str_eq(findings(bodies[i]), "");
}

Test(compiled, a_use_blames_the_load) {
    const char *cases[][2] = {
        {"print v0", "is printed at k.s:17"},
        {"shr v1, v0, 8\ncmp.eq p0, v1, 0\nbr.all p0, on\non: nop", "decides a branch at k.s:19"},
        {"pick s0, v0, 0\nloop s0\nnop\nendloop", "decides a branch"},
        {"and v1, v0, 0x100\nshr v1, v1, 8\ngather.u8 v2, ocm[padded + 4 + v1]",
         "makes an address"},
        {"st.i32 lrm[s55], v0\nld.u8 v1, lrm[s55 + 2]\nreduce.add.row v1, v1\nprint v1",
         "is printed"},
        {"pick s0, v0, 0\nst.i32 ocm[padded + 4], s0", "is sent out"},
    };
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        const char *found = findings(cases[i][0]);
        expect_contains(found, "k.s:14: finding: unwritten-ocm");
        expect_contains(found, "reads byte 1 of padded");
        expect_contains(found, cases[i][1]);
    }
}

Test(compiled, a_frame_is_unwritten_after_its_return) {
    const char *found = findings("mov sp, %ocm_size\ncall leaf\nld.i32 v1, lrm[s55]\nld.i32 s1, "
                                 "ocm[sp - 8]\nprint v1\nprint s1");
    expect_contains(found, "k.s:19: finding: unwritten-lrm");
    expect_contains(found, "k.s:20: finding: unwritten-ocm");
}

// However the unknown bits are filled, the bits that are called known stay the same.
Test(compiled, no_rule_calls_a_bit_known_that_can_change) {
    struct random random = {1};
    for (enum isa_function function = 0; function < ISA_FUNCTIONS; function++)
        for (int trial = 0; isa_lane_functions[function] && trial < 4000; trial++) {
            struct partial in[3];
            uint32_t other[3];
            for (int i = 0; i < 3; i++) {
                in[i].value = random_word(&random) >> random_word(&random) % 32;
                in[i].unknown = trial >> i & 1 ? 0xffu << random_word(&random) % 32 : 0;
                other[i] = in[i].value ^ (random_word(&random) & in[i].unknown);
            }
            uint32_t changed = isa_lane_functions[function](in[0].value, in[1].value, in[2].value) ^
                               isa_lane_functions[function](other[0], other[1], other[2]);
            uint32_t missed = changed & ~check_unknown_bits(function, in[0], in[1], in[2]);
            if (missed)
                cr_assert_fail("function %d misses %x", function, missed);
        }
}

// At -O2, a[n - 1] is addressed from within b, and one register walks both arrays.
static const char stack_arrays[] =
    "#include <epu/kernel.h>\n"
    "__attribute__((noinline)) static void fill(int *p, int n) {\n"
    "    for (int i = 0; i < n; i++) p[i] = i;\n}\n"
    "__attribute__((noinline)) static int work(int n, int m) {\n"
    "    int a[8], b[8], sum = 0;\n"
    "    fill(b, n), fill(a, 8);\n"
    "    for (int i = 0; i < 8; i++) fill(&a[i], 1), fill(&b[i], 1);\n"
    "    for (int i = 8; i > 8 - m; i--) sum += a[i - 1];\n"
    "    return sum + b[m - 2];\n}\n"
    "#ifdef SERIAL\nvolatile int n = N, m = M;\nint main(void) { volatile int room[4]; room[n & 3] "
    "= work(n, m); }\n#else\n"
    "volatile int n = N, m = M;\n"
    "EPU_KERNEL void k(EPU_OUT(int, y, [64])) { y[pe_index()] = work(n, m); }\n#endif\n";

Test(compiled, a_loop_that_runs_off_an_array_on_a_stack_is_found, .timeout = 120) {
    scratch_write("k.c", stack_arrays);
    const char *const ways[] = {"-O0 -DSERIAL", "-O2"};
    for (size_t i = 0; i < ISA_COUNT(ways); i++) {
        cr_expect_str_eq(shell_ok("epu run -q k.c --check %s -DN=8 -DM=8", ways[i]).err, "");
        const char *found = shell("epu run -q k.c --check %s -DN=9 -DM=8", ways[i]).err;
        expect_contains(found, "k.c:3: finding: outside-buffer");
        expect_contains(found, "writes byte 32 of b, which has 32 bytes");
        expect_contains(shell("epu run -q k.c --check %s -DN=8 -DM=9", ways[i]).err,
                        "reads byte -4 of a, which has 32 bytes");
    }
}
