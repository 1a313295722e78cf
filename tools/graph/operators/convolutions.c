// Convolutions of any stride, dilation and group, and transposed ones.
//
// The image is padded and laid out as [batch, group, position..., channel], and the weights as
// [group, filter, tap..., channel]. A row of the window is then one run of memory in both, so the
// MAC units read the image where it lies, and no patch is copied.
#include "tools/graph/convolution/convolution.h"

static struct tensor *padded_image(struct graph *g, struct tensor *x, const struct window *window,
                                   int64_t groups) {
    int64_t channels = x->shape.size[1] / groups;
    struct shape shape = SHAPE(x->shape.size[0], groups);
    for (const struct window_axis *axis = window->axes; axis < window->axes + window->count; axis++)
        shape_append(g, &shape,
                     greatest_of(axis->output - 1, 0) * axis->stride +
                         (axis->kernel - 1) * axis->dilation + 1);
    shape_append(g, &shape, channels);
    struct index axes = axes_of(g, shape), index = axes;
    index.at[1] =
        FORMULA(g, "group * channels + channel", axes.at[1], channels, axes.at[shape.rank - 1]);
    struct expr *inside = expr_integer(g, 1);
    for (int i = 0; i < window->count; i++) {
        const struct window_axis *axis = &window->axes[i];
        int64_t last = (axis->input - 1) * axis->spacing;
        struct expr *at = FORMULA(g, "at - before", axes.at[2 + i], axis->before);
        inside = FORMULA(g, "inside && at >= 0 && at <= last && max(at, 0) % spacing == 0", inside,
                         at, last, axis->spacing);
        index.at[2 + i] = FORMULA(g, "clamp(at, 0, last) / spacing", at, last, axis->spacing);
    }
    return define(g, x->type, shape, FORMULA(g, "inside ? x : 0", inside, load(g, x, index)));
}

static struct tensor *split_in_groups(struct graph *g, struct tensor *x, int64_t groups) {
    return reshaped(
        g, x, with_new_axis(g, with_size(g, x->shape, 0, x->shape.size[0] / groups), 0, groups));
}

// Its axes are [batch, group, position..., filter].
static struct tensor *window_sums(struct graph *g, struct tensor *image, struct tensor *filters,
                                  const struct window *window) {
    int last = image->shape.rank - 1;
    struct shape shape =
        with_new_axis(g, window_output(g, window, image->shape.size[0], image->shape.size[1]), last,
                      filters->shape.size[1]);
    struct index axes = axes_of(g, shape), in_image = axes,
                 in_filters = INDEX(axes.at[1], axes.at[last]);
    for (int axis = 2; axis <= last; axis++)
        in_image.at[axis] = in_filters.at[axis] =
            expr_reduced_variable(g, filters->shape.size[axis]);
    for (int i = 0; i < window->count; i++)
        in_image.at[2 + i] =
            FORMULA(g, "at * stride + tap * dilation", axes.at[2 + i], window->axes[i].stride,
                    in_filters.at[2 + i], window->axes[i].dilation);
    bool uses_macs = suit_mac_units(image, filters);
    struct expr *sum =
        FORMULA(g, "x * weight", load(g, uses_macs ? pinned(g, image) : image, in_image),
                load(g, uses_macs ? pinned(g, filters) : filters, in_filters));
    for (int axis = last; axis >= 2; axis--)
        sum = expr_reduce(g, OP_ADD, in_filters.at[axis], sum);
    return define(g, accumulator_type(sum), shape, uses_macs ? on_mac_units(g, sum) : sum);
}

static void check_weights(struct graph *g, const struct tensor *x, const struct tensor *weights,
                          int64_t groups) {
    REQUIRE(g,
            x->shape.size[1] == weights->shape.size[1] * groups &&
                weights->shape.size[0] % groups == 0,
            "its weights, %s, do not suit its input, %s", shape_text(g, weights->shape),
            shape_text(g, x->shape));
}

static struct tensor *convolve(struct graph *g, struct tensor *x, struct tensor *weights,
                               const struct window *window, int64_t groups) {
    int rank = x->shape.rank;
    int64_t filters = weights->shape.size[0];
    check_weights(g, x, weights, groups);
    struct factor left = {x, NULL}, right = {weights, NULL};
    unsigned all_but_first = (1u << rank) - 2;
    bool is_depthwise = groups > 1 && weights->shape.size[1] == 1;
    round_factors(g, is_depthwise ? FOR_DEPTHWISE : FOR_CONVOLUTION, &left, all_but_first, &right,
                  all_but_first, shape_elements(without_axes(weights->shape, 1)));
    struct tensor *sums =
        window_sums(g, padded_image(g, left.values, window, groups),
                    with_axis_moved(g, split_in_groups(g, right.values, groups), 2, rank), window);
    struct shape shape = window_output(g, window, x->shape.size[0], filters);
    sums = reshaped(g, with_axis_moved(g, sums, rank, 2), shape);
    if (!left.scale)
        return sums;
    struct tensor *by_filter = with_axis_moved(g, right.scale, 0, 1);
    return define(g, TYPE_F32, shape,
                  dequantised(g, element(g, sums), element_in(g, left.scale, shape),
                              element_in(g, by_filter, shape)));
}

static int64_t group_count(struct node *node) {
    int64_t groups = integer_attribute(node, "group", 1);
    REQUIRE(node->g, groups > 0, "its `group` must be positive");
    return groups;
}

struct tensor *convolution(struct node *node, struct tensor *x, struct tensor *weights) {
    struct window window = read_window(node, x->shape, &weights->shape);
    return convolve(node->g, x, weights, &window, group_count(node));
}

static void finish(struct node *node, struct tensor *sums) {
    struct graph *g = node->g;
    struct tensor *bias = optional_input(node, 2);
    struct expr *addend =
        bias ? element_in(g, along_axis(g, bias, sums->shape, 1), sums->shape) : expr_integer(g, 0);
    set_output(node, 0,
               define(g, input(node, 0)->type, sums->shape,
                      FORMULA(g, "sum + bias", element(g, sums), addend)));
}

struct tensor *fast_convolution(struct node *node, struct tensor *x, struct tensor *weights,
                                struct tensor *bias) {
    struct window window = read_window(node, x->shape, &weights->shape);
    check_weights(node->g, x, weights, group_count(node));
    return convolution_by_routine(node->g, x, weights, bias, &window, group_count(node));
}

static void lower_conv(struct node *node) {
    struct tensor *x = real_input(node, 0), *weights = real_input(node, 1);
    struct tensor *result = fast_convolution(node, x, weights, optional_input(node, 2));
    if (result)
        set_output(node, 0, result);
    else
        finish(node, convolution(node, x, weights));
}

// From [channel, filter in its group, tap...] to [filter, channel in its group, reversed tap...].
static struct tensor *reversed_filters(struct graph *g, struct tensor *weights, int64_t groups) {
    struct tensor *swapped = with_axis_moved(g, split_in_groups(g, weights, groups), 1, 2);
    struct shape shape =
        with_size(g, without_axes(swapped->shape, 1), 0, weights->shape.size[1] * groups);
    struct index index = axes_of(g, shape);
    for (int axis = 2; axis < shape.rank; axis++)
        index.at[axis] = FORMULA(g, "last - tap", shape.size[axis] - 1, index.at[axis]);
    return define(g, weights->type, shape, load(g, reshaped(g, swapped, shape), index));
}

static void lower_conv_transpose(struct node *node) {
    struct tensor *x = real_input(node, 0), *weights = real_input(node, 1);
    struct window window = read_transposed_window(node, x->shape, weights->shape);
    int64_t groups = group_count(node);
    weights = reversed_filters(node->g, weights, groups);
    check_weights(node->g, x, weights, groups);
    struct tensor *result = spaced_convolution_by_routine(node->g, x, weights,
                                                          optional_input(node, 2), &window, groups);
    if (result)
        set_output(node, 0, result);
    else
        finish(node, convolve(node->g, x, weights, &window, groups));
}

const struct operator_entry convolution_operators[] = {
    {"Conv", lower_conv, 3, .note = "Up to 3 spatial axes"},
    {"ConvTranspose", lower_conv_transpose, .most_inputs = 3},
    {0},
};
