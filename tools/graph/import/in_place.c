// --in-place OUTPUT=INPUT: a cache that a scatter updates stays where it is, as one argument.
//
// A scatter is lowered to a copy and then the updates. Here the updates go to the input itself, and
// the scatter's result becomes a view of that. Exporters often transpose before and after, so both
// ends may be views, as long as they cancel.
#include "tools/graph/import/import.h"
#include "tools/graph/plan/plan.h"

#include <string.h>

static const char *input_name_for(struct graph *g, const char *output) {
    const char *found = NULL;
    for (const char *const *option = g->request->in_place; option && *option; option++) {
        const char *name = value_named(*option, output);
        REQUIRE(g, !name || !found, "--in-place names it twice");
        found = name ? name : found;
    }
    return found;
}

// The input that `value` is, but for one scatter into it. Otherwise NULL.
static struct tensor *scattered_input(struct graph *g, struct tensor *value) {
    struct expr *own = element(g, value);
    const struct tensor *result = own->tensor;
    if (own->op != OP_LOAD || result->stages.count != 2 || !result->stages.items[1]->scatters)
        return NULL;
    struct index index = {0};
    memcpy(index.at, own->arguments, (size_t)own->count * sizeof(struct expr *));
    struct expr *old = expr_substitute(g, result->stages.items[0]->value, VARIABLE_AXIS, &index);
    struct tensor *x = old->tensor;
    return old->op == OP_LOAD && x->place == PLACE_INPUT && x->type == value->type &&
                   shapes_equal(x->shape, value->shape) &&
                   shape_elements(result->shape) == shape_elements(x->shape) && old == element(g, x)
               ? x
               : NULL;
}

bool update_in_place(struct graph *g, const char *name, struct tensor *value) {
    const char *input_name = input_name_for(g, name);
    if (!input_name)
        return false;
    struct tensor *x = scattered_input(g, value);
    REQUIRE(g, x && strcmp(x->name, input_name) == 0 && !x->is_updated,
            "--in-place needs it to be the input `%s` with one scatter into it",
            printable(g, input_name));
    struct tensor *result = element(g, value)->tensor, *updated = NEW(g, struct tensor, 1);
    struct stage *copy = result->stages.items[0], *scatter = result->stages.items[1];
    x->is_updated = true;
    *updated = *x;
    updated->data = NULL;
    updated->place = PLACE_OUTPUT;
    g->arguments.items[x->offset] = updated;

    struct expr form = *copy->value;
    struct stage update = *scatter, view = *copy;
    update.target = form.tensor = updated;
    for (int axis = 0; axis < x->shape.rank; axis++)
        update.at.at[axis] = expr_substitute(g, form.arguments[axis], VARIABLE_AXIS, &scatter->at);
    view.value = expr_intern(g, form);
    *copy = update; // the two change places
    *scatter = view;
    isa_push(g->pool, &updated->stages, copy);
    result->stages.items[0] = scatter;
    result->stages.count = 1;
    return true;
}

static void refuse_idle_options(struct graph *g, const Onnx__GraphProto *graph) {
    for (const char *const *option = g->request->in_place; *option; option++) {
        bool is_used = false;
        for (size_t i = 0; i < graph->n_output; i++)
            is_used |= value_named(*option, text_or_empty(graph->output[i]->name)) != NULL;
        REQUIRE(g, is_used, "--in-place %s names no output of the model", *option);
    }
}

// Only a call needs a copy of an updated input: other stages can read the input itself.
static void unpin_view(struct tensor *x) {
    const struct stage *stage = x->stages.count == 1 ? x->stages.items[0] : NULL;
    if (!stage || stage->call || stage->value->op != OP_LOAD || !stage->value->tensor->is_updated ||
        x->place)
        return;
    x->is_pinned = false;
    ISA_EACH (reader, &x->readers)
        x->is_pinned |= (*reader)->call != NULL;
}

void check_updates(struct scope *scope) {
    struct graph *g = scope->importer->g;
    g->layer = NULL;
    if (!g->request->in_place)
        return;
    refuse_idle_options(g, scope->graph);
    tensor_list read = find_readers(g);
    ISA_EACH (x, &read) {
        g->layer = (*x)->readers.items[0]->layer;
        REQUIRE(g, !(*x)->is_updated || (*x)->place != PLACE_INPUT,
                "it reads `%s` as it was, which --in-place overwrites", printable(g, (*x)->name));
        unpin_view(*x);
    }
    g->layer = NULL;
    forget_readers(g, &read);
}
