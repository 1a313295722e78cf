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

// ---- Two operands are usually a matrix product, once their axes are sorted into these groups.

enum { BATCH, ROWS, COLUMNS, DEPTH, GROUPS };

static int place_in(const struct subscripts *term, int label) {
    for (int axis = 0; axis < term->count; axis++)
        if (term->labels[axis] == label)
            return axis;
    return -1;
}

// False if an operand repeats a label, broadcasts along one, or sums over one by itself.
static bool sort_labels(struct tensor *const *sides, const struct subscripts *terms,
                        const struct subscripts *result, const struct labels *labels,
                        struct subscripts *groups) {
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < terms[side].count; axis++) {
            int label = terms[side].labels[axis];
            bool is_shared = place_in(&terms[1 - side], label) >= 0;
            bool is_kept = place_in(result, label) >= 0;
            if (place_in(&terms[side], label) != axis || (!is_shared && !is_kept) ||
                sides[side]->shape.size[axis] != labels->size[label])
                return false;
            struct subscripts *group = &groups[!is_shared ? ROWS + side : is_kept ? BATCH : DEPTH];
            if (!is_shared || side == 0)
                group->labels[group->count++] = label;
        }
    return groups[DEPTH].count > 0 && groups[BATCH].count + 2 <= MAX_RANK;
}

// The batch keeps its axes, and the other two groups become one each.
static struct tensor *as_matrices(struct graph *g, struct tensor *x, const struct subscripts *term,
                                  const struct subscripts *groups, int own) {
    const int sorted[] = {BATCH, own, DEPTH};
    int order[MAX_RANK] = {0}, count = 0;
    struct shape shape = {0};
    for (size_t i = 0; i < ISA_COUNT(sorted); i++) {
        int64_t size = 1;
        for (int k = 0; k < groups[sorted[i]].count; k++) {
            int axis = order[count++] = place_in(term, groups[sorted[i]].labels[k]);
            size *= x->shape.size[axis];
            if (sorted[i] == BATCH)
                shape_append(g, &shape, x->shape.size[axis]);
        }
        if (sorted[i] != BATCH)
            shape_append(g, &shape, size);
    }
    return reshaped(g, transposed(g, x, order), shape);
}

// NULL if it is not one. Weights are put on the right.
static struct tensor *as_product(struct node *node, const struct subscripts *given,
                                 const struct subscripts *result, const struct labels *labels) {
    struct graph *g = node->g;
    if (node->input_count != 2 || !is_real_type(input(node, 0)->type) ||
        input(node, 0)->type != input(node, 1)->type)
        return NULL;
    size_t left = input(node, 0)->is_constant;
    struct tensor *sides[] = {input(node, left), input(node, 1 - left)};
    struct subscripts terms[] = {given[left], given[1 - left]}, groups[GROUPS] = {0}, own = {0};
    if (!sort_labels(sides, terms, result, labels, groups))
        return NULL;
    struct shape shape = {0};
    for (int group = BATCH; group < DEPTH; group++)
        for (int k = 0; k < groups[group].count; k++) {
            shape_append(g, &shape, labels->size[groups[group].labels[k]]);
            own.labels[own.count++] = groups[group].labels[k];
        }
    int order[MAX_RANK] = {0};
    for (int axis = 0; axis < result->count; axis++)
        order[axis] = place_in(&own, result->labels[axis]);
    struct tensor *product = times_transposed(g, as_matrices(g, sides[0], &terms[0], groups, ROWS),
                                              as_matrices(g, sides[1], &terms[1], groups, COLUMNS));
    return converted(g, transposed(g, reshaped(g, product, shape), order), sides[0]->type);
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
    struct tensor *product = as_product(node, terms, &result, labels);
    if (product) {
        set_output(node, 0, product);
        return;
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
     .note = "Up to 8 inputs. It is in FP32 at every precision, unless it is a matrix product"},
    {0},
};
