// What an instruction does besides giving its value.
#include "tools/cc/ir/ir.h"

int memory_operand(const struct isa_form *form, enum space space) {
    for (unsigned i = 0; form->operands[i]; i++)
        if (isa_operand_role(form, i) == (space == SPACE_LRM ? ISA_ROLE_LRM : ISA_ROLE_OCM))
            return (int)i;
    return -1;
}

// DMA, barriers and region marks keep their place among all accesses to OCM.
static bool is_fence(const struct isa_form *form) {
    return form->cost == ISA_COST_DMA || form->action == ISA_ACTION_BARRIER ||
           form->action == ISA_ACTION_HALT || form->action == ISA_ACTION_NOP ||
           form->action == ISA_ACTION_REGION || form->action == ISA_ACTION_END_REGION;
}

static unsigned machine_effect(const struct inst *inst, enum space space) {
    if (is_fence(inst->form))
        return space == SPACE_OCM ? READS | WRITES : 0;
    int operand = memory_operand(inst->form, space);
    return operand < 0 ? 0 : operand == 0 ? WRITES : READS;
}

unsigned effect_on(const struct inst *inst, enum space space) {
    switch (inst->op) {
    case OP_LOAD:
    case OP_STORE:
        return !(inst->region.space & space) ? 0 : inst->op == OP_LOAD ? READS : WRITES;
    case OP_CALL:
        return inst->call->pure ? 0 : READS | WRITES;
    case OP_SNIPPET:
        return READS | WRITES;
    case OP_SYNC:
        return space == SPACE_OCM ? READS | WRITES : 0;
    case OP_MACHINE:
        return machine_effect(inst, space);
    default:
        return 0;
    }
}

bool is_pure(const struct inst *inst) {
    if (inst->op == OP_MACHINE)
        return inst->has_result && !effect_on(inst, SPACE_OCM) && !effect_on(inst, SPACE_LRM);
    return inst->op == OP_ARITHMETIC || inst->op == OP_ANY || inst->op == OP_SOME;
}

bool is_needed(const struct inst *inst) {
    switch (inst->op) {
    case OP_LOAD:
    case OP_MACHINE:
        return !inst->has_result || inst->is_volatile;
    case OP_CALL:
        return !inst->call->pure;
    case OP_SET:
    case OP_STORE:
    case OP_SNIPPET:
    case OP_SYNC:
    case OP_ENTRY:
    case OP_NOTE:
        return true;
    default:
        return inst->op >= OP_JUMP;
    }
}
