// Hardware loops. Where a loop's last test compares a counter with a fixed bound, the number of
// turns is worked out beforehand, and going round costs nothing. Loops that hold a call stay as
// they are, since the callee may need all four of the machine's.
#include "tools/cc/passes/passes.h"

#define F(name) ISA_FUNCTION_##name

// Assembly that calls a compiled function may have loops of its own open.
enum { DEPTH_IN_PUBLIC_FUNCTION = 2 };

bool read_counter(const struct loop *loop, const struct inst *phi, struct counter *counter) {
    if (phi->op != OP_PHI || phi->block != loop->header)
        return false;
    struct inst *next = *latch_value(loop, phi);
    if (!IS(next, add) || (next->args[0] != phi && next->args[1] != phi))
        return false;
    *counter = (struct counter){phi->args[index_of(&loop->header->predecessors, loop->preheader)],
                                next->args[next->args[0] == phi], next};
    return !counter->step->varying && is_invariant(loop, counter->step);
}

struct inst *new_counter(struct function *f, const struct loop *loop, struct inst *start,
                         struct inst *step) {
    build_before(f, loop->latch->last);
    struct inst *phi = new_phi(f, loop->header, false);
    phi->args[index_of(&loop->header->predecessors, loop->preheader)] = start;
    *latch_value(loop, phi) = OP2(f, add, phi, step);
    return phi;
}

// The loop goes round again while `counter RELATION bound`.
struct test {
    struct counter counter;
    bool is_after_step;
    enum isa_function relation;
    struct inst *bound;
};

static bool read_side(const struct loop *loop, struct inst *side, struct test *test) {
    test->is_after_step = IS(side, add);
    if (!test->is_after_step)
        return read_counter(loop, side, &test->counter);
    return (read_counter(loop, side->args[0], &test->counter) && test->counter.next == side) ||
           (read_counter(loop, side->args[1], &test->counter) && test->counter.next == side);
}

static bool read_test(const struct loop *loop, struct test *test) {
    struct inst *condition = loop->latch->last->args[0];
    bool holds = loop->latch->successors.items[0] == loop->header;
    for (; IS(condition, not ); holds = !holds)
        condition = condition->args[0];
    if (condition->op != OP_ARITHMETIC || !is_comparison(condition->function))
        return false;
    bool swapped = is_invariant(loop, condition->args[0]);
    test->relation = holds ? condition->function : opposite_relation(condition->function);
    test->relation = swapped ? swapped_relation(test->relation) : test->relation;
    test->bound = condition->args[!swapped];
    return is_invariant(loop, test->bound) && read_side(loop, condition->args[swapped], test);
}

// A divide takes as long as ten turns' branches, so only a cheap one is worth it.
static struct inst *divide_cheaply(struct function *f, struct inst *value, struct inst *divisor) {
    if (is_number(divisor) ||
        (divisor->op == OP_REGISTER && (divisor->number == ISA_N || divisor->number == ISA_PES)))
        return OP2(f, divu, value, divisor);
    struct inst *part =
        IS(divisor, shl) || IS(divisor, mul) ? divide_cheaply(f, value, divisor->args[0]) : NULL;
    return !part              ? NULL
           : IS(divisor, shl) ? OP2(f, shr, part, divisor->args[1])
                              : divide_cheaply(f, part, divisor->args[1]);
}

// The number of turns, or NULL.
static struct inst *count_turns(struct function *f, const struct test *test) {
    enum isa_function relation = test->relation;
    struct inst *step = test->counter.step, *start = test->counter.start, *bound = test->bound;
    bool rises = is_positive(step), is_signed = relation < F(ltu);
    if (!rises && !(is_number(step) && (int32_t)step->number < 0))
        return NULL;
    struct inst *size = rises ? step : constant(f, -step->number);
    if (!test->is_after_step)
        start = OP2(f, sub, start, step);
    if (relation == F(ne) && equals(size, 1))
        return rises ? OP2(f, sub, bound, start) : OP2(f, sub, start, bound);
    bool is_strict = relation == (is_signed ? rises ? F(lt) : F(gt) : rises ? F(ltu) : F(gtu));
    bool is_inclusive = relation == (is_signed ? rises ? F(le) : F(ge) : rises ? F(leu) : F(geu));
    bool cannot_wrap =
        is_signed ? test->counter.next->no_wrap : rises && test->counter.next->no_unsigned_wrap;
    if (!(is_strict && equals(size, 1)) && !((is_strict || is_inclusive) && cannot_wrap))
        return NULL;
    if (is_inclusive)
        bound = OPN(f, add, bound, rises ? 1 : -1);
    // The first turn runs whatever the bound.
    struct inst *first = OP2(f, add, start, step);
    bound = arithmetic(f,
                       is_signed ? rises ? F(max) : F(min)
                       : rises ? F(maxu)
                                 : F(minu),
                       bound, first, NULL);
    struct inst *distance = rises ? OP2(f, sub, bound, start) : OP2(f, sub, start, bound);
    if (equals(size, 1))
        return distance;
    struct inst *further = divide_cheaply(f, OPN(f, add, distance, -1), size);
    return further ? OPN(f, add, further, 1) : NULL;
}

static bool make_hardware_loop(struct function *f, struct loop *loop) {
    struct test test;
    if (!is_simple(loop) || loop->preheader->last->op != OP_JUMP ||
        loop->latch->last->op != OP_BRANCH || loop->latch->order + 1 != loop->end ||
        !read_test(loop, &test))
        return false;
    struct inst *enter = loop->preheader->last, *end = loop->latch->last;
    build_before(f, enter);
    f->place = end->place;
    struct inst *turns = count_turns(f, &test);
    if (!turns || (is_number(turns) && (int32_t)turns->number <= 0))
        return false;
    if (!is_number(turns)) {
        struct inst *check = new_machine(f, relation_form(ISA_ACTION_ASSERT_RELATION, F(gt)), 0);
        OPERAND(check, 0) = turns;
        OPERAND(check, 1) = constant(f, 0);
        check->text = "a counted loop has at most 2^31 - 1 turns";
        insert(f, check);
    }
    enter->op = OP_LOOP;
    enter->place = end->place;
    set_arg_count(f, enter, 1);
    enter->args[0] = turns;
    end->op = OP_END_LOOP;
    end->arg_count = 0;
    struct block **ways = loop->latch->successors.items;
    ways[1] = ways[ways[0] == loop->header];
    ways[0] = loop->header;
    return true;
}

static bool holds_call(struct function *f, const struct loop *loop) {
    EACH_BLOCK_IN (block, f, loop)
        EACH_INST (inst, block)
            if (inst->op == OP_CALL)
                return true;
    return false;
}

// A loop with another way out may have a bound that it never comes near, such as UINT_MAX.
static bool has_one_exit(struct function *f, const struct loop *loop) {
    EACH_BLOCK_IN (block, f, loop)
        ISA_EACH (to, &block->successors)
            if (block != loop->latch && !loop_contains(loop, *to))
                return false;
    return true;
}

static bool has_modest_bound(const struct loop *loop) {
    struct test test;
    return is_simple(loop) && loop->latch->last->op == OP_BRANCH && read_test(loop, &test) &&
           test.is_after_step && upper_bound(test.counter.start) < INT32_MAX &&
           (test.relation == F(lt) || (is_number(test.bound) && is_number(test.counter.start)));
}

void make_hardware_loops(struct function *f) {
    unsigned deepest = f->variant->signature.is_public ? DEPTH_IN_PUBLIC_FUNCTION : ISA_LOOP_DEPTH;
    unsigned *inside = NEW(f->compiler, unsigned, f->blocks.count); // by the header's order
    for (size_t i = f->loops.count; i--;) {
        struct loop *loop = f->loops.items[i];
        unsigned depth = inside[loop->header->order];
        if (depth < deepest && !holds_call(f, loop) &&
            (has_one_exit(f, loop) || has_modest_bound(loop)))
            depth += make_hardware_loop(f, loop);
        if (loop->parent && depth > inside[loop->parent->header->order])
            inside[loop->parent->header->order] = depth;
    }
}
