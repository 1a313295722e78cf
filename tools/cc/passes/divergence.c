// Divergence analysis. A value varies if it comes from %pe or from LRM, or from a value that
// varies. A branch on such a value parts the PEs, and that spreads in two more ways:
//
// - Where the parted paths meet, a phi varies even if its arguments do not. Each way out of the
//   branch carries a label forwards, and a block that gets two labels is such a join.
// - If a parted path leaves a loop, PEs leave it in different turns. The loop is divergent, and
// what
//   they take with them varies, though inside the loop it may be uniform.
#include "tools/cc/passes/passes.h"
#include "tools/cc/passes/snippet.h"

struct analysis {
    struct function *f;
    struct block **labels; // by order
    struct loop *loop;     // in which the paths are followed
    unsigned pending, first;
    bool escaped;
};

static void reach(struct analysis *analysis, struct block *to, struct block *label) {
    if (!loop_contains(analysis->loop, to)) {
        analysis->escaped = true;
        return;
    }
    struct block **held = &analysis->labels[to->order];
    analysis->pending += !*held;
    analysis->first = to->order < analysis->first ? to->order : analysis->first;
    to->is_join |= *held && *held != label;
    *held = *held && *held != label ? to : label;
}

static void part(struct analysis *analysis, struct loop *loop, const blocks *ways);

static void make_divergent(struct analysis *analysis, struct loop *loop) {
    struct function *f = analysis->f;
    blocks exits = {0};
    loop->divergent = true;
    EACH_BLOCK_IN (block, f, loop)
        ISA_EACH (to, &block->successors)
            if (!loop_contains(loop, *to) && index_of(&exits, *to) == exits.count) {
                (*to)->is_join = true;
                PUSH(f->compiler, &exits, *to);
            }
    part(analysis, loop->parent, &exits);
    CLEAR(f->compiler, &exits);
}

// Follows the ways until all have met again, or to the end of the loop's turn.
static void part(struct analysis *analysis, struct loop *loop, const blocks *ways) {
    *analysis = (struct analysis){analysis->f, analysis->labels, loop, 0, UINT32_MAX, false};
    ISA_EACH (way, ways)
        if (!loop || *way != loop->header)
            reach(analysis, *way, *way);
    for (unsigned at = analysis->first; analysis->pending; at++) {
        struct block *block = analysis->f->blocks.items[at], *label = analysis->labels[at];
        analysis->labels[at] = NULL;
        if (!label || (--analysis->pending == 0 && !analysis->escaped))
            continue;
        block->is_masked |= block->loop == loop;
        ISA_EACH (to, &block->successors)
            if ((*to)->order > at)
                reach(analysis, *to, label);
    }
    if (loop && analysis->escaped && !loop->divergent)
        make_divergent(analysis, loop);
}

static bool left_divergent_loop(const struct inst *value, const struct block *user) {
    for (struct loop *loop = is_floating(value) ? NULL : value->block->loop;
         loop && !loop_contains(loop, user); loop = loop->parent)
        if (loop->divergent)
            return true;
    return false;
}

static bool phi_varies(const struct inst *phi) {
    const struct inst *only = NULL;
    EACH_USE (use, phi) {
        if ((*use)->op == OP_UNDEFINED)
            continue;
        if ((*use)->varying || left_divergent_loop(*use, phi->block) ||
            (phi->block->is_join && only && only != *use))
            return true;
        only = *use;
    }
    return false;
}

static void choose_variant(struct function *f, struct inst *inst) {
    struct call *call = inst->call;
    call->varying = 0;
    for (unsigned i = 1; i < inst->arg_count; i++)
        call->varying |= (uint16_t)(inst->args[i]->varying << (i - 1));
    call->variant = variant_for(f, call);
}

static bool result_varies(struct function *f, const struct inst *result) {
    const struct inst *source = result->args[0];
    if (source->op != OP_CALL)
        return source->op == OP_SNIPPET && snippet_result_varies(source, result->number);
    if (source->call->registers)
        return source->call->registers[result->number] == 'v';
    return source->call->variant ? returns_varying(f->compiler, source->call->variant)
                                 : !f->compiler->serial;
}

static bool varies(struct function *f, const struct inst *inst) {
    switch (inst->op) {
    case OP_PHI:
        return phi_varies(inst);
    case OP_RESULT:
        return result_varies(f, inst);
    case OP_LOAD:
        return inst->region.space != SPACE_OCM || inst->args[0]->varying;
    case OP_ARITHMETIC:
    case OP_SOME:
        EACH_USE (use, inst)
            if ((*use)->varying)
                return true;
        return false;
    default:
        return false;
    }
}

static bool spread_through(struct analysis *analysis, struct block *block) {
    bool changed = false;
    EACH_INST (inst, block) {
        if (inst->op == OP_CALL)
            choose_variant(analysis->f, inst);
        if (!inst->varying && varies(analysis->f, inst))
            inst->varying = changed = true;
    }
    if (block->last->op == OP_BRANCH && block->last->args[0]->varying && !block->diverges) {
        block->diverges = changed = true;
        part(analysis, block->loop, &block->successors);
    }
    return changed;
}

void find_divergence(struct function *f) {
    struct analysis analysis = {.f = f,
                                .labels = NEW(f->compiler, struct block *, f->blocks.count)};
    for (bool changed = true; changed;) {
        changed = false;
        EACH_BLOCK (block, f)
            changed |= spread_through(&analysis, block);
    }
}
