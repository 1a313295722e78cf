// Operators that interpolate at positions that come from data. For each axis the device first makes
// tables of positions and shares, which all channels then use.
#include "tools/graph/operators/node.h"

// Their last axis runs over the elements that are mixed.
struct taps {
    struct tensor *positions, *shares;
};

struct mixture {
    struct index index;
    struct expr *share, *variables[MAX_SPATIAL];
};

// Adds one spatial axis. `entry` indexes all of the tables but their last axis.
static void mix_axis(struct graph *g, struct mixture *mixture, int spatial, int64_t size,
                     struct taps taps, struct index entry) {
    int last = taps.shares->shape.rank - 1;
    entry.at[last] = mixture->variables[spatial] =
        expr_reduced_variable(g, taps.shares->shape.size[last]);
    mixture->index.at[2 + spatial] =
        FORMULA(g, "clamp(at, 0, last)", load(g, taps.positions, entry), size - 1);
    mixture->share = expr_binary(g, OP_MULTIPLY, mixture->share, load(g, taps.shares, entry));
}

static struct expr *mixed(struct graph *g, enum op op, const struct mixture *mixture,
                          struct tensor *x) {
    struct expr *value = FORMULA(g, "share * x", mixture->share, load(g, x, mixture->index));
    for (int spatial = x->shape.rank - 2; spatial-- > 0;)
        value = expr_reduce(g, op, mixture->variables[spatial], value);
    return value;
}

// ---- GridSample

enum mode { LINEAR, NEAREST, CUBIC };
enum padding { ZEROS, BORDER, REFLECTION };

struct grid_options {
    enum mode mode;
    enum padding padding;
    bool aligns_corners;
};

static struct expr *reflected(struct graph *g, struct expr *at, int64_t size, bool aligns_corners) {
    int64_t period = greatest_of(2 * (size - aligns_corners), 1);
    at = FORMULA(g, "(at < 0 ? -at - edge : at) % period", at, !aligns_corners, period);
    return FORMULA(g, "at < size ? at : period - edge - at", at, size, period, !aligns_corners);
}

static struct taps grid_taps(struct graph *g, const struct grid_options *options,
                             struct tensor *coordinates, int64_t size) {
    static const int64_t counts[] = {[LINEAR] = 2, [NEAREST] = 1, [CUBIC] = 4};
    static const char *const filters[] = {
        [LINEAR] = "1 - d",
        [NEAREST] = "1.0",
        [CUBIC] = "d <= 1 ? (1.25 * d - 2.25) * d * d + 1 : ((3.75 - 0.75 * d) * d - 6) * d + 3"};
    int last = coordinates->shape.rank - 1;
    struct shape shape = with_size(g, coordinates->shape, last, counts[options->mode]);
    struct expr *exact = FORMULA(
        g, options->aligns_corners ? "(x + 1) / 2 * (size - 1)" : "((x + 1) * size - 1) / 2",
        element_in(g, coordinates, shape), size);
    exact = FORMULA(g, "clamp(x, -1000000000, 1000000000)", exact);
    struct expr *at =
        FORMULA(g, options->mode == NEAREST ? "nearest(x)" : "nearest(floor(x)) + tap - before",
                exact, axes_of(g, shape).at[last], options->mode == CUBIC);
    struct expr *share = FORMULA(g, filters[options->mode], FORMULA(g, "abs(x - at)", exact, at));
    if (options->padding == ZEROS)
        share = FORMULA(g, "at >= 0 && at < size ? share : 0", at, size, share);
    if (options->padding == REFLECTION)
        at = reflected(g, at, size, options->aligns_corners);
    return (struct taps){define_pinned(g, TYPE_I32, shape, at),
                         define_pinned(g, TYPE_F32, shape, share)};
}

static void lower_grid_sample(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0), *grid = real_input(node, 1);
    struct grid_options options = {
        (enum mode)(choice_attribute(
                        node, "mode",
                        CHOICES("linear", "nearest", "cubic", "bilinear", "nearest", "bicubic")) %
                    3),
        (enum padding)choice_attribute(node, "padding_mode",
                                       CHOICES("zeros", "border", "reflection")),
        integer_attribute(node, "align_corners", 0)};
    require_rank(g, x, 3, 2 + MAX_SPATIAL);
    int rank = x->shape.rank, count = rank - 2;
    require_rank(g, grid, rank, rank);
    require_shape(g, grid,
                  with_size(g, with_size(g, grid->shape, 0, x->shape.size[0]), rank - 1, count));
    struct shape shape =
        with_new_axis(g, without_axes(grid->shape, 1u << (rank - 1)), 1, x->shape.size[1]);
    struct mixture mixture = {.index = axes_of(g, shape), .share = expr_real(g, 1)};
    struct index entry =
        INDEX(mixture.index.at[0], mixture.index.at[2], mixture.index.at[3], mixture.index.at[4]);
    for (int i = 0; i < count; i++) {
        int64_t size = x->shape.size[2 + i];
        mix_axis(g, &mixture, i, size,
                 grid_taps(g, &options, sliced(g, grid, rank - 1, count - 1 - i, 1), size), entry);
    }
    set_output(node, 0, define(g, x->type, shape, mixed(g, OP_ADD, &mixture, x)));
}

// ---- RoiAlign

struct roi_options {
    bool takes_max, is_unshifted;
    int64_t samples; // in a bin, along one axis; 0 for one to each element
    float scale;
};

// The tables are [region, bin, 2 x sample]. With no fixed number of samples they have room for a
// region of twice the image.
static struct taps roi_taps(struct graph *g, const struct roi_options *options, struct tensor *rois,
                            int side, int64_t size, int64_t bins) {
    int64_t room = options->samples ? options->samples : divide_up(2 * size, bins);
    struct shape shape = SHAPE(rois->shape.size[0], bins, 2 * room);
    struct index axes = axes_of(g, shape);
    struct expr *ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = FORMULA(g, "x * scale - shift",
                          load(g, rois, INDEX(axes.at[0], expr_integer(g, side + 2 * i))),
                          options->scale, options->is_unshifted ? 0 : 0.5);
    struct expr *bin =
        FORMULA(g, options->is_unshifted ? "max(end - start, 1) / bins" : "(end - start) / bins",
                ends[1], ends[0], bins);
    struct expr *count =
        options->samples ? expr_integer(g, room) : FORMULA(g, "nearest(ceil(bin))", bin);
    count = expr_check(
        g, count, FORMULA(g, "count <= room", count, room),
        graph_text(g, "RoiAlign %s: a region is over twice the size of the image", g->layer->name));
    struct expr *sample = FORMULA(g, "tap / 2", axes.at[2]);
    struct expr *exact =
        FORMULA(g, "start + at * bin + (min(sample, count - 1) + 0.5) * bin / max(count, 1)",
                ends[0], axes.at[1], bin, sample, count);
    struct expr *inside = FORMULA(g, "clamp(x, 0, last)", exact, size - 1);
    struct expr *at = FORMULA(g, "nearest(floor(x)) + tap % 2", inside, axes.at[2]);
    struct expr *share = FORMULA(g, "count > 0 && x >= -1 && x <= size ? 1 - abs(inside - at) : 0",
                                 count, exact, size, inside, at);
    if (!options->takes_max)
        share = FORMULA(g, "sample < count ? share / count : 0", sample, count, share);
    return (struct taps){define_pinned(g, TYPE_I32, shape, at),
                         define_pinned(g, TYPE_F32, shape, share)};
}

static void lower_roi_align(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0), *rois = real_input(node, 1),
                  *images = index_input(node, 2);
    struct roi_options options = {choice_attribute(node, "mode", CHOICES("avg", "max")),
                                  choice_attribute(node, "coordinate_transformation_mode",
                                                   CHOICES("half_pixel", "output_half_pixel")) ||
                                      node->opset < 16,
                                  greatest_of(integer_attribute(node, "sampling_ratio", 0), 0),
                                  real_attribute(node, "spatial_scale", 1)};
    require_rank(g, x, 4, 4);
    require_rank(g, images, 1, 1);
    require_shape(g, rois, SHAPE(images->shape.size[0], 4));
    struct shape shape =
        SHAPE(images->shape.size[0], x->shape.size[1], integer_attribute(node, "output_height", 1),
              integer_attribute(node, "output_width", 1));
    REQUIRE(g, shape.size[2] > 0 && shape.size[3] > 0, "its output's size must be positive");
    struct index axes = axes_of(g, shape);
    struct mixture mixture = {.index = axes, .share = expr_real(g, 1)};
    mixture.index.at[0] = checked_position(g, load(g, images, axes), x->shape.size[0]);
    for (int i = 0; i < 2; i++)
        mix_axis(g, &mixture, i, x->shape.size[2 + i],
                 roi_taps(g, &options, rois, 1 - i, x->shape.size[2 + i], shape.size[2 + i]),
                 INDEX(axes.at[0], axes.at[2 + i]));
    set_output(
        node, 0,
        define(g, x->type, shape, mixed(g, options.takes_max ? OP_MAX : OP_ADD, &mixture, x)));
}

const struct operator_entry sampling_operators[] = {
    {"GridSample", lower_grid_sample, .most_inputs = 2},
    {"RoiAlign", lower_roi_align, 3,
     .note = "With no `sampling_ratio`, a region over twice the image's size traps"},
    {0},
};
