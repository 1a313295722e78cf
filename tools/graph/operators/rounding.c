// Rounds the two sides of a product to what the MAC units take.
//
// A scale comes from the largest magnitude that it serves. The rounding is an ordinary stage, so
// that of weights is folded while compiling, and that of activations runs on the device.
#include "tools/graph/operators/node.h"

#include <math.h>

struct rounding {
    unsigned axes;
    int64_t limit;
    enum product_use use;
    struct factor result;
};

static bool is_all(struct graph *g, struct tensor *x, double value) {
    for (int64_t i = 0; x->is_constant && i < shape_elements(x->shape); i++)
        if (constant_real(g, x, i) != value)
            return false;
    return x->is_constant;
}

struct tensor *centred(struct graph *g, struct tensor *integers, struct tensor *zero) {
    REQUIRE(g, integers->type == TYPE_U8 || integers->type == TYPE_I8,
            "it needs int8 or uint8, but is given %s", type_facts(integers->type)->name);
    if (!zero || is_all(g, zero, 0))
        return integers;
    require_same_type(g, integers, zero);
    return define(
        g, is_all(g, zero, 128) ? TYPE_I8 : TYPE_I16, integers->shape,
        FORMULA(g, "x - zero", element(g, integers), element_in(g, zero, integers->shape)));
}

struct expr *quantised_value(struct graph *g, struct expr *scaled, struct expr *zero,
                             enum type type) {
    const struct type_facts *facts = type_facts(type);
    REQUIRE(g, facts->kind == KIND_INT && facts->bytes <= 2 && zero->kind == KIND_INT,
            "it cannot quantise to %s", facts->name);
    return FORMULA(g, "clamp(clamp(nearest(x), -65536, 65536) + zero, least, greatest)", scaled,
                   zero, facts->least, facts->greatest);
}

static bool is_one_constant(const struct tensor *x) {
    return x->is_constant && shape_elements(x->shape) == 1;
}

bool has_one_known_scale(struct graph *g, const struct quantised *own) {
    if (!own || !is_one_constant(own->scale) ||
        (own->zero && (!is_one_constant(own->zero) || own->zero->type != own->integers->type)))
        return false;
    return isnormal((float)constant_real(g, own->scale, 0)) && constant_real(g, own->scale, 0) > 0;
}

static bool has_own_integers(const struct tensor *x, unsigned axes) {
    return x->quantised && shape_elements(without_axes(x->quantised->scale->shape, ~axes)) == 1;
}

static void take_own_integers(struct graph *g, struct factor *side) {
    const struct quantised *own = side->values->quantised;
    *side = (struct factor){centred(g, own->integers, own->zero), own->scale};
}

static struct factor scaled_to(struct graph *g, struct tensor *x, unsigned axes, int64_t limit) {
    // Magnitudes order as their bits do, and integers compare in one cycle.
    struct tensor *peak =
        reduced(g, OP_MAX, x->shape, FORMULA(g, "bits(abs(x))", element(g, x)), axes);
    struct expr *largest = FORMULA(g, "from_bits(peak)", element(g, peak));
    struct tensor *inverse = define(
        g, TYPE_F32, peak->shape, FORMULA(g, "largest == 0 ? 0 : limit / largest", largest, limit));
    enum type type = limit <= INT8_MAX                          ? TYPE_I8
                     : limit <= UINT8_MAX && x->is_non_negative ? TYPE_U8
                                                                : TYPE_I16;
    struct expr *value = expr_intern(
        g, (struct expr){.op = OP_QUANTISE,
                         .value = {limit},
                         .count = 2,
                         .arguments = {element(g, x), element_in(g, inverse, x->shape)}});
    return (struct factor){define(g, type, x->shape, value),
                           define(g, TYPE_F32, peak->shape,
                                  FORMULA(g, "largest * step", largest, 1.0 / (double)limit))};
}

// A matrix's halves are pinned at once, or a routine would take them for its own result.
static struct tensor *as_halves(struct graph *g, enum product_use use, struct tensor *x) {
    return use == FOR_MATRIX && x->type != TYPE_F16
               ? define_pinned(g, TYPE_F16, x->shape, element(g, x))
               : converted(g, x, TYPE_F16);
}

// A `limit` of 0 means FP16. Several products often share a side, as attention's three do.
static void round_side(struct graph *g, enum product_use use, struct factor *side, unsigned axes,
                       int64_t limit) {
    struct tensor *x = side->values;
    const struct rounding *last = x->rounding;
    if (last && last->axes == axes && last->limit == limit && last->use == use) {
        *side = last->result;
        return;
    }
    *side = limit ? scaled_to(g, x, axes, limit) : (struct factor){as_halves(g, use, x), NULL};
    if (use == FOR_MATRIX)
        side->values = pinned(g, side->values);
    struct rounding *kept = NEW(g, struct rounding, 1);
    *kept = (struct rounding){axes, limit, use, *side};
    x->rounding = kept;
}

// Seven bits and a sign for a whole image are too few for networks such as MobileNet.
static int64_t activation_limit(struct graph *g, enum product_use use, const struct tensor *x) {
    if (g->request->precision == GRAPH_MIXED && (use != FOR_CONVOLUTION || !x->is_non_negative))
        return INT16_MAX;
    return x->is_non_negative ? UINT8_MAX : INT8_MAX;
}

// The limits are lowered until no sum of `depth` products can overflow 32 bits.
static void round_to_integers(struct graph *g, enum product_use use, struct factor *left,
                              unsigned left_axes, struct factor *right, unsigned right_axes,
                              int64_t depth) {
    int64_t room = INT32_MAX / greatest_of(depth, 1), right_limit = UINT8_MAX;
    if (has_own_integers(right->values, right_axes)) {
        take_own_integers(g, right);
    } else {
        right_limit =
            right->values->is_constant ? INT8_MAX : activation_limit(g, use, right->values);
        right_limit = least_of(right_limit, (int64_t)sqrt((double)room));
        round_side(g, use, right, right_axes, right_limit);
    }
    REQUIRE(g, room / right_limit >= 63, "its sums are too long for integers; use --precision f16");
    round_side(g, use, left, left_axes,
               least_of(activation_limit(g, use, left->values), room / right_limit));
}

void round_factors(struct graph *g, enum product_use use, struct factor *left, unsigned left_axes,
                   struct factor *right, unsigned right_axes, int64_t depth) {
    enum graph_precision precision = g->request->precision;
    g->layer->has_product = true;
    if (!is_real_type(left->values->type) ||
        (left->values->is_constant && right->values->is_constant))
        return;
    if (has_own_integers(left->values, left_axes) && has_own_integers(right->values, right_axes)) {
        take_own_integers(g, left);
        take_own_integers(g, right);
    } else if (multiplies_halves(g)) {
        round_side(g, use, left, left_axes, 0);
        round_side(g, use, right, right_axes, 0);
    } else if (precision != GRAPH_F32) {
        round_to_integers(g, use, left, left_axes, right, right_axes, depth);
    }
}

struct expr *dequantised(struct graph *g, struct expr *sum, struct expr *left, struct expr *right) {
    return expr_intern(g, (struct expr){.op = OP_DEQUANTISE,
                                        .kind = KIND_REAL,
                                        .count = 3,
                                        .arguments = {sum, left, right}});
}

static bool is_narrow(enum type type) {
    return type == TYPE_U8 || type == TYPE_I8 || type == TYPE_I16;
}

bool suit_mac_units(const struct tensor *left, const struct tensor *right) {
    return (is_narrow(left->type) && is_narrow(right->type)) ||
           (left->type == TYPE_F16 && right->type == TYPE_F16);
}

struct expr *on_mac_units(struct graph *g, struct expr *sum) {
    return expr_intern(
        g, (struct expr){.op = OP_DOT, .kind = sum->kind, .count = 1, .arguments = {sum}});
}
