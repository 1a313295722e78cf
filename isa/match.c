// Matching has two steps. The first hands each written register and constant to a field, and can
// only find the shape wrong. The second gives the constants their values and checks them.
#include "isa/match.h"

enum { DEFAULT_FRACTION_BITS = 16 };

struct placed_constant {
    uint8_t operand, part;
    const struct isa_term *term;
};

struct matcher {
    const struct isa_form *form;
    struct isa_match *match;
    struct placed_constant constants[2 * ISA_MAX_OPERANDS];
    unsigned constant_count;
};

static bool is_zero(const struct isa_term *term) {
    return !term->pending && term->constant == 0;
}

static bool place_register(struct matcher *matcher, unsigned operand, unsigned part, uint8_t code) {
    matcher->match->instruction.operands[operand].part[part].reg = code;
    return isa_field_of(matcher->form, operand, part)->registers & isa_register_class(code);
}

static bool place_constant(struct matcher *matcher, unsigned operand, unsigned part,
                           const struct isa_term *term) {
    if (isa_field_of(matcher->form, operand, part)->constant == ISA_CONSTANT_NO)
        return is_zero(term) && place_register(matcher, operand, part, ISA_ZERO);
    matcher->constants[matcher->constant_count++] =
        (struct placed_constant){(uint8_t)operand, (uint8_t)part, term};
    return true;
}

// A part that was left out is %zero, or else the constant 0.
static bool place_nothing(struct matcher *matcher, unsigned operand, unsigned part) {
    static const struct isa_term zero = {.has_constant = true};
    return place_register(matcher, operand, part, ISA_ZERO) ||
           place_constant(matcher, operand, part, &zero);
}

static bool place_one(struct matcher *matcher, unsigned operand, unsigned part,
                      const struct isa_term *term) {
    if (term->register_count == 0)
        return term->has_constant && place_constant(matcher, operand, part, term);
    return term->register_count == 1 && (!term->has_constant || is_zero(term)) &&
           place_register(matcher, operand, part, term->registers[0]);
}

static bool place_sum(struct matcher *matcher, unsigned operand, const struct isa_term *term) {
    if (term->register_count == 2) {
        unsigned base = isa_is_per_pe(term->registers[1]);
        return (!term->has_constant || is_zero(term)) &&
               place_register(matcher, operand, 0, term->registers[base]) &&
               place_register(matcher, operand, 1, term->registers[!base]);
    }
    if (!place_register(matcher, operand, 0, term->register_count ? term->registers[0] : ISA_ZERO))
        return false;
    return term->has_constant ? place_constant(matcher, operand, 1, term)
                              : place_nothing(matcher, operand, 1);
}

static bool place_operand(struct matcher *matcher, unsigned operand,
                          const struct isa_written_operand *written) {
    const struct isa_operand_type *type = &isa_operand_types[matcher->form->operands[operand]];
    bool plain = type->role == ISA_ROLE_RESULT || type->role == ISA_ROLE_LABEL;
    if (written->role != (plain ? ISA_ROLE_VALUE : type->role))
        return false;
    bool two_parts = type->fields[1] != ISA_FIELD_NONE;
    matcher->match->constant_part[operand] = two_parts;
    if (type->role == ISA_ROLE_DDR)
        return place_one(matcher, operand, 0, &written->buffer) &&
               place_one(matcher, operand, 1, &written->term);
    return two_parts ? place_sum(matcher, operand, &written->term)
                     : place_one(matcher, operand, 0, &written->term);
}

static bool place_operands(struct matcher *matcher, const struct isa_written *written) {
    static const struct isa_term fraction = {.has_constant = true,
                                             .constant = DEFAULT_FRACTION_BITS};
    unsigned count = isa_operand_count(matcher->form);
    bool defaulted = count == written->operand_count + 1u &&
                     matcher->form->operands[count - 1] == ISA_OPERAND_FRACTION;
    if (count != written->operand_count && !defaulted)
        return false;
    for (unsigned operand = 0; operand < written->operand_count; operand++) {
        matcher->match->bad_operand = (uint8_t)operand;
        if (!place_operand(matcher, operand, &written->operands[operand]))
            return false;
    }
    return !defaulted || place_constant(matcher, count - 1, 0, &fraction);
}

static const struct isa_field *field_of(const struct matcher *matcher, unsigned index) {
    return isa_field_of(matcher->form, matcher->constants[index].operand,
                        matcher->constants[index].part);
}

// Turns zeros into %zero until one wide constant is left.
static bool keep_one_wide_constant(struct matcher *matcher) {
    unsigned wide = 0;
    for (unsigned i = 0; i < matcher->constant_count; i++) {
        if (field_of(matcher, i)->constant == ISA_CONSTANT_WIDE) {
            wide++;
            matcher->match->bad_operand = matcher->constants[i].operand;
        }
    }
    for (unsigned i = 0; i < matcher->constant_count && wide > 1; i++) {
        const struct isa_field *field = field_of(matcher, i);
        if (field->constant == ISA_CONSTANT_WIDE && field->registers &&
            is_zero(matcher->constants[i].term)) {
            matcher->constants[i].term = NULL;
            wide--;
        }
    }
    return wide <= 1;
}

static int64_t placeholder(const struct isa_field *field, uint32_t address) {
    int64_t nearest_zero = field->least > 0 ? field->least : 0;
    return field->constant == ISA_CONSTANT_RELATIVE ? address + nearest_zero * ISA_WORD_BYTES
                                                    : nearest_zero;
}

static bool set_constants(struct matcher *matcher, uint32_t address) {
    for (unsigned i = 0; i < matcher->constant_count; i++) {
        struct placed_constant placed = matcher->constants[i];
        if (!placed.term)
            continue;
        int64_t value = placed.term->pending ? placeholder(field_of(matcher, i), address)
                                             : placed.term->constant;
        matcher->match->bad_operand = placed.operand;
        if (!isa_set_constant(&matcher->match->instruction, address, placed.operand, placed.part,
                              value, &matcher->match->error))
            return false;
    }
    return true;
}

enum isa_mismatch isa_match(const struct isa_form *form, unsigned suffix,
                            const struct isa_written *written, uint32_t address,
                            struct isa_match *match) {
    struct matcher matcher;
    matcher.form = form;
    matcher.match = match;
    matcher.constant_count = 0;
    match->bad_operand = 0;
    isa_instruction_init(&match->instruction, form);
    match->instruction.suffix = (uint8_t)suffix;
    match->instruction.guard = written->guard;

    if (!place_operands(&matcher, written))
        return ISA_MISMATCH_SHAPE;
    if (!form->simd && written->guard != ISA_ALWAYS) {
        match->bad_operand = 0;
        isa_error_set(&match->error, "a scalar instruction cannot be predicated");
        return ISA_MISMATCH_GUARD;
    }
    if (!keep_one_wide_constant(&matcher)) {
        isa_error_set(&match->error,
                      "an instruction holds one 32-bit constant; put the others in registers");
        return ISA_MISMATCH_TWO_CONSTANTS;
    }
    return set_constants(&matcher, address) ? ISA_MATCHED : ISA_MISMATCH_RANGE;
}
