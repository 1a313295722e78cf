// Finds loops with more than one way in. A walk meets each loop as an edge back to a block that it
// has not finished. Going backwards from that edge, only a second way in leads past that block.
#include "tools/cc/front/front.h"

struct walk {
    struct compiler *compiler;
    LLVMBasicBlockRef entry;
    struct map started, finished, passed;
};

// False if the block had the mark already.
static bool mark(struct walk *walk, struct map *marks, LLVMBasicBlockRef block, const void *key) {
    void **slot = map_slot(walk->compiler, marks, (uintptr_t)block, (uintptr_t)key);
    bool is_new = !*slot;
    *slot = block;
    return is_new;
}

static bool bypasses(struct walk *walk, LLVMBasicBlockRef block, LLVMBasicBlockRef header) {
    if (block == header || !mark(walk, &walk->passed, block, header))
        return false;
    EACH_USER (use, LLVMBasicBlockAsValue(block))
        if (LLVMIsAInstruction(LLVMGetUser(use)) &&
            bypasses(walk, LLVMGetInstructionParent(LLVMGetUser(use)), header))
            return true;
    return block == walk->entry;
}

static bool finds_second_way(struct walk *walk, LLVMBasicBlockRef block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
        if (mark(walk, &walk->started, next, NULL)
                ? finds_second_way(walk, next)
                : !map_find(&walk->finished, (uintptr_t)next, 0) && bypasses(walk, block, next))
            return true;
    }
    mark(walk, &walk->finished, block, NULL);
    return false;
}

bool has_irreducible_loop(struct compiler *compiler) {
    struct walk walk = {.compiler = compiler};
    bool found = false;
    EACH_FUNCTION (function, compiler->module) {
        walk.entry = LLVMGetFirstBasicBlock(function);
        found = found || (walk.entry && finds_second_way(&walk, walk.entry));
    }
    map_clear(compiler, &walk.started);
    map_clear(compiler, &walk.finished);
    map_clear(compiler, &walk.passed);
    return found;
}
