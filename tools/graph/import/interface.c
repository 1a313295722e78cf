// The graph's inputs and outputs, which become the kernel's arguments.
#include "tools/graph/import/import.h"

#include <string.h>

// A kernel has 64 tensors, of which two are the weights and the room to work in.
enum { MAX_ARGUMENTS = 62, MOST_SAMPLES = 4096 };

static epu_argument describe(const char *name, enum type type, struct shape shape) {
    epu_layout layout = {.type = type_facts(type)->device_type, .rank = (uint32_t)shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        layout.shape[axis] = (uint32_t)greatest_of(shape.size[axis], 0);
    return (epu_argument){.name = name, .layout = layout, .file_type = type_facts(type)->file_type};
}

// Fills in the free dimensions from the value that the input will have, if that is known. Returns
// its elements if there are few enough to be taken as a constant.
static const void *take_given(struct graph *g, const char *name, enum type type,
                              struct shape *shape) {
    const struct graph_request *request = g->request;
    epu_argument argument = describe(name, type, *shape);
    epu_layout layout = argument.layout;
    const void *given = NULL;
    if (request->given_input &&
        !request->given_input(request->context, &argument, &layout, &given, g->error))
        isa_pool_abandon(g->pool);
    for (int axis = 0; axis < shape->rank; axis++)
        if (given || layout.shape[axis])
            shape->size[axis] = layout.shape[axis];
    if (!given || shape_elements(*shape) > MAX_INPUT_AS_CONSTANT)
        return NULL;
    int64_t *data = NEW(g, int64_t, MAX_INPUT_AS_CONSTANT);
    enum type held = type == TYPE_F64                      ? TYPE_F32
                     : type_facts(type)->kind == KIND_LONG ? TYPE_I32
                                                           : type;
    for (int64_t i = 0; i < shape_elements(*shape); i++)
        write_element(type, data, i, read_element(held, given, i));
    return data;
}

static void add_argument(struct graph *g, struct tensor *x, const char *name, enum place place) {
    REQUIRE(g, g->arguments.count < MAX_ARGUMENTS,
            "the graph has more than %d inputs and outputs, which is the limit", MAX_ARGUMENTS);
    REQUIRE(g, *name, "it has no name");
    ISA_EACH (other, &g->arguments)
        REQUIRE(g, strcmp((*other)->name, name) != 0, "another input or output has its name");
    x->name = name;
    x->place = place;
    x->offset = (int64_t)g->arguments.count;
    x->is_pinned = true;
    x->is_constant = false;
    isa_push(g->pool, &g->arguments, x);
    isa_push(g->pool, &g->program->arguments, describe(name, x->type, x->shape));
}

static const Onnx__TypeProto__Tensor *begin_argument(struct graph *g, const char *role,
                                                     const Onnx__ValueInfoProto *info) {
    g->layer = NEW(g, struct layer, 1);
    *g->layer = (struct layer){printable(g, text_or_empty(info->name)), role, .fused = ""};
    const Onnx__TypeProto__Tensor *type = tensor_type_of(info);
    REQUIRE(g, type || !info->type || !info->type->value_case,
            "sequences, maps, optionals and sparse arguments are not supported");
    return type;
}

static void import_input(struct scope *scope, const Onnx__ValueInfoProto *info) {
    struct graph *g = scope->importer->g;
    const char *name = text_or_empty(info->name);
    const Onnx__TypeProto__Tensor *declared = begin_argument(g, "input", info);
    REQUIRE(g, declared, "it has no type");
    enum type type = type_from_onnx(g, declared->elem_type);
    struct shape shape = requested_shape(scope->importer, name, declared->shape);
    const void *data = take_given(g, name, type, &shape);
    settle_dimensions(scope->importer, shape, declared->shape);
    struct tensor *x = new_tensor(g, type, shape);
    x->data = data;
    add_argument(g, x, name, PLACE_INPUT);
    bind_name(scope, name, x);
}

void import_inputs(struct scope *scope) {
    struct graph *g = scope->importer->g;
    read_dimension_options(scope->importer);
    refuse_idle_shapes(g, scope->graph);
    // Older exporters list the initialisers as inputs too.
    for (size_t i = 0; i < scope->graph->n_input; i++)
        if (!is_bound(scope, text_or_empty(scope->graph->input[i]->name)))
            import_input(scope, scope->graph->input[i]);
    g->layer = NULL;
}

// The step shares no factor with likely sizes, so the samples visit every channel and row.
void sample_layer(struct importer *importer, struct tensor *result) {
    struct graph *g = importer->g;
    int64_t total = shape_elements(result->shape), step = divide_up(total, MOST_SAMPLES);
    if (result->is_constant)
        return;
    while (step > 1 && (step % 2 == 0 || total % step == 0 || step % 3 == 0 || step % 7 == 0))
        step++;
    struct shape shape = SHAPE(divide_up(total, step));
    struct index at = INDEX(FORMULA(g, "at * step", axes_of(g, shape).at[0], step));
    isa_push(g->pool, &importer->samples,
             define(g, TYPE_F32, shape, load(g, reshaped(g, result, SHAPE(total)), at)));
    __auto_type samples = &g->program->samples;
    const struct graph_sample *last = samples->count ? &samples->items[samples->count - 1] : NULL;
    isa_push(g->pool, samples,
             {graph_text(g, "%s (%s)", g->layer->name, g->layer->type),
              last ? last->first + last->count : 0, (size_t)shape.size[0]});
}

static void add_samples(struct importer *importer) {
    struct graph *g = importer->g;
    REQUIRE(g, importer->samples.count,
            "it has no product, so every precision gives the same result");
    begin_argument(g, "output", &(Onnx__ValueInfoProto){.name = "samples of layers"});
    add_argument(g, pinned_copy(g, concatenated(g, importer->samples, 0)), g->layer->name,
                 PLACE_OUTPUT);
    g->layer = NULL;
}

void import_outputs(struct scope *scope) {
    struct graph *g = scope->importer->g;
    REQUIRE(g, scope->graph->n_output, "the graph has no outputs");
    for (size_t i = 0; i < scope->graph->n_output; i++) {
        const char *name = text_or_empty(scope->graph->output[i]->name);
        const Onnx__TypeProto__Tensor *declared =
            begin_argument(g, "output", scope->graph->output[i]);
        struct tensor *value = resolve_name(scope, name);
        REQUIRE(g, !value->sequence, "it is a sequence, which only SequenceAt may read");
        enum type type =
            declared && declared->elem_type ? type_from_onnx(g, declared->elem_type) : value->type;
        REQUIRE(g, type == value->type, "it is declared as %s, but its node gives %s",
                type_facts(type)->name, type_facts(value->type)->name);
        if (update_in_place(g, name, value))
            continue;
        if (value->stages.count && !value->is_constant)
            g->layer = value->stages.items[0]->layer;
        struct tensor *output = pinned_copy(g, value);
        g->layer = NULL;
        add_argument(g, output, name, PLACE_OUTPUT);
    }
    if (g->request->samples_layers)
        add_samples(scope->importer);
    check_updates(scope);
}
