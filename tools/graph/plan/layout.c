// A product's sums come out with its columns innermost, and other stages follow their largest
// operand. So images stay channel-last between convolutions, and neighbouring PEs read neighbouring
// elements.
#include "tools/graph/plan/plan.h"

int axis_at(int position, int rank, int inner_axis) {
    return position == rank - 1 ? inner_axis : position + (position >= inner_axis);
}

struct shape dense_strides(struct shape shape, int inner_axis) {
    struct shape strides = {.rank = shape.rank};
    int64_t stride = 1;
    for (int position = shape.rank; position-- > 0;) {
        int axis = axis_at(position, shape.rank, inner_axis);
        strides.size[axis] = stride;
        stride *= shape.size[axis];
    }
    return strides;
}

struct index split_count(struct graph *g, struct expr *count, struct shape box, int inner_axis) {
    struct shape strides = dense_strides(box, inner_axis);
    struct index index = {0};
    for (int axis = 0; axis < box.rank; axis++)
        index.at[axis] =
            FORMULA(g, "count / stride % size", count, strides.size[axis], box.size[axis]);
    return index;
}

// The axis of the stage that moves along the inner axis of its largest operand, or -1.
static int followed_axis(struct graph *g, const struct stage *stage) {
    expr_list parts = stage_parts(g, stage);
    int64_t largest = 1;
    uint64_t axes = 0;
    ISA_EACH (part, &parts) {
        const struct tensor *x = (*part)->tensor;
        if (!x || x->is_constant || shape_elements(x->shape) <= largest)
            continue;
        largest = shape_elements(x->shape);
        axes = (*part)->arguments[x->inner_axis]->variables & AXIS_VARIABLES;
    }
    isa_clear(g->pool, &parts);
    return axes ? 63 - __builtin_clzll(axes) : -1;
}

void choose_layouts(struct graph *g) {
    ISA_EACH (each, &g->stages) {
        const struct stage *stage = *each;
        struct tensor *x = stage->target;
        if (!x || x->is_pinned || stage != x->stages.items[0])
            continue;
        int axis = column_axis(stage);
        axis = axis >= 0 ? axis : followed_axis(g, stage);
        x->inner_axis = axis >= 0 ? axis : x->inner_axis;
    }
}
