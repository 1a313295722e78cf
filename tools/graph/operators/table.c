// The operators that the compiler has, and the manual's page of them.
#include "tools/graph/operators/node.h"

#include <string.h>

static const struct family {
    const char *title;
    const struct operator_entry *entries;
} families[] = {
    {"Elementwise", elementwise_operators},
    {"Matrix products", matrix_operators},
    {"General products", einsum_operators},
    {"Convolutions", convolution_operators},
    {"Pooling", pooling_operators},
    {"Normalising", normalising_operators},
    {"Reductions and sorting", reduction_operators},
    {"Shapes", shape_operators},
    {"Rearranging", layout_operators},
    {"Gathers and scatters", indexing_operators},
    {"Resizing", resize_operators},
    {"Sampling", sampling_operators},
    {"Fourier transforms", fourier_operators},
    {"Detection", suppression_operators},
    {"Quantising", quantising_operators},
    {"Recurrent layers", recurrent_operators},
    {"Control flow", control_operators},
    {"Losses", loss_operators},
    {"Constants and ranges", generating_operators},
};

const struct operator_entry *find_operator(const char *type) {
    for (size_t i = 0; i < ISA_COUNT(families); i++)
        for (const struct operator_entry *entry = families[i].entries; entry->type; entry++)
            if (strcmp(entry->type, type) == 0)
                return entry;
    return NULL;
}

void lower_builtin(struct node *node, const struct operator_entry *entry) {
    struct graph *g = node->g;
    REQUIRE(g, node->input_count <= entry->most_inputs, "it has %zu inputs, but takes at most %zu",
            node->input_count, entry->most_inputs);
    node->entry = entry;
    entry->lower(node);
    for (size_t i = 0; i < node->attribute_count; i++)
        REQUIRE(g, node->attributes[i].was_read, "its attribute `%s` is not supported",
                printable(g, node->attributes[i].name));
}

static void describe_family(const struct family *family, struct isa_buffer *page) {
    const struct operator_entry *entry;
    const char *separator = "";
    isa_buffer_printf(page, "| %s | ", family->title);
    for (entry = family->entries; entry->type; entry++, separator = ", ")
        isa_buffer_printf(page, "%s%s", separator, entry->type);
    isa_buffer_printf(page, " |\n");
}

void describe_operators(struct isa_buffer *page) {
    isa_buffer_printf(
        page, "# ONNX operators\n\n"
              "`epu compile --operators` writes this page from the compiler's tables. Any other\n"
              "operator is refused by name, and [`--op`](graphs.md#your-own-operators) supplies "
              "it.\n\n| Family | Operators |\n| --- | --- |\n");
    for (size_t i = 0; i < ISA_COUNT(families); i++)
        describe_family(&families[i], page);
    isa_buffer_printf(page, "\n## Limits of particular operators\n\n"
                            "A shape, an axis or a count must be\n"
                            "[known while compiling](graphs.md#shapes-and-constants).\n\n"
                            "| Operator | Note |\n| --- | --- |\n");
    for (size_t i = 0; i < ISA_COUNT(families); i++)
        for (const struct operator_entry *entry = families[i].entries; entry->type; entry++)
            if (entry->note)
                isa_buffer_printf(page, "| %s | %s |\n", entry->type, entry->note);
}
