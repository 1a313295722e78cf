// The debugger on what the compiler makes of tests/golden/debug/variables.c.
#include "tests/unit/debug/session.h"

static struct command_result session(const char *level, const char *commands) {
    if (!scratch_exists(text_of("v%s.epu", level)))
        shell_ok(
            "cp \"$ROOT\"/tests/golden/debug/variables.c . && epu cc %s variables.c -o v%s.epu",
            level, level);
    return debug(text_of("v%s.epu in=ramp:2x4 'far=[7,8,9]'", level), commands);
}

#define AT_FIRST_PROBE "break probe if mark == 3\ncontinue\ndelete\nup\n"

Test(compiled, expressions_have_cs_types_and_values) {
    static const char *const cases[][2] = {
        {"big", "42949672965 in PE 5"},
        {"big >> 33 == id && -1 < 0u == 0", "1 in PE 5"},
        {"third", "1.666666666666667 in PE 5"},
        {"(int)(third * 3 + 0.5f) / 2", "2 in PE 5"},
        {"odd", "true in PE 5"},
        {"colour", "GREEN in PE 5"},
        {"colour[4]", "BLUE"},
        {"(uint8_t)-id", "251 in PE 5"},
        {"mine.delta * mine.flag", "-7 in PE 5"},
        {"mine.next->next->weight", "0.5 in PE 5"},
        {"last", "{key = 7, flag = 1, delta = -3, weight = 0.5, next = 0x0}"},
        {"mine.next == &first", "1 in PE 5"},
        {"local", "{12, 5, 10, 7} in PE 5"},
        {"cursor - local", "1 in PE 5"},
        {"*cursor@2", "{5, 10} in PE 5"},
        {"*pe_pick(cursor, 2)", "2"},
        {"row[2]", "-5 in PE 5"},
        {"table[odd][id % 3]", "6 in PE 5"},
        {"title", "\"tiles\""},
        {"in[1, 2] + far[N]", "15 in PE 5"},
        {"far", "{7, 8, 9}"},
        {"sum(id) + sum(table) + count(odd)", "2069"},
        {"sizeof mine + sizeof(node *)", "16"},
        {"id % 2 ? 1 : 1 / 0", "1 in PE 5"},
        {"id / 0", "<divided by zero> in PE 5"},
        {"cursor[100000]", "<outside memory> in PE 5"},
        {"id - %pe", "0 in PE 5"}};
    const char *commands = AT_FIRST_PROBE "pe 5\n";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        commands = text_of("%sprint %s\n", commands, cases[i][0]);
    struct command_result result = session("-O0", commands);
    cr_assert_eq(result.status, 0, "%s", result.err);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_contains(result.out, text_of("\n%s = %s\n", cases[i][0], cases[i][1]));
}

Test(compiled, a_struct_that_differs_is_a_grid_for_each_member) {
    const char *out =
        session("-O0", AT_FIRST_PROBE "pe 0, 0..2\nprint mine\nptype mine.next\ninfo locals\n").out;
    expect_contains(out, "mine.key =\n     0 1 2\n 0 | 0 2 4\nmine.flag = 7\nmine.delta = -1\n");
    expect_contains(out, "node *, 4 bytes\n");
    expect_contains(out, "id               int              0 to 2\n");
}

Test(compiled, faulty_expressions_are_refused) {
    static const char *const cases[][2] = {{"print n", "no variable is called `n`"},
                                           {"print mine.size", "no member `size`"},
                                           {"print mine + 1", "not a struct"},
                                           {"print third % 2", "needs integers"},
                                           {"print id +", "expected a value at the end"},
                                           {"print &id", "has no address"},
                                           {"print id[64]", "there is no PE 64"},
                                           {"print probe(id)", "cannot be called"},
                                           {"set id = 1", "declare it volatile"},
                                           {"watch *cursor", "differs from PE to PE"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_contains(session("-O0", text_of(AT_FIRST_PROBE "%s\n", cases[i][0])).err,
                        cases[i][1]);
}

Test(compiled, each_frame_of_a_recursion_has_its_own_variables) {
    for (const char *const *level = (const char *const[]){"-O0", "-O2", NULL}; *level; level++) {
        const char *out = session(*level, "pe 3\nbreak probe if mark == 1\ncontinue\nbacktrace\n"
                                          "up 2\nprint kept * 10 + n\nup 2\nprint kept * 10 + n\n")
                              .out;
        expect_contains(out, "#4  factorial at variables.c:30\n#5  variables at variables.c:63\n");
        expect_contains(out, "= 1022 in PE 3\n");
        expect_contains(out, "= 1044 in PE 3\n");
    }
}

Test(compiled, an_inlined_call_has_a_frame) {
    const char *out = session("-O2", "break probe if mark == 2\ncontinue\nbacktrace\n").out;
    expect_contains(out,
                    "#1  inlined collatz at variables.c:39\n#2  variables at variables.c:62\n");
}

Test(compiled, an_inner_variable_hides_an_outer_one) {
    const char *out =
        session("-O0",
                "pe 2\nbreak probe if mark >= 4\ncontinue\nup\nprint id\ncontinue\nup\nprint id\n")
            .out;
    expect_contains(out, "id = 2 in PE 2\n");
    expect_contains(out, "id = 13 in PE 2\n");
}

Test(compiled, steps_follow_one_pe_both_ways) {
    const char *lines =
        stop_lines(session("-O0", "pe 2\nbreak 38\ncontinue\ndelete\nnext\nstep\nfinish\n"
                                  "reverse-step\nreverse-finish\nreverse-next 2\n")
                       .out);
    cr_expect(strncmp(lines, "38 39 21 ", 9) == 0, "%s", lines);
    cr_expect_str_eq(lines + strlen(lines) - 6, " 39 38");
}

Test(compiled, a_variable_in_a_register_can_be_watched) {
    expect_contains(
        session("-O0", "pe 2\ntbreak 37\ncontinue\nwatch n if $new == 16\ncontinue\n").out,
        "  n: old 5, new 16, written by PE 2");
}

Test(compiled, memory_can_be_watched_and_changed_by_name) {
    const char *out =
        session("-O0", AT_FIRST_PROBE
                "pe 2\nset last.delta = -9\nset last.weight = 2.5\nprint last\n"
                "set *cursor = 1000\nprint local\nlast-write local[3]\nwatch out[2]\ncontinue\n")
            .out;
    expect_contains(out, "last = {key = 7, flag = 1, delta = -9, weight = 2.5, next = 0x0}\n");
    expect_contains(out, "local = {4, 9, 1000, 7} in PE 2\n");
    expect_contains(out, "  local[3]: old 0, new 7, written by PE 2");
    expect_contains(out, "  out[2]: old 0, new ");
}

Test(compiled, cpp_has_members_references_and_fixed_point) {
    scratch_write("k.cpp", "#include <epu/kernel.h>\n"
                           "namespace shapes {\n"
                           "struct base { int width; };\n"
                           "struct box : base {\n"
                           "    epu::fixed<8> scale;\n"
                           "    int area(const int &height) {\n"
                           "        return width * height;\n"
                           "    }\n"
                           "};\n"
                           "}\n"
                           "EPU_KERNEL void k(EPU_OUT(int, out, [64])) {\n"
                           "    shapes::box b{{pe_index()}, epu::fixed<8>(1.5)};\n"
                           "    out[pe_index()] = b.area(3);\n"
                           "}\n");
    const char *out = debug_ok("k.cpp -O0", "break shapes::box::area\ncontinue\npe 7\nprint width "
                                            "* height\nprint scale\nprint *this\n");
    expect_contains(out, "width * height = 21 in PE 7\nscale = 1.5 in PE 7\n");
    expect_contains(out, "*this = {{width = 7}, scale = 1.5} in PE 7\n");
}

Test(compiled, a_plain_program_has_variables_and_its_trap_has_frames) {
    scratch_write("m.c", "#include <stdio.h>\n"
                         "static int peek(const int *p, int at) { return p[at]; }\n"
                         "volatile int far = 1 << 26;\n"
                         "int main(void) {\n"
                         "    int list[3] = {4, 5, far};\n"
                         "    printf(\"%d\\n\", list[1]);\n"
                         "    return peek(list, far);\n"
                         "}\n");
    expect_contains(debug("m.c -O0", "break peek\ncontinue\nprint *p@2\nup\nprint list[1]\n").out,
                    "*p@2 = {4, 5}\n");
    expect_contains(shell("epu run m.c").err, "m.c:7: note: in 'peek', inlined here");
}
