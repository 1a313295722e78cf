// Instructions with several constants, and the help for those that have no room for them.
#include "tests/unit/asm/assembly.h"

Test(constants, a_store_and_a_transfer_take_two) {
    cr_expect_str_eq(
        printed_by(".ocm first, 8\n.ocm second, 8\n" KERNEL(
            ".sreg at, a, b\nmov at, 4\nst.i32 ocm[first], -1\nst.i32 ocm[second + at], LATER\n"
            "ld.i32 a, ocm[first]\nld.i32 b, ocm[second + 4]\nprint a\nprint b\n.equ LATER, 1.0")),
        "-1 65536");
    scratch_write("t.s", KERNEL(".in x, i32[2]\n.out y, i32[2]\n.ocm buffer, 8\n"
                                "dma.in ocm[buffer], x[0], sizeof(buffer)\ndma.wait\n"
                                "st.i32 ocm[buffer + 4], 7\ndma.out y[0], ocm[buffer], 8"));
    scratch_write("t.test",
                  "program t.s\ncase copy\noptions --check\nset x=[5,6]\nexpect y=[5,7]\n");
    shell_ok("epu test t.test");
}

// The buffer lies at 0, and a plain 0 would choose the form with %zero.
Test(constants, a_zero_among_two_comes_back_from_the_disassembler) {
    scratch_write("t.s", KERNEL(".in x, i32[2]\n.ocm buffer, 8\n.equ NONE, buffer - buffer\n"
                                "dma.in ocm[buffer], x[0], 8\nst.u8 ocm[buffer], NONE\n"
                                "st.u8 ocm[%n + buffer], 1"));
    shell_ok("epu as t.s && epu dis t.epu >again.s && epu as again.s && "
             "epu as -c t.s && epu dis t.o >object.s && epu as object.s");
    cr_expect(same_code_and_data(program_in("t.epu"), program_in("again.epu")));
    cr_expect(same_code_and_data(program_in("t.epu"), program_in("object.epu")));
}

Test(constants, two_have_shorter_ranges) {
    built("st.i32 ocm[8388604], -1048576\ndma.in ocm[8388607], 0[s0], 262143");
    expect_errors(
        {"st.i32 ocm[4], 1 << 20", "-1048576 to 1048575 beside another constant; put one in a"},
        {"dma.in ocm[4], 0[0], 1 << 18", "0 to 262143 beside another constant"},
        {".ocm a, 8 << 20\n.ocm b, 4\ndma.out 0[0], ocm[b], 4",
         "the value 8388608 is out of the range 0 to 8388607 beside another constant"});
}

Test(constants, an_error_shows_lines_that_work) {
    static const struct example examples[] = {
        {"dma.in ocm[b], x[64], 4", "mov     tmp1, 64\n    dma.in  ocm[b], x[tmp1], 4\n"},
        {"dma.in ocm[b + i], x[0], 4", "add     tmp1, b, i\n    dma.in  ocm[tmp1], x[0], 4\n"},
        {"dma.out x[0], ocm[b], 8, i, 0, 2 * 8", "dma.out x[0], ocm[tmp1], tmp2, i, 0, tmp3\n"},
        {"st.i32 ocm[b], 1.5f32", "mov     tmp1, 1.5f32\n    st.i32  ocm[b], tmp1\n"},
        {"@!p sel v, p, 1, -1", "mov     tmp1, -1\n    @!p sel     v, p, 1, tmp1\n"},
        {"br.lt 5, i, k", "mov     tmp1, 5\n    br.lt   tmp1, i, k\n"},
        {"assert.eq i, 1 << 24", "mov     tmp1, 1 << 24\n    assert.eq i, tmp1\n"},
    };
    static const char opening[] = ".kernel k\n.allow unused, unwritten\n.in x, u8[99]\n.ocm b, 99\n"
                                  ".sreg i\n.vreg v\n.preg p\n";
    for (size_t i = 0; i < ISA_COUNT(examples); i++) {
        const char *messages =
            messages_of(text_of("%s%s\nhalt\n.endkernel", opening, examples[i].source));
        expect_contains(messages, examples[i].expected);
        const char *lines = strstr(messages, "    .sreg"), *end = strstr(messages, "note: the acc");
        cr_assert(lines, "%s", messages);
        built(text_of("%s%.*shalt\n.endkernel", opening,
                      (int)(end ? (size_t)(end - lines) : strlen(lines)), lines));
    }
}

Test(constants, no_lines_are_shown_where_a_register_would_not_help) {
    static const char *const sources[] = {
        "mov s0, 1 << 32",   "ld.u8 v0, lrm[5000]",           "mov 3, s0",
        "ext s0, s0, 32, 1", "gather.u8 lrm[0], ocm[v0 + 4]", "add s0, [1, 2]..."};
    for (size_t i = 0; i < ISA_COUNT(sources); i++) {
        expect_contains(messages_of(sources[i]), "error: ");
        expect_lacks(messages_of(sources[i]), "this would work");
    }
}

Test(constants, a_mask_without_its_top_bit_is_refused_with_the_fix) {
    expect_errors({"and s0, s0, ~(1 << 31)", "write (...) & 0xffffffff"},
                  {"and s0, s0, ~TOP\n.equ TOP, 0xffffffff", "write (...) & 0xffffffff"},
                  {".data\n.half ~0x8000", "write (...) & 0xffff"});
    expect_lacks(messages_of("mov s0, -(1 << 32) - 1"), "mask");
    expect_equivalents({"and s0, s0, (~(1 << 31)) & 0xffffffff", "and s0, s0, 0x7fffffff"});
}
