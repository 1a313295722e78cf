#include "tools/debug/core/run/change.h"

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/travel.h"
#include "tools/debug/core/values/convenience.h"
#include "tools/debug/core/values/slices.h"

#include <inttypes.h>

enum { MOST_ELEMENTS_SET = 1 << 20 };

// After a trap, this lets the instruction try again.
static bool prepare_to_change(struct debugger *debugger) {
    const struct emu_history *history = &debugger->history;
    uint64_t position = history->position;
    travel_leave_trap(debugger);
    if (emu_history_can_change(history))
        return true;
    emu_history_seek(&debugger->history, position);
    return debug_fail(debugger, "under --check or a profile, the past cannot be changed");
}

static bool edit(struct debugger *debugger, struct emu_edit change) {
    change.core = debugger->scope.core->index;
    return emu_history_edit(&debugger->history, change) || debug_fail_for_memory(debugger);
}

bool change_pc(struct debugger *debugger, const char *text) {
    const struct emu_core *core = debugger->scope.core;
    struct site site;
    if (!location_find_one(debugger, text, &site) || !prepare_to_change(debugger))
        return false;
    if (core->state.status != EMU_RUNNING || !debugger->history.next)
        return debug_fail(debugger, "the core is not running");
    if (!edit(debugger, (struct emu_edit){EMU_EDIT_PC, .value = site.pc}))
        return false;
    frames_enter(debugger, core, site.expansion);
    return true;
}

static bool check_fits(struct debugger *debugger, const struct place *place, int64_t value) {
    int64_t span = INT64_C(1) << 8 * place_element_bytes(place);
    bool is_predicate = place->kind == PLACE_REGISTER && isa_is_predicate(place->slot);
    return is_predicate || (value >= -span / 2 && value < span) ||
           debug_fail(debugger, "%" PRId64 " does not fit in %u bits", value,
                      8 * place_element_bytes(place));
}

static bool write_elements(struct debugger *debugger, const struct place *place, uint32_t pe,
                           int64_t value) {
    static const enum emu_edit_target targets[] = {[PLACE_REGISTER] = EMU_EDIT_REGISTER,
                                                   [PLACE_LRM] = EMU_EDIT_LRM,
                                                   [PLACE_OCM] = EMU_EDIT_OCM,
                                                   [PLACE_DDR] = EMU_EDIT_DDR};
    for (uint64_t i = 0; i < place->count; i++)
        if (!edit(debugger,
                  (struct emu_edit){targets[place->kind], .pe = pe, .slot = place->slot,
                                    .address = place_element(place, i, 0).address,
                                    .bytes = place_element_bytes(place), .value = (uint32_t)value}))
            return false;
    return true;
}

bool change_bytes(struct debugger *debugger, const struct place *place, const uint8_t *bytes) {
    if (place->count > MOST_ELEMENTS_SET)
        return debug_fail(debugger, "at most %d bytes can be changed", MOST_ELEMENTS_SET);
    bool is_sound =
        place_check(debugger->scope.core, place, &debugger->error) && prepare_to_change(debugger);
    for (uint32_t i = 0; i < place->count && is_sound; i++) {
        struct place byte = place_element(place, i, place->pe);
        is_sound = write_elements(debugger, &byte, byte.kind == PLACE_LRM ? (uint32_t)byte.pe : 0,
                                  bytes[i]);
    }
    return is_sound;
}

// ---- C

// The bytes that one PE is to store, with those of a bit-field's neighbours as they are.
struct store {
    struct place place;
    unsigned __int128 bytes;
};

static bool plan_store(struct debugger *debugger, const struct c_value *target,
                       const struct c_value *value, uint32_t pe, struct store *store) {
    const struct c_part *part = &target->part;
    struct c_lane address = c_lane_of(target, pe), bits = c_lane_of(value, pe);
    uint32_t width = part->bits ? part->bits : 8 * part->type->bytes;
    if (address.state || bits.state)
        return debug_fail(debugger, "in PE %u, a value is %s", pe,
                          value_state_text(address.state ? address.state : bits.state));
    *store =
        (struct store){c_place_at(address.each, (part->first_bit + width + 7) / 8, (int32_t)pe), 0};
    if (!place_check(debugger->scope.core, &store->place, &debugger->error))
        return false;
    unsigned __int128 field = (((unsigned __int128)1 << width) - 1) << part->first_bit;
    place_read_bytes(debugger->scope.core, &store->place, pe, &store->bytes);
    store->bytes =
        (store->bytes & ~field) | ((unsigned __int128)bits.each << part->first_bit & field);
    return true;
}

// As in a kernel, only the PEs that are on store, unless the user has chosen none of those.
static bool plan_stores(struct debugger *debugger, const struct c_value *target,
                        const struct c_value *value, struct isa_buffer *stores) {
    struct scope scope = debugger->scope;
    if (target->pe != PLACE_ANY_PE)
        scope.pes = selection_of_one(scope.core->n, (uint32_t)target->pe);
    bool skips_off = pe_is_any_on(&scope);
    for (uint32_t i = 0; i < selection_count(scope.pes); i++) {
        uint32_t pe = selection_pe(scope.pes, scope.core->n, i);
        struct store store;
        if (skips_off && !pe_is_on(scope.core, pe))
            continue;
        if (!plan_store(debugger, target, value, pe, &store))
            return false;
        isa_buffer_append(stores, &store, sizeof store);
    }
    return !stores->failed || debug_fail_for_memory(debugger);
}

static bool make_stores(struct debugger *debugger, const struct isa_buffer *stores) {
    EACH_ITEM (const struct store, store, stores)
        if (!change_bytes(debugger, &store->place, (const uint8_t *)&store->bytes))
            return false;
    return true;
}

static bool can_assign(struct debugger *debugger, const char *text, const struct c_value *target) {
    if (target->form == C_VARIABLE)
        return debug_fail(
            debugger, "`%s` is not in memory; declare it volatile to be able to change it", text);
    return (target->form == C_MEMORY && c_is_scalar(target->part.type)) ||
           debug_fail(debugger, "`%s` is not a number or pointer in memory", text);
}

static bool change_in_c(struct debugger *debugger, const char *target_text, const char *text) {
    struct c_result target, value = {0};
    struct isa_buffer stores = {0};
    bool is_sound =
        c_evaluate(&debugger->scope, target_text, NULL, &target, &debugger->error) &&
        can_assign(debugger, target_text, &target.value) &&
        c_evaluate(&debugger->scope, text, target.value.part.type, &value, &debugger->error) &&
        plan_stores(debugger, &target.value, &value.value, &stores) &&
        prepare_to_change(debugger) && make_stores(debugger, &stores);
    isa_buffer_free(&stores);
    c_result_free(&value);
    c_result_free(&target);
    return is_sound;
}

bool change_place(struct debugger *debugger, const char *target, const char *text) {
    if (convenience_is_name(target))
        return convenience_set(debugger, target, text);
    if (c_applies(&debugger->scope, target) && !slice_is_all_of(target))
        return change_in_c(debugger, target, text);
    struct scope scope = debugger->scope;
    struct place place;
    struct values values = {0};
    if (!expression_writable_place(&scope, target, &place, &debugger->error))
        return false;
    if (place.rank && (place.element.is_wide || value_type_is_float(place.element)) &&
        c_applies(&scope, target))
        return debug_fail(debugger, "only a slice of integers of up to 32 bits can be set");
    if (place_is_per_pe(&place)) {
        scope.pes = place_pes(&scope, &place);
        if (!expression_values(&scope, text, &values, &debugger->error))
            return false;
    } else if (!expression_scalar(&scope, text, &values.each[0], &debugger->error)) {
        return false;
    }
    struct selection pes = place_pes(&scope, &place);
    if (place.count * selection_count(pes) > MOST_ELEMENTS_SET)
        return debug_fail(debugger, "`set` changes at most %d elements", MOST_ELEMENTS_SET);
    for (uint32_t i = 0; i < selection_count(pes); i++) {
        uint32_t pe = selection_pe(pes, scope.core->n, i);
        if (values.states[pe])
            return debug_fail(debugger, "in PE %u, `%s` is %s", pe, text,
                              value_state_text(values.states[pe]));
        if (!check_fits(debugger, &place, values.each[pe]))
            return false;
    }
    bool is_sound = prepare_to_change(debugger);
    for (uint32_t i = 0; i < selection_count(pes) && is_sound; i++) {
        uint32_t pe = selection_pe(pes, scope.core->n, i);
        is_sound = write_elements(debugger, &place, pe, values.each[pe]);
    }
    return is_sound;
}
