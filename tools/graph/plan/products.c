// Turns a tile's sum of products into loops for the MAC units. Both operands' offsets are sums of
// multiples of the tile's positions and of the reduced variables, so each variable is a loop with
// two strides, and those tell what it is: a column, a row, or a part of the run.
#include "tools/graph/plan/plan.h"

struct factors {
    struct expr *left, *right;
    struct expr *reduced[MAX_RANK]; // from the outermost
    int depth;
};

static bool split_product(struct expr *dot, enum op access, struct factors *factors) {
    struct expr *x = dot->arguments[0];
    for (factors->depth = 0; x->op == OP_REDUCE; x = x->arguments[1])
        factors->reduced[factors->depth++] = x->arguments[0];
    factors->left = x->arguments[0];
    factors->right = x->arguments[1];
    return x->op == OP_MULTIPLY && factors->left->op == access && factors->right->op == access;
}

static struct expr *find_dot(struct expr *x) {
    while (x->op != OP_DOT) {
        struct expr **argument = x->arguments;
        while (!(*argument)->has_dot)
            argument++;
        x = *argument;
    }
    return x;
}

int column_axis(const struct stage *stage) {
    struct factors factors;
    if (!stage->value->has_dot || !split_product(find_dot(stage->value), OP_LOAD, &factors))
        return -1;
    uint64_t axes = factors.right->variables & ~factors.left->variables;
    int best = -1;
    for (int axis = 0; axis < stage->domain.rank; axis++)
        if (axes >> axis & 1 && (best < 0 || stage->domain.size[axis] > stage->domain.size[best]))
            best = axis;
    return best;
}

static int64_t stride_of(const struct expr *fetch, const struct expr *variable) {
    struct linear offset = linear_of(fetch->arguments[0]);
    for (int i = 0; i < offset.count; i++)
        if (offset.terms[i].atom == variable)
            return offset.terms[i].factor;
    return 0;
}

// NULL if its offset is not such a sum.
static struct expr *first_element(struct graph *g, struct expr *fetch) {
    struct linear offset = linear_of(fetch->arguments[0]);
    struct expr first = *fetch;
    first.variables &= TILE_VARIABLES;
    first.arguments[0] = expr_integer(g, offset.constant);
    for (int i = 0; i < offset.count; i++) {
        struct term term = offset.terms[i];
        if (!(term.atom->variables & VARIABLES_IN_A_TILE))
            first.arguments[0] =
                FORMULA(g, "sum + x * factor", first.arguments[0], term.atom, term.factor);
        else if (term.atom->op != OP_VARIABLE)
            return NULL;
    }
    return offset.is_too_long ? NULL : expr_intern(g, first);
}

static struct product_loop loop_over(const struct factors *factors, const struct expr *variable,
                                     struct expr *count, const struct expr *sum) {
    return (struct product_loop){count, stride_of(factors->left, variable),
                                 stride_of(factors->right, variable), stride_of(sum, variable)};
}

static void assign_axes(struct graph *g, struct tiling *tiling, const struct factors *factors,
                        const struct expr *sum, int column) {
    struct product *product = &tiling->product;
    for (int axis = tiling->tile.rank; axis-- > 0;) {
        if (tiling->tile.size[axis] == 1)
            continue;
        struct product_loop loop =
            loop_over(factors, tile_position(g, tiling, axis), tile_size(g, tiling, axis), sum);
        if (axis == column)
            product->columns = loop;
        else if (!loop.right && !product->rows.sum)
            product->rows = loop;
        else if (!loop.right && !product->lines.sum)
            product->lines = loop;
        else
            product->outer[product->outer_count++] = loop;
    }
}

static void assign_reduced(struct graph *g, struct product *product, const struct factors *factors,
                           const struct expr *sum) {
    int64_t run = 1;
    for (int i = factors->depth; i-- > 0;) {
        int64_t count = factors->reduced[i]->greatest + 1;
        struct product_loop loop =
            loop_over(factors, factors->reduced[i], expr_integer(g, count), sum);
        if (loop.right != run || product->taps.right)
            product->outer[product->outer_count++] = loop;
        else if (loop.left == run)
            run *= count;
        else
            product->taps = loop;
    }
    product->run.count = expr_integer(g, run);
}

struct expr *plan_product(struct graph *g, struct tiling *tiling, struct expr *dot, int column) {
    struct factors factors;
    if (column < 0 || !split_product(dot, OP_FETCH, &factors))
        return dot->arguments[0];
    struct product_loop once = {.count = expr_integer(g, 1)};
    struct product *product = &tiling->product;
    *product = (struct product){.left = first_element(g, factors.left),
                                .right = first_element(g, factors.right),
                                .columns = once,
                                .taps = once,
                                .rows = once,
                                .lines = once};
    if (!product->left || !product->right)
        return dot->arguments[0];
    struct expr *sum = add_sums_window(g, tiling, dot->kind, column);
    tiling->has_product = true;
    product->sums = (size_t)sum->value.integer;
    assign_axes(g, tiling, &factors, sum, column);
    assign_reduced(g, product, &factors, sum);
    return sum;
}
