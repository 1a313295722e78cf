#include "tools/debug/core/values/place.h"

#include "emu/inspect.h"
#include "tools/debug/core/c/spell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 256, TYPE_NAME_BYTES = 8 };

// What is left of the indices of a name.
struct indices {
    const int64_t *next;
    size_t count;
};

static int64_t take_index(struct indices *indices) {
    indices->count--;
    return *indices->next++;
}

static const char *type_name(struct value_type type, char name[TYPE_NAME_BYTES]) {
    return epu_layout_text(&(epu_layout){.type = type.type, .fraction_bits = type.fraction_bits},
                           name, TYPE_NAME_BYTES);
}

bool place_parse_type(const char *name, struct value_type *type) {
    char spelling[TYPE_NAME_BYTES];
    for (epu_type each = EPU_U8; each <= EPU_FX; each++) {
        for (uint32_t bits = 0; bits < (each == EPU_FX ? 32 : 1); bits++) {
            if (strcasecmp(name, type_name((struct value_type){each, bits, false}, spelling)) ==
                0) {
                *type = (struct value_type){each, bits, false};
                return true;
            }
        }
    }
    return false;
}

static const epu_layout *layout_of(const struct emu_core *core, const struct place *place) {
    return &core->device->bindings[place->slot].buffer->layout;
}

// ---- From names to places

static bool take_pe(const struct emu_core *core, const char *name, struct indices *indices,
                    struct place *place, epu_error *error) {
    if (indices->count == 0)
        return true;
    if (!place_is_per_pe(place) || indices->count > 2)
        return isa_fail(error, "`%s` has too many indices", name);
    int64_t first = take_index(indices);
    if (indices->count == 0) {
        place->pe = (int32_t)first;
        return (first >= 0 && first < core->pes) ||
               isa_fail(error, "there is no PE %" PRId64 "; the last is %u", first, core->pes - 1);
    }
    int64_t column = take_index(indices);
    if (first < 0 || first >= core->n || column < 0 || column >= core->n)
        return isa_fail(error, "row %" PRId64 ", column %" PRId64 " is outside the %u x %u array",
                        first, column, core->n, core->n);
    place->pe = (int32_t)(first * core->n + column);
    return true;
}

static const struct isa_register_name *find_array_element(const struct scope *scope,
                                                          const char *name, int64_t index) {
    char element[NAME_BYTES + 24];
    snprintf(element, sizeof element, "%s[%" PRId64 "]", name, index);
    return names_find_register(scope, element);
}

static bool find_register(const struct scope *scope, const char *name, struct indices *indices,
                          struct place *place) {
    const struct isa_register_name *named = names_find_register(scope, name);
    if (!named && indices->count && (named = find_array_element(scope, name, *indices->next)))
        take_index(indices);
    int code = named ? named->reg : -1;
    if (!named && !names_find_declaration(scope, name) && !names_find_argument(scope, name) &&
        !names_find_symbol(scope, name))
        code = names_parse_register(name);
    if (code < 0)
        return false;
    *place = place_of_register((unsigned)code, PLACE_ANY_PE);
    place->named = named;
    const struct isa_argument *argument = names_find_argument(scope, name);
    if (argument && argument->kind == ISA_ARGUMENT_PARAM && argument->slot == place->slot) {
        const epu_kernel *kernel = scope->core->device->kernel;
        const epu_layout *declared =
            &kernel->settings[argument - kernel->declared->arguments].description.layout;
        if (epu_type_bytes(declared->type) == sizeof(uint32_t))
            place->element = (struct value_type){declared->type, declared->fraction_bits, false};
    }
    return true;
}

// All of a memory, tensor or named buffer.
static bool find_memory(const struct scope *scope, const char *name, struct place *place) {
    const struct isa_argument *argument = names_find_argument(scope, name);
    const struct isa_symbol *symbol = names_find_symbol(scope, name);
    *place = (struct place){.element = {.type = EPU_U8}, .pe = PLACE_ANY_PE};
    if (argument && argument->kind <= ISA_ARGUMENT_INOUT) {
        place->kind = PLACE_DDR;
        place->slot = argument->slot;
        const epu_layout *layout = layout_of(scope->core, place);
        place->element = (struct value_type){layout->type, layout->fraction_bits, false};
    } else if (symbol && (symbol->space == ISA_SPACE_OCM || symbol->space == ISA_SPACE_LRM)) {
        place->kind = symbol->space == ISA_SPACE_OCM ? PLACE_OCM : PLACE_LRM;
        place->address = symbol->address;
        place->count = symbol->size ? symbol->size : 1;
        return true;
    } else if (strcasecmp(name, "ocm") == 0 || strcasecmp(name, "lrm") == 0) {
        place->kind = strcasecmp(name, "ocm") == 0 ? PLACE_OCM : PLACE_LRM;
        place->element.type = EPU_I32;
    } else {
        return false;
    }
    place->count = place_room(scope->core, place);
    return true;
}

// NAME.TYPE
static bool find_typed_memory(const struct scope *scope, const char *name, struct place *place) {
    const char *dot = strrchr(name, '.');
    struct value_type type;
    char stem[NAME_BYTES];
    if (!dot || !place_parse_type(dot + 1, &type))
        return false;
    snprintf(stem, sizeof stem, "%.*s", (int)(dot - name), name);
    if (!find_memory(scope, stem, place))
        return false;
    uint64_t bytes = place->count * place_element_bytes(place);
    place->element = type;
    place->count = bytes / place_element_bytes(place);
    return true;
}

static bool take_offset(const char *name, struct indices *indices, struct place *place,
                        epu_error *error) {
    if (indices->count == 0)
        return true;
    int64_t offset = take_index(indices);
    if (offset < -(int64_t)place->address || offset > UINT32_MAX - place->address)
        return isa_fail(error, "%" PRId64 " is outside `%s`", offset, name);
    place->address += (uint32_t)offset;
    place->count = 1;
    return true;
}

static bool take_coordinates(const struct emu_core *core, const char *name, struct indices *indices,
                             struct place *place, epu_error *error) {
    const epu_layout *layout = layout_of(core, place);
    for (uint32_t axis = 0; axis < layout->rank && indices->count; axis++) {
        int64_t index = take_index(indices);
        char shape[128];
        if (index < 0 || index >= layout->shape[axis])
            return isa_fail(error, "index %" PRId64 " is outside `%s`, which is %s", index, name,
                            epu_layout_text(layout, shape, sizeof shape));
        place->count /= layout->shape[axis];
        place->address += (uint32_t)((uint64_t)index * place->count * place_element_bytes(place));
    }
    return true;
}

static bool fail_to_find(const struct scope *scope, const char *name, epu_error *error) {
    size_t length = 0;
    while (find_array_element(scope, name, (int64_t)length))
        length++;
    if (length)
        return isa_fail(error, "`%s` is an array; use %s[0] to %s[%zu]", name, name, name,
                        length - 1);
    const struct isa_program *program = scope->core->code->program;
    for (size_t i = 0; i < program->register_name_count; i++)
        if (strcmp(program->register_names[i].name, name) == 0)
            return isa_fail(error, "the register `%s` is not in scope here", name);
    if (names_find_symbol(scope, name))
        return isa_fail(error, "`%s` is a constant, and not a register or memory", name);
    return isa_fail(error, "nothing is called `%s` here", name);
}

bool place_find(const struct scope *scope, const char *name, const int64_t *indices, size_t count,
                struct place *place, epu_error *error) {
    const struct emu_core *core = scope->core;
    struct indices rest = {indices, count};
    if (names_is_nameless(scope, name))
        return isa_fail(
            error, "`%s` is a constant or parameter here, and the program does not keep its value",
            name);
    if (find_register(scope, name, &rest, place))
        return take_pe(core, name, &rest, place, error);
    if (names_find_declaration(scope, name))
        return fail_to_find(scope, name, error);
    bool is_plain = find_memory(scope, name, place);
    if (!is_plain && !find_typed_memory(scope, name, place))
        return fail_to_find(scope, name, error);
    bool is_indexed = is_plain && place->kind == PLACE_DDR
                          ? take_coordinates(core, name, &rest, place, error)
                          : take_offset(name, &rest, place, error);
    return is_indexed && take_pe(core, name, &rest, place, error) &&
           place_check(core, place, error);
}

// ---- Contents

static uint64_t memory_bytes(const struct emu_core *core, const struct place *place) {
    if (place->kind == PLACE_DDR)
        return core->device->bindings[place->slot].bytes;
    if (place->kind == PLACE_REGISTER)
        return sizeof(uint32_t);
    return place->kind == PLACE_OCM ? core->ocm_bytes : core->lrm_bytes;
}

uint64_t place_room(const struct emu_core *core, const struct place *place) {
    uint64_t bytes = memory_bytes(core, place);
    return place->address < bytes ? (bytes - place->address) / place_element_bytes(place) : 0;
}

bool place_check(const struct emu_core *core, const struct place *place, epu_error *error) {
    static const char *const names[] = {"a register", "LRM", "OCM"};
    if (place->kind == PLACE_VARIABLE || place->count <= place_room(core, place))
        return true;
    return isa_fail(error, "%" PRIu64 " bytes from 0x%x do not fit in %s, which has %" PRIu64,
                    place->count * place_element_bytes(place), place->address,
                    place->kind == PLACE_DDR ? core->device->bindings[place->slot].name
                                             : names[place->kind],
                    memory_bytes(core, place));
}

uint32_t place_address(const struct place *place, uint64_t element) {
    uint64_t offset = place->rank ? 0 : element * place_element_bytes(place);
    for (uint32_t axis = place->rank; axis--; element /= place->axes[axis].count)
        offset += element % place->axes[axis].count * place->axes[axis].stride;
    return place->address + (uint32_t)offset;
}

uint64_t place_element_at(const struct place *place, uint64_t address) {
    uint64_t low = 0, high = place->count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if ((uint64_t)place_address(place, middle) + place_element_bytes(place) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct place place_element(const struct place *place, uint64_t element, int32_t pe) {
    struct place one = *place;
    one.address = place_address(place, element);
    one.rank = 0;
    one.count = 1;
    one.pe = place_is_grid(place) ? pe : place->pe;
    return one;
}

void place_read_bytes(const struct emu_core *core, const struct place *place, uint32_t pe,
                      void *to) {
    uint64_t bytes = place->count * place_element_bytes(place);
    pe = place->pe == PLACE_ANY_PE ? pe : (uint32_t)place->pe;
    if (place->rank) {
        for (uint64_t i = 0; i < place->count; i++) {
            struct place one = place_element(place, i, (int32_t)pe);
            place_read_bytes(core, &one, pe, (char *)to + i * place_element_bytes(place));
        }
    } else if (place->kind == PLACE_REGISTER) {
        uint32_t value = emu_register(core, place->slot, pe);
        memcpy(to, &(uint32_t){isa_is_predicate(place->slot) ? value & 1 : value}, sizeof value);
    } else if (place->kind == PLACE_LRM) {
        for (uint32_t i = 0; i < bytes; i++)
            ((uint8_t *)to)[i] = *emu_lrm_byte(core, pe, place->address + i);
    } else if (place->kind == PLACE_OCM) {
        memcpy(to, core->ocm + place->address, bytes);
    } else {
        // The size of a whole buffer may not fit in 32 bits.
        uint32_t half = (uint32_t)(bytes / 2);
        emu_ddr_read(core, place->slot, place->address, to, half);
        emu_ddr_read(core, place->slot, place->address + half, (char *)to + half,
                     (uint32_t)(bytes - half));
    }
}

int64_t place_read(const struct emu_core *core, const struct place *place, uint32_t pe) {
    struct place first = place_element(place, 0, PLACE_ANY_PE);
    uint64_t bits = 0;
    place_read_bytes(core, &first, pe, &bits);
    return place_extend(place, bits);
}

int64_t place_extend(const struct place *place, uint64_t bits) {
    epu_type type = place->element.type;
    if (type == EPU_F16 || type == EPU_F32 || place->element.is_wide)
        return (int64_t)bits;
    return (int64_t)epu_element_value(&(epu_layout){.type = type == EPU_FX ? EPU_I32 : type}, &bits,
                                      0);
}

// ---- From places to names

static void print_register(const struct scope *scope, const struct place *place,
                           struct isa_buffer *text) {
    if (place->named)
        isa_buffer_printf(text, "%s", place->named->name);
    else
        names_print_register(scope, place->slot, text);
    if (!place_is_per_pe(place) || place->pe == PLACE_ANY_PE)
        return;
    bool is_in_array = text->size && text->data[text->size - 1] == ']';
    text->size -= is_in_array;
    isa_buffer_printf(text, "%s%d]", is_in_array ? ", " : "[", place->pe);
}

static void print_tensor_element(const struct emu_core *core, const struct place *place,
                                 struct isa_buffer *text) {
    const epu_layout *layout = layout_of(core, place);
    char type[TYPE_NAME_BYTES];
    isa_buffer_printf(text, "%s", core->device->bindings[place->slot].name);
    if (layout->type != place->element.type || place->address % place_element_bytes(place)) {
        isa_buffer_printf(text, ".%s[%u]", type_name(place->element, type), place->address);
        return;
    }
    uint64_t index = place->address / place_element_bytes(place);
    uint64_t stride = epu_layout_elements(layout);
    for (uint32_t axis = 0; axis < layout->rank && stride; axis++) {
        stride /= layout->shape[axis];
        isa_buffer_printf(text, "%s%" PRIu64 "%s", axis ? ", " : "[", index / stride,
                          axis + 1 == layout->rank ? "]" : "");
        index %= stride;
    }
}

void place_print(const struct scope *scope, const struct place *place, struct isa_buffer *text) {
    if (c_name_place(scope, place, text))
        return;
    if (place->kind == PLACE_VARIABLE) {
        isa_buffer_printf(text, "byte %u of %s", place->address,
                          c_source_of(scope)->variables.items[place->slot].name);
    } else if (place->kind == PLACE_REGISTER) {
        print_register(scope, place, text);
    } else if (place->kind == PLACE_DDR) {
        print_tensor_element(scope->core, place, text);
    } else {
        char type[TYPE_NAME_BYTES];
        bool in_ocm = place->kind == PLACE_OCM;
        isa_buffer_printf(text, "%s.%s[", in_ocm ? "ocm" : "lrm", type_name(place->element, type));
        names_print_address(scope, in_ocm ? ISA_SPACE_OCM : ISA_SPACE_LRM, place->address, text);
        if (!in_ocm && place->pe != PLACE_ANY_PE)
            isa_buffer_printf(text, ", %d", place->pe);
        isa_buffer_printf(text, "]");
    }
}

// ---- Selections

unsigned pe_mask(const struct emu_core *core) {
    const struct isa_instruction *instruction = &core->code->ops[core->state.pc].instruction;
    const struct isa_span *span = map_span(core->code, core->state.pc);
    if (span->scope != ISA_NO_INDEX && span->mask != ISA_MASK_UNKNOWN)
        return span->mask;
    return instruction->form ? instruction->guard : ISA_ALWAYS;
}

bool pe_is_in_mask(const struct emu_core *core, unsigned mask, uint32_t pe) {
    return mask == ISA_ALWAYS || emu_register(core, mask, pe);
}

bool pe_is_on(const struct emu_core *core, uint32_t pe) {
    return pe_is_in_mask(core, pe_mask(core), pe);
}

bool pe_is_any_on(const struct scope *scope) {
    unsigned mask = pe_mask(scope->core);
    for (uint32_t i = 0; i < selection_count(scope->pes); i++)
        if (pe_is_in_mask(scope->core, mask, selection_pe(scope->pes, scope->core->n, i)))
            return true;
    return false;
}
