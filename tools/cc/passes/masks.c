// Gives each block its mask. Most blocks share that of a block above them; the others own one, the
// union of the edges that lead to them. Memory accesses and calls take the mask as their guard.
// Arithmetic takes none: it cannot trap, and a phi later selects each PE's own result.
#include "tools/cc/passes/predication.h"

// A vote and a branch take 7 cycles and part the schedule, so only longer stretches are skipped.
enum { CYCLES_WORTH_SKIPPING = 48, SLOW_INSTRUCTION_CYCLES = 12, LONG_RUN = 64 };

struct plan *plan_of(struct predication *predication, const struct block *block) {
    void **slot = map_slot(predication->f->compiler, &predication->plans, (uintptr_t)block, 0);
    return *slot = *slot ? *slot : NEW(predication->f->compiler, struct plan, 1);
}

struct inst *get_variable(struct function *f, unsigned variable, bool boolean) {
    struct inst *get = build_op(f, OP_GET, NULL, boolean, false);
    get->number = variable;
    return get;
}

void set_variable(struct function *f, unsigned variable, struct inst *value) {
    struct inst *set = insert(f, new_inst(f, OP_SET, 1));
    set->args[0] = value;
    set->number = variable;
}

static bool is_header(const struct block *block) {
    return block->loop && block->loop->header == block;
}

// In a loop that PEs leave one by one, a uniform exit costs less as one more term of the mask.
static void flatten_exits(struct function *f) {
    EACH_BLOCK (block, f)
        if (block->loop && block->loop->divergent &&
            (block->is_masked || block == block->loop->latch))
            ISA_EACH (to, &block->successors)
                block->diverges |= !loop_contains(block->loop, *to);
}

// The nearest dominator that runs once for each time that the block may.
static struct block *dominator_in_loop(const struct block *block) {
    struct block *above = block->dominator;
    while (!loop_contains(above->loop, block))
        above = above->loop->header->dominator;
    return above;
}

// Whether every PE that passes `above` comes to `block` in the same turn.
static bool always_follows(const struct function *f, const struct block *above,
                           const struct block *block) {
    for (unsigned at = above->order; at < block->order; at++)
        ISA_EACH (to, &f->blocks.items[at]->successors)
            if ((*to)->order > block->order)
                return false;
    return true;
}

static struct block *block_with_same_mask(const struct function *f, struct block *block) {
    if (!block->dominator)
        return block;
    if (is_header(block))
        return block->loop->divergent ? block : block->dominator;
    if (!block->is_masked)
        return block->loop ? block->loop->header : f->blocks.items[0];
    struct block *above = dominator_in_loop(block);
    bool by_uniform_branch =
        block->predecessors.count == 1 && above == block->dominator && !above->diverges;
    return by_uniform_branch || always_follows(f, above, block) ? above : block;
}

static bool is_safe_to_load(const struct inst *load) {
    const struct inst *address = load->args[0];
    return address->op == OP_CONSTANT && address->symbol && address->symbol->read_only &&
           address->number < address->symbol->size;
}

// What the scalar unit does has no guard, so it must not run while all PEs are off.
static bool needs_a_pe(const struct inst *inst) {
    if (inst->op == OP_LOAD)
        return inst->region.space == SPACE_OCM && !inst->args[0]->varying && !is_safe_to_load(inst);
    return (inst->op == OP_CALL && !inst->call->pure) ||
           (inst->op == OP_MACHINE && !inst->form->simd && !is_pure(inst));
}

static unsigned rough_cycles(const struct inst *inst) {
    bool is_run =
        inst->op == OP_MACHINE && inst->form->cost == ISA_COST_TILE && effect_on(inst, SPACE_LRM);
    if (inst->op == OP_CALL ||
        (is_run && is_number(OPERAND(inst, 2)) && OPERAND(inst, 2)->number >= LONG_RUN))
        return CYCLES_WORTH_SKIPPING;
    if (IS(inst, div) || IS(inst, rem) || IS(inst, divu) || IS(inst, remu) || IS(inst, fxdiv) ||
        effect_on(inst, SPACE_OCM))
        return SLOW_INSTRUCTION_CYCLES;
    return inst->op != OP_NOTE && inst->op != OP_PHI && inst->op < OP_JUMP;
}

static void plan_masks(struct predication *predication) {
    struct function *f = predication->f;
    unsigned *cycles_before = NEW(f->compiler, unsigned, f->blocks.count + 1);
    EACH_BLOCK (block, f) {
        struct plan *plan = plan_of(predication, block);
        struct block *same = block_with_same_mask(f, block);
        plan->owner = same == block ? block : plan_of(predication, same)->owner;
        plan->variable = predication->variables++;
        bool needs_gate = block->successors.count && is_header(block->successors.items[0]) &&
                          block->successors.items[0]->order > block->order;
        cycles_before[block->order + 1] = cycles_before[block->order];
        EACH_INST (inst, block) {
            needs_gate |= needs_a_pe(inst);
            cycles_before[block->order + 1] += rough_cycles(inst);
        }
        plan_of(predication, plan->owner)->is_gated |= needs_gate;
    }
    EACH_BLOCK (block, f) {
        struct plan *plan = plan_of(predication, block);
        unsigned cycles = cycles_before[block->last_dominated + 1] - cycles_before[block->order];
        // Without optimisation the debugger should not step through lines that no PE runs.
        plan->is_gated |= cycles >= CYCLES_WORTH_SKIPPING || !f->compiler->options.optimise;
        plan->is_gated &= plan->owner == block && block->dominator && !is_header(block);
    }
}

static struct inst *entry_mask(struct function *f, struct block *entry) {
    if (!f->variant->signature.masked)
        return truth(f, true);
    build_before(f, entry->first->next);
    struct inst *mask = build_result(f, entry->first, MASK_RESULT, true);
    mask->boolean = true;
    while (f->before->op == OP_RESULT)
        f->before = f->before->next;
    return build_op(f, OP_SOME, mask, true, true);
}

static struct inst *own_mask(struct predication *predication, struct block *block) {
    struct function *f = predication->f;
    struct plan *plan = plan_of(predication, block);
    if (!block->dominator)
        return entry_mask(f, block);
    build_before(f, block->first);
    struct inst *mask = get_variable(f, plan->variable, true);
    mask->is_loop_mask = is_header(block);
    if (is_header(block))
        set_variable(f, plan->variable, truth(f, false));
    return plan->is_gated || is_header(block) ? build_op(f, OP_SOME, mask, true, true) : mask;
}

static bool takes_guard(const struct inst *inst) {
    return inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_FIRST ||
           (inst->op == OP_CALL && !inst->call->pure) ||
           (inst->op == OP_MACHINE && inst->form->simd && !is_pure(inst));
}

static void apply_mask(struct function *f, struct block *block, struct inst *mask) {
    EACH_INST (inst, block) {
        inst->mask = mask;
        build_before(f, inst);
        if (inst->op == OP_ACTIVE)
            replace(inst, mask);
        else if (takes_guard(inst) || (inst->op == OP_NOTE && !f->compiler->options.optimise))
            GUARD(inst) = GUARD(inst) ? OP2(f, and, mask, GUARD(inst)) : mask;
    }
}

static bool gathers_mask(struct predication *predication, const struct block *block) {
    return plan_of(predication, block)->owner == block && block->dominator;
}

// A variable starts afresh above all the block's predecessors. A phi's is kept in its `number`.
static void start_variables(struct predication *predication, struct block *block) {
    struct function *f = predication->f;
    build_before(f, dominator_in_loop(block)->last);
    if (gathers_mask(predication, block))
        set_variable(f, plan_of(predication, block)->variable, truth(f, false));
    EACH_INST (phi, block)
        if (phi->op == OP_PHI) {
            phi->number = predication->variables++;
            set_variable(f, phi->number, undefined(f, phi->boolean));
        }
}

// The block's whole mask will do: a PE that goes the other way now is set again on the edge that it
// does take. In a loop, that saves working out which PEs leave.
static void pass_value(struct predication *predication, struct block *from, struct inst *phi,
                       struct inst *value) {
    struct function *f = predication->f;
    struct block *to = phi->block;
    struct plan *source = plan_of(predication, from);
    bool is_for_all =
        to->is_join ? !phi->varying : source->owner == plan_of(predication, to)->owner;
    if (!is_header(to) && !is_for_all)
        value = OP3(f, sel, phi->varying ? source->mask : build_any(f, source->mask), value,
                    get_variable(f, phi->number, phi->boolean));
    set_variable(f, phi->number, value);
}

static void pass_mask(struct predication *predication, struct block *from, struct block *to) {
    struct function *f = predication->f;
    struct inst *mask = plan_of(predication, from)->mask;
    if (from->diverges) {
        struct inst *condition = from->last->args[0];
        mask =
            OP2(f, and, mask, to == from->successors.items[0] ? condition : OP1(f, not, condition));
    }
    unsigned variable = plan_of(predication, to)->variable;
    set_variable(f, variable, OP2(f, or, get_variable(f, variable, true), mask));
}

static void pass_along_edge(struct predication *predication, struct block *to, size_t edge) {
    struct function *f = predication->f;
    struct block *from = to->predecessors.items[edge], *site = from;
    if (from->successors.count > 1 && !from->diverges && !is_header(to)) {
        site = split_edge(f, from, to);
        site->loop = from->loop;
        site->order = from->order;
    }
    build_before(f, site->last);
    f->place = from->last->place;
    EACH_INST (phi, to)
        if (phi->op == OP_PHI && phi->args[edge]->op != OP_UNDEFINED)
            pass_value(predication, from, phi, phi->args[edge]);
    if (gathers_mask(predication, to))
        pass_mask(predication, from, to);
}

static void replace_phis(struct function *f, struct block *block) {
    EACH_INST (phi, block) {
        if (phi->op != OP_PHI)
            continue;
        build_before(f, phi);
        struct inst *value = get_variable(f, phi->number, phi->boolean);
        value->name = phi->name;
        if (is_header(block))
            set_variable(f, phi->number, undefined(f, phi->boolean));
        replace(phi, value);
    }
}

static bool has_phi(const struct block *block) {
    EACH_INST (inst, block)
        if (inst->op == OP_PHI)
            return true;
    return false;
}

static void use_variables(struct predication *predication) {
    struct function *f = predication->f;
    blocks joins = {0};
    EACH_BLOCK (block, f)
        if (gathers_mask(predication, block) || has_phi(block))
            PUSH(f->compiler, &joins, block);
    ISA_EACH (block, &joins)
        start_variables(predication, *block);
    ISA_EACH (block, &joins)
        for (size_t edge = 0; edge < (*block)->predecessors.count; edge++)
            pass_along_edge(predication, *block, edge);
    ISA_EACH (block, &joins)
        replace_phis(f, *block);
    CLEAR(f->compiler, &joins);
}

void predicate(struct function *f) {
    struct predication predication = {.f = f};
    bool diverges = false;
    flatten_exits(f);
    plan_masks(&predication);
    EACH_BLOCK (block, f) {
        struct plan *plan = plan_of(&predication, block);
        plan->mask = plan->owner == block ? own_mask(&predication, block)
                                          : plan_of(&predication, plan->owner)->mask;
        apply_mask(f, block, plan->mask);
        diverges |= block->diverges;
    }
    if (diverges) {
        use_variables(&predication);
        linearise(&predication);
        restore_ssa(f);
    }
    resolve_uses(f);
    map_clear(f->compiler, &predication.plans);
}
