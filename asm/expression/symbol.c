#include "asm/expression/symbol.h"

#include "isa/elf/object.h"

struct asm_symbol *asm_symbol_new(struct asm_session *session, struct asm_name *name) {
    struct asm_symbol *symbol = isa_arena_take(&session->pool, &session->arena, sizeof *symbol);
    *symbol = (struct asm_symbol){.name = name};
    return symbol;
}

static bool is_same(const struct asm_symbol *symbol) {
    return symbol && symbol->state == ASM_SYMBOL_SAME;
}

// Follows a chain of equal symbols to its end, halving it on the way so that long ones stay cheap.
static bool follow(struct asm_term *term, epu_error *error) {
    while (is_same(term->symbol)) {
        struct asm_term *step = &term->symbol->term;
        int64_t sum;
        if (is_same(step->symbol) &&
            !__builtin_add_overflow(step->number, step->symbol->term.number, &sum))
            *step = (struct asm_term){step->symbol->term.symbol, sum};
        if (!asm_operate(ASM_ADD, term->number, step->number, &term->number, error))
            return false;
        term->symbol = step->symbol;
    }
    return true;
}

bool asm_equate(struct asm_symbol *symbol, struct asm_term term) {
    struct asm_term end = term;
    if (!follow(&end, NULL) || end.symbol == symbol)
        return false;
    symbol->state = ASM_SYMBOL_SAME;
    symbol->term = term;
    return true;
}

static bool is_placed(struct asm_term term) {
    return term.symbol && term.symbol->state == ASM_SYMBOL_PLACED;
}

static bool has_distance(struct asm_term a, struct asm_term b, enum asm_urgency urgency) {
    return is_placed(a) && is_placed(b) && a.symbol->section == b.symbol->section &&
           (urgency != ASM_KEEP_DISTANCES || a.symbol->section == ISA_SECTION_TEXT);
}

// Whether the result is a term by itself. If so, `*ok` tells whether the arithmetic succeeded.
static bool fold(enum asm_operator operation, struct asm_term a, struct asm_term b,
                 enum asm_urgency urgency, struct asm_term *result, bool *ok, epu_error *error) {
    bool is_difference =
        operation == ASM_SUBTRACT || (operation >= ASM_LESS && operation <= ASM_NOT_EQUAL);
    if (is_difference && has_distance(a, b, urgency)) {
        *result = (struct asm_term){0};
        *ok = asm_operate(ASM_ADD, a.number, a.symbol->term.number, &a.number, error) &&
              asm_operate(ASM_ADD, b.number, b.symbol->term.number, &b.number, error) &&
              asm_operate(operation, a.number, b.number, &result->number, error);
        return true;
    }
    bool linear = operation == ASM_ADD ? !a.symbol || !b.symbol
                                       : !b.symbol && (!a.symbol || operation == ASM_SUBTRACT);
    if (linear) {
        result->symbol = a.symbol ? a.symbol : b.symbol;
        *ok = asm_operate(operation, a.number, b.number, &result->number, error);
    }
    return linear;
}

static uint32_t weight(struct asm_term term) {
    return term.symbol && term.symbol->state == ASM_SYMBOL_OPERATION ? term.symbol->size : 0;
}

static bool too_large(epu_error *error) {
    return isa_fail(error, "this value waits on more than the limit of %d operations",
                    ASM_MAX_EXPRESSION_DEPTH);
}

bool asm_combine(struct asm_session *session, enum asm_operator operation, struct asm_term a,
                 struct asm_term b, struct asm_term *result, epu_error *error) {
    bool ok = false;
    if (fold(operation, a, b, ASM_KEEP_DISTANCES, result, &ok, error))
        return ok;
    struct asm_symbol *symbol = asm_symbol_new(session, NULL);
    symbol->state = ASM_SYMBOL_OPERATION;
    symbol->operation = (uint8_t)operation;
    symbol->term = a;
    symbol->second = isa_arena_take(&session->pool, &session->arena, sizeof b);
    *symbol->second = b;
    symbol->size = 1 + weight(a) + weight(b);
    *result = (struct asm_term){symbol, 0};
    return symbol->size <= ASM_MAX_EXPRESSION_DEPTH || too_large(error);
}

struct asm_term asm_size_term(struct asm_session *session, struct asm_symbol *symbol) {
    if (symbol->state == ASM_SYMBOL_PLACED && !symbol->growing)
        return (struct asm_term){NULL, symbol->size};
    struct asm_symbol *size = asm_symbol_new(session, NULL);
    size->state = ASM_SYMBOL_SIZE;
    size->term.symbol = symbol;
    return (struct asm_term){size, 0};
}

struct reduction {
    enum asm_urgency urgency;
    unsigned budget; // of operations; symbols may be shared, so a small graph can be a huge tree
    epu_error *error;
};

static bool reduce(struct reduction *reduction, struct asm_term *term);

static bool reduce_operation(struct reduction *reduction, struct asm_symbol *symbol) {
    if (symbol->visiting)
        return isa_fail(reduction->error, "this value depends on itself");
    if (!reduction->budget--)
        return too_large(reduction->error);
    symbol->visiting = true;
    bool ok = reduce(reduction, &symbol->term) && reduce(reduction, symbol->second);
    symbol->visiting = false;
    struct asm_term result;
    if (ok &&
        fold(symbol->operation, symbol->term, *symbol->second, reduction->urgency, &result, &ok,
             reduction->error) &&
        ok) {
        symbol->state = ASM_SYMBOL_SAME;
        symbol->term = result;
    }
    return ok;
}

static bool reduce_size(struct reduction *reduction, struct asm_symbol *symbol) {
    if (symbol->visiting || !reduction->budget--)
        return isa_fail(reduction->error, "this value depends on itself");
    symbol->visiting = true;
    bool ok = reduce(reduction, &symbol->term);
    symbol->visiting = false;
    struct asm_symbol *measured = symbol->term.symbol;
    if (!ok)
        return false;
    if (!measured || symbol->term.number || measured->state > ASM_SYMBOL_PLACED)
        return isa_fail(reduction->error, "sizeof needs a buffer, data label, struct or type");
    if (measured->state == ASM_SYMBOL_PLACED &&
        (!measured->growing || reduction->urgency == ASM_NEEDED_NOW)) {
        measured->growing = false;
        symbol->state = ASM_SYMBOL_SAME;
        symbol->term = (struct asm_term){NULL, measured->size};
    }
    return true;
}

static void settle_outward(struct asm_symbol *symbol) {
    struct asm_symbol *outer = symbol->hidden;
    while (outer && outer->state == ASM_SYMBOL_FORWARD)
        outer = outer->hidden;
    if (outer)
        asm_equate(symbol, (struct asm_term){outer, 0});
}

static bool reduce(struct reduction *reduction, struct asm_term *term) {
    do {
        if (!follow(term, reduction->error))
            return false;
        struct asm_symbol *symbol = term->symbol;
        if (!symbol)
            return true;
        if (symbol->state == ASM_SYMBOL_OPERATION && !reduce_operation(reduction, symbol))
            return false;
        if (symbol->state == ASM_SYMBOL_SIZE && !reduce_size(reduction, symbol))
            return false;
        if (symbol->state == ASM_SYMBOL_FORWARD && reduction->urgency == ASM_NEEDED_NOW)
            settle_outward(symbol);
    } while (is_same(term->symbol));
    return true;
}

bool asm_reduce(struct asm_term *term, enum asm_urgency urgency, epu_error *error) {
    return reduce(&(struct reduction){urgency, ASM_MAX_EXPRESSION_DEPTH, error}, term);
}

const struct asm_symbol *asm_unknown_in(struct asm_term term) {
    const struct asm_symbol *symbol = term.symbol;
    if (!symbol || symbol->state <= ASM_SYMBOL_PLACED)
        return symbol;
    const struct asm_symbol *first = asm_unknown_in(symbol->term);
    if (symbol->state == ASM_SYMBOL_SIZE || (first && first->state == ASM_SYMBOL_FORWARD))
        return first;
    const struct asm_symbol *second = asm_unknown_in(*symbol->second);
    return second && (!first || second->state == ASM_SYMBOL_FORWARD) ? second : first;
}
