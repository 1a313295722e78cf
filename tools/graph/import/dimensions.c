// The shapes that a model declares, and the options that fix their free dimensions.
#include "tools/graph/import/import.h"

#include <stdlib.h>
#include <string.h>

enum { FREE = -1 };

const Onnx__TypeProto__Tensor *tensor_type_of(const Onnx__ValueInfoProto *info) {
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

void read_dimension_options(struct importer *importer) {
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

struct shape requested_shape(struct importer *importer, const char *name,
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

void settle_dimensions(struct importer *importer, struct shape shape,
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

void refuse_idle_shapes(struct graph *g, const Onnx__GraphProto *graph) {
    for (const char *const *option = g->request->shapes; option && *option; option++) {
        bool is_used = false;
        for (size_t i = 0; i < graph->n_input; i++)
            is_used |= value_named(*option, text_or_empty(graph->input[i]->name)) != NULL;
        REQUIRE(g, is_used, "--shape %s names no input of the model", *option);
    }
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
