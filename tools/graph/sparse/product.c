// Finds the weights that are not zero, lays them out in tables, and defines a stage for each level.
#include "tools/graph/sequences/layers.h"
#include "tools/graph/sparse/sparse.h"

enum { SAMPLES = 64 };

// Each has a row for each term of a piece and a column for each piece, so neighbouring PEs read
// neighbouring elements.
struct tables {
    int count;
    bool is_all_zero;
    struct tensor *weights;                // of the first level; 0 where a piece is padded
    struct tensor *positions[MOST_LEVELS]; // of the terms: in the row, or among the earlier sums
};

static bool is_zero(enum type type, union number value) {
    return is_real_type(type) ? value.real == 0 : value.integer == 0;
}

bool looks_sparse(struct graph *g, struct tensor *x) {
    const uint64_t prime = 2654435761; // so the samples follow no row or column
    const struct tensor *stored = x->is_constant ? element(g, x)->tensor : NULL;
    if (!stored || !stored->data)
        return false;
    int others = 0;
    for (uint64_t i = 1; i <= SAMPLES && others <= SAMPLES / 2; i++) {
        int64_t at = (int64_t)(i * prime % (uint64_t)shape_elements(stored->shape));
        others += !is_zero(stored->type, read_element(stored->type, stored->data, at));
    }
    return others <= SAMPLES / 2;
}

// `x` is over the axes of the pattern's columns and depth.
static struct strided locate_weights(struct graph *g, struct expr *x,
                                     const struct pattern *pattern) {
    struct shape shape = SHAPE(pattern->columns, pattern->depth);
    struct strided found;
    if (!find_strides(g, x, shape, &found))
        found = (struct strided){define_pinned(g, pattern->weight_type, shape, x), 0,
                                 SHAPE(pattern->depth, 1)};
    return found;
}

static union number weight_at(const struct strided *weights, int64_t column, int64_t k) {
    const int64_t *steps = weights->steps.size;
    return read_element(weights->tensor->type, weights->tensor->data,
                        weights->start + column * steps[0] + k * steps[1]);
}

// Returns whether more than half are zero, and stops once they cannot be.
static bool count_weights(const struct strided *weights, struct pattern *pattern) {
    for (int64_t column = 0; column < pattern->columns; column++) {
        for (int64_t k = 0; k < pattern->depth; k++)
            pattern->counts[column] +=
                !is_zero(pattern->weight_type, weight_at(weights, column, k));
        pattern->longest = greatest_of(pattern->longest, pattern->counts[column]);
        pattern->total += pattern->counts[column];
        if (2 * pattern->total >= pattern->columns * pattern->depth)
            return false;
    }
    return true;
}

static struct tensor *new_table(struct graph *g, enum type type, struct shape shape) {
    return constant_tensor(
        g, type, shape,
        graph_allocate(g, (size_t)shape_elements(shape), (size_t)type_facts(type)->bytes));
}

// Sets the entry for a term of the column whose pieces start at `first`.
static void set_entry(struct tensor *table, int64_t first, int64_t term, union number value) {
    int64_t length = table->shape.size[0], pieces = table->shape.size[1];
    write_element(table->type, (void *)table->data, term % length * pieces + first + term / length,
                  value);
}

// `firsts` has each level's next free piece.
static void add_column(struct tables *tables, const struct strided *weights, int64_t depth,
                       int64_t column, int64_t *firsts) {
    int64_t terms = 0;
    firsts[tables->count - 1] = column;
    for (int64_t k = 0; k < depth; k++) {
        union number weight = weight_at(weights, column, k);
        if (is_zero(tables->weights->type, weight))
            continue;
        set_entry(tables->weights, firsts[0], terms, weight);
        set_entry(tables->positions[0], firsts[0], terms++, (union number){k});
    }
    for (int level = 1; level < tables->count; level++) {
        terms = divide_up(terms, tables->positions[level - 1]->shape.size[0]);
        for (int64_t term = 0; term < terms; term++)
            set_entry(tables->positions[level], firsts[level], term,
                      (union number){firsts[level - 1]++});
    }
}

static void fill_tables(struct graph *g, struct tables *tables, const struct strided *weights,
                        const struct pattern *pattern, struct levels levels) {
    int64_t sources = pattern->depth, span = 1, firsts[MOST_LEVELS];
    tables->count = levels.count;
    for (int level = 0; level < levels.count; level++) {
        span *= levels.lengths[level];
        int64_t pieces = level + 1 < levels.count ? count_pieces(pattern, span) : pattern->columns;
        tables->positions[level] =
            new_table(g, position_type(sources), SHAPE(levels.lengths[level], pieces));
        sources = pieces;
        firsts[level] = 1;
    }
    if (!levels.count)
        return;
    tables->weights = new_table(g, pattern->weight_type, tables->positions[0]->shape);
    for (int64_t column = 0; column < pattern->columns; column++)
        add_column(tables, weights, pattern->depth, column, firsts);
}

static struct tables *make_tables(struct graph *g, struct expr *x, struct pattern pattern) {
    struct tables *tables = NEW(g, struct tables, 1);
    struct strided weights = locate_weights(g, x, &pattern);
    pattern.counts = isa_pool_array(g->pool, int64_t, (size_t)pattern.columns);
    bool was_folded = weights.tensor->data;
    fold(g, weights.tensor);
    if (count_weights(&weights, &pattern) && pattern.total)
        fill_tables(g, tables, &weights, &pattern, choose_levels(g, &pattern));
    tables->is_all_zero = !pattern.total;
    if (!was_folded)
        forget_data(g, weights.tensor);
    isa_pool_release(g->pool, pattern.counts);
    return tables;
}

static struct tensor *sum_pieces(struct graph *g, struct tensor *x, const struct tables *tables,
                                 int level) {
    struct tensor *positions = tables->positions[level];
    int last = x->shape.rank - 1;
    struct shape shape = with_size(g, x->shape, last, positions->shape.size[1]);
    struct index axes = axes_of(g, shape);
    struct expr *k = expr_reduced_variable(g, positions->shape.size[0]);
    struct index entry = INDEX(k, axes.at[last]);
    // The clamp tells the planner how much of `x` a tile may need.
    struct expr *at =
        FORMULA(g, "clamp(at, 0, last)", load(g, positions, entry), x->shape.size[last] - 1);
    struct expr *term = load(g, x, with_position(axes, last, at));
    // With no loop here, a whole product could be fused in, and read its weights out of order.
    if (k->op != OP_VARIABLE && term->op == OP_LOAD)
        term->tensor->is_pinned = true;
    // Padding must not make a NaN of an infinity.
    const char *product =
        is_real_type(x->type) ? "weight * (bits(weight) != 0 ? x : 0)" : "weight * x";
    if (level == 0)
        term = FORMULA(g, product, load(g, tables->weights, entry), term);
    struct tensor *sums = define(g, accumulator_type(term), shape, expr_reduce(g, OP_ADD, k, term));
    sums->is_pinned = level + 1 < tables->count;
    return sums;
}

struct tensor *sparse_product(struct graph *g, struct tensor *x, struct tensor *weights) {
    int last = weights->shape.rank - 1;
    struct shape shape = SHAPE(weights->shape.size[last - 1], weights->shape.size[last]);
    if (x->is_constant || !weights->is_constant || !shape_elements(shape) ||
        shape_elements(weights->shape) != shape_elements(shape))
        return NULL;
    struct pattern pattern = {.rows = shape_elements(x->shape) / shape.size[1],
                              .columns = shape.size[0],
                              .depth = shape.size[1],
                              .row_type = x->type,
                              .weight_type = weights->type,
                              .suits_macs = suit_mac_units(x, weights)};
    struct expr *weight = as_matrix(g, weights, shape);
    // The turns of a recurrent layer or a loop share their tables.
    void **memo = memo_of(g, weight->tensor ? weight->tensor : weights, weight,
                          expr_integer(g, pattern.columns), expr_integer(g, pattern.rows));
    if (!*memo)
        *memo = make_tables(g, weight, pattern);
    const struct tables *tables = *memo;
    if (tables->is_all_zero)
        return define(g, accumulator_type(weight), with_size(g, x->shape, last, pattern.columns),
                      expr_integer(g, 0));
    for (int level = 0; level < tables->count; level++)
        x = sum_pieces(g, x, tables, level);
    return tables->count ? x : NULL;
}
