// Instructions of the ISA, as the IR holds them.
#include "tools/cc/ir/ir.h"

const struct isa_form *form_at(unsigned opcode) {
    return &isa_forms[opcode];
}

struct inst *new_machine(struct function *f, const struct isa_form *form, unsigned suffix) {
    struct inst *inst = new_inst(f, OP_MACHINE, 2 * isa_operand_count(form));
    inst->form = form;
    inst->suffix = (uint8_t)suffix;
    inst->has_result = inst->arg_count && isa_operand_role(form, 0) == ISA_ROLE_RESULT;
    inst->boolean = form->operands[0] == ISA_OPERAND_PD;
    inst->varying = inst->has_result && form->simd;
    return inst;
}

const struct isa_form *arithmetic_form(enum isa_function function, enum class class) {
    static const uint8_t results[] = {[CLASS_PREDICATE] = ISA_OPERAND_PD,
                                      [CLASS_SCALAR] = ISA_OPERAND_SD,
                                      [CLASS_VECTOR] = ISA_OPERAND_VD};
    for (unsigned opcode = class == CLASS_SCALAR ? 0 : 0x100; opcode < ISA_OPCODES; opcode++) {
        const struct isa_form *form = form_at(opcode);
        if (form->function == function && form->operands[0] == results[class] &&
            form->action == ISA_ACTION_ARITHMETIC)
            return form;
    }
    return NULL;
}

const struct isa_form *relation_form(enum isa_action action, enum isa_function relation) {
    const struct isa_form *form = isa_forms;
    while (form->action != action || form->function != relation)
        form++;
    return form;
}

struct inst *build_assert(struct function *f, struct inst *condition, const char *message) {
    struct inst *check = new_machine(f, form_at(OPCODE_ASSERT), 0);
    OPERAND(check, 0) = condition;
    check->text = message;
    return insert(f, check);
}

struct inst *insist_uniform(struct function *f, struct inst *value) {
    if (!value->varying)
        return value;
    if (f->compiler->options.optimise)
        remark(f->compiler, f->place,
               "this needs one value for all PEs, and is checked at run time because the value "
               "may differ between them; pe_first() or pe_pick() gives a uniform one");
    struct inst *first = build_op(f, OP_FIRST, value, false, false);
    build_assert(f, OP2(f, eq, value, first), "this value must be the same in every PE that is on");
    return first;
}
