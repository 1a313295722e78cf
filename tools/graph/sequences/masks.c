// Turns what is added to attention's scores into what its routine takes: a bias for each logit, and
// for each query the range of keys outside which all are hidden. Ordinary stages compute both, once
// for all the layers that share a mask, or while compiling if it is constant. A constant mask that
// the ranges say all about, such as a causal one, needs no biases.
#include "tools/graph/sequences/layers.h"

#include <math.h>

enum { LOGIT_LIMIT = 1 << 29 }; // a key whose bias is below minus this is hidden
static const double logits_in_a_unit = 256 / M_LN2;

static bool depends_on(const struct expr *x, unsigned axes) {
    return x->variables >> VARIABLE_AXIS & axes;
}

// The routine numbers a head's queries across its members, so it has rows for both or for neither.
static struct shape shape_of_mask(struct shape shape, const struct expr *bias) {
    shape.rank = KEY + 1;
    for (int axis = 0; axis < KEY; axis++)
        if (!depends_on(bias, axis < MEMBER ? 1u << axis : 1u << MEMBER | 1u << QUERY))
            shape.size[axis] = 1;
    return shape;
}

static struct tensor *logits_of(struct graph *g, struct shape shape, struct expr *bias) {
    struct shape padded = with_size(g, shape, KEY, padded_keys(shape.size[KEY]));
    struct index key = {0};
    key.at[KEY] = FORMULA(g, "min(key, last)", axes_of(g, padded).at[KEY], shape.size[KEY] - 1);
    return define_pinned(g, TYPE_I32, padded,
                         FORMULA(g, "min(nearest(bias * unit), limit)",
                                 expr_substitute(g, bias, VARIABLE_AXIS, &key), logits_in_a_unit,
                                 LOGIT_LIMIT));
}

static struct expr *over_keys(struct graph *g, enum op op, struct shape shape, struct expr *value) {
    return element(g, reduced(g, op, shape, value, 1u << KEY));
}

// A query that sees no key has them all, unless it is to give 0.
static struct tensor *ranges_of(struct graph *g, struct shape shape, struct tensor *logits,
                                struct expr *bias, bool is_guarded) {
    struct index axes = axes_of(g, shape);
    int64_t keys = shape.size[KEY];
    struct expr *is_seen = FORMULA(g, "logit > -limit", load(g, logits, axes), LOGIT_LIMIT);
    struct expr *first =
        over_keys(g, OP_MIN, shape, FORMULA(g, "seen ? key : keys", is_seen, axes.at[KEY], keys));
    struct expr *end =
        over_keys(g, OP_MAX, shape, FORMULA(g, "seen ? key + 1 : 0", is_seen, axes.at[KEY]));
    struct expr *has_result =
        is_guarded ? over_keys(g, OP_MAX, shape, FORMULA(g, "bits(bias) != bits(-inf)", bias))
                   : expr_integer(g, 1);
    struct shape ends = with_size(g, shape, KEY, 2);
    return define_pinned(g, TYPE_I32, ends,
                         FORMULA(g, "end ? (is_end ? end : first) : is_end * has_result * keys",
                                 end, axes_of(g, ends).at[KEY], first, has_result, keys));
}

static struct strided rows_of(struct tensor *x) {
    struct strided rows = {x, 0, {.rank = KEY + 1}};
    for (int64_t axis = KEY, step = 1; axis >= 0; step *= x->shape.size[axis--])
        rows.steps.size[axis] = x->shape.size[axis] > 1 ? step : 0;
    return rows;
}

static void drop_what_says_nothing(struct graph *g, struct mask *mask, int64_t keys) {
    struct tensor *ranges = mask->ranges.tensor, *biases = mask->biases.tensor;
    const int32_t *ends = fold(g, ranges), *logits = fold(g, biases);
    bool has_ranges = false, has_biases = false;
    for (int64_t row = 0; row < shape_elements(ranges->shape) / 2; row++, ends += 2) {
        has_ranges |= ends[0] != 0 || ends[1] != keys;
        for (int64_t key = ends[0]; key < ends[1]; key++)
            has_biases |= logits[row * padded_keys(keys) + key] != 0;
    }
    if (!has_biases)
        forget_data(g, biases);
    mask->biases.tensor = has_biases ? biases : NULL;
    mask->ranges.tensor = has_ranges ? ranges : NULL;
}

struct mask prepare_mask(struct graph *g, struct shape shape, struct expr *bias, bool is_guarded) {
    if (is_number(bias) && fabsf(bias->value.real) < 1e4f)
        return (struct mask){0};
    shape = shape_of_mask(shape, bias);
    struct index axes = axes_of(g, shape);
    struct expr *sizes = FORMULA(g, "member + query + key + guarded", axes.at[MEMBER],
                                 axes.at[QUERY], axes.at[KEY], (int)is_guarded);
    void **memo = memo_of(g, g->arguments.items[0], bias, sizes, NULL);
    if (*memo)
        return *(struct mask *)*memo;
    struct mask *mask = *memo = NEW(g, struct mask, 1);
    struct tensor *logits = logits_of(g, shape, bias);
    *mask = (struct mask){rows_of(ranges_of(g, shape, logits, bias, is_guarded)), rows_of(logits)};
    if (logits->is_constant)
        drop_what_says_nothing(g, mask, shape.size[KEY]);
    return *mask;
}
