// The program as a whole: its kernels, its names, and the variants of its functions.
#ifndef TOOLS_CC_PROGRAM_H
#define TOOLS_CC_PROGRAM_H

#include "tools/cc/ir/ir.h"

struct argument {
    const char *name;
    const char *direction; // "in", "out", "inout" or "scratch"; NULL for a scalar
    const char *element;   // as the assembler spells it
    unsigned element_bytes;
    words shape;               // each a number or the name of a scalar
    const char *default_value; // or NULL
    unsigned slot;             // a tensor's buffer number, or a scalar's register
    bool is_dimension, is_indexed;
    source_place place;
};

struct kernel {
    LLVMValueRef function;
    ISA_VECTOR(struct argument) arguments; // one for each parameter
    struct map pointers; // from a pointer and a tensor that it may come from, to that tensor
    bool is_main, single_core;
};

// What a function's callers know of their arguments. A function is compiled once for each signature
// that it is called with, so that uniform arguments stay on the scalar unit.
struct signature {
    uint16_t varying; // one bit for each word
    uint8_t spaces[MOST_REGISTER_WORDS + 1];
    bool masked, single_core;
    bool is_public; // follows the convention that other files and function pointers rely on
};

struct variant {
    LLVMValueRef function;
    struct signature signature;
    struct kernel *kernel; // if it is one
    struct symbol *symbol;
    struct variant *next; // of the same function
    struct convention convention;
    register_set changed; // what a call to it may change
    bool is_analysed, returns_varying, is_started;
};

// ---- variants.c

// Compiles every kernel, and whatever they and other files may call.
void compile_program(struct compiler *compiler);
// The variant for this call's arguments, or NULL if the callee is not compiled here.
struct variant *variant_for(struct function *caller, const struct call *call);
bool returns_varying(struct compiler *compiler, struct variant *variant);
// Gives each call its target and convention, and compiles the callees.
void bind_calls(struct function *f);

// ---- convention.c

// What follows '@' in a name that EPU_ASSEMBLY made, or NULL.
const char *assembly_registers(LLVMValueRef function);
// `registers` is from EPU_ASSEMBLY. Without it, the signature decides.
void assign_registers(struct compiler *compiler, struct convention *convention,
                      const char *registers, struct signature signature, bool returns_varying,
                      source_place place);
// One bit for each `v`, up to a colon.
uint16_t varying_letters(const char *letters);
// The letter for an argument's word, or 0.
char assembly_letter(const char *registers, unsigned word);

static inline void add_register(register_set *set, unsigned code) {
    if (code < ISA_V0)
        set->scalars |= UINT64_C(1) << code;
    else
        set->others |= UINT64_C(1) << (code < ISA_P0 ? code - ISA_V0 : code - ISA_P0 + 32);
}

static inline void add_registers(register_set *set, register_set more) {
    set->scalars |= more.scalars;
    set->others |= more.others;
}

static inline bool has_register(register_set set, unsigned code) {
    register_set one = {0};
    add_register(&one, code);
    return (set.scalars & one.scalars) || (set.others & one.others);
}

// ---- names.c

// Whether the assembler would take the name for a register.
bool is_register_name(const char *name);
// Keeps a name from being given out.
void reserve_name(struct compiler *compiler, const char *name);
// A name that the assembler accepts, like `wanted`, and used for nothing else in the file.
const char *unique_name(struct compiler *compiler, const char *wanted);
// The same among the names of one function.
const char *local_name(struct compiler *compiler, struct map *taken, const char *wanted);
const char *private_name(struct compiler *compiler, LLVMValueRef global);
void reserve_public_names(struct compiler *compiler);
// The symbol of a global variable, or of a function's public variant.
struct symbol *symbol_of(struct compiler *compiler, LLVMValueRef global);
bool is_public(LLVMValueRef global);

// ---- pipeline.c

void check_dump_name(struct compiler *compiler, const char *name);
// Takes the variant through every pass, and appends its assembly.
void compile_variant(struct compiler *compiler, struct variant *variant);

#endif
