// Linear layers: products with constant weights, and what follows them. The rows are rounded by a
// step of their own, which all the layers that read them share, or by the norm that makes them.
#include "tools/graph/sequences/layers.h"

enum {
    MOST_DEPTH = 1 << 16,  // which leaves each row at least 8 bits
    LRM_FOR_A_GATE = 1536, // C's stack, the table, and two banks of weights
};

static void add_rounded_outputs(struct graph *g, struct rows_step *step, tensor_list *outputs) {
    enum type type = g->request->precision == GRAPH_INT8 ? TYPE_I8
                     : multiplies_halves(g)              ? TYPE_F16
                                                         : TYPE_I16;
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
    if (!normalises(step) || step->count != shape.size[0] || step->length != shape.size[1] ||
        x.start || (step->count > 1 && x.steps.size[0] != step->length))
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
    struct expr *term = next_operand(g, chain, OP_ADD);
    struct expr *other = term ? term : next_operand(g, chain, OP_MULTIPLY);
    if (!other || !is_in_step(g, chain, other))
        return;
    step->join = term ? JOIN_ADD : JOIN_MULTIPLY;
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

// The struct columns of <epu/sequence/product.h>, each times its gain. The exponent of a bias stays
// one that FP32 has.
static struct tensor *scaled_columns(struct graph *g, struct tensor *columns, struct expr *gain) {
    struct index axes = axes_of(g, columns->shape);
    struct expr *fields[4];
    for (int i = 0; i < 4; i++)
        fields[i] = load(g, columns, INDEX(axes.at[0], expr_integer(g, i)));
    gain =
        expr_unary(g, OP_BITS, expr_substitute(g, gain, VARIABLE_AXIS, &INDEX(NULL, axes.at[0])));
    struct expr *field = FORMULA(g, "(gain >> 23) & 255", gain);
    struct expr *mantissa =
        FORMULA(g, "from_bits(gain - ((field ? field - 126 : 0) << 23))", gain, field);
    struct expr *exponent = FORMULA(g, "bias_exponent + field - 126", fields[3], field);
    struct expr *lost = FORMULA(g, "max(0 - 126 - exponent, 0)", exponent);
    struct expr *scaled = FORMULA(g, "nearest((at ? bias : factor) * mantissa) >> (at ? lost : 0)",
                                  axes.at[1], fields[2], fields[0], mantissa, lost);
    struct expr *power =
        FORMULA(g, "field == 255 ? not_finite : power - lost", field, NOT_FINITE, fields[1], lost);
    return define_pinned(g, TYPE_I32, columns->shape,
                         FORMULA(g, "at == 1 ? power : at == 3 ? exponent + lost : scaled",
                                 axes.at[1], power, exponent, lost, scaled));
}

static struct linear_step *plain_layer_of(const struct tensor *x) {
    struct linear_step *step =
        x && x->stages.count == 1 ? linear_step_of(x->stages.items[0]) : NULL;
    bool is_private = step && x->readers.count == 1 && x->place != PLACE_OUTPUT;
    return is_private && !step->gate && !step->join ? step : NULL;
}

// A layer takes in gains for its columns that are known only at run time, and then a join. This
// starts from the product, since the gains may be computed after the layer.
void recognise_column_gains(struct graph *g, struct stage *stage) {
    if (!stage->target || !elementwise_stage(stage->target) || stage->value->op != OP_MULTIPLY)
        return;
    for (int side = 0; side < 2; side++) {
        struct tensor *x = stage->value->arguments[side]->tensor;
        const struct linear_step *plain = plain_layer_of(x);
        if (!plain)
            continue;
        struct chain chain = {SHAPE(plain->rows->count, plain->weights->columns), x,
                              .layer = x->stages.items[0]->layer};
        struct expr *gain = next_column_operand(g, &chain, OP_MULTIPLY);
        if (!gain)
            continue;
        struct linear_step *step = NEW(g, struct linear_step, 1);
        *step = *plain;
        g->layer = chain.layer;
        step->columns = scaled_columns(g, plain->columns, gain);
        take_stage(g, &chain, stage);
        follow_join(g, &chain, step);
        step->out = chain.result;
        become_call(g, chain.result->stages.items[0], linear_call(g, step));
        return;
    }
}

// The two halves of a gated unit become one call, so that neither goes to memory on its own.
void recognise_pair(struct graph *g, struct stage *stage) {
    struct linear_step *step = linear_step_of(stage);
    const struct linear_step *partner = step ? plain_layer_of(step->other) : NULL;
    int64_t side = g->request->machine.n;
    if (!partner || partner->rows != step->rows || step->weights->columns < side * side ||
        !partner->columns->is_constant || !step->columns->is_constant)
        return;
    step->partner = partner;
    step->other = NULL;
    *stage->call = linear_call(g, step);
    g->layer->fused =
        graph_text(g, "%s+%s", g->layer->fused, partner->out->stages.items[0]->layer->type);
}
