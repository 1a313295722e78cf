// Names and locations that could mean several things, and reductions over memory.
#include "tests/unit/debug/session.h"

static const char hiding[] = ".macro inner\n"
                             ".sreg part[2], whole\n"
                             "mov part[0], 5\n"
                             "mov part[1], 6\n"
                             "mov whole, 7\n"
                             "nop\n"
                             ".endm\n"
                             ".kernel p\n"
                             ".vreg part\n"
                             ".sreg whole[3]\n"
                             "mov part, 70\n"
                             ".irp r, whole...\n"
                             "mov r, 80\n"
                             ".endr\n"
                             "inner\n"
                             "halt\n"
                             ".endkernel\n";

Test(names, an_inner_declaration_hides_an_outer_one_of_any_shape) {
    scratch_write("p.s", hiding);
    const char *out = debug_ok("p.s", "until 6\np part[1]\np whole\ninfo locals\nup\np part[1]\n");
    expect_contains(out, "part[1] = 6\nwhole = 7\n");
    expect_contains(out, "part[1] = 70\n");
    cr_expect_null(strstr(out, "whole[0]"), "%s", out);
    expect_contains(debug("p.s", "until 6\np part + 1\n").err, "use part[0] to part[1]");
    expect_contains(debug("p.s", "until 6\np part[2]\n").err, "use part[0] to part[1]");
    expect_contains(debug("p.s", "until 6\np whole[2]\n").err, "too many indices");
}

Test(names, a_macros_constant_or_buffer_hides_the_callers_name) {
    scratch_write("p.s",
                  ".equ LIMIT, 9\n.macro inner size, LIMIT, same\n.ocm spot, 4\n"
                  "mov same, spot + size + LIMIT\n.endm\n"
                  ".kernel p\n.sreg size, spot, same\nmov size, 1\nmov spot, 2\nmov same, 3\n"
                  "inner 40, 50, same\nhalt\n.endkernel\n");
    expect_contains(debug("p.s", "until 4\np size\n").err,
                    "`size` is a constant or parameter here");
    expect_contains(debug("p.s", "until 4\np LIMIT\n").err,
                    "`LIMIT` is a constant or parameter here");
    const char *out =
        debug_ok("p.s", "until 4\np same\np sizeof(spot) + spot\nup\np size + spot + LIMIT\n");
    expect_contains(out, "same = 3\nsizeof(spot) + spot = 4\n");
    expect_contains(out, "size + spot + LIMIT = 12\n");
}

Test(names, reductions_take_the_elements_of_tensors_and_buffers) {
    static const char *const cases[][2] = {{"sum(table)", "336"},
                                           {"sum(table[1])", "52"},
                                           {"count(table)", "31"},
                                           {"count(table < 0)", "5"},
                                           {"all(table)", "0"},
                                           {"any(table == 26)", "1"},
                                           {"none(table > 26)", "1"},
                                           {"all(table[1] - table[0] == 8)", "1"},
                                           {"sum(inbox.i16)", "336"},
                                           {"sum(ocm.i16[inbox + 10]@4)", "6"},
                                           {"count(inbox)", "36"},
                                           {"count(local.i16)", "32"},
                                           {"sum(words) - sum(words)", "0"},
                                           {"count(%pe + inbox < inbox + sizeof(local))", "16"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_contains(debug_ok(SAMPLE, text_of("until 58\np %s\n", cases[i][0])),
                        text_of("%s = %s\n", cases[i][0], cases[i][1]));
    expect_contains(debug(SAMPLE, "p sum(table + words)\n").err, "32 and of 64 elements");
}

Test(names, a_sum_keeps_the_type_of_real_elements) {
    scratch_write("p.s", ".kernel p\n.in f, f32[3]\n.in q, fx16[2]\nhalt\n.endkernel\n");
    const char *arguments = "p.s 'f=[1.5,-0.0,0.25]' 'q=[0.5,2]'";
    cr_expect_str_eq(debug_ok(arguments, "p sum(f)\np count(f)\np sum(q)\n"),
                     "sum(f) = 1.75\ncount(f) = 2\nsum(q) = 2.5\n");
    expect_contains(debug(arguments, "p any(f < 0)\n").err, "only as they are");
    expect_contains(debug(arguments, "p sum(f) + 1\n").err, "can only be printed");
}

Test(names, a_file_name_stands_for_every_file_that_has_it) {
    shell_ok("mkdir deep");
    scratch_write("step.inc", ".macro first\nspot: nop\n.endm\n");
    scratch_write("deep/step.inc", ".macro second\n\nspot: nop\n.endm\n");
    scratch_write("p.s", ".include \"step.inc\"\n.include \"deep/step.inc\"\n"
                         ".kernel p\nnop\nfirst\nsecond\nhalt\n.endkernel\n");
    cr_expect_str_eq(stop_lines(debug_ok("p.s", "b step.inc:2\nc\nc\nc\n")), "2 3 7");
    cr_expect_str_eq(stop_lines(debug_ok("p.s", "b spot\nc\nc\nc\n")), "2 3 7");
    cr_expect_str_eq(stop_lines(debug_ok("p.s", "b deep/step.inc:2\nc\nc\n")), "3 7");
    cr_expect_str_eq(stop_lines(debug_ok("p.s", "b first\nb second\nclear step.inc:2\nc\n")), "7");
    expect_contains(debug_ok("p.s", "list step.inc:1\n"), "deep/step.inc:\n1       .macro second");
}

Test(names, an_address_is_a_location) {
    const char *out =
        debug_ok(SAMPLE, "until 16\ndisassemble $pc,+2\ndisassemble lr, +1\nbreak $pc\n");
    expect_contains(out, "<leaf>:");
    expect_contains(out, "<leaf+8>:");
    cr_expect_null(strstr(out, "<middle>:"), "%s", out);
    expect_contains(out, "<middle+16>:");
    expect_contains(out, "Breakpoint 1 in leaf at sample.s:16\n");
}

Test(names, reverse_continue_takes_a_count) {
    const char *out = debug_ok(SAMPLE, "b leaf\nc\nc 5\nrc 3\np sa0\nrc 9\n");
    expect_contains(out, "sa0 = 1\nAt the start of the launch.\n");
    cr_expect_str_eq(stop_lines(debug_ok(SAMPLE, "b leaf\nc\nc 5\nb 49\nrc 4\n")), "16 16 49");
}
