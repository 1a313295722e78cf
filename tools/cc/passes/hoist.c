// Moves values that are the same in every turn to just before their loop. Each then holds a
// register for the whole loop, so a loop takes only so many.
#include "tools/cc/passes/passes.h"

static const unsigned budgets[CLASSES] = {
    [CLASS_PREDICATE] = 2, [CLASS_SCALAR] = 28, [CLASS_VECTOR] = 14};

// Moving a value out of an outer loop saves little, and takes a register from the loops inside.
static unsigned budget_for(const struct function *f, const struct loop *loop, enum class class) {
    EACH_BLOCK_IN (block, f, loop)
        if (block->loop != loop)
            return budgets[class] / 2;
    return budgets[class];
}

struct hoister {
    struct function *f;
    struct loop *loop;
    struct map held; // values from outside that the loop reads
    unsigned count[CLASSES], budget[CLASSES];
    insts writers;
};

static void hold(struct hoister *hoister, struct inst *value, int change) {
    value = value->op == OP_NEGATED ? value->args[0] : value;
    if (is_floating(value) || !is_invariant(hoister->loop, value))
        return;
    void **slot = map_slot(hoister->f->compiler, &hoister->held, (uintptr_t)value, 0);
    int *readers = *slot = *slot ? *slot : NEW(hoister->f->compiler, int, 1);
    hoister->count[class_of(value)] -= *readers != 0;
    *readers += change;
    hoister->count[class_of(value)] += *readers != 0;
}

static void hold_operands(struct hoister *hoister, struct inst *inst, int change) {
    EACH_USE (use, inst)
        hold(hoister, *use, change);
}

// A load moves only if the loop would do it first thing, and nothing there changes what it reads.
static bool is_steady_load(struct hoister *hoister, const struct inst *inst) {
    if (inst->op != OP_MACHINE || !inst->has_result || inst->is_volatile ||
        inst->block != hoister->loop->header || hoister->loop->preheader->successors.count > 1 ||
        !effect_on(inst, SPACE_OCM))
        return false;
    ISA_EACH (writer, &hoister->writers)
        if (may_conflict(inst, *writer))
            return false;
    return true;
}

static bool can_move(struct hoister *hoister, const struct inst *inst) {
    if (inst->op == OP_PHI || !inst->has_result)
        return false;
    EACH_USE (use, inst)
        if (!is_invariant(hoister->loop, *use))
            return false;
    return is_pure(inst) || is_steady_load(hoister, inst);
}

static void try_to_move(struct hoister *hoister, struct inst *inst) {
    enum class class = class_of(inst);
    unsigned before = hoister->count[class];
    hold_operands(hoister, inst, -1);
    if (hoister->count[class] >= before && hoister->count[class] >= hoister->budget[class]) {
        hold_operands(hoister, inst, 1);
        return;
    }
    unlink_inst(inst);
    build_before(hoister->f, hoister->loop->preheader->last);
    insert(hoister->f, inst);
    hold(hoister, inst, (int)inst->use_count);
}

static void hoist_from(struct function *f, struct loop *loop) {
    struct hoister hoister = {.f = f, .loop = loop};
    for (enum class class = 0; class < CLASSES; class ++)
        hoister.budget[class] = budget_for(f, loop, class);
    EACH_BLOCK_IN (block, f, loop)
        EACH_INST (inst, block) {
            if (inst->op != OP_PHI)
                hold_operands(&hoister, inst, 1);
            if ((effect_on(inst, SPACE_OCM) | effect_on(inst, SPACE_LRM)) & WRITES)
                PUSH(f->compiler, &hoister.writers, inst);
        }
    EACH_BLOCK_IN (block, f, loop)
        EACH_INST (inst, block)
            if (block->loop == loop && can_move(&hoister, inst))
                try_to_move(&hoister, inst);
    map_clear(f->compiler, &hoister.held);
    CLEAR(f->compiler, &hoister.writers);
}

void hoist(struct function *f) {
    count_uses(f);
    for (size_t i = f->loops.count; i--;)
        if (f->loops.items[i]->preheader)
            hoist_from(f, f->loops.items[i]);
}
