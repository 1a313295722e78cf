// Decides whether a convolution suits the routine, and adds its call.
#include "tools/graph/convolution/convolution.h"

#include <math.h>

enum {
    MOST_TERMS = 1 << 16, // so that a sum of 8-bit products fits 32 bits
    MOST_PLANES = 8,
};

struct convolution *convolution_of(const struct stage *stage) {
    bool is_one = stage->call && stage->call->write == write_convolution;
    return is_one ? (struct convolution *)stage->call->plan : NULL;
}

struct tensor *loaded_in_place(struct graph *g, const struct expr *x, struct shape shape) {
    if (x->op != OP_LOAD || !shapes_equal(x->tensor->shape, shape))
        return NULL;
    struct index axes = axes_of(g, shape);
    for (int axis = 0; axis < shape.rank; axis++)
        if (x->arguments[axis] != axes.at[axis])
            return NULL;
    return x->tensor;
}

bool can_read_as_image(struct graph *g, const struct expr *load, struct tensor *like) {
    const struct tensor *x = load->op == OP_LOAD ? load->tensor : NULL;
    if (!x || x->is_constant || x->type != like->type)
        return false;
    return (!x->is_pinned && loaded_in_place(g, load, like->shape)) ||
           offset_of(g, load) == offset_of(g, element(g, like));
}

// One in ONNX's order is not pinned yet, since the convolution before may still take it over.
struct tensor *read_as_image(struct graph *g, const struct expr *load, const struct tensor *like) {
    struct tensor *x = load->tensor;
    if (!x->is_pinned && loaded_in_place(g, load, like->shape))
        x->inner_axis = 1;
    else
        x->is_pinned = true;
    return x;
}

struct window_axis window_axis_of(const struct window *window, bool is_across) {
    static const struct window_axis single = {1, 1, 1, 1, 1, .spacing = 1};
    return is_across < window->count ? window->axes[is_across] : single;
}

static bool is_known(const struct tensor *x) {
    return !x || x->is_constant;
}

// Returns the tensor that the routine reads, or NULL if it cannot take the model's integers.
static struct tensor *choose_image(struct graph *g, struct convolution *conv, struct tensor *x) {
    const struct quantised *own = x->quantised;
    if (!own) {
        // Seven bits and a sign for a whole image are too few for networks such as MobileNet.
        bool is_narrow = g->request->precision == GRAPH_INT8;
        conv->element =
            x->is_non_negative && (is_narrow || conv->channels > conv->groups || conv->groups == 1)
                ? TYPE_U8
            : is_narrow ? TYPE_I8
                        : TYPE_I16;
        return x;
    }
    if (!has_one_known_scale(g, own))
        return NULL;
    conv->element = own->integers->type;
    conv->has_integer_input = true;
    conv->input_scale = (float)constant_real(g, own->scale, 0);
    conv->input_zero = own->zero ? constant_integer(g, own->zero) : 0;
    return own->integers;
}

static bool choose_weights(struct graph *g, struct convolution *conv, struct tensor *weights) {
    const struct quantised *own = weights->quantised;
    conv->weights = own ? centred(g, own->integers, own->zero) : weights;
    conv->weight_scales = own ? own->scale : NULL;
    return !own || (conv->weights->type == TYPE_I8 &&
                    shape_elements(without_axes(own->scale->shape, 1)) == 1);
}

// An input with a few long planes is interleaved as it is rounded, which spares a copy.
static bool is_picture(const struct graph *g, const struct tensor *x) {
    int64_t side = g->request->machine.n;
    return x->place == PLACE_INPUT && x->type != TYPE_F16 && x->shape.rank == 4 &&
           x->shape.size[1] <= MOST_PLANES && 4 * x->shape.size[3] >= side * side;
}

static struct epilogue plain_epilogue(struct graph *g, int64_t filters, struct tensor *bias) {
    struct epilogue epilogue = {NEW(g, float, (size_t)filters), NEW(g, float, (size_t)filters),
                                .least = -INFINITY, .greatest = INFINITY};
    for (int64_t filter = 0; filter < filters; filter++) {
        epilogue.scale[filter] = 1;
        epilogue.bias[filter] = bias ? (float)constant_real(g, bias, filter) : 0;
    }
    return epilogue;
}

static struct tensor *add_convolution(struct graph *g, struct convolution *conv,
                                      struct tensor *image, struct shape shape) {
    if (!conv->is_planar) {
        image = define_pinned(g, conv->has_integer_input ? image->type : TYPE_F32, image->shape,
                              element(g, image));
        image->inner_axis = 1;
    }
    struct tensor *result = new_tensor(g, TYPE_F32, shape);
    result->inner_axis = 1;
    struct call call = {
        .write = write_convolution, .header = "epu/convolution/layer.h", .plan = conv};
    for (int i = 0; i < CALL_INPUTS; i++)
        isa_push(g->pool, &call.inputs, i == CALL_IMAGE ? image : NULL);
    isa_push(g->pool, &call.outputs, result);
    add_call(g, call);
    conv->stage = result->stages.items[0];
    g->layer->has_product = true;
    return result;
}

struct tensor *convolution_by_routine(struct graph *g, struct tensor *x, struct tensor *weights,
                                      struct tensor *bias, const struct window *window,
                                      int64_t groups) {
    int64_t filters = weights->shape.size[0];
    struct shape shape = window_output(g, window, x->shape.size[0], filters);
    if (g->request->precision > GRAPH_INT8 || window->count > 2 || x->is_constant ||
        !weights->is_constant || !is_known(bias) || !shape_elements(shape) ||
        shape_elements(weights->shape) / filters > MOST_TERMS ||
        (bias && !shapes_equal(bias->shape, SHAPE(filters))))
        return NULL;
    struct convolution *conv = NEW(g, struct convolution, 1);
    *conv = (struct convolution){.images = x->shape.size[0],
                                 .channels = x->shape.size[1],
                                 .filters = filters,
                                 .groups = groups,
                                 .y = window_axis_of(window, false),
                                 .x = window_axis_of(window, true),
                                 .input_scale = 1};
    struct tensor *image = choose_image(g, conv, x);
    conv->is_planar = image && is_picture(g, image);
    if (!image || !choose_weights(g, conv, weights) || !arrange(g, conv))
        return NULL;
    conv->epilogue = plain_epilogue(g, filters, bias);
    // As a view, it is copied for a reader that needs it row-major.
    return define(g, x->type, shape, element(g, add_convolution(g, conv, image, shape)));
}
