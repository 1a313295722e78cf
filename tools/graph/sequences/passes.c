// Runs the recognisers, the largest pattern first. Stages that one makes needless stay in the
// graph, and are dropped with the other dead ones later.
#include "tools/graph/sequences/layers.h"
#include "tools/graph/sequences/sequences.h"

typedef ISA_VECTOR(struct stage *) stage_list;

struct memo {
    const void *keys[3];
    void *value;
    struct memo *next;
};

void **memo_of(struct graph *g, struct tensor *x, const void *first, const void *second,
               const void *third) {
    for (struct memo *memo = x->memos; memo; memo = memo->next)
        if (memo->keys[0] == first && memo->keys[1] == second && memo->keys[2] == third)
            return &memo->value;
    struct memo *memo = NEW(g, struct memo, 1);
    *memo = (struct memo){{first, second, third}, NULL, x->memos};
    x->memos = memo;
    return &memo->value;
}

void become_call(struct graph *g, struct stage *stage, struct call call) {
    struct tensor *x = stage->target;
    x->is_pinned = true;
    x->meaning = NULL;
    *stage = (struct stage){
        .layer = g->layer, .call = NEW(g, struct call, 1), .position = stage->position};
    *stage->call = call;
}

static bool is_read(const struct tensor *x) {
    return x->readers.count || x->place == PLACE_OUTPUT;
}

static bool is_live(const struct stage *stage) {
    for (size_t i = 0; stage->call && i < stage->call->outputs.count; i++)
        if (is_read(stage->call->outputs.items[i]))
            return true;
    return stage->target && is_read(stage->target) && !stage->target->is_constant;
}

static void run_pass(struct graph *g, void (*recognise)(struct graph *g, struct stage *stage)) {
    tensor_list read = find_readers(g);
    stage_list before = {g->stages.items, g->stages.count, g->stages.capacity};
    g->stages.items = NULL;
    g->stages.count = g->stages.capacity = 0;
    ISA_EACH (stage, &before) {
        g->layer = (*stage)->layer;
        if (is_live(*stage))
            recognise(g, *stage);
        isa_push(g->pool, &g->stages, *stage);
    }
    g->layer = NULL;
    forget_readers(g, &read);
    isa_clear(g->pool, &before);
}

// The routines work on FP32, and so does the ALU, so a model of FP16 is not rounded between its
// nodes.
static void widen(struct tensor *x) {
    if (!x || x->type != TYPE_F16 || x->is_pinned || x->is_constant || x->view)
        return;
    x->type = TYPE_F32;
    ISA_EACH (stage, &x->stages)
        if ((*stage)->value->op == OP_HALF)
            (*stage)->value = (*stage)->value->arguments[0];
}

static bool has_routines(const struct graph *g) {
    return g->request->precision != GRAPH_F16 && g->request->precision != GRAPH_F32;
}

void recognise_sequences(struct graph *g) {
    if (g->request->precision != GRAPH_F32)
        run_pass(g, recognise_table);
    if (!has_routines(g))
        return;
    ISA_EACH (stage, &g->stages)
        widen((*stage)->target);
    run_pass(g, recognise_attention);
    run_pass(g, recognise_rotary);
    run_pass(g, recognise_norm);
    run_pass(g, recognise_softmax);
    run_pass(g, recognise_linear);
    run_pass(g, recognise_column_gains);
    run_pass(g, recognise_pair);
    run_pass(g, recognise_vector);
}

void recognise_gates(struct graph *g) {
    if (has_routines(g))
        run_pass(g, recognise_gate);
}
