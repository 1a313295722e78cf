// The .debug_ directives, and what the debugger makes of them, without the compiler.
#include "tests/unit/debug/session.h"

static const char source[] = "int table[4] = {10, 20, 30, 40};\n"
                             "static int twice(int v) { return v + v; }\n"
                             "static void depth(int n) {\n"
                             "    if (n) {\n"
                             "        volatile int kept = n; depth(n - 1); }\n"
                             "}\n"
                             "EPU_KERNEL void described(void) {\n"
                             "    int unused, x = pe_index(); struct pair p = {x, 1.5f};\n"
                             "    if (x < 3)\n"
                             "        x = twice(x);\n"
                             "    else x = -1;\n"
                             "    for (int i = 0; i < 3000; i++)\n"
                             "        work();\n"
                             "    depth(3);\n"
                             "}\n";

static const char *session(const char *commands) {
    scratch_write("source.c", source);
    return debug_ok("described.s", commands);
}

Test(described, a_value_outlives_its_register_and_differs_by_branch) {
    const char *out =
        session("until 14\npe 0, 0..4\np x\np p.key + p.weight\np unused\npe 2\np p\n");
    expect_contains(out, " 0 |  0  2  4 -1 -1\n");
    expect_contains(out, " 0 | 1.5 2.5 3.5 4.5 5.5\n");
    expect_contains(out, "unused = <optimised out>\n");
    expect_contains(out, "p = {key = 2, weight = 1.5} in PE 2\n");
    expect_contains(session("until 11\npe 0, 2..3\np x\n"), " 0 |(4) 3\n( ) is off here\n");
}

Test(described, a_marker_under_an_unknown_mask_loses_the_value) {
    expect_contains(session("c\np x\n"), "x = <optimised out>\n");
}

Test(described, a_jump_does_not_pass_the_marker_before_its_label) {
    const char *out = session("b 13 if i == 2500\nc\np i\nb 13 if i == 7\nrc\np i\n");
    expect_contains(out, "i = 2500\n");
    expect_contains(out, "i = 7\n");
}

Test(described, each_call_of_a_recursion_has_its_own_values) {
    const char *out =
        session("b depth if n == 0\nc\nbt\nup\np n * 10 + kept\nup 2\np n * 10 + kept\nup\np x[1]\n"
                "d\nb 6 if n == 2\nc\np kept\n");
    expect_contains(out, "#3  depth at source.c:5\n#4  described at source.c:14\n");
    expect_contains(out, "kept = 11\n");
    expect_contains(out, "kept = 33\n");
    expect_contains(out, "x[1] = 2\n");
    expect_contains(out, "\nkept = 2\n");
}

Test(described, steps_follow_the_selected_pes) {
    cr_expect_str_eq(stop_lines(session("n\nn\nn\nn\nn\nrn\nrn\nrn\nrn\n")),
                     "8 9 10 11 12 11 10 9 8");
    cr_expect_str_eq(stop_lines(session("pe 9\nn 2\nn\nrn\n")), "9 11 9");
    cr_expect_str_eq(stop_lines(session("pe 1\nn 3\ns\nfinish\n")), "10 2 11");
    cr_expect_str_eq(stop_lines(session("until 14\ns\ns\ns\nrs\nrs\nrs\nn\n")),
                     "14 4 5 4 5 4 14 15");
    expect_contains(session("b twice\nc\nbt\n"),
                    "#0  inlined twice at source.c:2\n#1  described at source.c:10\n");
}

Test(described, a_variable_in_registers_can_be_watched_and_traced) {
    expect_contains(session("until 9\nwatch x[1]\nc\n"), "x: old 1, new 2, written by PE 1");
    const char *out = session("until 14\nlw x[2]\n");
    expect_contains(out, "x: old 2, new 4, written by PE 2");
    cr_expect_str_eq(stop_lines(out), "14 2");
}

Test(described, an_assignment_counts_even_if_it_changes_nothing) {
    const char *out = session("until 9\nwatch x[0]\nc\n");
    expect_contains(out, "x: old 0, new 0, written by PE 0");
    cr_expect_null(strstr(session("until 9\nwatch -changes x[0]\nc\n"), "written by"));
}

Test(described, the_tables_survive_linking_after_another_object) {
    copy_kernels();
    scratch_write("source.c", source);
    scratch_write(
        "first.s",
        ".file 1 \"first.c\"\n.data\nother: .word 7\n.text\n.func f\n.compiled\n.debug_scope 1\n"
        ".debug_value 2, 1\nret\n.endfunc\n.debug_type 1, unsigned, \"char\", 1\n"
        ".debug_function 1, \"f\"\n.debug_variable 1, 0, \"other\", 1, ocm[other]\n"
        ".debug_variable 2, 1, \"y\", 1\n");
    shell_ok(
        "epu as -c first.s && epu as -c described.s && epu ld first.o described.o -o both.epu");
    const char *out = debug_ok("both.epu", "b twice\nc\nup\np table\np other + x[2]\n");
    expect_contains(out, "#1  described at source.c:10\n");
    expect_contains(out, "table = {10, 20, 30, 40}\nother + x[2] = 9\n");
}

Test(described, a_trap_names_the_inlined_call) {
    scratch_write("p.s",
                  ".file 1 \"p.c\"\n.kernel p\n.compiled\n.debug_scope 2\n.loc 1 3\nmov s0, "
                  "-4\nld.i32 s0, ocm[s0]\nhalt\n"
                  ".endkernel\n.debug_function 1, \"p\"\n.debug_inlined 2, 1, \"peek\", 1, 9\n");
    expect_contains(shell("epu run p.s").err, "p.c:9: note: in 'peek', inlined here");
}

Test(described, faulty_directives_are_refused) {
    static const char *const cases[][2] = {
        {".debug_scope 3", "no scope has the number 3"},
        {".debug_value 1, v0", "no variable has the number 1"},
        {".debug_mask 3", "expected a register"},
        {".debug_type 2, signed, \"int\", 4", "this one is 1"},
        {".debug_type 1, signed, \"int\", 3", "1, 2, 4 or 8 bytes"},
        {".debug_type 1, array, \"\", 4, 1", "may refer to a later type"},
        {".debug_type 1, struct, \"s\", 4\n.debug_member \"m\", 1, 0", "needs an earlier type"},
        {".debug_member \"m\", 1, 0", "must follow the .debug_type"},
        {".debug_block 1, 1", "must lie in an earlier one"},
        {".debug_variable 1, 0, \"v\", 1, lrm[s3]", "s55 and sp"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scratch_write("p.s", text_of(".kernel p\n%s\nhalt\n.endkernel\n", cases[i][0]));
        expect_contains(shell("epu as p.s").err, cases[i][1]);
    }
}
