// The ends of the ranges: a small and a large LRM, the smallest and largest arrays, and 64 cores.
#include "isa/support/error.h"
#include "tests/support/support.h"

static const char *far_store(const char *read) {
    return text_of(".kernel k\n.lrm near, 16\n.lrm large, 40000\n.sreg at, x\n.vreg v\n"
                   "mov at, large + 39000\nst.i32 lrm[at + 4], %%pe\n%s\npick x, v, -1\n"
                   "print x\nhalt\n.endkernel\n",
                   read);
}

Test(sizes, a_large_lrm_is_reached_through_registers) {
    scratch_write("k.s", far_store("ld.i32 v, lrm[at + 4]"));
    cr_expect_str_eq(shell_ok("epu run k.s --lrm-size 40K --side 4 --check").out, "15\n");
    expect_contains(shell("epu run k.s").err, "--lrm-size");
    shell_ok("epu as k.s --lrm-size 64K");
    cr_expect_str_eq(shell_ok("epu dis k.epu > again.s && epu run again.s --lrm-size 64K").out,
                     "63\n");
    struct command_result result = shell("epu run k.epu --lrm-size 32K");
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT);
    expect_contains(result.err,
                    "the kernel 'k' needs 40016 bytes of LRM, but the machine has 32768");
    scratch_write("k.s", far_store("ld.i32 v, lrm[large + 39004]"));
    expect_contains(shell("epu run k.s --lrm-size 64K").err, "in a scalar register");
}

Test(sizes, a_small_lrm_ends_where_it_says) {
    scratch_write("k.s", ".kernel k\nst.i32 lrm[1276], 1\nhalt\n.endkernel\n");
    shell_ok("epu run k.s --lrm-size 1280");
    expect_contains(shell("epu run k.s --lrm-size 1K").err, "outside LRM, which has 1024 bytes");
}

// The store waits for the product's reads if it is in their bank, 4 KB further on or not.
Test(sizes, banks_come_round_again) {
    static const unsigned cases[][2] = {{0, 12}, {256, 11}, {4096, 12}, {4352, 11}};
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        scratch_write(
            "k.s",
            text_of(".kernel k\n.allow unwritten\nmov s0, %u\ndot.i8.i8 v0, lrm[0], lrm[0], 64\n"
                    "st.i32 lrm[s0], 1\nnop\nhalt\n.endkernel\n",
                    cases[i][0]));
        expect_contains(shell_ok("epu run k.s --lrm-size 8K --cost mac_latency=1").err,
                        text_of("k: %u cycles", cases[i][1]));
    }
}

Test(sizes, c_gets_the_lrm_for_its_stack_and_its_arrays) {
    scratch_write(
        "k.c", "#include <epu/kernel.h>\n#include <epu/pe.h>\n"
               "static int sum(int n) { volatile int pad[60]; pad[n % 60] = n;\n"
               "    return n ? sum(n - 1) + pad[n % 60] : 0; }\n"
               "EPU_KERNEL void k(int depth) {\n"
               "    volatile int large[WORDS];\n"
               "    for (int i = 0; i < WORDS; i++) large[i] = i + pe_index();\n"
               "    epu_assert(sum(depth) + large[WORDS - 1] ==\n"
               "               depth * (depth + 1) / 2 + WORDS - 1 + pe_index(), \"wrong\");\n}\n");
    shell_ok("epu cc k.c -DWORDS=8 && epu run k.epu depth=100 --lrm-size 32K");
    expect_contains(shell("epu run k.epu depth=100").err, "out of LRM stack");
    shell_ok(
        "epu cc k.c -DWORDS=3000 --lrm-size 16K && epu run k.epu depth=5 --lrm-size 16K --check");
    expect_contains(shell("epu run k.epu depth=5 --lrm-size 8K").err, "out of LRM stack");
    shell_ok("epu run k.c -DWORDS=3000 depth=5 --lrm-size 16K");
}

static const char all_cores[] =
    ".kernel k\n.out seen, i32[64]\n.ocm word, 4\n.sreg at\n.vreg v\nadd v, %pe, %core\n"
    "st.i32 lrm[0], v\nloop 3000\nadd v, v, 1\nnop\nendloop\npick at, v, -1\nst.i32 ocm[word], at\n"
    "shl at, %core, 2\ndma.out seen[at], ocm[word], 4\nbarrier\nhalt\n.endkernel\n";

Test(sizes, all_64_cores_run_on_threads_and_under_the_tools) {
    scratch_write("k.s", all_cores);
    const char *ramp = "[";
    for (int core = 0; core < 64; core++)
        ramp = text_of("%s%d%s", ramp, 3015 + core, core < 63 ? "," : "]");
    static const char *const ways[] = {"--threads 3", "--check --profile", "--batch -ex continue"};
    for (size_t i = 0; i < ISA_COUNT(ways); i++)
        expect_contains(
            shell_ok("epu run k.s seen=- --cores 64 --side 4 --ocm-size 4K %s | tr -d ' \\n'",
                     ways[i])
                .out,
            ramp);
}

Test(sizes, the_debugger_shows_the_smallest_and_the_largest_array) {
    scratch_write("k.s", all_cores);
    const char *commands =
        "--batch -ex 'break 12' -ex continue -ex 'print v' -ex 'reverse-continue' "
        "-ex stepi -ex 'print v' -ex 'info queue' --cost queue_depth=12";
    const char *text = shell_ok("epu debug k.s --side 4 %s", commands).out;
    expect_contains(text, "3015");
    expect_lacks(text, "3016");
    expect_contains(text, "of 12 entries");
    expect_contains(shell_ok("epu debug k.s --side 64 --lrm-size 1K %s", commands).out, "7095");
}
