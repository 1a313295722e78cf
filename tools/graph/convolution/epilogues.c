// Gives a convolution the stages that follow it, for as long as its routine can do them: a scale
// and a shift for each channel, a residual, a gate, a clamp, rounding to a byte, and a max pool.
//
// The call takes the place of the last of them, so whatever they read is ready. The convolutions
// with the longest sums choose first, since those leave the ALUs the most time.
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/plan/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A stage's expression, on its way into a copy of the epilogue.
struct peeling {
    struct graph *g;
    struct tensor *x;
    struct epilogue epilogue;
    int64_t filters;
    const struct expr *residual; // its load, if this stage adds it
};

// Whether a stage is all that defines its target, which has that shape and may lie in any order.
static bool is_plain_stage(const struct stage *stage, struct shape shape) {
    const struct tensor *x = stage->target;
    return x && !x->is_pinned && !x->view && x->stages.count == 1 && !stage->scatters &&
           shapes_equal(stage->domain, shape) && shapes_equal(x->shape, shape);
}

static bool is_clamped(const struct epilogue *epilogue) {
    return epilogue->least > -INFINITY || epilogue->greatest < INFINITY;
}

static float number_of(const struct expr *x) {
    return x->kind == KIND_REAL ? x->value.real : (float)x->value.integer;
}

static bool depends_on(const struct expr *x, const struct tensor *source, int depth) {
    for (int i = 0; x->op != OP_LOAD && depth > 0 && i < x->count; i++)
        if (depends_on(x->arguments[i], source, depth - 1))
            return true;
    return x->op == OP_LOAD && x->tensor == source;
}

static float apply(enum op op, float a, float b) {
    return op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : op == OP_MULTIPLY ? a * b : a / b;
}

// After a clamp or a rounding, only what commutes with it will do.
static bool take_affine(struct peeling *peeling, enum op op, struct expr *operand) {
    struct graph *g = peeling->g;
    struct epilogue *epilogue = &peeling->epilogue;
    bool scales = op == OP_MULTIPLY || op == OP_DIVIDE;
    if (epilogue->residual || epilogue->gate || (epilogue->rounds && scales) ||
        operand->variables & ~(UINT64_C(1) << (VARIABLE_AXIS + 1)))
        return false;
    if (is_clamped(epilogue)) {
        if (operand->op != OP_CONSTANT || !isfinite(number_of(operand)) ||
            (scales && number_of(operand) <= 0))
            return false;
        epilogue->least = apply(op, epilogue->least, number_of(operand));
        epilogue->greatest = apply(op, epilogue->greatest, number_of(operand));
    }
    if (epilogue->rounds && operand->op != OP_CONSTANT)
        return false;
    epilogue->is_odd ^= epilogue->rounds && operand->value.integer % 2;
    const float *values = fold(g, define_pinned(g, TYPE_F32, SHAPE(1, peeling->filters), operand));
    float *scale = NEW(g, float, (size_t)peeling->filters),
          *bias = NEW(g, float, (size_t)peeling->filters);
    bool is_finite = true;
    for (int64_t i = 0; i < peeling->filters; i++) {
        scale[i] = scales ? apply(op, epilogue->scale[i], values[i]) : epilogue->scale[i];
        bias[i] = apply(op, epilogue->bias[i], values[i]);
        is_finite &= isfinite(scale[i]) && isfinite(bias[i]);
    }
    epilogue->scale = scale;
    epilogue->bias = bias;
    return is_finite;
}

static bool take_clamp(struct epilogue *epilogue, enum op op, const struct expr *operand) {
    if (operand->op != OP_CONSTANT || epilogue->adds_last || isnan(number_of(operand)))
        return false;
    float (*limit)(float, float) = op == OP_MAX ? fmaxf : fminf;
    epilogue->least = limit(epilogue->least, number_of(operand));
    epilogue->greatest = limit(epilogue->greatest, number_of(operand));
    return true;
}

static bool take_residual(struct peeling *peeling, const struct expr *operand) {
    struct epilogue *epilogue = &peeling->epilogue;
    if (epilogue->residual || epilogue->rounds || operand->tensor == peeling->x ||
        !can_read_as_image(peeling->g, operand, peeling->x))
        return false;
    peeling->residual = operand;
    epilogue->residual = operand->tensor;
    epilogue->adds_last = epilogue->gate || is_clamped(epilogue);
    return true;
}

static bool take_rounding(struct epilogue *epilogue) {
    epilogue->least = rintf(epilogue->least);
    epilogue->greatest = rintf(epilogue->greatest);
    epilogue->rounds = true;
    return !epilogue->residual && !epilogue->gate;
}

static bool peel(struct peeling *peeling, const struct expr *x, int depth) {
    if (x->op == OP_LOAD || depth == 0)
        return loaded_in_place(peeling->g, x, peeling->x->shape) == peeling->x;
    if (x->op == OP_NEAREST)
        return peel(peeling, x->arguments[0], depth - 1) && take_rounding(&peeling->epilogue);
    if (x->op < OP_ADD || x->op > OP_MAX || x->op == OP_REMAINDER || x->op == OP_POWER)
        return false;
    bool swaps = x->op != OP_SUBTRACT && x->op != OP_DIVIDE &&
                 !depends_on(x->arguments[0], peeling->x, depth);
    struct expr *operand = x->arguments[!swaps];
    if (!peel(peeling, x->arguments[swaps], depth - 1))
        return false;
    if (operand->is_varying)
        return x->op == OP_ADD && take_residual(peeling, operand);
    return x->op == OP_MIN || x->op == OP_MAX ? take_clamp(&peeling->epilogue, x->op, operand)
                                              : take_affine(peeling, x->op, operand);
}

// Keeps the epilogue if the machine has room for it.
static bool adopt(struct graph *g, struct convolution *conv, struct epilogue epilogue) {
    struct convolution changed = *conv;
    changed.epilogue = epilogue;
    if (!arrange(g, &changed))
        return false;
    *conv = changed;
    return true;
}

static void take_over(struct graph *g, struct convolution *conv, struct stage *stage) {
    struct stage *own = conv->stage;
    struct tensor *x = stage->target;
    if (stage->layer != own->layer && strlen(own->layer->fused) < MAX_FUSED_TEXT)
        own->layer->fused = graph_text(g, "%s+%s", own->layer->fused, stage->layer->type);
    g->stages.items[own->position] = stage;
    g->stages.items[stage->position] = own;
    size_t position = stage->position;
    // What is left is a stage that nothing reads.
    *stage = (struct stage){.layer = stage->layer,
                            .target = new_tensor(g, TYPE_F32, (struct shape){0}),
                            .value = expr_real(g, 0),
                            .position = own->position};
    own->position = position;
    own->call->outputs.items[CALL_RESULT] = x;
    own->call->inputs.items[CALL_RESIDUAL] = conv->epilogue.residual;
    x->stages.items[0] = own;
    x->is_pinned = true;
    x->inner_axis = 1;
}

static bool is_byte(enum type type) {
    return type == TYPE_U8 || type == TYPE_I8;
}

static bool absorb_formula(struct graph *g, struct convolution *conv, struct tensor *x,
                           struct stage *stage) {
    enum { DEEPEST = 10 };
    struct peeling peeling = {g, x, conv->epilogue, conv->filters, NULL};
    if (x->type != TYPE_F32 || !is_plain_stage(stage, x->shape) ||
        !peel(&peeling, stage->value, DEEPEST))
        return false;
    enum type type = stage->target->type;
    if ((peeling.epilogue.rounds ? !is_byte(type) : type != TYPE_F32) ||
        !adopt(g, conv, peeling.epilogue))
        return false;
    if (peeling.residual)
        read_as_image(g, peeling.residual, x);
    return true;
}

static bool suits_pool(struct window_axis axis) {
    return axis.dilation == 1 && axis.before < axis.kernel &&
           (axis.output - 1) * axis.stride - axis.before < axis.input;
}

// The routine compares integers, which is right for floats that are not negative.
static bool absorb_pool(struct graph *g, struct convolution *conv, const struct tensor *x,
                        const struct stage *stage) {
    struct epilogue epilogue = conv->epilogue;
    if (!stage->target || !is_plain_stage(stage, stage->target->shape) ||
        stage->target->pooled != x || epilogue.residual || (epilogue.least < 0 && !epilogue.rounds))
        return false;
    epilogue.pool = stage->target->pool;
    return suits_pool(window_axis_of(epilogue.pool, false)) &&
           suits_pool(window_axis_of(epilogue.pool, true)) && adopt(g, conv, epilogue);
}

static bool absorb_gate(struct graph *g, struct convolution *conv, struct tensor *x) {
    struct epilogue epilogue = conv->epilogue;
    if (epilogue.gate || is_clamped(&epilogue) || epilogue.adds_last)
        return false;
    struct stage *stages[MOST_MEMBERS + 1] = {0};
    epilogue.gate = gate_in_place(g, x, stages);
    if (!epilogue.gate || !adopt(g, conv, epilogue))
        return false;
    for (struct stage **stage = stages; *stage; stage++)
        take_over(g, conv, *stage);
    return true;
}

static bool absorb_next(struct graph *g, struct convolution *conv) {
    struct tensor *x = conv->stage->call->outputs.items[CALL_RESULT];
    struct stage *reader = x->readers.count == 1 ? x->readers.items[0] : NULL;
    g->layer = conv->stage->layer;
    if (conv->epilogue.pool)
        return false;
    if (!reader || !(absorb_pool(g, conv, x, reader) || absorb_formula(g, conv, x, reader)))
        return absorb_gate(g, conv, x);
    take_over(g, conv, reader);
    return true;
}

// Lowering gave each convolution a copy of its image, which most do not need.
static void skip_copy(struct graph *g, struct tensor **image) {
    struct expr *value = (*image)->stages.items[0]->value;
    if (value && can_read_as_image(g, value, *image))
        *image = read_as_image(g, value, *image);
}

static int by_length_of_sums(const void *left, const void *right) {
    const struct convolution *a = *(struct convolution *const *)left,
                             *b = *(struct convolution *const *)right;
    int64_t first = shape_elements(a->weights->shape) / a->filters,
            second = shape_elements(b->weights->shape) / b->filters;
    if (first != second)
        return first < second ? -1 : 1;
    return (a->stage->position > b->stage->position) - (a->stage->position < b->stage->position);
}

void absorb_epilogues(struct graph *g) {
    ISA_VECTOR(struct convolution *) all = {0};
    ISA_EACH (stage, &g->stages)
        if (convolution_of(*stage))
            isa_push(g->pool, &all, convolution_of(*stage));
    if (!all.count)
        return;
    ISA_EACH (conv, &all)
        if (!(*conv)->is_planar)
            skip_copy(g, &(*conv)->stage->call->inputs.items[CALL_IMAGE]);
    qsort((void *)all.items, all.count, sizeof(struct convolution *), by_length_of_sums);
    tensor_list read = find_readers(g);
    for (size_t i = all.count; i-- > 0;)
        while (absorb_next(g, all.items[i]))
            continue;
    g->layer = NULL;
    forget_readers(g, &read);
    ISA_EACH (conv, &all) {
        (*conv)->stage->call->inputs.items[CALL_IMAGE]->is_pinned = true;
        if ((*conv)->epilogue.residual)
            (*conv)->epilogue.residual->is_pinned = true;
    }
    isa_clear(g->pool, &all);
}
