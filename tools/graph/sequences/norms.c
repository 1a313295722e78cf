// LayerNorm and RMSNorm: d x (the mean of d x d, plus epsilon) ^ -1/2, along the last axes. It is a
// LayerNorm if d is some x less the mean of x.
#include "tools/graph/sequences/layers.h"

#include <math.h>
#include <string.h>

enum { LONGEST_ROW = 1 << 14 };

// mean = the sum of `terms` over a row, times `share`, plus `epsilon`
struct mean {
    struct expr *sum;
    double share, epsilon;
};

static struct mean mean_of(struct graph *g, struct expr *x) {
    struct mean mean = {.share = 1};
    struct expr *value = opened(g, x);
    for (int side = 0; value->op == OP_ADD && side < 2; side++)
        if (is_number(value->arguments[side])) {
            mean.epsilon = value->arguments[side]->value.real;
            x = value->arguments[1 - side];
        }
    x = without_factors(g, x, &mean.share);
    mean.sum = meaning_of(x, MEANS_SUM) ? x : NULL;
    return mean;
}

// 0 unless the sum is over its terms' last axes.
static int64_t length_of(const struct expr *sum) {
    const struct meaning *meaning = sum->tensor->meaning;
    struct shape shape = meaning->x->shape;
    int64_t length = shape_elements(without_axes(shape, ~meaning->axes)), trailing = 1;
    for (int axis = shape.rank - 1; axis >= 0 && trailing < length; axis--) {
        if (!(meaning->axes >> axis & 1) && shape.size[axis] > 1)
            return 0;
        trailing *= shape.size[axis];
    }
    return length;
}

// The term at each row and column, if that is the mean of each row. Otherwise NULL.
static struct expr *terms_of(struct graph *g, struct mean mean, struct shape shape) {
    struct index axes = axes_of(g, shape);
    if (!mean.sum || length_of(mean.sum) != shape.size[1] ||
        fabs(mean.share * (double)shape.size[1] - 1) > 1e-6 || offset_of(g, mean.sum) != axes.at[0])
        return NULL;
    return element_at(g, mean.sum->tensor->meaning->x,
                      FORMULA(g, "row * length + column", axes.at[0], shape.size[1], axes.at[1]));
}

// The mean under the root, if `value` is its operand on that side times the mean's inverse root.
static struct mean divisor_of(struct graph *g, struct expr *value, int side) {
    if (value->op != OP_MULTIPLY && (value->op != OP_DIVIDE || side))
        return (struct mean){0};
    double power = value->op == OP_DIVIDE ? -1 : 1;
    struct expr *base = without_powers(g, value->arguments[1 - side], &power);
    return power == -0.5 ? mean_of(g, base) : (struct mean){0};
}

static bool is_square_of(struct graph *g, struct expr *square, struct expr *x) {
    square = opened(g, square);
    return square->op == OP_MULTIPLY && opened(g, square->arguments[0]) == opened(g, x) &&
           opened(g, square->arguments[1]) == opened(g, x);
}

// The x of x - mean(x), or NULL.
static struct expr *centred_from(struct graph *g, struct expr *distance, struct shape shape) {
    distance = opened(g, distance);
    if (distance->op != OP_SUBTRACT)
        return NULL;
    struct mean mean = mean_of(g, distance->arguments[1]);
    struct expr *terms = terms_of(g, mean, shape), *x = original(g, distance->arguments[0]);
    return terms && mean.epsilon == 0 && original(g, terms) == x ? x : NULL;
}

// Stores the values as integers below 2^29, and returns their exponent.
static int32_t store_terms(struct graph *g, const struct chain *chain, struct expr *x,
                           int32_t *to) {
    float *values = column_values(g, chain, x), peak = 0x1p-98f;
    for (int64_t i = 0; i < chain->shape.size[1]; i++)
        peak = fmaxf(peak, fabsf(values[i]));
    int exponent = ilogbf(peak) - 28;
    for (int64_t i = 0; i < chain->shape.size[1]; i++)
        to[i] = (int32_t)lrint(ldexp(values[i], -exponent));
    isa_pool_release(g->pool, values);
    return exponent;
}

static struct tensor *terms_tensor(struct graph *g, const struct chain *chain) {
    int64_t length = chain->shape.size[1];
    int32_t *terms = NEW(g, int32_t, 2 * (size_t)length + 2);
    terms[2 * length] = store_terms(g, chain, chain->scale, terms);
    terms[2 * length + 1] = store_terms(g, chain, chain->offset, terms + length);
    return constant_tensor(g, TYPE_I32, SHAPE(2 * length + 2), terms);
}

// Takes in a Mul or an Add with a row that lies in memory, and returns that row.
static struct strided follow_row(struct graph *g, struct chain *chain, enum op op) {
    struct expr *x = next_column_operand(g, chain, op);
    struct strided row;
    if (!x || !find_strides(g, x, chain->shape, &row) || row.steps.size[1] != 1)
        return (struct strided){0};
    row.tensor->is_pinned = true;
    take_stage(g, chain, chain->result->readers.items[0]);
    return row;
}

static bool is_everywhere(struct graph *g, const struct chain *chain, struct expr *x, float value) {
    float *values = column_values(g, chain, x);
    int64_t column = 0;
    while (column < chain->shape.size[1] && values[column] == value)
        column++;
    isa_pool_release(g->pool, values);
    return column == chain->shape.size[1];
}

// An adaptive norm has no terms of its own, and the model computes them.
static void follow_terms(struct graph *g, struct chain *chain, struct rows_step *step) {
    if (is_everywhere(g, chain, chain->scale, 1) && is_everywhere(g, chain, chain->offset, 0))
        step->gains = follow_row(g, chain, OP_MULTIPLY);
    if (step->gains.tensor)
        step->offsets = follow_row(g, chain, OP_ADD);
    else
        step->terms = terms_tensor(g, chain);
}

static void add_norm(struct graph *g, struct tensor *y, struct expr *distance, struct shape shape,
                     double epsilon) {
    struct expr *x = centred_from(g, distance, shape);
    if (!strstr(g->layer->type, "Normalization"))
        g->layer->type = x ? "LayerNormalization" : "RMSNormalization";
    struct chain chain = follow_affine_stages(g, y, shape.size[1]);
    struct rows_step *step = NEW(g, struct rows_step, 1);
    *step = (struct rows_step){shape.size[0], shape.size[1], as_rows(g, x ? x : distance, shape),
                               .centres = x != NULL, .epsilon = (float)epsilon};
    follow_terms(g, &chain, step);
    step->normalised = chain.result;
    become_call(g, chain.result->stages.items[0], rows_call(g, step));
}

// The first look finds the length of a row, and the second is in terms of rows and columns.
static bool recognise_side(struct graph *g, struct stage *stage, int side) {
    struct tensor *y = stage->target;
    struct mean mean = divisor_of(g, stage->value, side);
    int64_t length = mean.sum ? length_of(mean.sum) : 0, count = shape_elements(y->shape);
    if (!is_row_major(y) || length < 2 || length > LONGEST_ROW || count % length ||
        !can_take_rows(g, length, true))
        return false;
    struct shape shape = SHAPE(count / length, length);
    struct index axes = axes_of(g, shape);
    struct index index =
        index_at(g, y, FORMULA(g, "row * length + column", axes.at[0], length, axes.at[1]));
    struct expr *value = expr_substitute(g, stage->value, VARIABLE_AXIS, &index);
    mean = divisor_of(g, value, side);
    struct expr *squares = terms_of(g, mean, shape);
    if (!squares || !(mean.epsilon >= 0) || !isfinite(mean.epsilon) ||
        !is_square_of(g, squares, value->arguments[side]))
        return false;
    add_norm(g, y, value->arguments[side], shape, mean.epsilon);
    return true;
}

void recognise_norm(struct graph *g, struct stage *stage) {
    if (stage->target && stage->target->type == TYPE_F32 && elementwise_stage(stage->target) &&
        !recognise_side(g, stage, 0))
        recognise_side(g, stage, 1);
}
