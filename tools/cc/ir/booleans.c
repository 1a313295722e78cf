// Identities of comparisons and of logic. Most of a function's masks melt away here.
#include "tools/cc/ir/ir.h"

enum { IMPLICATION_DEPTH = 6 };

static bool are_opposite(const struct inst *a, const struct inst *b) {
    return (IS(a, not ) && a->args[0] == b) || (IS(b, not ) && b->args[0] == a);
}

// Whether b, or with `negate` its opposite, is true wherever a is.
static bool implies(const struct inst *a, const struct inst *b, bool negate, unsigned depth) {
    if (negate ? are_opposite(a, b) : a == b)
        return true;
    if (!depth--)
        return false;
    if (a->op == OP_SOME)
        return implies(a->args[0], b, negate, depth);
    if (IS(a, and))
        return implies(a->args[0], b, negate, depth) || implies(a->args[1], b, negate, depth);
    return IS(a, or) && implies(a->args[0], b, negate, depth) &&
           implies(a->args[1], b, negate, depth);
}

static struct inst *fold_and(struct function *f, struct inst *a, struct inst *b) {
    if (is_number(b))
        return b->number ? a : b;
    if (implies(a, b, false, IMPLICATION_DEPTH))
        return a;
    if (implies(b, a, false, IMPLICATION_DEPTH))
        return b;
    bool never = implies(a, b, true, IMPLICATION_DEPTH) || implies(b, a, true, IMPLICATION_DEPTH);
    return never ? truth(f, false) : NULL;
}

static struct inst *fold_or(struct function *f, struct inst *a, struct inst *b) {
    if (is_number(b))
        return b->number ? b : a;
    if (implies(a, b, false, IMPLICATION_DEPTH))
        return b;
    if (implies(b, a, false, IMPLICATION_DEPTH))
        return a;
    if (are_opposite(a, b))
        return truth(f, true);
    if (IS(a, and) && IS(b, and) && a->args[0] == b->args[0] &&
        are_opposite(a->args[1], b->args[1]))
        return a->args[0];
    return NULL;
}

// There is no instruction that selects between predicates.
static struct inst *select_by_logic(struct function *f, struct inst *condition, struct inst *yes,
                                    struct inst *no) {
    if (equals(yes, 1) || yes == condition)
        return OP2(f, or, condition, no);
    if (equals(no, 0) || no == condition)
        return OP2(f, and, condition, yes);
    struct inst *otherwise = OP1(f, not, condition);
    if (equals(no, 1))
        return OP2(f, or, otherwise, yes);
    struct inst *chosen = OP2(f, and, condition, yes);
    return OP2(f, or, chosen, OP2(f, and, otherwise, no));
}

static bool is_choice_of_numbers(const struct inst *value) {
    return IS(value, sel) && is_number(value->args[1]) && is_number(value->args[2]);
}

static struct inst *fold_comparison(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[1];
    if (a == b)
        return arithmetic(f, inst->function, constant(f, 0), constant(f, 0), NULL);
    if (is_choice_of_numbers(a) && is_number(b))
        return OP3(f, sel, a->args[0], arithmetic(f, inst->function, a->args[1], b, NULL),
                   arithmetic(f, inst->function, a->args[2], b, NULL));
    if (equals(b, 0) && (IS(inst, ltu) || IS(inst, geu)))
        return truth(f, IS(inst, geu));
    if (equals(b, 0) && (IS(inst, eq) || IS(inst, ne)) && (IS(a, xor) || IS(a, sub)))
        return arithmetic(f, inst->function, a->args[0], a->args[1], NULL);
    return NULL;
}

struct inst *fold_boolean(struct function *f, struct inst *inst) {
    struct inst *a = inst->args[0], *b = inst->args[inst->arg_count > 1];
    switch (inst->function) {
    case ISA_FUNCTION_not:
        return IS(a, not ) ? a->args[0] : NULL;
    case ISA_FUNCTION_and:
        return fold_and(f, a, b);
    case ISA_FUNCTION_or:
        return fold_or(f, a, b);
    case ISA_FUNCTION_xor:
        return a == b ? truth(f, false) : !is_number(b) ? NULL : b->number ? OP1(f, not, a) : a;
    case ISA_FUNCTION_sel:
        return select_by_logic(f, a, b, inst->args[2]);
    default:
        return fold_comparison(f, inst);
    }
}
