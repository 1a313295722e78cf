// Kernels from C text, through the commands.
#ifndef TESTS_UNIT_CC_SOURCE_H
#define TESTS_UNIT_CC_SOURCE_H

#include "tests/support/support.h"

// Writes a scratch file that starts with one line of includes.
static inline void write_source(const char *name, const char *text) {
    scratch_write("all.h", "#include <epu/kernel.h>\n#include <stdio.h>\n");
    scratch_write(name, text_of("#include \"all.h\"\n%s", text));
}

// Runs the words after `epu run` with and without optimisation, and expects that output from both.
static inline void expect_output(const char *words, const char *expected) {
    for (int level = 0; level <= 2; level += 2) {
        struct command_result result = shell_ok("epu run -O%d %s", level, words);
        cr_expect_str_eq(result.out, expected, "-O%d %s gave:\n%s", level, words, result.out);
    }
}

static inline const char *assembly_of(const char *text) {
    write_source("k.c", text);
    return shell_ok("epu cc -S -w k.c -o -").out;
}

#endif
