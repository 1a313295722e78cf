// --in-place OUTPUT=INPUT: a cache that scatters update stays where it is, as one argument.
//
// A scatter is lowered to a copy and then the updates. Here the updates go to the input itself, and
// the scatter's result becomes a view of that. Exporters often transpose before and after, so both
// ends may be views, as long as they cancel. In a chain of scatters, such as one for each layer,
// each result is a version of the input, of which only what no later one writes may be read.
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

static bool is_scatter_result(const struct tensor *x) {
    return x->stages.count == 2 && x->stages.items[1]->scatters;
}

// For a load, what the first stage of its tensor puts there.
static struct expr *first_stored(struct graph *g, const struct expr *x) {
    struct index index = {0};
    memcpy(index.at, x->arguments, (size_t)x->count * sizeof(struct expr *));
    return expr_substitute(g, x->tensor->stages.items[0]->value, VARIABLE_AXIS, &index);
}

// The input that `value` is, but for scatters into it. Otherwise NULL.
static struct tensor *scattered_input(struct graph *g, struct tensor *value) {
    struct expr *own = element(g, value), *old = own;
    while (old->op == OP_LOAD && is_scatter_result(old->tensor) &&
           shape_elements(old->tensor->shape) == shape_elements(value->shape))
        old = first_stored(g, old);
    struct tensor *x = old->tensor;
    return old != own && old->op == OP_LOAD && x->place == PLACE_INPUT && x->type == value->type &&
                   shapes_equal(x->shape, value->shape) && old == element(g, x)
               ? x
               : NULL;
}

// The scatter that `result` starts from, if any, has been redirected already.
static void redirect_scatter(struct graph *g, struct tensor *result, struct tensor *updated) {
    struct stage *copy = result->stages.items[0], *scatter = result->stages.items[1];
    struct expr form =
        copy->value->tensor->is_updated ? *copy->value : *first_stored(g, copy->value);
    struct stage update = *scatter, view = *copy;
    update.target = form.tensor = updated;
    for (int axis = 0; axis < updated->shape.rank; axis++)
        update.at.at[axis] = expr_substitute(g, form.arguments[axis], VARIABLE_AXIS, &scatter->at);
    view.value = expr_intern(g, form);
    *copy = update; // the two change places
    *scatter = view;
    isa_push(g->pool, &updated->stages, copy);
    result->stages.items[0] = scatter;
    result->stages.count = 1;
}

// Some models give only the new elements, and leave it to their caller to keep them. For such an
// output this is the result of its scatter into that input, and for any other the output itself.
static struct tensor *whole_cache(struct graph *g, struct tensor *value, const char *input_name) {
    struct expr *own = element(g, value);
    ISA_EACH (each, &g->stages) {
        const struct stage *stage = *each;
        if (!stage->scatters || stage->value != own || !shapes_equal(stage->domain, value->shape))
            continue;
        const struct tensor *x = scattered_input(g, stage->target);
        if (x && strcmp(x->name, input_name) == 0)
            return stage->target;
    }
    return value;
}

bool update_in_place(struct graph *g, const char *name, struct tensor *value) {
    const char *input_name = input_name_for(g, name);
    if (!input_name)
        return false;
    value = whole_cache(g, value, input_name);
    struct tensor *x = scattered_input(g, value);
    REQUIRE(g, x && strcmp(x->name, input_name) == 0 && !x->is_updated,
            "--in-place needs it to be the input `%s` with scatters into it, or what they scatter",
            printable(g, input_name));
    struct tensor *updated = NEW(g, struct tensor, 1);
    x->is_updated = true;
    *updated = *x;
    updated->data = NULL;
    updated->place = PLACE_OUTPUT;
    g->arguments.items[x->offset] = updated;
    tensor_list chain = {0};
    for (struct tensor *result = element(g, value)->tensor; result != x;
         result = result->stages.items[0]->value->tensor)
        isa_push(g->pool, &chain, result);
    while (chain.count)
        redirect_scatter(g, chain.items[--chain.count], updated);
    isa_clear(g->pool, &chain);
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

// Whether `x` is an updated input as it was at the start, or after one of its scatters.
static bool is_version(const struct tensor *x) {
    const struct stage *stage = x->stages.count == 1 ? x->stages.items[0] : NULL;
    if (x->place)
        return x->is_updated && x->place == PLACE_INPUT;
    return stage && !stage->call && stage->value->op == OP_LOAD &&
           stage->value->tensor->is_updated && stage->value->tensor->place == PLACE_OUTPUT;
}

static bool may_overwrite(const struct stage *scatter, const struct expr *read) {
    for (int axis = 0; axis < read->count; axis++)
        if (scatter->at.at[axis]->least > read->arguments[axis]->greatest ||
            scatter->at.at[axis]->greatest < read->arguments[axis]->least)
            return false;
    return true;
}

// Fusion may put a read off, so it is not enough that it comes before the scatter now.
static void refuse_if_overwritten(struct graph *g, const struct expr *read) {
    size_t since = read->tensor->place ? 0 : read->tensor->stages.items[0]->position;
    read = read->tensor->place ? read : first_stored(g, read);
    const struct tensor *updated = g->arguments.items[read->tensor->offset];
    ISA_EACH (scatter, &updated->stages)
        REQUIRE(g, (*scatter)->position < since || !may_overwrite(*scatter, read),
                "it reads `%s` as it was, which --in-place overwrites",
                printable(g, updated->name));
}

static void check_reads(struct graph *g, struct tensor *version, const struct stage *reader) {
    g->layer = reader->layer;
    if (reader->call)
        refuse_if_overwritten(g, element(g, version));
    expr_list parts = stage_parts(g, reader);
    ISA_EACH (part, &parts)
        if ((*part)->op == OP_LOAD && (*part)->tensor == version)
            refuse_if_overwritten(g, *part);
    isa_clear(g->pool, &parts);
}

// Only a call or the MAC units need a copy of a version: other stages can read the input itself.
static void bypass(struct graph *g, struct tensor *version) {
    version->is_pinned = false;
    ISA_EACH (each, &version->readers) {
        struct stage *reader = *each;
        version->is_pinned |= reader->call != NULL;
        expr_list parts = stage_parts(g, reader);
        ISA_EACH (part, &parts)
            if ((*part)->op == OP_LOAD && (*part)->tensor == version && !reader->value->has_dot)
                reader->value = expr_replace(g, reader->value, *part, first_stored(g, *part));
        isa_clear(g->pool, &parts);
    }
}

void check_updates(struct scope *scope) {
    struct graph *g = scope->importer->g;
    g->layer = NULL;
    if (!g->request->in_place)
        return;
    refuse_idle_options(g, scope->graph);
    tensor_list read = find_readers(g), versions = {0};
    ISA_EACH (x, &read)
        if (is_version(*x))
            isa_push(g->pool, &versions, *x);
    ISA_EACH (x, &versions)
        ISA_EACH (reader, &(*x)->readers)
            check_reads(g, *x, *reader);
    ISA_EACH (x, &versions)
        if (!(*x)->place)
            bypass(g, *x);
    isa_clear(g->pool, &versions);
    g->layer = NULL;
    forget_readers(g, &read);
}
