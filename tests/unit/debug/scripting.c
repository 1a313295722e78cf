// The edges of slices, extremes, convenience variables and the user's commands. The transcripts in
// tests/golden/debug/luma/ show their ordinary use. table[y, x] is 8y + x - 5.
#include "tests/unit/debug/session.h"

TestSuite(scripting, .init = copy_kernels, .timeout = 120);

Test(scripting, mistakes_are_named) {
    const char *const cases[][2] = {
        {"print table[2..4]", "index 4 is outside `table`, which is i16[4,8]"},
        {"print table[-1:]", "index -1 is outside"},
        {"print table[2:2]", "a range of `table` is empty"},
        {"print table[::0]", "a step must be 1 or more"},
        {"print table[*, *, *]", "too many indices"},
        {"print sum(table[*, 8])", "index 8 is outside"},
        {"print ocm[0..3]", "write ELEMENT@COUNT"},
        {"set $x = table[*]", "is a slice"},
        {"print $unset", "`set` gives it a value"},
        {"set $x = %pe\nwatch $x[1]", "no place in the machine"},
        {"set $cycle = 1", "$cycle"},
        {"dprintf leaf, \"%d %d\", 1", "the format needs more values"},
        {"dprintf leaf", "usage: dprintf"},
        {"dprintf leaf, \"%d\", %pe\ncontinue", "in dprintf 1: `%pe` differs from PE to PE"},
        {"define next\nend", "one of the debugger's own"},
        {"define two words\nend", "one name"},
        {"define open\nif 1\nend", "`define` has no `end`"},
        {"define again\nif 1\nagain\nend\nend\nagain", "nest more than 32 deep"},
        {"define one\nprint $arg1\nend\none 5", "one:1: error: nothing is called `$arg1`"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct command_result result = debug(SAMPLE, cases[i][0]);
        cr_expect_eq(result.status, 1, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
}

Test(scripting, a_choice_in_an_index_is_no_range) {
    cr_expect_str_eq(
        debug_ok(SAMPLE, "print table[0 ? 1 : 2, 3]\nprint sum(table[1 ? 1 : 2:3, 0])"),
        "table[0 ? 1 : 2, 3] = 14\nsum(table[1 ? 1 : 2:3, 0]) = 14\n");
}

Test(scripting, a_variable_may_index_a_place) {
    expect_contains(debug_ok(SAMPLE, "set $x = %pe\nset table[$x[2], 1] = 77\nprint table[2, 1]"),
                    "= 77\n");
}

Test(scripting, a_slice_is_saved_in_its_own_shape) {
    expect_contains(debug_ok(SAMPLE, "save table[1:3,::3] part.npy"), "Saved i16[2,3] as");
    size_t size;
    const char *file = scratch_read("part.npy", &size);
    const int16_t expected[] = {3, 6, 9, 11, 14, 17};
    cr_expect_arr_eq(file + size - sizeof expected, expected, sizeof expected);
}

Test(scripting, extremes_keep_the_elements_type) {
    scratch_write("k.s", ".kernel k\n.in a, f16[N]\n.in b, fx8[N]\nhalt\n.endkernel\n");
    cr_expect_str_eq(
        debug_ok("k.s a=[-2,0.5,-8] b=[1.25,-3.5,1]",
                 "print max(a)\nprint min(a[:2])\nprint min(b)\nset $x = a[1]\nprint $x"),
        "max(a) = 0.5\nmin(a[:2]) = -2\nmin(b) = -3.5\n$x = 0.5\n");
}

Test(scripting, loops_and_hits_outnumber_the_limit_on_nesting) {
    scratch_write("k.s", ".kernel k\nloop 100\ntop: nop\nendloop\nhalt\n.endkernel\n");
    expect_contains(debug_ok("k.s", "set $n = 0\nwhile $n < 100\nset $k = 0\nwhile $k < 2\n"
                                    "set $k = $k + 1\nend\nset $n = $n + 1\nend\n"
                                    "define tally\nset $n = $n + $arg0\ncontinue\nend\n"
                                    "break top\ncommands\ntally 2\nend\ncontinue\nprint $n"),
                    "$n = 300\n");
}

Test(scripting, old_abbreviations_keep_their_meaning) {
    expect_contains(debug_ok(SAMPLE, "w table"), "Watchpoint 1");
}

// The int4 elements of the two bytes are 1, 2, -8 and 0.
Test(scripting, last_write_weighs_int4_products_and_a_small_sum) {
    scratch_write("k.s", ".kernel k\n.lrm a, 4\n.lrm b, 4\nmov v0, 0x01010101\nst.i32 lrm[a], v0\n"
                         "st.u16 lrm[b], 0x0821\nmov v0, 1\nmac.i8.i4 v0, lrm[a], lrm[b], 4\n"
                         "halt\n.endkernel\n");
    expect_contains(debug_ok("k.s", "continue\nlast-write v0[3]"),
                    "new -4, written by PE 3 (row 0, column 3)\n"
                    "  from lrm.i8[a + 2, 3] = 1 times lrm.u8[b + 1, 3] = 8, the largest of 4");
}

Test(scripting, last_write_follows_a_dot_in_c) {
    scratch_write("k.c", "#include <epu/kernel.h>\n"
                         "EPU_KERNEL void k(EPU_IN(int8_t, w, [4]), EPU_OUT(int32_t, y, [64])) {\n"
                         "    int8_t x[4];\n"
                         "    for (int i = 0; i < 4; i++)\n"
                         "        x[i] = pe_index() + i;\n"
                         "    int sum = mac_dot(i8.i8, x, w, 4);\n"
                         "    y[pe_index()] = sum;\n}\n");
    const char *out =
        debug_ok("k.c w=[1,9,1,1]", "continue\nlast-write y[5]\nlast-write\nlast-write");
    expect_contains(out, "from x[1] = 6 times w[1] = 9, the largest of 4 products");
    cr_expect_str_eq(strstr(stop_lines(out), "7 "), "7 6 5");
}
