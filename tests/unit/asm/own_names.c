// A program's own names win over those of libc-epu, and over later instructions and directives.
#include "tests/unit/asm/assembly.h"

#define LIBC ".include \"libc.inc\"\n"

static const char *run(const char *source) {
    scratch_write("t.s", source);
    return shell_ok("epu run t.s").out;
}

Test(own_names, a_macro_may_be_called_after_a_later_instruction_or_directive) {
    const char *const names[] = {"print.char", ".loc", ".file", ".weak", ".scratch", ".compiled"};
    for (size_t i = 0; i < ISA_COUNT(names); i++)
        cr_expect_str_eq(
            printed_by(text_of(".macro %s a, b\nprint a + b\n.endm\n" KERNEL("%s 1, 2"), names[i],
                               names[i])),
            "3");
    expect_errors({".macro add\n.endm", "is an instruction"});
}

// stream_write calls the library's swap_scalars, whatever the program means by that name.
Test(own_names, the_program_and_the_library_each_keep_their_own_macro) {
    const char *own = ".macro swap_scalars\nprint \"own\"\n.endm\n";
    const char *use = ".out y, u8[1]\n.ocm two, 8\nstream_out sink, y, 0, two, 4\n"
                      "stream_write sink, 1\nstream_claim sink, s0\nprint s0\nswap_scalars";
    cr_expect_str_eq(run(text_of("%s" LIBC KERNEL("%s"), own, use)), "4\nown\n");
    cr_expect_str_eq(run(text_of(LIBC "%s" KERNEL("%s"), own, use)), "4\nown\n");
    cr_expect_str_eq(run(text_of("%s" KERNEL(LIBC "%s"), own, use)), "4\nown\n");
}

Test(own_names, a_macro_that_is_handed_to_the_library_is_the_programs) {
    cr_expect_str_eq(run(LIBC ".macro align_up tiles, live\nprint tiles\n.endm\n" KERNEL(
                         "each_tile align_up, 1, 1")),
                     "1\n");
}

Test(own_names, constants_variables_buffers_and_labels_win) {
    const char *const own[] = {".equ DOTS_IN_FLIGHT, 4\n", "DOTS_IN_FLIGHT = 4\n",
                               ".ocm before, 4\n.ocm DOTS_IN_FLIGHT, 4\n"};
    const char *use = "dots_open q, 4, 4\nprint len(q_sums)\nprint DOTS_IN_FLIGHT";
    for (size_t i = 0; i < ISA_COUNT(own); i++) {
        cr_expect_str_eq(run(text_of("%s" LIBC KERNEL("%s"), own[i], use)), "8\n4\n");
        cr_expect_str_eq(run(text_of(LIBC "%s" KERNEL("%s"), own[i], use)), "8\n4\n");
    }
    cr_expect_str_eq(
        run(".func DOTS_IN_FLIGHT\nret\n.endfunc\n" LIBC KERNEL("print \"%x\", DOTS_IN_FLIGHT")),
        "40000000\n");
    scratch_write("late.s", LIBC KERNEL("print DOTS_IN_FLIGHT") ".equ DOTS_IN_FLIGHT, 4\n");
    expect_contains(shell("epu as late.s").err, "was used above to mean libc-epu's");
}

Test(own_names, a_function_wins_over_one_whose_member_is_taken_for_another) {
    scratch_write("own.s", ".global epu_min\n.func epu_min\nmov sa0, 99\nret\n.endfunc\n");
    scratch_write("main.s", KERNEL("mov sa0, 0\nmov sa1, 0\ncall epu_sum\nprint sa0\n"
                                   "call epu_min\nprint sa0"));
    cr_expect_str_eq(shell_ok("epu as main.s own.s -o a.epu && epu run a.epu && epu as -c own.s && "
                              "ar rcs own.a own.o && epu as main.s own.a -o b.epu && epu run b.epu")
                         .out,
                     "0\n99\n0\n99\n");
}

Test(own_names, a_file_in_the_current_folder_wins_over_a_later_one_of_the_library) {
    scratch_write("prefix/share/epu/include/later.inc", ".equ WHOSE, 1\n");
    scratch_write("later.inc", ".equ WHOSE, 2\n");
    scratch_write("src/t.s", ".include \"later.inc\"\n" KERNEL("print WHOSE"));
    cr_expect_str_eq(shell_ok("mkdir prefix/bin && cp \"$BUILD/bin/epu\" prefix/bin && "
                              "prefix/bin/epu run src/t.s && rm later.inc && "
                              "prefix/bin/epu run src/t.s")
                         .out,
                     "2\n1\n");
}
