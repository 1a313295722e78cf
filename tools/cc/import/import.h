// Turns an LLVM function into our IR. Every value becomes a list of words, low first: two for a
// `long long` or a `double`, and one after another for the members of an aggregate. In the top word
// of an integer, the bits past its width hold anything until an operation needs them.
#ifndef TOOLS_CC_IMPORT_IMPORT_H
#define TOOLS_CC_IMPORT_IMPORT_H

#include "tools/cc/front/front.h"

struct value {
    unsigned count;
    struct inst **word;
};

struct importer {
    struct function *f;
    struct compiler *compiler;
    struct map values, starts, ends; // of LLVM's values, and of its blocks
    struct map objects;              // the address of each local
    struct map inlined;              // the places of calls that were inlined and left some code
    struct map numbered_notes;       // those that are left
    struct block *exit;
    ISA_VECTOR(struct value) returned; // one for each predecessor of `exit`
    struct inst *spilled_arguments;    // where those past the registers, and `...`, lie
    struct frame_slot outgoing;        // the same for the calls that it makes, which share it
    uint32_t outgoing_bytes;
    source_place last_place, return_place;
};

// ---- function.c

struct function *import_function(struct compiler *compiler, struct variant *variant);

// ---- values.c

struct value new_value(struct importer *importer, unsigned count);
struct value one_word(struct importer *importer, struct inst *word);
unsigned words_in(struct importer *importer, LLVMTypeRef type);
unsigned bits_in(LLVMTypeRef type);
// Each word undefined, and a boolean where the type has one.
struct value undefined_value(struct importer *importer, LLVMTypeRef type);
struct value value_of(struct importer *importer, LLVMValueRef value);
struct value operand_value(struct importer *importer, LLVMValueRef user, unsigned index);
// The operand as whole words, extended from its width.
struct value extended_operand(struct importer *importer, LLVMValueRef user, unsigned index,
                              bool is_signed);
void define(struct importer *importer, LLVMValueRef value, struct value words);

// ---- wide.c: integers of any number of words

struct value resize(struct importer *importer, struct value value, unsigned count, bool is_signed);
struct value small_number(struct importer *importer, uint32_t number, unsigned count);
struct value each_word(struct importer *importer, enum isa_function function, struct value a,
                       struct value b);
struct value wide_add(struct importer *importer, struct value a, struct value b);
struct value wide_subtract(struct importer *importer, struct value a, struct value b);
struct value wide_multiply(struct importer *importer, struct value a, struct value b);
struct value wide_shift(struct importer *importer, enum isa_function shift, struct value a,
                        struct inst *count);
struct inst *wide_compare(struct importer *importer, enum isa_function relation, struct value a,
                          struct value b);
struct value wide_select(struct importer *importer, struct inst *condition, struct value yes,
                         struct value no);

// ---- operations.c, intrinsics.c, calls.c and assembly.c

// The value of an instruction or constant expression that does not end a block.
struct value import_operation(struct importer *importer, LLVMValueRef operation);
struct value import_intrinsic(struct importer *importer, LLVMValueRef call);
struct value import_call(struct importer *importer, LLVMValueRef call);
struct value import_assembly(struct importer *importer, LLVMValueRef call);
void import_parameters(struct importer *importer);
// Calls a function of libc-epu that takes scalars.
void call_assembly(struct importer *importer, const char *name, const char *registers,
                   struct value arguments);
void find_inlined_code(struct importer *importer);
void import_note(struct importer *importer, LLVMValueRef call);

// ---- memory.c

struct inst *allocate_local(struct importer *importer, uint32_t size, uint32_t alignment,
                            const char *name);
struct inst *outgoing_arguments(struct importer *importer, uint32_t size);
struct value import_alloca(struct importer *importer, LLVMValueRef alloca);
struct value import_address(struct importer *importer, LLVMValueRef address);
struct value import_load(struct importer *importer, LLVMValueRef load);
void import_store(struct importer *importer, LLVMValueRef store);
// A short memcpy, memmove or memset.
void import_copy(struct importer *importer, LLVMValueRef call, bool is_fill);
struct inst *load_word(struct function *f, struct region region, struct inst *address,
                       enum isa_element element);
void store_word(struct function *f, struct region region, struct inst *address,
                enum isa_element element, struct inst *value);

// ---- pointers.c

enum space stack_space(const struct compiler *compiler);
enum space global_space(const struct compiler *compiler, LLVMValueRef global);
struct region region_of(struct importer *importer, LLVMValueRef pointer);
bool any_local_escapes(struct compiler *compiler);

// ---- launch.c: what a kernel does before and after its own code

void begin_kernel(struct importer *importer);
void end_kernel(struct importer *importer, struct value returned);

#endif
