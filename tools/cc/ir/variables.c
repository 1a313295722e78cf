// Back to SSA form after a pass that found it easier to use variables. A read looks for the last
// write in its block, and then in the predecessors, with a phi wherever there are several.
#include "tools/cc/ir/ir.h"

struct restorer {
    struct function *f;
    struct map at_end, at_start; // (block, variable) to its value
};

static struct inst *value_at_start(struct restorer *restorer, struct block *block,
                                   const struct inst *read);

static struct inst *value_at_end(struct restorer *restorer, struct block *block,
                                 const struct inst *read) {
    struct inst *written = map_find(&restorer->at_end, (uintptr_t)block, read->number);
    return written ? written : value_at_start(restorer, block, read);
}

static struct inst *value_at_start(struct restorer *restorer, struct block *block,
                                   const struct inst *read) {
    struct function *f = restorer->f;
    struct inst *value = map_find(&restorer->at_start, (uintptr_t)block, read->number);
    if (value)
        return value;
    size_t count = block->predecessors.count;
    value = count > 1    ? new_phi(f, block, read->boolean)
            : count == 1 ? value_at_end(restorer, block->predecessors.items[0], read)
                         : undefined(f, read->boolean);
    *map_slot(f->compiler, &restorer->at_start, (uintptr_t)block, read->number) = value;
    if (count > 1) {
        value->name = read->name;
        value->is_loop_mask = read->is_loop_mask && block == read->block;
        for (size_t i = 0; i < count; i++)
            value->args[i] = value_at_end(restorer, block->predecessors.items[i], read);
    }
    return value;
}

void restore_ssa(struct function *f) {
    struct restorer restorer = {.f = f};
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            if (inst->op != OP_GET && inst->op != OP_SET)
                continue;
            void **last = map_slot(f->compiler, &restorer.at_end, (uintptr_t)block, inst->number);
            if (inst->op == OP_SET) {
                *last = inst->args[0];
                unlink_inst(inst);
            } else if (*last) {
                replace(inst, *last);
            }
        }
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_GET) {
                f->place = inst->place;
                replace(inst, value_at_start(&restorer, block, inst));
            }
    resolve_uses(f);
    map_clear(f->compiler, &restorer.at_end);
    map_clear(f->compiler, &restorer.at_start);
}

static bool follows_operands(const struct inst *inst) {
    return inst->op == OP_ARITHMETIC || inst->op == OP_PHI || inst->op == OP_SOME ||
           (inst->op == OP_LOAD && inst->region.space == SPACE_OCM);
}

void propagate_varying(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            inst->varying &= !follows_operands(inst);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_BLOCK (block, f)
            EACH_INST (inst, block)
                for (unsigned i = 0; !inst->varying && i < inst->arg_count; i++)
                    if (follows_operands(inst) && inst->args[i]->varying)
                        inst->varying = changed = true;
    }
}
