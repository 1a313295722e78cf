// C's types: the program's own (isa/source.h), and those that expressions need besides.
#ifndef TOOLS_DEBUG_CORE_C_TYPES_H
#define TOOLS_DEBUG_CORE_C_TYPES_H

#include "tools/debug/core/values/place.h"

extern const struct isa_type c_int, c_unsigned, c_long, c_unsigned_long, c_float, c_double;

static inline bool c_is_pointer(const struct isa_type *type) {
    return type->kind == ISA_TYPE_POINTER || type->kind == ISA_TYPE_REFERENCE;
}

// A number or a pointer.
static inline bool c_is_scalar(const struct isa_type *type) {
    return type->kind >= ISA_TYPE_SIGNED && type->kind <= ISA_TYPE_REFERENCE;
}

static inline bool c_is_real(const struct isa_type *type) {
    return type->kind == ISA_TYPE_FLOAT || type->kind == ISA_TYPE_FIXED;
}

static inline bool c_has_members(const struct isa_type *type) {
    return type->kind == ISA_TYPE_STRUCT || type->kind == ISA_TYPE_UNION;
}

// 0 if only the running program knows.
static inline uint32_t c_array_length(const struct isa_type *array) {
    return array->of->bytes ? array->bytes / array->of->bytes : 0;
}

bool c_is_signed(const struct isa_type *type);
// Extends the low bits of a scalar to 64, as its type says.
uint64_t c_extend(const struct isa_type *type, uint64_t value, uint32_t bits);
// The number that a scalar's bits stand for.
double c_real_value(const struct isa_type *type, uint64_t bits);
// The nearest type of the machine's, by which a scalar is formatted.
struct value_type c_machine_type(const struct isa_type *type);

// A type by a name such as "unsigned char", "uint8_t" or "point", or NULL.
const struct isa_type *c_find_type(const struct isa_program *program, const char *name);
// Appends the type as a cast would spell it.
void c_spell_type(const struct isa_type *type, struct isa_buffer *text);

// Some of a value's bytes, or a bit-field in them.
struct c_part {
    const struct isa_type *type;
    uint32_t offset;
    uint32_t first_bit, bits; // both 0 unless it is a bit-field
};

static inline struct c_part c_element(struct c_part array, uint32_t index) {
    return (struct c_part){array.type->of, .offset = array.offset + index * array.type->of->bytes};
}

static inline struct c_part c_member(struct c_part whole, const struct isa_member *member) {
    return (struct c_part){member->type, whole.offset + (uint32_t)(member->value / 8),
                           (uint32_t)(member->value % 8), member->bits};
}

enum { C_MAX_DEPTH = 32 }; // to which types are followed into their parts

// Narrows the part to its member of that name, which may be in a base class or a nameless struct.
bool c_find_member(struct c_part *part, const char *name);

#endif
