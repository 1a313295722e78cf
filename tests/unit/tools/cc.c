// `epu cc`, and C wherever assembly is taken. The compiler has a suite of its own.
#include "tests/support/support.h"

static void write_sources(void) {
    scratch_write("main.c", "#include \"scale.h\"\n#include <stdio.h>\n"
                            "int main(void) { printf(\"%d\\n\", scale(BASE)); }\n");
    scratch_write("my inc/scale.h", "int scale(int x);\n#ifndef BASE\n#define BASE 2\n#endif\n");
    scratch_write("scale.c", "int scale(int x) { return 21 * x; }\n");
    scratch_write("alone.cpp",
                  "#include <stdio.h>\nint main() { printf(\"%d\\n\", (int)sizeof(T)); }\n");
}

TestSuite(cc, .init = write_sources, .timeout = 120);

Test(cc, files_link_together_or_through_objects_archives_and_assembly) {
    const char *ways[] = {
        "epu cc main.c scale.c -I 'my inc'",
        "epu cc -c main.c scale.c -I'my inc' -O0 && epu ld main.o scale.o -o main.epu",
        "ar rc s.a scale.o && epu cc main.c s.a -I 'my inc' -g -Wall -std=c11 -lm",
        "epu cc -S --part scale.c && epu cc main.c scale.s -I 'my inc' -DT=float",
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        cr_expect_str_eq(shell_ok("rm -f main.epu; %s && epu run main.epu", ways[i]).out, "42\n");
}

Test(cc, run_debug_and_test_take_c) {
    cr_expect_str_eq(shell_ok("epu run alone.cpp -D T=short -O0").out, "2\n");
    expect_contains(shell_ok("epu debug alone.cpp -DT=double --batch -ex continue").out, "8\n");
    scratch_write("t/a.c",
                  "#include <stdio.h>\nint main(void) { puts(\"//! no\"); } //! prints //! no\n");
    scratch_write("t/b.c", "int main(void) {\n    return x; //! error undeclared\n}\n");
    scratch_write("t/host.c", "//! Sets up the host, and is no test.\n");
    scratch_write("alone.test", "options -DT=char\nprints 1\n");
    cr_expect_str_eq(shell_ok("epu test t alone.cpp").out, "3 passed, 0 failed\n");
}

Test(cc, the_rule_names_headers_and_no_output_replaces_one) {
    shell_ok("epu cc -c main.c -I 'my inc' -MD");
    expect_contains(scratch_read("main.d", NULL), "main.o: \\\n  main.c \\\n  my\\ inc/scale.h");
    expect_contains(shell("epu cc -c main.c -I 'my inc' -o 'my inc/scale.h'").err,
                    "would overwrite");
}

Test(cc, a_failure_changes_no_output) {
    scratch_write("main.epu", "old");
    const char *lines[][2] = {{"main.c", "scale.h' file not found"},
                              {"main.c -I 'my inc'", "scale"},
                              {"gone.c", "gone.c"}};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        struct command_result result = shell("epu cc %s -o main.epu", lines[i][0]);
        cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT);
        expect_contains(result.err, lines[i][1]);
    }
    cr_expect_str_eq(scratch_read("main.epu", NULL), "old");
    scratch_write("alone.s", "; by hand\n");
    expect_contains(shell("epu cc -S alone.cpp -DT=int").err, "was not written by");
    shell_ok("epu cc -S --part scale.c && epu cc -S --part scale.c");
    cr_expect_eq(shell("epu cc -S -c scale.c").status, EPU_EXIT_USAGE);
    expect_contains(shell("epu as scale.c").err, "are for `epu cc`");
}

Test(cc, without_the_compiler_it_names_the_packages) {
    shell_ok("mkdir bin && cp \"$BUILD/bin/epu\" bin");
    struct command_result result = shell("bin/epu cc scale.c");
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT);
    expect_contains(result.err, "clang-19 llvm-19-dev libc++-19-dev");
}
