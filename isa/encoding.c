// Packs instructions into words and back; instruction.h gives the layout.
//
// A field that takes one class of register holds its number, and one that takes several holds its
// code. A field that takes a register or an inline constant has a low bit that is 1 for a constant.
#include "isa/instruction.h"

#include <inttypes.h>

enum { GUARD_BITS = 4, CONSTANT_SHIFT = 32 };

static unsigned first_register(const struct isa_field *field) {
    if (field->registers & ISA_CLASS_PREDICATE)
        return ISA_P0;
    return field->registers == ISA_CLASS_VECTOR ? ISA_V0 : ISA_S0;
}

static bool has_kind_bit(const struct isa_field *field) {
    return field->registers && field->constant == ISA_CONSTANT_INLINE;
}

// A wide field that takes no register is always the constant, so it needs no selector.
static bool is_selectable(const struct isa_field *field) {
    return field->registers && field->constant == ISA_CONSTANT_WIDE;
}

static unsigned bits_to_select(unsigned choices) {
    return choices ? 32 - (unsigned)__builtin_clz(choices) : 0;
}

static unsigned selector_bits(const struct isa_form *form) {
    unsigned choices = 0;
    for (unsigned operand = 0; form->operands[operand]; operand++)
        for (unsigned part = 0; part < 2; part++)
            choices += is_selectable(isa_field_of(form, operand, part));
    return bits_to_select(choices);
}

static uint64_t low_bits(uint64_t value, unsigned bits) {
    return value & ((UINT64_C(1) << bits) - 1);
}

static uint64_t pack_field(const struct isa_field *field, struct isa_value value,
                           uint32_t address) {
    unsigned shift = has_kind_bit(field);
    if (!value.is_constant)
        return (uint64_t)(value.reg - first_register(field)) << shift;
    uint32_t stored = value.constant;
    if (field->constant == ISA_CONSTANT_RELATIVE)
        stored = (stored - address) / ISA_WORD_BYTES;
    return low_bits((uint64_t)stored << shift | shift, field->bits);
}

uint64_t isa_encode(const struct isa_instruction *instruction, uint32_t address) {
    const struct isa_form *form = instruction->form;
    uint64_t word = (uint64_t)(form - isa_forms) | (uint64_t)instruction->suffix << ISA_OPCODE_BITS;
    unsigned position = ISA_OPCODE_BITS + isa_suffix_sets[form->suffixes].bits;
    if (form->simd) {
        word |= (uint64_t)(instruction->guard - ISA_P0) << position;
        position += GUARD_BITS;
    }
    // The fields follow the selector, whose width is only known once they have all been seen.
    uint64_t fields = 0;
    unsigned field_bits = 0, choice = 0;
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        for (unsigned part = 0; part < 2; part++) {
            const struct isa_field *field = isa_field_of(form, operand, part);
            struct isa_value value = instruction->operands[operand].part[part];
            choice += is_selectable(field);
            if (field->constant == ISA_CONSTANT_WIDE && value.is_constant) {
                word |= (uint64_t)value.constant << CONSTANT_SHIFT;
                word |= (uint64_t)(is_selectable(field) ? choice : 0) << position;
            } else if (field->bits) {
                fields |= pack_field(field, value, address) << field_bits;
                field_bits += field->bits;
            }
        }
    }
    return word | fields << (position + bits_to_select(choice));
}

static uint32_t take(uint64_t word, unsigned *position, unsigned bits) {
    uint32_t taken = bits ? (uint32_t)low_bits(word >> *position, bits) : 0;
    *position += bits;
    return taken;
}

static bool unpack_field(const struct isa_field *field, uint32_t packed, uint32_t address,
                         struct isa_value *value) {
    unsigned shift = has_kind_bit(field);
    if (field->registers && !(packed & shift)) {
        unsigned code = (packed >> shift) + first_register(field);
        value->reg = (uint8_t)code;
        return isa_register_class(code) & field->registers;
    }
    int64_t stored = packed >> shift;
    if (field->least < 0 && stored > field->greatest)
        stored -= INT64_C(1) << (field->bits - shift);
    bool relative = field->constant == ISA_CONSTANT_RELATIVE;
    value->constant = (uint32_t)(relative ? address + stored * ISA_WORD_BYTES : stored);
    value->is_constant = true;
    return stored >= field->least && stored <= field->greatest;
}

void isa_instruction_init(struct isa_instruction *instruction, const struct isa_form *form) {
    instruction->form = form;
    instruction->suffix = 0;
    instruction->guard = ISA_ALWAYS;
    const struct isa_value zero = {.reg = ISA_ZERO};
    for (unsigned operand = 0; operand < ISA_MAX_OPERANDS; operand++)
        instruction->operands[operand] = (struct isa_operand){{zero, zero}};
}

static bool is_aligned(const struct isa_form *form, unsigned operand, int64_t value) {
    return isa_operand_role(form, operand) != ISA_ROLE_LABEL || value % ISA_WORD_BYTES == 0;
}

bool isa_decode(uint64_t word, uint32_t address, struct isa_instruction *instruction) {
    unsigned position = 0, end = 64;
    const struct isa_form *form = &isa_forms[take(word, &position, ISA_OPCODE_BITS)];
    if (!form->name)
        return false;
    isa_instruction_init(instruction, form);
    instruction->suffix = (uint8_t)take(word, &position, isa_suffix_sets[form->suffixes].bits);
    if (form->simd)
        instruction->guard = (uint8_t)(ISA_P0 + take(word, &position, GUARD_BITS));
    if (instruction->suffix >= isa_suffix_sets[form->suffixes].count ||
        instruction->guard == ISA_ALWAYS + ISA_NEGATED)
        return false;

    unsigned selector = take(word, &position, selector_bits(form)), choice = 0;
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        for (unsigned part = 0; part < 2; part++) {
            const struct isa_field *field = isa_field_of(form, operand, part);
            struct isa_value *value = &instruction->operands[operand].part[part];
            bool selected = is_selectable(field) ? ++choice == selector : !field->registers;
            if (field->constant == ISA_CONSTANT_WIDE && selected) {
                *value = (struct isa_value){(uint32_t)(word >> CONSTANT_SHIFT), ISA_ZERO, true};
                end = CONSTANT_SHIFT;
            } else if (field->bits &&
                       !unpack_field(field, take(word, &position, field->bits), address, value)) {
                return false;
            }
            if (!is_aligned(form, operand, value->constant))
                return false;
        }
    }
    return selector <= choice &&
           (position == end || low_bits(word >> position, end - position) == 0);
}

bool isa_out_of_range(int64_t value, int64_t least, int64_t greatest, const char *remedy,
                      epu_error *error) {
    // Expressions have 64 bits, so ~ on the top bit of a narrower pattern lands just below it.
    char mask[80];
    if (greatest == -2 * least - 1 && value < 0 && value >= 2 * least) {
        snprintf(mask, sizeof mask, "; for a mask of the low bits, write (...) & %#" PRIx64,
                 (uint64_t)greatest);
        remedy = mask;
    }
    return isa_fail(error, "the value %" PRId64 " is out of the range %" PRId64 " to %" PRId64 "%s",
                    value, least, greatest, remedy);
}

bool isa_set_constant(struct isa_instruction *instruction, uint32_t address, unsigned operand,
                      unsigned part, int64_t value, epu_error *error) {
    const struct isa_field *field = isa_field_of(instruction->form, operand, part);
    if (field->constant == ISA_CONSTANT_NO)
        return isa_fail(error, "this operand cannot be a constant");
    if (!is_aligned(instruction->form, operand, value))
        return isa_fail(error, "the code address %#" PRIx64 " is not a multiple of %d",
                        (uint64_t)value, ISA_WORD_BYTES);
    if (field->constant == ISA_CONSTANT_RELATIVE) {
        int64_t distance = value / ISA_WORD_BYTES - address / ISA_WORD_BYTES;
        if (distance < field->least || distance > field->greatest)
            return isa_fail(error,
                            "the target is %" PRId64 " instructions away, out of the range %" PRId64
                            " to %" PRId64,
                            distance, field->least, field->greatest);
    } else if (value < field->least || value > field->greatest) {
        bool is_paired = field->constant == ISA_CONSTANT_PAIRED;
        if (isa_operand_role(instruction->form, operand) == ISA_ROLE_LRM &&
            instruction->operands[operand].part[0].reg == ISA_ZERO && value > 0 &&
            value < ISA_MAX_LRM_BYTES)
            return isa_out_of_range(value, field->least, field->greatest,
                                    "; in a larger LRM, such an address goes in a scalar register",
                                    error);
        return isa_out_of_range(value, field->least, field->greatest,
                                is_paired ? " beside another constant; put one in a register" : "",
                                error);
    }
    instruction->operands[operand].part[part] = (struct isa_value){(uint32_t)value, ISA_ZERO, true};
    return true;
}

static void note_read(struct isa_register_use *use, unsigned code) {
    unsigned class = isa_register_class(code);
    if (class & (ISA_CLASS_SCALAR | ISA_CLASS_VECTOR | ISA_CLASS_PREDICATE))
        use->reads[use->read_count++] = (uint8_t)code;
    else if (class == ISA_CLASS_NEGATED)
        use->reads[use->read_count++] = (uint8_t)(code - ISA_NEGATED);
}

struct isa_register_use isa_register_use(const struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    struct isa_register_use use = {.written = form->action == ISA_ACTION_CALL ? ISA_LR : ISA_ZERO};
    note_read(&use, instruction->guard);
    for (unsigned operand = 0; form->operands[operand]; operand++) {
        const struct isa_value *parts = instruction->operands[operand].part;
        if (isa_operand_role(form, operand) == ISA_ROLE_RESULT) {
            use.written = parts[0].reg;
        } else {
            note_read(&use, parts[0].reg);
            note_read(&use, parts[1].reg);
        }
    }
    if (form->action == ISA_ACTION_MAC)
        note_read(&use, use.written);
    if (form->action == ISA_ACTION_RETURN)
        note_read(&use, ISA_LR);
    return use;
}
