// Looks through tensors at the expressions that fill them. Equal expressions are one object, so two
// values are the same if their pointers are.
#include "tools/graph/sequences/layers.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 16 }; // that a search follows, which bounds its time

struct stage *elementwise_stage(const struct tensor *x) {
    struct stage *stage = x->stages.count == 1 ? x->stages.items[0] : NULL;
    if (!stage || stage->call || stage->scatters || x->is_constant || x->meaning ||
        !shapes_equal(stage->domain, x->shape))
        return NULL;
    return stage->value->reduces || stage->value->has_dot ? NULL : stage;
}

struct index index_of(const struct expr *load) {
    struct index index = {0};
    memcpy(index.at, load->arguments, (size_t)load->count * sizeof(struct expr *));
    return index;
}

static struct expr *opened_once(struct graph *g, struct expr *x) {
    struct stage *stage = x->op == OP_LOAD ? elementwise_stage(x->tensor) : NULL;
    if (!stage)
        return x;
    struct index index = index_of(x);
    return expr_substitute(g, stage->value, VARIABLE_AXIS, &index);
}

struct expr *original(struct graph *g, struct expr *x) {
    for (int step = 0; step < MOST_STEPS && x->op == OP_LOAD; step++) {
        const struct stage *stage = elementwise_stage(x->tensor);
        if (!stage || stage->value->op != OP_LOAD || stage->value->tensor->type != x->tensor->type)
            break;
        x = opened_once(g, x);
    }
    return x;
}

struct expr *opened(struct graph *g, struct expr *x) {
    x = original(g, x);
    bool is_exact =
        x->op == OP_LOAD && (x->tensor->type == TYPE_F32 || x->tensor->type == TYPE_BOOL);
    return is_exact ? opened_once(g, x) : x;
}

const struct meaning *meaning_of(const struct expr *x, unsigned kind) {
    const struct meaning *meaning = x->op == OP_LOAD ? x->tensor->meaning : NULL;
    return meaning && meaning->kind == kind && x->tensor->type == TYPE_F32 ? meaning : NULL;
}

bool is_number(const struct expr *x) {
    return x->op == OP_CONSTANT && x->kind == KIND_REAL;
}

static bool is_positive_number(const struct expr *x) {
    return is_number(x) && isnormal(x->value.real) && x->value.real > 0;
}

struct expr *without_factors(struct graph *g, struct expr *x, double *factor) {
    for (int step = 0; step < MOST_STEPS; step++) {
        struct expr *value = opened(g, x), *a = value->arguments[0], *b = value->arguments[1];
        if (value->op == OP_MULTIPLY && is_positive_number(a)) {
            *factor *= a->value.real;
            x = b;
        } else if ((value->op == OP_MULTIPLY || value->op == OP_DIVIDE) && is_positive_number(b)) {
            *factor *= value->op == OP_MULTIPLY ? b->value.real : 1 / (double)b->value.real;
            x = a;
        } else {
            break;
        }
    }
    return original(g, x);
}

bool is_call_of(const struct expr *x, const char *function) {
    return x->op == OP_MATH && strcmp(math_functions[x->value.integer].name, function) == 0;
}

struct expr *without_powers(struct graph *g, struct expr *x, double *power) {
    for (int step = 0; step < MOST_STEPS; step++) {
        struct expr *value = opened(g, x), *a = value->arguments[0], *b = value->arguments[1];
        if (is_call_of(value, "sqrt")) {
            *power /= 2;
            x = a;
        } else if (value->op == OP_DIVIDE && is_number(a) && a->value.real == 1) {
            *power = -*power;
            x = b;
        } else if (value->op == OP_POWER && is_number(b) && fabsf(b->value.real) <= 1) {
            *power *= b->value.real;
            x = a;
        } else {
            break;
        }
    }
    return x;
}

struct expr *element_at(struct graph *g, struct tensor *x, struct expr *offset) {
    return load(g, x, split_count(g, offset, x->shape, x->shape.rank - 1));
}

struct expr *as_matrix(struct graph *g, struct tensor *x, struct shape shape) {
    struct index axes = axes_of(g, shape);
    return original(
        g, element_at(g, x, FORMULA(g, "row * depth + k", axes.at[0], shape.size[1], axes.at[1])));
}

struct index index_at(struct graph *g, const struct tensor *x, struct expr *offset) {
    return split_count(g, offset, x->shape, x->inner_axis);
}

struct expr *offset_of(struct graph *g, const struct expr *load) {
    const struct tensor *x = load->tensor;
    struct expr *offset = expr_integer(g, 0);
    for (int position = 0; position < load->count; position++) {
        int axis = axis_at(position, load->count, x->inner_axis);
        offset =
            FORMULA(g, "offset * size + at", offset, x->shape.size[axis], load->arguments[axis]);
    }
    return offset;
}

bool is_row_major(const struct tensor *x) {
    return x->inner_axis == x->shape.rank - 1;
}

bool find_strides(struct graph *g, struct expr *x, struct shape shape, struct strided *found) {
    if (x->op != OP_LOAD)
        return false;
    struct linear offset = linear_of(offset_of(g, x));
    *found = (struct strided){x->tensor, offset.constant, {.rank = shape.rank}};
    for (int i = 0; i < offset.count; i++) {
        struct term term = offset.terms[i];
        if (term.atom->op != OP_VARIABLE || term.factor < 0)
            return false;
        found->steps.size[term.atom->value.integer - VARIABLE_AXIS] = term.factor;
    }
    return !offset.is_too_long;
}

struct strided as_rows(struct graph *g, struct expr *x, struct shape shape) {
    struct strided rows;
    int last = shape.rank - 1;
    x = original(g, x);
    if (!find_strides(g, x, shape, &rows) || rows.tensor->type != TYPE_F32 ||
        (shape.size[last] > 1 && rows.steps.size[last] != 1)) {
        rows = (struct strided){define_pinned(g, TYPE_F32, shape, x), 0, {.rank = shape.rank}};
        for (int64_t axis = last, step = 1; axis >= 0; step *= shape.size[axis--])
            rows.steps.size[axis] = shape.size[axis] > 1 ? step : 0;
    }
    rows.tensor->is_pinned = true;
    return rows;
}
