// Spells instructions and forms as source text.
#include "isa/instruction.h"

#include <inttypes.h>

// A plain 0 here would match one of the mnemonic's earlier forms, as %zero.
static bool needs_const(const struct isa_field *field) {
    return !field->registers &&
           (field->constant == ISA_CONSTANT_WIDE || field->constant == ISA_CONSTANT_PAIRED);
}

static void print_part(const struct isa_instruction *instruction, unsigned operand, unsigned part,
                       struct isa_buffer *text) {
    struct isa_value value = instruction->operands[operand].part[part];
    const struct isa_field *field = isa_field_of(instruction->form, operand, part);
    char name[ISA_REGISTER_NAME_BYTES];
    int32_t number = (int32_t)value.constant;
    if (!value.is_constant)
        isa_buffer_printf(text, "%s", isa_register_name(value.reg, name));
    else if (!number && needs_const(field))
        isa_buffer_printf(text, "const(0)");
    else if (field->constant != ISA_CONSTANT_WIDE || (number >= -(1 << 20) && number < 1 << 20))
        isa_buffer_printf(text, "%" PRId32, number);
    else
        isa_buffer_printf(text, "%#" PRIx32, value.constant);
}

static bool is_zero_register(struct isa_value value) {
    return !value.is_constant && value.reg == ISA_ZERO;
}

// Leaves out only what matching fills in the same way.
static void print_address(const char *memory, const struct isa_instruction *instruction,
                          unsigned operand, struct isa_buffer *text) {
    const struct isa_value *parts = instruction->operands[operand].part;
    const struct isa_field *offset = isa_field_of(instruction->form, operand, 1);
    bool offset_is_implied = offset->registers ? is_zero_register(parts[1])
                                               : parts[1].constant == 0 && !needs_const(offset);
    isa_buffer_printf(text, "%s[", memory);
    if (is_zero_register(parts[0]) && parts[1].is_constant) {
        print_part(instruction, operand, 1, text);
    } else {
        print_part(instruction, operand, 0, text);
        if (!offset_is_implied) {
            isa_buffer_printf(text, " + ");
            print_part(instruction, operand, 1, text);
        }
    }
    isa_buffer_printf(text, "]");
}

static void print_operand(const struct isa_instruction *instruction, unsigned operand,
                          const struct isa_namer *namer, struct isa_buffer *text) {
    const struct isa_value *parts = instruction->operands[operand].part;
    switch (isa_operand_role(instruction->form, operand)) {
    case ISA_ROLE_LABEL:
        if (!namer || !namer->label || !namer->label(namer->context, parts[0].constant, text))
            isa_buffer_printf(text, "%#" PRIx32, parts[0].constant);
        break;
    case ISA_ROLE_STRING:
        if (!namer || !namer->string || !namer->string(namer->context, parts[0].constant, text))
            isa_buffer_printf(text, "string[%" PRIu32 "]", parts[0].constant);
        break;
    case ISA_ROLE_LRM:
        print_address("lrm", instruction, operand, text);
        break;
    case ISA_ROLE_OCM:
        print_address("ocm", instruction, operand, text);
        break;
    case ISA_ROLE_DDR:
        print_part(instruction, operand, 0, text);
        isa_buffer_printf(text, "[");
        print_part(instruction, operand, 1, text);
        isa_buffer_printf(text, "]");
        break;
    default:
        print_part(instruction, operand, 0, text);
    }
}

void isa_print(const struct isa_instruction *instruction, const struct isa_namer *namer,
               struct isa_buffer *text) {
    const struct isa_form *form = instruction->form;
    char name[ISA_MNEMONIC_BYTES];
    if (instruction->guard != ISA_ALWAYS)
        isa_buffer_printf(text, "@%s ", isa_register_name(instruction->guard, name));
    isa_buffer_printf(text, "%s", isa_mnemonic(form, instruction->suffix, name));
    for (unsigned i = 0; form->operands[i] && form->operands[i] != ISA_OPERAND_LOOP_EXIT; i++) {
        isa_buffer_printf(text, "%s", i ? ", " : " ");
        print_operand(instruction, i, namer, text);
    }
}

void isa_print_form(const struct isa_form *form, const char *mnemonic, struct isa_buffer *text) {
    isa_buffer_printf(text, "%s", mnemonic);
    for (unsigned i = 0; form->operands[i] && form->operands[i] != ISA_OPERAND_LOOP_EXIT; i++)
        isa_buffer_printf(text, "%s%s", i ? ", " : " ",
                          isa_operand_types[form->operands[i]].spelling);
}
