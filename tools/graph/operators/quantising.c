// The operators of models that are already quantised. Their products run on the model's own
// integers, whatever the precision.
#include "tools/graph/operators/node.h"

// A scale or zero point, shaped to broadcast to `x`. NULL if it is left out.
static struct tensor *parameter(struct node *node, size_t index, const struct tensor *x,
                                int64_t axis) {
    struct graph *g = node->g;
    struct tensor *value = optional_input(node, index);
    if (!value)
        return NULL;
    if (shape_elements(value->shape) == 1)
        return along_axis(g, value, x->shape, 0);
    if (value->shape.rank > 1)
        return with_rank(g, value, x->shape.rank);
    return along_axis(g, value, x->shape, checked_axis(g, axis, x->shape.rank));
}

// With a `block_size`, a parameter has the rank of `x`, and a value for each block.
static struct tensor *linear_parameter(struct node *node, size_t index) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *value = optional_input(node, index);
    int64_t block = integer_attribute(node, "block_size", 0),
            listed_axis = integer_attribute(node, "axis", 1);
    if (!value || block <= 0)
        return parameter(node, index, x, listed_axis);
    int axis = checked_axis(g, listed_axis, x->shape.rank);
    require_shape(g, value, with_size(g, x->shape, axis, divide_up(x->shape.size[axis], block)));
    struct index at = axes_of(g, x->shape);
    at.at[axis] = FORMULA(g, "at / block", at.at[axis], block);
    return define(g, value->type, x->shape, load(g, value, at));
}

static struct expr *zero_in(struct graph *g, struct tensor *zero, struct shape shape) {
    return zero ? element_in(g, zero, shape) : expr_integer(g, 0);
}

static void lower_quantize(struct node *node) {
    struct graph *g = node->g;
    real_input(node, 1);
    struct tensor *x = input(node, 0), *scale = linear_parameter(node, 1),
                  *zero = linear_parameter(node, 2);
    int64_t listed_type = integer_attribute(node, "output_dtype", 0);
    enum type type = zero ? zero->type : listed_type ? type_from_onnx(g, listed_type) : TYPE_U8;
    find_attribute(node, "saturate"); // only float8 does
    struct expr *scaled = FORMULA(g, "x / scale", element(g, x), element_in(g, scale, x->shape));
    set_output(
        node, 0,
        define(g, type, x->shape, quantised_value(g, scaled, zero_in(g, zero, x->shape), type)));
}

static void lower_dequantize(struct node *node) {
    struct graph *g = node->g;
    enum type type = real_input(node, 1)->type;
    struct quantised *own = NEW(g, struct quantised, 1);
    struct tensor *x = input(node, 0);
    *own = (struct quantised){x, linear_parameter(node, 1), linear_parameter(node, 2)};
    struct tensor *result =
        define(g, type, x->shape,
               FORMULA(g, "(x - zero) * scale", element(g, x), zero_in(g, own->zero, x->shape),
                       element_in(g, own->scale, x->shape)));
    if (x->type == TYPE_U8 || x->type == TYPE_I8)
        result->quantised = own;
    set_output(node, 0, result);
}

static void lower_dynamic_quantize(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = real_input(node, 0);
    unsigned all = (1u << x->shape.rank) - 1;
    struct expr *least =
        FORMULA(g, "min(x, 0)", only_element(g, reduced(g, OP_MIN, x->shape, element(g, x), all)));
    struct expr *greatest =
        FORMULA(g, "max(x, 0)", only_element(g, reduced(g, OP_MAX, x->shape, element(g, x), all)));
    struct tensor *scale =
        define(g, TYPE_F32, (struct shape){0},
               FORMULA(g, "greatest == least ? 1 : (greatest - least) / 255", greatest, least));
    struct tensor *zero =
        define(g, TYPE_U8, (struct shape){0},
               quantised_value(g, FORMULA(g, "-least / scale", least, element(g, scale)),
                               expr_integer(g, 0), TYPE_U8));
    struct expr *scaled = FORMULA(g, "x / scale", element(g, x), element(g, scale));
    set_output(node, 0,
               define(g, TYPE_U8, x->shape, quantised_value(g, scaled, element(g, zero), TYPE_U8)));
    set_output(node, 1, scale);
    set_output(node, 2, zero);
}

static struct tensor *centred_input(struct node *node, size_t index, size_t zero_index,
                                    int64_t axis) {
    return centred(node->g, input(node, index),
                   parameter(node, zero_index, input(node, index), axis));
}

static void lower_mat_mul_integer(struct node *node) {
    set_output(
        node, 0,
        matrix_product(node->g, centred_input(node, 0, 2, -2), centred_input(node, 1, 3, -1)));
}

static void lower_conv_integer(struct node *node) {
    set_output(node, 0,
               convolution(node, centred_input(node, 0, 2, 1), centred_input(node, 1, 3, 0)));
}

// Both QLinear operators have their scales at inputs 1, 4 and 6, and the result's zero point at 7.
static void requantise(struct node *node, struct tensor *sums, struct expr *bias, int64_t left_axis,
                       int64_t right_axis) {
    struct graph *g = node->g;
    real_input(node, 1);
    real_input(node, 4);
    struct tensor *left = parameter(node, 1, sums, left_axis),
                  *right = parameter(node, 4, sums, right_axis);
    struct shape shape = broadcast_shapes(g, left->shape, right->shape);
    struct tensor *scale =
        define(g, TYPE_F32, shape,
               FORMULA(g, "left * right / result", element_in(g, left, shape),
                       element_in(g, right, shape), only_element(g, real_input(node, 6))));
    struct expr *scaled = FORMULA(g, "(sum + bias) * scale", element(g, sums), bias,
                                  element_in(g, scale, sums->shape));
    struct tensor *zero = input(node, 7);
    set_output(node, 0,
               define(g, zero->type, sums->shape,
                      quantised_value(g, scaled, only_element(g, zero), zero->type)));
}

static void lower_qlinear_mat_mul(struct node *node) {
    struct tensor *sums =
        matrix_product(node->g, centred_input(node, 0, 2, -2), centred_input(node, 3, 5, -1));
    requantise(node, sums, expr_integer(node->g, 0), -2, -1);
}

static void lower_qlinear_conv(struct node *node) {
    struct tensor *sums =
        convolution(node, centred_input(node, 0, 2, 1), centred_input(node, 3, 5, 0));
    only_element(node->g, input(node, 1));
    requantise(node, sums, zero_in(node->g, parameter(node, 8, sums, 1), sums->shape), 1, 1);
}

const struct operator_entry quantising_operators[] = {
    {"ConvInteger", lower_conv_integer, .most_inputs = 4},
    {"DequantizeLinear", lower_dequantize, .most_inputs = 3},
    {"DynamicQuantizeLinear", lower_dynamic_quantize, .most_inputs = 1},
    {"MatMulInteger", lower_mat_mul_integer, .most_inputs = 4},
    {"QLinearConv", lower_qlinear_conv, .most_inputs = 9},
    {"QLinearMatMul", lower_qlinear_mat_mul, .most_inputs = 8},
    {"QuantizeLinear", lower_quantize, .most_inputs = 3},
    {0},
};
