// Operators that move elements to places that do not depend on the data.
#include "tools/graph/operators/node.h"

#include <inttypes.h>

static void lower_transpose(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct integers listed = integers_attribute(node, "perm");
    int rank = x->shape.rank, order[MAX_RANK];
    REQUIRE(g,
            !listed.is_given ||
                (listed.count == rank && axis_set(g, listed, rank) == (1u << rank) - 1),
            "its `perm` does not order %d axes", rank);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = listed.is_given ? checked_axis(g, listed.items[axis], rank) : rank - 1 - axis;
    set_output(node, 0, transposed(g, x, order));
}

static void lower_concat(struct node *node) {
    int axis = checked_axis(node->g, required_integer(node, "axis"), input(node, 0)->shape.rank);
    for (size_t i = 0; i < node->input_count; i++)
        input(node, i);
    set_output(node, 0,
               concatenated(node->g, (tensor_list){node->inputs, node->input_count, 0}, axis));
}

static void lower_split(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    int axis = axis_attribute(node, 0, x->shape.rank);
    struct integers sizes = integers_operand(node, "split", 1);
    int64_t count = (int64_t)node->output_count, total = x->shape.size[axis], start = 0;
    REQUIRE(g,
            integer_attribute(node, "num_outputs", sizes.count ? sizes.count : count) == count &&
                (!sizes.count || sizes.count == count),
            "its sizes do not match its outputs");
    for (int64_t i = 0; i < count; i++) {
        int64_t size =
            sizes.count ? sizes.items[i] : least_of(divide_up(total, count), total - start);
        REQUIRE(g, size <= total - start, "its sizes add up to more than %" PRId64, total);
        set_output(node, (size_t)i, sliced(g, x, axis, start, size));
        start += size;
    }
    REQUIRE(g, start == total, "its sizes add up to less than %" PRId64, total);
}

// What PyTorch makes of chunk, split and unbind. A part is cut when it is asked for.
struct sequence {
    struct tensor *whole;
    int axis;
    int64_t count, size;  // of the parts, of which the last may be less
    const int64_t *sizes; // or each has its own
    bool keeps_axis;
};

static void lower_split_to_sequence(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *split = optional_input(node, 1);
    struct sequence *parts = NEW(g, struct sequence, 1);
    *parts = (struct sequence){x, axis_attribute(node, 0, x->shape.rank), .size = 1,
                               .keeps_axis = integer_attribute(node, "keepdims", 1) || split};
    int64_t total = x->shape.size[parts->axis];
    if (split && split->shape.rank) {
        struct integers sizes = constant_integers(g, split);
        int64_t sum = 0;
        for (int i = 0; i < sizes.count; i++) {
            REQUIRE(g, sizes.items[i] >= 0, "a size is negative");
            sum += sizes.items[i];
        }
        REQUIRE(g, sum == total, "its sizes do not add up to %" PRId64, total);
        parts->sizes = sizes.items;
        parts->count = sizes.count;
    } else {
        parts->size = split ? constant_integer(g, split) : 1;
        REQUIRE(g, parts->size > 0, "its size is not positive");
        parts->count = divide_up(total, parts->size);
    }
    set_output(node, 0, constant_tensor(g, x->type, SHAPE(0), ""));
    node->outputs[0]->sequence = parts;
}

static void lower_sequence_at(struct node *node) {
    struct graph *g = node->g;
    const struct sequence *parts = input(node, 0)->sequence;
    REQUIRE(g, parts, "its input is not a sequence");
    int64_t at = constant_integer(g, input(node, 1));
    REQUIRE(g, at >= -parts->count && at < parts->count,
            "the position %" PRId64 " is outside a sequence of %" PRId64, at, parts->count);
    at += at < 0 ? parts->count : 0;
    int64_t start = parts->sizes ? 0 : at * parts->size;
    for (int64_t i = 0; parts->sizes && i < at; i++)
        start += parts->sizes[i];
    int64_t rest = parts->whole->shape.size[parts->axis] - start;
    int64_t size = parts->sizes ? parts->sizes[at] : least_of(parts->size, rest);
    set_output(node, 0,
               parts->keeps_axis ? sliced(g, parts->whole, parts->axis, start, size)
                                 : picked(g, parts->whole, parts->axis, start));
}

static int64_t slice_limit(int64_t position, int64_t size, int64_t least, int64_t greatest) {
    return greatest_of(least, least_of(position < 0 ? position + size : position, greatest));
}

static struct tensor *slice_axis(struct graph *g, struct tensor *x, int axis, int64_t start,
                                 int64_t end, int64_t step) {
    REQUIRE(g, step, "a step is 0");
    int64_t size = x->shape.size[axis], last = size - (step < 0);
    start = slice_limit(start, size, 0, last);
    end = slice_limit(end, size, -(step < 0), last);
    int64_t count = divide_up(greatest_of(step < 0 ? start - end : end - start, 0), imaxabs(step));
    struct shape shape = with_size(g, x->shape, axis, least_of(count, size));
    struct index index = axes_of(g, shape);
    index.at[axis] = FORMULA(g, "start + at * step", start, index.at[axis], step);
    return define(g, x->type, shape, load(g, x, index));
}

static void lower_slice(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct integers starts = integers_operand(node, "starts", 1);
    struct integers ends = integers_operand(node, "ends", 2);
    struct integers axes = integers_operand(node, "axes", 3);
    struct integers steps = constant_integers(g, optional_input(node, 4));
    REQUIRE(g,
            ends.count == starts.count && (!axes.is_given || axes.count == starts.count) &&
                (!steps.is_given || steps.count == starts.count),
            "its starts, ends, axes and steps differ in length");
    for (int i = 0; i < starts.count; i++)
        x = slice_axis(g, x, checked_axis(g, axes.is_given ? axes.items[i] : i, x->shape.rank),
                       starts.items[i], ends.items[i], steps.is_given ? steps.items[i] : 1);
    set_output(node, 0, x);
}

enum pad_mode { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP };

static struct expr *padded_position(struct graph *g, enum pad_mode mode, struct expr *at,
                                    int64_t size) {
    if (mode <= PAD_EDGE || size <= 1 || (at->least >= 0 && at->greatest < size))
        return FORMULA(g, "clamp(at, 0, last)", at, size - 1);
    int64_t period = mode == PAD_WRAP ? size : 2 * (size - 1);
    at = FORMULA(g, "(at + turns * period) % period", at, divide_up(imaxabs(at->least), period),
                 period);
    return mode == PAD_WRAP ? at
                            : FORMULA(g, "min(min(at, period - at), last)", at, period, size - 1);
}

static void lower_pad(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *filler = optional_input(node, 2);
    enum pad_mode mode = (enum pad_mode)choice_attribute(
        node, "mode", CHOICES("constant", "edge", "reflect", "wrap"));
    struct integers pads = integers_operand(node, "pads", 1);
    struct integers axes = constant_integers(g, optional_input(node, 3));
    int count = axes.is_given ? axes.count : x->shape.rank;
    REQUIRE(g, pads.count == 2 * count, "it has %d pads for %d axes", pads.count, count);
    struct shape shape = x->shape;
    int64_t before[MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        int axis = checked_axis(g, axes.is_given ? axes.items[i] : i, shape.rank);
        int64_t first = pads.items[i], last = pads.items[count + i], size = x->shape.size[axis];
        shape = with_size(g, shape, axis, size + first + last);
        // A negative pad cuts the input before the other side reflects or wraps it.
        x = slice_axis(g, x, axis, greatest_of(-first, 0), greatest_of(size + least_of(last, 0), 0),
                       1);
        before[axis] = least_of(greatest_of(first, 0), MAX_ELEMENTS);
    }
    struct index index = axes_of(g, shape);
    struct expr *inside = expr_integer(g, 1);
    for (int axis = 0; axis < shape.rank; axis++) {
        struct expr *at = FORMULA(g, "at - before", index.at[axis], before[axis]);
        if (mode == PAD_CONSTANT)
            inside = FORMULA(g, "inside && at >= 0 && at < size", inside, at, x->shape.size[axis]);
        index.at[axis] = padded_position(g, mode, at, x->shape.size[axis]);
    }
    struct expr *outside = filler && shape_elements(filler->shape)
                               ? only_element(g, filler)
                               : expr_real(g, real_attribute(node, "value", 0));
    set_output(
        node, 0,
        define(g, x->type, shape,
               expr_select(g, inside, load(g, x, index), expr_convert(g, outside, x->type))));
}

static void lower_tile(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct shape repeats = constant_shape(g, input(node, 1)), shape = {0};
    require_rank(g, x, repeats.rank, repeats.rank);
    for (int axis = 0; axis < repeats.rank; axis++)
        shape_append(g, &shape, x->shape.size[axis] * repeats.size[axis]);
    struct index index = axes_of(g, shape);
    for (int axis = 0; axis < shape.rank; axis++)
        index.at[axis] = FORMULA(g, "at % size", index.at[axis], x->shape.size[axis]);
    set_output(node, 0, define(g, x->type, shape, load(g, x, index)));
}

static int64_t block_size(struct node *node) {
    int64_t block = required_integer(node, "blocksize");
    require_rank(node->g, input(node, 0), 4, 4);
    REQUIRE(node->g, block > 0 && block <= 1 << 14, "its `blocksize` is out of range");
    return block;
}

static void lower_depth_to_space(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    int64_t block = block_size(node), *size = x->shape.size, channels = size[1] / (block * block);
    if (choice_attribute(node, "mode", CHOICES("DCR", "CRD")))
        x = transposed(g, reshaped(g, x, SHAPE(size[0], channels, block, block, size[2], size[3])),
                       (int[]){0, 1, 4, 2, 5, 3});
    else
        x = transposed(g, reshaped(g, x, SHAPE(size[0], block, block, channels, size[2], size[3])),
                       (int[]){0, 3, 4, 1, 5, 2});
    set_output(node, 0, reshaped(g, x, SHAPE(size[0], channels, size[2] * block, size[3] * block)));
}

static void lower_space_to_depth(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    int64_t block = block_size(node), *size = x->shape.size;
    int64_t height = size[2] / block, width = size[3] / block;
    x = transposed(g, reshaped(g, x, SHAPE(size[0], size[1], height, block, width, block)),
                   (int[]){0, 3, 5, 1, 2, 4});
    set_output(node, 0, reshaped(g, x, SHAPE(size[0], size[1] * block * block, height, width)));
}

static void lower_trilu(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *k = optional_input(node, 1);
    require_rank(g, x, 2, MAX_RANK);
    struct index axes = axes_of(g, x->shape);
    const char *formula = integer_attribute(node, "upper", 1) ? "column - row >= k ? x : 0"
                                                              : "column - row <= k ? x : 0";
    set_output(node, 0,
               define(g, x->type, x->shape,
                      FORMULA(g, formula, axes.at[x->shape.rank - 1], axes.at[x->shape.rank - 2],
                              k ? only_element(g, k) : expr_integer(g, 0), element(g, x))));
}

const struct operator_entry layout_operators[] = {
    {"Concat", lower_concat, .most_inputs = ANY_NUMBER},
    {"DepthToSpace", lower_depth_to_space, .most_inputs = 1},
    {"Pad", lower_pad, .most_inputs = 4},
    {"SequenceAt", lower_sequence_at, .most_inputs = 2, .note = "At a constant position"},
    {"Slice", lower_slice, .most_inputs = 5},
    {"SpaceToDepth", lower_space_to_depth, .most_inputs = 1},
    {"Split", lower_split, .most_inputs = 2},
    {"SplitToSequence", lower_split_to_sequence, .most_inputs = 2,
     .note = "Only SequenceAt may read it"},
    {"Tile", lower_tile, .most_inputs = 2},
    {"Transpose", lower_transpose, .most_inputs = 1},
    {"Trilu", lower_trilu, .most_inputs = 2},
    {0},
};
