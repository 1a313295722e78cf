// Turns what is added to attention's scores into what its routines take: a bias for each logit, and
// for each query the range of keys outside which all are hidden. Ordinary stages compute both, once
// for all the layers that share a mask, or while compiling if it is constant. They also find
// whether the ranges say it all, as for a causal mask, or one row of biases does, as for padding.
#include "tools/graph/sequences/layers.h"

#include <math.h>

enum { LOGIT_LIMIT = 1 << 29 }; // a key whose bias is below minus this is hidden
enum { NO_BIASES, SHARED_BIASES, OWN_BIASES };
static const unsigned query_axes = 1u << MEMBER | 1u << QUERY, all_axes = (1u << CHANNEL) - 1;
static const double logits_in_a_unit = 256 / M_LN2;

static struct shape shape_of_mask(struct shape shape, const struct expr *bias) {
    shape.rank = KEY + 1;
    for (int axis = 0; axis < KEY; axis++)
        if (!(bias->variables >> (VARIABLE_AXIS + axis) & 1))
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

static struct tensor *records_of(struct graph *g, struct shape shape, struct expr *flag,
                                 struct expr *first, struct expr *end) {
    shape.size[KEY] = RANGE_WORDS;
    return define_pinned(g, TYPE_I32, shape,
                         FORMULA(g, "word == 0 ? flag : word == 1 ? first : end",
                                 axes_of(g, shape).at[KEY], flag, first, end));
}

static struct expr *word_of(struct graph *g, struct tensor *records, int word) {
    return load(g, records, with_position(axes_of(g, records->shape), KEY, expr_integer(g, word)));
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
    return records_of(g, shape, has_result, FORMULA(g, "end ? first : 0", end, first),
                      FORMULA(g, "end ? end : has_result ? keys : 1", end, has_result, keys));
}

static struct tensor *extents_of(struct graph *g, struct shape shape, struct tensor *logits,
                                 struct tensor *shared, struct tensor *ranges) {
    struct index axes = axes_of(g, shape);
    struct expr *first = word_of(g, ranges, 1), *end = word_of(g, ranges, 2);
    struct expr *counts = FORMULA(g, "has_result && key >= first && key < end",
                                  word_of(g, ranges, 0), axes.at[KEY], first, end);
    struct expr *need =
        FORMULA(g, "counts * (logit != common ? own : (logit != 0) * shared)", counts,
                load(g, logits, axes), load(g, shared, axes), OWN_BIASES, SHARED_BIASES);
    struct tensor *kind = reduced(g, OP_MAX, shape, need, all_axes);
    shape.size[KEY] = 1;
    struct tensor *least = reduced(g, OP_MIN, shape, first, query_axes);
    return records_of(g, least->shape, element(g, kind), element(g, least),
                      element(g, reduced(g, OP_MAX, shape, end, query_axes)));
}

struct strided rows_of_heads(struct tensor *x) {
    struct strided rows = {x, 0, {.rank = KEY + 1}};
    for (int64_t axis = KEY, step = 1; axis >= 0; step *= x->shape.size[axis--])
        rows.steps.size[axis] = x->shape.size[axis] > 1 ? step : 0;
    return rows;
}

static void drop(struct graph *g, struct strided *x) {
    if (x->tensor)
        forget_data(g, x->tensor);
    x->tensor = NULL;
}

static void drop_what_says_nothing(struct graph *g, struct mask *mask, int64_t keys) {
    const int32_t *range = fold(g, mask->ranges.tensor), *extent = fold(g, mask->extents.tensor);
    bool has_ranges = false;
    for (int64_t at = 0; at < shape_elements(mask->ranges.tensor->shape); at += RANGE_WORDS)
        has_ranges |= !range[at] || range[at + 1] != 0 || range[at + 2] != keys;
    if (extent[0] != OWN_BIASES)
        drop(g, &mask->biases);
    if (extent[0] == NO_BIASES)
        drop(g, &mask->shared);
    if (extent[0] == NO_BIASES && !has_ranges)
        *mask = (struct mask){0};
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
    struct tensor *ranges = ranges_of(g, shape, logits, bias, is_guarded), *shared = logits;
    if (shape.size[MEMBER] * shape.size[QUERY] > 1) {
        shared = pinned(g, reduced(g, OP_MAX, logits->shape, element(g, logits), query_axes));
        mask->biases = rows_of_heads(logits);
    }
    mask->extents = rows_of_heads(extents_of(g, shape, logits, shared, ranges));
    mask->ranges = rows_of_heads(ranges);
    mask->shared = rows_of_heads(shared);
    if (logits->is_constant)
        drop_what_says_nothing(g, mask, shape.size[KEY]);
    return *mask;
}
