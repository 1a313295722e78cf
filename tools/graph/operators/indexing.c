// Operators that read or write at positions that come from data. One that is out of range traps.
#include "tools/graph/operators/node.h"

#include <string.h>

static void append_axes(struct graph *g, struct shape *to, struct shape from, int first, int end) {
    for (int axis = first; axis < end; axis++)
        shape_append(g, to, from.size[axis]);
}

static void copy_positions(struct index *to, int first, const struct index *from, int start,
                           int count) {
    for (int i = 0; i < count; i++)
        to->at[first + i] = from->at[start + i];
}

static void lower_gather(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *indices = index_input(node, 1);
    int rank = x->shape.rank, axis = axis_attribute(node, 0, rank), added = indices->shape.rank;
    struct shape shape = {0};
    append_axes(g, &shape, x->shape, 0, axis);
    append_axes(g, &shape, indices->shape, 0, added);
    append_axes(g, &shape, x->shape, axis + 1, rank);
    struct index axes = axes_of(g, shape), index = axes, in_indices = axes;
    copy_positions(&in_indices, 0, &axes, axis, added);
    copy_positions(&index, axis + 1, &axes, axis + added, rank - axis - 1);
    index.at[axis] = checked_position(g, load(g, indices, in_indices), x->shape.size[axis]);
    set_output(node, 0, define(g, x->type, shape, load(g, x, index)));
}

// For GatherElements and ScatterElements: the place in `x` of each element of `indices`.
static struct index place_of_element(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *indices = index_input(node, 1);
    int axis = axis_attribute(node, 0, x->shape.rank);
    require_rank(g, indices, x->shape.rank, x->shape.rank);
    for (int i = 0; i < x->shape.rank; i++)
        REQUIRE(g, i == axis || indices->shape.size[i] <= x->shape.size[i],
                "its indices, %s, are larger than its data, %s", shape_text(g, indices->shape),
                shape_text(g, x->shape));
    return with_position(axes_of(g, indices->shape), axis,
                         checked_position(g, element(g, indices), x->shape.size[axis]));
}

static void lower_gather_elements(struct node *node) {
    struct tensor *x = input(node, 0);
    struct expr *value = load(node->g, x, place_of_element(node));
    set_output(node, 0, define(node->g, x->type, input(node, 1)->shape, value));
}

// The positions along one axis. Exporters join a column for each, and some of those are constants.
static struct expr *column_of(struct graph *g, struct tensor *indices, struct index axes,
                              int64_t column) {
    int last = indices->shape.rank - 1;
    ISA_EACH (each, &indices->stages) {
        const struct stage *part = *each;
        if (indices->stages.count > 1 && !indices->is_pinned &&
            is_integer(part->at.at[last], column) &&
            shapes_equal(part->domain, with_size(g, indices->shape, last, 1)))
            return expr_substitute(g, part->value, VARIABLE_AXIS, &axes);
    }
    return load(g, indices, with_position(axes, last, expr_integer(g, column)));
}

// For GatherND and ScatterND: the shape of the slices that `indices` names, and their place in `x`.
static struct index place_of_slices(struct node *node, int64_t batch_axes, struct shape *shape) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *indices = index_input(node, 1);
    require_rank(g, indices, 1, MAX_RANK);
    int outer = indices->shape.rank - 1, rank = x->shape.rank;
    REQUIRE(g,
            batch_axes >= 0 && batch_axes <= outer &&
                batch_axes + indices->shape.size[outer] <= rank,
            "its indices, %s, do not suit its data, %s", shape_text(g, indices->shape),
            shape_text(g, x->shape));
    int first = (int)batch_axes, end = first + (int)indices->shape.size[outer];
    *shape = (struct shape){0};
    append_axes(g, shape, indices->shape, 0, outer);
    append_axes(g, shape, x->shape, end, rank);
    struct index axes = axes_of(g, *shape), index = axes;
    for (int axis = 0; axis < first; axis++)
        REQUIRE(g, x->shape.size[axis] == shape->size[axis], "its batch dimensions differ");
    for (int axis = first; axis < end; axis++)
        index.at[axis] =
            checked_position(g, column_of(g, indices, axes, axis - first), x->shape.size[axis]);
    copy_positions(&index, end, &axes, outer, rank - end);
    return index;
}

static void lower_gather_nd(struct node *node) {
    struct tensor *x = input(node, 0);
    struct shape shape;
    struct index index = place_of_slices(node, integer_attribute(node, "batch_dims", 0), &shape);
    set_output(node, 0, define(node->g, x->type, shape, load(node->g, x, index)));
}

// Which of the stage's axes stands for each position in `place`, if `load` only permutes them.
static bool invert_permutation(const struct expr *load, const struct index *place,
                               struct index *axes) {
    for (int i = 0; i < load->count; i++) {
        const struct expr *at = load->arguments[i];
        if (at->op > OP_VARIABLE || at->greatest + 1 != load->tensor->shape.size[i])
            return false;
        if (at->op == OP_VARIABLE)
            axes->at[at->value.integer - VARIABLE_AXIS] = place->at[i];
    }
    return true;
}

// PyTorch writes to a slice of `x` by scattering into a copy of the slice, and putting that back.
// This makes the two one scatter, which moves only the new elements.
static struct stage through_slice(struct graph *g, struct tensor *x, struct stage outer) {
    const struct tensor *slice = outer.value->tensor;
    if (outer.value->op != OP_LOAD || outer.combine || slice->stages.count != 2 ||
        !slice->stages.items[1]->scatters ||
        shape_elements(slice->shape) != shape_elements(outer.domain))
        return outer;
    struct stage inner = *slice->stages.items[1];
    struct index in_slice = {0}, axes = {0};
    memcpy(in_slice.at, outer.value->arguments, sizeof in_slice.at);
    if (expr_substitute(g, slice->stages.items[0]->value, VARIABLE_AXIS, &in_slice) !=
            load(g, x, outer.at) ||
        !invert_permutation(outer.value, &inner.at, &axes))
        return outer;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (outer.at.at[axis]->op > OP_VARIABLE) // it might name an element twice
            return outer;
        inner.at.at[axis] = expr_substitute(g, outer.at.at[axis], VARIABLE_AXIS, &axes);
    }
    inner.target = outer.target;
    return inner;
}

static void scatter(struct node *node, struct shape domain, struct index at) {
    static const enum op ops[] = {OP_NONE, OP_ADD, OP_MULTIPLY, OP_MAX, OP_MIN};
    struct graph *g = node->g;
    struct tensor *updates = input(node, 2), *result = pinned_copy(g, input(node, 0));
    int reduction =
        choice_attribute(node, "reduction", CHOICES("none", "add", "mul", "max", "min"));
    require_same_type(g, result, updates);
    require_shape(g, updates, domain);
    REQUIRE(g, !reduction || result->type != TYPE_BOOL, "it cannot reduce bool");
    struct stage stage = {.target = result,
                          .domain = domain,
                          .at = at,
                          .value = element(g, updates),
                          .scatters = true,
                          .combine = ops[reduction]};
    add_stage(g, through_slice(g, input(node, 0), stage));
    set_output(node, 0, result);
}

static void lower_scatter_elements(struct node *node) {
    scatter(node, input(node, 1)->shape, place_of_element(node));
}

static void lower_scatter_nd(struct node *node) {
    struct shape shape;
    struct index at = place_of_slices(node, 0, &shape);
    scatter(node, shape, at);
}

static void lower_one_hot(struct node *node) {
    struct graph *g = node->g;
    struct tensor *indices = input(node, 0), *values = input(node, 2);
    int axis = axis_attribute(node, -1, indices->shape.rank + 1);
    int64_t depth = constant_integer(g, converted(g, input(node, 1), TYPE_I64));
    struct shape shape = with_new_axis(g, indices->shape, axis, depth);
    require_shape(g, values, SHAPE(2));
    indices = reshaped(g, indices, with_size(g, shape, axis, 1));
    struct expr *hot = expr_cast(g, element_in(g, indices, shape), KIND_INT);
    set_output(node, 0,
               define(g, values->type, shape,
                      FORMULA(g, "(hot < 0 ? hot + depth : hot) == at ? on : off", hot, depth,
                              axes_of(g, shape).at[axis], element(g, picked(g, values, 0, 1)),
                              element(g, picked(g, values, 0, 0)))));
}

static void lower_reverse_sequence(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    require_rank(g, x, 2, MAX_RANK);
    int batch = checked_axis(g, integer_attribute(node, "batch_axis", 1), 2);
    int time = checked_axis(g, integer_attribute(node, "time_axis", 0), 2);
    struct tensor *lengths = along_axis(g, index_input(node, 1), x->shape, batch);
    struct index index = axes_of(g, x->shape);
    struct expr *at = FORMULA(g, "at < length ? length - 1 - at : at", index.at[time],
                              element_in(g, lengths, x->shape));
    index.at[time] = checked_position(g, at, x->shape.size[time]);
    set_output(node, 0, define(g, x->type, x->shape, load(g, x, index)));
}

const struct operator_entry indexing_operators[] = {
    {"Gather", lower_gather, .most_inputs = 2},
    {"GatherElements", lower_gather_elements, .most_inputs = 2},
    {"GatherND", lower_gather_nd, .most_inputs = 2},
    {"OneHot", lower_one_hot, .most_inputs = 3},
    {"ReverseSequence", lower_reverse_sequence, .most_inputs = 2},
    {"Scatter", lower_scatter_elements, .most_inputs = 3},
    {"ScatterElements", lower_scatter_elements, 3,
     .note = "With a `reduction`, it takes one element at a time"},
    {"ScatterND", lower_scatter_nd, 3,
     .note = "With a `reduction`, it takes one element at a time"},
    {0},
};
