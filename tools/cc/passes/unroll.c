// A load from OCM takes over 20 cycles, and a short loop would wait for it in every turn. So such a
// loop becomes two: one with several copies of the body, whose loads the scheduler starts together,
// and one for the turns that are left.
#include "tools/cc/passes/predication.h"

enum { MOST_COPIES = 8, MOST_INSTRUCTIONS = 200 };

struct unroller {
    struct function *f;
    struct map copies;  // of the body's values, in the copy being made
    struct map carried; // the values that are used after their loop, to a read of their variable
    unsigned variables;
};

static bool waits_for_ocm(const struct inst *inst) {
    return inst->op == OP_MACHINE && inst->has_result && effect_on(inst, SPACE_OCM);
}

static bool can_start_early(const struct inst *load) {
    EACH_INST (other, load->block)
        if (may_conflict(load, other))
            return false;
    return true;
}

static unsigned copies_for(const struct loop *loop) {
    if (loop->latch != loop->header || loop->latch->last->op != OP_END_LOOP || !loop->preheader)
        return 1;
    unsigned size = 0, copies = 1;
    bool gains = false;
    EACH_INST (inst, loop->header)
        size += inst->op != OP_NOTE && inst->op != OP_PHI;
    EACH_INST (inst, loop->header)
        gains |= size <= MOST_INSTRUCTIONS && waits_for_ocm(inst) && can_start_early(inst);
    const struct inst *turns = loop->preheader->last->args[0];
    while (gains && copies < MOST_COPIES && 2 * copies * size <= MOST_INSTRUCTIONS &&
           2 * copies <= upper_bound(turns))
        copies *= 2;
    return copies;
}

static struct inst *copy_of(const struct unroller *unroller, struct inst *value) {
    struct inst *copy = map_find(&unroller->copies, (uintptr_t)resolve(value), 0);
    return copy ? copy : value;
}

static void copy_body(struct unroller *unroller, const struct loop *loop) {
    struct function *f = unroller->f;
    EACH_INST (inst, loop->header) {
        if (inst->op == OP_END_LOOP)
            break;
        f->place = inst->place;
        struct inst *copy = inst->op == OP_PHI ? get_variable(f, inst->number, inst->boolean)
                                               : insert(f, copy_inst(f, inst));
        EACH_USE (use, copy)
            *use = copy_of(unroller, *use);
        copy->name = inst->name;
        copy->mask = inst->mask ? copy_of(unroller, inst->mask) : NULL;
        if (inst->op == OP_NOTE && inst->note->value)
            copy->note->value = copy_of(unroller, inst->note->value);
        *map_slot(f->compiler, &unroller->copies, (uintptr_t)inst, 0) = copy;
        struct inst *after = map_find(&unroller->carried, (uintptr_t)inst, 0);
        if (after)
            set_variable(f, after->number, copy);
    }
    EACH_PHI (phi, loop->header)
        set_variable(f, phi->number, copy_of(unroller, *latch_value(loop, phi)));
}

// Builds a loop at the cursor, and leaves the cursor after it.
static void build_loop(struct unroller *unroller, const struct loop *loop, struct inst *turns,
                       unsigned copies) {
    struct function *f = unroller->f;
    if (equals(turns, 0))
        return;
    struct block *body = equals(turns, 1) ? NULL : new_block(f, loop->header->name);
    struct block *after = body ? new_block(f, "unrolled") : NULL;
    if (body) {
        insert(f, new_inst(f, OP_LOOP, 1))->args[0] = turns;
        add_edge(f, f->block, body);
        if (!is_number(turns))
            add_edge(f, f->block, after);
        build_at_end(f, body);
    }
    while (copies--)
        copy_body(unroller, loop);
    f->place = loop->latch->last->place;
    if (body) {
        insert(f, new_inst(f, OP_END_LOOP, 0));
        add_edge(f, body, body);
        add_edge(f, body, after);
        build_at_end(f, after);
    }
}

static void replace_loop(struct unroller *unroller, const struct loop *loop, unsigned copies) {
    struct function *f = unroller->f;
    struct block *before = loop->preheader, *done = loop->latch->successors.items[1];
    struct inst *enter = before->last, *turns = enter->args[0];
    build_before(f, enter);
    unlink_inst(enter);
    build_at_end(f, before);
    EACH_PHI (phi, loop->header) {
        phi->number = unroller->variables++;
        set_variable(f, phi->number, phi->args[index_of(&loop->header->predecessors, before)]);
    }
    remove_edge(before, loop->header);
    struct inst *rest = OPN(f, remu, turns, copies);
    build_loop(unroller, loop, OPN(f, divu, turns, copies), copies);
    build_loop(unroller, loop, rest, 1);
    build_jump(f, done);
}

static void carry_out(struct unroller *unroller, struct inst **use, const struct block *user,
                      const unsigned *copies) {
    struct function *f = unroller->f;
    struct inst *value = *use;
    if (is_floating(value) || value->block == user || value->op == OP_GET ||
        copies[value->block->id] < 2)
        return;
    void **after = map_slot(f->compiler, &unroller->carried, (uintptr_t)value, 0);
    if (!*after) {
        build_before(f, value->block->loop->preheader->last);
        set_variable(f, unroller->variables, undefined(f, value->boolean));
        build_before(f, value->block->successors.items[1]->first);
        *after = get_variable(f, unroller->variables++, value->boolean);
    }
    *use = *after;
}

void unroll(struct function *f) {
    struct unroller unroller = {.f = f};
    unsigned *copies = NEW(f->compiler, unsigned, f->block_count + f->loops.count);
    bool any = false;
    ISA_EACH (loop, &f->loops) {
        struct block *body = (*loop)->header;
        copies[body->id] = copies_for(*loop);
        if (copies[body->id] > 1) {
            split_edge(f, body, body->successors.items[1]);
            any = true;
        }
    }
    if (!any)
        return;
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            EACH_USE (use, inst)
                carry_out(&unroller, use, block, copies);
    ISA_EACH (loop, &f->loops)
        if (copies[(*loop)->header->id] > 1)
            replace_loop(&unroller, *loop, copies[(*loop)->header->id]);
    analyse_graph(f);
    restore_ssa(f);
    map_clear(f->compiler, &unroller.copies);
    map_clear(f->compiler, &unroller.carried);
}
