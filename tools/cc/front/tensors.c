// A tensor argument is a pointer in C, but only DMA reaches DDR. So each pointer that is given to
// epu_buffer or epu_offset is traced to its tensor. If that is all a tensor is used for, it stays
// in DDR and its "address" is 0. Any other use makes it an indexed tensor, which is brought into
// OCM.
#include "tools/cc/front/front.h"

#include <string.h>

struct tracer {
    struct compiler *compiler;
    struct kernel *kernel;
};

static bool is_question(LLVMValueRef user) {
    return strcmp(callee_name(user), "__epu_buffer") == 0 ||
           strcmp(callee_name(user), "__epu_offset") == 0;
}

static bool passes_pointer_on(LLVMValueRef user) {
    return LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
           LLVMIsAFreezeInst(user);
}

static void follow(struct tracer *tracer, LLVMValueRef pointer, struct argument *tensor) {
    if (map_find(&tracer->kernel->pointers, (uintptr_t)pointer, (uintptr_t)tensor))
        return;
    *map_slot(tracer->compiler, &tracer->kernel->pointers, (uintptr_t)pointer, (uintptr_t)tensor) =
        tensor;
    EACH_USER (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (passes_pointer_on(user))
            follow(tracer, user, tensor);
        else if (!is_question(user) && !LLVMIsAICmpInst(user))
            tensor->is_indexed = tracer->kernel->single_core = true;
    }
}

static struct argument *tensor_of(struct tracer *tracer, LLVMValueRef question) {
    struct argument *found = NULL;
    source_place place = LLVMInstructionGetDebugLoc(question);
    ISA_EACH (tensor, &tracer->kernel->arguments) {
        if (!map_find(&tracer->kernel->pointers, (uintptr_t)LLVMGetOperand(question, 0),
                      (uintptr_t)tensor))
            continue;
        if (found)
            fail(tracer->compiler, place,
                 "this may point into '%s' or '%s'; choose between their epu_buffer() numbers",
                 found->name, tensor->name);
        found = tensor;
    }
    if (found && found->is_indexed && strcmp(found->direction, "in") != 0)
        fail(tracer->compiler, place,
             "'%s' is moved by DMA here, but is also indexed or passed to a function, which works "
             "on a copy in OCM; do one or the other",
             found->name);
    return found;
}

static void answer(struct tracer *tracer, LLVMValueRef question, const struct argument *tensor) {
    struct compiler *compiler = tracer->compiler;
    LLVMTypeRef word = LLVMTypeOf(question);
    LLVMValueRef value = LLVMConstInt(word, tensor->slot, false);
    if (strcmp(callee_name(question), "__epu_offset") == 0) {
        LLVMValueRef start = LLVMGetParam(tracer->kernel->function,
                                          (unsigned)(tensor - tracer->kernel->arguments.items));
        position_before(compiler, question);
        value = LLVMBuildPtrToInt(compiler->builder, LLVMGetOperand(question, 0), word, "");
        value = LLVMBuildSub(compiler->builder, value,
                             LLVMBuildPtrToInt(compiler->builder, start, word, ""), "offset");
    }
    LLVMReplaceAllUsesWith(question, value);
    LLVMInstructionEraseFromParent(question);
}

// A question that is left is an error when it is imported.
void trace_tensors(struct compiler *compiler) {
    ISA_EACH (kernel, &compiler->kernels) {
        struct tracer tracer = {compiler, *kernel};
        for (unsigned i = 0; i < (*kernel)->arguments.count; i++)
            if ((*kernel)->arguments.items[i].direction)
                follow(&tracer, LLVMGetParam((*kernel)->function, i),
                       &(*kernel)->arguments.items[i]);
        EACH_INSTRUCTION (instruction, (*kernel)->function) {
            struct argument *tensor =
                is_question(instruction) ? tensor_of(&tracer, instruction) : NULL;
            if (tensor)
                answer(&tracer, instruction, tensor);
        }
    }
}
