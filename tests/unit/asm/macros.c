// Macros, repeats, conditionals, includes and scopes, and the limits that stop them running away.
#include "tests/unit/asm/assembly.h"

Test(macros, take_defaults_names_and_lists) {
    expect_equivalents(
        {".macro m a, b = a + 1, c = 9\n.byte a, b, c\n.endm\n.data\nm 1\nm 1, 5\nm c = 0, a = 3",
         ".data\n.byte 1, 2, 9, 1, 5, 9, 3, 4, 0"},
        {".macro m x\nmov s0, x * 2\n.endm\nm 1 + 2", "mov s0, 6"},
        {".macro m, rest...\n.byte len(rest), rest\n.endm\n.data\nm\nm 7, 8\nm [1, 2]...",
         ".data\n.byte 0, 2, 7, 8, 2, 1, 2"},
        {".macro sum d, terms...\nadd d, terms...\n.endm\nsum v0, v1, 3", "add v0, v1, 3"},
        {".macro load on, to, from\n@on ld.u8 to, from\n@!on mov to, 0\n.endm\nload !p1, v2, "
         "lrm[s0 + 3]",
         "@!p1 ld.u8 v2, lrm[s0 + 3]\n@p1 mov v2, 0"},
        {".macro say text\nprint text, s0\n.endm\nsay \"%d\"", "print \"%d\", s0"},
        {".macro down n\n.if n == 0\n.exitm\n.endif\n.byte n\ndown n - 1\n.endm\n.data\ndown 3",
         ".data\n.byte 3, 2, 1"},
        {".macro m x\n.if is_const(x)\n.byte 0\n.elseif is_sreg(x)\n.byte 1\n.elseif x == "
         "v1\n.byte 2\n.else\n.byte 3\n.endif\n.endm\n"
         ".data\nm 5\nm %n\nm v1\nm p0",
         ".data\n.byte 0, 1, 2, 3"},
        {".data\n.rept 2, i\n.irp x, 5, [6, 7]\n.byte i * 10 + x\n.endr\n.endr\n.rept "
         "0\nbad\n.endr",
         ".data\n.byte 5, 6, 7, 15, 16, 17"},
        {".if 0\n$%^ \"\n.if 1 / 0\n.else\nbad\n.endif\n.endif\n.ifndef a\n.equ a, "
         "1\n.endif\n.ifdef a\nnop\n.endif",
         "nop"},
        {".macro begin\nloop 2\n.endm\n.macro end\nendloop\n.endm\nbegin\nnop\nend",
         "loop 2\nnop\nendloop"});
}

Test(macros, paste_words) {
    expect_equivalents(
        {".macro m op, type\n{op} s0, s0, 1\nld.{type} s0, ocm[sizeof(type)]\n.endm\nm min, u16",
         "min s0, s0, 1\nld.u16 s0, ocm[2]"},
        {".macro m op, type\nop s0, s0, 1\nld.type s0, ocm[0]\n.endm\nm add.sat, i8",
         "add.sat s0, s0, 1\nld.i8 s0, ocm[0]"},
        {".macro inner t\nld.{t} s0, ocm[0]\n.endm\n.macro outer step, args...\n{step} "
         "args...\n.endm\nouter inner, u8",
         "ld.u8 s0, ocm[0]"},
        {".irp r, eq, lt\ncmp.{r} p0, v0, 0\n.endr", "cmp.eq p0, v0, 0\ncmp.lt p0, v0, 0"},
        {".rept 2, i\nrow_{i}: nop\n.endr\nbr row_1", "nop\na: nop\nbr a"},
        {".macro table name\n.data\nname: .byte 1\n{name}_end:\n.text\n.endm\nmov s0, t_end - "
         "t\ntable t",
         "mov s0, 1\n.data\n.byte 1"},
        {".macro pair name\n.vreg name[2]\n.endm\n" KERNEL("pair q\nmov q[1], 0"),
         "mov v1, 0\nhalt"},
        {".macro get to, value\n.set to, value\n.endm\nget answer, 42\nmov s0, answer",
         "mov s0, 42"},
        {".macro make name, n\n.func name\nmov s0, n\nret\n.endfunc\n.endm\ncall g\nmake f, "
         "1\nmake g, 2",
         "call b\nmov s0, 1\nret\nb: mov s0, 2\nret"});
}

Test(macros, keep_their_names_apart_from_the_caller_s) {
    expect_equivalents(
        {".macro m to\nbr done\nbr to\ndone: nop\n.endm\ndone: m done\nm later\nlater:",
         "a: br b\nbr a\nb: nop\nbr c\nbr d\nc: nop\nd:"},
        {".macro swap a, b\n.vreg t\nmov t, a\nmov a, b\nmov b, t\n.endm\n" KERNEL(
             ".vreg t, a\nmov t, 1\nmov a, 2\nswap t, a"),
         "mov v0, 1\nmov v1, 2\nmov v2, v0\nmov v0, v1\nmov v1, v2\nhalt"},
        {".equ N, 4\n.macro m\nmov s9, N\n.endm\n" KERNEL(".equ N, 5\nm\nmov s9, N"),
         "mov s9, 4\nmov s9, 5\nhalt"},
        {".macro m\nmov x, 1\n.endm\n" KERNEL(".vreg x\nm"), "mov v0, 1\nhalt"},
        {".macro m\n.lrm tile, 8\nst.u8 lrm[tile], 1\n.endm\n" KERNEL(
             ".vreg tile\nmov tile, 0\nm\nm"),
         "mov v0, 0\nst.u8 lrm[0], 1\nst.u8 lrm[8], 1\nhalt"},
        {".macro own\n.set i, 0\n.endm\n.macro bump\ni = i + 1\n.endm\n" KERNEL(
             ".set i, 5\nown\nbump\nmov s0, i"),
         "mov s0, 6\nhalt"},
        {".set n, 1\n.macro m x\n.set n, 2\nmov s0, x\n.endm\nm n\nmov s0, n",
         "mov s0, 1\nmov s0, 2"},
        {"1: br 1f\n.rept 2\n1: br 1b\n.endr\n1: br 1b", "br c\na: br a\nb: br b\nc: br c"},
        {".macro m\nbr next\nnext: nop\n.endm\n" KERNEL(".sreg next\nmov next, 0\nm"),
         "mov s0, 0\nbr a\na: nop\nhalt"},
        {"out: nop\n.scope\nbr out\nout: nop\n.endscope\nbr out", "a: nop\nbr b\nb: nop\nbr a"});
}

Test(macros, no_word_is_reserved) {
    expect_equivalents(
        {".macro m min, row, add\nreduce.min.row min, row\nadd add, min, row\n.endm\n" KERNEL(
             ".vreg n, loop, next, v0\nmov v0, %n\nloop: m n, v0, loop\nmov next, 7 %4\nbr.eq %n, "
             "0, next\nnext: loop 2\nendloop"),
         "mov v3, %n\nreduce.min.row v0, v3\nadd v1, v0, v3\nmov v2, 3\nbr.eq %n, 0, a\na: loop "
         "2\nendloop\nhalt"});
}

Test(macros, are_called_correctly) {
    expect_errors(
        {".macro m a\n.endm\nm", "t.s:3:1: error: 'm' needs an argument for 'a'"},
        {".macro m a\n.endm\nm 1, 2", "t.s:3:6: error: too many arguments"},
        {".macro m a\n.endm\nm b = 1", "has no parameter 'b'"},
        {".macro m a\n.endm\nm 1, a = 1", "twice"},
        {".macro m\n.endm\n@p0 m", "cannot have a guard"},
        {".macro m a, a\n.endm", "already a parameter"},
        {".macro m a..., b\n.endm", "only the last"}, {".macro m 1\n.endm", "a parameter is"},
        {".macro add\n.endm", "is an instruction"},
        {".macro m\n.endm\n.macro m\n.endm", "already declared"}, {".exitm", "inside a macro"},
        {"ld.{type} s0, ocm[0]", "no parameter 'type'"}, {".rept -1\n.endr", "cannot be negative"},
        {".rept 1000\nmov s0, 1 / 0\n.endr", "division by zero"},
        {".error \"too \", 2, \" many\"", "too 2 many"},
        {".ocm t, 4\n.macro m\nmov s0, t\n.ocm t, 4\n.endm\nm", "was used above"},
        {KERNEL(".sreg next\nmov next, 0\nbr next\nnext:"), "both a label and a scalar register"});
    expect_contains(messages_of(".print \"n = \", 6 * 7"), "t.s:1: note: n = 42");
}

Test(macros, an_error_shows_every_call_and_include) {
    scratch_write(
        "lib/inner.inc",
        ".macro inner x\n  ext s0, s0, x, 1\n.endm\n.macro outer\n  inner LATE\n.endm\n  outer\n");
    scratch_write("lib/middle.inc", ".include \"inner.inc\"\n");
    scratch_write("t.s", "nop\n.include \"middle.inc\"\n.equ LATE, 40\n");
    cr_expect_str_eq(shell("epu as -I lib t.s").err,
                     "lib/inner.inc:2:15: error: the value 40 is out of the range 0 to 31\n"
                     "    2 |   ext s0, s0, x, 1\n"
                     "      |               ^\n"
                     "lib/inner.inc:5:3: note: in the macro 'inner', called here\n"
                     "    5 |   inner LATE\n"
                     "      |   ^~~~~\n"
                     "lib/inner.inc:7:3: note: in the macro 'outer', called here\n"
                     "    7 |   outer\n"
                     "      |   ^~~~~\n"
                     "lib/middle.inc:1:10: note: in the file included here\n"
                     "    1 | .include \"inner.inc\"\n"
                     "      |          ^~~~~~~~~~~\n"
                     "t.s:2:10: note: in the file included here\n"
                     "    2 | .include \"middle.inc\"\n"
                     "      |          ^~~~~~~~~~~~\n");
}

Test(macros, each_faulty_call_is_reported_once) {
    const char *messages =
        messages_of(".macro m\nbad 1\n.endm\n.macro twice\n.rept 2\nm\n.endr\n.endm\nm\ntwice");
    cr_expect_eq(occurrences(messages, "error: "), 2, "%s", messages);
}

Test(macros, a_file_is_included_once_if_it_asks) {
    scratch_write("once.inc", ".once\n.include \"once.inc\"\n.macro one\nnop\n.endm\n");
    scratch_write("guarded.inc", ".ifndef G\n.equ G, 1\n.include \"guarded.inc\"\n.endif\n");
    scratch_write("t.s", ".scope\n.include \"once.inc\"\none\n.endscope\n.include "
                         "\"once.inc\"\n.include \"./link.inc\"\none\n.include \"guarded.inc\"");
    shell_ok("ln -s once.inc link.inc && epu as t.s");
    cr_expect_eq(program_in("t.epu")->code_words, 2);
}

Test(macros, an_include_cycle_prints_the_chain) {
    scratch_write("a.s", ".include \"b.inc\"");
    scratch_write("b.inc", ".equ B, 1\n.include \"c.inc\"");
    scratch_write("c.inc", ".include \"b.inc\"");
    scratch_write("d.s", ".if 1\n.include \"d.s\"\n.endif");
    struct command_result result = shell("epu as a.s");
    cr_expect_eq(result.status, 1);
    expect_contains(result.err, "c.inc:1:10: error: include cycle: b.inc -> c.inc -> b.inc\n");
    cr_expect_eq(occurrences(result.err, "error: "), 1);
    expect_contains(shell("epu as d.s").err, "include cycle: d.s -> d.s\n");
}

static const char *repeated(const char *before, const char *part, int count, const char *after) {
    struct isa_buffer text = {0};
    isa_buffer_printf(&text, "%s", before);
    for (int i = 0; i < count; i++)
        isa_buffer_printf(&text, part, i, i + 1);
    const char *result = text_of("%s%s", text.data, after);
    isa_buffer_free(&text);
    return result;
}

Test(macros, runaways_stop_at_a_stated_limit) {
    const struct example runaways[] = {
        {".macro m\nm\nm\n.endm\nm", "deeper than the limit of 512"},
        {".rept 1000000000\nnop\n.endr", "more than the limit of 16777216"},
        {".rept 100000\n.rept 100000\nnop\n.endr\n.endr", "more than the limit of 16777216"},
        {".rept 16000000\n.endr", "the limit of 4194304 statements with no output"},
        {".data\n.zero 1 << 40", "from 0 to 268435456"},
        {".set l, [1]\n.rept 99\n.set l, [l, l]\n.endr", "limit of 65536 items"},
        {".set x, far\n.rept 99\n.set x, x * x\n.endr", "limit of 1000 operations"},
        {".set s, \"ab\"\n.macro m t\nm {t}{t}\n.endm\nm s", "limit of 65535 bytes"},
        {repeated("mov s0, ", "(", 100000, "1"), "nested too deeply"},
        {repeated("mov s0, ", "1 + ", 100000, "1"), "limit of 1000"},
        {repeated("", ".scope\n", 1000, ""), "limit of 512"},
    };
    check_diagnostics(runaways, ISA_COUNT(runaways), "error: ");
    cr_expect_lt(strlen(messages_of(runaways[0].source)), 1000);
    const char *flood = messages_of(repeated("", "bad %d\n", 2000, ""));
    cr_expect_eq(occurrences(flood, "error: "), 501);
    expect_contains(flood, "too many errors");
}

Test(macros, long_but_finite_input_is_fine) {
    expect_equivalents(
        {repeated("mov s0, a0\n", ".equ a%d, a%d + 1\n", 30000, ".equ a30000, 0"), "mov s0, 30000"},
        {repeated(".data\n.byte 7", ", 7", 100000, ""), ".data\n.space 100001, 7"},
        {".macro m n\n.if n\nm n - 1\n.endif\nnop\n.endm\nm 499", ".rept 500\nnop\n.endr"});
}
