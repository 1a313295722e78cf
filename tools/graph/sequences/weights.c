// Rounds a linear layer's weights to int8, or to FP16 of the same range, with a step for each
// column. That waits until they are placed, and takes a block of columns at a time, so the model's
// own are never all in memory.
#include "isa/floats.h"
#include "tools/graph/sequences/layers.h"

#include <math.h>
#include <string.h>

enum { LEAST_EXPONENT = -126, NOT_FINITE_BITS = 0x7f800000 };
enum { BLOCK = 64, RELEASE_AFTER = 1 << 22 }; // columns; weights

// As in <epu/sequence/product.h>.
struct column {
    int32_t factor, exponent, bias, bias_exponent;
};

struct column_recipe {
    struct weights *weights;
    struct chain chain;
};

// Magnitudes order as their bits do, with NaN last, and the host can vectorise integers' maxima.
static int32_t greater_bits(int32_t peak, float x) {
    int32_t bits = (int32_t)(isa_f32_bits(x) & INT32_MAX);
    return bits > peak ? bits : peak;
}

// It is NaN if a weight is not finite.
static float step_for(int32_t peak) {
    return peak < NOT_FINITE_BITS ? isa_f32_value((uint32_t)peak) / INT8_MAX : NAN;
}

// It is 0 if the bytes are to stay 0.
static double inverse_step_for(int32_t peak) {
    return peak && peak < NOT_FINITE_BITS ? INT8_MAX / (double)isa_f32_value((uint32_t)peak) : 0;
}

static int8_t rounded(float weight, double inverse) {
    return (int8_t)((int)(weight * inverse + 128.5) - 128);
}

static int32_t peak_of(const float *reals, int64_t count) {
    int32_t peak = 0;
    for (int64_t k = 0; k < count; k++)
        peak = greater_bits(peak, reals[k]);
    return peak;
}

float round_to_bytes(const float *reals, int64_t count, int8_t *restrict to) {
    int32_t peak = peak_of(reals, count);
    double inverse = inverse_step_for(peak);
    if (inverse > 0)
        for (int64_t k = 0; k < count; k++)
            to[k] = rounded(reals[k], inverse);
    return step_for(peak);
}

static float *read_column(struct graph *g, const struct weights *weights, int64_t column,
                          float *reals) {
    const struct strided *from = &weights->source;
    int64_t depth = weights->depth, start = from->start + column * from->steps.size[0];
    int64_t run = from->steps.size[1] == 1 ? depth : 1;
    for (int64_t k = 0; k < depth; k += run)
        read_reals(g, from->tensor, start + k * from->steps.size[1], run, reals + k);
    return reals;
}

// ONNX's weights are usually transposed, so that a block of columns lies side by side.
static void round_block(struct graph *g, struct weights *weights, int64_t first, float *reals,
                        int8_t *restrict to) {
    const struct strided *from = &weights->source;
    int64_t depth = weights->depth;
    int32_t peaks[BLOCK] = {0};
    double inverses[BLOCK];
    for (int64_t k = 0; k < depth; k++)
        read_reals(g, from->tensor, from->start + first + k * from->steps.size[1], BLOCK,
                   reals + k * BLOCK);
    for (int64_t k = 0; k < depth; k++)
        for (int i = 0; i < BLOCK; i++)
            peaks[i] = greater_bits(peaks[i], reals[k * BLOCK + i]);
    for (int i = 0; i < BLOCK; i++) {
        weights->steps[first + i] = step_for(peaks[i]);
        inverses[i] = inverse_step_for(peaks[i]);
    }
    for (int64_t top = 0; top < depth; top += BLOCK) {
        int64_t end = least_of(top + BLOCK, depth);
        for (int i = 0; i < BLOCK; i++)
            if (inverses[i] > 0)
                for (int64_t k = top; k < end; k++)
                    to[i * depth + k] = rounded(reals[k * BLOCK + i], inverses[i]);
    }
}

static int32_t sum_of_magnitudes(const int8_t *column, int64_t depth) {
    int32_t sum = 0;
    for (int64_t k = 0; k < depth; k++)
        sum += column[k] < 0 ? -column[k] : column[k];
    return sum;
}

static void fill_weights(struct graph *g, void *recipe, void *data) {
    struct weights *weights = recipe;
    int64_t depth = weights->depth, columns = weights->columns, unreleased = 0;
    float *reals = isa_pool_array(g->pool, float, BLOCK *(size_t)depth);
    weights->steps = NEW(g, float, (size_t)columns);
    for (int64_t first = 0, count; first < columns; first += count) {
        int8_t *to = (int8_t *)data + first * depth;
        count = weights->source.steps.size[0] == 1 && first + BLOCK <= columns ? BLOCK : 1;
        if (count == BLOCK)
            round_block(g, weights, first, reals, to);
        else
            weights->steps[first] =
                round_to_bytes(read_column(g, weights, first, reals), depth, to);
        for (int64_t i = 0; i < count; i++)
            weights->greatest_sum =
                greatest_of(weights->greatest_sum, sum_of_magnitudes(to + i * depth, depth));
        // Transposed, every block reads from most of the pages.
        if (weights->source.steps.size[1] == 1 && (unreleased += depth) > RELEASE_AFTER) {
            release_pages(weights->source.tensor);
            unreleased = 0;
        }
    }
    forget_data(g, weights->source.tensor);
    isa_pool_release(g->pool, reals);
}

static void fill_halves(struct graph *g, void *recipe, void *data) {
    static const double most_rise = 1.002; // of a sum, as both its sides are rounded to FP16
    struct weights *weights = recipe;
    int64_t depth = weights->depth;
    float *reals = isa_pool_array(g->pool, float, (size_t)depth);
    weights->steps = NEW(g, float, (size_t)weights->columns);
    for (int64_t column = 0; column < weights->columns; column++) {
        int32_t peak = peak_of(read_column(g, weights, column, reals), depth);
        double inverse = inverse_step_for(peak), sum = 0;
        for (int64_t k = 0; k < depth; k++) {
            reals[k] = inverse > 0 ? (float)(reals[k] * inverse) : 0;
            sum += fabsf(reals[k]);
        }
        store_reals(TYPE_F16, data, column * depth, depth, reals);
        weights->steps[column] = step_for(peak);
        weights->greatest_sum = greatest_of(weights->greatest_sum, (int64_t)ceil(sum * most_rise));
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
    weights->rounded = multiplies_halves(g)
                           ? filled_later(g, TYPE_F16, shape, fill_halves, weights)
                           : filled_later(g, TYPE_I8, shape, fill_weights, weights);
    return weights;
}

static const float *known_steps(struct graph *g, const struct weights *weights) {
    if (!weights->steps)
        fold(g, weights->rounded);
    return weights->steps;
}

static void fill_steps(struct graph *g, void *recipe, void *data) {
    const struct weights *weights = recipe;
    memcpy(data, known_steps(g, weights), (size_t)weights->columns * sizeof *weights->steps);
}

struct tensor *steps_of(struct graph *g, struct weights *weights) {
    void **memo = memo_of(g, weights->rounded, NULL, NULL, weights);
    if (!*memo)
        *memo = filled_later(g, TYPE_F32, SHAPE(weights->columns), fill_steps, weights);
    return *memo;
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

static void fill_columns(struct graph *g, void *recipe, void *data) {
    const struct column_recipe *from = recipe;
    const float *steps = known_steps(g, from->weights);
    float *scales = column_values(g, &from->chain, from->chain.scale);
    float *biases = column_values(g, &from->chain, from->chain.offset);
    for (int64_t i = 0; i < from->weights->columns; i++)
        ((struct column *)data)[i] = column_of((double)steps[i] * scales[i], biases[i]);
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
