// Linear layers: products with constant weights, and what follows them. The rows are rounded by a
// step of their own, which all the layers that read them share, or by the norm that makes them.
#include "tools/graph/sequences/layers.h"

enum {
    MOST_DEPTH = 1 << 16,  // which leaves each row at least 8 bits
    LRM_FOR_A_GATE = 1536, // C's stack, the table, and two banks of weights
};

static void add_rounded_outputs(struct graph *g, struct rows_step *step, tensor_list *outputs) {
    enum type type = g->request->precision == GRAPH_INT8 ? TYPE_I8 : TYPE_I16;
    step->rounded = new_tensor(g, type, SHAPE(step->count, step->length));
    step->scales = new_tensor(g, TYPE_I32, SHAPE(step->count, 2));
    isa_push(g->pool, outputs, step->rounded);
    isa_push(g->pool, outputs, step->scales);
}

// The step of the norm whose rows these are, made to round them too. Otherwise NULL.
static struct rows_step *norm_that_rounds(struct graph *g, struct strided x, struct shape shape) {
    struct stage *stage = x.tensor->stages.count ? x.tensor->stages.items[0] : NULL;
    if (!stage || !stage->call || stage->call->write != write_rows)
        return NULL;
    struct rows_step *step = (struct rows_step *)stage->call->plan;
    if (!step->terms || step->count != shape.size[0] || step->length != shape.size[1] || x.start ||
        (step->count > 1 && x.steps.size[0] != step->length))
        return NULL;
    if (step->rounded)
        return step;
    add_rounded_outputs(g, step, &stage->call->outputs);
    step->rounded->is_pinned = step->scales->is_pinned = true;
    isa_push(g->pool, &step->rounded->stages, stage);
    isa_push(g->pool, &step->scales->stages, stage);
    return step;
}

static struct rows_step *round_rows(struct graph *g, struct expr *x, struct shape shape) {
    void **memo =
        memo_of(g, x->tensor, x, expr_integer(g, shape.size[0]), expr_integer(g, shape.size[1]));
    if (*memo)
        return *memo;
    struct strided rows = as_rows(g, x, shape);
    if ((*memo = norm_that_rounds(g, rows, shape)))
        return *memo;
    struct rows_step *step = *memo = NEW(g, struct rows_step, 1);
    *step = (struct rows_step){shape.size[0], shape.size[1], .x = rows};
    struct call call = rows_call(g, step);
    add_rounded_outputs(g, step, &call.outputs);
    add_call(g, call);
    return step;
}

// Takes in a residual that is added, or the other half of a gated unit.
static void follow_join(struct graph *g, struct chain *chain, struct linear_step *step) {
    struct expr *value = next_value(g, chain);
    if (!value || (value->op != OP_ADD && value->op != OP_MULTIPLY))
        return;
    struct expr *own = value->arguments[0], *other = value->arguments[1];
    if (own->tensor != chain->result)
        own = value->arguments[1], other = value->arguments[0];
    other = original(g, other);
    if (!is_in_step(g, chain, other) || other->tensor == own->tensor ||
        own->tensor != chain->result)
        return;
    step->join = value->op == OP_ADD ? JOIN_ADD : JOIN_MULTIPLY;
    step->other = other->tensor;
    step->other->is_pinned = true;
    take_stage(g, chain, chain->result->readers.items[0]);
}

void recognise_linear(struct graph *g, struct stage *stage) {
    const struct meaning *meaning = stage->target ? stage->target->meaning : NULL;
    if (!meaning || meaning->kind != MEANS_PRODUCT || !meaning->y->is_constant ||
        meaning->y->quantised || !is_row_major(stage->target))
        return;
    struct shape right = meaning->y->shape;
    int64_t columns = right.size[right.rank - 2], depth = right.size[right.rank - 1];
    if (shape_elements(right) != columns * depth || depth < 2 || depth > MOST_DEPTH ||
        !can_take_rows(g, depth, false))
        return;
    struct shape left = SHAPE(shape_elements(meaning->x->shape) / depth, depth);
    struct expr *x = as_matrix(g, meaning->x, left),
                *y = as_matrix(g, meaning->y, SHAPE(columns, depth));
    if (x->op != OP_LOAD || y->op != OP_LOAD)
        return;
    struct rows_step *rows = round_rows(g, x, left);
    struct weights *weights = round_weights(g, y, SHAPE(columns, depth));
    isa_push(g->pool, &rows->users, weights);
    struct chain chain = follow_affine_stages(g, stage->target, columns);
    struct linear_step *step = NEW(g, struct linear_step, 1);
    *step = (struct linear_step){rows, weights, .columns = describe_columns(g, weights, chain)};
    step->gate = lrm_bytes(g) >= LRM_FOR_A_GATE ? follow_gate(g, &chain) : NULL;
    follow_join(g, &chain, step);
    step->out = chain.result;
    become_call(g, chain.result->stages.items[0], linear_call(g, step));
}

// The two halves of a gated unit become one call, so that neither goes to memory on its own.
void recognise_pair(struct graph *g, struct stage *stage) {
    struct linear_step *step = linear_step_of(stage);
    struct tensor *other = step ? step->other : NULL;
    if (!other || other->stages.count != 1 || other->readers.count != 1 ||
        other->place == PLACE_OUTPUT)
        return;
    const struct linear_step *partner = linear_step_of(other->stages.items[0]);
    int64_t side = g->request->machine.n;
    if (!partner || partner->rows != step->rows || partner->gate || partner->join ||
        step->weights->columns < side * side)
        return;
    step->partner = partner;
    step->other = NULL;
    *stage->call = linear_call(g, step);
    g->layer->fused = graph_text(g, "%s+%s", g->layer->fused, other->stages.items[0]->layer->type);
}
