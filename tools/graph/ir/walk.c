// Walks over expressions, meeting each shared part once.
#include "tools/graph/ir/ir.h"

struct rewriting {
    struct graph *g;
    uint64_t visit;
    expr_changer *change;
    void *context;
};

static struct expr *rewrite(const struct rewriting *walk, struct expr *x) {
    if (x->visit == walk->visit)
        return x->note;
    struct expr form = *x;
    bool has_changed = false;
    for (int i = 0; i < x->count; i++) {
        form.arguments[i] = rewrite(walk, x->arguments[i]);
        has_changed |= form.arguments[i] != x->arguments[i];
    }
    // A window's contents change from tile to tile, which a fetch's offset may not show.
    form.variables &= x->op == OP_FETCH ? UINT64_C(0xff) << VARIABLE_TILE : 0;
    struct expr *result =
        walk->change(walk->g, has_changed ? expr_make(walk->g, form) : x, walk->context);
    x->visit = walk->visit;
    x->note = result;
    return result;
}

struct expr *expr_rewrite(struct graph *g, struct expr *x, expr_changer *change, void *context) {
    return rewrite(&(struct rewriting){g, ++g->visits, change, context}, x);
}

struct replacement {
    struct expr *old, *new;
};

static struct expr *replace(struct graph *g, struct expr *x, void *context) {
    const struct replacement *replacement = context;
    (void)g;
    return x == replacement->old ? replacement->new : x;
}

struct expr *expr_replace(struct graph *g, struct expr *x, struct expr *old, struct expr *new) {
    return expr_rewrite(g, x, replace, &(struct replacement){old, new});
}

static struct expr *keep(struct graph *g, struct expr *x, void *context) {
    (void)g, (void)context;
    return x;
}

// Marking the variables as already rewritten keeps what replaces one from being replaced in turn.
struct expr *expr_substitute(struct graph *g, struct expr *x, int first, const struct index *by) {
    expr_list parts = {0};
    expr_parts(g, x, &parts);
    struct rewriting walk = {g, ++g->visits, keep, NULL};
    ISA_EACH (part, &parts) {
        int64_t axis = (*part)->op == OP_VARIABLE ? (*part)->value.integer - first : -1;
        if (axis >= 0 && axis < MAX_RANK && by->at[axis]) {
            (*part)->visit = walk.visit;
            (*part)->note = by->at[axis];
        }
    }
    isa_clear(g->pool, &parts);
    return rewrite(&walk, x);
}

static void add_parts(struct graph *g, struct expr *x, expr_list *parts) {
    if (x->visit == g->visits)
        return;
    x->visit = g->visits;
    for (int i = 0; i < x->count; i++)
        add_parts(g, x->arguments[i], parts);
    isa_push(g->pool, parts, x);
}

void expr_parts(struct graph *g, struct expr *x, expr_list *parts) {
    g->visits++;
    ISA_EACH (part, parts)
        (*part)->visit = g->visits;
    add_parts(g, x, parts);
}

double expr_work(const struct expr *x) {
    double work = x->reduces ? 1 : x->size;
    for (int i = 0; x->reduces && i < x->count; i++)
        work += expr_work(x->arguments[i]);
    return x->op == OP_REDUCE ? work * (double)(x->arguments[0]->greatest + 1) : work;
}
