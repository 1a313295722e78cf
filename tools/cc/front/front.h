// From source files to one optimised LLVM module that the back end can import.
#ifndef TOOLS_CC_FRONT_FRONT_H
#define TOOLS_CC_FRONT_FRONT_H

#include "tools/cc/program.h"

// ---- front.c: the steps, in order

void build_module(struct compiler *compiler);
void write_library(struct compiler *compiler);

// ---- clang.c

// Compiles one source, with `epilogue` after it if that is not NULL.
LLVMModuleRef run_clang(struct compiler *compiler, const char *source, const char *epilogue);

// ---- kernels.c and arguments.c

bool is_kernel(const struct compiler *compiler, LLVMValueRef function);
void find_kernels(struct compiler *compiler);
void read_arguments(struct compiler *compiler, struct kernel *kernel);
// Has each kernel run the constructors first.
void add_initialisers(struct compiler *compiler);
// Has each set the thread_local variables before that, the library's among them.
void initialise_thread_locals(struct compiler *compiler);

// ---- tensors.c

// Resolves epu_buffer and epu_offset, and finds the tensors that are indexed.
void trace_tensors(struct compiler *compiler);

// ---- convergence.c

void prepare_convergence(struct compiler *compiler);

// ---- locals.c

void share_locals(struct compiler *compiler);

// ---- stale.c and changed.c: keep the debugger from showing what optimisation has made wrong

// A note is a call of llvm.dbg.value.
enum { NOTED_VALUE, NOTED_VARIABLE, NOTED_PART };
bool is_note(LLVMValueRef instruction);
// Makes it say that the value is gone.
void blank_note(struct compiler *compiler, LLVMValueRef note);

// Comes between SROA and the passes that delete blocks.
void guard_notes(struct compiler *compiler);
// These stand around passes that include InstCombine, and blank the notes that it may falsify.
void tag_phis(struct compiler *compiler);
void distrust_new_phis(struct compiler *compiler);

// After optimisation.
void count_numbered_notes(struct compiler *compiler, LLVMValueRef function, struct map *counts);
bool may_have_changed(LLVMValueRef value);
bool may_run_once_too_often(struct compiler *compiler, LLVMValueRef note);
bool can_trust_note(struct compiler *compiler, const struct map *counts, LLVMValueRef note,
                    LLVMValueRef value);

// ---- library.c

// Turns floating point, long division, long copies and arrays of variable length into calls.
void call_library(struct compiler *compiler);
// Brings in the library functions that are called. False if there are none.
bool link_library(struct compiler *compiler);
void offer_heap_to_other_parts(struct compiler *compiler);

// ---- llvm.c: small helpers over LLVM's C API

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define EACH_FUNCTION(name, module)                                                                \
    for (LLVMValueRef name = LLVMGetFirstFunction(module); name; name = LLVMGetNextFunction(name))
#define EACH_GLOBAL(name, module)                                                                  \
    for (LLVMValueRef name = LLVMGetFirstGlobal(module); name; name = LLVMGetNextGlobal(name))
#define EACH_USER(name, value)                                                                     \
    for (LLVMUseRef name = LLVMGetFirstUse(value); name; name = LLVMGetNextUse(name))
// The current instruction may be erased.
#define EACH_INSTRUCTION(name, function)                                                           \
    for (LLVMValueRef name = first_instruction(function), after_##name;                            \
         name && (after_##name = next_instruction(name), true); name = after_##name)
// NOLINTEND(bugprone-macro-parentheses)

LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef instruction);
const char *name_of(LLVMValueRef value);
// The name of the function that it calls, or "".
const char *callee_name(LLVMValueRef instruction);
bool has_prefix(const char *text, const char *prefix);
// The text of an inline assembly call, or NULL.
const char *assembly_text(LLVMValueRef instruction);
// The opcode of an instruction or constant expression, or 0.
LLVMOpcode opcode_of(LLVMValueRef value);
bool is_pointer(LLVMValueRef value);
uint32_t size_of(const struct compiler *compiler, LLVMTypeRef type);
void add_attribute(struct compiler *compiler, LLVMValueRef function, const char *name);
unsigned attribute_kind(const char *name);
// Puts LLVM's builder before the instruction, at its place in the source.
void position_before(struct compiler *compiler, LLVMValueRef instruction);
// The line on which a function is defined.
source_place function_place(struct compiler *compiler, LLVMValueRef function);
// An operand of a metadata node, or NULL.
LLVMMetadataRef metadata_operand(struct compiler *compiler, LLVMMetadataRef node, unsigned index);
// The text of an operand that is a string, or "".
const char *metadata_text(struct compiler *compiler, LLVMMetadataRef node, unsigned index);
// The zero-ended text that a constant global holds.
const char *global_text(LLVMValueRef global);

// ---- irreducible.c

bool has_irreducible_loop(struct compiler *compiler);

// ---- packed.c

// True if it has taken the alignment from every access.
bool allow_packed_pointers(struct compiler *compiler);

#endif
