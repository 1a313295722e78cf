// Operators that make a tensor from attributes and sizes.
#include "tools/graph/operators/node.h"

#include <math.h>

static struct tensor *listed_constant(struct node *node, const char *name, enum type type,
                                      bool is_list) {
    const struct attribute *value = find_attribute(node, name);
    if (!value)
        return NULL;
    const void *data = type == TYPE_F32 ? (const void *)value->reals : value->integers;
    REQUIRE(node->g, (data || !value->count) && (is_list || value->count == 1),
            "its `%s` is of the wrong kind", name);
    return constant_tensor(node->g, type, (struct shape){is_list, {(int64_t)value->count}}, data);
}

static struct tensor *tensor_attribute(struct node *node, const char *name) {
    const struct attribute *value = find_attribute(node, name);
    REQUIRE(node->g, !value || value->tensor, "its `%s` must be a tensor", name);
    return value ? value->tensor : NULL;
}

static void lower_constant(struct node *node) {
    struct tensor *forms[] = {tensor_attribute(node, "value"),
                              tensor_attribute(node, "sparse_value"),
                              listed_constant(node, "value_float", TYPE_F32, false),
                              listed_constant(node, "value_floats", TYPE_F32, true),
                              listed_constant(node, "value_int", TYPE_I64, false),
                              listed_constant(node, "value_ints", TYPE_I64, true)};
    for (size_t i = 0; i < ISA_COUNT(forms); i++)
        if (forms[i])
            set_output(node, 0, forms[i]);
}

static void lower_constant_of_shape(struct node *node) {
    struct graph *g = node->g;
    struct tensor *value = tensor_attribute(node, "value");
    set_output(node, 0,
               define(g, value ? value->type : TYPE_F32, constant_shape(g, input(node, 0)),
                      value ? only_element(g, value) : expr_real(g, 0)));
}

static int64_t checked_count(struct graph *g, double count) {
    REQUIRE(g, count <= (double)MAX_ELEMENTS, "it would have more than %d elements", MAX_ELEMENTS);
    return count > 0 ? (int64_t)count : 0;
}

static void lower_range(struct node *node) {
    struct graph *g = node->g;
    struct tensor *start = input(node, 0), *step = input(node, 2);
    double span = constant_real(g, input(node, 1), 0) - constant_real(g, start, 0);
    struct shape shape = SHAPE(checked_count(g, ceil(span / constant_real(g, step, 0))));
    set_output(node, 0,
               define(g, start->type, shape,
                      FORMULA(g, "start + i * step", only_element(g, start),
                              axes_of(g, shape).at[0], only_element(g, step))));
}

static void lower_eye_like(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0);
    require_rank(g, x, 2, 2);
    struct index axes = axes_of(g, x->shape);
    enum type type = type_from_onnx(g, integer_attribute(node, "dtype", x->type));
    set_output(node, 0,
               define(g, type, x->shape,
                      FORMULA(g, "column - row == k", axes.at[1], axes.at[0],
                              integer_attribute(node, "k", 0))));
}

static void lower_window(struct node *node) {
    struct graph *g = node->g;
    struct shape shape = SHAPE(checked_count(g, constant_real(g, input(node, 0), 0)));
    int64_t period = shape.size[0] - !integer_attribute(node, "periodic", 1);
    enum type type = type_from_onnx(g, integer_attribute(node, "output_datatype", TYPE_F32));
    struct expr *angle = FORMULA(g, "i * turn / period", axes_of(g, shape).at[0], 2 * M_PI, period);
    set_output(node, 0, define(g, type, shape, FORMULA(g, node->entry->formula, angle)));
}

const struct operator_entry generating_operators[] = {
    {"BlackmanWindow", lower_window, 1, .formula = "0.42 - 0.5 * cos(x) + 0.08 * cos(2 * x)"},
    {"Constant", lower_constant, .most_inputs = 0},
    {"ConstantOfShape", lower_constant_of_shape, .most_inputs = 1},
    {"EyeLike", lower_eye_like, .most_inputs = 1},
    {"HammingWindow", lower_window, 1, .formula = "25.0 / 46 - 21.0 / 46 * cos(x)"},
    {"HannWindow", lower_window, 1, .formula = "0.5 - 0.5 * cos(x)"},
    {"Range", lower_range, .most_inputs = 3},
    {0},
};
