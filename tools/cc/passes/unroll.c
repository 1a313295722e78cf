// A load from OCM takes over 20 cycles, and a loop would wait for it in every turn. So a short loop
// becomes two: one with several copies of the body, whose loads the scheduler starts together, and
// one for the turns that are left. A loop that is too long for many copies is pipelined as well.
// Its loads and their addresses, the head, run at the end of the turn before:
//
//     head; loop (turns - 1) { tail; head }; tail
#include "tools/cc/passes/predication.h"

enum {
    MOST_COPIES = 8,
    MOST_PIPELINED_COPIES = 2,
    MOST_EARLY_LOADS = 10,
    DEEPEST_ADDRESS = 8,
    MOST_INSTRUCTIONS = 320
};

// Kept in an instruction's `position`.
enum part { TAIL, HEAD };

struct unroller {
    struct function *f;
    struct map copies;  // of the body's values, in the copy being made
    struct map carried; // the values that are used after their loop, to a read of their variable
    unsigned variables;
};

static bool waits_for_ocm(const struct inst *inst) {
    return inst->op == OP_MACHINE && inst->has_result && effect_on(inst, SPACE_OCM);
}

// As in x[i] = f(x[i]), where the next turn most likely has another element.
static bool updates_in_place(const struct inst *load, const struct inst *store) {
    return load->is_indexed && store->is_indexed && OPERAND(load, 1) == OPERAND(store, 0) &&
           !is_invariant(load->block->loop, OPERAND(load, 1));
}

static bool can_start_early(const struct inst *load) {
    EACH_INST (other, load->block)
        if (may_conflict(load, other) && !updates_in_place(load, other))
            return false;
    return true;
}

static bool follows_store(const struct inst *load) {
    for (const struct inst *at = load->previous; at; at = at->previous)
        if (may_conflict(load, at))
            return true;
    return false;
}

// 0 for a loop that is best left alone.
static unsigned copies_for(const struct loop *loop) {
    if (loop->latch != loop->header || loop->latch->last->op != OP_END_LOOP || !loop->preheader)
        return 0;
    unsigned size = 0, copies = 1;
    bool gains = false;
    EACH_INST (inst, loop->header)
        size += inst->op != OP_NOTE && inst->op != OP_PHI;
    EACH_INST (inst, loop->header)
        gains |= size <= MOST_INSTRUCTIONS && waits_for_ocm(inst) && can_start_early(inst);
    const struct inst *turns = loop->preheader->last->args[0];
    while (copies < MOST_COPIES && 2 * copies * size <= MOST_INSTRUCTIONS &&
           2 * copies <= upper_bound(turns))
        copies *= 2;
    return gains ? copies : 0;
}

// Whether its operands come from the loop's counters by arithmetic alone.
static bool follows_counters(const struct inst *inst, unsigned depth) {
    EACH_USE (use, inst)
        if ((*use)->block == inst->block &&
            ((*use)->op == OP_PHI ? (*use)->varying
                                  : !depth || !is_pure(*use) || !follows_counters(*use, depth - 1)))
            return false;
    return true;
}

static void add_to_head(struct unroller *unroller, struct inst *inst) {
    inst->position = HEAD;
    inst->number = unroller->variables++;
    EACH_USE (use, inst)
        if ((*use)->block == inst->block && (*use)->op != OP_PHI && (*use)->position != HEAD)
            add_to_head(unroller, *use);
}

// False if it is empty. No load moves above an assertion, which may be there to guard it.
static bool choose_head(struct unroller *unroller, const struct loop *loop, unsigned copies) {
    unsigned loads = 0;
    bool is_open = copies <= MOST_PIPELINED_COPIES &&
                   upper_bound(loop->preheader->last->args[0]) > 2 * MOST_PIPELINED_COPIES;
    EACH_INST (inst, loop->header) {
        inst->position = TAIL;
        is_open &= inst->op != OP_MACHINE || inst->form->cost != ISA_COST_FREE;
        if (is_open && loads < MOST_EARLY_LOADS && waits_for_ocm(inst) && !inst->is_volatile &&
            can_start_early(inst) && !follows_store(inst) &&
            follows_counters(inst, DEEPEST_ADDRESS)) {
            add_to_head(unroller, inst);
            loads++;
        }
    }
    return loads;
}

static struct inst *copy_of(const struct unroller *unroller, struct inst *value) {
    struct inst *copy = map_find(&unroller->copies, (uintptr_t)resolve(value), 0);
    return copy ? copy : value;
}

static struct inst *copy_with_operands(struct unroller *unroller, const struct inst *inst) {
    struct inst *copy = insert(unroller->f, copy_inst(unroller->f, inst));
    EACH_USE (use, copy)
        *use = copy_of(unroller, *use);
    copy->mask = inst->mask ? copy_of(unroller, inst->mask) : NULL;
    if (inst->op == OP_NOTE && inst->note->value)
        copy->note->value = copy_of(unroller, inst->note->value);
    return copy;
}

// The phis, and the head's values, pass from one part to the next in variables.
static void copy_part(struct unroller *unroller, const struct loop *loop, enum part part) {
    struct function *f = unroller->f;
    EACH_INST (inst, loop->header) {
        bool is_own = inst->op != OP_PHI && inst->position == part;
        if (inst->op == OP_END_LOOP || (part == HEAD && !is_own && inst->op != OP_PHI))
            continue;
        f->place = inst->place;
        struct inst *copy = is_own ? copy_with_operands(unroller, inst)
                                   : get_variable(f, inst->number, inst->boolean);
        copy->name = inst->name;
        *map_slot(f->compiler, &unroller->copies, (uintptr_t)inst, 0) = copy;
        struct inst *after = map_find(&unroller->carried, (uintptr_t)inst, 0);
        if (part == HEAD ? is_own : after != NULL)
            set_variable(f, part == HEAD ? inst->number : after->number, copy);
    }
    EACH_PHI (phi, loop->header)
        if (part == TAIL)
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
    while (copies--) {
        copy_part(unroller, loop, TAIL);
        copy_part(unroller, loop, HEAD);
    }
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
    bool is_pipelined = choose_head(unroller, loop, copies);
    struct inst *enter = before->last;
    build_before(f, enter);
    unlink_inst(enter);
    build_at_end(f, before);
    EACH_PHI (phi, loop->header) {
        phi->number = unroller->variables++;
        set_variable(f, phi->number, phi->args[index_of(&loop->header->predecessors, before)]);
    }
    remove_edge(before, loop->header);
    struct inst *turns = OPN(f, sub, enter->args[0], is_pipelined);
    struct inst *whole = OPN(f, divu, turns, copies), *rest = OPN(f, remu, turns, copies);
    copy_part(unroller, loop, HEAD);
    build_loop(unroller, loop, whole, copies);
    build_loop(unroller, loop, rest, 1);
    if (is_pipelined)
        copy_part(unroller, loop, TAIL);
    build_jump(f, done);
}

static void carry_out(struct unroller *unroller, struct inst **use, const struct block *user,
                      const unsigned *copies) {
    struct function *f = unroller->f;
    struct inst *value = *use;
    if (is_floating(value) || value->block == user || value->op == OP_GET ||
        !copies[value->block->id])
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
        if (copies[body->id]) {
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
        if (copies[(*loop)->header->id])
            replace_loop(&unroller, *loop, copies[(*loop)->header->id]);
    analyse_graph(f);
    restore_ssa(f);
    map_clear(f->compiler, &unroller.copies);
    map_clear(f->compiler, &unroller.carried);
}
