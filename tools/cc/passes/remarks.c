// Says which loops will be slow. Gathers and spills are remarked on where they are chosen.
#include "tools/cc/passes/passes.h"

// Inlining copies a place, so the copy is found by its line, column and scope.
static bool is_in_software(struct compiler *compiler, source_place place) {
    return map_find(&compiler->in_software, (uintptr_t)LLVMDILocationGetScope(place),
                    place_key(place));
}

static void remark_on_arithmetic(struct function *f, const struct block *block) {
    source_place last = NULL;
    EACH_INST (inst, block) {
        for (source_place at = inst->place == last ? NULL : inst->place; at;
             at = LLVMDILocationGetInlinedAt(at))
            if (inst->op != OP_NOTE && is_in_software(f->compiler, at))
                remark(f->compiler, at,
                       "this loop has software floating point or 64-bit division, at 30 cycles or "
                       "more for "
                       "each operation; fixed point takes 1 or 2");
        last = inst->place;
    }
}

void remark_on_loops(struct function *f) {
    if (!f->compiler->options.remarks)
        return;
    ISA_EACH (loop, &f->loops)
        if ((*loop)->divergent)
            remark(f->compiler, (*loop)->latch->last->place,
                   "this loop is divergent: it runs until its slowest PE is done, and takes a vote "
                   "in each turn");
    EACH_BLOCK (block, f)
        if (block->loop)
            remark_on_arithmetic(f, block);
}
