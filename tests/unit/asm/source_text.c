// Source as editors and other systems save it, and the statements that it holds.
#include "tests/unit/asm/assembly.h"

#define PLAIN "mov s0, 1\nadd s0, s0, 2\n"

Test(source_text, ordinary_variations_change_nothing) {
    expect_equivalents(
        {"\xef\xbb\xbfmov s0, 1\nadd s0, s0, 2\n", PLAIN},
        {"mov s0, 1\r\nadd s0, s0, 2\r\n", PLAIN}, {"mov s0, 1 ; old Mac\radd s0, s0, 2\r", PLAIN},
        {"\tmov\ts0,\t1\t\n\f\nadd s0 , s0,2\n\x1a", PLAIN}, {"mov s0, 1\nadd s0, s0, 2", PLAIN},
        {"mov s0, 1 ; \xff\xfe \"'\\ \xc2\xa0\nadd s0, s0, 2 // ; \x01\\", PLAIN},
        {".EQU one, 1\nMOV S0, one\n.MACRO m\nAdd s0, s0, 2\n.ENDM\n.Rept 1\nm\n.EndR", PLAIN},
        {"mov s0, \\\r\n 1\nadd s0, \\ ; why\n s0, 2", PLAIN},
        {"LD.TILE.U8 V0, OCM[S1 + %PES]", "ld.tile.u8 v0, ocm[s1 + %pes]"},
        {"a: b: br a\n.L1: br .L1", "x: br x\ny: br y"},
        {".data\n.ascii \"a;b//c\\x00\\101\xc3\xa9\"",
         ".data\n.byte 97, 59, 98, 47, 47, 99, 0, 65, 0xc3, 0xa9"});
}

Test(source_text, so_do_they_in_an_included_file) {
    static const char part[] = "\xef\xbb\xbf\tMOV s0, 1 ; \0 \xff\r\n.EQU two, 2";
    scratch_write_bytes("dir with space/part.inc", part, sizeof part - 1);
    scratch_write("dir with space/main.s", ".include \"part.inc\"\r\nadd s0, s0, two");
    shell_ok("epu as 'dir with space/main.s' -o out.epu");
    cr_expect(same_code_and_data(program_in("out.epu"), built(PLAIN)));
}

Test(source_text, look_alikes_are_named) {
    expect_errors({"mov\xc2\xa0s0, 1", "t.s:1:4: error: a no-break space (U+00A0)"},
                  {"mov\xa0s0, 1", "no-break space"},
                  {"print \xe2\x80\x9chi\xe2\x80\x9d", "t.s:1:7: error: a curly quote (U+201C)"},
                  {"print \x93hi\x94", "curly quote"},
                  {"mov s0, \xe2\x88\x92"
                   "1",
                   "minus sign"},
                  {"\033[1mnop", "colour code"}, {"mov s0, caf\xc3\xa9", "U+00E9"},
                  {"\xef\xbb\xbf"
                   "bad s0",
                   "t.s:1:1:"},
                  {"nop\r\nnop\rbad s0\r\n", "t.s:3:1:"});
}

Test(source_text, other_encodings_give_the_same_code_and_messages) {
    scratch_write("plain.inc", "; caf\xc3\xa9\nprint \"\xc3\xa9\"\n");
    scratch_write("faulty.inc", "nop ; \xc3\xa9\n  bad\n");
    scratch_write("outer.s", KERNEL(".include \"part.inc\""));
    const char *expected = shell("cp faulty.inc part.inc; epu as outer.s").err;
    shell_ok("cp plain.inc part.inc && epu as outer.s -o plain.epu");
    const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"};
    for (size_t i = 0; i < ISA_COUNT(encodings); i++) {
        shell_ok("iconv -f UTF-8 -t %s plain.inc >part.inc && epu as outer.s && cmp outer.epu "
                 "plain.epu && iconv -f UTF-8 -t %s outer.s | epu as - -o piped.epu",
                 encodings[i], encodings[i]);
        cr_expect_str_eq(
            shell("iconv -f UTF-8 -t %s faulty.inc >part.inc; epu as outer.s", encodings[i]).err,
            expected);
    }
    // A file that is large enough to be streamed.
    shell_ok("{ yes '; padding' | head -n 150000; cat outer.s; } | iconv -t UTF-16 >large.s && "
             "cp plain.inc part.inc && epu run large.s");
}

Test(source_text, what_is_not_text_is_named) {
    scratch_write_bytes("odd.s", "\xff\xfen\0o\0p", 7);
    scratch_write_bytes("picture.s", "\xff\xd8\xff\xe0\0\x10JFIF", 10);
    scratch_write("outer.s", "nop\n.include \"odd.s\"");
    static const struct example cases[] = {
        {"odd.s", "odd.s: cannot read it as UTF-16LE: it is cut short"},
        {"outer.s", "outer.s:2:10: note: in the file included here"},
        {"picture.s", "a binary file"},
        {"missing.s", "missing.s: No such file"},
        {".", "Is a directory"}};
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        struct command_result result = shell("epu as %s -o out.epu", cases[i].source);
        cr_expect_eq(result.status, 1);
        expect_contains(result.err, cases[i].expected);
    }
    cr_expect_not(scratch_exists("out.epu"));
}

Test(source_text, a_statement_uses_its_whole_line) {
    expect_errors(
        {"mov s0, 1 2", "t.s:1:11: error: expected ',' or the end of the line"},
        {"mov s0 1", "expected ','"}, {"halt now", "undefined name 'now'"},
        {"halt 1", "no form of 'halt' takes 1 operand"}, {"mov s0, 1,", "expected an operand"},
        {"mov s0, (1", "expected ')'"}, {"mov s0, 1)", "but found ')'"},
        {"ld.u8 s0, ocm[1", "expected ']'"}, {".text more", "too many operands"},
        {".equ a", "write '.equ NAME, VALUE'"}, {".if 1\n.endif 1", "too many operands"},
        {".rept 1\n.endr 1", "takes no operands"}, {"print \"open", "no closing quote"},
        {"print \"\\q\"", "t.s:1:8: error: unknown escape"}, {"mov s0, #1", "unexpected '#'"},
        {"/* c */", "comments start with"}, {".macro m a\nmov s0, \\a\n.endm", "plain names"},
        {"mov s0, a{b", "braces"}, {"1.5: nop", "a label is"}, {"@p0", "expected a name"});
}

Test(source_text, all_errors_come_in_one_run_and_in_order) {
    const char *messages =
        messages_of(".kernel k\nbr nowhere\nmov s0, (\nadd.i s0, 1\n.if 1 2\n.endif\n"
                    "shl s0, s0\nmov s0, BIG\nmov s1, 1 / 0\n.equ BIG, 1 << 40\n.endkernel");
    const char *rest = messages;
    static const int lines[] = {2, 3, 4, 5, 7, 8, 9};
    for (size_t i = 0; i < ISA_COUNT(lines); i++)
        cr_assert((rest = strstr(rest, text_of("t.s:%d:", lines[i]))), "%s", messages);
    cr_expect_eq(occurrences(messages, "error: "), ISA_COUNT(lines), "%s", messages);
}

Test(source_text, the_caret_allows_for_tabs_and_wide_text) {
    expect_contains(messages_of("\tprint\t\"\xc3\xa9\", 1 / 0"),
                    "\n    1 |         print   \"\xc3\xa9\", 1 / 0\n"
                    "      |                      ^~~~~\n");
    expect_contains(messages_of("bad s0 ; \033[2J\xff"), "bad s0 ; ?[2J?\n");
    cr_expect_lt(strlen(messages_of(text_of("mov s0, %*s1 / 0", 50000, ""))), 400);
}

Test(source_text, misspellings_get_a_suggestion) {
    expect_errors(
        {"mvo s0, 1", "did you mean 'mov'?"}, {"cmp.neq p0, v0, 1", "did you mean 'cmp."},
        {".kernal k", "did you mean '.kernel'?"}, {"vreg x", "did you mean '.vreg'?"},
        {".macro step\n.endm\nstpe 1", "did you mean 'step'?"}, {"again", "a label ends with ':'"},
        {KERNEL(".vreg count\nmov cuont, 1"),
         "t.s:3:5: error: undefined name 'cuont'; did you mean 'count'?"},
        {KERNEL(".vreg count\nmov count, 1\nadd count, cout, 1"), "did you mean 'count'?"},
        {KERNEL(".vreg count\nmov count, cout"), "did you mean 'count'?"},
        {KERNEL("again: br agian"), "did you mean 'again'?"}, {"mov v0, %pee", "did you mean '%pe"},
        {"mov v0, row", "did you mean '%row'?"}, {"mov v32, 1", "there is no register 'v32'"},
        {".scope\ninner: nop\n.endscope\nbr inner", "'inner' is not declared here"});
    expect_contains(messages_of("ld v0, lrm[0]"), "there are ld.u8 ld.i8");
    const char *forms = messages_of("add s0, v1, 2");
    expect_contains(forms, "t.s:1:9: error: no form of 'add' takes a PE register here");
    expect_contains(forms, "    add sd, ssrc, ssrc\n    add vd, src, src\n");
}

Test(source_text, nothing_is_truncated_however_late_it_is_known) {
    static const struct example uses[] = {
        {"mov s0, x + 0x100000000",
         "the value 4294967296 is out of the range -2147483648 to 4294967295"},
        {"mov s0, x - 0x80000001", "the value -2147483649 is out of the range"},
        {"ld.u8 v0, lrm[x + 4096]", "the value 4096 is out of the range -4096 to 4095"},
        {"ext s0, s0, x + 32, 1", "the value 32 is out of the range 0 to 31"},
        {"st.u8 lrm[0], x + (1 << 20)",
         "the value 1048576 is out of the range -1048576 to 1048575"},
        {".data\n.byte x + 256", "the value 256 is out of the range -128 to 255"},
        {".data\n.half x - 32769", "the value -32769 is out of the range -32768 to 65535"},
        {".assert x, \"needs \", 1", "assertion failed: needs 1"},
    };
    for (size_t i = 0; i < ISA_COUNT(uses); i++)
        expect_errors({text_of(".equ x, 0\n%s", uses[i].source), uses[i].expected},
                      {text_of("%s\n.equ x, 0", uses[i].source), uses[i].expected},
                      {text_of(".lrm x, 4\n%s", uses[i].source), uses[i].expected});
    expect_errors(
        {"br.eq s0, 5, far\n.rept 32767\nnop\n.endr\nfar: nop",
         "32768 instructions away, out of the range -32768 to 32767"},
        {"a: br a + 4", "not a multiple of 8"}, {"br.eq s0, 5, 0", "instructions away"},
        {".ocm data, 8\nbr data", "must be code"}, {"add s0, 1, 2", "one 32-bit constant"},
        {"@p0 add s0, s0, 1", "t.s:1:2: error: a scalar instruction cannot be predicated"},
        {"@v0 add v0, v0, 1", "a guard must be a predicate"}, {"@p0 .text", "cannot have a guard"},
        {"print \"%d %d\", s0", "t.s:1:7: error: "}, {"print \"a\\0b\"", "zero byte"},
        {"ld.u8 s0, ocm[s1 + s2 + 4]", "no form of 'ld.u8'"}, {".word 1", "belongs in .data"},
        {".data\nnop", "belong in .text"}, {".bss\n.byte 1", "belongs in .data"},
        {".data\n.space 2, 256", "out of the range"}, {".data\n.align 3", "power of two"},
        {".lrm a, 4000\n.lrm b, 100", "4100 bytes of LRM"},
        {".lrm a, 4000\n" KERNEL(".lrm b, 100"), "'k' needs 4100 bytes of LRM"},
        {".rept 1.5\n.endr", "must be a whole number"}, {".ocm a, -1", "the size must be from 0"});
}

Test(source_text, blocks_must_be_closed) {
    expect_errors(
        {".kernel k\nhalt", "t.s:1:1: error: this .kernel has no .endkernel"},
        {".func f\nret\n.endkernel", "has no .kernel"},
        {".func f\nret\n.func g\nret\n.endfunc", "t.s:1:1: error: this .func has no .endfunc"},
        {".kernel k\n.endkernel", "no instructions"}, {KERNEL(".scope"), "has no .endscope"},
        {".endscope", "has no .scope"}, {".macro m\nnop", "has no .endm"},
        {".rept 2\n.endm", "cannot close"}, {".endr", "has no .rept"}, {".if 1", "has no .endif"},
        {".macro m\n.endif\n.endm\n.if 1\nm\n.endif", "has no .if"},
        {".if 0\n.else\n.else\n.endif", "already had its .else"},
        {KERNEL("loop 3"), "t.s:2:1: error: this loop has no endloop"}, {"endloop", "has no loop"},
        {KERNEL(".region r"), "has no .endregion"},
        {".region a\n.endregion b", "the open region is 'a'"}, {".struct s", "has no .endstruct"},
        {".field a, u8", "inside a .struct"},
        {"a: nop\na: nop", "t.s:2:1: error: 'a' is already declared"},
        {".equ a, 1\n.equ a, 2", "already declared"}, {".equ a, 1\n.set a, 2", "not a variable"},
        {"s1: nop", "the name of a register"}, {"br 1b", "no label '1:' before"},
        {"br 1f", "no label '1:' after"});
}

Test(source_text, data_directives_emit_their_bytes) {
    expect_equivalents(
        {".data\n.half -1, 0x102\n.word -2\n.quad 0xffffffff00000001",
         ".data\n.byte 255, 255, 2, 1, 254, 255, 255, 255, 1, 0, 0, 0, 255, 255, 255, 255"},
        {".section .rodata\n.asciz \"a\"\n.p2align 2\n.fill 2, 2, 7\n.space 1, 9\n.zero 1\n.byte "
         "[1, 2]\n.previous\nnop",
         "nop\n.data\n.byte 97, 0, 0, 0, 7, 0, 7, 0, 9, 0, 1, 2"},
        {".bss\n.zero 6\n.align 4\nb: .zero 4\n.text\nmov s0, b + sizeof(b)", "mov s0, 12"},
        {".struct pair\n.field a, u8\n.field b, i16\n.endstruct\n.struct s\n.field x, y, "
         "fx16\n.field tint, u8[3]\n.field p, pair[2]\n"
         ".field z, i32\n.field end, u8\n.endstruct\n.data\n.byte s.y, s.tint, s.p + pair.b, s.z, "
         "sizeof(s), sizeof(s.p), sizeof(i16)",
         ".data\n.byte 4, 8, 14, 20, 28, 8, 2"},
        {".region r\nloop 2\nassert s0\nendloop\n.endregion",
         ".allow unpaired\nregion \"r\"\nloop 2, out\nassert s0, \"assertion "
         "failed\"\nendloop\nout: endregion \"r\""});
    scratch_write("bytes", "abcdef");
    scratch_write("t.s", ".data\n.incbin \"bytes\"\n.incbin \"bytes\", 4\n.incbin \"bytes\", 1, 2");
    shell_ok("epu as t.s");
    cr_expect(same_code_and_data(program_in("t.epu"), built(".data\n.ascii \"abcdefefbc\"")));
    expect_contains(shell("printf '.data\\n.incbin \"bytes\", 4, 3' | epu as -").err,
                    "from 0 to 2, not 3");
}

Test(source_text, habits_from_other_languages_are_shown_the_way) {
    expect_errors(
        {".ocm b, 16\nld.i32 s0, b[4]", "write ocm[b + OFFSET]"},
        {".lrm b, 16\nld.i32 v0, b[4]", "write lrm[b + OFFSET]"},
        {"ld.i32 s0, [s1]", "write an address as ocm[...]"},
        {KERNEL(".in x, i32[4]\nld.i32 s0, x[0]"), "only dma.in and dma.out reach a tensor"},
        {".ocm b, i32[16]", "in bytes, such as 16 * sizeof(i32)"},
        {"ld.fx16 s0, ocm[0]", "did you mean 'ld.i32'"},
        {"st.tile.f16 ocm[0], v0", "did you mean 'st.tile.u16'"},
        {"a: @p0 br a", "br.any, br.all and br.none"}, {"mov s0, %pe", "differs in each PE"});
    expect_equivalents({"mov VA1, Sa2\nmov pA0, 1", "mov v29, s58\nmov p6, 1"});
}
