// Finds the box of each tensor that one tile of a stage touches.
//
// Each axis becomes tile x size + position. An index then has a lower bound that depends only on
// the tile, and a reach that is constant. An index that does not change within a tile is its own
// bound, even if it is loaded from memory: that is how a gather brings in only the rows that it
// needs.
#include "tools/graph/plan/plan.h"

#include <string.h>

struct bounds {
    struct expr *least;
    int64_t extent;
};

static struct bounds bounds_of(struct graph *g, struct expr *x);

static struct bounds bounds_by_constant(struct graph *g, enum op op, struct bounds a, int64_t by) {
    if (op == OP_DIVIDE)
        return (struct bounds){FORMULA(g, "x / by", a.least, by), divide_up(a.extent - 1, by) + 1};
    int64_t reach = (a.extent - 1) * by;
    return (struct bounds){FORMULA(g, "x * by + back", a.least, by, least_of(reach, 0)),
                           greatest_of(reach, -reach) + 1};
}

// An extent of INT64_MAX means that the operation tells nothing.
static struct bounds bounds_of_operation(struct graph *g, struct expr *x) {
    struct expr *second = x->arguments[1];
    bool is_by_constant = x->count == 2 && second->op == OP_CONSTANT;
    if (is_by_constant && (x->op == OP_MULTIPLY || (x->op == OP_DIVIDE && second->least > 0)))
        return bounds_by_constant(g, x->op, bounds_of(g, x->arguments[0]), second->least);
    if (x->op != OP_ADD && x->op != OP_SUBTRACT && x->op != OP_MIN && x->op != OP_MAX)
        return (struct bounds){NULL, INT64_MAX};
    struct bounds a = bounds_of(g, x->arguments[0]), b = bounds_of(g, second);
    if (x->op == OP_MIN || x->op == OP_MAX)
        return (struct bounds){expr_binary(g, x->op, a.least, b.least),
                               greatest_of(a.extent, b.extent)};
    if (x->op == OP_SUBTRACT)
        b = bounds_by_constant(g, OP_MULTIPLY, b, -1);
    return (struct bounds){expr_binary(g, OP_ADD, a.least, b.least), a.extent + b.extent - 1};
}

static struct bounds bounds_of(struct graph *g, struct expr *x) {
    if (!(x->variables & VARIABLES_IN_A_TILE))
        return (struct bounds){x, 1};
    struct bounds range = {expr_integer(g, x->least), x->greatest - x->least + 1};
    if (may_wrap(x))
        return range;
    struct bounds found = bounds_of_operation(g, x);
    return found.extent < range.extent && found.least->kind == KIND_INT ? found : range;
}

static struct tile_window window_around(struct graph *g, struct tensor *x,
                                        const struct index *index) {
    struct tile_window window = {.tensor = x, .extent = x->shape, .limit = x->shape};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        window.origin.at[axis] = expr_integer(g, 0);
        struct bounds bounds = bounds_of(g, index->at[axis]);
        if (x->place == PLACE_OCM || bounds.extent >= x->shape.size[axis])
            continue;
        window.origin.at[axis] = FORMULA(g, "max(x, 0)", bounds.least);
        window.extent.size[axis] = bounds.extent;
        window.variables |= bounds.least->variables;
    }
    window.strides = dense_strides(window.extent, x->inner_axis);
    return window;
}

static size_t add_window(struct graph *g, struct tiling *tiling, struct tile_window window) {
    for (size_t i = 0; i < tiling->windows.count; i++) {
        const struct tile_window *other = &tiling->windows.items[i];
        if (other->tensor == window.tensor && shapes_equal(other->extent, window.extent) &&
            memcmp(&other->origin, &window.origin, sizeof window.origin) == 0)
            return i;
    }
    window.work_offset = tiling->bytes;
    if (window.tensor->place != PLACE_OCM)
        tiling->bytes +=
            aligned_bytes(shape_elements(window.extent) * device_bytes(window.tensor->type));
    isa_push(g->pool, &tiling->windows, window);
    return tiling->windows.count - 1;
}

static struct expr *fetch_from(struct graph *g, struct tiling *tiling, struct tile_window window,
                               const struct index *index) {
    struct expr *offset = expr_integer(g, 0);
    for (int axis = 0; axis < window.extent.rank; axis++)
        offset = FORMULA(g, "offset + (at - origin) * stride", offset, index->at[axis],
                         window.origin.at[axis], window.strides.size[axis]);
    return expr_intern(g, (struct expr){.op = OP_FETCH,
                                        .kind = type_facts(window.tensor->type)->kind,
                                        .value = {(int64_t)add_window(g, tiling, window)},
                                        .tensor = window.tensor,
                                        .count = 1,
                                        .arguments = {offset},
                                        .variables = window.variables});
}

struct expr *tile_number(struct graph *g, const struct tiling *tiling, int axis) {
    return expr_variable(g, VARIABLE_TILE + axis, tiling->counts.size[axis]);
}

struct expr *tile_position(struct graph *g, const struct tiling *tiling, int axis) {
    return expr_variable(g, VARIABLE_LOCAL + axis, tiling->tile.size[axis]);
}

struct expr *tile_size(struct graph *g, const struct tiling *tiling, int axis) {
    return FORMULA(g, "min(size, total - tile * size)", tiling->tile.size[axis],
                   tiling->stage->domain.size[axis], tile_number(g, tiling, axis));
}

struct expr *add_sums_window(struct graph *g, struct tiling *tiling, enum kind kind, int column) {
    struct tile_window window = {
        .tensor = new_tensor(g, kind == KIND_REAL ? TYPE_F32 : TYPE_I32, tiling->tile),
        .is_sums = true,
        .extent = tiling->tile,
        .strides = dense_strides(tiling->tile, column),
        .variables = TILE_VARIABLES};
    struct index index = {0};
    for (int axis = 0; axis < tiling->tile.rank; axis++) {
        window.origin.at[axis] = expr_integer(g, 0);
        index.at[axis] = tile_position(g, tiling, axis);
    }
    return fetch_from(g, tiling, window, &index);
}

struct tiler {
    struct tiling *tiling;
    struct index axes;
    int column;
};

static struct expr *tile_part(struct graph *g, struct expr *x, void *context) {
    struct tiler *tiler = context;
    if (x->op == OP_VARIABLE && x->value.integer < MAX_RANK)
        return tiler->axes.at[x->value.integer];
    if (x->op == OP_DOT)
        return plan_product(g, tiler->tiling, x, tiler->column);
    if (x->op != OP_LOAD)
        return x;
    struct index index = {0};
    memcpy(index.at, x->arguments, (size_t)x->count * sizeof(struct expr *));
    struct tile_window window = window_around(g, x->tensor, &index);
    window.is_read = true;
    return fetch_from(g, tiler->tiling, window, &index);
}

// Whether a scatter replaces all of its window, as it does a row of a cache.
static bool replaces_window(const struct stage *stage, const struct tile_window *window) {
    for (int axis = 0; axis < window->extent.rank; axis++) {
        const struct expr *at = stage->at.at[axis];
        bool is_swept = at->op == OP_VARIABLE && at->greatest + 1 == window->limit.size[axis];
        if (window->extent.size[axis] > 1 && !is_swept)
            return false;
    }
    return !stage->combine;
}

static struct expr *tile_target(struct graph *g, struct tiler *tiler) {
    const struct stage *stage = tiler->tiling->stage;
    struct index at = {0};
    for (int axis = 0; axis < stage->target->shape.rank; axis++)
        at.at[axis] = expr_rewrite(g, stage->at.at[axis], tile_part, tiler);
    struct tile_window window = window_around(g, stage->target, &at);
    window.is_written = true;
    window.is_read = stage->scatters && !replaces_window(stage, &window);
    for (int axis = 0; !stage->scatters && axis < stage->domain.rank; axis++)
        window.limit.size[axis] = stage->at.at[axis]->greatest + 1;
    return fetch_from(g, tiler->tiling, window, &at);
}

struct tiling tile_stage(struct graph *g, const struct stage *stage, struct shape tile) {
    struct tiling tiling = {.stage = stage,
                            .tile = tile,
                            .counts = tile,
                            .inner_axis =
                                stage->scatters ? tile.rank - 1 : stage->target->inner_axis};
    struct tiler tiler = {.tiling = &tiling, .column = column_axis(stage)};
    for (int axis = 0; axis < tile.rank; axis++) {
        tiling.counts.size[axis] = divide_up(stage->domain.size[axis], tile.size[axis]);
        tiler.axes.at[axis] = FORMULA(g, "tile * size + position", tile_number(g, &tiling, axis),
                                      tile.size[axis], tile_position(g, &tiling, axis));
    }
    tiling.value = expr_rewrite(g, stage->value, tile_part, &tiler);
    tiling.place = tile_target(g, &tiler);
    return tiling;
}
