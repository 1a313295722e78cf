// The operators of models that are already quantised. Their products run on the model's own
// integers, whatever the precision.
#include "tools/graph/convolution/convolution.h"

#include <math.h>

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

// One side of a sum of 8-bit tensors, in steps of the result with 16 fraction bits. It is NULL if
// the side is anything else.
static struct expr *fixed_term(struct graph *g, const struct expr *x, struct shape shape,
                               double step) {
    const struct tensor *side = loaded_in_place(g, x, shape);
    const struct quantised *own = side ? side->quantised : NULL;
    if (!own || !has_one_known_scale(g, own) || constant_real(g, own->scale, 0) > 32 * step)
        return NULL;
    return FORMULA(g, "(x - zero) * ratio", element(g, own->integers), zero_in(g, own->zero, shape),
                   llrint(constant_real(g, own->scale, 0) / step * 65536));
}

static const struct expr *only_value(const struct tensor *x) {
    return x && x->stages.count == 1 && !x->is_pinned ? x->stages.items[0]->value : NULL;
}

// In a QDQ model a residual is added between a dequantising and a quantising. Integers do that in a
// fraction of the time, and differ only within 1/256 of a tie. This gives the sum in steps, or
// NULL.
static struct expr *sum_of_integers(struct graph *g, const struct tensor *x, double step) {
    const struct expr *sum = only_value(x);
    bool has_relu = sum && sum->op == OP_MAX && sum->arguments[1] == expr_real(g, 0);
    sum = has_relu ? only_value(loaded_in_place(g, sum->arguments[0], x->shape)) : sum;
    if (g->request->precision == GRAPH_F32 || x->type != TYPE_F32 || !sum || sum->op != OP_ADD)
        return NULL;
    struct expr *a = fixed_term(g, sum->arguments[0], x->shape, step),
                *b = fixed_term(g, sum->arguments[1], x->shape, step);
    if (!a || !b)
        return NULL;
    struct expr *fixed = FORMULA(g, has_relu ? "max(a + b, 0)" : "a + b", a, b);
    return FORMULA(g, "(x + 32767 + ((x >> 16) & 1)) >> 16", fixed);
}

static bool undoes(struct graph *g, const struct quantised *own, const struct quantised *wanted) {
    return own && has_one_known_scale(g, own) && own->integers->type == wanted->integers->type &&
           constant_real(g, own->scale, 0) == constant_real(g, wanted->scale, 0) &&
           (own->zero ? constant_integer(g, own->zero) : 0) ==
               (wanted->zero ? constant_integer(g, wanted->zero) : 0);
}

// Quantises what is made of integers without going through floats, or gives NULL.
static struct tensor *requantised(struct graph *g, const struct tensor *x,
                                  const struct quantised *wanted) {
    if (!has_one_known_scale(g, wanted))
        return NULL;
    if (x->type == TYPE_F32 && undoes(g, x->quantised, wanted))
        return x->quantised->integers;
    const struct type_facts *facts = type_facts(wanted->integers->type);
    struct expr *steps =
        facts->bytes == 1 ? sum_of_integers(g, x, constant_real(g, wanted->scale, 0)) : NULL;
    return steps
               ? define(g, wanted->integers->type, x->shape,
                        FORMULA(g, "clamp(steps + zero, least, greatest)", steps,
                                zero_in(g, wanted->zero, x->shape), facts->least, facts->greatest))
               : NULL;
}

static void lower_quantize(struct node *node) {
    struct graph *g = node->g;
    real_input(node, 1);
    struct tensor *x = input(node, 0), *scale = linear_parameter(node, 1),
                  *zero = linear_parameter(node, 2);
    int64_t listed_type = integer_attribute(node, "output_dtype", 0);
    enum type type = zero ? zero->type : listed_type ? type_from_onnx(g, listed_type) : TYPE_U8;
    find_attribute(node, "saturate"); // only float8 does
    // As for Div, a scale that many share is inverted once.
    bool inverts = g->request->precision != GRAPH_F32 && !x->is_constant &&
                   scale->type == TYPE_F32 &&
                   has_one_known_scale(g, &(struct quantised){.scale = scale});
    struct expr *scaled = FORMULA(g, inverts ? "x * (1 / scale)" : "x / scale", element(g, x),
                                  element_in(g, scale, x->shape));
    struct quantised own = {
        define(g, type, x->shape, quantised_value(g, scaled, zero_in(g, zero, x->shape), type)),
        scale, zero};
    struct tensor *shortcut = requantised(g, x, &own);
    set_output(node, 0, shortcut ? shortcut : own.integers);
}

struct tensor *from_integers(struct graph *g, struct quantised own, enum type type) {
    struct tensor *x = own.integers;
    struct tensor *result =
        define(g, type, x->shape,
               FORMULA(g, "(x - zero) * scale", element(g, x), zero_in(g, own.zero, x->shape),
                       element_in(g, own.scale, x->shape)));
    struct quantised *kept = NEW(g, struct quantised, 1);
    *kept = own;
    result->quantised = x->type == TYPE_U8 || x->type == TYPE_I8 ? kept : NULL;
    return result;
}

static void lower_dequantize(struct node *node) {
    enum type type = real_input(node, 1)->type;
    struct quantised own = {input(node, 0), linear_parameter(node, 1), linear_parameter(node, 2)};
    set_output(node, 0, from_integers(node->g, own, type));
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

// A QLinear operand as reals, or NULL. Its scale and zero point are the next two inputs.
static struct tensor *qlinear_operand(struct node *node, size_t index, int64_t axis) {
    struct tensor *x = input(node, index);
    struct quantised own = {x, parameter(node, index + 1, x, axis),
                            parameter(node, index + 2, x, axis)};
    bool is_byte = x->type == TYPE_U8 || x->type == TYPE_I8;
    return is_byte && own.scale && own.scale->type == TYPE_F32 && own.zero &&
                   own.zero->type == x->type
               ? from_integers(node->g, own, TYPE_F32)
               : NULL;
}

// As the QDQ form of it, which the routine takes whole. NULL if that does not suit.
static struct tensor *fast_qlinear_conv(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = qlinear_operand(node, 0, 1), *weights = qlinear_operand(node, 3, 0);
    struct tensor *bias = optional_input(node, 8), *zero = input(node, 7);
    if (!x || !weights)
        return NULL;
    if (bias)
        bias = define(
            g, TYPE_F32, bias->shape,
            FORMULA(g, "bias * (left * right)", element(g, bias), only_element(g, input(node, 1)),
                    element_in(g, along_axis(g, input(node, 4), bias->shape, 0), bias->shape)));
    struct tensor *y = fast_convolution(node, x, weights, bias);
    if (!y)
        return NULL;
    struct expr *scaled =
        FORMULA(g, "y / scale", element(g, y), only_element(g, real_input(node, 6)));
    return define(g, zero->type, y->shape,
                  quantised_value(g, scaled, only_element(g, zero), zero->type));
}

static void lower_qlinear_conv(struct node *node) {
    struct tensor *fast =
        node->g->request->precision <= GRAPH_INT8 ? fast_qlinear_conv(node) : NULL;
    if (fast) {
        set_output(node, 0, fast);
        return;
    }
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
