// A scatter to known places that lie side by side, such as a prompt's rows of a cache, becomes a
// stage that fills a block. The cores can share that, and it reads nothing of its target.
#include "tools/graph/plan/plan.h"

// The axis of the domain that `at` depends on alone. Otherwise -1.
static int only_axis(struct shape domain, const struct expr *at) {
    for (int axis = 0; axis < domain.rank; axis++)
        if (at->variables == UINT64_C(1) << (VARIABLE_AXIS + axis))
            return axis;
    return -1;
}

// Where `at` starts, if it rises by 1 at each step along the axis. Otherwise -1.
static int64_t start_of_run(struct graph *g, struct expr *at, int axis, int64_t count) {
    struct shape shape = {1, {count}};
    struct index along = {0};
    along.at[axis] = axes_of(g, shape).at[0];
    size_t stages = g->stages.count;
    struct tensor *places =
        define_pinned(g, TYPE_I32, shape, expr_substitute(g, at, VARIABLE_AXIS, &along));
    g->stages.count = stages; // it is no step of the graph
    const int32_t *values = fold(g, places);
    int64_t start = values[0], length = 1;
    while (length < count && values[length] == start + length)
        length++;
    forget_data(g, places);
    return length == count ? start : -1;
}

static void straighten(struct graph *g, struct stage *stage) {
    struct stage block = *stage;
    struct index old_axes = {0};
    block.domain = stage->target->shape;
    for (int axis = 0; axis < block.domain.rank; axis++) {
        struct expr *at = stage->at.at[axis];
        int from = only_axis(stage->domain, at);
        if (at->is_varying || (from < 0 ? at->op != OP_CONSTANT : old_axes.at[from] != NULL))
            return;
        int64_t count = block.domain.size[axis] = from < 0 ? 1 : stage->domain.size[from];
        int64_t start = from < 0 ? at->value.integer : start_of_run(g, at, from, count);
        if (start < 0)
            return;
        struct expr *own = expr_variable(g, VARIABLE_AXIS + axis, count);
        block.at.at[axis] = FORMULA(g, "own + start", own, start);
        if (from >= 0)
            old_axes.at[from] = own;
    }
    if (shape_elements(block.domain) != shape_elements(stage->domain))
        return;
    block.value = expr_substitute(g, stage->value, VARIABLE_AXIS, &old_axes);
    block.scatters = false;
    *stage = block;
}

void find_blocks(struct graph *g) {
    for (size_t i = 0; i < g->stages.count; i++) {
        struct stage *stage = g->stages.items[i];
        g->layer = stage->layer;
        if (stage->scatters && !stage->combine && stage->target->is_pinned)
            straighten(g, stage);
    }
    g->layer = NULL;
}
