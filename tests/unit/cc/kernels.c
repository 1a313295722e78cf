// What a kernel's author sees: arguments, memory, PEs and cores.
#include "tests/unit/cc/source.h"

Test(kernels, arguments_keep_their_types_shapes_and_defaults) {
    write_source("k.cpp",
                 "enum { PAIR = 2 };\n"
                 "using sample = short;\n"
                 "EPU_KERNEL void k(int N, EPU_IN(sample, x, [N][PAIR]), float gain,\n"
                 "    epu::fixed<12> bias, EPU_PARAM(unsigned char, shift, 1),\n"
                 "    EPU_PARAM(bool, flip, false), EPU_OUT(fx12_t, y, [N])) {\n"
                 "    pe_for(i, N) y[i] = (int(x[i][flip] * gain) << 12 >> shift) + bias.raw;\n"
                 "}\n");
    expect_output("k.cpp x=[[2,-8],[-4,6]] gain=1.5 bias=0.25 y=-", "[1.75, -2.75]\n");
    expect_output("k.cpp x=[[2,-8],[-4,6]] gain=1.5 bias=0 shift=0 flip=1 y=-", "[-12, 9]\n");
    expect_contains(shell("epu run k.cpp x=[[1,2,3]] gain=1 bias=0 y=-").err, "i16[N,2]");
}

Test(kernels, an_indexed_kernel_runs_on_one_core) {
    write_source("k.c", "EPU_KERNEL void k(EPU_INOUT(int, x, [2])) {\n"
                        "    x[0] += core_count();\n"
                        "    core_barrier();\n"
                        "    printf(\"core %d\\n\", core_index());\n"
                        "}\n");
    expect_output("k.c x=[5,6] --out x=- --cores 4 --check", "core 0\n[6, 6]\n");
}

Test(kernels, tensors_that_do_not_fit_point_to_streams) {
    write_source("k.c",
                 "EPU_KERNEL void k(int N, EPU_INOUT(int, x, [N])) { pe_for(i, N) x[i]++; }");
    struct command_result result = shell("epu run k.c x=zeros:40000 --ocm-size 128K");
    cr_expect_eq(result.status, 3);
    expect_contains(result.err, "do not fit in OCM");
    expect_contains(result.err, "streams");
}

Test(kernels, the_last_pe_wins_and_pe_sync_shows_it) {
    write_source("k.c", "int shared, ring[1024];\n"
                        "_Thread_local int own = 7;\n"
                        "EPU_KERNEL void k(void) {\n"
                        "    int me = pe_index();\n"
                        "    own += me;\n"
                        "    if (me % 5 == 2 && me < 20) shared = own;\n"
                        "    ring[me] = own;\n"
                        "    pe_sync();\n"
                        "    printf(\"%d %d\\n\", shared, pe_sum(me < 3 ? ring[me + 1] : 0));\n"
                        "}\n");
    expect_output("k.c --check", "24 27\n");
    expect_output("k.c --target ultra", "24 27\n");
}

Test(kernels, operations_across_pes_see_only_those_that_are_on) {
    write_source(
        "k.c", "EPU_KERNEL void k(void) {\n"
               "    int me = pe_index();\n"
               "    if (me == 3 || me == 9 || me == 42)\n"
               "        printf(\"%d %d %d %d %d %d %d\\n\", pe_sum(me), pe_min(me), pe_max(-me),\n"
               "               pe_first(me), pe_all(me > 2), pe_any(me == 4), pe_prefix_sum(me));\n"
               "}\n");
    expect_output("k.c", "54 3 -3 3 1 0 3\n54 3 -3 3 1 0 12\n54 3 -3 3 1 0 54\n");
}

Test(kernels, a_sum_before_break_is_over_the_pes_that_leave_together) {
    write_source("k.c", "EPU_KERNEL void k(void) {\n"
                        "    int together = 0;\n"
                        "    for (int turn = 0;; turn++)\n"
                        "        if (pe_index() % 3 == turn) {\n"
                        "            together = pe_sum(1);\n"
                        "            break;\n"
                        "        }\n"
                        "    printf(\"%d %d\\n\", pe_pick(together, 0), pe_pick(together, 1));\n"
                        "}\n");
    expect_output("k.c", "22 21\n");
}

Test(kernels, a_branch_that_no_pe_takes_touches_nothing) {
    write_source("k.c", "int flag;\n"
                        "EPU_KERNEL void k(unsigned address) {\n"
                        "    if (pe_index() > 5000) flag = *(int *)address;\n"
                        "    if (pe_index() > 6000) *(int *)address = 1;\n"
                        "    pe_sync();\n"
                        "    printf(\"%d\\n\", flag);\n"
                        "}\n");
    expect_output("k.c address=0x10000001", "0\n");
}

Test(kernels, an_operand_that_must_be_uniform_is_checked) {
    write_source("k.c", "EPU_KERNEL void k(int step, EPU_IN(int, x, [2048])) {\n"
                        "    EPU_BUFFER int buffer[4];\n"
                        "    dma_in(buffer, &x[pe_index() * step], 4);\n"
                        "}\n");
    shell_ok("epu run k.c step=0 x=zeros:2048");
    struct command_result result = shell("epu run k.c step=1 x=zeros:2048");
    expect_contains(result.err, "k.c:4");
    expect_contains(result.err, "must be the same in every PE");
}

Test(kernels, inlined_calls_share_lrm) {
    write_source("k.c",
                 "EPU_INLINE int f(int n) {\n"
                 "    int a[700];\n"
                 "    for (int i = 0; i < 700; i++) a[i] = i * n;\n"
                 "    return a[pe_index() + n];\n"
                 "}\n"
                 "EPU_KERNEL void k(int n) { printf(\"%d\\n\", pe_pick(f(n) + f(n + 1), 10)); }\n");
    expect_output("k.c n=2", "63\n");
}
