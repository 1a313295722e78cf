// Builds expressions, simplifying each as it is made.
#include "tools/graph/ir/ir.h"

static bool is_value(const struct expr *x, int value) {
    return x->op == OP_CONSTANT &&
           (x->kind == KIND_REAL ? x->value.real == (float)value : x->value.integer == value);
}

static struct expr *without_identity(struct graph *g, const struct expr *form) {
    struct expr *a = form->arguments[0], *b = form->arguments[1];
    switch (form->op) {
    case OP_ADD:
        return is_value(b, 0) ? a : is_value(a, 0) ? b : NULL;
    case OP_SUBTRACT:
        return is_value(b, 0) ? a : NULL;
    case OP_MULTIPLY:
        return is_value(b, 1) ? a : is_value(a, 1) ? b : NULL;
    case OP_DIVIDE:
        return is_value(b, 1) ? a : NULL;
    case OP_POWER:
        if (is_value(b, 2) || is_value(b, 3))
            return FORMULA(g, is_value(b, 2) ? "x * x" : "x * x * x", a);
        return is_value(b, 1) ? a : NULL;
    case OP_CHECK:
        return is_value(b, 1) ? a : NULL;
    case OP_SELECT:
        if (a->op == OP_CONSTANT)
            return form->arguments[a->value.integer ? 1 : 2];
        return b == form->arguments[2] ? b : NULL;
    default:
        return NULL;
    }
}

static struct expr *decided_by_range(struct graph *g, const struct expr *form) {
    struct expr *a = form->arguments[0], *b = form->arguments[1];
    if (form->count != 2 || a->kind != KIND_INT || b->kind != KIND_INT)
        return NULL;
    switch (form->op) {
    case OP_MIN:
        return a->greatest <= b->least ? a : b->greatest <= a->least ? b : NULL;
    case OP_MAX:
        return a->least >= b->greatest ? a : b->least >= a->greatest ? b : NULL;
    case OP_LESS:
    case OP_AT_MOST: {
        int64_t slack = form->op == OP_AT_MOST;
        bool always = a->greatest < b->least + slack, never = a->least >= b->greatest + slack;
        return always || never ? expr_integer(g, always) : NULL;
    }
    case OP_AND:
        if (a->least < 0 || a->greatest > 1 || b->least < 0 || b->greatest > 1)
            return NULL;
        return is_value(a, 1) ? b : is_value(b, 1) ? a : NULL;
    default:
        return NULL;
    }
}

static bool is_foldable(const struct expr *form) {
    for (int i = 0; i < form->count; i++)
        if (form->arguments[i]->op != OP_CONSTANT)
            return false;
    return form->op >= OP_CAST;
}

struct expr *expr_make(struct graph *g, struct expr form) {
    if (is_foldable(&form))
        return expr_number(
            g, form.kind,
            compute_number(&form, form.arguments[0]->value, form.arguments[form.count - 1]->value));
    struct expr *simpler = without_identity(g, &form);
    if (!simpler)
        simpler = decided_by_range(g, &form);
    if (!simpler && form.kind == KIND_INT)
        simpler = simplify_index(g, &form);
    return simpler ? simpler : expr_intern(g, form);
}

struct expr *expr_number(struct graph *g, enum kind kind, union number value) {
    if (kind == KIND_REAL) // the other half of the union must not tell equal numbers apart
        value.integer = (uint32_t)value.integer;
    return expr_intern(g, (struct expr){.op = OP_CONSTANT, .kind = kind, .value = value});
}

struct expr *expr_integer(struct graph *g, int64_t value) {
    return expr_number(g, value == (int32_t)value ? KIND_INT : KIND_LONG, (union number){value});
}

struct expr *expr_real(struct graph *g, double value) {
    union number number = {0};
    number.real = (float)value;
    return expr_number(g, KIND_REAL, number);
}

struct expr *expr_variable(struct graph *g, int64_t number, int64_t extent) {
    if (extent <= 1)
        return expr_integer(g, 0);
    REQUIRE(g, extent <= MAX_ELEMENTS, "a dimension would be larger than %d", MAX_ELEMENTS);
    int64_t bit = number < VARIABLE_REDUCED ? number : VARIABLE_REDUCED + number % 32;
    return expr_intern(g, (struct expr){.op = OP_VARIABLE,
                                        .value = {number},
                                        .greatest = extent - 1,
                                        .variables = UINT64_C(1) << bit});
}

struct expr *expr_reduced_variable(struct graph *g, int64_t extent) {
    return expr_variable(g, VARIABLE_REDUCED + g->reduced_count++, extent);
}

struct expr *expr_cast(struct graph *g, struct expr *x, enum kind kind) {
    if (x->kind == kind)
        return x;
    if (x->op == OP_CAST && x->kind == KIND_LONG && x->arguments[0]->kind == KIND_INT)
        return expr_cast(g, x->arguments[0], kind);
    return expr_make(g, (struct expr){.op = OP_CAST, .kind = kind, .count = 1, .arguments = {x}});
}

struct expr *expr_convert(struct graph *g, struct expr *x, enum type type) {
    const struct type_facts *facts = type_facts(type);
    if (x->kind == KIND_INT && facts->kind == KIND_INT && x->least >= facts->least &&
        x->greatest <= facts->greatest)
        return x;
    if (type == TYPE_BOOL)
        return FORMULA(g, "x != 0", x);
    x = expr_cast(g, x, facts->kind);
    if (type == TYPE_F16)
        return x->op == OP_LOAD && x->tensor->type == type ? x : expr_unary(g, OP_HALF, x);
    if (facts->bytes >= 4)
        return x;
    return FORMULA(g, "((x - least) & mask) + least", x, facts->least,
                   facts->greatest - facts->least);
}

struct expr *expr_unary(struct graph *g, enum op op, struct expr *x) {
    if (op == OP_NEAREST || op == OP_HALF)
        x = expr_cast(g, x, KIND_REAL);
    enum kind kind = op == OP_BITS || op == OP_NEAREST ? KIND_INT
                     : op == OP_FROM_BITS              ? KIND_REAL
                                                       : x->kind;
    return expr_make(g, (struct expr){.op = op, .kind = kind, .count = 1, .arguments = {x}});
}

static enum kind common_kind(const struct expr *a, const struct expr *b) {
    return a->kind > b->kind ? a->kind : b->kind;
}

struct expr *expr_binary(struct graph *g, enum op op, struct expr *a, struct expr *b) {
    enum kind kind = common_kind(a, b);
    REQUIRE(g, kind != KIND_REAL || op < OP_AND || op > OP_SHIFT_RIGHT, "it needs integers");
    a = expr_cast(g, a, kind);
    b = expr_cast(g, b, kind);
    return expr_make(g, (struct expr){.op = op,
                                      .kind = op >= OP_EQUAL ? KIND_INT : kind,
                                      .count = 2,
                                      .arguments = {a, b}});
}

struct expr *expr_select(struct graph *g, struct expr *condition, struct expr *a, struct expr *b) {
    struct expr form = {.op = OP_SELECT, .kind = common_kind(a, b), .count = 3};
    form.arguments[0] = expr_convert(g, condition, TYPE_BOOL);
    form.arguments[1] = expr_cast(g, a, form.kind);
    form.arguments[2] = expr_cast(g, b, form.kind);
    return expr_make(g, form);
}

struct expr *expr_check(struct graph *g, struct expr *x, struct expr *holds, const char *message) {
    return expr_make(
        g,
        (struct expr){
            .op = OP_CHECK, .kind = x->kind, .text = message, .count = 2, .arguments = {x, holds}});
}

struct expr *expr_reduce(struct graph *g, enum op op, struct expr *variable, struct expr *body) {
    if (variable->op != OP_VARIABLE)
        return body;
    return expr_intern(g, (struct expr){.op = OP_REDUCE,
                                        .kind = body->kind,
                                        .value = {op},
                                        .count = 2,
                                        .arguments = {variable, body}});
}
