// The machine's fixed sizes, and the codes that name its registers.
#ifndef ISA_REGISTERS_H
#define ISA_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ISA_SCALAR_REGISTERS = 64,
    ISA_VECTOR_REGISTERS = 32,
    ISA_PREDICATES = 7,
    ISA_LOOP_DEPTH = 4,
    ISA_LRM_BYTES = 4096, // of the presets, and all that a constant address reaches
    ISA_MAX_LRM_BYTES = 65536,
    // A larger LRM goes round the same banks again, so it does not change a program's cycles.
    ISA_LRM_BANK_BYTES = 256,
    ISA_LRM_BANKS = 16,
    ISA_MAX_OCM_BYTES = 256 << 20,
    ISA_MAX_BUFFERS = 64,
    ISA_MAX_STRING_BYTES = 1 << 18,
    ISA_WORD_BYTES = 8,
    // Code has its own addresses, so that a jump to a data address is caught.
    ISA_CODE_BASE = 0x40000000,
};

// X(code name, code, spelling, meaning). The first three differ from PE to PE.
#define ISA_SPECIAL_REGISTERS(X)                                                                   \
    X(ISA_PE, 96, "%pe", "This PE's index, row by row")                                            \
    X(ISA_ROW, 97, "%row", "This PE's row")                                                        \
    X(ISA_COL, 98, "%col", "This PE's column")                                                     \
    X(ISA_ZERO, 104, "%zero", "0, without using the instruction's constant")                       \
    X(ISA_N, 105, "%n", "N, the side of the array")                                                \
    X(ISA_PES, 106, "%pes", "N x N")                                                               \
    X(ISA_LOG_N, 107, "%log_n", "log2 of N")                                                       \
    X(ISA_LOG_PES, 108, "%log_pes", "log2 of N x N")                                               \
    X(ISA_M, 109, "%m", "M, the MAC units in each PE")                                             \
    X(ISA_OCM_SIZE, 110, "%ocm_size", "Bytes of OCM")                                              \
    X(ISA_CORE, 111, "%core", "This core's index")                                                 \
    X(ISA_CORES, 112, "%cores", "The number of cores")                                             \
    X(ISA_LRM_SIZE, 113, "%lrm_size", "Bytes of LRM in each PE")

enum isa_register {
    ISA_S0 = 0,
    ISA_SP = 62, // the stack pointer, by convention only
    ISA_LR = 63, // written by `call`, read by `ret`
    ISA_V0 = 64,
#define X(name, code, spelling, meaning) name = (code),
    ISA_SPECIAL_REGISTERS(X)
#undef X
        ISA_P0 = 128,
    ISA_NEGATED = 8,                      // added to a predicate's code for `!p`
    ISA_ALWAYS = ISA_P0 + ISA_PREDICATES, // the guard of an unpredicated instruction
    ISA_REGISTER_CODES = ISA_P0 + 16,
};

enum isa_register_class {
    ISA_CLASS_SCALAR = 1,   // s0 to s63
    ISA_CLASS_UNIFORM = 2,  // %n and the other specials that all PEs share
    ISA_CLASS_VECTOR = 4,   // v0 to v31
    ISA_CLASS_POSITION = 8, // %pe, %row, %col
    ISA_CLASS_PREDICATE = 16,
    ISA_CLASS_NEGATED = 32,
};

// One isa_register_class, or 0 for a code that names nothing.
static inline unsigned isa_register_class(unsigned code) {
    if (code < ISA_V0)
        return ISA_CLASS_SCALAR;
    if (code <= ISA_COL)
        return code < ISA_PE ? ISA_CLASS_VECTOR : ISA_CLASS_POSITION;
    if (code >= ISA_ZERO && code <= ISA_LRM_SIZE)
        return ISA_CLASS_UNIFORM;
    if (code < ISA_P0 || code >= ISA_REGISTER_CODES || code % ISA_NEGATED == ISA_PREDICATES)
        return 0;
    return code & ISA_NEGATED ? ISA_CLASS_NEGATED : ISA_CLASS_PREDICATE;
}

static inline bool isa_is_predicate(unsigned code) {
    return code >= ISA_P0;
}

static inline bool isa_is_per_pe(unsigned code) {
    return (code >= ISA_V0 && code <= ISA_COL) || isa_is_predicate(code);
}

enum { ISA_REGISTER_NAME_BYTES = 16 };

// Writes "s3", "!p1", "%pe", "lr"... and returns `name`.
const char *isa_register_name(unsigned code, char name[ISA_REGISTER_NAME_BYTES]);

// The code of s0, v0, p0, sp, lr, %pe... in either case, or -1.
int isa_register_parse(const char *name, size_t length);

#endif
