// Rotary positions: x * cos + turned(x) * sin, where `turned` swaps each element with its partner
// and negates one of the two. Exporters build it from slices and a concatenation, with the partners
// in two halves or side by side. It becomes one expression that reads the partner where it lies,
// and that takes the two products in integers.
#include "tools/graph/sequences/layers.h"

enum { VALUE_BITS = 15, FACTOR_BITS = 14, LEAST_FIELD = 32 };

struct part {
    struct expr *load, *holds; // the second: whether the index is in this part
    bool is_negated;
};

// What a stage of a concatenation stores at that index, which is moved into the stage's block.
static struct part part_at(struct graph *g, const struct stage *stage, struct index index) {
    struct part part = {.holds = expr_integer(g, 1)};
    for (int axis = 0; axis < stage->domain.rank; axis++) {
        struct expr *at = FORMULA(g, "at - start", index.at[axis], stage->at.at[axis]->least);
        if (stage->domain.size[axis] == stage->target->shape.size[axis])
            continue;
        index.at[axis] = FORMULA(g, "clamp(at, 0, last)", at, stage->domain.size[axis] - 1);
        part.holds = FORMULA(g, "holds & (at == inside)", part.holds, at, index.at[axis]);
    }
    struct expr *value = original(g, expr_substitute(g, stage->value, VARIABLE_AXIS, &index));
    part.is_negated = opened(g, value)->op == OP_NEGATE;
    part.load = part.is_negated ? original(g, opened(g, value)->arguments[0]) : value;
    return part;
}

static bool is_plain_block(const struct stage *stage) {
    return !stage->call && !stage->scatters;
}

// The bits of a load of such a concatenation, or NULL. It also gives the tensor that is turned.
static struct expr *turned_bits(struct graph *g, struct expr *x, const struct tensor **source) {
    x = original(g, x);
    if (x->op != OP_LOAD || x->tensor->type != TYPE_F32 || x->tensor->stages.count != 2)
        return NULL;
    struct stage *const *stages = x->tensor->stages.items;
    if (!is_plain_block(stages[0]) || !is_plain_block(stages[1]))
        return NULL;
    struct part first = part_at(g, stages[0], index_of(x)),
                second = part_at(g, stages[1], index_of(x));
    if (first.load->op != OP_LOAD || first.load->tensor != second.load->tensor ||
        first.is_negated == second.is_negated)
        return NULL;
    *source = first.load->tensor;
    struct index index = index_of(first.load);
    for (int axis = 0; axis < first.load->count; axis++) {
        struct expr *at = index.at[axis], *other = second.load->arguments[axis];
        index.at[axis] = at == other ? at : expr_select(g, first.holds, at, other);
    }
    return FORMULA(g, "bits(x) ^ ((is_first == negates) << 31)", load(g, first.load->tensor, index),
                   first.holds, (int)first.is_negated);
}

// Two floats, from their bits, as integers of that many bits times one scale.
struct pair {
    struct expr *integers[2], *scale;
};

static struct pair as_integers(struct graph *g, struct expr *const bits[2], int width) {
    struct expr *fields[2];
    for (int i = 0; i < 2; i++)
        fields[i] = FORMULA(g, "(x >> 23) & 255", bits[i]);
    struct expr *exponent =
        FORMULA(g, "max(max(a, b), least) - top", fields[0], fields[1], LEAST_FIELD, 126 + width);
    struct pair pair = {.scale = FORMULA(g, "from_bits((exponent + 127) << 23)", exponent)};
    for (int i = 0; i < 2; i++)
        pair.integers[i] = FORMULA(g, "nearest(from_bits(x - (min(field, exponent) << 23)))",
                                   bits[i], fields[i], exponent);
    return pair;
}

static struct expr *bits_of(struct graph *g, struct expr *x) {
    return expr_unary(g, OP_BITS, x);
}

// Cosines and sines are often made transposed, and would stay so, to be read an element at a time.
static struct expr *factor_bits(struct graph *g, struct expr *x) {
    if (x->op == OP_LOAD)
        x->tensor->is_pinned = true;
    return bits_of(g, x);
}

// The operand of the product that loads from `x`, or -1.
static int side_with(struct graph *g, const struct expr *product, const struct tensor *x) {
    for (int side = 0; side < 2; side++)
        if (original(g, product->arguments[side])->tensor == x)
            return side;
    return -1;
}

void recognise_rotary(struct graph *g, struct stage *stage) {
    if (!stage->target || stage->target->type != TYPE_F32 || !elementwise_stage(stage->target) ||
        stage->value->op != OP_ADD)
        return;
    for (int choice = 0; choice < 4; choice++) {
        struct expr *straight = opened(g, stage->value->arguments[choice / 2]);
        struct expr *across = opened(g, stage->value->arguments[1 - choice / 2]);
        if (straight->op != OP_MULTIPLY || across->op != OP_MULTIPLY)
            return;
        const struct tensor *source = NULL;
        struct expr *turned = turned_bits(g, across->arguments[choice % 2], &source);
        int side = turned ? side_with(g, straight, source) : -1;
        if (side < 0)
            continue;
        struct expr *values[] = {bits_of(g, straight->arguments[side]), turned};
        struct expr *factors[] = {factor_bits(g, straight->arguments[1 - side]),
                                  factor_bits(g, across->arguments[1 - choice % 2])};
        struct pair x = as_integers(g, values, VALUE_BITS),
                    by = as_integers(g, factors, FACTOR_BITS);
        struct expr *sum = FORMULA(g, "x * cosine + y * sine", x.integers[0], by.integers[0],
                                   x.integers[1], by.integers[1]);
        stage->value = dequantised(g, sum, x.scale, by.scale);
        g->layer->type = "RotaryEmbedding";
        return;
    }
}
