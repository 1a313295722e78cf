// The graph's inputs and outputs, which become the kernel's arguments, and what fixes their shapes.
#include "tools/graph/import/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A kernel has 64 tensors, of which two are the weights and the room to work in.
enum { MAX_ARGUMENTS = 62, FREE = -1, MOST_SAMPLES = 4096 };

static const Onnx__TypeProto__Tensor *tensor_type_of(const Onnx__ValueInfoProto *info) {
    bool is_tensor = info->type && info->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    return is_tensor ? info->type->tensor_type : NULL;
}

static const char *dimension_name(const Onnx__TensorShapeProto *shape, int axis) {
    if (!shape)
        return "";
    const Onnx__TensorShapeProto__Dimension *dimension = shape->dim[axis];
    return dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM
               ? dimension->dim_param
               : "";
}

static int64_t parse_size(struct graph *g, const char **text, const char *option) {
    size_t digits = strspn(*text, "0123456789");
    REQUIRE(g, digits > 0 && digits < 10, "`%s` does not end in a size such as 128 or 1x3x224x224",
            option);
    int64_t size = strtoll(*text, NULL, 10);
    *text += digits;
    return size;
}

static struct shape parse_shape(struct graph *g, const char *text, const char *option) {
    struct shape shape = {0};
    do
        shape_append(g, &shape, parse_size(g, &text, option));
    while (*text && *text++ == 'x');
    REQUIRE(g, strchr("0123456789", text[-1]),
            "`%s` does not end in a size such as 128 or 1x3x224x224", option);
    return shape;
}

static int64_t known_size(const struct importer *importer, const char *name) {
    ISA_EACH (dimension, &importer->dimensions)
        if (*name && strcmp(dimension->name, name) == 0)
            return dimension->size;
    return FREE;
}

static struct shape declared_shape(struct importer *importer, const Onnx__TensorShapeProto *proto) {
    struct shape shape = {0};
    for (int axis = 0; (size_t)axis < proto->n_dim; axis++) {
        const Onnx__TensorShapeProto__Dimension *dimension = proto->dim[axis];
        bool is_fixed =
            dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
            dimension->dim_value >= 0;
        shape_append(importer->g, &shape, is_fixed ? dimension->dim_value : 0);
        if (!is_fixed)
            shape.size[axis] = known_size(importer, dimension_name(proto, axis));
    }
    return shape;
}

static bool has_dimension(const Onnx__GraphProto *graph, const char *name) {
    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__TypeProto__Tensor *type = tensor_type_of(graph->input[i]);
        for (int axis = 0; type && type->shape && (size_t)axis < type->shape->n_dim; axis++)
            if (*name && strcmp(dimension_name(type->shape, axis), name) == 0)
                return true;
    }
    return false;
}

static void read_dimension_options(struct importer *importer) {
    struct graph *g = importer->g;
    for (const char *const *option = g->request->dimensions; option && *option; option++) {
        const char *equals = strrchr(*option, '=');
        REQUIRE(g, equals, "--dim %s is not NAME=SIZE", *option);
        const char *name = graph_text(g, "%.*s", (int)(equals - *option), *option);
        struct shape size = parse_shape(g, equals + 1, *option);
        REQUIRE(g, size.rank == 1, "--dim %s is not NAME=SIZE", *option);
        REQUIRE(g, has_dimension(importer->model->graph, name),
                "--dim %s: no input has a dimension of that name", *option);
        REQUIRE(g, known_size(importer, name) == FREE, "--dim names `%s` twice", name);
        isa_push(g->pool, &importer->dimensions, {name, size.size[0]});
    }
}

static const char *shape_option(struct graph *g, const char *name) {
    const char *found = NULL;
    for (const char *const *option = g->request->shapes; option && *option; option++) {
        const char *text = value_named(*option, name);
        REQUIRE(g, !text || !found, "--shape names it twice");
        found = text ? text : found;
    }
    return found;
}

static struct shape requested_shape(struct importer *importer, const char *name,
                                    const Onnx__TensorShapeProto *proto) {
    struct graph *g = importer->g;
    const char *option = shape_option(g, name);
    REQUIRE(g, option || proto, "its shape is not known; give it, as in --shape %s=1x3x224x224",
            g->layer->name);
    if (!option)
        return declared_shape(importer, proto);
    struct shape shape = parse_shape(g, option, option);
    struct shape declared = proto ? declared_shape(importer, proto) : shape;
    bool agrees = declared.rank == shape.rank;
    for (int axis = 0; agrees && axis < shape.rank; axis++)
        agrees = declared.size[axis] == FREE || declared.size[axis] == shape.size[axis];
    REQUIRE(g, agrees, "--shape gives %s, but it is %s, where -1 is free", shape_text(g, shape),
            shape_text(g, declared));
    return shape;
}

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
    for (int axis = 0; given && axis < shape->rank; axis++)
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

static void settle_dimensions(struct importer *importer, struct shape shape,
                              const Onnx__TensorShapeProto *proto) {
    struct graph *g = importer->g;
    for (int axis = 0; axis < shape.rank; axis++) {
        const char *name = dimension_name(proto, axis), *shown = printable(g, name);
        REQUIRE(g, shape.size[axis] != FREE || !*name,
                "its dimension `%s` is symbolic; give it a size, as in --dim %s=1", shown, shown);
        REQUIRE(g, shape.size[axis] != FREE,
                "a dimension is free; give its shape with --shape %s=...", g->layer->name);
        if (*name && known_size(importer, name) == FREE)
            isa_push(g->pool, &importer->dimensions, {name, shape.size[axis]});
    }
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

static void refuse_idle_shapes(struct graph *g, const Onnx__GraphProto *graph) {
    for (const char *const *option = g->request->shapes; option && *option; option++) {
        bool is_used = false;
        for (size_t i = 0; i < graph->n_input; i++)
            is_used |= value_named(*option, text_or_empty(graph->input[i]->name)) != NULL;
        REQUIRE(g, is_used, "--shape %s names no input of the model", *option);
    }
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
        enum type type =
            declared && declared->elem_type ? type_from_onnx(g, declared->elem_type) : value->type;
        REQUIRE(g, type == value->type, "it is declared as %s, but its node gives %s",
                type_facts(type)->name, type_facts(value->type)->name);
        if (value->stages.count && !value->is_constant)
            g->layer = value->stages.items[0]->layer;
        struct tensor *output = pinned_copy(g, value);
        g->layer = NULL;
        add_argument(g, output, name, PLACE_OUTPUT);
    }
    if (g->request->samples_layers)
        add_samples(scope->importer);
}

static const Onnx__ValueInfoProto *find_info(Onnx__ValueInfoProto *const *infos, size_t count,
                                             const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(text_or_empty(infos[i]->name), name) == 0)
            return infos[i];
    return NULL;
}

void declared_output(struct node *node, size_t index, enum type *type, struct shape *shape) {
    const Onnx__GraphProto *graph = node->scope->graph;
    const char *name = node->output_names[index];
    const Onnx__ValueInfoProto *info =
        graph ? find_info(graph->output, graph->n_output, name) : NULL;
    if (graph && !info)
        info = find_info(graph->value_info, graph->n_value_info, name);
    const Onnx__TypeProto__Tensor *declared = info ? tensor_type_of(info) : NULL;
    if (declared && declared->elem_type)
        *type = type_from_onnx(node->g, declared->elem_type);
    if (!declared || !declared->shape)
        return;
    struct shape found = declared_shape(node->scope->importer, declared->shape);
    for (int axis = 0; axis < found.rank; axis++) {
        if (found.size[axis] != FREE)
            continue;
        REQUIRE(node->g, found.rank == shape->rank, "the shape of its output `%s` is not known",
                printable(node->g, name));
        found.size[axis] = shape->size[axis];
    }
    *shape = found;
}
