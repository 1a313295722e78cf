// Identities of arithmetic on words. LLVM has seen the source's own; these are for what the back
// end brings in: addresses, narrow and wide integers, and inline assembly.
//
// Constants move outwards through sums and products, so that they end up in an address's offset.
#include "tools/cc/ir/ir.h"

static bool adds_constant(const struct inst *value) {
    return IS(value, add) && value->args[1]->op == OP_CONSTANT;
}

// Only offsets and addresses are worth moving. A sum from the source may have other users.
static bool adds_offset(const struct inst *value) {
    return adds_constant(value) && !value->no_wrap && !value->no_unsigned_wrap;
}

static bool is_power_of_two(uint32_t number) {
    return number && !(number & (number - 1));
}

static struct inst *sum_of_constants(struct function *f, struct inst *a, struct inst *b) {
    return a->symbol && b->symbol
               ? NULL
               : address_of(f, a->symbol ? a->symbol : b->symbol, a->number + b->number);
}

static struct inst *fold_add(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[1];
    if (equals(b, 0))
        return a;
    if (b->op == OP_CONSTANT) {
        if (a->op == OP_CONSTANT)
            return sum_of_constants(f, a, b);
        struct inst *both = adds_constant(a) ? sum_of_constants(f, a->args[1], b) : NULL;
        return both ? OP2(f, add, a->args[0], both) : NULL;
    }
    if (IS(b, neg))
        return OP2(f, sub, a, b->args[0]);
    if (IS(a, sub) && a->args[1] == b)
        return a->args[0];
    if (inst->no_wrap)
        return NULL;
    if (adds_offset(a))
        return OP2(f, add, OP2(f, add, a->args[0], b), a->args[1]);
    return adds_offset(b) ? OP2(f, add, OP2(f, add, a, b->args[0]), b->args[1]) : NULL;
}

static struct inst *fold_subtract(struct function *f, struct inst *a, struct inst *b) {
    if (a == b)
        return constant(f, 0);
    if (is_number(b))
        return OPN(f, add, a, -b->number);
    if (a->op == OP_CONSTANT && b->op == OP_CONSTANT && a->symbol == b->symbol)
        return constant(f, a->number - b->number);
    if (IS(a, add) && (a->args[0] == b || a->args[1] == b))
        return a->args[a->args[0] == b];
    return equals(a, 0) ? OP1(f, neg, b) : NULL;
}

static struct inst *fold_multiply(struct function *f, struct inst *a, struct inst *b) {
    if (!is_number(b))
        return NULL;
    if (b->number == 0)
        return b;
    if (is_power_of_two(b->number))
        return OPN(f, shl, a, __builtin_ctz(b->number));
    if (b->number == UINT32_MAX)
        return OP1(f, neg, a);
    if (IS(a, mul) && is_number(a->args[1]))
        return OPN(f, mul, a->args[0], a->args[1]->number * b->number);
    return NULL;
}

static struct inst *fold_shift(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[1];
    if (equals(a, 0) || equals(b, 0))
        return a;
    if (!is_number(b))
        return NULL;
    if (IS(inst, sra) && upper_bound(a) <= INT32_MAX)
        return OP2(f, shr, a, b);
    if (!IS(inst, sra) && (b->number >= 32 || (IS(inst, shr) && !(upper_bound(a) >> b->number))))
        return constant(f, 0);
    if (a->op != OP_ARITHMETIC || a->arg_count != 2 || !is_number(a->args[1]) || b->number >= 32)
        return NULL;
    uint32_t inner = a->args[1]->number;
    if (a->function == inst->function && inner < 32)
        return arithmetic(
            f, inst->function, a->args[0],
            constant(f, IS(inst, sra) && inner + b->number > 31 ? 31 : inner + b->number), NULL);
    if (IS(inst, shl) && IS(a, mul))
        return OPN(f, mul, a->args[0], inner << b->number);
    if (IS(inst, shr) && IS(a, shl) && inner == b->number)
        return OPN(f, and, a->args[0], UINT32_MAX >> inner);
    return NULL;
}

static struct inst *fold_and(struct function *f, struct inst *a, struct inst *b) {
    if (a == b || equals(b, 0))
        return b;
    if (!is_number(b))
        return NULL;
    uint32_t possible = UINT32_MAX >> __builtin_clz(upper_bound(a) | 1);
    if ((possible & b->number) == possible)
        return a;
    if (IS(a, and) && is_number(a->args[1]))
        return OPN(f, and, a->args[0], a->args[1]->number & b->number);
    return NULL;
}

// The middle of a signed 64-bit product is one instruction.
static struct inst *fold_product_bits(struct function *f, struct inst *low, struct inst *high) {
    if (!IS(low, shr) || !IS(high, shl) || !is_number(low->args[1]) ||
        !equals(high->args[1], 32 - low->args[1]->number) || !IS(high->args[0], mulh))
        return NULL;
    struct inst **factors = high->args[0]->args, *product = low->args[0];
    bool same =
        IS(product, mul) && product->args[0] == factors[0] && product->args[1] == factors[1];
    return same ? OP3(f, fxmul, factors[0], factors[1], low->args[1]) : NULL;
}

static struct inst *fold_or(struct function *f, struct inst *a, struct inst *b) {
    if (a == b || equals(b, 0))
        return a;
    if (equals(b, UINT32_MAX))
        return b;
    struct inst *middle = fold_product_bits(f, a, b);
    return middle ? middle : fold_product_bits(f, b, a);
}

static struct inst *fold_field(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0];
    uint32_t width = inst->args[2]->number;
    if (!equals(inst->args[1], 0))
        return NULL;
    if (IS(inst, extu))
        return extend(f, a, width, false);
    return sign_bits(a) > 32 - width ? a : NULL;
}

// Division by a power of two that only the machine knows.
static struct inst *divide_by_register(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[1];
    if (b->op != OP_REGISTER || (b->number != ISA_N && b->number != ISA_PES))
        return NULL;
    struct inst *below = OPN(f, add, b, -1),
                *log = special(f, b->number == ISA_N ? ISA_LOG_N : ISA_LOG_PES);
    if (IS(inst, divu))
        return OP2(f, shr, a, log);
    if (IS(inst, remu))
        return OP2(f, and, a, below);
    struct inst *raised = OP2(f, add, a, OP2(f, and, OPN(f, sra, a, 31), below));
    return IS(inst, div) ? OP2(f, sra, raised, log) : OP2(f, sub, a, OP2(f, andn, raised, below));
}

struct inst *fold_word(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[inst->arg_count > 1];
    switch (inst->function) {
    case ISA_FUNCTION_add:
        return fold_add(f, inst);
    case ISA_FUNCTION_sub:
        return fold_subtract(f, a, b);
    case ISA_FUNCTION_mul:
        return fold_multiply(f, a, b);
    case ISA_FUNCTION_mulh:
    case ISA_FUNCTION_mulhu:
    case ISA_FUNCTION_carry:
        return equals(b, 0) ? b : NULL;
    case ISA_FUNCTION_shl:
    case ISA_FUNCTION_shr:
    case ISA_FUNCTION_sra:
        return fold_shift(f, inst);
    case ISA_FUNCTION_and:
        return fold_and(f, a, b);
    case ISA_FUNCTION_or:
        return fold_or(f, a, b);
    case ISA_FUNCTION_xor:
        return equals(b, 0) ? a : equals(b, UINT32_MAX) ? OP1(f, not, a) : NULL;
    case ISA_FUNCTION_not:
    case ISA_FUNCTION_neg:
        return a->op == OP_ARITHMETIC && a->function == inst->function ? a->args[0] : NULL;
    case ISA_FUNCTION_ext:
    case ISA_FUNCTION_extu:
        return fold_field(f, inst);
    case ISA_FUNCTION_div:
    case ISA_FUNCTION_rem:
    case ISA_FUNCTION_divu:
    case ISA_FUNCTION_remu:
        return is_number(b) ? divide_by_constant(f, inst) : divide_by_register(f, inst);
    default:
        return NULL;
    }
}
