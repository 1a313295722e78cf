// Strength reduction. Every scalar instruction takes a cycle from the array, so an address such as
// base + 4 * (y * W + x) becomes a counter of its own, which costs one addition in each turn.
#include "tools/cc/passes/passes.h"

enum { MOST_COUNTERS = 14, DEEPEST = 8 };

// The number of instructions between the value and a counter of the loop, or -1 if it is not a
// fixed multiple of counters plus something fixed.
static int chain_length(const struct loop *loop, const struct inst *value, unsigned depth) {
    struct counter counter;
    if (value->varying || value->boolean)
        return -1;
    if (is_invariant(loop, value) || read_counter(loop, value, &counter))
        return 0;
    if (value->op != OP_ARITHMETIC || value->arg_count != 2 || !depth--)
        return -1;
    const struct inst *a = value->args[0], *b = value->args[1];
    if (!IS(value, add) && !IS(value, sub) && !(IS(value, shl) && is_invariant(loop, b)) &&
        !(IS(value, mul) && (is_invariant(loop, a) || is_invariant(loop, b))))
        return -1;
    int first = chain_length(loop, a, depth),
        second = first < 0 ? -1 : chain_length(loop, b, depth);
    return second < 0 ? -1 : first + second + 1;
}

// Builds its value in the first turn, and its growth in each.
static struct counter as_counter(struct function *f, const struct loop *loop, struct inst *value) {
    struct counter counter = {value, constant(f, 0), NULL};
    if (is_invariant(loop, value) || read_counter(loop, value, &counter))
        return counter;
    struct counter a = as_counter(f, loop, value->args[0]), b = as_counter(f, loop, value->args[1]);
    counter.start = arithmetic(f, value->function, a.start, b.start, NULL);
    counter.step =
        IS(value, add) || IS(value, sub)     ? arithmetic(f, value->function, a.step, b.step, NULL)
        : is_invariant(loop, value->args[1]) ? arithmetic(f, value->function, a.step, b.start, NULL)
                                             : OP2(f, mul, a.start, b.step);
    return counter;
}

static bool same_expression(const struct inst *a, const struct inst *b, unsigned depth) {
    if (a == b || !depth || a->op != OP_ARITHMETIC || b->op != OP_ARITHMETIC ||
        a->function != b->function)
        return a == b;
    for (unsigned i = 0; i < a->arg_count; i++)
        if (!same_expression(a->args[i], b->args[i], depth - 1))
            return false;
    return true;
}

static struct inst *without_constant(struct function *f, struct inst *value) {
    return value->op == OP_CONSTANT                              ? constant(f, 0)
           : IS(value, add) && value->args[1]->op == OP_CONSTANT ? value->args[0]
                                                                 : value;
}

static struct inst *constant_in(struct function *f, struct inst *value) {
    struct inst *rest = without_constant(f, value);
    return rest == value ? constant(f, 0) : value->op == OP_CONSTANT ? value : value->args[1];
}

// An access adds a constant for nothing, so addresses that differ by one share a counter.
static struct inst *counter_for(struct function *f, const struct loop *loop, struct counter wanted,
                                bool is_address) {
    struct inst *start = is_address ? without_constant(f, wanted.start) : wanted.start;
    unsigned count = 0;
    EACH_PHI (phi, loop->header) {
        struct counter held;
        count += !phi->varying;
        if (!phi->varying && read_counter(loop, phi, &held) &&
            same_expression(held.step, wanted.step, DEEPEST) &&
            same_expression(held.start, start, DEEPEST))
            return phi;
    }
    return count < MOST_COUNTERS ? new_counter(f, loop, start, wanted.step) : NULL;
}

// Whether the form can add a constant to this operand's register.
static bool takes_offset(const struct inst *user, struct inst *const *use) {
    unsigned operand = (unsigned)(use - user->args) / 2;
    return user->op == OP_MACHINE && use >= user->args &&
           isa_operand_role(user->form, operand) != ISA_ROLE_DDR &&
           isa_field_of(user->form, operand, 1)->constant != ISA_CONSTANT_NO;
}

static void reduce_use(struct function *f, const struct loop *loop, struct inst *user,
                       struct inst **use) {
    bool is_address = takes_offset(user, use);
    struct inst *costly = is_address ? without_constant(f, *use) : *use;
    if (is_invariant(loop, *use) || chain_length(loop, costly, DEEPEST) < 1 ||
        !dominates((*use)->block, loop->latch))
        return;
    struct counter own;
    if (IS(costly, add) && read_counter(loop, costly->args[0], &own) && own.next == costly)
        return;
    build_before(f, loop->preheader->last);
    struct counter wanted = as_counter(f, loop, *use);
    struct inst *counter = equals(wanted.step, 0) ? NULL : counter_for(f, loop, wanted, is_address);
    build_before(f, user);
    if (counter)
        *use = is_address ? OP2(f, add, counter, constant_in(f, wanted.start)) : counter;
}

void reduce_strength(struct function *f) {
    for (size_t i = f->loops.count; i--;) {
        const struct loop *loop = f->loops.items[i];
        if (!is_simple(loop))
            continue;
        EACH_BLOCK_IN (block, f, loop)
            EACH_INST (user, block)
                if (user->op != OP_PHI && user->op != OP_RESULT &&
                    chain_length(loop, user, DEEPEST + 1) < 0)
                    EACH_USE (use, user)
                        reduce_use(f, loop, user, use);
    }
}
