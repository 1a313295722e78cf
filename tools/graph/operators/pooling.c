// Pools.
#include "tools/graph/operators/node.h"

// One position of the window at a stage's own axes.
struct tap {
    struct expr *variables[MAX_SPATIAL];
    struct index index;            // clamped to the input
    struct expr *inside, *counted; // whether it is in the input; in that or the listed padding
};

static struct tap tap_of(struct graph *g, const struct window *window, struct shape shape) {
    struct tap tap = {
        .index = axes_of(g, shape), .inside = expr_integer(g, 1), .counted = expr_integer(g, 1)};
    for (int i = 0; i < window->count; i++) {
        const struct window_axis *axis = &window->axes[i];
        tap.variables[i] = expr_reduced_variable(g, axis->kernel);
        struct expr *at = FORMULA(g, "at * stride + tap * dilation - before", tap.index.at[2 + i],
                                  axis->stride, tap.variables[i], axis->dilation, axis->before);
        tap.inside = FORMULA(g, "inside && at >= 0 && at < size", tap.inside, at, axis->input);
        tap.counted = FORMULA(g, "counted && at < end", tap.counted, at, axis->input + axis->after);
        tap.index.at[2 + i] = FORMULA(g, "clamp(at, 0, last)", at, axis->input - 1);
    }
    return tap;
}

static struct expr *over_window(struct graph *g, enum op op, const struct tap *tap,
                                struct expr *value) {
    for (int i = MAX_SPATIAL; i-- > 0;)
        if (tap->variables[i])
            value = expr_reduce(g, op, tap->variables[i], value);
    return value;
}

static struct shape pooled_shape(struct graph *g, const struct window *window,
                                 const struct tensor *x) {
    return window_output(g, window, x->shape.size[0], x->shape.size[1]);
}

static struct expr *flat_position(struct graph *g, struct shape shape, struct index index,
                                  bool is_column_major) {
    struct expr *offset = expr_integer(g, 0);
    for (int i = 0; i < shape.rank; i++) {
        int axis = is_column_major && i >= 2 ? shape.rank + 1 - i : i;
        offset = FORMULA(g, "offset * size + at", offset, shape.size[axis], index.at[axis]);
    }
    return offset;
}

// Floats order as these integers do, with any NaN on top. Comparing them takes one instruction.
static struct expr *greatest_real(struct graph *g, const struct tap *tap, struct expr *x) {
    struct expr *size = FORMULA(g, "bits(x) & mask", x, INT32_MAX);
    if (x->least >= 0)
        return FORMULA(g, "abs(from_bits(x))", over_window(g, OP_MAX, tap, size));
    struct expr *order =
        FORMULA(g, "size > infinite ? size : size ^ (bits(x) >> 31)", size, 0x7f800000, x);
    struct expr *best = over_window(g, OP_MAX, tap, order);
    return FORMULA(g, "from_bits(best ^ ((best >> 31) & mask))", best, INT32_MAX);
}

static struct tensor *window_peaks(struct graph *g, struct tensor *x, const struct window *window) {
    struct shape shape = pooled_shape(g, window, x);
    struct tap tap = tap_of(g, window, shape);
    struct expr *value = load(g, x, tap.index);
    // Without dilation, a clamped position is in the window anyway.
    bool is_dilated = false;
    for (int i = 0; i < window->count; i++)
        is_dilated |= window->axes[i].dilation > 1;
    struct expr *least = is_real_type(x->type)
                             ? expr_number(g, KIND_REAL, reduction_start(OP_MAX, KIND_REAL))
                             : expr_integer(g, type_facts(x->type)->least);
    value = is_dilated ? expr_select(g, tap.inside, value, least) : value;
    struct tensor *peaks = define(g, x->type, shape,
                                  is_real_type(x->type) ? greatest_real(g, &tap, value)
                                                        : over_window(g, OP_MAX, &tap, value));
    peaks->pooled = x;
    peaks->pool = window;
    return peaks;
}

// The greatest of quantised values is that of their integers.
static struct tensor *quantised_peaks(struct graph *g, const struct tensor *x,
                                      const struct window *window) {
    struct quantised own = *x->quantised;
    own.integers = window_peaks(g, own.integers, window);
    return from_integers(g, own, x->type);
}

static void lower_max_pool(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    struct window *window = NEW(g, struct window, 1);
    *window = read_window(node, x->shape, NULL);
    struct tensor *peaks = has_one_known_scale(g, x->quantised) ? quantised_peaks(g, x, window)
                                                                : window_peaks(g, x, window);
    struct shape shape = peaks->shape;
    struct tap tap = tap_of(g, window, shape);
    struct expr *candidate =
        FORMULA(g, "inside && x == peak ? position : never", tap.inside, load(g, x, tap.index),
                element(g, peaks),
                flat_position(g, x->shape, tap.index, integer_attribute(node, "storage_order", 0)),
                INT32_MAX);
    set_output(node, 0, peaks);
    set_output(node, 1, define(g, TYPE_I64, shape, over_window(g, OP_MIN, &tap, candidate)));
}

static struct expr *window_sum(struct graph *g, const struct window *window, struct tensor *x,
                               const char *formula, int64_t power) {
    struct tap tap = tap_of(g, window, pooled_shape(g, window, x));
    struct expr *term = FORMULA(g, formula, load(g, x, tap.index), power);
    return over_window(g, OP_ADD, &tap, FORMULA(g, "inside ? term : 0", tap.inside, term));
}

static void lower_average_pool(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    struct window window = read_window(node, x->shape, NULL);
    struct shape shape = pooled_shape(g, &window, x), plane = window_output(g, &window, 1, 1);
    struct tap tap = tap_of(g, &window, plane);
    struct expr *count =
        over_window(g, OP_ADD, &tap,
                    integer_attribute(node, "count_include_pad", 0) ? tap.counted : tap.inside);
    struct tensor *share = define(g, TYPE_F32, plane, FORMULA(g, "1.0 / count", count));
    set_output(node, 0,
               define(g, x->type, shape,
                      FORMULA(g, "sum * share", window_sum(g, &window, x, "x", 1),
                              element_in(g, share, shape))));
}

static void lower_lp_pool(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    struct window window = read_window(node, x->shape, NULL);
    int64_t p = integer_attribute(node, "p", 2);
    set_output(
        node, 0,
        define(g, x->type, pooled_shape(g, &window, x),
               FORMULA(g, "pow(sum, 1.0 / p)", window_sum(g, &window, x, "pow(abs(x), p)", p), p)));
}

static void lower_global_pool(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0), *result;
    require_rank(g, x, 2, MAX_RANK);
    unsigned spatial = (1u << x->shape.rank) - 4;
    if (is_operator(node, "GlobalMaxPool")) {
        result = reduced(g, OP_MAX, x->shape, element(g, x), spatial);
    } else if (is_operator(node, "GlobalAveragePool")) {
        result = mean_over(g, x->shape, element(g, x), spatial);
    } else {
        int64_t p = integer_attribute(node, "p", 2);
        result =
            reduced(g, OP_ADD, x->shape, FORMULA(g, "pow(abs(x), p)", element(g, x), p), spatial);
        result = define(g, TYPE_F32, result->shape,
                        FORMULA(g, "pow(sum, 1.0 / p)", element(g, result), p));
    }
    set_output(node, 0, converted(g, result, x->type));
}

static void lower_max_unpool(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *indices = index_input(node, 1);
    struct integers kernel = integers_attribute(node, "kernel_shape");
    struct shape kernel_shape = SHAPE(1, 1);
    for (int i = 0; i < kernel.count; i++)
        shape_append(g, &kernel_shape, kernel.items[i]);
    struct window window = read_transposed_window(node, x->shape, kernel_shape);
    struct shape shape = pooled_shape(g, &window, x);
    require_shape(g, indices, x->shape);
    REQUIRE(g, !optional_input(node, 2) || shapes_equal(shape, constant_shape(g, input(node, 2))),
            "an `output_shape` other than %s is not supported", shape_text(g, shape));
    struct tensor *result = define_pinned(g, x->type, shape, expr_integer(g, 0));
    struct expr *offset = checked_position(g, element(g, indices), shape_elements(shape));
    struct index at = {0};
    for (int axis = shape.rank; axis-- > 0;) {
        at.at[axis] = FORMULA(g, "offset % size", offset, shape.size[axis]);
        offset = FORMULA(g, "offset / size", offset, shape.size[axis]);
    }
    add_stage(g, (struct stage){.target = result,
                                .domain = x->shape,
                                .at = at,
                                .value = element(g, x),
                                .scatters = true});
    set_output(node, 0, result);
}

const struct operator_entry pooling_operators[] = {
    {"AveragePool", lower_average_pool, .most_inputs = 1},
    {"GlobalAveragePool", lower_global_pool, .most_inputs = 1},
    {"GlobalLpPool", lower_global_pool, .most_inputs = 1},
    {"GlobalMaxPool", lower_global_pool, .most_inputs = 1},
    {"LpPool", lower_lp_pool, .most_inputs = 1},
    {"MaxPool", lower_max_pool, .most_inputs = 1},
    {"MaxUnpool", lower_max_unpool, 3,
     .note = "Only in the shape that its window implies, since runtimes disagree on any other"},
    {0},
};
