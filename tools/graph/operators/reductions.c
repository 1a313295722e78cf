// Reductions, running sums and sorting.
//
// Each PE works out one element of the result. So a reduction goes an axis at a time, and a long
// axis with few results in several steps, which keeps the array busy and each step small enough for
// OCM.
#include "tools/graph/operators/node.h"

#include <inttypes.h>
#include <math.h>

enum { SHORT_AXIS = 64, LONG_AXIS = 4096, MOST_IN_A_CHUNK = 1024, FEWEST_IN_A_CHUNK = 4 };

static int64_t chunk_length(struct graph *g, const struct tensor *x, int axis) {
    int64_t size = x->shape.size[axis], results = shape_elements(x->shape) / size;
    int64_t pes = g->request->machine.n * g->request->machine.n;
    // A step costs as much as two additions of reals, unless it goes through DDR to other cores.
    if (is_real_type(x->type) && g->request->machine.cores == 1 && size > 2 * FEWEST_IN_A_CHUNK &&
        size <= LONG_AXIS && 2 * results <= pes)
        return greatest_of(divide_up(size, pes / results), FEWEST_IN_A_CHUNK);
    if (size <= SHORT_AXIS || (size <= LONG_AXIS && results >= pes))
        return size;
    int64_t length = least_of((int64_t)ceil(sqrt((double)size)), MOST_IN_A_CHUNK);
    for (int64_t even = length; even > length / 2; even--)
        if (size % even == 0)
            return even;
    return length;
}

static struct tensor *reduce_chunks(struct graph *g, enum op op, struct tensor *x, int axis) {
    int64_t size = x->shape.size[axis], length = chunk_length(g, x, axis);
    struct shape shape = with_size(g, x->shape, axis, divide_up(size, length));
    struct index index = axes_of(g, shape);
    struct expr *k = expr_reduced_variable(g, length);
    struct expr *at = FORMULA(g, "chunk * length + k", index.at[axis], length, k);
    index.at[axis] = FORMULA(g, "min(at, last)", at, size - 1);
    struct expr *term = load(g, x, index);
    if (op != OP_MIN && op != OP_MAX) // those can take the last element twice
        term = FORMULA(g, "at < size ? term : nothing", at, size, term, op == OP_MULTIPLY);
    return define(g, x->type, shape, expr_reduce(g, op, k, term));
}

struct tensor *reduced(struct graph *g, enum op op, struct shape shape, struct expr *value,
                       unsigned axes) {
    struct tensor *terms = define(g, accumulator_type(value), shape, value), *x = terms;
    for (int turn = 0; turn < shape.rank; turn++) {
        // An image's rows go first: they are not innermost, whether its channels are or not.
        int axis = (turn + (shape.rank >= 4 ? 2 : 0)) % shape.rank;
        if (!(axes >> axis & 1))
            continue;
        if (shape_elements(x->shape) == 0)
            x = define(g, x->type, with_size(g, x->shape, axis, 1),
                       expr_number(g, value->kind, reduction_start(op, value->kind)));
        while (x->shape.size[axis] > 1)
            x = reduce_chunks(g, op, x, axis);
    }
    if (op == OP_ADD && x != terms)
        give_meaning(g, x, (struct meaning){MEANS_SUM, terms, .axes = axes});
    return x;
}

struct tensor *mean_over(struct graph *g, struct shape shape, struct expr *value, unsigned axes) {
    struct tensor *sum = reduced(g, OP_ADD, shape, value, axes);
    int64_t count = shape_elements(without_axes(shape, ~axes));
    return define(g, sum->type, sum->shape, FORMULA(g, "sum / count", element(g, sum), count));
}

static unsigned reduced_axes(struct node *node) {
    int rank = input(node, 0)->shape.rank;
    struct integers listed = integers_operand(node, "axes", 1);
    bool may_be_none = integer_attribute(node, "noop_with_empty_axes", 0);
    return listed.count || may_be_none ? axis_set(node->g, listed, rank) : (1u << rank) - 1;
}

static void finish_reduction(struct node *node, enum type type, struct shape shape,
                             struct expr *value, unsigned axes) {
    struct tensor *result = define(node->g, type, shape, value);
    if (!integer_attribute(node, "keepdims", 1))
        result = reshaped(node->g, result, without_axes(shape, axes));
    set_output(node, 0, result);
}

// The entry's formula is applied to each element first, and `last` to the result.
static void reduce_input(struct node *node, enum op op, const char *last) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    unsigned axes = reduced_axes(node);
    struct expr *term = FORMULA(g, node->entry->formula, element(g, x));
    struct tensor *total = reduced(g, op, x->shape, term, axes);
    struct expr *value =
        FORMULA(g, last, element(g, total), shape_elements(without_axes(x->shape, ~axes)));
    if (op != OP_ADD && op != OP_MULTIPLY && !is_real_type(x->type) && !shape_elements(x->shape))
        value = expr_integer(g, op == OP_MIN ? type_facts(x->type)->greatest
                                             : type_facts(x->type)->least);
    finish_reduction(node, x->type, total->shape, value, axes);
}

static void lower_sum(struct node *node) {
    reduce_input(node, OP_ADD, "total");
}

static void lower_mean(struct node *node) {
    reduce_input(node, OP_ADD, "total / count");
}

static void lower_l2(struct node *node) {
    reduce_input(node, OP_ADD, "sqrt(total)");
}

static void lower_log_sum(struct node *node) {
    reduce_input(node, OP_ADD, "log(total)");
}

static void lower_product(struct node *node) {
    reduce_input(node, OP_MULTIPLY, "total");
}

static void lower_extreme(struct node *node) {
    reduce_input(node, is_operator(node, "ReduceMin") ? OP_MIN : OP_MAX, "total");
}

static void lower_log_sum_exp(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = converted(g, input(node, 0), TYPE_F32);
    unsigned axes = reduced_axes(node);
    struct tensor *peak = reduced(g, OP_MAX, x->shape, element(g, x), axes);
    peak = define(g, TYPE_F32, peak->shape, FORMULA(g, "abs(x) == inf ? 0 : x", element(g, peak)));
    struct expr *term = FORMULA(g, "exp(x - peak)", element(g, x), element_in(g, peak, x->shape));
    struct tensor *sum = reduced(g, OP_ADD, x->shape, term, axes);
    finish_reduction(node, input(node, 0)->type, sum->shape,
                     FORMULA(g, "log(sum) + peak", element(g, sum), element(g, peak)), axes);
}

// An integer that sorts as the value does, with NaN last. Unlike floats, these are always ordered.
static struct tensor *sort_keys(struct graph *g, struct tensor *x) {
    if (!is_real_type(x->type))
        return x;
    return define(
        g, TYPE_I32, x->shape,
        FORMULA(g, "bits(x) < 0 && x == x ? -bits(abs(x)) : bits(abs(x))", element(g, x)));
}

struct tensor *position_of_extreme(struct graph *g, struct tensor *x, int axis, enum op op,
                                   bool takes_last) {
    REQUIRE(g, x->shape.size[axis], "its axis is empty");
    struct tensor *keys = sort_keys(g, x);
    struct tensor *best = reduced(g, op, x->shape, element(g, keys), 1u << axis);
    struct expr *candidate =
        FORMULA(g, "key == best ? at : never", element(g, keys), element_in(g, best, x->shape),
                axes_of(g, x->shape).at[axis], takes_last ? 0 : x->shape.size[axis] - 1);
    return reduced(g, takes_last ? OP_MAX : OP_MIN, x->shape, candidate, 1u << axis);
}

static void lower_arg_extreme(struct node *node) {
    struct tensor *x = input(node, 0);
    int axis = axis_attribute(node, 0, x->shape.rank);
    struct tensor *at =
        position_of_extreme(node->g, x, axis, is_operator(node, "ArgMin") ? OP_MIN : OP_MAX,
                            integer_attribute(node, "select_last_index", 0));
    finish_reduction(node, TYPE_I64, at->shape, element(node->g, at), 1u << axis);
}

// Each round adds the partial sum that lies twice as far back as in the round before.
static void lower_cum_sum(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    int axis = checked_axis(g, constant_integer(g, input(node, 1)), x->shape.rank);
    int64_t size = x->shape.size[axis], back = integer_attribute(node, "reverse", 0) ? 1 : -1;
    bool is_exclusive = integer_attribute(node, "exclusive", 0);
    struct index axes = axes_of(g, x->shape);
    struct tensor *sums = converted(g, x, accumulator_type(element(g, x)));
    for (int64_t reach = is_exclusive ? 0 : 1; reach < size; reach = greatest_of(2 * reach, 1)) {
        struct expr *at = FORMULA(g, "at + step", axes.at[axis], back * greatest_of(reach, 1));
        struct expr *inside = FORMULA(g, "clamp(at, 0, last)", at, size - 1);
        struct expr *earlier = FORMULA(g, "at == inside ? sum : 0", at, inside,
                                       load(g, sums, with_position(axes, axis, inside)));
        sums = define(g, sums->type, x->shape,
                      reach ? expr_binary(g, OP_ADD, element(g, sums), earlier) : earlier);
    }
    set_output(node, 0, converted(g, sums, x->type));
}

// An element's place in sorted order is the number of those that come before it.
static struct tensor *sorted_positions(struct graph *g, struct tensor *x, int axis, bool descends) {
    struct tensor *keys = sort_keys(g, x);
    struct index axes = axes_of(g, x->shape);
    int64_t size = x->shape.size[axis];
    struct expr *k = expr_reduced_variable(g, size);
    struct expr *precedes =
        FORMULA(g,
                descends ? "other > own || other == own && k < at"
                         : "other < own || other == own && k < at",
                load(g, keys, with_position(axes, axis, k)), element(g, keys), k, axes.at[axis]);
    struct tensor *ranks =
        define_pinned(g, TYPE_I32, x->shape, expr_reduce(g, OP_ADD, k, precedes));
    struct tensor *order = define_pinned(g, TYPE_I32, x->shape, expr_integer(g, 0));
    struct expr *rank = FORMULA(g, "clamp(rank, 0, last)", element(g, ranks), size - 1);
    add_stage(g, (struct stage){.target = order,
                                .domain = x->shape,
                                .at = with_position(axes, axis, rank),
                                .value = axes.at[axis],
                                .scatters = true});
    return order;
}

static void lower_top_k(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    int axis = axis_attribute(node, -1, x->shape.rank);
    struct integers k = integers_operand(node, "k", 1);
    REQUIRE(g, k.count == 1 && k.items[0] <= x->shape.size[axis], "its k must be at most %" PRId64,
            x->shape.size[axis]);
    find_attribute(node, "sorted"); // they always are
    struct tensor *order = sorted_positions(g, x, axis, integer_attribute(node, "largest", 1));
    struct tensor *best = sliced(g, order, axis, 0, k.items[0]);
    struct expr *at = FORMULA(g, "clamp(at, 0, last)", element(g, best), x->shape.size[axis] - 1);
    set_output(node, 0,
               define(g, x->type, best->shape,
                      load(g, x, with_position(axes_of(g, best->shape), axis, at))));
    set_output(node, 1, converted(g, best, TYPE_I64));
}

const struct operator_entry reduction_operators[] = {
    {"ArgMax", lower_arg_extreme, .most_inputs = 1},
    {"ArgMin", lower_arg_extreme, .most_inputs = 1},
    {"CumSum", lower_cum_sum, .most_inputs = 2},
    {"ReduceL1", lower_sum, 2, .formula = "abs(x)"},
    {"ReduceL2", lower_l2, 2, .formula = "x * x"},
    {"ReduceLogSum", lower_log_sum, 2, .formula = "x"},
    {"ReduceLogSumExp", lower_log_sum_exp, .most_inputs = 2},
    {"ReduceMax", lower_extreme, 2, .formula = "x"},
    {"ReduceMean", lower_mean, 2, .formula = "x"},
    {"ReduceMin", lower_extreme, 2, .formula = "x"},
    {"ReduceProd", lower_product, 2, .formula = "x"},
    {"ReduceSum", lower_sum, 2, .formula = "x"},
    {"ReduceSumSquare", lower_sum, 2, .formula = "x * x"},
    {"TopK", lower_top_k, 2,
     .note = "Its time grows with the square of the axis, which must fit in OCM"},
    {0},
};
