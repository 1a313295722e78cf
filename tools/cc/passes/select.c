// Instruction selection. The ISA's table has several forms for most mnemonics. Each is priced by
// the instructions needed to get the operands into its fields, and the cheapest wins. Blocks are
// walked backwards, so that a sum is still a sum when the access that could absorb it is looked at.
#include "tools/cc/passes/passes.h"

#include <string.h>

enum { IMPOSSIBLE = 1000, NEAR_BRANCH_LIMIT = 10000 };

struct fit {
    struct function *f;
    bool building; // rather than only pricing
    bool has_wide_constant;
    unsigned cost;
};

// Unlike OP1 and the others, this is not folded, and has the class that is asked for.
static struct inst *build_exactly(struct function *f, enum isa_function function, enum class class,
                                  struct inst *a, struct inst *b, struct inst *c) {
    struct inst *inst = new_inst(f, OP_ARITHMETIC, 1u + (b != NULL) + (c != NULL));
    struct inst *args[] = {a, b, c};
    memcpy(inst->args, args, inst->arg_count * sizeof(struct inst *));
    inst->function = function;
    inst->has_result = true;
    inst->boolean = class == CLASS_PREDICATE;
    inst->varying = class != CLASS_SCALAR;
    return insert(f, inst);
}

static bool is_plain_comparison(const struct inst *value) {
    return value->op == OP_ARITHMETIC && is_comparison(value->function) && !GUARD(value);
}

static struct inst *convert(struct function *f, struct inst *value, enum class class) {
    if (class == CLASS_PREDICATE && is_plain_comparison(value))
        return build_exactly(f, value->function, class, value->args[0], value->args[1], NULL);
    if (class == CLASS_PREDICATE && !is_number(value))
        return build_exactly(f, ISA_FUNCTION_ne, class, value, constant(f, 0), NULL);
    if (class_of(value) == CLASS_PREDICATE)
        return build_exactly(f, ISA_FUNCTION_sel, class, value, constant(f, 1), constant(f, 0));
    return build_exactly(f, ISA_FUNCTION_mov, class, value, NULL, NULL);
}

static bool is_in_range(const struct isa_field *field, const struct inst *value) {
    if (field->constant == ISA_CONSTANT_NO || field->constant == ISA_CONSTANT_WIDE)
        return field->constant == ISA_CONSTANT_WIDE;
    int32_t number = (int32_t)value->number;
    if (!value->symbol)
        return number >= field->least && number <= field->greatest;
    // The linker will choose the address, which is known to fit only within an LRM buffer.
    return value->symbol->space == SPACE_LRM && field->greatest >= ISA_LRM_BYTES - 1 &&
           number < (int32_t)value->symbol->size && number >= field->least;
}

static unsigned register_class(const struct inst *value) {
    static const unsigned classes[] = {[CLASS_PREDICATE] = ISA_CLASS_PREDICATE,
                                       [CLASS_SCALAR] = ISA_CLASS_SCALAR,
                                       [CLASS_VECTOR] = ISA_CLASS_VECTOR};
    return value->op == OP_REGISTER  ? isa_register_class(value->number)
           : value->op == OP_NEGATED ? ISA_CLASS_NEGATED
                                     : classes[class_of(value)];
}

static struct inst *fit_field(struct fit *fit, const struct isa_field *field, struct inst *value) {
    if (value->op == OP_UNDEFINED)
        value = value->boolean ? truth(fit->f, false) : constant(fit->f, 0);
    if (value->op == OP_CONSTANT) {
        bool is_wide = field->constant == ISA_CONSTANT_WIDE;
        if (equals(value, 0) && (field->registers & ISA_CLASS_UNIFORM))
            return value; // as %zero
        if (is_in_range(field, value) && !(is_wide && fit->has_wide_constant)) {
            fit->has_wide_constant |= is_wide;
            return value;
        }
    } else if (field->registers & register_class(value)) {
        return value;
    }
    enum class class = field->registers & ISA_CLASS_PREDICATE                     ? CLASS_PREDICATE
                       : !value->varying && (field->registers & ISA_CLASS_SCALAR) ? CLASS_SCALAR
                                                                                  : CLASS_VECTOR;
    bool is_possible = class == CLASS_PREDICATE
                           ? value->boolean
                           : class == CLASS_SCALAR || (field->registers & ISA_CLASS_VECTOR);
    fit->cost += is_possible ? 2 : IMPOSSIBLE;
    return fit->building ? convert(fit->f, value, class) : value;
}

static void fit_parts(struct fit *fit, const struct isa_form *form, unsigned operand,
                      struct inst **parts) {
    for (unsigned part = 0; part < 2; part++)
        if (parts[part])
            parts[part] = fit_field(fit, isa_field_of(form, operand, part), parts[part]);
}

// An address of two parts can take a sum apart, or hold a constant alone.
static void split_address(const struct fit *fit, const struct isa_form *form, unsigned operand,
                          struct inst **parts) {
    struct inst *whole = parts[0];
    bool is_sum = IS(whole, add) && !GUARD(whole);
    struct inst *ways[][2] = {{whole, NULL},
                              {NULL, whole},
                              {is_sum ? whole->args[0] : NULL, is_sum ? whole->args[1] : NULL},
                              {is_sum ? whole->args[1] : NULL, is_sum ? whole->args[0] : NULL}};
    bool needs_first = !(isa_field_of(form, operand, 0)->registers & ISA_CLASS_UNIFORM);
    unsigned best = UINT32_MAX;
    for (unsigned way = 0; way < (is_sum ? 4 : 2); way++) {
        struct fit trial = {fit->f, false, fit->has_wide_constant, is_sum && way < 2};
        struct inst *tried[] = {ways[way][0], ways[way][1]};
        fit_parts(&trial, form, operand, tried);
        bool is_usable = way != 1 || (whole->op == OP_CONSTANT && !needs_first);
        if (is_usable && trial.cost < best) {
            best = trial.cost;
            parts[0] = ways[way][0];
            parts[1] = ways[way][1];
        }
    }
}

static unsigned fit_form(struct function *f, struct inst *inst, const struct isa_form *form,
                         bool building) {
    struct fit fit = {.f = f, .building = building};
    for (unsigned i = 0; i < inst->arg_count / 2; i++) {
        struct inst *parts[] = {OPERAND(inst, i), SECOND_PART(inst, i)};
        if (parts[0] && !parts[1] &&
            isa_operand_types[form->operands[i]].fields[1] != ISA_FIELD_NONE)
            split_address(&fit, form, i, parts);
        fit_parts(&fit, form, i, parts);
        if (building) {
            OPERAND(inst, i) = parts[0];
            SECOND_PART(inst, i) = parts[1];
        }
    }
    return fit.cost;
}

static bool is_alternative(const struct isa_form *a, const struct isa_form *b) {
    if (a->action != b->action || a->function != b->function || a->simd != b->simd || !b->name ||
        strcmp(a->name, b->name) != 0)
        return false;
    for (unsigned i = 0; i == 0 || a->operands[i - 1]; i++)
        if (!a->operands[i] != !b->operands[i] ||
            isa_operand_role(a, i) != isa_operand_role(b, i) ||
            (isa_operand_role(a, i) == ISA_ROLE_RESULT && a->operands[i] != b->operands[i]))
            return false;
    return true;
}

static void choose_form(struct function *f, struct inst *inst) {
    enum { NEIGHBOURHOOD = 16 }; // of opcodes, which holds all of a mnemonic's forms
    const struct isa_form *model = inst->form, *best = NULL;
    unsigned least = IMPOSSIBLE, opcode = (unsigned)(model - isa_forms);
    for (unsigned at = opcode < NEIGHBOURHOOD ? 0 : opcode - NEIGHBOURHOOD;
         least && at <= opcode + NEIGHBOURHOOD && at < ISA_OPCODES; at++) {
        const struct isa_form *form = form_at(at);
        bool is_too_short =
            form->operands[2] == ISA_OPERAND_NEAR && f->inst_count > NEAR_BRANCH_LIMIT;
        unsigned cost = is_alternative(model, form) && !is_too_short
                            ? fit_form(f, inst, form, false)
                            : IMPOSSIBLE;
        if (cost < least) {
            least = cost;
            best = form;
        }
    }
    if (!best)
        fail(f->compiler, inst->place, "no form of '%s' takes these operands", model->name);
    inst->form = best;
    inst->selected = true;
    fit_form(f, inst, best, true);
}

static void become(struct function *f, struct inst *inst, const struct isa_form *form,
                   struct inst *a, struct inst *b, struct inst *c) {
    struct inst *operands[] = {a, b, c};
    unsigned first = inst->has_result;
    inst->form = form;
    inst->arg_count = 0;
    set_arg_count(f, inst, 2 * isa_operand_count(form));
    for (unsigned i = 0; i < 3 && operands[i]; i++)
        OPERAND(inst, first + i) = operands[i];
}

static void select_arithmetic(struct function *f, struct inst *inst) {
    struct inst *args[3] = {inst->args[0], inst->arg_count > 1 ? inst->args[1] : NULL,
                            inst->arg_count > 2 ? inst->args[2] : NULL};
    enum isa_function function = inst->function;
    bool is_truth = IS(inst, sel) && equals(inst->args[1], 1) && equals(inst->args[2], 0);
    bool is_denial = inst->boolean
                         ? IS(inst, not )
                         : IS(inst, sel) && equals(inst->args[1], 0) && equals(inst->args[2], 1);
    if ((is_truth || is_denial) && is_plain_comparison(args[0])) {
        function = is_truth ? args[0]->function : opposite_relation(args[0]->function);
        args[2] = NULL;
        args[1] = args[0]->args[1];
        args[0] = args[0]->args[0];
    } else if (is_denial && !inst->varying) {
        function = ISA_FUNCTION_xor;
        args[1] = constant(f, 1);
        args[2] = NULL;
    } else if (function == ISA_FUNCTION_mad && args[0]->op == OP_CONSTANT) {
        args[0] = args[1];
        args[1] = inst->args[0];
    }
    inst->op = OP_MACHINE;
    become(f, inst, arithmetic_form(function, class_of(inst)), args[0], args[1], args[2]);
}

static void select_branch(struct function *f, struct inst *inst) {
    struct inst *condition = inst->args[0];
    bool holds = true;
    for (; IS(condition, not ); holds = !holds)
        condition = condition->args[0];
    bool compares = is_plain_comparison(condition);
    enum isa_function relation = compares ? condition->function : ISA_FUNCTION_ne;
    become(f, inst,
           relation_form(ISA_ACTION_BRANCH, holds ? relation : opposite_relation(relation)),
           compares ? condition->args[0] : condition,
           compares ? condition->args[1] : constant(f, 0), NULL);
}

static void select_inst(struct function *f, struct inst *inst) {
    build_before(f, inst);
    if (inst->op == OP_ARITHMETIC) {
        select_arithmetic(f, inst);
    } else if (inst->op == OP_BRANCH) {
        select_branch(f, inst);
    } else if (inst->op == OP_ANY) {
        inst->op = OP_MACHINE;
        become(f, inst, form_at(OPCODE_VOTE), inst->args[0], NULL, NULL);
    }
    if (inst->form)
        choose_form(f, inst);
    if (GUARD(inst) && inst->op == OP_MACHINE)
        GUARD(inst) = fit_field(&(struct fit){.f = f, .building = true},
                                &isa_fields[ISA_FIELD_CONDITION], GUARD(inst));
}

// A predicate is negated for nothing where it is read, and a uniform boolean is already 0 or 1.
static void drop_free_operations(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block) {
            resolve_operands(inst);
            if (IS(inst, not ) && class_of(inst) == CLASS_PREDICATE)
                replace(inst, negated(f, inst->args[0]));
            else if (IS(inst, sel) && !inst->varying && equals(inst->args[1], 1) &&
                     equals(inst->args[2], 0))
                replace(inst, inst->args[0]);
        }
    resolve_uses(f);
}

void select_forms(struct function *f) {
    drop_free_operations(f);
    for (size_t i = f->blocks.count; i--;)
        for (struct inst *inst = f->blocks.items[i]->last; inst; inst = inst->previous)
            select_inst(f, inst);
    f->is_selected = true;
}
