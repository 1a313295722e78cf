// The tables of types, scopes and variables, which gather until the end of the file. Entries are
// numbered from 1, as docs/reference/debug-information.md has them.
#ifndef TOOLS_CC_DEBUG_TABLES_H
#define TOOLS_CC_DEBUG_TABLES_H

#include "tools/cc/debug/debug.h"
#include "tools/cc/front/front.h"

struct debug_type {
    const char *kind, *name;
    uint64_t bytes;
    unsigned of;
    LLVMMetadataRef target; // of a pointer, until it is given a number
    words members;          // their directives
};

// A function, a block or an inlined call. A block of the source has one for each copy of its code.
struct debug_scope {
    LLVMMetadataRef node;
    source_place call; // if it is an inlined call
    unsigned parent;
};

struct debug_variable {
    LLVMMetadataRef node;
    unsigned scope, type;
    const char *home;             // or NULL
    bool is_indirect;             // its markers give its address
    bool has_markers;             // that give a value
    bool has_begun;               // one has been written
    const struct inst *last_loss; // if the last one written gave no value
};

struct debug_tables {
    ISA_VECTOR(struct debug_type) types;
    ISA_VECTOR(struct debug_scope) scopes;
    ISA_VECTOR(struct debug_variable) variables;
    struct map type_numbers, variable_numbers, files, blocks_with_variables;
    struct map scope_numbers, quoted_lines; // in the function in hand
    unsigned file_count;
    size_t homes_written; // of the variables before this one

    // What the function's directives have said so far.
    const struct source_file *file;
    unsigned line, scope;
    int mask;
    bool ends_in_marker;
};

// A number that a map holds for a key, or 0.
static inline unsigned known_number(const struct map *map, const void *first, uintptr_t second) {
    const unsigned *number = map_find(map, (uintptr_t)first, second);
    return number ? *number : 0;
}

static inline unsigned remember_number(struct compiler *compiler, struct map *map,
                                       const void *first, uintptr_t second, size_t number) {
    unsigned *kept = NEW(compiler, unsigned, 1);
    *map_slot(compiler, map, (uintptr_t)first, second) = kept;
    return *kept = (unsigned)number;
}

// metadata.c: what LLVM's C API does not give directly
enum { OPERAND_SCOPE = 1, OPERAND_NAME = 2 }; // of a type or scope
enum { VARIABLE_NAME = 1, VARIABLE_TYPE = 3 };
unsigned operand_count(struct compiler *compiler, LLVMMetadataRef list);
// What follows `key` in the node's text, or NULL.
const char *field_of(struct compiler *compiler, LLVMMetadataRef node, const char *key);
// False for the C library and the system's headers.
bool is_users_file(LLVMMetadataRef file);
// The text in quotes, as the assembler reads it.
const char *quoted_name(struct compiler *compiler, const char *name);
// The place, or the call that brought the library's code there. NULL if that is all the library's.
source_place users_line(source_place place);

// types.c
// 0 for void.
unsigned type_number(struct compiler *compiler, LLVMMetadataRef node);
unsigned reference_number(struct compiler *compiler, unsigned type);
void write_types(struct compiler *compiler);

// lines.c
// Writes a `.file` for it if it is new.
unsigned file_number(struct compiler *compiler, source_place place);
// Says which PEs are on: a register's code, ISA_ALWAYS or NO_REGISTER.
void emit_mask(struct function *f, int mask);
int mask_at(const struct function *f, const struct inst *inst);

// registers.c
// The register that holds the value just before the instruction, or NO_REGISTER.
int register_before(const struct function *f, struct inst *value, const struct inst *inst);

// notes.c
// Writes the function's homes, and finds which of its variables ever have a value.
void survey_notes(struct function *f);

// scopes.c
unsigned scope_of_place(struct compiler *compiler, source_place place);
unsigned scope_number(struct compiler *compiler, LLVMMetadataRef node, source_place inlined_at);
unsigned variable_number(struct compiler *compiler, LLVMMetadataRef node, unsigned scope);
// Lists the globals, and writes the scopes and variables.
void write_scopes(struct compiler *compiler);

#endif
