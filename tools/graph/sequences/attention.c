// Attention: a product whose left side is a softmax of another product, with any constant factors
// and any terms added in between. It is matched backwards from the result, in expressions over the
// axes of layers.h, so transposes, reshapes and repeated heads are only strides of the operands.
#include "tools/graph/sequences/layers.h"

#include <float.h>
#include <math.h>

enum { MOST_STEPS = 6, MOST_GROUP = 64, DEPTH_GRAIN = 8 };
static const float least_mask = -1e4f; // a score that is replaced by this or less is hidden

// scores = q . k x scale + bias
struct match {
    struct shape shape;
    struct expr *q, *k, *v, *bias;
    int64_t key_depth, value_depth; // the shape has the greater, padded
    double scale;
    bool is_guarded;
};

static bool depends_on(const struct expr *x, int axis) {
    return x->variables >> (VARIABLE_AXIS + axis) & 1;
}

// The element of a side of a product, at the product's own index and then along its depth.
static struct expr *side_at(struct graph *g, struct tensor *x, struct index index, struct expr *row,
                            struct expr *column) {
    index.at[x->shape.rank - 2] = row;
    index.at[x->shape.rank - 1] = column;
    return load(g, x, index);
}

static struct expr *channel_within(struct graph *g, struct shape shape, int64_t depth) {
    return FORMULA(g, "min(channel, last)", axes_of(g, shape).at[CHANNEL], depth - 1);
}

static bool match_product(struct graph *g, struct expr *x, struct match *match) {
    const struct meaning *product = meaning_of(x, MEANS_PRODUCT);
    if (!product)
        return false;
    match->key_depth = product->x->shape.size[x->count - 1];
    struct expr *channel = channel_within(g, match->shape, match->key_depth);
    match->q = side_at(g, product->x, index_of(x), x->arguments[x->count - 2], channel);
    match->k = side_at(g, product->y, index_of(x), x->arguments[x->count - 1], channel);
    match->bias = expr_real(g, 0);
    match->scale = 1;
    return !depends_on(match->q, KEY) && !depends_on(match->k, QUERY);
}

static bool match_scores(struct graph *g, struct expr *x, struct match *match, int steps);

static bool is_mask_value(const struct expr *x) {
    return is_number(x) && x->value.real <= least_mask;
}

// `value` joins the scores, which are its operand on that side, to something else.
static bool match_join(struct graph *g, struct expr *value, int side, struct match *match,
                       int steps) {
    struct expr *const *operands = value->arguments + (value->op == OP_SELECT);
    struct expr *other = operands[1 - side];
    bool is_known = value->op == OP_ADD || (value->op == OP_SUBTRACT && side == 0) ||
                    (value->op == OP_SELECT && is_mask_value(other)) ||
                    (value->op == OP_MAX && is_number(other) && other->value.real < -1e30f);
    if (!is_known || !match_scores(g, operands[side], match, steps - 1))
        return false;
    if (value->op != OP_SELECT) {
        match->bias = expr_binary(g, value->op, match->bias, other);
        return true;
    }
    struct expr *hidden = expr_real(g, fminf(other->value.real, -FLT_MAX));
    match->bias = expr_select(g, value->arguments[0], side ? hidden : match->bias,
                              side ? match->bias : hidden);
    return true;
}

static bool match_scores(struct graph *g, struct expr *x, struct match *match, int steps) {
    double factor = 1;
    x = without_factors(g, x, &factor);
    struct expr *value = opened(g, x);
    if (!match_product(g, x, match) && (!steps || (!match_join(g, value, 0, match, steps) &&
                                                   !match_join(g, value, 1, match, steps))))
        return false;
    match->scale *= factor;
    if (match->bias != expr_real(g, 0))
        match->bias = FORMULA(g, "bias * factor", match->bias, factor);
    return true;
}

// Exporters replace the NaNs of a query that sees no key: where(p != p, 0, p).
static struct expr *without_guard(struct graph *g, struct expr *x, bool *is_guarded) {
    struct expr *value = opened(g, x);
    if (value->op != OP_SELECT || !is_number(value->arguments[1]) ||
        value->arguments[1]->value.real != 0)
        return original(g, x);
    struct expr *test = opened(g, value->arguments[0]), *kept = original(g, value->arguments[2]);
    *is_guarded = test->op == OP_UNEQUAL && original(g, test->arguments[0]) == kept &&
                  original(g, test->arguments[1]) == kept;
    return *is_guarded ? kept : x;
}

// The index of a load of a reduction or a softmax, moved to the key, if that is the axis it is
// over.
static bool runs_over_keys(struct graph *g, const struct expr *x, struct shape shape,
                           struct index *index) {
    const struct meaning *meaning = x->tensor->meaning;
    int axis = __builtin_ctz(meaning->axes);
    *index = with_position(index_of(x), axis, axes_of(g, shape).at[KEY]);
    for (int other = 0; other < x->count; other++)
        if (other != axis && depends_on(x->arguments[other], KEY))
            return false;
    return meaning->axes == 1u << axis && meaning->x->shape.size[axis] == shape.size[KEY];
}

// The z of exp(z) / sum(exp(z)), less anything that is subtracted from all of a query's alike.
static struct expr *spelled_scores(struct graph *g, struct expr *weights, struct shape shape) {
    struct expr *value = opened(g, weights);
    if (value->op != OP_DIVIDE && value->op != OP_MULTIPLY)
        return NULL;
    double power = value->op == OP_DIVIDE ? -1 : 1;
    struct expr *sum = original(g, without_powers(g, value->arguments[1], &power));
    struct expr *top = opened(g, value->arguments[0]);
    struct index index;
    if (power != -1 || !is_call_of(top, "exp") || !meaning_of(sum, MEANS_SUM) ||
        !runs_over_keys(g, sum, shape, &index) ||
        opened(g, load(g, sum->tensor->meaning->x, index)) != top)
        return NULL;
    struct expr *z = opened(g, top->arguments[0]);
    return z->op == OP_SUBTRACT && !depends_on(z->arguments[1], KEY) ? z->arguments[0]
                                                                     : top->arguments[0];
}

// The softmax's operand, if it runs along the keys.
static struct expr *scores_of(struct graph *g, struct expr *weights, struct shape shape) {
    const struct meaning *softmax = meaning_of(weights, MEANS_SOFTMAX);
    struct index index;
    if (!softmax)
        return spelled_scores(g, weights, shape);
    return runs_over_keys(g, weights, shape, &index) && load(g, weights->tensor, index) == weights
               ? load(g, softmax->x, index)
               : NULL;
}

// The index of the result's leading axes, of which the last counts the heads.
static struct index leading_index(struct graph *g, struct shape result, struct shape shape) {
    struct index axes = axes_of(g, shape), index = axes;
    struct expr *batch = axes.at[BATCH];
    if (result.rank > 2)
        index.at[result.rank - 3] = FORMULA(g, "head * members + member", axes.at[HEAD],
                                            shape.size[MEMBER], axes.at[MEMBER]);
    for (int axis = result.rank - 4; axis >= 0; axis--) {
        index.at[axis] = FORMULA(g, "batch % size", batch, result.size[axis]);
        batch = FORMULA(g, "batch / size", batch, result.size[axis]);
    }
    return index;
}

static bool match_with(struct graph *g, const struct tensor *y, int64_t members, int64_t depth,
                       struct match *match) {
    struct shape result = y->shape;
    int rank = result.rank;
    int64_t heads = rank > 2 ? result.size[rank - 3] : 1;
    int64_t batches =
        shape_elements(result) / heads / result.size[rank - 2] / result.size[rank - 1];
    *match = (struct match){.shape = SHAPE(batches, heads / members, members, result.size[rank - 2],
                                           y->meaning->x->shape.size[rank - 1], depth),
                            .value_depth = result.size[rank - 1]};
    struct index axes = axes_of(g, match->shape), lead = leading_index(g, result, match->shape);
    struct expr *weights = side_at(g, y->meaning->x, lead, axes.at[QUERY], axes.at[KEY]);
    struct expr *scores = scores_of(g, without_guard(g, weights, &match->is_guarded), match->shape);
    if (!scores || !match_scores(g, scores, match, MOST_STEPS))
        return false;
    match->q = without_factors(g, match->q, &match->scale);
    match->k = without_factors(g, match->k, &match->scale);
    match->v =
        original(g, side_at(g, y->meaning->y, lead,
                            channel_within(g, match->shape, match->value_depth), axes.at[KEY]));
    return !depends_on(match->k, MEMBER) && !depends_on(match->v, MEMBER) &&
           isnormal((float)match->scale);
}

// A first match finds the depth. Heads that share their keys and values are then found by trying
// each size of group.
static bool match_attention(struct graph *g, const struct tensor *y, struct match *match) {
    if (!match_with(g, y, 1, DEPTH_GRAIN, match))
        return false;
    int64_t heads = match->shape.size[HEAD];
    int64_t depth =
        divide_up(greatest_of(match->key_depth, match->value_depth), DEPTH_GRAIN) * DEPTH_GRAIN;
    for (int64_t members = least_of(heads, MOST_GROUP); members > 0; members--)
        if (heads % members == 0 && match_with(g, y, members, depth, match))
            return true;
    return false;
}

// Zeros past its depth change neither the scores nor the other channels.
static struct expr *padded(struct graph *g, struct expr *x, struct shape shape, int64_t depth) {
    return FORMULA(g, "channel < depth ? x : 0", axes_of(g, shape).at[CHANNEL], depth, x);
}

// The routine leaves the heads of a query side by side, as the next layer wants them, and the
// product becomes a view of that.
static struct strided redirect_result(struct graph *g, struct stage *stage, struct shape shape) {
    int64_t heads = shape.size[HEAD] * shape.size[MEMBER], depth = shape.size[CHANNEL];
    struct tensor *out =
        new_tensor(g, TYPE_F32, SHAPE(shape.size[BATCH], shape.size[QUERY], heads, depth));
    struct shape own = stage->domain;
    struct index axes = axes_of(g, own);
    struct expr *batch = expr_integer(g, 0);
    for (int axis = 0; axis < own.rank - 3; axis++)
        batch = FORMULA(g, "batch * size + at", batch, own.size[axis], axes.at[axis]);
    stage->value = load(g, out,
                        INDEX(batch, axes.at[own.rank - 2],
                              own.rank > 2 ? axes.at[own.rank - 3] : batch, axes.at[own.rank - 1]));
    stage->target->meaning = NULL;
    return (struct strided){out, 0,
                            SHAPE(shape.size[QUERY] * heads * depth, shape.size[MEMBER] * depth,
                                  depth, heads * depth, 0, 1)};
}

void recognise_attention(struct graph *g, struct stage *stage) {
    struct tensor *y = stage->target;
    struct match match;
    if (!y || !y->meaning || y->meaning->kind != MEANS_PRODUCT ||
        !shape_elements(y->meaning->x->shape) || !match_attention(g, y, &match) ||
        !can_attend(g, match.shape))
        return;
    struct shape shape = match.shape;
    struct attention_step *step = NEW(g, struct attention_step, 1);
    g->layer->type = "Attention";
    match.q = padded(g, match.q, shape, match.key_depth);
    match.k = padded(g, match.k, shape, match.key_depth);
    match.v = padded(g, match.v, shape, match.value_depth);
    *step = (struct attention_step){.shape = shape, .scale = match.scale};
    step->mask = prepare_mask(g, shape, match.bias, match.is_guarded);
    step->out = redirect_result(g, stage, shape);
    take_operands(g, step, match.q, match.k, match.v);
    add_call(g, has_few_queries(g, shape) ? few_queries_call(g, step) : attention_call(g, step));
}
