// Operators whose result at each position depends on their inputs at that position. Most are one
// formula, in which x, y and z are the inputs and any other name is an attribute.
#include "tools/graph/operators/node.h"

#include <string.h>

enum { MANY = 64 };

struct operands {
    struct node *node;
    struct shape shape;
};

static struct expr *operand_named(void *context, const char *name) {
    struct operands *operands = context;
    struct node *node = operands->node;
    if (!name[1])
        return element_in(node->g, input(node, (size_t)(*name - 'x')), operands->shape);
    bool is_second = strcmp(name, node->entry->defaults[0].name) != 0;
    return expr_real(node->g, real_attribute(node, name, node->entry->defaults[is_second].value));
}

static void apply(struct node *node, const char *formula, enum type type) {
    struct operands operands = {node, input(node, 0)->shape};
    for (size_t i = 1; i < node->input_count; i++)
        operands.shape = broadcast_shapes(node->g, operands.shape, input(node, i)->shape);
    struct expr *value = formula_with(node->g, formula, operand_named, &operands);
    set_output(node, 0, define(node->g, type, operands.shape, value));
}

static enum type common_type(struct node *node, size_t first) {
    for (size_t i = first + 1; i < node->input_count; i++)
        require_same_type(node->g, input(node, first), input(node, i));
    return input(node, first)->type;
}

static void arithmetic(struct node *node) {
    apply(node, node->entry->formula, common_type(node, 0));
}

static void on_reals(struct node *node) {
    real_input(node, 0);
    arithmetic(node);
}

static void comparison(struct node *node) {
    common_type(node, 0);
    apply(node, node->entry->formula, TYPE_BOOL);
}

// Except at f32, a divisor that many elements share is inverted once, which may change the last
// bit.
static void lower_div(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *y = input(node, 1);
    if (g->request->precision == GRAPH_F32 || common_type(node, 0) != TYPE_F32 || x->is_constant ||
        shape_elements(y->shape) * MANY > shape_elements(x->shape)) {
        arithmetic(node);
        return;
    }
    node->inputs[1] = define(g, TYPE_F32, y->shape, FORMULA(g, "1 / y", element(g, y)));
    apply(node, "x * y", TYPE_F32);
}

static void lower_pow(struct node *node) {
    apply(node, "pow(x, y)", input(node, 0)->type);
}

static void lower_where(struct node *node) {
    apply(node, "x ? y : z", common_type(node, 1));
}

// One pair at a time, so that no expression grows with the number of inputs.
static struct tensor *combine_inputs(struct node *node) {
    struct graph *g = node->g;
    enum type type = common_type(node, 0);
    struct tensor *total = input(node, 0);
    for (size_t i = 1; i < node->input_count; i++) {
        struct shape shape = broadcast_shapes(g, total->shape, input(node, i)->shape);
        total = define(g, type, shape,
                       FORMULA(g, node->entry->formula, element_in(g, total, shape),
                               element_in(g, input(node, i), shape)));
    }
    return total;
}

static void variadic(struct node *node) {
    set_output(node, 0, combine_inputs(node));
}

static void lower_mean(struct node *node) {
    struct graph *g = node->g;
    struct tensor *sum = combine_inputs(node);
    struct expr *mean = FORMULA(g, "sum / count", element(g, sum), (int64_t)node->input_count);
    set_output(node, 0, define(g, sum->type, sum->shape, mean));
}

static void lower_mod(struct node *node) {
    bool has_dividends_sign = integer_attribute(node, "fmod", 0);
    apply(node,
          has_dividends_sign ? "x % y" : "x % y != 0 && (x % y < 0) != (y < 0) ? x % y + y : x % y",
          common_type(node, 0));
}

static void lower_bit_shift(struct node *node) {
    bool is_right = choice_attribute(node, "direction", CHOICES("LEFT", "RIGHT"));
    apply(node, is_right ? "x >> y" : "x << y", common_type(node, 0));
}

static void lower_is_inf(struct node *node) {
    static const char *const formulas[2][2] = {{"0", "x == inf"}, {"x == -inf", "abs(x) == inf"}};
    bool negative = integer_attribute(node, "detect_negative", 1);
    apply(node, formulas[negative][integer_attribute(node, "detect_positive", 1) != 0], TYPE_BOOL);
}

static void lower_gelu(struct node *node) {
    bool is_approximate = choice_attribute(node, "approximate", CHOICES("none", "tanh"));
    apply(node,
          is_approximate ? "0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))"
                         : "0.5 * x * (1 + erf(x * 0.7071067812))",
          real_input(node, 0)->type);
}

static struct expr *clip_side(struct node *node, struct expr *value, enum op op, const char *name,
                              size_t index) {
    struct graph *g = node->g;
    if (find_attribute(node, name))
        return expr_binary(g, op, value, expr_real(g, real_attribute(node, name, 0)));
    struct tensor *limit = optional_input(node, index);
    return limit ? expr_binary(g, op, value, only_element(g, limit)) : value;
}

static void lower_clip(struct node *node) {
    struct tensor *x = input(node, 0);
    struct expr *raised = clip_side(node, element(node->g, x), OP_MAX, "min", 1);
    set_output(node, 0,
               define(node->g, x->type, x->shape, clip_side(node, raised, OP_MIN, "max", 2)));
}

static void lower_cast(struct node *node) {
    enum type type = is_operator(node, "Cast")
                         ? type_from_onnx(node->g, required_integer(node, "to"))
                         : input(node, 1)->type;
    find_attribute(node, "saturate"); // only float8 does
    set_output(node, 0, converted(node->g, input(node, 0), type));
}

static void lower_identity(struct node *node) {
    set_output(node, 0, input(node, 0));
}

static void lower_dropout(struct node *node) {
    struct graph *g = node->g;
    struct tensor *x = input(node, 0), *ratio = optional_input(node, 1);
    struct tensor *training = optional_input(node, 2);
    find_attribute(node, "ratio");
    find_attribute(node, "seed");
    REQUIRE(g,
            !training || !constant_integer(g, training) ||
                (ratio && constant_real(g, ratio, 0) == 0),
            "training is not supported");
    set_output(node, 0, x);
    set_output(node, 1,
               define(g, node->opset < 10 ? x->type : TYPE_BOOL, x->shape, expr_integer(g, 1)));
}

#define SOFTPLUS "(max(x, 0) + log1p(exp(-abs(x))))"

const struct operator_entry elementwise_operators[] = {
    {"Abs", arithmetic, 1, .formula = "abs(x)"},
    {"Acos", on_reals, 1, .formula = "acos(x)"},
    {"Acosh", on_reals, 1, .formula = "acosh(x)"},
    {"Add", arithmetic, 2, .formula = "x + y"},
    {"And", comparison, 2, .formula = "x && y"},
    {"Asin", on_reals, 1, .formula = "asin(x)"},
    {"Asinh", on_reals, 1, .formula = "asinh(x)"},
    {"Atan", on_reals, 1, .formula = "atan(x)"},
    {"Atanh", on_reals, 1, .formula = "atanh(x)"},
    {"BitShift", lower_bit_shift, .most_inputs = 2},
    {"BitwiseAnd", arithmetic, 2, .formula = "x & y"},
    {"BitwiseNot", arithmetic, 1, .formula = "x ^ -1"},
    {"BitwiseOr", arithmetic, 2, .formula = "x | y"},
    {"BitwiseXor", arithmetic, 2, .formula = "x ^ y"},
    {"Cast", lower_cast, .most_inputs = 1},
    {"CastLike", lower_cast, .most_inputs = 2},
    {"Ceil", on_reals, 1, .formula = "ceil(x)"},
    {"Celu", on_reals, 1, "max(x, 0) + min(alpha * expm1(x / alpha), 0)",
     .defaults = {{"alpha", 1}}},
    {"Clip", lower_clip, .most_inputs = 3},
    {"Cos", on_reals, 1, .formula = "cos(x)"},
    {"Cosh", on_reals, 1, .formula = "cosh(x)"},
    {"Div", lower_div, 2, .formula = "x / y"},
    {"Dropout", lower_dropout, 3, .note = "Inference only"},
    {"Elu", on_reals, 1, "x < 0 ? alpha * expm1(x) : x", .defaults = {{"alpha", 1}}},
    {"Equal", comparison, 2, .formula = "x == y"},
    {"Erf", on_reals, 1, .formula = "erf(x)"},
    {"Exp", on_reals, 1, .formula = "exp(x)"},
    {"Floor", on_reals, 1, .formula = "floor(x)"},
    {"Gelu", lower_gelu, .most_inputs = 1},
    {"Greater", comparison, 2, .formula = "x > y"},
    {"GreaterOrEqual", comparison, 2, .formula = "x >= y"},
    {"HardSigmoid", on_reals, 1, "clamp(alpha * x + beta, 0, 1)",
     .defaults = {{"alpha", 0.2f}, {"beta", 0.5f}}},
    {"HardSwish", on_reals, 1, .formula = "x * clamp(x * (1.0 / 6) + 0.5, 0, 1)"},
    {"Identity", lower_identity, .most_inputs = 1},
    {"IsInf", lower_is_inf, .most_inputs = 1},
    {"IsNaN", comparison, 1, .formula = "x != x"},
    {"LeakyRelu", on_reals, 1, "x < 0 ? alpha * x : x", .defaults = {{"alpha", 0.01f}}},
    {"Less", comparison, 2, .formula = "x < y"},
    {"LessOrEqual", comparison, 2, .formula = "x <= y"},
    {"Log", on_reals, 1, .formula = "log(x)"},
    {"Max", variadic, ANY_NUMBER, .formula = "max(x, y)"},
    {"Mean", lower_mean, ANY_NUMBER, .formula = "x + y"},
    {"Min", variadic, ANY_NUMBER, .formula = "min(x, y)"},
    {"Mish", on_reals, 1, .formula = "x * tanh(" SOFTPLUS ")"},
    {"Mod", lower_mod, .most_inputs = 2},
    {"Mul", arithmetic, 2, .formula = "x * y"},
    {"Neg", arithmetic, 1, .formula = "-x"},
    {"Not", comparison, 1, .formula = "!x"},
    {"Or", comparison, 2, .formula = "x || y"},
    {"Pow", lower_pow, .most_inputs = 2},
    {"PRelu", arithmetic, 2, .formula = "x < 0 ? x * y : x"},
    {"Reciprocal", on_reals, 1, .formula = "1 / x"},
    {"Relu", arithmetic, 1, .formula = "max(x, 0)"},
    {"Round", on_reals, 1, .formula = "rint(x)"},
    {"Selu", on_reals, 1, "gamma * (x > 0 ? x : alpha * expm1(x))",
     .defaults = {{"alpha", 1.67326319f}, {"gamma", 1.05070102f}}},
    {"Shrink", arithmetic, 1, "x < -lambd ? x + bias : x > lambd ? x - bias : 0",
     .defaults = {{"lambd", 0.5f}, {"bias", 0}}},
    {"Sigmoid", on_reals, 1, .formula = "1 / (1 + exp(-x))"},
    {"Sign", arithmetic, 1, .formula = "x > 0 ? 1 : x < 0 ? -1 : x"},
    {"Sin", on_reals, 1, .formula = "sin(x)"},
    {"Sinh", on_reals, 1, .formula = "sinh(x)"},
    {"Softplus", on_reals, 1, .formula = SOFTPLUS},
    {"Softsign", on_reals, 1, .formula = "x / (1 + abs(x))"},
    {"Sqrt", on_reals, 1, .formula = "sqrt(x)"},
    {"Sub", arithmetic, 2, .formula = "x - y"},
    {"Sum", variadic, ANY_NUMBER, .formula = "x + y"},
    {"Tan", on_reals, 1, .formula = "tan(x)"},
    {"Tanh", on_reals, 1, .formula = "tanh(x)"},
    {"ThresholdedRelu", on_reals, 1, "x > alpha ? x : 0", .defaults = {{"alpha", 1}}},
    {"Where", lower_where, .most_inputs = 3},
    {"Xor", comparison, 2, .formula = "x ^ y"},
    {0},
};
