// Substitutes a stage into the one that reads it, where that repeats little work.
//
// It goes from the outputs backwards. So a stage that nothing reads is dropped, and a tensor's
// readers have already been fused with each other: x * sigmoid(x) reads x once.
#include "tools/graph/plan/plan.h"

#include <string.h>

enum { MAX_FUSED_PARTS = 300 };

// `read` may be NULL.
static void add_reader(struct graph *g, struct tensor *x, struct stage *reader, tensor_list *read) {
    if (read && !x->readers.count)
        isa_push(g->pool, read, x);
    if (!x->readers.count || x->readers.items[x->readers.count - 1] != reader)
        isa_push(g->pool, &x->readers, reader);
}

static void note_reads(struct graph *g, const struct stage *stage, struct stage *reader,
                       tensor_list *read) {
    expr_list parts = stage_parts(g, stage);
    ISA_EACH (part, &parts)
        if ((*part)->op == OP_LOAD)
            add_reader(g, (*part)->tensor, reader, read);
    isa_clear(g->pool, &parts);
    for (size_t i = 0; stage->call && i < stage->call->inputs.count; i++)
        if (stage->call->inputs.items[i])
            add_reader(g, stage->call->inputs.items[i], reader, read);
}

static bool is_needed(const struct stage *stage) {
    const struct tensor *x = stage->target;
    if (x)
        return (x->readers.count || x->place == PLACE_OUTPUT) && !(x->is_constant && x->data);
    ISA_EACH (output, &stage->call->outputs)
        if ((*output)->readers.count || (*output)->place == PLACE_OUTPUT)
            return true;
    return false;
}

tensor_list find_readers(struct graph *g) {
    tensor_list read = {0};
    for (size_t i = g->stages.count; i-- > 0;) {
        struct stage *stage = g->stages.items[i];
        stage->position = i;
        if (is_needed(stage))
            note_reads(g, stage, stage, &read);
    }
    return read;
}

void forget_readers(struct graph *g, tensor_list *read) {
    ISA_EACH (x, read)
        isa_clear(g->pool, &(*x)->readers);
    isa_clear(g->pool, read);
}

struct use {
    struct expr *load; // NULL if there are several
    double evaluations;
    size_t parts;
};

static struct use find_use(struct graph *g, const struct stage *reader, const struct tensor *x) {
    expr_list parts = stage_parts(g, reader);
    struct use use = {.evaluations = (double)shape_elements(reader->domain), .parts = parts.count};
    double turns = 1;
    int loads = 0;
    ISA_EACH (part, &parts) {
        if ((*part)->op == OP_REDUCE)
            turns *= (double)((*part)->arguments[0]->greatest + 1);
        if ((*part)->op == OP_LOAD && (*part)->tensor == x)
            use.load = loads++ ? NULL : *part;
    }
    if (use.load && use.load->variables & ~AXIS_VARIABLES)
        use.evaluations *= turns;
    isa_clear(g->pool, &parts);
    return use;
}

static bool only_permutes(const struct expr *load) {
    for (int axis = 0; axis < load->count; axis++) {
        const struct expr *at = load->arguments[axis];
        if (load->tensor->shape.size[axis] != at->greatest + 1 || at->op > OP_VARIABLE)
            return false;
    }
    return true;
}

// Padding makes a reader larger than what it reads, so cheap values may be computed twice over.
static bool is_worth_fusing(const struct stage *stage, const struct stage *reader, struct use use) {
    double elements = (double)shape_elements(stage->domain);
    if (use.parts > MAX_FUSED_PARTS || stage->target->is_constant != reader->target->is_constant)
        return false;
    if (!stage->value->reduces && !stage->value->has_dot)
        return use.evaluations <= 2 * elements;
    if (use.load->variables & ~AXIS_VARIABLES || use.evaluations > elements)
        return false;
    return !stage->value->has_dot || (!reader->value->has_dot && only_permutes(use.load));
}

// A fused stage is counted to its first node, unless a later one does the heavy work.
static void join_layers(struct graph *g, const struct stage *stage, struct stage *reader) {
    struct layer *first = stage->layer, *second = reader->layer;
    if (first == second || (reader->value->reduces && !stage->value->reduces))
        return;
    // A copy for the MAC units is no node of the model.
    bool only_prepares = !reader->has_changed_layer && reader->target->is_pinned &&
                         reader->target->place != PLACE_OUTPUT;
    if (!only_prepares && strlen(first->fused) + strlen(second->fused) < MAX_FUSED_TEXT)
        first->fused = graph_text(g, "%s+%s%s", first->fused, second->type, second->fused);
    reader->layer = first;
    reader->has_changed_layer = true;
}

static bool fuse_into_reader(struct graph *g, const struct stage *stage) {
    struct tensor *x = stage->target;
    if (!x || x->is_pinned || x->stages.count != 1 || x->readers.count != 1 ||
        !shapes_equal(stage->domain, x->shape))
        return false;
    struct stage *reader = x->readers.items[0];
    struct use use = find_use(g, reader, x);
    if (reader->scatters || !use.load || !is_worth_fusing(stage, reader, use))
        return false;
    struct index index = {0};
    memcpy(index.at, use.load->arguments, (size_t)use.load->count * sizeof(struct expr *));
    struct stage inlined = {.value = expr_substitute(g, stage->value, VARIABLE_AXIS, &index)};
    join_layers(g, stage, reader);
    reader->value = expr_replace(g, reader->value, use.load, inlined.value);
    note_reads(g, &inlined, reader, NULL);
    return true;
}

void fuse_stages(struct graph *g) {
    size_t first_kept = g->stages.count;
    for (size_t i = g->stages.count; i-- > 0;) {
        struct stage *stage = g->stages.items[i];
        if (!is_needed(stage) || fuse_into_reader(g, stage))
            continue;
        note_reads(g, stage, stage, NULL);
        if (stage->call || !stage->target->is_constant)
            g->stages.items[--first_kept] = stage;
    }
    g->stages.count -= first_kept;
    for (size_t i = 0; i < g->stages.count; i++) {
        g->stages.items[i] = g->stages.items[first_kept + i];
        g->stages.items[i]->position = i;
    }
}
