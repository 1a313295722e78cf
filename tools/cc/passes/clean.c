// Tidies up after other passes: folds, gives equal values one instruction, and removes dead code,
// branches that always go one way, and jumps between blocks that could be one.
#include "tools/cc/passes/passes.h"

#include <string.h>

enum { MOST_ROUNDS = 8 };

static struct inst *fold_phi(struct function *f, struct inst *phi) {
    struct inst *only = NULL;
    bool has_undefined = false;
    EACH_USE (use, phi) {
        has_undefined |= (*use)->op == OP_UNDEFINED;
        if (*use == phi || (*use)->op == OP_UNDEFINED)
            continue;
        if (only && only != *use)
            return NULL;
        only = *use;
    }
    if (!only)
        return undefined(f, phi->boolean);
    struct block *home = (only->op == OP_NEGATED ? only->args[0] : only)->block;
    return !has_undefined || !home || (home != phi->block && dominates(home, phi->block)) ? only
                                                                                          : NULL;
}

static uintptr_t hash_of(const struct inst *inst) {
    uintptr_t hash =
        inst->op == OP_PHI ? (uintptr_t)inst->block : (uintptr_t)inst->form + inst->function;
    EACH_USE (use, inst)
        hash = hash * 1000003 + (*use)->id;
    return hash;
}

static bool same_value(const struct inst *a, const struct inst *b) {
    return a->op == b->op && a->function == b->function && a->form == b->form &&
           a->suffix == b->suffix && a->boolean == b->boolean &&
           (!a->selected || a->varying == b->varying) && a->arg_count == b->arg_count &&
           (a->op != OP_PHI || a->block == b->block) &&
           memcmp(a->uses, b->uses, (size_t)((char *)(a->args + a->arg_count) - (char *)a->uses)) ==
               0;
}

static struct inst *earlier_twin(struct function *f, struct map *seen, struct inst *inst) {
    for (uintptr_t hash = hash_of(inst), clash = 0;; clash++) {
        void **slot = map_slot(f->compiler, seen, hash, clash);
        struct inst *twin = *slot;
        if (twin && !same_value(twin, inst))
            continue;
        if (twin && twin->block && dominates(twin->block, inst->block)) {
            twin->scales_index &= inst->scales_index;
            twin->no_wrap &= inst->no_wrap;
            twin->no_unsigned_wrap &= inst->no_unsigned_wrap;
            return twin;
        }
        *slot = inst;
        return NULL;
    }
}

static void drop_idle_guard(struct inst *inst) {
    // A callee that takes a mask must get one, even if all PEs are on.
    bool passes_mask = inst->op == OP_CALL && inst->call->convention.masked;
    if (GUARD(inst) && equals(GUARD(inst), 1) && !passes_mask)
        GUARD(inst) = NULL;
    bool accumulates = inst->form && inst->form->action == ISA_ACTION_MAC;
    if (KEPT(inst) && !accumulates && (!GUARD(inst) || KEPT(inst)->op == OP_UNDEFINED))
        KEPT(inst) = NULL;
}

static bool always_passes(const struct inst *inst) {
    return inst->op == OP_MACHINE && !inst->selected &&
           ((inst->form->action == ISA_ACTION_ASSERT && is_number(OPERAND(inst, 0)) &&
             OPERAND(inst, 0)->number) ||
            (inst->form->action == ISA_ACTION_ASSERT_RELATION &&
             inst->form->function == ISA_FUNCTION_eq && OPERAND(inst, 0) == OPERAND(inst, 1)));
}

static bool simplify_values(struct function *f) {
    struct map seen = {0};
    bool changed = false;
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            resolve_operands(inst);
            drop_idle_guard(inst);
            build_before(f, inst);
            struct inst *simpler = inst->op == OP_PHI ? fold_phi(f, inst) : fold(f, inst);
            if (!simpler && (is_pure(inst) || inst->op == OP_PHI))
                simpler = earlier_twin(f, &seen, inst);
            if (simpler)
                replace(inst, simpler);
            else if (always_passes(inst))
                unlink_inst(inst);
            changed |= simpler != NULL;
        }
    resolve_uses(f);
    map_clear(f->compiler, &seen);
    return changed;
}

static bool settle_branch(struct block *block) {
    struct inst *end = block->last;
    if (end->op != OP_BRANCH || end->selected ||
        (!is_number(end->args[0]) && end->args[0]->op != OP_UNDEFINED))
        return false;
    remove_edge(block, block->successors.items[end->args[0]->number != 0]);
    end->op = OP_JUMP;
    end->arg_count = 0;
    return true;
}

static bool absorb_successor(struct function *f, struct block *block) {
    struct block *next =
        block->last && block->last->op == OP_JUMP ? block->successors.items[0] : NULL;
    if (!next || next == block || next->predecessors.count != 1)
        return false;
    unlink_inst(block->last);
    build_at_end(f, block);
    EACH_INST (inst, next) {
        if (inst->op == OP_PHI) {
            replace(inst, inst->args[0]);
        } else {
            unlink_inst(inst);
            insert(f, inst);
        }
    }
    block->successors = next->successors;
    ISA_EACH (after, &block->successors)
        (*after)->predecessors.items[index_of(&(*after)->predecessors, next)] = block;
    next->successors = next->predecessors = (blocks){0};
    return true;
}

static bool simplify_graph(struct function *f) {
    bool settled = false, joined = false;
    EACH_BLOCK (block, f)
        settled |= settle_branch(block);
    if (settled)
        analyse_graph(f);
    EACH_BLOCK (block, f)
        while (absorb_successor(f, block))
            joined = true;
    if (joined) {
        analyse_graph(f);
        resolve_uses(f);
    }
    return settled || joined;
}

static void keep(struct function *f, insts *work, struct inst *inst) {
    inst = inst->op == OP_NEGATED ? inst->args[0] : inst;
    if (!is_floating(inst) && !inst->position++)
        PUSH(f->compiler, work, inst);
}

void remove_dead_code(struct function *f) {
    insts work = {0};
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            inst->position = 0;
            if (is_needed(inst))
                keep(f, &work, inst);
        }
    while (work.count) {
        struct inst *inst = work.items[--work.count];
        EACH_USE (use, inst)
            keep(f, &work, *use);
    }
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (!inst->position)
                unlink_inst(inst);
    CLEAR(f->compiler, &work);
}

void clean(struct function *f) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        bool changed = simplify_values(f);
        changed |= simplify_graph(f);
        if (!changed)
            break;
    }
    remove_dead_code(f);
    if (!f->is_selected)
        propagate_varying(f);
}
