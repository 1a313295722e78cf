#include "tools/debug/core/run/access.h"

#include "emu/inspect.h"
#include "tools/base/items.h"
#include "tools/debug/core/c/value.h"

#include <stdlib.h>

static unsigned register_kinds(const struct emu_op *op, unsigned code) {
    struct isa_register_use use = isa_register_use(&op->instruction);
    unsigned kinds = use.written == code && code != ISA_ZERO ? ACCESS_WRITE : 0;
    for (unsigned i = 0; i < use.read_count; i++)
        kinds |= use.reads[i] == code ? ACCESS_READ : 0;
    return kinds;
}

// An instruction's destination is its first operand.
bool access_is_possible(const struct emu_op *op, const struct place *place, unsigned kinds) {
    static const enum isa_role roles[] = {
        [PLACE_LRM] = ISA_ROLE_LRM, [PLACE_OCM] = ISA_ROLE_OCM, [PLACE_DDR] = ISA_ROLE_DDR};
    const struct isa_form *form = op->instruction.form;
    if (!form)
        return false;
    if (place->kind == PLACE_REGISTER)
        return register_kinds(op, place->slot) & kinds;
    for (unsigned operand = 0; form->operands[operand]; operand++)
        if (isa_operand_role(form, operand) == roles[place->kind] &&
            kinds & (operand ? ACCESS_READ : ACCESS_WRITE))
            return true;
    return false;
}

struct search {
    const struct emu_core *core;
    const struct place *place;
    struct selection pes;
    unsigned kinds;
    struct isa_buffer *accesses;
};

static int64_t read_element(const struct emu_core *core, const struct place *place,
                            const struct access *access) {
    struct place element = place_element(place, access->element, access->pe);
    return place_read(core, &element, 0);
}

static void note(const struct search *search, struct access access) {
    const struct place *place = search->place;
    if (!(search->kinds & (access.writes ? ACCESS_WRITE : ACCESS_READ)))
        return;
    if (place_is_grid(place) ? !selection_holds(search->pes, search->core->n, (uint32_t)access.pe)
                             : place_is_per_pe(place) && place->pe != access.pe)
        return;
    access.change.old = read_element(search->core, place, &access);
    isa_buffer_append(search->accesses, &access, sizeof access);
}

static void note_register(const struct search *search) {
    const struct emu_core *core = search->core;
    const struct emu_op *op = access_next_op(core);
    unsigned code = search->place->slot, kinds = register_kinds(op, code) & search->kinds;
    if (!kinds)
        return;
    bool writes = kinds & ACCESS_WRITE;
    if (!isa_is_per_pe(code)) {
        note(search, (struct access){.pe = EMU_SCALAR_UNIT, .writes = writes});
        return;
    }
    // A guard is read by the PEs that it switches off, too.
    bool is_guard = !writes && (op->instruction.guard | ISA_NEGATED) == (code | ISA_NEGATED) &&
                    isa_is_predicate(code);
    for (uint32_t pe = 0; pe < core->pes; pe++)
        if (is_guard || emu_is_on(core, op, pe))
            note(search, (struct access){.pe = (int32_t)pe, .writes = writes});
}

static bool is_same_memory(const struct search *search, const struct emu_touch *touch) {
    const struct emu_binding *bindings = search->core->device->bindings;
    if (touch->memory != EMU_DDR)
        return search->place->kind == (touch->memory == EMU_LRM ? PLACE_LRM : PLACE_OCM);
    return search->place->kind == PLACE_DDR && bindings[touch->buffer].name &&
           bindings[touch->buffer].canonical == bindings[search->place->slot].canonical;
}

static void note_touch(void *context, const struct emu_touch *touch) {
    const struct search *search = context;
    const struct place *place = search->place;
    uint64_t end = (uint64_t)touch->address + touch->bytes;
    if (!is_same_memory(search, touch) || end <= place->address)
        return;
    for (uint64_t at, element = place_element_at(place, touch->address);
         element < place->count && (at = place_address(place, element)) < end; element++)
        note(search,
             (struct access){.pe = touch->pe,
                             .writes = touch->writes,
                             .element = (uint32_t)element,
                             .address = at > touch->address ? (uint32_t)at : touch->address});
}

void access_list(const struct emu_core *core, const struct place *place, struct selection pes,
                 unsigned kinds, struct isa_buffer *accesses) {
    struct search search = {core, place, pes, kinds, accesses};
    if (place->kind == PLACE_REGISTER)
        note_register(&search);
    else
        emu_footprint(core, access_next_op(core), note_touch, &search);
}

void access_finish(const struct emu_core *core, const struct place *place,
                   struct isa_buffer *accesses) {
    EACH_ITEM (struct access, access, accesses)
        access->change.new = read_element(core, place, access);
}

// ---- Variables without a home

// False if a byte of the element is not known.
static bool read_tracked(const struct place *place, const tracked_byte *bytes, int64_t *value) {
    uint32_t size = place_element_bytes(place);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < size; i++) {
        if (bytes[i] >= BYTE_LOST)
            return false;
        bits |= (uint64_t)bytes[i] << 8 * i;
    }
    *value = place_extend(place, bits);
    return true;
}

bool access_list_changes(const struct scope *scope, const struct place *place,
                         struct isa_buffer *accesses) {
    size_t size = c_type_of(scope, &c_source_of(scope)->variables.items[place->slot])->bytes;
    tracked_byte *before = calloc(3 * size * scope->core->pes, sizeof *before);
    if (!before)
        return false;
    tracked_byte *now = before + size * scope->core->pes, *assigned = now + size * scope->core->pes;
    struct selection pes = place_pes(scope, place);
    bool is_sound =
        tracker_read(scope, (int32_t)place->slot, &(struct tracker_change){before, assigned}, now);
    for (uint32_t i = 0; is_sound && i < selection_count(pes) * place->count; i++) {
        struct access access = {
            (int32_t)selection_pe(pes, scope->core->n, i / (uint32_t)place->count), true,
            .element = i % (uint32_t)place->count};
        struct place element = place_element(place, access.element, access.pe);
        size_t at = (size_t)access.pe * size + element.address;
        if (element.address + place_element_bytes(place) > size)
            continue;
        access.was_lost = !read_tracked(place, before + at, &access.change.old);
        if (read_tracked(place, now + at, &access.change.new) &&
            (access_changes(&access) || assigned[at] != BYTE_UNSEEN))
            isa_buffer_append(accesses, &access, sizeof access);
    }
    free(before);
    return is_sound && !accesses->failed;
}
