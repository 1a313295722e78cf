// The limits that docs/reference/language.md states. Those of the file format are in
// isa/elf/object.h.
#ifndef ASM_COMMON_LIMITS_H
#define ASM_COMMON_LIMITS_H

enum {
    ASM_MAX_FILE_BYTES = 1 << 30,
    ASM_MAX_TOKEN_BYTES = 1 << 16,
    ASM_MAX_FILES = 65535,
    ASM_MAX_INCLUDE_DEPTH = 64,
    ASM_MAX_SCOPE_DEPTH = 512,       // macros, repeats and scopes together
    ASM_MAX_EXPRESSION_DEPTH = 1000, // also the operators left for the linker in one value
    ASM_MAX_LIST_ITEMS = 1 << 16,
    ASM_MAX_REPEATS = 1 << 24,    // the counts of nested repeats multiply
    ASM_MAX_STEPS = 1 << 25,      // statements run from macros, repeats and repeated includes
    ASM_MAX_IDLE_STEPS = 1 << 22, // the same, in a row, without any output
    ASM_MAX_EXPANSIONS = 1 << 22,
    ASM_MAX_SYMBOLS = (1 << 24) - 1,
    ASM_MAX_ERRORS = 500,
    ASM_MAX_FAULTS = 10000, // errors, with their repeats
    ASM_MAX_WARNINGS = 500,
};

#endif
