// Takes addresses apart into sums.
#include "tools/cc/passes/passes.h"

enum { DEEPEST = 10, LONGEST_CHAIN = 24 };

static bool is_affine_within(const struct inst *value, unsigned depth) {
    if (!value->varying || value->op == OP_REGISTER)
        return true;
    if (value->op != OP_ARITHMETIC || !depth--)
        return false;
    const struct inst *a = value->args[0], *b = value->args[value->arg_count > 1];
    bool is_linear = IS(value, add) || IS(value, sub) || IS(value, neg) || IS(value, not ) ||
                     (IS(value, shl) && !b->varying) ||
                     (IS(value, mul) && !(a->varying && b->varying));
    return is_linear && is_affine_within(a, depth) && (a == b || is_affine_within(b, depth));
}

bool is_affine(const struct inst *value) {
    return is_affine_within(value, DEEPEST);
}

static struct affine apply(struct function *f, enum isa_function function, struct affine a,
                           struct affine b) {
    return (struct affine){arithmetic(f, function, a.base, b.base, NULL),
                           arithmetic(f, function, a.per_pe, b.per_pe, NULL),
                           arithmetic(f, function, a.per_row, b.per_row, NULL),
                           arithmetic(f, function, a.per_column, b.per_column, NULL)};
}

static struct affine all(struct inst *value) {
    return (struct affine){value, value, value, value};
}

struct affine build_affine(struct function *f, struct inst *value) {
    struct inst *zero = constant(f, 0);
    if (!value->varying)
        return (struct affine){value, zero, zero, zero};
    if (value->op == OP_REGISTER)
        return (struct affine){zero, constant(f, value->number == ISA_PE),
                               constant(f, value->number == ISA_ROW),
                               constant(f, value->number == ISA_COL)};
    struct inst *a = value->args[0], *b = value->args[value->arg_count > 1];
    if (IS(value, neg) || IS(value, not ))
        return apply(f, ISA_FUNCTION_sub,
                     build_affine(f, constant(f, IS(value, not ) ? UINT32_MAX : 0)),
                     build_affine(f, a));
    if (IS(value, mul) || IS(value, shl))
        return apply(f, value->function, build_affine(f, a->varying ? a : b),
                     all(a->varying ? b : a));
    struct affine first = build_affine(f, a);
    return apply(f, value->function, first, build_affine(f, b));
}

static void add_term(struct sum *sum, struct inst *value, uint32_t factor) {
    unsigned at = 0;
    while (at < sum->count && sum->terms[at].value != value)
        at++;
    sum->overflowed |= at == MOST_TERMS;
    if (sum->overflowed)
        return;
    sum->count += at == sum->count;
    sum->terms[at].value = value;
    sum->terms[at].factor += factor;
}

// It stops at a term that is already a whole number of elements.
static void add_value(struct function *f, struct sum *sum, struct inst *value, uint32_t factor,
                      uint32_t size, unsigned depth) {
    bool opens = value->op == OP_ARITHMETIC && depth &&
                 (factor == 1 || factor % size || factor == UINT32_MAX) && !value->no_wrap;
    if (value->op == OP_CONSTANT) {
        sum->number += value->number * factor;
        if (value->symbol)
            add_term(sum, address_of(f, value->symbol, 0), factor);
    } else if (opens && IS(value, add)) {
        add_value(f, sum, value->args[0], factor, size, depth - 1);
        add_value(f, sum, value->args[1], factor, size, depth - 1);
    } else if (opens && value->scales_index && is_number(value->args[1])) {
        uint32_t by = value->args[1]->number;
        add_value(f, sum, value->args[0], factor * (IS(value, mul) ? by : 1u << by % 32), size,
                  depth - 1);
    } else {
        add_term(sum, value, factor);
    }
}

struct inst *element_index(struct function *f, struct inst *address, struct inst *start,
                           uint32_t size) {
    struct sum sum = {0};
    add_value(f, &sum, address, 1, size, DEEPEST);
    add_value(f, &sum, start, UINT32_MAX, size, DEEPEST);
    uint32_t all_bits = sum.number;
    for (unsigned i = 0; i < sum.count; i++)
        all_bits |= sum.terms[i].factor;
    int shift = __builtin_ctz(size);
    if (sum.overflowed || all_bits % size)
        return OPN(f, shr, OP2(f, sub, address, start), shift);
    struct inst *index = constant(f, (uint32_t)((int32_t)sum.number >> shift));
    for (unsigned i = 0; i < sum.count; i++)
        index = OP2(f, add, index,
                    OPN(f, mul, sum.terms[i].value, (int32_t)sum.terms[i].factor >> shift));
    return index;
}

static void add_addends(struct function *f, struct sum *sum, struct inst *value, unsigned *budget) {
    if (IS(value, add) && *budget) {
        --*budget;
        add_addends(f, sum, value->args[0], budget);
        add_addends(f, sum, value->args[1], budget);
    } else {
        add_value(f, sum, value, 1, 1, 0);
    }
}

void take_addresses_apart(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            if (!inst->is_indexed)
                continue;
            struct sum *sum = inst->address = NEW(f->compiler, struct sum, 1);
            unsigned budget = LONGEST_CHAIN;
            add_addends(f, sum, OPERAND(inst, memory_operand(inst->form, SPACE_OCM)), &budget);
            for (unsigned i = 0; i < sum->count; i++)
                sum->terms[i].least = is_positive(sum->terms[i].value)
                                          ? 1u << trailing_zeros(sum->terms[i].value)
                                          : 0;
            for (unsigned i = 2; i < inst->arg_count / 2; i++)
                sum->strides[i - 2] = OPERAND(inst, i);
        }
}
