// Predication has two halves. masks.c gives each block a mask, which says which PEs are on there.
// linearise.c then replaces the divergent branches with a path through both of their sides.
//
// Masks and phis become variables for the while, since blocks are about to change predecessors.
#ifndef TOOLS_CC_PASSES_PREDICATION_H
#define TOOLS_CC_PASSES_PREDICATION_H

#include "tools/cc/passes/passes.h"

struct plan {
    struct block *owner; // the block whose mask this one shares, or itself
    unsigned variable;   // in which an owner's predecessors gather its mask
    struct inst *mask;
    bool is_gated; // it is skipped, with all that it dominates, if no PE is on
};

struct predication {
    struct function *f;
    struct map plans;
    unsigned variables;
};

struct plan *plan_of(struct predication *predication, const struct block *block);
struct inst *get_variable(struct function *f, unsigned variable, bool boolean);
void set_variable(struct function *f, unsigned variable, struct inst *value);
void linearise(struct predication *predication);

#endif
