// Follows a layer's result through the stages that only scale or shift its columns: a bias, Gemm's
// alpha, LayerScale, a BatchNorm, or the gain of a norm.
#include "tools/graph/sequences/layers.h"

#include <math.h>
#include <string.h>

enum { MOST_STAGES = 8, MOST_PARTS = 500, MOST_FUSED_TEXT = 60 };
static const float greatest_term = 0x1p60f; // so a mask of -inf is left to FP32

struct affine {
    struct expr *scale, *offset; // `scale` is NULL for a constant, and both are for anything else
};

static struct expr *own_offset(struct graph *g, const struct chain *chain) {
    struct index axes = axes_of(g, chain->shape);
    return FORMULA(g, "row * columns + column", axes.at[0], chain->shape.size[1], axes.at[1]);
}

bool is_in_step(struct graph *g, const struct chain *chain, const struct expr *x) {
    return x->op == OP_LOAD && x->tensor->type == TYPE_F32 &&
           shape_elements(x->tensor->shape) == shape_elements(chain->shape) &&
           offset_of(g, x) == own_offset(g, chain);
}

// NULL unless the stage reads the result in the order that it writes its own.
static struct expr *value_in_step(struct graph *g, const struct chain *chain,
                                  const struct stage *stage) {
    struct index index = index_at(g, stage->target, own_offset(g, chain));
    struct expr *value = expr_substitute(g, stage->value, VARIABLE_AXIS, &index);
    expr_list parts = {0};
    expr_parts(g, value, &parts);
    ISA_EACH (part, &parts)
        if ((*part)->tensor == chain->result && !is_in_step(g, chain, *part))
            value = NULL;
    isa_clear(g->pool, &parts);
    return value;
}

struct expr *next_value(struct graph *g, const struct chain *chain) {
    const struct stage *reader =
        chain->result->readers.count == 1 ? chain->result->readers.items[0] : NULL;
    struct tensor *next = reader ? reader->target : NULL;
    if (!next || next->view || next->type != TYPE_F32 || !elementwise_stage(next) ||
        shape_elements(next->shape) != shape_elements(chain->shape))
        return NULL;
    struct expr *value = value_in_step(g, chain, reader);
    if (value || next->is_pinned || next->shape.rank < 3)
        return value;
    // A layer on an image's channels is followed by a transpose, which this layout makes free.
    next->inner_axis = 1;
    value = value_in_step(g, chain, reader);
    next->inner_axis = value ? 1 : next->shape.rank - 1;
    return value;
}

struct expr *next_operand(struct graph *g, const struct chain *chain, enum op op) {
    struct expr *value = next_value(g, chain);
    if (!value || value->op != op)
        return NULL;
    int side = value->arguments[0]->tensor == chain->result;
    struct expr *other = original(g, value->arguments[side]);
    bool is_pair = value->arguments[1 - side]->tensor == chain->result && other->op == OP_LOAD &&
                   other->tensor != chain->result;
    return is_pair && other->tensor->type == TYPE_F32 ? other : NULL;
}

struct expr *next_column_operand(struct graph *g, const struct chain *chain, enum op op) {
    struct expr *x = next_operand(g, chain, op);
    return x && x->is_varying && !(x->variables & UINT64_C(1) << VARIABLE_AXIS) ? x : NULL;
}

void take_stage(struct graph *g, struct chain *chain, const struct stage *stage) {
    struct layer *layer = chain->layer, *last = chain->result->stages.items[0]->layer;
    if (stage->value->op != OP_LOAD && stage->layer != last && stage->layer != layer &&
        strlen(layer->fused) < MOST_FUSED_TEXT)
        layer->fused = graph_text(g, "%s+%s", layer->fused, stage->layer->type);
    chain->result = stage->target;
}

static struct affine combined(struct graph *g, enum op op, struct affine a, struct affine b) {
    struct expr *zero = expr_real(g, 0);
    if (!a.offset || !b.offset)
        return (struct affine){0};
    if (op == OP_ADD || op == OP_SUBTRACT)
        return (struct affine){
            expr_binary(g, op, a.scale ? a.scale : zero, b.scale ? b.scale : zero),
            expr_binary(g, op, a.offset, b.offset)};
    if (op == OP_MULTIPLY && !a.scale && b.scale)
        return combined(g, op, b, a);
    if (b.scale || !a.scale)
        return (struct affine){0};
    return (struct affine){expr_binary(g, op, a.scale, b.offset),
                           a.offset == zero ? zero : expr_binary(g, op, a.offset, b.offset)};
}

static struct affine affine_of(struct graph *g, const struct chain *chain, struct expr *x) {
    if (!x->is_varying)
        return (struct affine){NULL, x->variables & UINT64_C(1) << VARIABLE_AXIS ? NULL : x};
    if (x->tensor == chain->result)
        return (struct affine){chain->scale, chain->offset};
    if (x->op < OP_ADD || x->op > OP_DIVIDE)
        return (struct affine){0};
    return combined(g, x->op, affine_of(g, chain, x->arguments[0]),
                    affine_of(g, chain, x->arguments[1]));
}

float *column_values(struct graph *g, const struct chain *chain, struct expr *x) {
    size_t stages = g->stages.count;
    struct tensor *row = define_pinned(g, TYPE_F32, SHAPE(1, chain->shape.size[1]), x);
    g->stages.count = stages; // it is no step of the graph
    return (float *)fold(g, row);
}

static bool is_moderate(struct graph *g, const struct chain *chain, struct expr *x) {
    float *values = column_values(g, chain, x);
    int64_t column = 0;
    while (column < chain->shape.size[1] && fabsf(values[column]) < greatest_term)
        column++;
    isa_pool_release(g->pool, values);
    return column == chain->shape.size[1];
}

struct chain follow_affine_stages(struct graph *g, struct tensor *x, int64_t columns) {
    struct chain chain = {SHAPE(shape_elements(x->shape) / columns, columns), x, g->layer,
                          expr_real(g, 1), expr_real(g, 0)};
    for (int taken = 0; taken < MOST_STAGES; taken++) {
        struct expr *value = next_value(g, &chain);
        if (!value || value->size > MOST_PARTS)
            break;
        struct affine next = affine_of(g, &chain, value);
        if (!next.scale || !is_moderate(g, &chain, next.scale) ||
            !is_moderate(g, &chain, next.offset))
            break;
        take_stage(g, &chain, chain.result->readers.items[0]);
        chain.scale = next.scale;
        chain.offset = next.offset;
    }
    return chain;
}
