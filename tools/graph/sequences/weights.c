// Rounds a linear layer's weights to int8, with a step for each column. That waits until they are
// placed, so that only one layer's are in memory beside the binary's.
#include "tools/graph/sequences/layers.h"

#include <math.h>

enum { LEAST_EXPONENT = -126, NOT_FINITE = 10000, COLUMNS_AT_ONCE = 16 };

// As in <epu/sequence/product.h>.
struct column {
    int32_t factor, exponent, bias, bias_exponent;
};

struct column_recipe {
    struct weights *weights;
    struct chain chain;
};

// ONNX's weights are usually transposed, so neighbouring columns are read together.
static void read_columns(const struct weights *weights, int64_t first, int64_t count, float *to) {
    const struct strided *from = &weights->source;
    for (int64_t k = 0; k < weights->depth; k++)
        for (int64_t i = 0; i < count; i++) {
            int64_t at = from->start + (first + i) * from->steps.size[0] + k * from->steps.size[1];
            to[i * weights->depth + k] =
                read_element(from->tensor->type, from->tensor->data, at).real;
        }
}

// Returns the step, which is not finite if a weight is not.
static float round_column(struct weights *weights, const float *reals, int8_t *to) {
    float peak = 0, check = 0;
    for (int64_t k = 0; k < weights->depth; k++) {
        peak = fabsf(reals[k]) > peak ? fabsf(reals[k]) : peak;
        check += reals[k] * 0;
    }
    if (check != 0 || peak == 0)
        return check;
    double inverse = INT8_MAX / (double)peak;
    int64_t sum = 0;
    for (int64_t k = 0; k < weights->depth; k++) {
        to[k] = (int8_t)((int)(reals[k] * inverse + 128.5) - 128);
        sum += to[k] < 0 ? -to[k] : to[k];
    }
    weights->greatest_sum = greatest_of(weights->greatest_sum, sum);
    return peak / INT8_MAX;
}

static void fill_weights(struct graph *g, void *recipe, void *data) {
    struct weights *weights = recipe;
    float *reals = isa_pool_array(g->pool, float, COLUMNS_AT_ONCE *(size_t)weights->depth);
    weights->steps = NEW(g, float, (size_t)weights->columns);
    fold(g, weights->source.tensor);
    for (int64_t first = 0; first < weights->columns; first += COLUMNS_AT_ONCE) {
        int64_t count = least_of(COLUMNS_AT_ONCE, weights->columns - first);
        read_columns(weights, first, count, reals);
        for (int64_t i = 0; i < count; i++)
            weights->steps[first + i] = round_column(weights, reals + i * weights->depth,
                                                     (int8_t *)data + (first + i) * weights->depth);
    }
    forget_data(g, weights->source.tensor);
    isa_pool_release(g->pool, reals);
}

static struct tensor *filled_later(struct graph *g, enum type type, struct shape shape,
                                   void (*fill)(struct graph *g, void *recipe, void *data),
                                   void *recipe) {
    struct tensor *x = constant_tensor(g, type, shape, NULL);
    x->fill = fill;
    x->recipe = recipe;
    return x;
}

struct weights *round_weights(struct graph *g, struct expr *x, struct shape shape) {
    void **memo =
        memo_of(g, x->tensor, x, expr_integer(g, shape.size[0]), expr_integer(g, shape.size[1]));
    if (*memo)
        return *memo;
    struct weights *weights = *memo = NEW(g, struct weights, 1);
    *weights = (struct weights){.columns = shape.size[0], .depth = shape.size[1]};
    if (!find_strides(g, x, shape, &weights->source))
        weights->source = as_rows(g, x, shape);
    weights->rounded =
        filled_later(g, TYPE_I8, SHAPE(shape.size[0], shape.size[1]), fill_weights, weights);
    return weights;
}

static struct column column_of(double scale, float bias) {
    struct column column = {.bias_exponent = LEAST_EXPONENT};
    if (bias != 0)
        column.bias_exponent = (int32_t)greatest_of(ilogbf(bias) - 29, LEAST_EXPONENT);
    column.bias = (int32_t)lrint(ldexp(bias, -column.bias_exponent));
    if (scale == 0 || !isfinite(scale)) {
        column.exponent = scale == 0 ? -NOT_FINITE / 2 : NOT_FINITE;
        return column;
    }
    column.factor = (int32_t)ldexp(scale, 30 - ilogb(scale));
    column.exponent = ilogb(scale) - 30 + 63 - column.bias_exponent;
    return column;
}

// A call lists its weights first, so their steps are known by now.
static void fill_columns(struct graph *g, void *recipe, void *data) {
    const struct column_recipe *from = recipe;
    float *scales = column_values(g, &from->chain, from->chain.scale);
    float *biases = column_values(g, &from->chain, from->chain.offset);
    for (int64_t i = 0; i < from->weights->columns; i++)
        ((struct column *)data)[i] =
            column_of((double)from->weights->steps[i] * scales[i], biases[i]);
    isa_pool_release(g->pool, scales);
    isa_pool_release(g->pool, biases);
}

struct tensor *describe_columns(struct graph *g, struct weights *weights, struct chain chain) {
    void **memo = memo_of(g, weights->rounded, chain.scale, chain.offset, NULL);
    if (*memo)
        return *memo;
    struct column_recipe *recipe = NEW(g, struct column_recipe, 1);
    *recipe = (struct column_recipe){weights, chain};
    return *memo = filled_later(g, TYPE_I32, SHAPE(weights->columns, 4), fill_columns, recipe);
}
