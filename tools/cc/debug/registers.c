// A note keeps no value alive, so its value may be in a register that has been given up. It is
// still there if every way back from the note comes to the value before any other write to that
// register.
#include "tools/cc/debug/tables.h"

enum { LONGEST_WALK = 256, MOST_BLOCKS = 32 };

struct walk {
    const struct inst *value;
    const struct variable *variable; // NULL for an argument that nothing uses
    int reg;
    unsigned steps, block_count;
    const struct block *blocks[MOST_BLOCKS]; // whose ends it has reached
};

static bool overwrites(const struct walk *walk, const struct inst *inst) {
    if (inst->op == OP_CALL || inst->op == OP_ENTRY)
        return !walk->variable || inst->op == OP_ENTRY ||
               !is_live_at(walk->variable, inst->position + 1);
    if (!inst->variable || register_of(inst) != walk->reg)
        return false;
    return inst->op != OP_COPY || register_of(inst->args[0]) != walk->reg;
}

static bool is_first_visit(struct walk *walk, const struct block *block) {
    for (unsigned i = 0; i < walk->block_count; i++)
        if (walk->blocks[i] == block)
            return false;
    walk->blocks[walk->block_count++] = block;
    return true;
}

static bool reaches_value(struct walk *walk, const struct block *block, const struct inst *from) {
    for (const struct inst *inst = from; inst; inst = inst->previous) {
        if (inst == walk->value)
            return true;
        if ((inst->op != OP_NOTE && ++walk->steps > LONGEST_WALK) || overwrites(walk, inst))
            return false;
    }
    if (!walk->value->block && walk->value->home == block) // a phi, which needed no copy
        return true;
    ISA_EACH (before, &block->predecessors)
        if (walk->block_count == MOST_BLOCKS ||
            (is_first_visit(walk, *before) && !reaches_value(walk, *before, (*before)->last)))
            return false;
    return block->predecessors.count;
}

// The instruction that gives the value now, after merging and spilling.
static const struct inst *giver_of(const struct inst *value) {
    while (!value->block && (value->stand_in || (value->home && value->args[0]->op != OP_PHI)))
        value = value->stand_in ? value->stand_in : value->args[0];
    return value;
}

int register_before(const struct function *f, struct inst *value, const struct inst *inst) {
    if (value->op == OP_NEGATED) {
        int plain = register_before(f, resolve(value->args[0]), inst);
        return plain != NO_REGISTER && isa_is_predicate((unsigned)plain) ? plain ^ ISA_NEGATED
                                                                         : NO_REGISTER;
    }
    if (is_floating(value))
        return register_of(value);
    const struct inst *giver = giver_of(value);
    const struct variable *variable = variable_of(giver);
    if (!variable && giver->op == OP_RESULT && giver->args[0]->op == OP_ENTRY &&
        giver->number != LINK_RESULT) {
        struct walk walk = {giver->args[0], .reg = result_register(f, giver)};
        return reaches_value(&walk, inst->block, inst->previous) ? walk.reg : NO_REGISTER;
    }
    if (!variable || variable->is_spilled || variable->reg == NO_REGISTER ||
        (!giver->block && !giver->home))
        return NO_REGISTER;
    if (!variable->is_shared && !variable->is_temporary && !KEPT(giver) &&
        is_live_at(variable, inst->position))
        return variable->reg;
    return reaches_value(&(struct walk){giver, variable, .reg = variable->reg}, inst->block,
                         inst->previous)
               ? variable->reg
               : NO_REGISTER;
}
