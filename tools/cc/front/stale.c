// LLVM deletes a block that has nothing left but notes for the debugger. An assignment is then
// forgotten, and the variable would go on showing an older value. Two things prevent that.
//
// Where different values meet, LLVM leaves a note only if the program goes on to use the variable.
// Every other such join gets a note that the value is gone, so the notes just before it can be
// spared.
//
// The other notes that outlast their block are numbered, in their columns. If one of them is
// missing after optimisation, the variable is not shown at all.
#include "tools/cc/front/front.h"

#include <string.h>

// What a variable holds is a noted value, NULL before any, or the block at which several met.
struct flow_block {
    LLVMBasicBlockRef block;
    ISA_VECTOR(struct flow_block *) predecessors;
    const void *assigned, *leaving;
    LLVMValueRef last_note;
    bool is_mixed, starts_with_note;
};

typedef ISA_VECTOR(llvm_values *) note_lists;

struct flow {
    struct compiler *compiler;
    struct flow_block *blocks;
    size_t count;
    struct map by_block;
};

bool is_note(LLVMValueRef instruction) {
    return strcmp(callee_name(instruction), "llvm.dbg.value") == 0;
}

void blank_note(struct compiler *compiler, LLVMValueRef note) {
    LLVMValueRef nothing = LLVMGetPoison(LLVMInt32TypeInContext(compiler->context));
    LLVMSetOperand(note, NOTED_VALUE,
                   LLVMMetadataAsValue(compiler->context, LLVMValueAsMetadata(nothing)));
}

static struct flow_block *flow_of(const struct flow *flow, LLVMBasicBlockRef block) {
    return map_find(&flow->by_block, (uintptr_t)block, 0);
}

static struct flow make_flow(struct compiler *compiler, LLVMValueRef function) {
    struct flow flow = {compiler,
                        .blocks = NEW(compiler, struct flow_block, LLVMCountBasicBlocks(function))};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        flow.blocks[flow.count].block = block;
        *map_slot(compiler, &flow.by_block, (uintptr_t)block, 0) = &flow.blocks[flow.count++];
    }
    for (struct flow_block *from = flow.blocks; from < flow.blocks + flow.count; from++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(from->block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            PUSH(compiler, &flow_of(&flow, LLVMGetSuccessor(end, i))->predecessors, from);
    }
    return flow;
}

static bool update(struct flow_block *block) {
    const void *arriving = NULL, *before = block->leaving;
    ISA_EACH (from, &block->predecessors) {
        block->is_mixed |= arriving && (*from)->leaving && (*from)->leaving != arriving;
        arriving = arriving ? arriving : (*from)->leaving;
    }
    block->leaving = block->assigned ? block->assigned : block->is_mixed ? block : arriving;
    return block->leaving != before;
}

static LLVMValueRef first_after_phis(LLVMBasicBlockRef block) {
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

static void note_loss(struct compiler *compiler, LLVMValueRef model, LLVMBasicBlockRef block) {
    LLVMValueRef note = LLVMInstructionClone(model);
    blank_note(compiler, note);
    LLVMPositionBuilderBefore(compiler->builder, first_after_phis(block));
    LLVMSetCurrentDebugLocation2(compiler->builder, LLVMInstructionGetDebugLoc(model));
    LLVMInsertIntoBuilder(compiler->builder, note);
}

static bool outlasts(const struct flow *flow, const struct flow_block *block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (!flow_of(flow, LLVMGetSuccessor(end, i))->is_mixed)
            return true;
    return false;
}

static unsigned *count_for(struct compiler *compiler, struct map *counts, const void *first,
                           const void *second) {
    void **count = map_slot(compiler, counts, (uintptr_t)first, (uintptr_t)second);
    return *count = *count ? *count : NEW(compiler, unsigned, 1);
}

static void number_note(struct compiler *compiler, LLVMValueRef note) {
    source_place place = LLVMInstructionGetDebugLoc(note);
    unsigned *count =
        count_for(compiler, &compiler->numbered_notes, LLVMGetOperand(note, NOTED_VARIABLE), NULL);
    LLVMInstructionSetDebugLoc(note,
                               LLVMDIBuilderCreateDebugLocation(compiler->context, 0, ++*count,
                                                                LLVMDILocationGetScope(place),
                                                                LLVMDILocationGetInlinedAt(place)));
}

// The notes are those of one variable, or of one part of it.
static void guard_variable(struct flow *flow, const llvm_values *notes) {
    struct flow_block *end = flow->blocks + flow->count;
    for (struct flow_block *block = flow->blocks; block < end; block++)
        *block = (struct flow_block){block->block, .predecessors = block->predecessors};
    ISA_EACH (note, notes) {
        struct flow_block *block = flow_of(flow, LLVMGetInstructionParent(*note));
        LLVMValueRef earlier = *note;
        while (earlier && is_note(earlier))
            earlier = LLVMGetPreviousInstruction(earlier);
        block->starts_with_note |= !earlier || LLVMIsAPHINode(earlier);
        block->assigned = LLVMGetOperand(*note, NOTED_VALUE);
        block->last_note = *note;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (struct flow_block *block = flow->blocks; block < end; block++)
            changed |= update(block);
    }
    for (const struct flow_block *block = flow->blocks; block < end; block++)
        if (block->is_mixed && !block->starts_with_note)
            note_loss(flow->compiler, notes->items[0], block->block);
    // The entry block is never deleted.
    for (const struct flow_block *block = flow->blocks + 1; block < end; block++)
        if (block->last_note && outlasts(flow, block))
            number_note(flow->compiler, block->last_note);
}

static note_lists sort_notes(struct compiler *compiler, LLVMValueRef function) {
    struct map known = {0};
    note_lists lists = {0};
    EACH_INSTRUCTION (instruction, function) {
        if (!is_note(instruction))
            continue;
        void **list =
            map_slot(compiler, &known, (uintptr_t)LLVMGetOperand(instruction, NOTED_VARIABLE),
                     (uintptr_t)LLVMGetOperand(instruction, NOTED_PART));
        if (!*list)
            PUSH(compiler, &lists, *list = NEW(compiler, llvm_values, 1));
        PUSH(compiler, (llvm_values *)*list, instruction);
    }
    map_clear(compiler, &known);
    return lists;
}

void guard_notes(struct compiler *compiler) {
    LLVMSetIsNewDbgInfoFormat(compiler->module, false);
    EACH_FUNCTION (function, compiler->module) {
        if (LLVMCountBasicBlocks(function) < 2)
            continue;
        struct flow flow = make_flow(compiler, function);
        note_lists lists = sort_notes(compiler, function);
        ISA_EACH (notes, &lists)
            if ((*notes)->count > 1)
                guard_variable(&flow, *notes);
        map_clear(compiler, &flow.by_block);
    }
    LLVMSetIsNewDbgInfoFormat(compiler->module, true);
}

// ---- After optimisation

void count_numbered_notes(struct compiler *compiler, LLVMValueRef function, struct map *counts) {
    EACH_INSTRUCTION (note, function) {
        source_place place = is_note(note) ? LLVMInstructionGetDebugLoc(note) : NULL;
        if (!place || LLVMDILocationGetLine(place) || !LLVMDILocationGetColumn(place))
            continue;
        unsigned *count = count_for(compiler, counts, LLVMGetOperand(note, NOTED_VARIABLE),
                                    LLVMDILocationGetInlinedAt(place));
        void **seen = map_slot(compiler, counts, (uintptr_t)count, LLVMDILocationGetColumn(place));
        *count += !*seen;
        *seen = note;
    }
}

bool can_trust_note(struct compiler *compiler, const struct map *counts, LLVMValueRef note,
                    LLVMValueRef value) {
    if (!compiler->options.optimise || !is_note(note) || LLVMIsAAllocaInst(value))
        return true;
    uintptr_t variable = (uintptr_t)LLVMGetOperand(note, NOTED_VARIABLE);
    const unsigned *numbered = map_find(&compiler->numbered_notes, variable, 0);
    const unsigned *left = map_find(
        counts, variable, (uintptr_t)LLVMDILocationGetInlinedAt(LLVMInstructionGetDebugLoc(note)));
    return (!numbered || (left && *left >= *numbered)) && !may_have_changed(value) &&
           !may_run_once_too_often(compiler, note);
}
