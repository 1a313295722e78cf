// Fourier transforms, as products with a table of waves.
//
// A spectrum's faint parts matter as much as its peaks, so no precision rounds these to integers.
// Each side is the sum of two FP16 numbers, and the three products that count make one run of the
// MAC units. That is nearly as exact as FP32, and far faster than a fast transform in software.
#include "tools/graph/operators/node.h"

#include <math.h>

enum { MOST_POINTS = 4096 }; // the table grows with its square

// Its signals are [batch, samples, parts], where the parts are real, and perhaps imaginary.
struct transform {
    int64_t length;
    bool is_one_sided, is_inverse;
    int64_t frames, step;
    struct tensor *window;       // it may be NULL
    int64_t points, parts, bins; // a frame has fewer points than `length` if the signal does
};

// Numbers as pairs of FP16, times 2^(141 - field), where `field` is that of their peak's exponent.
// So the peak is about 2^14, and low halves stay within FP16's range.
struct halves {
    struct tensor *values, *field;
};

static void fill_waves(struct graph *g, void *recipe, void *data) {
    const struct transform *t = recipe;
    double turn = (t->is_inverse ? 2 : -2) * M_PI / (double)t->length;
    double gain = t->is_inverse ? 1 / (double)t->length : 1;
    float *to = data;
    (void)g;
    for (int64_t bin = 0; bin < t->bins; bin++)
        for (int64_t side = 0; side < 2; side++)
            for (int64_t point = 0; point < t->points; point++)
                for (int64_t part = 0; part < t->parts; part++)
                    *to++ = (float)(gain * cos(turn * (double)(bin * point % t->length) +
                                               M_PI / 2 * (double)(part - side)));
}

// A row for each part of each bin. With the window in these, frames need no copies.
static struct tensor *waves_of(struct graph *g, struct transform t) {
    struct shape shape = SHAPE(2 * t.bins, t.points, t.parts);
    struct tensor *waves = constant_tensor(g, TYPE_F32, shape, NULL);
    waves->fill = fill_waves;
    waves->recipe = NEW(g, struct transform, 1);
    *(struct transform *)waves->recipe = t;
    if (!t.window)
        return waves;
    return define(g, TYPE_F32, shape,
                  FORMULA(g, "wave * weight", element(g, waves),
                          load(g, t.window, INDEX(axes_of(g, shape).at[1]))));
}

// Each number of a signal becomes three: its low half at `low`, and its high half at the others.
static struct halves in_halves(struct graph *g, struct tensor *x, int low) {
    x = reshaped(g, x, SHAPE(x->shape.size[0], x->shape.size[1] * x->shape.size[2]));
    struct tensor *peak =
        reduced(g, OP_MAX, x->shape, FORMULA(g, "bits(abs(x))", element(g, x)), 1u << 1);
    struct tensor *field =
        define(g, TYPE_I32, peak->shape, FORMULA(g, "max(peak >> 23, 32)", element(g, peak)));
    struct tensor *scaled = define_pinned(g, TYPE_F32, x->shape,
                                          FORMULA(g, "x * from_bits(268 - field << 23)",
                                                  element(g, x), element_in(g, field, x->shape)));
    struct shape shape = with_size(g, x->shape, 1, 3 * x->shape.size[1]);
    struct index axes = axes_of(g, shape);
    struct expr *whole = load(g, scaled, INDEX(axes.at[0], FORMULA(g, "at / 3", axes.at[1])));
    struct expr *half = FORMULA(g, "at % 3 == low ? whole - high : whole", axes.at[1], low, whole,
                                expr_convert(g, whole, TYPE_F16));
    return (struct halves){define_pinned(g, TYPE_F16, shape, half), field};
}

// The PEs hold frames if there are several, as those overlap and so take little OCM.
static struct tensor *times_waves(struct graph *g, struct halves signal, struct halves waves,
                                  struct transform t) {
    int wave_axis = t.frames > 1 ? 1 : 2;
    struct shape shape =
        with_new_axis(g, SHAPE(signal.values->shape.size[0], t.frames), wave_axis, 2 * t.bins);
    struct index axes = axes_of(g, shape);
    struct expr *k = expr_reduced_variable(g, waves.values->shape.size[1]);
    struct expr *at =
        FORMULA(g, "frame * step + k", axes.at[3 - wave_axis], 3 * t.parts * t.step, k);
    struct index in_signal = INDEX(axes.at[0], at), in_waves = INDEX(axes.at[wave_axis], k);
    struct expr *sides[] = {load(g, signal.values, in_signal), load(g, waves.values, in_waves)};
    struct expr *term = expr_binary(g, OP_MULTIPLY, sides[2 - wave_axis], sides[wave_axis - 1]);
    struct expr *value = FORMULA(g, "sum * from_bits(clamp(own + other - 155, 0, 255) << 23)",
                                 on_mac_units(g, expr_reduce(g, OP_ADD, k, term)),
                                 load(g, signal.field, in_signal), load(g, waves.field, in_waves));
    return with_axis_moved(g, define(g, TYPE_F32, shape, value), wave_axis, 2);
}

// The result is [batch, frames, bins x 2].
static struct tensor *transformed(struct graph *g, struct tensor *x, struct transform t) {
    t.points = least_of(t.length, x->shape.size[1]);
    t.parts = x->shape.size[2];
    t.bins = t.is_one_sided ? t.length / 2 + 1 : t.length;
    REQUIRE(g, t.parts == 1 || t.parts == 2, "its signal's last axis must have 1 or 2 elements");
    REQUIRE(g, !t.is_one_sided || (t.parts == 1 && !t.is_inverse),
            "only the forward transform of a real signal can be one-sided");
    REQUIRE(g, t.points > 0 && t.length <= MOST_POINTS, "its length must be from 1 to %d",
            MOST_POINTS);
    x = sliced(g, x, 1, 0, (t.frames - 1) * t.step + t.points);
    struct halves signal = in_halves(g, converted(g, x, TYPE_F32), 0);
    struct halves waves = in_halves(g, waves_of(g, t), 1);
    return times_waves(g, signal, waves, t);
}

static void lower_dft(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0), *length = optional_input(node, 1);
    struct tensor *given_axis = optional_input(node, 2);
    require_rank(g, x, 2, MAX_RANK);
    int rank = x->shape.rank;
    int axis = given_axis ? checked_axis(g, constant_integer(g, given_axis), rank)
                          : axis_attribute(node, node->opset < 20 ? 1 : -2, rank);
    REQUIRE(g, axis < rank - 1, "its axis cannot be the last, which holds the parts of a number");
    struct transform t = {length ? constant_integer(g, length) : x->shape.size[axis],
                          integer_attribute(node, "onesided", 0),
                          integer_attribute(node, "inverse", 0), .frames = 1};
    x = with_axis_moved(g, x, axis, rank - 2);
    struct shape shape = without_axes(x->shape, 3u << (rank - 2));
    struct shape signals =
        SHAPE(shape_elements(shape), x->shape.size[rank - 2], x->shape.size[rank - 1]);
    struct tensor *y = transformed(g, reshaped(g, x, signals), t);
    shape_append(g, &shape, y->shape.size[2] / 2);
    shape_append(g, &shape, 2);
    y = with_axis_moved(g, reshaped(g, y, shape), rank - 2, axis);
    set_output(node, 0, converted(g, y, x->type));
}

static void lower_stft(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    require_rank(g, x, 2, 3);
    if (x->shape.rank == 2) // as PyTorch exports a real signal
        x = reshaped(g, x, with_new_axis(g, x->shape, 2, 1));
    struct transform t = {.is_one_sided = integer_attribute(node, "onesided", 1),
                          .step = constant_integer(g, input(node, 1)),
                          .window = optional_input(node, 2)};
    t.length = t.window && !optional_input(node, 3) ? shape_elements(t.window->shape)
                                                    : constant_integer(g, input(node, 3));
    REQUIRE(g, t.step > 0 && t.length <= x->shape.size[1],
            "it needs a positive step, and frames that are no longer than its signal");
    if (t.window)
        require_shape(g, t.window, SHAPE(t.length));
    t.frames = (x->shape.size[1] - t.length) / t.step + 1;
    struct tensor *y = transformed(g, x, t);
    y = reshaped(g, y, SHAPE(x->shape.size[0], t.frames, y->shape.size[2] / 2, 2));
    set_output(node, 0, converted(g, y, x->type));
}

const struct operator_entry fourier_operators[] = {
    {"DFT", lower_dft, 3,
     .note = "Up to 4,096 points, in time that grows with their square. It runs on the MAC units "
             "with about 22 bits, at every precision"},
    {"STFT", lower_stft, 4, .note = "As DFT"},
    {0},
};
