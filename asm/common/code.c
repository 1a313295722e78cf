#include "asm/common/code.h"

#include <string.h>

static isa_register_set span(unsigned first, unsigned count) {
    return (((isa_register_set)1 << count) - 1) * isa_set_of(first);
}

isa_register_set asm_register_bank(unsigned code) {
    if (code < ISA_V0)
        return span(ISA_S0, ISA_SP);
    return isa_is_predicate(code) ? span(ISA_P0, ISA_PREDICATES)
                                  : span(ISA_V0, ISA_VECTOR_REGISTERS);
}

const char *asm_bank_name(unsigned code) {
    return code < ISA_V0 ? "scalar register" : isa_is_predicate(code) ? "predicate" : "PE register";
}

int asm_pick_shared(unsigned code, isa_register_set taken) {
    int picked = -1;
    unsigned first_argument = code < ISA_V0            ? ASM_FIRST_SCALAR_ARGUMENT
                              : isa_is_predicate(code) ? ASM_FIRST_PREDICATE_ARGUMENT
                                                       : ASM_FIRST_VECTOR_ARGUMENT;
    ISA_EACH_REGISTER (candidate, asm_register_bank(code) & ~taken)
        if (candidate < first_argument)
            picked = (int)candidate;
    return picked;
}

void asm_renaming_reset(struct asm_renaming *renaming) {
    for (unsigned code = 0; code < ISA_REGISTER_CODES; code++)
        renaming->to[code] = (uint8_t)code;
}

void asm_renaming_add(struct asm_renaming *renaming, unsigned from, unsigned to) {
    renaming->to[from] = (uint8_t)to;
    if (isa_is_predicate(from))
        renaming->to[from + ISA_NEGATED] = (uint8_t)(to + ISA_NEGATED);
}

isa_register_set asm_rename_set(const struct asm_renaming *renaming, isa_register_set set) {
    isa_register_set renamed = 0;
    ISA_EACH_REGISTER (code, set)
        renamed |= isa_set_of(renaming->to[code]);
    return renamed;
}

void asm_rename_code(const struct asm_renaming *renaming, struct isa_object *object, uint32_t start,
                     uint32_t end) {
    for (uint32_t offset = start; offset < end; offset += ISA_WORD_BYTES) {
        struct isa_instruction instruction;
        if (!asm_decode_at(object, offset, &instruction))
            continue;
        instruction.guard = renaming->to[instruction.guard];
        for (unsigned i = 0; instruction.form->operands[i]; i++)
            for (unsigned part = 0; part < 2; part++) {
                uint8_t *reg = &instruction.operands[i].part[part].reg;
                *reg = renaming->to[*reg];
            }
        *isa_object_word(object, offset) = isa_encode(&instruction, ISA_CODE_BASE + offset);
    }
}

void asm_rename_arguments(const struct asm_renaming *renaming, struct isa_kernel *kernel) {
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind >= ISA_ARGUMENT_PARAM)
            kernel->arguments[i].slot = renaming->to[kernel->arguments[i].slot];
}

bool asm_target_of(const struct isa_instruction *instruction, uint32_t *offset) {
    for (unsigned i = 0; instruction->form->operands[i]; i++)
        if (isa_operand_role(instruction->form, i) == ISA_ROLE_LABEL) {
            *offset = instruction->operands[i].part[0].constant - ISA_CODE_BASE;
            return true;
        }
    return false;
}

bool asm_goes_on(const struct isa_instruction *instruction) {
    unsigned action = instruction->form->action;
    const struct isa_value *first = &instruction->operands[0].part[0];
    bool always_fails = action == ISA_ACTION_ASSERT && instruction->guard == ISA_ALWAYS &&
                        first->reg == ISA_ZERO && !first->constant;
    return action != ISA_ACTION_JUMP && action != ISA_ACTION_RETURN && action != ISA_ACTION_HALT &&
           !always_fails;
}

bool asm_patch_operand(struct isa_object *object, uint32_t offset, unsigned operand, unsigned part,
                       int64_t value, epu_error *error) {
    struct isa_instruction instruction;
    if (!asm_decode_at(object, offset, &instruction) ||
        !isa_has_constant(&instruction, operand, part))
        return isa_fail(error, "a relocation does not fit its instruction");
    if (!isa_set_constant(&instruction, ISA_CODE_BASE + offset, operand, part, value, error))
        return false;
    *isa_object_word(object, offset) = isa_encode(&instruction, ISA_CODE_BASE + offset);
    return true;
}

bool asm_patch_data(uint8_t *target, unsigned bytes, int64_t value, epu_error *error) {
    if (bytes < sizeof value) {
        int64_t least = -(INT64_C(1) << (8 * bytes - 1)), greatest = -2 * least - 1;
        if (value < least || value > greatest)
            return isa_out_of_range(value, least, greatest, "", error);
    }
    memcpy(target, &value, bytes);
    return true;
}

bool asm_patch(struct isa_object *object, int section, uint32_t offset, unsigned type,
               uint32_t assertion, int64_t value, epu_error *error) {
    unsigned field = type - ISA_RELOCATION_OPERAND;
    if (type == ISA_RELOCATION_ASSERT)
        return value || isa_fail(error, "%s", object->assertions.items[assertion]);
    if (type >= ISA_RELOCATION_OPERAND)
        return asm_patch_operand(object, offset, field / 2, field % 2, value, error);
    return asm_patch_data(object->sections.items[section].bytes.items + offset,
                          1u << (type - ISA_RELOCATION_DATA), value, error);
}
