// The instructions that the compiler chooses, and what it says about them.
#include "tests/unit/cc/source.h"

#define ARRAYS "EPU_KERNEL void k(int N, int step, EPU_IN(int, x, [N]), EPU_OUT(int, y, [N])) {\n"

Test(code, indexing_by_the_pe_is_a_tile) {
    static const char *const loops[] = {
        "pe_for(i, N) y[i] = x[2 * i + 1];",
        "pe_for(i, N) y[N - 1 - i] = x[i * step];",
        "for (int i = pe_index(); i < N; i += pe_count()) y[i] = x[i];",
        "y[pe_row() * step + pe_col()] = x[pe_col() * step + pe_row()];",
    };
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        const char *text = assembly_of(text_of(ARRAYS "%s\n}\n", loops[i]));
        expect_contains(text, "ld.tile");
        expect_lacks(text, "gather");
        expect_lacks(text, "scatter");
    }
}

Test(code, a_counted_loop_has_no_branch_or_vote) {
    const char *text = assembly_of(ARRAYS "pe_for(i, N) y[i] = x[i] / 7;\n}\n");
    expect_contains(text, "endloop");
    expect_lacks(text, "vote");
    expect_lacks(text, " div ");
}

Test(code, a_product_in_fixed_point_is_one_instruction) {
    const char *text = assembly_of(ARRAYS "pe_for(i, N) y[i] = (int64_t)x[i] * step >> 12;\n}\n");
    expect_contains(text, "fxmul");
    expect_lacks(text, "mulh");
}

Test(code, calls_share_the_memory_for_their_arguments) {
    const char *calls = "";
    for (int i = 0; i < 200; i++)
        calls = text_of("%s    if (x[%d] == 0) sum += last(%d, 0, 0, 0, 0, 0, 0, 0, step);\n",
                        calls, i, i);
    write_source("k.c", text_of("#include <stdarg.h>\n"
                                "static int last(int first, ...) {\n"
                                "    va_list rest;\n"
                                "    va_start(rest, first);\n"
                                "    for (int i = 0; i < 8; i++) first += va_arg(rest, int);\n"
                                "    return first;\n"
                                "}\n"
                                "EPU_KERNEL void k(int step) {\n"
                                "    static volatile int x[200];\n"
                                "    int sum = 0;\n%s"
                                "    printf(\"%%d\\n\", sum);\n}\n",
                                calls));
    expect_output("k.c step=2", "20300\n");
}

Test(code, remarks_name_the_slow_lines) {
    write_source("k.c", ARRAYS "    pe_for(i, N) {\n"
                               "        int n = x[x[i]];\n"
                               "        while (n > step)\n"
                               "            n = n / 3 + 1;\n"
                               "        y[i] = n * 0.37f;\n"
                               "    }\n}\n");
    const char *said = shell_ok("epu cc k.c 2>&1 | cut -d: -f1,2,4-").out;
    expect_contains(said, "k.c:4: remark: this load is a gather");
    expect_contains(said, "k.c:5: remark: this loop is divergent");
    expect_contains(said, "k.c:7: remark: this loop has software floating point");
    cr_expect_str_empty(shell_ok("epu cc -Wno-remarks k.c").err);
    cr_expect_str_empty(shell_ok("epu run -q k.c step=9 x=[0,1] y=y.npy").err);
}

Test(code, a_spill_is_remarked_on_and_keeps_its_value) {
    write_source(
        "k.c", "EPU_KERNEL void k(int n) {\n"
               "    unsigned a[40], sum = 0;\n"
               "    _Pragma(\"unroll\") for (int i = 0; i < 40; i++) a[i] = pe_index() + i;\n"
               "    for (int turn = 0; turn < n; turn++)\n"
               "        _Pragma(\"unroll\") for (int i = 0; i < 40; i++) a[i] += a[(i + 7) % 40];\n"
               "    _Pragma(\"unroll\") for (int i = 0; i < 40; i++) sum = sum * 3 + a[i];\n"
               "    printf(\"%u\\n\", pe_pick(sum, 5));\n"
               "}\n");
    unsigned a[40], sum = 0;
    for (int i = 0; i < 40; i++)
        a[i] = 5 + i;
    for (int i = 0; i < 3 * 40; i++)
        a[i % 40] += a[(i + 7) % 40];
    for (int i = 0; i < 40; i++)
        sum = sum * 3 + a[i];
    expect_contains(shell_ok("epu cc k.c").err, "spilled to LRM");
    expect_output("k.c n=3", text_of("%u\n", sum));
}

Test(code, each_pass_can_be_dumped) {
    write_source("k.c", ARRAYS "pe_for(i, N) y[i] = x[i];\n}\n");
    const char *dumps = shell_ok("epu cc k.c --dump=all").err;
    expect_contains(dumps, "==== LLVM IR after llvm");
    expect_contains(dumps, "==== k after predicate");
    expect_contains(dumps, "==== k after allocate");
    expect_contains(shell("epu cc k.c --dump=predicat").err, "predicate");
}
