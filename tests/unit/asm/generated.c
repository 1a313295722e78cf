// What a compiler's output needs: .file and .loc, .compiled, .weak, __lrm_end, and aliases that
// move.
#include "tests/unit/asm/assembly.h"

#include <elf.h>

#define PLACES ".file 1 \"a.c\"\n.file 2, \"lib/b.h\"\n"

static const char *line_at(const struct isa_program *program, unsigned index) {
    const struct isa_line *row = isa_program_line(program, ISA_CODE_BASE + index * ISA_WORD_BYTES);
    return row ? text_of("%s:%u", row->file, row->line) : "none";
}

Test(generated, loc_gives_lines_until_the_routine_ends) {
    const struct isa_program *program =
        built(PLACES ".kernel k\nnop\n.loc 1 10\nnop\nnop\n.LOC 2 7 3\nnop\n.loc 1, 0\nnop\n"
                     ".loc 1, 5 + 6, 2\nhalt\n.endkernel\n.func f\nret\n.endfunc\n");
    const char *expected[] = {"t.s:4", "a.c:10", "a.c:10", "lib/b.h:7", "none", "a.c:11", "t.s:16"};
    for (unsigned i = 0; i < ISA_COUNT(expected); i++)
        cr_expect_str_eq(line_at(program, i), expected[i]);
}

Test(generated, a_macro_keeps_its_own_lines_and_is_called_from_the_loc) {
    const struct isa_program *program =
        built(PLACES ".macro m\nnop\n.endm\n.macro at line\n.loc 2, line\n.endm\n" KERNEL(
            ".loc 1 10\nm\nnop\nat 30"));
    cr_expect_str_eq(line_at(program, 0), "t.s:4");
    cr_expect_str_eq(program->expansions[0].file, "a.c");
    cr_expect_eq(program->expansions[0].line, 10);
    cr_expect_str_eq(line_at(program, 1), "a.c:10");
    cr_expect_str_eq(line_at(program, 2), "lib/b.h:30");
}

Test(generated, traps_link_errors_and_listings_point_at_the_real_source) {
    scratch_write("a.c", "int f(void);\nint x = missing();\n");
    scratch_write("trap.s", PLACES KERNEL(".loc 1 2 9\nassert 0, \"no\""));
    expect_contains(shell("epu run trap.s").err, "a.c:2: trap: assert");
    expect_contains(shell_ok("epu as trap.s --listing -").out, "int x = missing();  ; assert");
    scratch_write("link.s", PLACES KERNEL(".loc 1 2 9\ncall missing"));
    const char *expected = "a.c:2:9: error: undefined name 'missing'\n    2 | int x = missing();\n";
    expect_contains(shell("epu as link.s").err, expected);
    expect_contains(shell("epu as -c link.s && epu ld link.o -o a.epu").err, expected);
    expect_contains(messages_of(PLACES KERNEL(".loc 1 2 9\nfrob")),
                    "a.c:2:9: note: generated from here");
}

Test(generated, wrong_directives_are_refused) {
    expect_errors({KERNEL(".loc 3 1"), "no .file has the number 3"},
                  {PLACES ".file 1 \"c.c\"", "file 1 is already 'a.c'"},
                  {".file 1 \"\"", "not a file's name"}, {".file 1 2", "expected a string"},
                  {PLACES ".loc 1 2 3 4", "too many operands"},
                  {PLACES ".loc 1 2 is_stmt", "expected a number or the end of the line"},
                  {PLACES ".loc 1, -2", "the line"},
                  {KERNEL("print 1 2"), "expected ',' or the end of the line, but found a literal"},
                  {".compiled", "belongs inside a .kernel or .func"},
                  {".weak k\n" KERNEL(""), "a kernel cannot be weak"});
}

#define EVERY_REGISTER                                                                             \
    ".rept 55, i\nmov s{i}, 1\n.endr\n.rept 28, i\nmov v{i}, 1\n.endr\nmov s55, 77\n"
#define HELPER                                                                                     \
    ".func helper\n.sreg a[55]\n.vreg b[20]\n.irp r, a, b\nmov r, 2\n.endr\nret\n.endfunc\n"

Test(generated, a_compiled_caller_leaves_its_callees_all_but_the_stack_pointer) {
    expect_contains(messages_of(KERNEL(EVERY_REGISTER "call helper") HELPER), "'helper' needs");
    cr_expect_str_eq(printed_by(KERNEL(".compiled\n" EVERY_REGISTER
                                       "call helper\nprint \"%d %d\", s0, s55") HELPER),
                     "2 77");
    const struct isa_program *program =
        built(KERNEL(".compiled\ncall wide") ".func wide\n.sreg a[58]\n.irp r, a\nmov r, 2\n.endr\n"
                                             "ret\n.endfunc\n");
    for (size_t i = 0; i < program->register_name_count; i++)
        cr_expect_neq(program->register_names[i].reg, 55);
}

Test(generated, an_assembly_callers_names_survive_compiled_code_and_what_it_calls) {
    cr_expect_str_eq(
        printed_by(KERNEL(
            ".sreg kept\nmov kept, 5\ncall middle\nprint kept") ".func middle\n.compiled\nmov s0, "
                                                                "1\nst.u32 ocm[0], lr\ncall leaf\n"
                                                                "ld.u32 lr, ocm[0]\nret\n.endfunc\n"
                                                                ".func leaf\n.sreg a[8]\n.irp r, "
                                                                "a\nmov r, "
                                                                "2\n.endr\nret\n.endfunc\n"),
        "5");
}

Test(generated, compiled_code_recurses_without_warnings_and_is_marked) {
    const char *source = KERNEL(
        "mov sp, 64\nmov sa0, 5\ncall factorial\nprint sa0") ".func factorial\n.compiled\n.sreg "
                                                             "idle\nbr.le sa0, 1, done\nst.u32 "
                                                             "ocm[sp], lr\n"
                                                             "st.u32 ocm[sp + 4], sa0\nadd sp, sp, "
                                                             "8\nsub sa0, sa0, 1\nmov s0, "
                                                             "factorial\n.free idle\n"
                                                             "call s0\nsub sp, sp, 8\nld.u32 s0, "
                                                             "ocm[sp + 4]\nld.u32 lr, ocm[sp]\nmul "
                                                             "sa0, sa0, s0\n"
                                                             "done: ret\nnop\nend:\n.endfunc\n";
    cr_expect_str_eq(printed_by(source), "120");
    const struct isa_program *program = built(source);
    for (size_t i = 0; i < program->code_words; i++)
        cr_expect_eq(program->is_compiled[i], i >= 5);
    built(KERNEL(
        ".compiled\n.sreg idle\nadd s1, s2, s3") ".func f\n.compiled\ncall f\nret\n"
                                                 ".endfunc\n.func g\n.compiled\nnop\n.endfunc");
}

static void write_version(const char *file, const char *directive, int value) {
    scratch_write(file,
                  text_of("%s which, count\n.global from_%d\n.data\ncount: .word %d\n.text\n"
                          ".func which\nmov sa0, %d\nret\n.endfunc\n.func from_%d\n"
                          "ld.u32 sa1, ocm[count]\nbr.eq %%zero, %%zero, which\nret\n.endfunc\n",
                          directive, value, 10 * value, value, value));
}

Test(generated, a_strong_definition_or_else_the_first_serves_every_file) {
    write_version("one.s", ".weak", 1);
    write_version("two.s", ".weak", 2);
    write_version("three.s", ".global", 3);
    scratch_write("main.s",
                  ".weak absent, epu_sum\n" KERNEL("call from_2\nmov sa2, absent + epu_sum\n"
                                                   "print \"%d %d %d\", sa0, sa1, sa2"));
    shell_ok("epu as -c main.s one.s two.s three.s && epu dis two.o >again.s");
    const char *const cases[][2] = {{"one.s two.s", "1 10 0\n"},
                                    {"two.o one.o", "2 20 0\n"},
                                    {"one.o again.s", "1 10 0\n"},
                                    {"one.o three.o two.o", "3 30 0\n"},
                                    {"three.s two.s", "3 30 0\n"}};
    for (size_t i = 0; i < ISA_COUNT(cases); i++)
        cr_expect_str_eq(shell_ok("epu as main.o %s -o a.epu && epu run a.epu", cases[i][0]).out,
                         cases[i][1], "%s", cases[i][0]);
    expect_contains(shell_ok("nm one.o").out, "W which");
}

Test(generated, lrm_end_is_past_every_kernels_buffers) {
    cr_expect_str_eq(printed_by(KERNEL("print __lrm_end")), "0");
    cr_expect_str_eq(printed_by(".lrm a, 5\n" KERNEL(".lrm none, 0\n.lrm b, 9\nprint __lrm_end")),
                     "20");
    const struct isa_program *program =
        built(KERNEL("mov s0, __lrm_end") ".kernel big\n.lrm all, 4096\nhalt\n.endkernel\n");
    cr_expect_eq(symbol_named(program, "__lrm_end")->address, 4096);
    scratch_write("own.s", ".global __lrm_end\n.equ __lrm_end, 7\n");
    scratch_write("use.s", KERNEL("print __lrm_end"));
    cr_expect_str_eq(shell_ok("epu as use.s own.s -o a.epu && epu run a.epu").out, "7\n");
}

Test(generated, an_alias_moves_from_its_line_on) {
    const char *source = KERNEL(".alias x, s1\nmov x, 1\n.alias x, v2\nmov x, 2\n.free x\nnop\n"
                                ".alias x, s3\nmov x, 3");
    expect_equivalents({source, KERNEL("mov s1, 1\nmov v2, 2\nnop\nmov s3, 3")});
    const struct isa_program *program = built(source);
    const unsigned expected[][3] = {{1, 0, 1}, {ISA_V0 + 2, 1, 2}, {3, 3, 5}};
    cr_assert_eq(program->register_name_count, 3);
    for (size_t i = 0; i < 3; i++) {
        const struct isa_register_name *name = &program->register_names[i];
        cr_expect(name->reg == expected[i][0] &&
                  name->start == ISA_CODE_BASE + expected[i][1] * ISA_WORD_BYTES &&
                  name->end == ISA_CODE_BASE + expected[i][2] * ISA_WORD_BYTES);
    }
    expect_errors({KERNEL(".sreg x\nmov x, 1\n.alias x, s3"), "already declared"});
}

static unsigned version_of(const char *command) {
    shell_ok("%s", command);
    Elf32_Ehdr header;
    memcpy(&header, scratch_read("out", NULL), sizeof header);
    return header.e_flags;
}

Test(generated, only_what_is_new_raises_the_format_version) {
    const char *const newer[] = {".compiled", ".weak w", "print.char 1", "print %lrm_size",
                                 ".scratch t, u8[%cores]"};
    scratch_write("old.s", PLACES ".func f\n.loc 1 1\nmov s0, __lrm_end\nret\n.endfunc\n");
    cr_expect_eq(version_of("epu as old.s -o out"), 1);
    for (size_t i = 0; i < ISA_COUNT(newer); i++) {
        scratch_write("new.s", text_of(KERNEL("%s"), newer[i]));
        cr_expect_eq(version_of("epu as -c new.s && epu as old.s new.o -o out"), 2, "%s", newer[i]);
    }
}
