// epu-cc turns C and C++ into assembly. Clang parses, LLVM optimises, and the rest is here:
//
//   front/    runs Clang and LLVM, and adds the launch code and the C library
//   import/   turns one LLVM function into our IR, with 32-bit words only
//   ir/       that IR, its algebra and its control-flow graph
//   passes/   from one PE's view of the function to the array's, and then to instructions
//   back/     schedules, allocates registers and writes the text
//   debug/    describes the source to the debugger
//
// All memory comes from one pool, and an error abandons the compilation.
#ifndef TOOLS_CC_COMPILER_H
#define TOOLS_CC_COMPILER_H

#include "isa/machine.h"
#include "isa/support/buffer.h"
#include "isa/support/pool.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

typedef ISA_VECTOR(const char *) words;
typedef ISA_VECTOR(LLVMValueRef) llvm_values;

struct options {
    words sources, clang_flags, dumps;
    words include_folders; // ended by NULL
    const char *output;
    const struct isa_machine *machine; // that the code is scheduled for; it runs on all
    const char *prefix;                // holds lib/ and share/
    bool optimise, remarks;
    bool part;    // other code may call these functions
    bool library; // write the C library's bitcode instead of assembly
};

// A hash table from two words to a pointer. Start from {0}.
struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

struct compiler {
    struct options options;
    struct isa_pool pool;
    struct isa_arena arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;

    ISA_VECTOR(struct kernel *) kernels;
    bool serial;        // a plain program that never uses the PEs: all of it is scalar
    bool locals_escape; // a pointer from memory may point into LRM
    struct map symbols, names, variants, snippets, files, remarked;
    struct map in_software; // the places of arithmetic that became calls to the library
    ISA_VECTOR(struct symbol *) globals; // those that code or data mention, in that order
    struct debug_tables *debug;
    struct map numbered_notes; // how many each variable has (front/stale.c)
    struct isa_buffer text, scratch;
    bool failed;
};

// The slot for a key, which holds NULL if it is new. It moves when another key is added.
void **map_slot(struct compiler *compiler, struct map *map, uintptr_t first, uintptr_t second);
void *map_find(const struct map *map, uintptr_t first, uintptr_t second);
// The same, for a text as the key. The table keeps the pointer.
void **map_text_slot(struct compiler *compiler, struct map *map, const char *text);
void map_clear(struct compiler *compiler, struct map *map);

// Zeroed memory that lasts as long as the compilation.
void *allocate(struct compiler *compiler, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define NEW(compiler, type, count) ((type *)allocate(compiler, count, sizeof(type)))
#define PUSH(compiler, vector, ...) isa_push(&(compiler)->pool, vector, __VA_ARGS__)
#define CLEAR(compiler, vector) isa_clear(&(compiler)->pool, vector)

char *format(struct compiler *compiler, const char *text, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
// Appends to the assembly.
#define emit(compiler, ...) isa_buffer_printf(&(compiler)->text, __VA_ARGS__)

// A place in the source is a DILocation, or NULL. Messages name the innermost line outside the
// library's own files.
typedef LLVMMetadataRef source_place;

static inline uintptr_t place_key(source_place place) {
    return (uintptr_t)LLVMDILocationGetLine(place) << 32 | LLVMDILocationGetColumn(place);
}

_Noreturn void fail(struct compiler *compiler, source_place place, const char *text, ...)
    __attribute__((format(printf, 3, 4)));
// Says why code is slow, once for each line.
void remark(struct compiler *compiler, source_place place, const char *text);
const char *place_file(struct compiler *compiler, source_place place);
bool wants_dump(const struct compiler *compiler, const char *pass);

#endif
