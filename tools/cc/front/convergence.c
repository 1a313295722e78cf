// Keeps operations across PEs where the source has them.
//
// In `for (;;) { ... if (done) { total = pe_sum(x); break; } }` the sum is in the loop, so it is
// over the PEs that finish in this turn. But its block never leads back to the loop's top, so to
// LLVM it comes after the loop, where all PEs have met again. An edge back to the top, which is
// never taken, keeps it inside. Clang lays out a loop's source between its top and its last jump
// back, which is how such blocks are found.
#include "tools/cc/front/front.h"

#include <string.h>

static bool is_volatile_assembly(LLVMValueRef instruction) {
    return assembly_text(instruction) &&
           LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(instruction));
}

static bool crosses_pes(struct compiler *compiler, struct map *known, LLVMValueRef instruction) {
    if (is_volatile_assembly(instruction))
        return !has_prefix(assembly_text(instruction), "assert");
    const char *name = callee_name(instruction);
    if (!*name || strcmp(name, "__epu_active") == 0 || strcmp(name, "__epu_first") == 0)
        return *name;
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    void **answer = map_slot(compiler, known, (uintptr_t)callee, 0);
    if (*answer)
        return *answer == callee;
    *answer = known; // no, until one is found
    EACH_INSTRUCTION (inner, callee)
        if (crosses_pes(compiler, known, inner)) {
            *map_slot(compiler, known, (uintptr_t)callee, 0) = callee;
            return true;
        }
    return false;
}

struct layout {
    struct compiler *compiler;
    struct map *known, positions;
    LLVMBasicBlockRef *blocks;
    bool *leads_back;
};

static size_t successor_position(const struct layout *layout, LLVMValueRef terminator, unsigned i) {
    LLVMBasicBlockRef *entry =
        map_find(&layout->positions, (uintptr_t)LLVMGetSuccessor(terminator, i), 0);
    return (size_t)(entry - layout->blocks);
}

static void find_paths_back(struct layout *layout, size_t top, size_t bottom) {
    memset(layout->leads_back + top, 0, bottom + 1 - top);
    layout->leads_back[top] = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t at = bottom; at > top; at--) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(layout->blocks[at]);
            for (unsigned i = 0; !layout->leads_back[at] && i < LLVMGetNumSuccessors(end); i++) {
                size_t to = successor_position(layout, end, i);
                if (to >= top && to <= bottom && layout->leads_back[to])
                    layout->leads_back[at] = changed = true;
            }
        }
    }
}

static bool block_crosses_pes(struct layout *layout, LLVMBasicBlockRef block) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        if (crosses_pes(layout->compiler, layout->known, at))
            return true;
    return false;
}

static void add_edge_back(struct compiler *compiler, LLVMValueRef jump, LLVMBasicBlockRef top) {
    LLVMTypeRef type = LLVMFunctionType(LLVMInt1TypeInContext(compiler->context), NULL, 0, false);
    LLVMValueRef leave = LLVMGetNamedFunction(compiler->module, "__epu_leave");
    leave = leave ? leave : LLVMAddFunction(compiler->module, "__epu_leave", type);
    add_attribute(compiler, leave, "convergent");
    position_before(compiler, jump);
    LLVMValueRef always = LLVMBuildCall2(compiler->builder, type, leave, NULL, 0, "");
    LLVMBuildCondBr(compiler->builder, always, LLVMGetSuccessor(jump, 0), top);
    LLVMInstructionEraseFromParent(jump);
}

static void hold_exits(struct layout *layout, size_t top, size_t bottom) {
    find_paths_back(layout, top, bottom);
    bool needed = false;
    for (size_t at = top; at < bottom && !needed; at++)
        needed = !layout->leads_back[at] && block_crosses_pes(layout, layout->blocks[at]);
    if (!needed || LLVMIsAPHINode(LLVMGetFirstInstruction(layout->blocks[top])))
        return;
    for (size_t at = top; at < bottom; at++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(layout->blocks[at]);
        if (!layout->leads_back[at] && LLVMIsABranchInst(end) && !LLVMIsConditional(end) &&
            successor_position(layout, end, 0) > bottom)
            add_edge_back(layout->compiler, end, layout->blocks[top]);
    }
}

static void hold_all_exits(struct compiler *compiler, struct map *known, LLVMValueRef function) {
    size_t count = LLVMCountBasicBlocks(function);
    struct layout layout = {
        compiler, known, {0}, NEW(compiler, LLVMBasicBlockRef, count), NEW(compiler, bool, count)};
    LLVMGetBasicBlocks(function, layout.blocks);
    for (size_t at = 0; at < count; at++)
        *map_slot(compiler, &layout.positions, (uintptr_t)layout.blocks[at], 0) =
            &layout.blocks[at];
    for (size_t at = 0; at < count; at++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(layout.blocks[at]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            if (successor_position(&layout, end, i) < at)
                hold_exits(&layout, successor_position(&layout, end, i), at);
    }
    map_clear(compiler, &layout.positions);
}

void prepare_convergence(struct compiler *compiler) {
    struct map known = {0};
    EACH_FUNCTION (function, compiler->module) {
        hold_all_exits(compiler, &known, function);
        // Assembly that is not volatile is arithmetic, which may move freely.
        EACH_INSTRUCTION (instruction, function)
            if (assembly_text(instruction) && !is_volatile_assembly(instruction))
                LLVMRemoveCallSiteEnumAttribute(instruction,
                                                (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                                attribute_kind("convergent"));
    }
    map_clear(compiler, &known);
}
