#include "tools/debug/core/c/spell.h"

#include <string.h>

enum { MOST_PARTS = 256 };

struct speller {
    const struct scope *scope;
    const struct c_value *value;
    uint32_t pe;
    struct format format;
    struct isa_buffer *text;
    unsigned parts; // so far
};

// ---- Values

static void spell_pointer(const struct speller *speller, const struct isa_type *type,
                          uint64_t address) {
    struct place place = c_place_at(address, 1, 0);
    bool is_code = type->of && type->of->kind == ISA_TYPE_FUNCTION;
    if (place.kind == PLACE_DDR) {
        isa_buffer_printf(speller->text, "<%s + %u>",
                          speller->scope->core->device->bindings[place.slot].name, place.address);
        return;
    }
    struct isa_buffer name = {0};
    if (address)
        names_print_address(speller->scope,
                            is_code                   ? ISA_SPACE_CODE
                            : place.kind == PLACE_LRM ? ISA_SPACE_LRM
                                                      : ISA_SPACE_OCM,
                            place.address, &name);
    bool has_name = name.size && *name.data != '0';
    isa_buffer_printf(speller->text, has_name ? "0x%x <%s>" : "0x%x%.0s", (uint32_t)address,
                      text_in(&name));
    isa_buffer_free(&name);
}

// NULL if the value has none.
static const char *word_for(const struct isa_type *type, uint64_t bits) {
    if (type->kind == ISA_TYPE_BOOL && bits <= 1)
        return bits ? "true" : "false";
    for (uint32_t i = 0; type->kind == ISA_TYPE_ENUM && i < type->member_count; i++)
        if (c_extend(type, (uint64_t)type->members[i].value, 0) == bits)
            return type->members[i].name;
    return NULL;
}

static void spell_scalar(const struct speller *speller, struct c_part part) {
    struct c_lane lane = c_read(speller->scope, speller->value, part, speller->pe);
    struct format format = format_for(speller->format, c_machine_type(part.type));
    const char *word = speller->format.letter ? NULL : word_for(part.type, lane.each);
    if (lane.state)
        isa_buffer_printf(speller->text, "<%s>", value_state_text(lane.state));
    else if (c_is_pointer(part.type) && !speller->format.letter)
        spell_pointer(speller, part.type, lane.each);
    else
        isa_buffer_printf(speller->text, "%s",
                          word ? word : format_value(&format, (int64_t)lane.each, false).text);
}

// An array of char is a string if it holds only printable text and then zeros.
static bool spell_string(const struct speller *speller, struct c_part array) {
    uint32_t length = c_array_length(array.type), end = 0;
    char text[MOST_PARTS];
    if (strcmp(array.type->of->name, "char") != 0 || !c_is_scalar(array.type->of) ||
        speller->format.letter || length > MOST_PARTS)
        return false;
    for (uint32_t i = 0; i < length; i++) {
        struct c_lane lane =
            c_read(speller->scope, speller->value, c_element(array, i), speller->pe);
        if (lane.state || (lane.each && (end < i || lane.each < ' ' || lane.each > '~')))
            return false;
        text[i] = (char)lane.each;
        end += lane.each != 0;
    }
    isa_buffer_printf(speller->text, "\"%.*s\"", (int)end, text);
    return true;
}

static void spell_part(struct speller *speller, struct c_part part) {
    const struct isa_type *type = part.type;
    bool is_array = type->kind == ISA_TYPE_ARRAY;
    speller->parts++;
    if (c_is_scalar(type)) {
        spell_scalar(speller, part);
        return;
    }
    if (is_array && type->bytes && spell_string(speller, part))
        return;
    uint32_t count = is_array              ? c_array_length(type)
                     : c_has_members(type) ? type->member_count
                                           : 0,
             i = 0;
    isa_buffer_printf(speller->text, "{");
    for (; i < count && speller->parts <= MOST_PARTS; i++) {
        const char *name = is_array ? "" : type->members[i].name;
        isa_buffer_printf(speller->text, "%s%s%s", i ? ", " : "", name, *name ? " = " : "");
        spell_part(speller, is_array ? c_element(part, i) : c_member(part, &type->members[i]));
    }
    isa_buffer_printf(speller->text, "%s}", i < count || !type->bytes ? "..." : "");
}

void c_spell_value(const struct scope *scope, const struct c_value *value, struct c_part part,
                   uint32_t pe, struct format format, struct isa_buffer *text) {
    spell_part(&(struct speller){scope, value, pe, format, text, 0}, part);
}

// ---- Places

static const struct isa_member *member_at(struct c_part part, uint32_t offset) {
    for (uint32_t i = 0; i < part.type->member_count; i++) {
        struct c_part inner = c_member(part, &part.type->members[i]);
        if (!inner.bits && offset - inner.offset < inner.type->bytes)
            return &part.type->members[i];
    }
    return NULL;
}

static const struct isa_type *name_part(struct c_part part, uint32_t offset, uint32_t bytes,
                                        struct isa_buffer *name) {
    for (int depth = 0; depth < C_MAX_DEPTH && offset - part.offset < part.type->bytes; depth++) {
        const struct isa_member *member = c_has_members(part.type) ? member_at(part, offset) : NULL;
        if (member) {
            isa_buffer_printf(name, "%s%s", *member->name ? "." : "", member->name);
            part = c_member(part, member);
        } else if (part.type->kind == ISA_TYPE_ARRAY && part.type->of->bytes) {
            uint32_t index = (offset - part.offset) / part.type->of->bytes;
            isa_buffer_printf(name, "[%u]", index);
            part = c_element(part, index);
        } else {
            return c_is_scalar(part.type) && part.offset == offset && part.type->bytes == bytes
                       ? part.type
                       : NULL;
        }
    }
    return NULL;
}

static const struct isa_type *name_within(const struct scope *scope,
                                          const struct isa_variable *variable,
                                          const struct place *place, struct isa_buffer *name) {
    uint32_t bytes = place_element_bytes(place);
    isa_buffer_printf(name, "%s", variable->name);
    if (place->kind == PLACE_VARIABLE)
        return variable == &c_source_of(scope)->variables.items[place->slot]
                   ? name_part((struct c_part){.type = c_type_of(scope, variable)}, place->address,
                               bytes, name)
                   : NULL;
    if (variable->home.kind < ISA_PLACE_OCM && !c_tensor_of(scope, variable))
        return NULL;
    struct c_result result;
    const struct isa_type *type = NULL;
    if (c_evaluate(scope, variable->name, NULL, &result, &(epu_error){0}) &&
        result.value.form == C_MEMORY) {
        struct c_lane lane =
            c_lane_of(&result.value, place->pe == PLACE_ANY_PE ? 0 : (uint32_t)place->pe);
        struct place start = c_place_at(lane.each, 1, 0);
        if (!lane.state && start.kind == place->kind &&
            (start.kind != PLACE_DDR || start.slot == place->slot))
            type = name_part(result.value.part, place->address - start.address, bytes, name);
    }
    c_result_free(&result);
    return type;
}

const struct isa_type *c_name_place(const struct scope *scope, const struct place *place,
                                    struct isa_buffer *text) {
    if (place->kind == PLACE_REGISTER || c_scope_of(scope) == ISA_NO_INDEX)
        return NULL;
    struct isa_buffer variables = {0}, name = {0};
    const struct isa_type *type = NULL;
    c_list_variables(scope, &variables);
    EACH_ITEM (const struct isa_variable *, variable, &variables) {
        name.size = 0;
        if ((type = name_within(scope, *variable, place, &name)))
            break;
    }
    if (type && text)
        isa_buffer_printf(text, "%s", text_in(&name));
    isa_buffer_free(&variables);
    isa_buffer_free(&name);
    return type;
}
