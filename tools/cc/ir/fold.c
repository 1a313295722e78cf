// Builds arithmetic, and simplifies it on the way. This file has what holds for every operation:
// constants are computed, and go last. words.c and booleans.c have the identities.
#include "isa/lanes.h"
#include "tools/cc/ir/ir.h"

#define F(name) ISA_FUNCTION_##name

static const struct {
    enum isa_function opposite, swapped;
} relations[ISA_FUNCTIONS] = {
    [F(eq)] = {F(ne), F(eq)},    [F(ne)] = {F(eq), F(ne)},    [F(lt)] = {F(ge), F(gt)},
    [F(le)] = {F(gt), F(ge)},    [F(gt)] = {F(le), F(lt)},    [F(ge)] = {F(lt), F(le)},
    [F(ltu)] = {F(geu), F(gtu)}, [F(leu)] = {F(gtu), F(geu)}, [F(gtu)] = {F(leu), F(ltu)},
    [F(geu)] = {F(ltu), F(leu)},
};

enum isa_function opposite_relation(enum isa_function relation) {
    return relations[relation].opposite;
}

enum isa_function swapped_relation(enum isa_function relation) {
    return relations[relation].swapped;
}

static bool commutes(enum isa_function function) {
    return function == F(add) || function == F(mul) || function == F(and) || function == F(or) ||
           function == F(xor) || function == F(min) || function == F(max) || function == F(minu) ||
           function == F(maxu) || function == F(mulh) || function == F(mulhu) ||
           function == F(carry) || function == F(fxmul);
}

static unsigned constancy(const struct inst *value) {
    return value->op != OP_CONSTANT ? 0 : value->symbol ? 1 : 2;
}

static void put_constant_last(struct inst *inst) {
    struct inst **args = inst->args;
    if ((!commutes(inst->function) && !is_comparison(inst->function)) ||
        constancy(args[0]) <= constancy(args[1]))
        return;
    struct inst *first = args[0];
    args[0] = args[1];
    args[1] = first;
    if (is_comparison(inst->function))
        inst->function = swapped_relation(inst->function);
}

static struct inst *compute(struct function *f, const struct inst *inst) {
    uint32_t numbers[3] = {0};
    for (unsigned i = 0; i < inst->arg_count; i++) {
        if (!is_number(inst->args[i]) && inst->args[i]->op != OP_UNDEFINED)
            return NULL;
        numbers[i] = inst->args[i]->number;
    }
    uint32_t result = isa_lane_functions[inst->function](numbers[0], numbers[1], numbers[2]);
    return inst->boolean ? truth(f, result & 1) : constant(f, result);
}

static struct inst *fold_select(struct function *f, struct inst *inst) {
    struct inst *condition = inst->args[0], *yes = inst->args[1], *no = inst->args[2];
    if (is_number(condition))
        return condition->number ? yes : no;
    if (yes == no || no->op == OP_UNDEFINED)
        return yes;
    if (yes->op == OP_UNDEFINED)
        return no;
    if (IS(condition, not ))
        return OP3(f, sel, condition->args[0], no, yes);
    if (IS(yes, sel) && yes->args[0] == condition)
        return OP3(f, sel, condition, yes->args[1], no);
    if (IS(no, sel) && no->args[0] == condition)
        return OP3(f, sel, condition, yes, no->args[2]);
    return NULL;
}

static struct inst *fold_any(struct function *f, struct inst *predicate) {
    return predicate->op == OP_SOME ? truth(f, true) : is_number(predicate) ? predicate : NULL;
}

struct inst *fold(struct function *f, struct inst *inst) {
    if (inst->op == OP_ANY)
        return fold_any(f, inst->args[0]);
    if (inst->op == OP_SOME)
        return is_number(inst->args[0]) || inst->args[0]->op == OP_SOME ? inst->args[0] : NULL;
    if (inst->op != OP_ARITHMETIC)
        return NULL;
    if (inst->function == F(mov))
        return inst->args[0];
    struct inst *simpler = inst->function == F(sel) ? fold_select(f, inst) : compute(f, inst);
    if (simpler)
        return simpler;
    put_constant_last(inst);
    return inst->boolean ? fold_boolean(f, inst) : fold_word(f, inst);
}

struct inst *arithmetic(struct function *f, enum isa_function function, struct inst *a,
                        struct inst *b, struct inst *c) {
    struct inst *uses[] = {NULL, NULL, a, b ? b : a, c ? c : a};
    struct inst draft = {.op = OP_ARITHMETIC,
                         .function = function,
                         .uses = uses,
                         .args = uses + 2,
                         .arg_count = 1u + (b != NULL) + (c != NULL),
                         .has_result = true,
                         .boolean =
                             is_comparison(function) || (c && function == F(sel) ? c : a)->boolean,
                         .varying = a->varying || (b && b->varying) || (c && c->varying),
                         .place = f->place,
                         .mask = f->mask};
    struct inst *simpler = fold(f, &draft);
    return simpler ? simpler : insert(f, copy_inst(f, &draft));
}

struct inst *to_word(struct function *f, struct inst *value) {
    return value->boolean ? OP3(f, sel, value, constant(f, 1), constant(f, 0)) : value;
}

struct inst *to_boolean(struct function *f, struct inst *value) {
    return value->boolean ? value : OPN(f, ne, value, 0);
}

struct inst *build_any(struct function *f, struct inst *predicate) {
    struct inst *known = fold_any(f, predicate);
    return known ? known : build_op(f, OP_ANY, predicate, true, false);
}

struct inst *extend(struct function *f, struct inst *value, unsigned bits, bool is_signed) {
    if (value->boolean)
        return OP3(f, sel, value, constant(f, is_signed ? UINT32_MAX : 1), constant(f, 0));
    if (bits >= 32)
        return value;
    return is_signed ? OP3(f, ext, value, constant(f, 0), constant(f, bits))
                     : OPN(f, and, value, (1u << bits) - 1);
}
