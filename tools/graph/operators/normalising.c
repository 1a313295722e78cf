// Softmax and the normalisations.
#include "tools/graph/operators/node.h"

static unsigned axes_from(int first, int rank) {
    return ((1u << rank) - 1) & ~((1u << first) - 1);
}

static struct expr *below_peak(struct graph *g, struct tensor *x, unsigned axes) {
    struct tensor *peak = reduced(g, OP_MAX, x->shape, element(g, x), axes);
    return FORMULA(g, "x - peak", element(g, x), element_in(g, peak, x->shape));
}

// Works `formula` out once for each element of `x`, and broadcasts it to `shape`.
static struct expr *shared(struct graph *g, const char *formula, struct tensor *x,
                           struct shape shape, float epsilon) {
    return element_in(g, define(g, TYPE_F32, x->shape, FORMULA(g, formula, element(g, x), epsilon)),
                      shape);
}

static struct tensor *softmax(struct graph *g, struct tensor *x, int axis) {
    struct tensor *powers =
        define(g, TYPE_F32, x->shape, FORMULA(g, "exp(x)", below_peak(g, x, 1u << axis)));
    struct tensor *sum = reduced(g, OP_ADD, x->shape, element(g, powers), 1u << axis);
    struct tensor *shares = define(
        g, x->type, x->shape,
        FORMULA(g, "power * share", element(g, powers), shared(g, "1 / sum", sum, x->shape, 0)));
    give_meaning(g, shares, (struct meaning){MEANS_SOFTMAX, x, .axes = 1u << axis});
    return shares;
}

struct tensor *log_softmax(struct graph *g, struct tensor *x, int axis) {
    struct expr *below = below_peak(g, x, 1u << axis);
    struct tensor *sum = reduced(g, OP_ADD, x->shape, FORMULA(g, "exp(x)", below), 1u << axis);
    return define(g, x->type, x->shape,
                  FORMULA(g, "below - level", below, shared(g, "log(sum)", sum, x->shape, 0)));
}

static struct tensor *hardmax(struct graph *g, struct tensor *x, int axis) {
    struct tensor *best = position_of_extreme(g, x, axis, OP_MAX, false);
    return define(
        g, x->type, x->shape,
        FORMULA(g, "at == best", axes_of(g, x->shape).at[axis], element_in(g, best, x->shape)));
}

// Before opset 13 they work on all axes from `axis` on, as one.
static void lower_softmax(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0), *rows = x;
    int axis = axis_attribute(node, node->opset < 13 ? 1 : -1, x->shape.rank);
    if (node->opset < 13) {
        unsigned inner = axes_from(axis, x->shape.rank);
        rows = reshaped(g, x,
                        with_new_axis(g, without_axes(x->shape, inner), axis,
                                      shape_elements(without_axes(x->shape, ~inner))));
    }
    rows = is_operator(node, "Softmax")      ? softmax(g, rows, axis)
           : is_operator(node, "LogSoftmax") ? log_softmax(g, rows, axis)
                                             : hardmax(g, rows, axis);
    set_output(node, 0, reshaped(g, rows, x->shape));
}

struct moments {
    struct tensor *mean, *deviations, *variance;
};

static struct moments moments_of(struct graph *g, struct tensor *x, unsigned axes) {
    struct moments moments = {.mean = mean_over(g, x->shape, element(g, x), axes)};
    moments.deviations =
        define(g, TYPE_F32, x->shape,
               FORMULA(g, "x - mean", element(g, x), element_in(g, moments.mean, x->shape)));
    moments.variance =
        mean_over(g, x->shape, FORMULA(g, "x * x", element(g, moments.deviations)), axes);
    return moments;
}

static struct tensor *inverse_spread(struct node *node, struct tensor *variance) {
    struct graph *g = node->g;
    return define(g, TYPE_F32, variance->shape,
                  FORMULA(g, "1 / sqrt(variance + epsilon)", element(g, variance),
                          real_attribute(node, "epsilon", 1e-5f)));
}

static struct tensor *standardised(struct graph *g, struct tensor *deviations,
                                   struct tensor *inverse) {
    struct shape shape = deviations->shape;
    return define(g, TYPE_F32, shape,
                  FORMULA(g, "x * inverse", element(g, deviations), element_in(g, inverse, shape)));
}

// `bias` may be NULL.
static struct tensor *scaled(struct graph *g, enum type type, struct tensor *x,
                             struct tensor *scale, struct tensor *bias) {
    return define(g, type, x->shape,
                  FORMULA(g, "x * scale + bias", element(g, x), element_in(g, scale, x->shape),
                          bias ? element_in(g, bias, x->shape) : expr_real(g, 0)));
}

static void lower_layer_normalization(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    find_attribute(node, "stash_type"); // the statistics are always FP32
    struct moments moments =
        moments_of(g, x, axes_from(axis_attribute(node, -1, x->shape.rank), x->shape.rank));
    struct tensor *inverse = inverse_spread(node, moments.variance);
    set_output(node, 0,
               scaled(g, x->type, standardised(g, moments.deviations, inverse), input(node, 1),
                      optional_input(node, 2)));
    set_output(node, 1, moments.mean);
    set_output(node, 2, inverse);
}

static struct tensor *by_channel(struct node *node, size_t index, struct shape shape) {
    return along_axis(node->g, real_input(node, index), shape, 1);
}

static struct tensor *standardised_from(struct node *node, struct tensor *x, int first) {
    struct moments moments = moments_of(node->g, x, axes_from(first, x->shape.rank));
    return standardised(node->g, moments.deviations, inverse_spread(node, moments.variance));
}

static void lower_instance_normalization(struct node *node) {
    struct tensor *x = real_input(node, 0);
    require_rank(node->g, x, 2, MAX_RANK);
    set_output(node, 0,
               scaled(node->g, x->type, standardised_from(node, x, 2),
                      by_channel(node, 1, x->shape), by_channel(node, 2, x->shape)));
}

// Before opset 21 the scale and bias are for each group, and not for each channel.
static void lower_group_normalization(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    int64_t groups = required_integer(node, "num_groups");
    require_rank(g, x, 2, MAX_RANK);
    REQUIRE(g, groups > 0, "it has no groups");
    find_attribute(node, "stash_type");
    struct shape grouped =
        with_new_axis(g, with_size(g, x->shape, 1, x->shape.size[1] / groups), 1, groups);
    struct tensor *y = standardised_from(node, reshaped(g, x, grouped), 2);
    if (node->opset >= 21)
        y = reshaped(g, y, x->shape);
    y = scaled(g, x->type, y, by_channel(node, 1, y->shape), by_channel(node, 2, y->shape));
    set_output(node, 0, reshaped(g, y, x->shape));
}

static struct tensor *running_average(struct node *node, size_t index, struct tensor *current) {
    struct graph *g = node->g;
    struct tensor *old = input(node, index);
    return define(g, old->type, old->shape,
                  FORMULA(g, "old * momentum + current * (1 - momentum)", element(g, old),
                          real_attribute(node, "momentum", 0.9f),
                          element(g, reshaped(g, current, old->shape))));
}

static void lower_batch_normalization(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    struct tensor *mean = by_channel(node, 3, x->shape), *variance = by_channel(node, 4, x->shape);
    require_rank(g, x, 2, MAX_RANK);
    REQUIRE(g, integer_attribute(node, "spatial", 1) && integer_attribute(node, "is_test", 1),
            "`spatial` and `is_test` must be 1");
    find_attribute(node, "momentum");
    if (integer_attribute(node, "training_mode", 0)) {
        struct moments moments = moments_of(g, x, axes_from(0, x->shape.rank) & ~2u);
        set_output(node, 1, running_average(node, 3, mean = moments.mean));
        set_output(node, 2, running_average(node, 4, variance = moments.variance));
    }
    struct shape channels = with_size(g, mean->shape, 1, x->shape.size[1]);
    struct tensor *factor =
        define(g, TYPE_F32, channels,
               FORMULA(g, "scale * inverse", element_in(g, by_channel(node, 1, x->shape), channels),
                       element_in(g, inverse_spread(node, variance), channels)));
    struct tensor *shift = define(g, TYPE_F32, channels,
                                  FORMULA(g, "bias - mean * factor",
                                          element_in(g, by_channel(node, 2, x->shape), channels),
                                          element_in(g, mean, channels), element(g, factor)));
    set_output(node, 0, scaled(g, x->type, x, factor, shift));
}

static void lower_mean_variance_normalization(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    static const int64_t all_but_channels[] = {0, 2, 3};
    struct integers axes = integers_attribute(node, "axes");
    if (!axes.is_given)
        axes = (struct integers){3, all_but_channels, true};
    struct moments moments = moments_of(g, x, axis_set(g, axes, x->shape.rank));
    set_output(
        node, 0,
        define(g, x->type, x->shape,
               FORMULA(g, "x / spread", element(g, moments.deviations),
                       shared(g, "sqrt(variance) + epsilon", moments.variance, x->shape, 1e-9f))));
}

static void lower_lp_normalization(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    int64_t p = integer_attribute(node, "p", 2);
    REQUIRE(g, p == 1 || p == 2, "its `p` must be 1 or 2");
    struct tensor *sum =
        reduced(g, OP_ADD, x->shape, FORMULA(g, "pow(abs(x), p)", element(g, x), p),
                1u << axis_attribute(node, -1, x->shape.rank));
    struct expr *norm = shared(g, p == 1 ? "sum" : "sqrt(sum)", sum, x->shape, 0);
    set_output(
        node, 0,
        define(g, x->type, x->shape, FORMULA(g, "norm == 0 ? 0 : x / norm", norm, element(g, x))));
}

static void lower_lrn(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    int64_t size = required_integer(node, "size");
    require_rank(g, x, 2, MAX_RANK);
    REQUIRE(g, size > 0, "its `size` must be positive");
    struct index axes = axes_of(g, x->shape);
    struct expr *k = expr_reduced_variable(g, size);
    struct expr *at = FORMULA(g, "channel + k - before", axes.at[1], k, (size - 1) / 2);
    struct expr *inside = FORMULA(g, "clamp(at, 0, last)", at, x->shape.size[1] - 1);
    struct expr *square = FORMULA(g, "at == inside ? x * x : 0", at, inside,
                                  load(g, x, with_position(axes, 1, inside)));
    set_output(
        node, 0,
        define(g, x->type, x->shape,
               FORMULA(g, "x / pow(bias + alpha / size * sum, beta)", element(g, x),
                       real_attribute(node, "bias", 1), real_attribute(node, "alpha", 1e-4f), size,
                       expr_reduce(g, OP_ADD, k, square), real_attribute(node, "beta", 0.75f))));
}

const struct operator_entry normalising_operators[] = {
    {"BatchNormalization", lower_batch_normalization, .most_inputs = 5},
    {"GroupNormalization", lower_group_normalization, .most_inputs = 3},
    {"Hardmax", lower_softmax, .most_inputs = 1},
    {"InstanceNormalization", lower_instance_normalization, .most_inputs = 3},
    {"LayerNormalization", lower_layer_normalization, .most_inputs = 3},
    {"LogSoftmax", lower_softmax, .most_inputs = 1},
    {"LpNormalization", lower_lp_normalization, .most_inputs = 1},
    {"LRN", lower_lrn, .most_inputs = 1},
    {"MeanVarianceNormalization", lower_mean_variance_normalization, .most_inputs = 1},
    {"Softmax", lower_softmax, .most_inputs = 1},
    {0},
};
