// Linear layers of one row, as in a decoder's step. Their routine rounds the row itself, and takes
// the plain layers that share it together, so that DMA seldom waits between steps.
#include "tools/graph/sequences/layers.h"

// The routine takes only int8 weights, and constant gains and scales.
static const struct linear_step *vector_layer_of(const struct graph *g, const struct stage *stage) {
    const struct linear_step *layer = linear_step_of(stage);
    if (!layer || layer->weights->rounded->type != TYPE_I8 || !layer->columns->is_constant ||
        layer->rows->gains.tensor)
        return NULL;
    return layer->rows->count == 1 && can_take_vector(g, layer->rows) ? layer : NULL;
}

static bool is_plain(const struct linear_step *layer) {
    return !layer->gate && !layer->join;
}

// Their results are made earlier than they were, which is safe since they need only the row.
static void take_siblings(struct graph *g, struct stage *stage, struct vector_step *step) {
    __auto_type readers = &step->layers[0]->rows->rounded->readers;
    for (size_t i = readers->count; i-- > 0 && step->count < MOST_VECTOR_LAYERS;) {
        struct stage *other = readers->items[i];
        const struct linear_step *layer = vector_layer_of(g, other);
        if (other == stage || !layer || !is_plain(layer))
            continue;
        step->layers[step->count++] = layer;
        layer->out->stages.items[0] = stage;
        *other->call = (struct call){0};
        g->layer->fused = graph_text(g, "%s+%s", g->layer->fused, other->layer->type);
    }
}

void recognise_vector(struct graph *g, struct stage *stage) {
    const struct linear_step *layer = vector_layer_of(g, stage);
    if (!layer)
        return;
    struct vector_step *step = NEW(g, struct vector_step, 1);
    if (layer->partner)
        step->layers[step->count++] = layer->partner;
    step->layers[step->count++] = layer;
    if (is_plain(layer))
        take_siblings(g, stage, step);
    *stage->call = vector_call(g, step);
}
