// Einsum. A label is a letter, or for an axis under `...` its distance from the last of those.
#include "tools/graph/operators/node.h"

#include <ctype.h>
#include <string.h>

enum { LABELS = 128, MOST_OPERANDS = 8 };

struct subscripts {
    int count, labels[MAX_RANK];
};

struct labels {
    int uses[LABELS];
    int64_t size[LABELS];
    struct expr *position[LABELS];
};

static struct subscripts parse_subscripts(struct graph *g, const char **text, int dots) {
    struct subscripts term = {0};
    for (; **text && **text != ',' && **text != '-'; ++*text) {
        bool is_dots = strncmp(*text, "...", 3) == 0;
        REQUIRE(g, is_dots || **text == ' ' || (isascii(**text) && isalpha(**text)),
                "its equation is malformed");
        for (int i = is_dots ? dots : **text != ' '; i > 0; i--) {
            REQUIRE(g, term.count < MAX_RANK, "a tensor would have more than %d dimensions",
                    MAX_RANK);
            term.labels[term.count++] = is_dots ? i : **text;
        }
        *text += is_dots ? 2 : 0;
    }
    return term;
}

static struct subscripts parse_operand(struct graph *g, const char **text, struct shape shape,
                                       struct labels *labels) {
    const char *ahead = *text;
    struct subscripts term =
        parse_subscripts(g, text, shape.rank - parse_subscripts(g, &ahead, 0).count);
    REQUIRE(g, term.count == shape.rank, "its equation does not suit %s", shape_text(g, shape));
    for (int axis = 0; axis < shape.rank; axis++) {
        int label = term.labels[axis];
        int64_t known = labels->uses[label]++ ? labels->size[label] : 1;
        labels->size[label] = broadcast_shapes(g, SHAPE(known), SHAPE(shape.size[axis])).size[0];
    }
    *text += **text == ',';
    return term;
}

static struct subscripts parse_result(struct graph *g, const char *text,
                                      const struct labels *labels) {
    int dots = 0;
    while (labels->uses[dots + 1])
        dots++;
    char implied[LABELS] = "...";
    for (int label = 'A', length = 3; label <= 'z'; label++)
        if (labels->uses[label] == 1)
            implied[length++] = (char)label;
    REQUIRE(g, !*text || strncmp(text, "->", 2) == 0, "its equation does not suit its inputs");
    text = *text ? text + 2 : implied;
    return parse_subscripts(g, &text, dots);
}

static void lower_einsum(struct node *node) {
    struct graph *g = node->g;
    const struct attribute *equation = find_attribute(node, "equation");
    REQUIRE(g, equation && equation->texts && equation->count == 1, "it needs an `equation`");
    const char *text = equation->texts[0];
    struct labels *labels = NEW(g, struct labels, 1);
    struct subscripts terms[MOST_OPERANDS];
    for (size_t i = 0; i < node->input_count; i++)
        terms[i] = parse_operand(g, &text, input(node, i)->shape, labels);
    struct subscripts result = parse_result(g, text, labels);
    struct shape shape = {0};
    for (int axis = 0; axis < result.count; axis++) {
        int label = result.labels[axis];
        REQUIRE(g, labels->uses[label],
                "its equation's result has a label that no input has, or has one twice");
        shape_append(g, &shape, labels->size[label]);
        labels->position[label] = axes_of(g, shape).at[axis];
        labels->uses[label] = 0;
    }
    for (int label = 0; label < LABELS; label++)
        if (labels->uses[label])
            labels->position[label] = expr_reduced_variable(g, labels->size[label]);
    struct expr *value = expr_integer(g, 1);
    for (size_t i = 0; i < node->input_count; i++) {
        struct index index = {0};
        for (int axis = 0; axis < terms[i].count; axis++)
            index.at[axis] = labels->position[terms[i].labels[axis]];
        value = expr_binary(g, OP_MULTIPLY, value, load(g, input(node, i), index));
    }
    for (int label = 0; label < LABELS; label++)
        if (labels->uses[label])
            value = expr_reduce(g, OP_ADD, labels->position[label], value);
    set_output(node, 0, define(g, input(node, 0)->type, shape, value));
}

const struct operator_entry einsum_operators[] = {
    {"Einsum", lower_einsum, MOST_OPERANDS,
     .note = "In FP32 at every precision, and not on the MAC units; up to 8 inputs"},
    {0},
};
