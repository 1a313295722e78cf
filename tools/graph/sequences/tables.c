// Large embedding tables are rounded as a linear layer's weights are. In int8 each row has a step,
// and a layer that is tied to the table shares its bytes.
#include "tools/graph/sequences/layers.h"

// A smaller table costs little memory, and is left exact.
enum { LEAST_ROUNDED = 1 << 26, LONGEST_ROW = 1 << 16 };

static bool reads_large_table(const struct expr *x) {
    const struct tensor *table = x->op == OP_LOAD ? x->tensor : NULL;
    return table && table->is_constant && is_real_type(table->type) && table->shape.rank == 2 &&
           shape_elements(table->shape) >= LEAST_ROUNDED && table->shape.size[1] <= LONGEST_ROW &&
           x->arguments[0]->is_varying && !x->arguments[1]->is_varying;
}

void recognise_table(struct graph *g, struct stage *stage) {
    const struct expr *x = stage->value;
    if (!x || !reads_large_table(x))
        return;
    if (multiplies_halves(g)) {
        stage->value = load(g, pinned(g, converted(g, x->tensor, TYPE_F16)), index_of(x));
        return;
    }
    struct weights *weights = round_weights(g, element(g, x->tensor), x->tensor->shape);
    stage->value = dequantised(g, load(g, weights->rounded, index_of(x)),
                               load(g, steps_of(g, weights), index_of(x)), expr_real(g, 1));
}
