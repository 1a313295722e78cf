// Shapes, broadcasting, and tensors that rearrange others.
#include "tools/graph/operators/node.h"

#include <inttypes.h>

struct shape with_size(struct graph *g, struct shape shape, int axis, int64_t size) {
    return with_new_axis(g, without_axes(shape, 1u << axis), axis, size);
}

struct shape with_new_axis(struct graph *g, struct shape shape, int axis, int64_t size) {
    struct shape result = {0};
    for (int i = 0; i <= shape.rank; i++)
        shape_append(g, &result, i == axis ? size : shape.size[i - (i > axis)]);
    return result;
}

struct shape without_axes(struct shape shape, unsigned axes) {
    struct shape result = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (!(axes >> axis & 1))
            result.size[result.rank++] = shape.size[axis];
    return result;
}

struct shape broadcast_shapes(struct graph *g, struct shape a, struct shape b) {
    struct shape result = a.rank >= b.rank ? a : b, shorter = a.rank >= b.rank ? b : a;
    for (int axis = 0; axis < shorter.rank; axis++) {
        int64_t *size = &result.size[axis + result.rank - shorter.rank], other = shorter.size[axis];
        REQUIRE(g, *size == other || *size == 1 || other == 1,
                "the shapes %s and %s do not broadcast", shape_text(g, a), shape_text(g, b));
        *size = other == 1 ? *size : other;
    }
    return result;
}

struct index with_position(struct index index, int axis, struct expr *position) {
    index.at[axis] = position;
    return index;
}

struct expr *element_in(struct graph *g, struct tensor *x, struct shape shape) {
    REQUIRE(g, shapes_equal(broadcast_shapes(g, x->shape, shape), shape),
            "the shape %s does not broadcast to %s", shape_text(g, x->shape), shape_text(g, shape));
    struct index axes = axes_of(g, shape), index = axes;
    for (int axis = 0; axis < x->shape.rank; axis++)
        index.at[axis] = axes.at[axis + shape.rank - x->shape.rank];
    return load(g, x, index);
}

struct expr *element(struct graph *g, struct tensor *x) {
    return load(g, x, axes_of(g, x->shape));
}

struct expr *only_element(struct graph *g, struct tensor *x) {
    REQUIRE(g, shape_elements(x->shape) == 1, "an input of shape %s must have one element",
            shape_text(g, x->shape));
    return element(g, x);
}

struct expr *checked_position(struct graph *g, struct expr *position, int64_t size) {
    struct expr *holds = FORMULA(g, "at >= -size && at < size", position, size);
    REQUIRE(g, !is_integer(holds, 0), "an index is outside an axis of size %" PRId64, size);
    const char *message =
        graph_text(g, "%s %s: an index is out of range", g->layer->type, g->layer->name);
    position = expr_check(g, expr_cast(g, position, KIND_INT), holds, message);
    return FORMULA(g, "clamp(at < 0 ? at + size : at, 0, last)", position, size, size - 1);
}

// Runs of axes with equal products are matched one by one, which leaves the other axes plain.
struct tensor *reshaped(struct graph *g, struct tensor *x, struct shape shape) {
    REQUIRE(g, shape_elements(shape) == shape_elements(x->shape),
            "the shape %s cannot be changed to %s", shape_text(g, x->shape), shape_text(g, shape));
    if (shapes_equal(shape, x->shape) || shape_elements(shape) == 0)
        return shapes_equal(shape, x->shape) ? x : new_tensor(g, x->type, shape);
    struct index axes = axes_of(g, shape), index = axes;
    for (int from = 0, to = 0; from < x->shape.rank;) {
        int first = from;
        int64_t covered = x->shape.size[from++], matched = 1;
        struct expr *offset = expr_integer(g, 0);
        while (matched != covered) {
            if (matched > covered) {
                covered *= x->shape.size[from++];
                continue;
            }
            offset = FORMULA(g, "offset * size + at", offset, shape.size[to], axes.at[to]);
            matched *= shape.size[to++];
        }
        for (int axis = first; axis < from; axis++) {
            covered /= x->shape.size[axis];
            index.at[axis] =
                FORMULA(g, "offset / step % size", offset, covered, x->shape.size[axis]);
        }
    }
    return define(g, x->type, shape, load(g, x, index));
}

struct tensor *transposed(struct graph *g, struct tensor *x, const int *order) {
    struct shape shape = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        shape_append(g, &shape, x->shape.size[order[axis]]);
    struct index axes = axes_of(g, shape), index = axes;
    for (int axis = 0; axis < shape.rank; axis++)
        index.at[order[axis]] = axes.at[axis];
    struct tensor *result = define(g, x->type, shape, load(g, x, index));
    if (x->quantised) {
        struct quantised *moved = NEW(g, struct quantised, 1);
        moved->integers = transposed(g, x->quantised->integers, order);
        moved->scale = transposed(g, x->quantised->scale, order);
        moved->zero = x->quantised->zero ? transposed(g, x->quantised->zero, order) : NULL;
        result->quantised = moved;
    }
    return result;
}

struct tensor *with_axis_moved(struct graph *g, struct tensor *x, int from, int to) {
    int order[MAX_RANK] = {0};
    for (int axis = 0, other = 0; axis < x->shape.rank; axis++) {
        other += axis != to && other == from;
        order[axis] = axis == to ? from : other++;
    }
    return transposed(g, x, order);
}

struct tensor *with_rank(struct graph *g, struct tensor *x, int rank) {
    struct shape shape = x->shape;
    while (shape.rank < rank)
        shape = with_new_axis(g, shape, 0, 1);
    return reshaped(g, x, shape);
}

struct tensor *sliced(struct graph *g, struct tensor *x, int axis, int64_t start, int64_t count) {
    struct shape shape = with_size(g, x->shape, axis, count);
    struct index index = axes_of(g, shape);
    index.at[axis] = FORMULA(g, "at + start", index.at[axis], start);
    return define(g, x->type, shape, load(g, x, index));
}

struct tensor *picked(struct graph *g, struct tensor *x, int axis, int64_t position) {
    return reshaped(g, sliced(g, x, axis, position, 1), without_axes(x->shape, 1u << axis));
}

struct tensor *along_axis(struct graph *g, struct tensor *vector, struct shape shape, int axis) {
    int64_t count = shape_elements(vector->shape);
    if (count != 1)
        require_shape(g, vector, SHAPE(axis < shape.rank ? shape.size[axis] : 1));
    for (int i = 0; i < shape.rank; i++)
        shape.size[i] = i == axis ? count : 1;
    return reshaped(g, vector, shape);
}

struct tensor *concatenated(struct graph *g, tensor_list parts, int axis) {
    REQUIRE(g, parts.count > 0, "there is nothing to join");
    struct tensor *first = parts.items[0];
    int64_t total = 0, start = 0;
    ISA_EACH (part, &parts) {
        require_same_type(g, first, *part);
        require_rank(g, *part, first->shape.rank, first->shape.rank);
        require_shape(g, *part, with_size(g, first->shape, axis, (*part)->shape.size[axis]));
        total += (*part)->shape.size[axis];
    }
    if (parts.count == 1)
        return first;
    struct tensor *result = new_tensor(g, first->type, with_size(g, first->shape, axis, total));
    ISA_EACH (part, &parts) {
        struct index at = axes_of(g, (*part)->shape);
        at.at[axis] = FORMULA(g, "at + start", at.at[axis], start);
        add_stage(g, (struct stage){.target = result,
                                    .domain = (*part)->shape,
                                    .at = at,
                                    .value = element(g, *part)});
        start += (*part)->shape.size[axis];
    }
    return result;
}

struct tensor *stacked(struct graph *g, tensor_list parts, int axis) {
    tensor_list slices = {0};
    ISA_EACH (part, &parts) {
        require_shape(g, *part, parts.items[0]->shape);
        isa_push(g->pool, &slices, reshaped(g, *part, with_new_axis(g, (*part)->shape, axis, 1)));
    }
    return concatenated(g, slices, axis);
}

struct tensor *converted(struct graph *g, struct tensor *x, enum type type) {
    return x->type == type ? x : define(g, type, x->shape, element(g, x));
}

struct tensor *pinned_copy(struct graph *g, struct tensor *x) {
    return define_pinned(g, x->type, x->shape, element(g, x));
}

struct tensor *pinned(struct graph *g, struct tensor *x) {
    return x->is_pinned ? x : pinned_copy(g, x);
}

enum type accumulator_type(const struct expr *value) {
    static const enum type types[] = {[KIND_INT] = TYPE_I32,
                                      [KIND_UNSIGNED] = TYPE_U32,
                                      [KIND_LONG] = TYPE_I64,
                                      [KIND_REAL] = TYPE_F32};
    return types[value->kind];
}
