// Start-up, the heap, the stack and text.
#include "tests/unit/libc/rig.h"

#include <stdio.h>

static void expect_printed(const char *code, const char *text) {
    FOR_EACH_TARGET (rig, code) {
        rig_run(&rig, 0);
        const char *printed = printed_text();
        cr_expect_str_eq(printed, text, "%s printed:\n%s", code, printed);
    }
}

static void expect_refusal(const char *code, const char *message) {
    struct rig rig = rig_open("nano", code);
    epu_error error;
    add_output(rig.kernel, "result");
    cr_assert_not(epu_launch(rig.kernel, &error), "%s", code);
    expect_contains(error.message, message);
    rig_close(&rig);
}

Test(heap, allocates_aligned_blocks_and_releases_them) {
    expect_printed("startup 1000|allocate x0, 5|allocate x1, 1, 1|allocate x2, 64, 4096|"
                   "assert.geu x0, returned + 4, \"overlap\"|sub x3, x1, x0|and x4, x2, 4095|"
                   "mov sa0, x1|call epu_release|allocate x5, 2, 2|sub x5, x5, x0|"
                   "print \"%d %d %d\", x3, x4, x5|"
                   "call epu_available|mov x1, sa0|allocate x2, x1, 1|add x2, x2, x1|"
                   "sub x2, %ocm_size, x2|sub x3, %ocm_size, sp|print \"%d %d\", x2, x3",
                   "5 0 6\n1000 0\n");
}

Test(heap, takes_its_arguments_in_any_registers) {
    expect_printed("startup|mov sa0, 4096|mov sa1, 3|allocate x0, sa1, sa0|and x1, x0, 4095|"
                   "allocate x2, 1, 1|sub x2, x2, x0|print \"%d %d\", x1, x2",
                   "0 3\n");
}

Test(heap, refuses_what_it_cannot_do) {
    expect_refusal("allocate x0, 4", "no heap before `startup`");
    expect_refusal("startup %ocm_size", "the stack does not fit");
    expect_refusal("startup|call epu_available|add x0, sa0, 1|allocate x0, x0, 1", "out of OCM");
    expect_refusal("startup|allocate x0, -1", "out of OCM");
    expect_refusal("startup|allocate x0, 4, 12", "not a power of two");
    expect_refusal("startup|mov sa0, 0|call epu_release", "below the heap");
    expect_refusal("startup|allocate x0, 4|add sa0, x0, 8|call epu_release", "not allocated");
}

Test(stack, holds_scalars_and_pe_registers_through_recursion) {
    expect_printed("startup 65536|mov sa0, 5|call sum|pick x0, va0, 3|sub x1, %ocm_size, sp|"
                   "print \"%d %d\", x0, x1|br out|"
                   "sum: mul va0, %pe, sa0|br.eq sa0, 0, 1f|push lr, va0|sub sa0, sa0, 1|call sum|"
                   "pop lr, va1|add va0, va0, va1|1: ret|out:",
                   "45 0\n");
}

Test(text, prints_memory) {
    expect_printed("mov x0, memory|st.u32 ocm[x0], 0xfffe0005|print_ocm i16, memory, 2|"
                   "print_ocm u8, memory + 2, 1, \"[%d] %02x\"|"
                   "st.u16 lrm[2], %pe|st.u16 lrm[4], -1|print_lrm u16, 2, 2, pe = 9",
                   "   0: 5\n   1: -2\n[0] fe\n   0: 9\n   1: 65535\n");
}

// The third value is the address of "word".
static void check_format(struct rig *rig, const char *format, int32_t first, int32_t second,
                         const char *text) {
    int length = (int)strlen(text);
    for (int capacity = 0; capacity < length + 3; capacity += capacity < 2 ? 1 : length / 2 + 1) {
        memset(rig->memory, '#', 256);
        memcpy(rig->memory + SECOND, format, strlen(format) + 1);
        memcpy(rig->memory + THIRD, (int32_t[]){first, second}, 8);
        memcpy(rig->memory + THIRD + 16, "word", 5);
        char expected[256];
        memset(expected, '#', sizeof expected);
        snprintf(expected, capacity, "%s", text);
        cr_expect_eq(rig_run(rig, capacity), length, "%s", format);
        cr_expect_arr_eq(rig->memory, expected, sizeof expected, "%s: %.40s", format, rig->memory);
    }
    rig_run(rig, 256);
    cr_expect_str_eq((char *)rig->memory, text);
}

Test(text, formats_as_snprintf_does) {
    struct rig rig =
        rig_open("nano", "mov sa0, memory + THIRD + 16|st.u32 ocm[memory + THIRD + 8], sa0|"
                         "mov sa0, memory|mov sa1, x0|mov sa2, memory + SECOND|"
                         "mov sa3, memory + THIRD|call epu_format");
    check_format(&rig, "", 0, 0, "");
    check_format(&rig, "%d, %d%%", 0, INT32_MIN, "0, -2147483648%");
    check_format(&rig, "%u %x", -1, (int32_t)0x9abcdef0, "4294967295 9abcdef0");
    check_format(&rig, "[%5d] [%05d]", -42, -42, "[  -42] [-0042]");
    check_format(&rig, "%2c%010x%6s.", 'A', 255, " A00000000ff  word.");
    check_format(&rig, "%f %9f", INT32_MIN, 205887, "-32768.0000    3.1416");
    check_format(&rig, "%f %f", INT32_MAX, -32768, "32768.0000 -0.5000");
    rig_close(&rig);
    expect_refusal("mov sa2, memory|st.u16 ocm[sa2], '%'|mov sa3, memory|call epu_format",
                   "unknown conversion");
}
