// An operator from the user's own file: a call of a function, with its tensors whole in OCM.
#include "tools/graph/emit/emit.h"
#include "tools/graph/operators/node.h"

#include <ctype.h>
#include <string.h>

static const char *function_name(struct node *node) {
    char *name = (char *)graph_text(node->g, "%s", node->g->layer->type);
    for (char *at = name; *at; at++)
        if (!isalnum(*at))
            *at = '_';
    return name;
}

static void add_file(struct graph *g, const char *file) {
    ISA_EACH (known, &g->program->operator_files)
        if (strcmp(*known, file) == 0)
            return;
    isa_push(g->pool, &g->program->operator_files, file);
}

static struct tensor *new_output(struct node *node, size_t index) {
    struct tensor *first = optional_input(node, 0);
    enum type type = first ? first->type : TYPE_F32;
    struct shape shape = first ? first->shape : (struct shape){0};
    declared_output(node, index, &type, &shape);
    return new_tensor(node->g, type, shape);
}

void lower_user_operator(struct node *node, const char *file) {
    struct graph *g = node->g;
    struct call call = {.write = write_call,
                        .function = function_name(node),
                        .attributes = node->attributes,
                        .attribute_count = node->attribute_count};
    for (size_t i = 0; i < node->attribute_count; i++)
        REQUIRE(g,
                !node->attributes[i].graph && !node->attributes[i].tensor &&
                    (!node->attributes[i].texts || node->attributes[i].count == 1),
                "its attribute `%s` cannot be passed: an --op takes numbers, lists of them, and "
                "strings",
                printable(g, node->attributes[i].name));
    for (size_t i = 0; i < node->input_count; i++)
        isa_push(g->pool, &call.inputs, node->inputs[i] ? pinned(g, node->inputs[i]) : NULL);
    for (size_t i = 0; i < node->output_count; i++)
        isa_push(g->pool, &call.outputs, node->outputs[i] = new_output(node, i));
    add_call(g, call);
    add_file(g, file);
}
