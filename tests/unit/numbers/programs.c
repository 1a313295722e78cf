// The programs of tests/libc/, compiled and run on the device.
#include "tests/support/support.h"

static void expect_as_on_the_host(const char *compiler, const char *program) {
    const char *expected =
        shell_ok("%s -w $ROOT/tests/libc/%s -o host -lm && ./host", compiler, program).out;
    cr_expect_str_eq(shell_ok("epu run -q --check $ROOT/tests/libc/%s", program).out, expected);
}

Test(programs, c_prints_as_on_the_host) {
    expect_as_on_the_host("cc", "plain.c");
}

Test(programs, cxx_prints_as_on_the_host) {
    expect_as_on_the_host("clang++-19 -std=c++20 -stdlib=libc++", "plain.cpp");
}

static struct command_result run(const char *kernel) {
    return shell("epu run -q --check program.epu --kernel %s", kernel);
}

static void expect_success(const char *kernel, const char *printed) {
    struct command_result result = run(kernel);
    cr_expect_eq(result.status, 0, "%s: %s", kernel, result.err);
    cr_expect_str_eq(result.out, printed);
}

// OCM outlasts a launch, but the heap must not.
static void launch_twice(const char *name) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, scratch_path("program.epu"), name);
    launch_ok(kernel);
    launch_ok(kernel);
    epu_close(device);
}

Test(programs, the_library_works_when_pes_differ) {
    shell_ok("epu cc -Wall -Werror $ROOT/tests/libc/divergent.c -o program.epu");
    expect_success(
        "printing",
        text_of("once 64 1.0\n2 ac 2199023255552 0.5\n32 ag 35184372088832 8\n"
                "62 ak 68169720922112 15.5\nac\nag\nak\n-cgk\n%200s3\n%200s5\n%200d\n12\n",
                "", "", 1));
    expect_success("heap", "");
    launch_twice("heap");
    expect_success("own_data --target perform", "");
    expect_success("shared_arrays", "");
    expect_contains(run("failing how=0").err, "PE 5");
    expect_contains(run("failing how=1").err, "abort was called");
    expect_success("failing how=2", "");
    expect_contains(run("failing how=3").err, "status other than 0");
    expect_contains(run("failing how=4").err, "already freed");
}

static uint64_t cycles_of(epu_device *device, const char *name, int32_t *x) {
    epu_kernel *kernel = load_kernel(device, scratch_path("program.epu"), name);
    for (int i = 0; i < 64; i++)
        x[i] = (i - 32) * 9000;
    epu_buffer *buffer = set_input(kernel, "x", (uint32_t[]){64}, x);
    set_scalar(kernel, "gain", 0.7);
    uint64_t cycles = launch_ok(kernel)->cycles;
    cr_assert(epu_copy_out(buffer, 0, x, 64 * sizeof *x, NULL));
    return cycles;
}

Test(programs, fixed_computes_as_integers_do_and_at_their_cost) {
    shell_ok("epu cc -Wall -Werror $ROOT/tests/libc/fixed.cpp -o program.epu");
    expect_success("formats", "");
    int32_t with_class[64], with_integers[64];
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    cr_expect_eq(cycles_of(device, "with_class", with_class),
                 cycles_of(device, "with_integers", with_integers));
    cr_expect_arr_eq(with_class, with_integers, sizeof with_class);
    epu_close(device);
}

Test(programs, fixed_refuses_mixed_formats_and_constants_that_do_not_fit) {
    scratch_write("wrong.cpp", "#include <epu/fixed.h>\nepu::fixed<16> x;\nepu::fixed<30> y;\n"
                               "void sum() { x = x + y; }\nvoid copy() { x = y; }\n"
                               "void large() { y = 2.5; }\nvoid whole(int n) { x = x + n; }\n"
                               "void fine() { x = x * y + 1; }\n");
    const char *errors = shell("epu cc -S wrong.cpp -o wrong.s").err;
    for (int line = 4; line <= 7; line++)
        expect_contains(errors, text_of("wrong.cpp:%d:", line));
    expect_contains(errors, "constant_does_not_fit_in_this_format");
    expect_lacks(errors, "wrong.cpp:8:");
}

Test(programs, printf_carries_floating_conversions_only_when_needed) {
    scratch_write("hello.c", "#include <stdio.h>\nint main(void) { printf(FORMAT, VALUE); }\n");
    const char *command =
        "epu cc -S hello.c -o hello.s -DFORMAT='\"%s\"' -DVALUE=%s && cat hello.s";
    expect_lacks(shell_ok(command, "%d", "1").out, "__epu_format_double");
    expect_contains(shell_ok(command, "%f", "1.0").out, "__epu_format_double");
}

Test(programs, a_program_may_define_the_librarys_names) {
    scratch_write("own.c",
                  "#include <stdio.h>\nint puts(const char *s) { return printf(\"<%s>\", s); }\n"
                  "static int rand(void) { return 4; }\n"
                  "int main(void) { puts(\"a\"); printf(\"%d\\n\", rand()); }\n");
    cr_expect_str_eq(shell_ok("epu run -q own.c").out, "<a>4\n");
    scratch_write("own.s", ".include \"libc.inc\"\n.macro f32_split y\nmov y, 5\n.endm\n"
                           ".global epu_f32_add\n.func epu_f32_add\nmov sa1, 7\nret\n.endfunc\n"
                           ".kernel k\nmov sa0, 2.0f32\nmov sa1, sa0\ncall epu_f32_mul_scalar\n"
                           "f32_add sa0, sa0, sa0\ncall epu_f32_add\nf32_split sa2\n"
                           "print \"%g %d %d\", sa0, sa1, sa2\nhalt\n.endkernel\n");
    cr_expect_str_eq(shell_ok("epu run -q own.s").out, "8 7 5\n");
}

Test(programs, separately_compiled_parts_share_the_librarys_state) {
    scratch_write("part.c", "#include <stdlib.h>\n#include <string.h>\n"
                            "char *next(void) { srand(5); return strdup(strtok(0, \" \")); }\n");
    scratch_write("whole.c",
                  "#include <stdlib.h>\n#include <string.h>\nchar *next(void);\n"
                  "int main(void) { char text[] = \"a b\"; srand(5); int first = rand();\n"
                  "strtok(text, \" \"); char *word = next();\n"
                  "return *word != 'b' || rand() != first; }\n");
    shell_ok("epu cc -c part.c && epu cc whole.c part.o -o whole.epu && epu run --check whole.epu");
}
