#include "tools/debug/core/c/types.h"

#include "isa/floats.h"

#include <string.h>

#define BUILT_IN(spelling, what, size)                                                             \
    { .name = (spelling), .kind = ISA_TYPE_##what, .bytes = (size) }

const struct isa_type c_int = BUILT_IN("int", SIGNED, 4),
                      c_unsigned = BUILT_IN("unsigned int", UNSIGNED, 4),
                      c_long = BUILT_IN("long long", SIGNED, 8),
                      c_unsigned_long = BUILT_IN("unsigned long long", UNSIGNED, 8),
                      c_float = BUILT_IN("float", FLOAT, 4),
                      c_double = BUILT_IN("double", FLOAT, 8);

static const struct isa_type built_in[] = {
    BUILT_IN("void", VOID, 0),
    BUILT_IN("bool", BOOL, 1),
    BUILT_IN("char", SIGNED, 1),
    BUILT_IN("signed char", SIGNED, 1),
    BUILT_IN("unsigned char", UNSIGNED, 1),
    BUILT_IN("short", SIGNED, 2),
    BUILT_IN("unsigned short", UNSIGNED, 2),
    BUILT_IN("int", SIGNED, 4),
    BUILT_IN("unsigned", UNSIGNED, 4),
    BUILT_IN("unsigned int", UNSIGNED, 4),
    BUILT_IN("long", SIGNED, 4),
    BUILT_IN("unsigned long", UNSIGNED, 4),
    BUILT_IN("long long", SIGNED, 8),
    BUILT_IN("unsigned long long", UNSIGNED, 8),
    BUILT_IN("float", FLOAT, 4),
    BUILT_IN("double", FLOAT, 8),
    BUILT_IN("int8_t", SIGNED, 1),
    BUILT_IN("uint8_t", UNSIGNED, 1),
    BUILT_IN("int16_t", SIGNED, 2),
    BUILT_IN("uint16_t", UNSIGNED, 2),
    BUILT_IN("int32_t", SIGNED, 4),
    BUILT_IN("uint32_t", UNSIGNED, 4),
    BUILT_IN("int64_t", SIGNED, 8),
    BUILT_IN("uint64_t", UNSIGNED, 8),
};

bool c_is_signed(const struct isa_type *type) {
    if (type->kind == ISA_TYPE_ENUM)
        return !type->of || type->of->kind == ISA_TYPE_SIGNED;
    return type->kind == ISA_TYPE_SIGNED || type->kind == ISA_TYPE_FIXED;
}

uint64_t c_extend(const struct isa_type *type, uint64_t value, uint32_t bits) {
    uint32_t spare = 64 - (bits ? bits : 8 * type->bytes);
    return c_is_signed(type) ? (uint64_t)((int64_t)(value << spare) >> spare)
                             : value << spare >> spare;
}

double c_real_value(const struct isa_type *type, uint64_t bits) {
    if (type->kind != ISA_TYPE_FLOAT)
        return ldexp(c_is_signed(type) ? (double)(int64_t)bits : (double)bits,
                     -(int)type->fraction_bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return type->bytes == 8   ? value
           : type->bytes == 4 ? isa_f32_value((uint32_t)bits)
                              : isa_f16_value((uint16_t)bits);
}

struct value_type c_machine_type(const struct isa_type *type) {
    static const epu_type integers[][2] = {[1] = {EPU_U8, EPU_I8},
                                           [2] = {EPU_U16, EPU_I16},
                                           [4] = {EPU_U32, EPU_I32},
                                           [8] = {EPU_U32, EPU_I32}};
    struct value_type result = {integers[type->bytes][c_is_signed(type)],
                                .is_wide = type->bytes == 8};
    if (type->kind == ISA_TYPE_FLOAT)
        result.type = type->bytes == 2 ? EPU_F16 : EPU_F32;
    if (type->kind == ISA_TYPE_FIXED && type->bytes == 4 && type->fraction_bits < 32)
        result = (struct value_type){EPU_FX, .fraction_bits = type->fraction_bits};
    return result;
}

const struct isa_type *c_find_type(const struct isa_program *program, const char *name) {
    for (size_t i = 0; i < ISA_COUNT(built_in); i++)
        if (strcmp(built_in[i].name, name) == 0)
            return &built_in[i];
    ISA_EACH (type, &program->source.types)
        if (strcmp(type->name, name) == 0)
            return type;
    return NULL;
}

static bool is_derived(const struct isa_type *type) {
    return type && !*type->name && (c_is_pointer(type) || type->kind == ISA_TYPE_ARRAY);
}

static const char *stem_of(const struct isa_type *type) {
    if (type && *type->name)
        return type->name;
    return !type || type->kind == ISA_TYPE_VOID ? "void"
           : type->kind == ISA_TYPE_FUNCTION    ? "function"
                                                : "{...}";
}

void c_spell_type(const struct isa_type *type, struct isa_buffer *text) {
    const struct isa_type *chain[C_MAX_DEPTH];
    size_t count = 0;
    for (; is_derived(type) && count < C_MAX_DEPTH; type = type->of)
        chain[count++] = type;
    isa_buffer_printf(text, "%s%s", stem_of(type), count ? " " : "");
    for (size_t i = count; i--;) {
        bool is_to_array = i + 1 < count && !c_is_pointer(chain[i + 1]);
        if (c_is_pointer(chain[i]))
            isa_buffer_printf(text, "%s%c", is_to_array ? "(" : "",
                              chain[i]->kind == ISA_TYPE_POINTER ? '*' : '&');
    }
    for (size_t i = 0; i < count; i++) {
        if (!c_is_pointer(chain[i]))
            isa_buffer_printf(text, "%s[%.0u]", i && c_is_pointer(chain[i - 1]) ? ")" : "",
                              c_array_length(chain[i]));
    }
}

// `budget` bounds the work on types that are made to be deep or wide.
static bool find_member(struct c_part *part, const char *name, unsigned *budget) {
    const struct isa_type *type = part->type;
    for (int is_nested = 0; is_nested < 2 && c_has_members(type); is_nested++) {
        for (uint32_t i = 0; i < type->member_count && *budget; i++) {
            struct c_part inner = c_member(*part, &type->members[i]);
            const char *own = type->members[i].name;
            if (is_nested ? !*own && --*budget && find_member(&inner, name, budget)
                          : strcmp(own, name) == 0) {
                *part = inner;
                return true;
            }
        }
    }
    return false;
}

bool c_find_member(struct c_part *part, const char *name) {
    return find_member(part, name, &(unsigned){C_MAX_DEPTH * C_MAX_DEPTH});
}
