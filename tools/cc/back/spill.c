// Spilling. A PE register goes to LRM, a scalar to OCM, and a predicate to a PE register. A
// constant goes nowhere, and is made again where it is needed.
#include "tools/cc/back/back.h"

struct home {
    struct frame_slot slot;
    struct inst *holder; // of a predicate
};

bool is_cheap_to_remake(const struct variable *variable) {
    const struct inst *origin = variable->origin;
    if (variable->is_shared || origin->op != OP_MACHINE || !is_pure(origin) ||
        origin->form->action != ISA_ACTION_ARITHMETIC || origin->form->cost == ISA_COST_DIVIDE)
        return false;
    EACH_USE (use, origin)
        if (variable_of(*use))
            return false;
    return true;
}

static struct home *home_of(struct function *f, struct map *homes, struct variable *variable) {
    void **known = map_slot(f->compiler, homes, (uintptr_t)variable, 0);
    if (*known)
        return *known;
    struct home *home = *known = NEW(f->compiler, struct home, 1);
    if (variable->class == CLASS_PREDICATE) {
        home->holder = new_inst(f, OP_UNDEFINED, 0);
        home->holder->op = OP_PHI; // a value that no instruction gives
        home->holder->varying = true;
        new_variable(f, home->holder)->is_shared = true;
    } else {
        home->slot =
            frame_slot(f, variable->class == CLASS_VECTOR ? SPACE_LRM : SPACE_OCM, 4, 4, "spill");
    }
    return home;
}

static struct inst *build_access(struct function *f, const struct home *home, unsigned opcode) {
    struct inst *access = new_machine(f, form_at(opcode), ISA_I32);
    OPERAND(access, access->has_result) = home->slot.base;
    SECOND_PART(access, access->has_result) = home->slot.offset;
    return insert(f, access);
}

static struct inst *reload(struct function *f, struct map *homes, struct variable *variable) {
    struct inst *value;
    if (is_cheap_to_remake(variable)) {
        value = insert(f, copy_inst(f, variable->origin));
    } else if (variable->class == CLASS_PREDICATE) {
        value = build_op(f, OP_COPY, home_of(f, homes, variable)->holder, true, true);
    } else {
        value =
            build_access(f, home_of(f, homes, variable),
                         variable->class == CLASS_VECTOR ? OPCODE_LOCAL_LOAD : OPCODE_SCALAR_LOAD);
        if (f->block->loop)
            remark(f->compiler, f->place,
                   variable->class == CLASS_VECTOR
                       ? "too many varying values are live here, so some are spilled to LRM"
                       : "too many uniform values are live here, so some are spilled to OCM");
    }
    value->name = variable->name;
    new_variable(f, value)->is_temporary = true;
    return value;
}

static void store(struct function *f, const struct home *home, struct inst *value) {
    if (home->holder)
        build_op(f, OP_COPY, value, false, true)->variable = home->holder->variable;
    else
        OPERAND(build_access(f, home, value->varying ? OPCODE_LOCAL_STORE : OPCODE_SCALAR_STORE),
                1) = value;
}

static void reload_operands(struct function *f, struct map *homes, struct inst *inst) {
    build_before(f, inst);
    EACH_USE (use, inst) {
        struct variable *variable = variable_of(*use);
        if (!variable || !variable->is_spilled)
            continue;
        struct inst *value = reload(f, homes, variable);
        EACH_USE (same, inst)
            if (variable_of(*same) == variable)
                *same = (*same)->op == OP_NEGATED ? negated(f, value) : value;
    }
}

// Its users still name the spilled variable through it, so the result goes to a stand-in.
static void store_result(struct function *f, struct map *homes, struct inst *inst) {
    struct variable *variable = variable_of(inst);
    build_before(f, inst);
    if (!is_cheap_to_remake(variable) &&
        !(inst->op == OP_COPY && inst->args[0]->op == OP_UNDEFINED)) {
        struct inst *stand_in = insert(f, copy_inst(f, inst));
        if (KEPT(inst))
            stand_in->variable = KEPT(inst)->variable;
        else
            new_variable(f, stand_in)->is_temporary = true;
        inst->stand_in = stand_in;
        while (f->before->op == OP_RESULT)
            f->before = f->before->next;
        store(f, home_of(f, homes, variable), stand_in);
    }
    unlink_inst(inst);
}

void spill(struct function *f) {
    struct map homes = {0};
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            reload_operands(f, &homes, inst);
            if (inst->variable && variable_of(inst)->is_spilled)
                store_result(f, &homes, inst);
        }
    map_clear(f->compiler, &homes);
}
