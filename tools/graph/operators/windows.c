// The strides, dilations and padding that convolutions and pools share.
#include "tools/graph/operators/node.h"

enum auto_pad { PAD_AS_LISTED, PAD_SAME_UPPER, PAD_SAME_LOWER, PAD_VALID };

static int64_t listed(struct node *node, const char *name, int count, int index, int64_t least) {
    struct integers list = integers_attribute(node, name);
    REQUIRE(node->g, !list.count || list.count == count, "its `%s` must have %d items", name,
            count);
    REQUIRE(node->g, !list.count || list.items[index] >= least, "its `%s` is out of range", name);
    return list.count ? list.items[index] : least;
}

static enum auto_pad read_auto_pad(struct node *node) {
    return (enum auto_pad)(
        choice_attribute(node, "auto_pad",
                         CHOICES("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", "")) %
        4);
}

static struct window read_listed(struct node *node, struct shape input,
                                 const struct shape *weights) {
    struct graph *g = node->g;
    struct window window = {.count = input.rank - 2};
    REQUIRE(g, window.count >= 1 && window.count <= MAX_SPATIAL,
            "its input is %s, but must have 3 to 5 dimensions", shape_text(g, input));
    bool is_listed = integers_attribute(node, "kernel_shape").count;
    REQUIRE(g, weights ? weights->rank == input.rank : is_listed,
            "its kernel does not suit its input");
    for (int i = 0; i < window.count; i++) {
        int64_t kernel =
            is_listed ? listed(node, "kernel_shape", window.count, i, 1) : weights->size[2 + i];
        REQUIRE(g, kernel && (!weights || kernel == weights->size[2 + i]),
                "its `kernel_shape` is not that of its weights");
        window.axes[i] = (struct window_axis){
            .input = input.size[2 + i],
            .kernel = kernel,
            .stride = listed(node, "strides", window.count, i, 1),
            .dilation = listed(node, "dilations", window.count, i, 1),
            .before = listed(node, "pads", 2 * window.count, i, 0),
            .after = listed(node, "pads", 2 * window.count, window.count + i, 0),
            .spacing = 1};
    }
    return window;
}

static int64_t reach_of(const struct window_axis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

static void share_padding(struct window_axis *axis, int64_t total, enum auto_pad mode) {
    axis->before = mode == PAD_SAME_UPPER ? total / 2 : total - total / 2;
    axis->after = total - axis->before;
}

struct window read_window(struct node *node, struct shape input, const struct shape *weights) {
    struct window window = read_listed(node, input, weights);
    enum auto_pad mode = read_auto_pad(node);
    bool rounds_up = !weights && integer_attribute(node, "ceil_mode", 0);
    for (struct window_axis *axis = window.axes; axis < window.axes + window.count; axis++) {
        int64_t covered =
            (divide_up(axis->input, axis->stride) - 1) * axis->stride + reach_of(axis);
        if (mode != PAD_AS_LISTED)
            share_padding(axis, mode == PAD_VALID ? 0 : greatest_of(covered - axis->input, 0),
                          mode);
        int64_t travel = axis->before + axis->input + axis->after - reach_of(axis);
        travel += rounds_up ? axis->stride - 1 : 0;
        REQUIRE(node->g, travel >= 0, "its window is larger than its padded input");
        REQUIRE(node->g, travel + reach_of(axis) <= MAX_ELEMENTS, "its padded input is too large");
        axis->output = travel / axis->stride + 1;
        if (rounds_up && (axis->output - 1) * axis->stride >= axis->before + axis->input)
            axis->output--;
    }
    return window;
}

// The result is that of a plain convolution, with the kernel reversed, over the input spaced out.
struct window read_transposed_window(struct node *node, struct shape input, struct shape weights) {
    struct window window = read_listed(node, input, &weights);
    enum auto_pad mode = read_auto_pad(node);
    struct integers wanted = integers_attribute(node, "output_shape");
    REQUIRE(node->g, !wanted.count || wanted.count >= window.count,
            "its `output_shape` is too short");
    for (int i = 0; i < window.count; i++) {
        struct window_axis *axis = &window.axes[i];
        int64_t full = (axis->input - 1) * axis->stride + reach_of(axis) +
                       listed(node, "output_padding", window.count, i, 0);
        REQUIRE(node->g, full <= MAX_ELEMENTS, "its result is too large");
        axis->output = wanted.count            ? wanted.items[wanted.count - window.count + i]
                       : mode == PAD_VALID     ? full
                       : mode != PAD_AS_LISTED ? axis->input * axis->stride
                                               : full - axis->before - axis->after;
        if (wanted.count || mode != PAD_AS_LISTED)
            share_padding(axis, greatest_of(full - axis->output, 0), mode);
        axis->before = reach_of(axis) - 1 - axis->before;
        axis->spacing = axis->stride;
        axis->stride = 1;
    }
    return window;
}

struct shape window_output(struct graph *g, const struct window *window, int64_t batch,
                           int64_t channels) {
    struct shape shape = SHAPE(batch, channels);
    for (int i = 0; i < window->count; i++)
        shape_append(g, &shape, window->axes[i].output);
    return shape;
}
