#include "tools/debug/core/run/change.h"

#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/travel.h"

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

bool change_place(struct debugger *debugger, const char *target, const char *text) {
    struct scope scope = debugger->scope;
    struct place place;
    struct values values = {0};
    if (!expression_writable_place(&scope, target, &place, &debugger->error))
        return false;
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
    for (uint32_t i = 0; i < selection_count(pes); i++)
        if (!check_fits(debugger, &place, values.each[selection_pe(pes, scope.core->n, i)]))
            return false;
    bool is_sound = prepare_to_change(debugger);
    for (uint32_t i = 0; i < selection_count(pes) && is_sound; i++) {
        uint32_t pe = selection_pe(pes, scope.core->n, i);
        is_sound = write_elements(debugger, &place, pe, values.each[pe]);
    }
    return is_sound;
}
