// Leaves SSA form. Each phi gets a carrier: its predecessors copy their values into that, and the
// phi copies it out. That is always right. Then the two ends of each copy are merged, in the
// deepest loops first, unless they hold different values at the same time.
#include "tools/cc/back/back.h"

#include <stdlib.h>

static struct inst *build_copy(struct function *f, struct inst *value, const struct inst *owner) {
    struct inst *copy = build_op(f, OP_COPY, value, owner->boolean, owner->varying);
    copy->variable = owner->variable;
    return copy;
}

static void replace_phi(struct function *f, struct inst *phi) {
    struct inst *carrier = copy_inst(f, phi);
    new_variable(f, carrier);
    for (unsigned i = 0; i < phi->arg_count; i++) {
        build_before(f, phi->block->predecessors.items[i]->last);
        build_copy(f, phi->args[i], carrier);
    }
    phi->op = OP_COPY;
    phi->arg_count = 1;
    phi->args[0] = carrier;
}

static void add_copies(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->has_result)
                new_variable(f, inst);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            build_before(f, inst);
            if (inst->op == OP_PHI)
                replace_phi(f, inst);
            else if (KEPT(inst))
                KEPT(inst) = build_copy(f, KEPT(inst), inst);
        }
}

// Where both have a range they hold the same value, so the two join into one.
static void merge(struct function *f, struct variable *into, struct variable *other) {
    __typeof__(into->ranges) merged = {0};
    for (size_t i = 0, k = 0; i < into->ranges.count || k < other->ranges.count;) {
        bool is_first =
            k == other->ranges.count ||
            (i < into->ranges.count && into->ranges.items[i].start < other->ranges.items[k].start);
        struct range next = is_first ? into->ranges.items[i++] : other->ranges.items[k++];
        struct range *last = merged.count ? &merged.items[merged.count - 1] : NULL;
        if (last && next.start < last->end)
            last->end = next.end > last->end ? next.end : last->end;
        else
            PUSH(f->compiler, &merged, next);
    }
    CLEAR(f->compiler, &into->ranges);
    CLEAR(f->compiler, &other->ranges);
    into->ranges = merged;
    into->name = into->name ? into->name : other->name;
    into->is_shared = true;
    other->merged = into;
}

static int deepest_first(const void *a, const void *b) {
    const struct inst *first = *(struct inst *const *)a, *second = *(struct inst *const *)b;
    int deeper = (int)loop_depth(second->block) - (int)loop_depth(first->block);
    return deeper ? deeper : (int)first->position - (int)second->position;
}

void leave_ssa(struct function *f) {
    insts copies = {0};
    add_copies(f);
    find_ranges(f);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_COPY && !is_floating(inst->args[0]) &&
                class_of(inst) == class_of(inst->args[0]))
                PUSH(f->compiler, &copies, inst);
    if (copies.count)
        qsort(copies.items, copies.count, sizeof(struct inst *), deepest_first);
    ISA_EACH (copy, &copies) {
        struct variable *to = variable_of(*copy), *from = variable_of((*copy)->args[0]);
        if (to != from && !ranges_meet(to, from, true))
            merge(f, to, from);
    }
    ISA_EACH (copy, &copies)
        if (variable_of(*copy) == variable_of((*copy)->args[0])) {
            (*copy)->home = (*copy)->block;
            unlink_inst(*copy);
        }
    CLEAR(f->compiler, &copies);
}
