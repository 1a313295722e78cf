// Keeps one copy of each expression, and works out what is known of its value.
#include "tools/graph/ir/ir.h"

#include <string.h>

enum { MAX_EXPRESSIONS = 1 << 22, MAX_COUNTED_SIZE = 1 << 20 };

struct range {
    int64_t least, greatest;
};

static const struct range any_int = {INT32_MIN, INT32_MAX};

static struct range range_of(const struct expr *x) {
    return (struct range){x->least, x->greatest};
}

static struct range product_range(struct range a, struct range b) {
    int64_t p = a.least * b.least, q = a.least * b.greatest;
    int64_t r = a.greatest * b.least, s = a.greatest * b.greatest;
    return (struct range){least_of(least_of(p, q), least_of(r, s)),
                          greatest_of(greatest_of(p, q), greatest_of(r, s))};
}

static struct range binary_range(enum op op, struct range a, struct range b) {
    bool is_natural = a.least >= 0 && b.least >= 0;
    switch (op) {
    case OP_ADD:
        return (struct range){a.least + b.least, a.greatest + b.greatest};
    case OP_SUBTRACT:
        return (struct range){a.least - b.greatest, a.greatest - b.least};
    case OP_MULTIPLY:
        return product_range(a, b);
    case OP_DIVIDE:
        return b.least > 0 && b.least == b.greatest
                   ? (struct range){a.least / b.least, a.greatest / b.least}
                   : any_int;
    case OP_REMAINDER:
        return b.least > 0 ? (struct range){is_natural ? 0 : 1 - b.greatest, b.greatest - 1}
                           : any_int;
    case OP_MIN:
        return (struct range){least_of(a.least, b.least), least_of(a.greatest, b.greatest)};
    case OP_MAX:
        return (struct range){greatest_of(a.least, b.least), greatest_of(a.greatest, b.greatest)};
    case OP_AND:
        return b.least >= 0 ? (struct range){0, b.greatest} : any_int;
    case OP_OR:
    case OP_XOR:
        return is_natural && a.greatest <= 1 && b.greatest <= 1 ? (struct range){0, 1} : any_int;
    default:
        return any_int;
    }
}

static struct range integer_range(const struct expr *x) {
    struct expr *const *of = x->arguments;
    switch (x->op) {
    case OP_CONSTANT:
        return (struct range){x->value.integer, x->value.integer};
    case OP_VARIABLE:
        return range_of(x);
    case OP_LOAD:
    case OP_FETCH:
        return (struct range){type_facts(x->tensor->type)->least,
                              type_facts(x->tensor->type)->greatest};
    case OP_QUANTISE:
        return (struct range){of[0]->least >= 0 ? 0 : -x->value.integer, x->value.integer};
    case OP_CHECK:
        return range_of(of[0]);
    case OP_SELECT:
        return (struct range){least_of(of[1]->least, of[2]->least),
                              greatest_of(of[1]->greatest, of[2]->greatest)};
    case OP_REDUCE:
        return x->value.integer == OP_MIN || x->value.integer == OP_MAX ? range_of(of[1]) : any_int;
    case OP_ADD ... OP_XOR:
        return binary_range(x->op, range_of(of[0]), range_of(of[1]));
    case OP_EQUAL ... OP_AT_MOST:
        return (struct range){0, 1};
    default:
        return any_int;
    }
}

static bool is_non_negative(const struct expr *x) {
    struct expr *const *of = x->arguments;
    switch (x->op) {
    case OP_CONSTANT:
        return x->value.real >= 0;
    case OP_LOAD:
    case OP_FETCH:
        return x->tensor->is_non_negative;
    case OP_ABS:
        return true;
    case OP_HALF:
        return of[0]->least >= 0;
    case OP_REDUCE:
        return of[1]->least >= 0;
    case OP_SELECT:
        return of[1]->least >= 0 && of[2]->least >= 0;
    case OP_MAX:
        return of[0]->least >= 0 || of[1]->least >= 0;
    case OP_ADD:
    case OP_MULTIPLY:
    case OP_MIN:
        return of[0]->least >= 0 && of[1]->least >= 0;
    default:
        return false;
    }
}

static void derive_facts(struct expr *x) {
    struct range range = x->kind == KIND_INT ? integer_range(x) : any_int;
    if (range.least < INT32_MIN || range.greatest > INT32_MAX)
        range = any_int;
    x->least = x->kind == KIND_REAL && is_non_negative(x) ? 0 : range.least;
    x->greatest = range.greatest;
    x->size = 1;
    x->reduces = x->op == OP_REDUCE;
    x->has_dot = x->op == OP_DOT;
    x->is_varying = x->op == OP_LOAD && !x->tensor->is_constant;
    for (int i = 0; i < x->count; i++) {
        const struct expr *argument = x->arguments[i];
        x->size = (int)least_of(x->size + argument->size, MAX_COUNTED_SIZE);
        x->reduces |= argument->reduces;
        x->has_dot |= argument->has_dot;
        x->is_varying |= argument->is_varying;
    }
}

static bool are_alike(const struct expr *a, const struct expr *b) {
    return a->op == b->op && a->kind == b->kind && a->value.integer == b->value.integer &&
           a->tensor == b->tensor && a->text == b->text && a->count == b->count &&
           a->variables == b->variables && (a->op != OP_VARIABLE || a->greatest == b->greatest) &&
           memcmp(a->arguments, b->arguments, (size_t)a->count * sizeof(struct expr *)) == 0;
}

static struct expr **bucket_of(struct graph *g, const struct expr *x) {
    const uint64_t mixer = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)x->value.integer * mixer + (uintptr_t)x->tensor) * mixer + x->op;
    hash += x->op == OP_VARIABLE ? (uint64_t)x->greatest << 8 : 0;
    for (int i = 0; i < x->count; i++)
        hash = hash * mixer + x->arguments[i]->id;
    return &g->buckets.items[(hash * mixer >> 32) % g->buckets.count];
}

static void grow_buckets(struct graph *g) {
    expr_list old = g->buckets;
    size_t count = old.count * 4 + 1024;
    g->buckets = (expr_list){isa_pool_array(g->pool, struct expr *, count), count, count};
    ISA_EACH (bucket, &old)
        for (struct expr *x = *bucket, *next; x; x = next) {
            next = x->next_alike;
            x->next_alike = *bucket_of(g, x);
            *bucket_of(g, x) = x;
        }
    isa_clear(g->pool, &old);
}

struct expr *expr_intern(struct graph *g, struct expr form) {
    if (g->expr_count >= g->buckets.count)
        grow_buckets(g);
    for (int i = 0; i < form.count; i++)
        form.variables |= form.arguments[i]->variables;
    struct expr **bucket = bucket_of(g, &form);
    for (struct expr *x = *bucket; x; x = x->next_alike)
        if (are_alike(x, &form))
            return x;
    REQUIRE(g, g->expr_count < MAX_EXPRESSIONS,
            "the graph needs more than %d scalar operations, which is the limit", MAX_EXPRESSIONS);
    derive_facts(&form);
    form.id = g->expr_count++;
    form.visit = 0;
    form.next_alike = *bucket;
    *bucket = NEW(g, struct expr, 1);
    **bucket = form;
    return *bucket;
}
