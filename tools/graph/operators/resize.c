// Resize, an axis at a time. Which elements each output mixes, and in what shares, depends only on
// shapes, so those are tables made while compiling.
#include "tools/graph/operators/node.h"

#include <math.h>

enum { MAX_TABLE = 1 << 24 };

enum mode { NEAREST, LINEAR, CUBIC };
enum mapping {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_HALF_PIXEL,
    CROP
};
enum tie { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL };

struct resizing {
    enum mode mode;
    enum mapping mapping;
    enum tie tie;
    float cubic, beyond;
    bool excludes_outside, smooths;
    struct resized_axis {
        int64_t from, to;
        float scale, exact_size, crop_start, crop_end;
    } axes[MAX_RANK];
};

// In float, since a nearest neighbour can turn on the last bit.
static float source_position(enum mapping mapping, const struct resized_axis *axis, float at) {
    float last = (float)(axis->from - 1), centred = (at + 0.5f) / axis->scale - 0.5f;
    switch (mapping) {
    case HALF_PIXEL:
        return centred;
    case HALF_PIXEL_SYMMETRIC:
        return (float)axis->from / 2 * (1 - (float)axis->to / axis->exact_size) + centred;
    case PYTORCH_HALF_PIXEL:
        return axis->to > 1 ? centred : 0;
    case ALIGN_CORNERS:
        return axis->to > 1 ? at * last / (float)(axis->to - 1) : 0;
    case ASYMMETRIC:
        return at / axis->scale;
    case TF_HALF_PIXEL:
        return (at + 0.5f) / axis->scale;
    default:
        if (axis->to == 1)
            return (axis->crop_start + axis->crop_end) / 2 * last;
        return axis->crop_start * last +
               at * (axis->crop_end - axis->crop_start) * last / (float)(axis->to - 1);
    }
}

static float nearest_position(enum tie tie, float at) {
    return tie == FLOOR         ? floorf(at)
           : tie == CEIL        ? ceilf(at)
           : tie == PREFER_CEIL ? floorf(at + 0.5f)
                                : ceilf(at - 0.5f);
}

static double filter(const struct resizing *how, double distance) {
    double d = fabs(distance), a = how->cubic;
    if (how->mode != CUBIC)
        return how->mode == NEAREST ? 1 : fmax(1 - d, 0);
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a
                   : 0;
}

struct tables {
    int64_t taps;
    double narrowing; // of the filter's argument, when it smooths
    int32_t *positions;
    float *shares;
    uint8_t *is_beyond;
};

static void fill_row(const struct resizing *how, const struct resized_axis *axis,
                     const struct tables *tables, int64_t row) {
    float at = source_position(how->mapping, axis, (float)row), last = (float)(axis->from - 1);
    int64_t before = tables->taps / 2 - 1;
    double first =
               how->mode == NEAREST ? nearest_position(how->tie, at) : floorf(at) - (double)before,
           total = 0;
    float *shares = tables->shares + row * tables->taps;
    for (int64_t tap = 0; tap < tables->taps; tap++) {
        double position = first + (double)tap, inside = fmin(fmax(position, 0), last);
        bool is_left_out = how->excludes_outside && how->mode != NEAREST && inside != position;
        tables->positions[row * tables->taps + tap] = (int32_t)inside;
        total += shares[tap] =
            is_left_out ? 0 : (float)filter(how, (position - at) * tables->narrowing);
    }
    for (int64_t tap = 0; total != 0 && tap < tables->taps; tap++)
        shares[tap] = (float)(shares[tap] / total);
    tables->is_beyond[row] = at < 0 || at > last;
}

static struct tables make_tables(struct graph *g, const struct resizing *how,
                                 const struct resized_axis *axis) {
    struct tables tables = {.narrowing = how->smooths ? fmin(axis->scale, 1) : 1};
    double taps =
        how->mode == NEAREST ? 1 : 2 * ceil((how->mode == CUBIC ? 2 : 1) / tables.narrowing);
    REQUIRE(g, taps * (double)axis->to <= (double)MAX_TABLE, "its result is too long on one axis");
    tables.taps = (int64_t)taps;
    tables.positions = NEW(g, int32_t, (size_t)(tables.taps * axis->to));
    tables.shares = NEW(g, float, (size_t)(tables.taps * axis->to));
    tables.is_beyond = NEW(g, uint8_t, (size_t)axis->to);
    for (int64_t row = 0; row < axis->to; row++)
        fill_row(how, axis, &tables, row);
    return tables;
}

static struct tensor *resize_axis(struct graph *g, const struct resizing *how, struct tensor *x,
                                  int along) {
    const struct resized_axis *axis = &how->axes[along];
    struct shape shape = with_size(g, x->shape, along, axis->to);
    if (shape_elements(shape) == 0)
        return new_tensor(g, x->type, shape);
    REQUIRE(g, how->mapping != ALIGN_CORNERS || fabsf(axis->exact_size - (float)axis->to) < 1e-3f,
            "`align_corners` with a scale that gives no whole size is not supported; give `sizes`");
    struct tables tables = make_tables(g, how, axis);
    struct index axes = axes_of(g, shape),
                 entry = INDEX(axes.at[along], expr_reduced_variable(g, tables.taps));
    struct shape table = SHAPE(axis->to, tables.taps);
    struct expr *at = FORMULA(g, "clamp(at, 0, last)",
                              load(g, constant_tensor(g, TYPE_I32, table, tables.positions), entry),
                              axis->from - 1);
    struct expr *value = load(g, x, with_position(axes, along, at));
    if (how->mode != NEAREST)
        value = expr_reduce(
            g, OP_ADD, entry.at[1],
            FORMULA(g, "x * share", value,
                    load(g, constant_tensor(g, TYPE_F32, table, tables.shares), entry)));
    if (how->mapping == CROP)
        value = FORMULA(
            g, "is_beyond ? beyond : x",
            load(g, constant_tensor(g, TYPE_BOOL, SHAPE(axis->to), tables.is_beyond), entry),
            how->beyond, value);
    return define(g, x->type, shape, value);
}

static void set_scale(struct graph *g, struct resized_axis *axis, float scale, bool rounds) {
    axis->scale = scale;
    axis->exact_size = scale * (float)axis->from;
    REQUIRE(g, scale > 0 && axis->exact_size <= (float)MAX_ELEMENTS, "a scale is out of range");
    axis->to = (int64_t)(axis->exact_size + (rounds ? 0.5f : 0));
}

struct chosen_axes {
    int count;
    struct resized_axis *items[MAX_RANK];
};

static void read_sizes(struct node *node, const struct chosen_axes *chosen, struct shape sizes) {
    enum { STRETCH, NOT_LARGER };
    int policy = choice_attribute(node, "keep_aspect_ratio_policy",
                                  CHOICES("stretch", "not_larger", "not_smaller"));
    REQUIRE(node->g, sizes.rank == chosen->count, "its sizes do not match its axes");
    float common = policy == NOT_LARGER ? INFINITY : 0;
    for (int i = 0; i < chosen->count; i++) {
        struct resized_axis *axis = chosen->items[i];
        axis->to = sizes.size[i];
        axis->exact_size = (float)axis->to;
        axis->scale = axis->exact_size / (float)axis->from;
        common = policy == NOT_LARGER ? fminf(common, axis->scale) : fmaxf(common, axis->scale);
    }
    for (int i = 0; policy != STRETCH && i < chosen->count; i++)
        set_scale(node->g, chosen->items[i], common, true);
}

static void read_axes(struct node *node, struct resizing *how, struct shape shape, bool is_old) {
    struct graph *g = node->g;
    struct integers listed = integers_attribute(node, "axes");
    struct chosen_axes chosen = {.count = listed.count ? listed.count : shape.rank};
    REQUIRE(g, chosen.count <= shape.rank, "it has too many axes");
    for (int axis = 0; axis < shape.rank; axis++)
        how->axes[axis] = (struct resized_axis){
            shape.size[axis], shape.size[axis], 1, (float)shape.size[axis], 0, 1};
    for (int i = 0; i < chosen.count; i++) {
        chosen.items[i] =
            &how->axes[listed.count ? checked_axis(g, listed.items[i], shape.rank) : i];
        if (how->mapping != CROP)
            continue;
        chosen.items[i]->crop_start = (float)constant_real(g, input(node, 1), i);
        chosen.items[i]->crop_end = (float)constant_real(g, input(node, 1), chosen.count + i);
    }
    struct tensor *sizes = optional_input(node, 3);
    if (sizes && shape_elements(sizes->shape)) {
        read_sizes(node, &chosen, constant_shape(g, sizes));
        return;
    }
    struct tensor *scales = input(node, is_old ? 1 : 2);
    require_shape(g, scales, SHAPE(chosen.count));
    find_attribute(node, "keep_aspect_ratio_policy"); // it is only for sizes
    for (int i = 0; i < chosen.count; i++)
        set_scale(g, chosen.items[i], (float)constant_real(g, scales, i), false);
}

static void lower_resize(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    bool is_old = node->opset < 11;
    struct resizing how = {
        .mode = (enum mode)choice_attribute(node, "mode", CHOICES("nearest", "linear", "cubic")),
        .mapping = is_old ? ASYMMETRIC
                          : (enum mapping)choice_attribute(
                                node, "coordinate_transformation_mode",
                                CHOICES("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                        "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                        "tf_crop_and_resize")),
        .tie = (enum tie)choice_attribute(
            node, "nearest_mode",
            CHOICES("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")),
        .cubic = real_attribute(node, "cubic_coeff_a", -0.75f),
        .beyond = real_attribute(node, "extrapolation_value", 0),
        .excludes_outside = integer_attribute(node, "exclude_outside", 0),
        .smooths = integer_attribute(node, "antialias", 0)};
    REQUIRE(g, how.mode == NEAREST || is_real_type(x->type),
            "only `nearest` is supported on integers");
    read_axes(node, &how, x->shape, is_old);
    for (int along = x->shape.rank; along-- > 0;) {
        const struct resized_axis *axis = &how.axes[along];
        if (is_old)
            how.tie = axis->scale < 1 ? CEIL : FLOOR;
        if (axis->scale != 1 || axis->crop_start != 0 || axis->crop_end != 1)
            x = resize_axis(g, &how, x, along);
    }
    set_output(node, 0, x);
}

const struct operator_entry resize_operators[] = {
    {"Resize", lower_resize, 4,
     .note =
         "Integers take only `nearest`. With `align_corners` a scale must give a whole size, since "
         "versions of ONNX disagree on any other"},
    {"Upsample", lower_resize, .most_inputs = 2},
    {0},
};
