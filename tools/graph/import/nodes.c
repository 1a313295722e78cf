// Lowers nodes in the file's order, and sooner if an earlier one needs them. Functions and the
// bodies of If, Loop and Scan are lowered in place, once for each use.
#include "tools/graph/import/import.h"

#include <search.h>
#include <string.h>

enum { MAX_WAITING_NODES = 2048, MAX_NESTING = 64, MAX_NODES = 1 << 18 };

struct binding {
    const struct scope *scope;
    const char *name;
    struct tensor *value; // or else one of the next three gives it
    const Onnx__NodeProto *node;
    const Onnx__TensorProto *initialiser;
    const Onnx__SparseTensorProto *sparse;
    bool is_waiting;
};

static int compare_bindings(const void *left, const void *right) {
    const struct binding *a = left, *b = right;
    if (a->scope != b->scope)
        return (uintptr_t)a->scope < (uintptr_t)b->scope ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void leave_in_pool(void *binding) {
    (void)binding;
}

void forget_names(void *importer) {
    tdestroy(((struct importer *)importer)->names, leave_in_pool);
}

static struct binding *find_binding(struct scope *scope, const char *name) {
    struct binding key = {.scope = scope, .name = name};
    struct binding **found = tfind(&key, &scope->importer->names, compare_bindings);
    return found ? *found : NULL;
}

bool is_bound(struct scope *scope, const char *name) {
    return find_binding(scope, name);
}

static struct binding *declare(struct scope *scope, const char *name) {
    struct graph *g = scope->importer->g;
    struct binding *binding = NEW(g, struct binding, 1);
    *binding = (struct binding){.scope = scope, .name = text_or_empty(name)};
    struct binding **kept = tsearch(binding, &scope->importer->names, compare_bindings);
    if (!kept)
        isa_pool_exhausted(g->pool);
    REQUIRE(g, *kept == binding, "the tensor `%s` is defined twice", printable(g, binding->name));
    return binding;
}

void bind_name(struct scope *scope, const char *name, struct tensor *value) {
    declare(scope, name)->value = value;
}

void declare_graph(struct scope *scope) {
    const Onnx__GraphProto *graph = scope->graph;
    for (size_t i = 0; i < graph->n_initializer; i++)
        declare(scope, graph->initializer[i]->name)->initialiser = graph->initializer[i];
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = graph->sparse_initializer[i];
        declare(scope, sparse->values ? sparse->values->name : "")->sparse = sparse;
    }
}

static struct scope *enter_scope(struct scope *outer, const char *prefix) {
    struct importer *importer = outer->importer;
    REQUIRE(importer->g, ++importer->nesting <= MAX_NESTING,
            "functions and subgraphs are nested more than %d deep, or one calls itself",
            MAX_NESTING);
    struct scope *scope = NEW(importer->g, struct scope, 1);
    *scope = (struct scope){.importer = importer, .opset = outer->opset, .prefix = prefix};
    return scope;
}

static void call_function(struct node *node, const Onnx__FunctionProto *function) {
    struct graph *g = node->g;
    struct scope *scope = enter_scope(node->scope, graph_text(g, "%s/", g->layer->name));
    scope->function = function;
    scope->caller = node;
    scope->opset = default_opset(g, function->opset_import, function->n_opset_import, node->opset);
    REQUIRE(g, node->input_count <= function->n_input && node->output_count <= function->n_output,
            "it has more inputs or outputs than its function");
    for (size_t i = 0; i < function->n_input; i++)
        bind_name(scope, function->input[i], optional_input(node, i));
    lower_nodes(scope, function->node, function->n_node);
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i] = resolve_name(scope, function->output[i]);
    scope->importer->nesting--;
}

tensor_list lower_subgraph(struct node *node, const char *attribute, tensor_list inputs) {
    struct graph *g = node->g;
    const struct attribute *body = find_attribute(node, attribute);
    REQUIRE(g, body && body->graph, "it needs the graph `%s`", attribute);
    struct scope *scope = enter_scope(node->scope, node->scope->prefix);
    const Onnx__GraphProto *graph = scope->graph = body->graph;
    scope->parent = node->scope;
    REQUIRE(g, graph->n_input == inputs.count, "its `%s` has %zu inputs, but is given %zu",
            attribute, graph->n_input, inputs.count);
    declare_graph(scope);
    for (size_t i = 0; i < inputs.count; i++)
        bind_name(scope, graph->input[i]->name, inputs.items[i]);
    lower_nodes(scope, graph->node, graph->n_node);
    tensor_list outputs = {0};
    for (size_t i = 0; i < graph->n_output; i++) {
        struct tensor *output = resolve_name(scope, text_or_empty(graph->output[i]->name));
        REQUIRE(g, output, "an output of its `%s` is left out", attribute);
        REQUIRE(g, !output->sequence, "an output of its `%s` is a sequence", attribute);
        isa_push(g->pool, &outputs, output);
    }
    scope->importer->nesting--;
    return outputs;
}

static struct layer *new_layer(struct scope *scope, const Onnx__NodeProto *proto) {
    struct graph *g = scope->importer->g;
    const char *name = text_or_empty(proto->name);
    if (!*name && proto->n_output)
        name = proto->output[0];
    struct layer *layer = NEW(g, struct layer, 1);
    *layer = (struct layer){printable(g, graph_text(g, "%s%s", scope->prefix, name)),
                            printable(g, text_or_empty(proto->op_type)), .fused = ""};
    return layer;
}

static void apply_operator(struct node *node, const Onnx__NodeProto *proto) {
    const char *file = user_file_for(node->g, proto);
    const Onnx__FunctionProto *function = function_for(node->scope->importer, proto);
    if (file)
        lower_user_operator(node, file);
    else if (function)
        call_function(node, function);
    else
        lower_builtin(node, builtin_for(proto));
}

static void bind_outputs(const struct node *node, struct scope *scope) {
    for (size_t i = 0; i < node->output_count; i++) {
        const char *name = node->output_names[i];
        if (!*name)
            continue;
        REQUIRE(node->g, node->outputs[i], "its output %zu is not supported", i + 1);
        find_binding(scope, name)->value = node->outputs[i];
        if (!node->outputs[i]->name)
            node->outputs[i]->name = name;
    }
}

static void lower_node(struct scope *scope, const Onnx__NodeProto *proto) {
    struct importer *importer = scope->importer;
    struct graph *g = importer->g;
    struct layer *outer = g->layer;
    g->layer = new_layer(scope, proto);
    REQUIRE(g, ++importer->depth <= MAX_WAITING_NODES,
            "more than %d nodes come before those that they need; sort the graph",
            MAX_WAITING_NODES);
    REQUIRE(g, ++importer->nodes_lowered <= MAX_NODES,
            "the graph has more than %d nodes, counting each call and turn, which is the limit",
            MAX_NODES);
    struct node node = {.g = g,
                        .scope = scope,
                        .type = text_or_empty(proto->op_type),
                        .opset = scope->opset,
                        .inputs = NEW(g, struct tensor *, proto->n_input),
                        .input_count = proto->n_input,
                        .outputs = NEW(g, struct tensor *, proto->n_output),
                        .output_names = (const char *const *)proto->output,
                        .output_count = proto->n_output};
    for (size_t i = 0; i < proto->n_input; i++)
        node.inputs[i] = *proto->input[i] ? resolve_name(scope, proto->input[i]) : NULL;
    for (size_t i = 0; i < proto->n_input; i++)
        REQUIRE(g, !node.inputs[i] || !node.inputs[i]->is_padded || is_operator(&node, "Identity"),
                "the size of its input `%s` depends on the data, which is not supported. Make "
                "that an output of the graph, or declare its shape",
                printable(g, proto->input[i]));
    for (size_t i = is_operator(&node, "SequenceAt"); i < proto->n_input; i++)
        REQUIRE(g, !node.inputs[i] || !node.inputs[i]->sequence,
                "its input `%s` is a sequence, which only SequenceAt may read",
                printable(g, proto->input[i]));
    import_attributes(&node, proto);
    apply_operator(&node, proto);
    bind_outputs(&node, scope);
    if (g->request->samples_layers && g->layer->has_product && node.output_count && node.outputs[0])
        sample_layer(importer, node.outputs[0]);
    importer->depth--;
    g->layer = outer;
}

static struct tensor *import_initialiser(struct scope *scope, const struct binding *binding) {
    struct graph *g = scope->importer->g;
    struct layer *outer = g->layer,
                 layer = {printable(g, binding->name), "the initialiser", .fused = ""};
    g->layer = &layer;
    struct tensor *value = binding->sparse ? import_sparse_tensor(scope->importer, binding->sparse)
                                           : import_dense_initialiser(scope, binding->initialiser);
    g->layer = outer;
    return value;
}

struct tensor *resolve_name(struct scope *scope, const char *name) {
    struct graph *g = scope->importer->g;
    struct binding *binding;
    while (!(binding = find_binding(scope, name))) {
        scope = scope->parent;
        REQUIRE(g, scope, "nothing defines the tensor `%s`", printable(g, name));
    }
    if (binding->value)
        return binding->value;
    REQUIRE(g, !binding->is_waiting, "the graph has a cycle through `%s`", printable(g, name));
    binding->is_waiting = binding->node != NULL;
    if (binding->node)
        lower_node(scope, binding->node);
    else if (binding->initialiser || binding->sparse)
        binding->value = import_initialiser(scope, binding);
    return binding->value;
}

void lower_nodes(struct scope *scope, Onnx__NodeProto *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < nodes[i]->n_output; k++)
            if (*nodes[i]->output[k])
                declare(scope, nodes[i]->output[k])->node = nodes[i];
    for (size_t i = 0; i < count; i++) {
        if (!scope->importer->nesting)
            report_progress(scope->importer->g, "lowering nodes", i, count);
        for (size_t k = 0; k < nodes[i]->n_output; k++)
            if (*nodes[i]->output[k])
                resolve_name(scope, nodes[i]->output[k]);
    }
}
