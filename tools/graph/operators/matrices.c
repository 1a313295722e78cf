// Matrix products.
#include "tools/graph/operators/node.h"
#include "tools/graph/sparse/sparse.h"

static struct tensor *flipped(struct graph *g, struct tensor *x) {
    return with_axis_moved(g, x, x->shape.rank - 1, x->shape.rank - 2);
}

// The sums of the rounded sides, either of which may be the weights. NULL if the dense product is
// better.
static struct tensor *sparse_sums(struct graph *g, struct meaning own, struct tensor *left,
                                  struct tensor *right) {
    bool is_weights_first = left->is_constant;
    struct tensor *weights = is_weights_first ? left : right;
    bool may_gain =
        suit_mac_units(left, right)
            ? looks_sparse(g, is_weights_first ? own.x : own.y) || looks_sparse(g, weights)
            : is_real_type(weights->type);
    struct tensor *sums =
        may_gain ? sparse_product(g, is_weights_first ? right : left, weights) : NULL;
    return sums && is_weights_first ? flipped(g, sums) : sums;
}

static struct expr *dense_sum(struct graph *g, struct tensor *left, struct index in_left,
                              struct tensor *right, struct index in_right) {
    bool uses_macs = suit_mac_units(left, right);
    struct expr *x = load(g, uses_macs ? pinned(g, left) : left, in_left);
    struct expr *y = load(g, uses_macs ? pinned(g, right) : right, in_right);
    struct expr *k = in_left.at[left->shape.rank - 1];
    struct expr *sum = expr_reduce(g, OP_ADD, k, expr_binary(g, OP_MULTIPLY, x, y));
    return uses_macs ? on_mac_units(g, sum) : sum;
}

struct tensor *times_transposed(struct graph *g, struct tensor *a, struct tensor *b) {
    int rank = (int)greatest_of(a->shape.rank, b->shape.rank), row = rank - 2, column = rank - 1;
    struct factor left = {with_rank(g, a, rank), NULL}, right = {with_rank(g, b, rank), NULL};
    int64_t depth = left.values->shape.size[column];
    REQUIRE(
        g, right.values->shape.size[column] == depth,
        "its matrices do not fit: a row of one has %lld elements, and a column of the other %lld",
        (long long)depth, (long long)right.values->shape.size[column]);
    struct shape shape = broadcast_shapes(g, without_axes(left.values->shape, 3u << row),
                                          without_axes(right.values->shape, 3u << row));
    shape_append(g, &shape, left.values->shape.size[row]);
    shape_append(g, &shape, right.values->shape.size[row]);
    struct meaning meaning = {MEANS_PRODUCT, left.values, right.values, 0};

    round_factors(g, FOR_MATRIX, &left, 1u << column, &right, 1u << column, depth);
    struct tensor *sums = sparse_sums(g, meaning, left.values, right.values);
    struct expr *k = expr_reduced_variable(g, depth);
    struct index axes = axes_of(g, shape), in_left = with_position(axes, column, k);
    struct index in_right = with_position(in_left, row, axes.at[column]);
    struct expr *value =
        sums ? element(g, sums) : dense_sum(g, left.values, in_left, right.values, in_right);
    if (left.scale)
        value = dequantised(g, value, load(g, left.scale, in_left), load(g, right.scale, in_right));
    struct tensor *product = define(g, accumulator_type(value), shape, value);
    if (is_real_type(a->type) && !sums)
        give_meaning(g, product, meaning);
    return product;
}

struct tensor *matrix_product(struct graph *g, struct tensor *a, struct tensor *b) {
    require_rank(g, a, 1, MAX_RANK);
    require_rank(g, b, 1, MAX_RANK);
    struct tensor *product = times_transposed(
        g, with_rank(g, a, 2), b->shape.rank == 1 ? with_rank(g, b, 2) : flipped(g, b));
    unsigned added = (unsigned)(a->shape.rank == 1) | (unsigned)(b->shape.rank == 1) << 1;
    return reshaped(g, product, without_axes(product->shape, added << (product->shape.rank - 2)));
}

static void lower_mat_mul(struct node *node) {
    struct tensor *a = input(node, 0), *b = input(node, 1);
    require_same_type(node->g, a, b);
    set_output(node, 0, converted(node->g, matrix_product(node->g, a, b), a->type));
}

static void lower_gemm(struct node *node) {
    struct graph *g = node->g;
    struct tensor *a = input(node, 0), *b = input(node, 1), *c = optional_input(node, 2);
    require_same_type(g, a, b);
    require_rank(g, a, 2, 2);
    require_rank(g, b, 2, 2);
    find_attribute(node, "broadcast"); // before opset 7; C broadcasts anyway
    struct tensor *product =
        times_transposed(g, integer_attribute(node, "transA", 0) ? flipped(g, a) : a,
                         integer_attribute(node, "transB", 0) ? b : flipped(g, b));
    struct expr *value = element(g, product);
    struct expr *addend = c ? element_in(g, c, product->shape) : expr_integer(g, 0);
    float alpha = real_attribute(node, "alpha", 1), beta = real_attribute(node, "beta", 1);
    value = alpha == 1 ? value : FORMULA(g, "alpha * product", alpha, value);
    addend = beta == 1 ? addend : FORMULA(g, "beta * c", beta, addend);
    set_output(node, 0, define(g, a->type, product->shape, expr_binary(g, OP_ADD, value, addend)));
}

const struct operator_entry matrix_operators[] = {
    {"Gemm", lower_gemm, .most_inputs = 3},
    {"MatMul", lower_mat_mul, .most_inputs = 2},
    {0},
};
