// Attention's operands. K and V are read where they lie if they can be: caches are too large to
// copy.
#include "tools/graph/sequences/layers.h"

static bool depends_on(const struct expr *x, int axis) {
    return x->variables >> (VARIABLE_AXIS + axis) & 1;
}

static struct strided operand(struct graph *g, struct expr *x, struct shape shape,
                              unsigned unused) {
    for (int axis = 0; axis < ATTENTION_AXES; axis++)
        shape.size[axis] =
            unused >> axis & 1 || (axis < QUERY && !depends_on(x, axis)) ? 1 : shape.size[axis];
    return as_rows(g, x, shape);
}

static void keep_in_ddr(struct strided x) {
    if (x.tensor)
        x.tensor->needs_ddr = true;
}

// Whether `x` loads rows of that type.
static bool find_rows(struct graph *g, struct expr *x, enum type type, struct shape shape,
                      struct strided *rows) {
    return x->op == OP_LOAD && x->tensor->type == type && find_strides(g, x, shape, rows) &&
           rows->steps.size[CHANNEL] == 1;
}

// What `x` converts, if it is a conversion.
static struct expr *before_conversion(struct graph *g, struct expr *x) {
    x = x->kind == KIND_REAL ? opened(g, x) : x;
    return original(g, x->op == OP_CAST ? x->arguments[0] : x);
}

// A cache of int8, times a scale that all its keys share.
static bool is_rounded(struct graph *g, struct expr *x, struct shape shape, struct side *side) {
    struct expr *value = opened(g, x), *scale = expr_real(g, 1);
    bool is_found = find_rows(g, before_conversion(g, x), TYPE_I8, shape, &side->rows);
    for (int i = 0; !is_found && value->op == OP_MULTIPLY && i < 2; i++) {
        is_found =
            find_rows(g, before_conversion(g, value->arguments[i]), TYPE_I8, shape, &side->rows);
        scale = value->arguments[1 - i];
    }
    if (!is_found || depends_on(scale, KEY) || side->rows.steps.size[KEY] != shape.size[CHANNEL])
        return false;
    keep_in_ddr(side->rows);
    side->scales = operand(g, scale, shape, 1 << QUERY | 1 << KEY);
    return true;
}

// The axis along which `x` joins earlier keys to later ones, or -1.
static int joined_axis(struct graph *g, const struct expr *x, struct shape shape) {
    if (x->op != OP_LOAD || x->tensor->stages.count != 2 || x->tensor->is_constant)
        return -1;
    const struct stage *first = x->tensor->stages.items[0], *second = x->tensor->stages.items[1];
    int found = -1;
    for (int axis = 0; axis < x->count; axis++) {
        if (found >= 0 && depends_on(x->arguments[axis], KEY))
            return -1;
        found = depends_on(x->arguments[axis], KEY) ? axis : found;
    }
    bool is_joined = found >= 0 && !second->call && !second->scatters &&
                     x->arguments[found] == axes_of(g, shape).at[KEY] &&
                     x->tensor->shape.size[found] == shape.size[KEY] &&
                     second->at.at[found]->least == first->domain.size[found];
    return is_joined ? found : -1;
}

static struct strided part_of(struct graph *g, const struct expr *x, int axis, int number,
                              struct shape shape) {
    const struct stage *stage = x->tensor->stages.items[number];
    shape.size[KEY] = stage->domain.size[axis];
    struct index index = with_position(index_of(x), axis, axes_of(g, shape).at[KEY]);
    struct strided part =
        operand(g, expr_substitute(g, stage->value, VARIABLE_AXIS, &index), shape, 1 << QUERY);
    keep_in_ddr(part);
    return part;
}

static struct side side_of_floats(struct graph *g, struct expr *x, struct shape shape) {
    int axis = joined_axis(g, x, shape);
    if (axis < 0)
        return (struct side){.rows = operand(g, x, shape, 1 << QUERY)};
    struct side side = {.rows = part_of(g, x, axis, 0, shape),
                        .split = x->tensor->stages.items[0]->domain.size[axis]};
    side.later_rows = part_of(g, x, axis, 1, shape);
    return side;
}

// A step of its own rounds each head once, however many cores go on to share its queries.
static struct side rounded_side(struct graph *g, const struct attention_step *whole,
                                struct side x) {
    const int64_t *size = whole->shape.size;
    struct shape rows = SHAPE(size[BATCH], size[HEAD], 1, size[KEY], size[CHANNEL]);
    struct shape records = SHAPE(size[BATCH], size[HEAD], 1, 1, size[CHANNEL] * CHANNEL_WORDS);
    struct side rounded = {.rows = rows_of_heads(new_tensor(g, TYPE_I8, rows)),
                           .scales = rows_of_heads(new_tensor(g, TYPE_I32, records)),
                           .has_channels = true};
    rounded.rows.steps.size[KEY] = size[CHANNEL]; // its keys stand where a mask has queries
    keep_in_ddr(rounded.rows);
    keep_in_ddr(rounded.scales);
    struct channels_step *step = NEW(g, struct channels_step, 1);
    *step = (struct channels_step){whole->shape, x, rounded, whole->mask.extents};
    add_call(g, channels_call(g, step));
    return rounded;
}

static struct side side_of(struct graph *g, const struct attention_step *step, struct expr *x) {
    struct side side = {0};
    bool is_few = has_few_queries(g, step->shape);
    if (is_rounded(g, x, step->shape, &side) ||
        (is_few && find_rows(g, before_conversion(g, x), TYPE_F16, step->shape, &side.rows))) {
        side.rows.tensor->is_pinned = true;
        return side;
    }
    side = side_of_floats(g, x, step->shape);
    return is_few ? side : rounded_side(g, step, side);
}

void take_operands(struct graph *g, struct attention_step *step, struct expr *q, struct expr *k,
                   struct expr *v) {
    step->q = operand(g, q, step->shape, 1 << KEY);
    step->k = side_of(g, step, k);
    step->v = side_of(g, step, v);
    if (has_few_queries(g, step->shape))
        return;
    // DMA gathers the rows of a chunk, which may be those of several members.
    keep_in_ddr(step->mask.ranges);
    keep_in_ddr(step->mask.shared);
    keep_in_ddr(step->mask.biases);
    if (step->shape.size[MEMBER] > 1 && step->shape.size[QUERY] > 1) {
        keep_in_ddr(step->q);
        keep_in_ddr(step->out);
    }
}
