// Operators that read a shape, or change one and leave the elements in order.
#include "tools/graph/operators/node.h"

static int64_t clamped_axis(int64_t axis, int rank) {
    return greatest_of(0, least_of(axis < 0 ? axis + rank : axis, rank));
}

static void lower_shape(struct node *node) {
    const struct shape *shape = &input(node, 0)->shape;
    int64_t start = clamped_axis(integer_attribute(node, "start", 0), shape->rank);
    int64_t end = clamped_axis(integer_attribute(node, "end", shape->rank), shape->rank);
    set_output(node, 0,
               constant_tensor(node->g, TYPE_I64, SHAPE(greatest_of(end - start, 0)),
                               shape->size + start));
}

static void lower_size(struct node *node) {
    struct expr *count = expr_integer(node->g, shape_elements(input(node, 0)->shape));
    set_output(node, 0, define(node->g, TYPE_I64, (struct shape){0}, count));
}

static void lower_reshape(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct integers sizes = constant_integers(g, input(node, 1));
    bool zero_copies = !integer_attribute(node, "allowzero", 0);
    struct shape shape = {0};
    int inferred = -1;
    for (int axis = 0; axis < sizes.count; axis++) {
        int64_t size = sizes.items[axis];
        if (size == 0 && zero_copies)
            size = x->shape.size[checked_axis(g, axis, x->shape.rank)];
        if (size == -1 && inferred < 0)
            inferred = axis;
        shape_append(g, &shape, inferred == axis ? 1 : size);
    }
    if (inferred >= 0 && shape_elements(shape))
        shape.size[inferred] = shape_elements(x->shape) / shape_elements(shape);
    set_output(node, 0, reshaped(g, x, shape));
}

static void lower_flatten(struct node *node) {
    struct tensor *x = input(node, 0);
    int64_t axis = integer_attribute(node, "axis", 1);
    if (axis != x->shape.rank)
        axis = checked_axis(node->g, axis, x->shape.rank);
    unsigned outer = (1u << axis) - 1;
    set_output(node, 0,
               reshaped(node->g, x,
                        SHAPE(shape_elements(without_axes(x->shape, ~outer)),
                              shape_elements(without_axes(x->shape, outer)))));
}

static void lower_squeeze(struct node *node) {
    struct tensor *x = input(node, 0);
    struct integers listed = integers_operand(node, "axes", 1);
    unsigned axes = axis_set(node->g, listed, x->shape.rank);
    for (int axis = 0; !listed.count && axis < x->shape.rank; axis++)
        axes |= (unsigned)(x->shape.size[axis] == 1) << axis;
    set_output(node, 0, reshaped(node->g, x, without_axes(x->shape, axes)));
}

static void lower_unsqueeze(struct node *node) {
    struct tensor *x = input(node, 0);
    struct integers listed = integers_operand(node, "axes", 1);
    unsigned axes = axis_set(node->g, listed, x->shape.rank + listed.count);
    REQUIRE(node->g, __builtin_popcount(axes) == listed.count, "it names an axis twice");
    struct shape shape = x->shape;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (axes >> axis & 1)
            shape = with_new_axis(node->g, shape, axis, 1);
    set_output(node, 0, reshaped(node->g, x, shape));
}

static void lower_expand(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct shape shape = broadcast_shapes(g, x->shape, constant_shape(g, input(node, 1)));
    set_output(node, 0, define(g, x->type, shape, element_in(g, x, shape)));
}

const struct operator_entry shape_operators[] = {
    {"Expand", lower_expand, .most_inputs = 2},       {"Flatten", lower_flatten, .most_inputs = 1},
    {"Reshape", lower_reshape, .most_inputs = 2},     {"Shape", lower_shape, .most_inputs = 1},
    {"Size", lower_size, .most_inputs = 1},           {"Squeeze", lower_squeeze, .most_inputs = 2},
    {"Unsqueeze", lower_unsqueeze, .most_inputs = 2}, {0},
};
