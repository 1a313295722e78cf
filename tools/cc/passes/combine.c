// Joins an instruction with the one that feeds it, where the ISA can do both at once and nothing
// else needs the first. Folding would take these apart again, so this comes last before selection.
#include "tools/cc/passes/passes.h"

#define F(name) ISA_FUNCTION_##name

static bool only_feeds(const struct inst *value, const struct inst *user) {
    return value->use_count == 1 && value->block == user->block && !GUARD(value);
}

static bool rewrite(struct function *f, struct inst *inst, enum isa_function function,
                    struct inst *a, struct inst *b, struct inst *c) {
    set_arg_count(f, inst, c ? 3 : 2);
    inst->function = function;
    inst->args[0] = a;
    inst->args[1] = b;
    if (c)
        inst->args[2] = c;
    return true;
}

static bool is_by_number(const struct inst *value) {
    return value->arg_count == 2 && is_number(value->args[1]);
}

static bool is_shift_by_number(const struct inst *value) {
    return (IS(value, shr) || IS(value, sra)) && is_by_number(value) && value->args[1]->number < 32;
}

static bool combine_sum(struct function *f, struct inst *sum, struct inst *product,
                        struct inst *other) {
    if (!only_feeds(product, sum) ||
        !(IS(product, mul) || (IS(product, shl) && is_by_number(product))))
        return false;
    struct inst *a = product->args[0];
    struct inst *b =
        IS(product, mul) ? product->args[1] : constant(f, 1u << product->args[1]->number % 32);
    // `mad` holds one constant, and an access adds an offset or a uniform base for nothing.
    bool is_address = sum->position && (other->op == OP_CONSTANT || !other->varying);
    if (is_address || (b->op == OP_CONSTANT && other->op == OP_CONSTANT && !sum->block->loop))
        return false;
    return rewrite(f, sum, F(mad), a, b, other);
}

static bool combine_mask(struct function *f, struct inst *inst, struct inst *a, struct inst *b) {
    if (IS(b, not ) && only_feeds(b, inst))
        return rewrite(f, inst, F(andn), a, b->args[0], NULL);
    if (!is_number(b) || (b->number & (b->number + 1)) || !is_shift_by_number(a) ||
        !only_feeds(a, inst))
        return false;
    unsigned width = (unsigned)__builtin_popcount(b->number);
    return width + a->args[1]->number <= 32 &&
           rewrite(f, inst, F(extu), a->args[0], a->args[1], constant(f, width));
}

static bool combine_shift(struct function *f, struct inst *inst, struct inst *a, uint32_t count) {
    if (!count || !only_feeds(a, inst) || a->op != OP_ARITHMETIC || !is_by_number(a))
        return false;
    uint32_t inner = a->args[1]->number;
    bool is_signed = IS(inst, sra);
    if (IS(a, shl) && inner <= count)
        return rewrite(f, inst, is_signed ? F(ext) : F(extu), a->args[0],
                       constant(f, count - inner), constant(f, 32 - count));
    bool is_exact = is_signed ? a->no_wrap : a->no_unsigned_wrap || upper_bound(a) < UINT32_MAX;
    return IS(a, add) && inner == 1u << (count - 1) && is_exact &&
           rewrite(f, inst, is_signed ? F(sra_round) : F(shr_round), a->args[0], inst->args[1],
                   NULL);
}

static bool combine_clamp(struct function *f, struct inst *inst, struct inst *inner) {
    bool is_floor = IS(inst, max);
    if (!only_feeds(inner, inst) || !(is_floor ? IS(inner, min) : IS(inner, max)) ||
        !is_by_number(inner) || !is_by_number(inst))
        return false;
    uint32_t low = (is_floor ? inst : inner)->args[1]->number,
             high = (is_floor ? inner : inst)->args[1]->number;
    unsigned bits = (unsigned)__builtin_popcount(high);
    if ((high & (high + 1)) || bits > 31)
        return false;
    if (low == 0)
        return rewrite(f, inst, F(satu), inner->args[0], constant(f, bits), NULL);
    return low == ~high && !IS(inst, minu) &&
           rewrite(f, inst, F(sat), inner->args[0], constant(f, bits + 1), NULL);
}

static bool combine_arithmetic(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[inst->arg_count > 1];
    if (IS(inst, add))
        return combine_sum(f, inst, a, b) || combine_sum(f, inst, b, a);
    if (IS(inst, and))
        return combine_mask(f, inst, a, b) || combine_mask(f, inst, b, a);
    if (is_shift_by_number(inst))
        return combine_shift(f, inst, a, b->number);
    if (IS(inst, min) || IS(inst, minu) || IS(inst, max))
        return combine_clamp(f, inst, a);
    return IS(inst, ext) && equals(b, 0) && is_shift_by_number(a) && only_feeds(a, inst) &&
           a->args[1]->number + inst->args[2]->number <= 32 &&
           rewrite(f, inst, F(ext), a->args[0], a->args[1], inst->args[2]);
}

// Sets `position` for values whose only user takes them as an address of two parts.
static void mark_addresses(struct block *block) {
    EACH_INST (inst, block) {
        inst->position = 0;
        for (unsigned i = 0; inst->op == OP_MACHINE && i < inst->arg_count / 2; i++)
            if (isa_operand_types[inst->form->operands[i]].fields[1] != ISA_FIELD_NONE &&
                isa_operand_role(inst->form, i) != ISA_ROLE_DDR && !is_floating(OPERAND(inst, i)))
                OPERAND(inst, i)->position = 1;
    }
}

static bool has_no_store_between(const struct inst *load, const struct inst *user) {
    for (const struct inst *at = load->next; at != user; at = at->next)
        if (may_conflict(load, at))
            return false;
    return true;
}

// `p ? x op y : z` is one guarded instruction that leaves z in the other PEs.
static bool guard_instead(struct function *f, struct inst *inst, struct inst *guard, bool negate,
                          struct inst *value, struct inst *kept) {
    if (value->use_count != 1 || value->block != inst->block || !value->varying || KEPT(value) ||
        value == guard)
        return false;
    bool is_arithmetic =
        value->op == OP_ARITHMETIC && !(value->boolean && IS(value, not )) && !GUARD(value);
    bool is_guarded_load = value->op == OP_MACHINE && !is_pure(value) && !negate &&
                           GUARD(value) == guard && has_no_store_between(value, inst);
    if (!is_arithmetic && !is_guarded_load)
        return false;
    build_before(f, inst);
    // It becomes another value, which the notes about the old one must not see.
    unlink_inst(value);
    value = copy_inst(f, value);
    GUARD(value) = negate ? OP1(f, not, guard) : guard;
    KEPT(value) = kept;
    replace(inst, insert(f, value));
    value->use_count = inst->use_count;
    return true;
}

// It saves an instruction only if the kept value's register is free to take the result.
static bool may_be_last_use(const struct inst *kept, const struct inst *user) {
    if (is_floating(kept) || !kept->varying)
        return false;
    unsigned earlier = 0, steps = 0;
    for (const struct inst *at = user; at && at != kept && steps < 256; at = at->previous, steps++)
        EACH_USE (use, at)
            earlier += *use == kept;
    return earlier >= kept->use_count;
}

static void make_guard(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[inst->arg_count > 1];
    if (IS(inst, sel) && a->varying) {
        struct inst *c = inst->args[2];
        if (!(may_be_last_use(c, inst) && guard_instead(f, inst, a, false, b, c)) &&
            may_be_last_use(b, inst))
            guard_instead(f, inst, a, true, c, b);
    } else if (IS(inst, and) && inst->boolean && !IS(a, not ) && may_be_last_use(a, inst)) {
        guard_instead(f, inst, a, false, b, a);
    }
}

// In a divergent loop, `kept = phi(undefined, mask ? x : kept)` holds each PE's last x for after
// the loop. If x goes round the loop as well, its own phi can do that job, once x is under the
// mask.
static void keep_in_place(struct function *f, const struct loop *loop, struct inst *mask,
                          struct inst *kept) {
    struct inst *update = *latch_value(loop, kept);
    if (!IS(update, sel) || update->args[0] != mask || update->args[2] != kept ||
        kept->use_count != 1 ||
        kept->args[index_of(&loop->header->predecessors, loop->preheader)]->op != OP_UNDEFINED)
        return;
    struct inst *next = update->args[1];
    if (next->op != OP_ARITHMETIC || !next->varying || next->block != update->block)
        return;
    EACH_PHI (phi, loop->header)
        if (*latch_value(loop, phi) == next) {
            build_before(f, next);
            rewrite(f, next, F(sel), mask, insert(f, copy_inst(f, next)), phi);
            replace(update, next);
            return;
        }
}

static void keep_all_in_place(struct function *f, const struct loop *loop) {
    EACH_PHI (mask, loop->header)
        if (mask->is_loop_mask && is_simple(loop))
            EACH_PHI (kept, loop->header)
                keep_in_place(f, loop, mask, kept);
}

static void recount(struct function *f) {
    resolve_uses(f);
    remove_dead_code(f);
    count_uses(f);
}

void combine(struct function *f) {
    count_uses(f);
    ISA_EACH (loop, &f->loops)
        keep_all_in_place(f, *loop);
    recount(f);
    EACH_BLOCK (block, f)
        mark_addresses(block);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_ARITHMETIC && !inst->boolean)
                combine_arithmetic(f, inst);
    recount(f);
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            resolve_operands(inst);
            if (inst->op == OP_ARITHMETIC && inst->varying)
                make_guard(f, inst);
        }
    resolve_uses(f);
}
