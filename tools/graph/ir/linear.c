// Simplifies indices. A reshape splits an offset with / and %, and the next one joins the pieces
// with * and +. Keeping sums in one form lets those cancel, which is what turns a chain of views
// back into a plain stride.
#include "tools/graph/ir/ir.h"

#include <stdlib.h>

static int64_t wrapped(int64_t value) {
    return (int32_t)value;
}

static void add_term(struct linear *sum, struct expr *atom, int64_t factor) {
    int i = 0;
    while (i < sum->count && sum->terms[i].atom != atom)
        i++;
    if (i == MAX_TERMS) {
        sum->is_too_long = true;
        return;
    }
    if (i == sum->count)
        sum->terms[sum->count++] = (struct term){atom, 0};
    sum->terms[i].factor = wrapped(sum->terms[i].factor + factor);
    if (sum->terms[i].factor == 0)
        sum->terms[i] = sum->terms[--sum->count];
}

static bool is_linear(const struct expr *x) {
    return x->op == OP_ADD || x->op == OP_SUBTRACT || x->op == OP_NEGATE ||
           (x->op == OP_MULTIPLY &&
            (x->arguments[0]->op == OP_CONSTANT || x->arguments[1]->op == OP_CONSTANT));
}

static void add_multiple(struct linear *sum, struct expr *x, int64_t factor) {
    struct expr *a = x->arguments[0], *b = x->arguments[1];
    if (sum->is_too_long)
        return;
    if (x->op == OP_CONSTANT) {
        sum->constant = wrapped(sum->constant + x->value.integer * factor);
    } else if (!is_linear(x)) {
        add_term(sum, x, factor);
    } else if (x->op == OP_NEGATE) {
        add_multiple(sum, a, -factor);
    } else if (x->op == OP_MULTIPLY) {
        bool is_first = a->op == OP_CONSTANT;
        add_multiple(sum, is_first ? b : a, wrapped(factor * (is_first ? a : b)->value.integer));
    } else {
        add_multiple(sum, a, factor);
        add_multiple(sum, b, x->op == OP_ADD ? factor : -factor);
    }
}

struct linear linear_of(struct expr *x) {
    struct linear sum = {0};
    add_multiple(&sum, x, 1);
    return sum;
}

static struct expr *plain(struct graph *g, enum op op, struct expr *a, struct expr *b) {
    return expr_intern(g, (struct expr){.op = op, .count = 2, .arguments = {a, b}});
}

static int largest_first(const void *left, const void *right) {
    const struct term *a = left, *b = right;
    if (a->factor != b->factor)
        return a->factor < b->factor ? 1 : -1;
    if (a->atom->variables != b->atom->variables)
        return a->atom->variables > b->atom->variables ? 1 : -1;
    return a->atom->id > b->atom->id ? 1 : -1;
}

static struct expr *expr_of(struct graph *g, struct linear sum) {
    qsort(sum.terms, (size_t)sum.count, sizeof *sum.terms, largest_first);
    struct expr *total = NULL;
    for (int i = 0; i < sum.count; i++) {
        struct term term = sum.terms[i];
        bool subtracts = total && term.factor < 0;
        int64_t factor = wrapped(subtracts ? -term.factor : term.factor);
        struct expr *part =
            factor == 1 ? term.atom : plain(g, OP_MULTIPLY, term.atom, expr_integer(g, factor));
        total = total ? plain(g, subtracts ? OP_SUBTRACT : OP_ADD, total, part) : part;
    }
    if (!total || sum.constant == 0)
        return total ? total : expr_integer(g, sum.constant);
    return plain(g, sum.constant < 0 ? OP_SUBTRACT : OP_ADD, total,
                 expr_integer(g, wrapped(llabs(sum.constant))));
}

static bool divides_by_constant(const struct expr *x, enum op op) {
    return x->op == op && x->arguments[1]->op == OP_CONSTANT && x->arguments[1]->least > 0 &&
           x->arguments[0]->least >= 0;
}

// Replaces one x / c * c + x % c by x.
static bool join_pieces(struct graph *g, struct linear *sum) {
    for (int i = 0; i < sum->count; i++) {
        struct term low = sum->terms[i];
        if (!divides_by_constant(low.atom, OP_REMAINDER))
            continue;
        struct expr *whole = low.atom->arguments[0], *divisor = low.atom->arguments[1];
        struct expr *quotient = expr_binary(g, OP_DIVIDE, whole, divisor);
        for (int k = 0; k < sum->count; k++) {
            struct term high = sum->terms[k];
            if (high.atom != quotient || high.factor != low.factor * divisor->least)
                continue;
            add_term(sum, low.atom, -low.factor);
            add_term(sum, high.atom, -high.factor);
            add_multiple(sum, whole, low.factor);
            return !sum->is_too_long;
        }
    }
    return false;
}

// x = high * unit + low
struct split {
    struct expr *high, *low;
};

static struct split split_at(struct graph *g, const struct linear *x, int64_t unit) {
    int64_t rest = (x->constant % unit + unit) % unit;
    struct linear high = {.constant = (x->constant - rest) / unit}, low = {.constant = rest};
    for (int i = 0; i < x->count; i++) {
        struct term term = x->terms[i];
        if (term.factor % unit == 0)
            add_term(&high, term.atom, term.factor / unit);
        else
            add_term(&low, term.atom, term.factor);
    }
    return (struct split){expr_of(g, high), expr_of(g, low)};
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static struct expr *divide_sum(struct graph *g, bool wants_quotient, struct expr *x, int64_t by) {
    struct linear sum = linear_of(x);
    if (sum.is_too_long)
        return NULL;
    struct split parts = split_at(g, &sum, by);
    if (!is_integer(parts.high, 0) && parts.low->least >= 0)
        return wants_quotient ? FORMULA(g, "high + low / by", parts.high, parts.low, by)
                              : FORMULA(g, "low % by", parts.low, by);
    for (int i = 0; i < sum.count; i++) {
        int64_t unit = common_divisor(llabs(sum.terms[i].factor), by);
        if (unit == 1 || unit == by)
            continue;
        parts = split_at(g, &sum, unit);
        if (parts.low->least >= 0 && parts.low->greatest < unit && parts.high->least >= 0)
            return wants_quotient ? FORMULA(g, "high / by", parts.high, by / unit)
                                  : FORMULA(g, "high % by * unit + low", parts.high, by / unit,
                                            unit, parts.low);
    }
    return NULL;
}

static struct expr *simplify_division(struct graph *g, enum op op, struct expr *x, int64_t by) {
    if (by == 1 || x->greatest < by)
        return (op == OP_DIVIDE) == (by == 1) ? x : expr_integer(g, 0);
    if (divides_by_constant(x, op)) {
        int64_t inner = x->arguments[1]->least;
        if (op == OP_DIVIDE)
            return FORMULA(g, "x / by", x->arguments[0], inner * by);
        if (inner % by == 0)
            return FORMULA(g, "x % by", x->arguments[0], by);
    }
    return divide_sum(g, op == OP_DIVIDE, x, by);
}

struct expr *simplify_index(struct graph *g, struct expr *form) {
    if (divides_by_constant(form, OP_DIVIDE) || divides_by_constant(form, OP_REMAINDER))
        return simplify_division(g, form->op, form->arguments[0], form->arguments[1]->least);
    if (!is_linear(form))
        return NULL;
    struct linear sum = linear_of(form);
    while (join_pieces(g, &sum))
        continue;
    return sum.is_too_long ? NULL : expr_of(g, sum);
}
