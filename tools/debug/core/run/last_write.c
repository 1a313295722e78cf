#include "tools/debug/core/run/last_write.h"

#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/origin.h"
#include "tools/debug/core/run/tracker.h"

// If several PEs write one element, the last one wins.
static const struct access *winning_write(const struct point *watch) {
    const struct access *winner = (const struct access *)watch->accesses.data;
    EACH_ITEM (const struct access, access, &watch->accesses)
        if (!place_is_per_pe(&watch->place) && access->element == winner->element)
            winner = access;
    return winner;
}

// The register or memory from which the last marker here gave the variable's element its value.
static bool marker_origin(const struct point *watch, const struct access *write,
                          struct place *origin) {
    const struct emu_core *core = watch->accessor.core;
    uint32_t offset = place_element(&watch->place, write->element, write->pe).address;
    const struct isa_marker *last = NULL;
    for (const struct isa_marker *marker = NULL;
         (marker =
              tracker_next_marker(core->code, core->state.pc, (int32_t)watch->place.slot, marker));)
        if (offset - marker->offset < marker->bytes && marker->place.kind &&
            marker->mask != ISA_MASK_UNKNOWN &&
            pe_is_in_mask(core, marker->mask, (uint32_t)write->pe))
            last = marker;
    if (!last)
        return false;
    unsigned reg = last->place.reg;
    *origin = place_of_register(emu_negation(reg) ? reg - ISA_NEGATED : reg, write->pe);
    if (last->place.kind == ISA_PLACE_VALUE)
        return place_is_ordinary_register(origin);
    bool is_local = last->place.kind == ISA_PLACE_LRM;
    *origin = (struct place){is_local ? PLACE_LRM : PLACE_OCM,
                             {.type = EPU_U8},
                             .address = emu_register(core, reg, (uint32_t)write->pe) +
                                        last->place.number + offset - last->offset,
                             .count = 1,
                             .pe = is_local ? write->pe : PLACE_ANY_PE};
    return true;
}

static void enter_write(struct debugger *debugger, struct last_write *found) {
    const struct point *watch = &found->watch;
    const struct access *write = winning_write(watch);
    found->pe = write->pe;
    frames_enter(debugger, watch->accessor.core, watch->accessor.expansion);
    if (watch->place.kind == PLACE_VARIABLE
            ? !marker_origin(watch, write, &debugger->origin)
            : !origin_find(watch->accessor.core, &watch->place, write, &debugger->origin))
        debugger->origin.count = 0;
    found->is_of_products = debugger->origin.count && watch->place.kind == PLACE_REGISTER &&
                            access_next_op(watch->accessor.core)->schedule.cost == ISA_COST_MAC;
}

static bool choose_place(struct debugger *debugger, const char *text, struct place *place) {
    *place = debugger->origin;
    if (*text && !expression_writable_place(&debugger->scope, text, place, &debugger->error))
        return false;
    // Whatever name the register had then, that write made its value.
    place->named = NULL;
    return place->count ||
           debug_fail(debugger, "name a register or memory: there is no one source to follow");
}

// Replaces what has been found with the last write to another place, if there is one.
static enum outcome go_to_write(struct debugger *debugger, struct place place,
                                struct last_write *found) {
    uint64_t position = debugger->history.position;
    struct point watch = points_make_watch(debugger, place, ACCESS_WRITE);
    bool fired = false;
    // The markers of the next instruction have had their effect already.
    if (place.kind == PLACE_VARIABLE && debugger->history.next &&
        !points_test_breaks(debugger, &watch, &fired))
        return isa_buffer_free(&watch.accesses), OUTCOME_FAILED;
    enum outcome outcome =
        fired ? OUTCOME_FIRED : travel_back(debugger, (struct goal){.points = &watch});
    if (outcome == OUTCOME_FIRED) {
        last_write_free(found);
        found->watch = watch;
        enter_write(debugger, found);
        return outcome;
    }
    if (outcome == OUTCOME_AT_START) {
        found->searched_all = debugger->history.position == 0;
        emu_history_seek(&debugger->history, position);
    }
    isa_buffer_free(&watch.accesses);
    return outcome;
}

// ---- C, where one assignment is several instructions

static bool only_copies(const struct emu_code *code, uint32_t pc) {
    const struct isa_form *form = code->ops[pc].instruction.form;
    return map_action(code, pc) == ISA_ACTION_ARITHMETIC &&
           (form->function == ISA_FUNCTION_mov || form->function == ISA_FUNCTION_sel);
}

// From a marker to the instruction that made the value. What is reported is still the variable's
// change.
static enum outcome find_assignment(struct debugger *debugger, struct last_write *found) {
    struct last_write step = {0};
    enum outcome outcome = OUTCOME_FIRED;
    bool has_moved = false;
    while (outcome == OUTCOME_FIRED && debugger->origin.count &&
           (!has_moved || only_copies(debugger->code, current_pc(debugger)))) {
        outcome = go_to_write(debugger, debugger->origin, &step);
        has_moved |= outcome == OUTCOME_FIRED;
        found->is_of_products = step.is_of_products;
    }
    last_write_free(&step);
    if (outcome != OUTCOME_FIRED && outcome != OUTCOME_AT_START)
        return outcome;
    if (!has_moved) { // a constant is assigned between two instructions
        travel_back(debugger, (struct goal){.steps = 1});
        frames_enter(debugger, found->watch.accessor.core,
                     map_expansion(debugger->code, found->watch.accessor.core->state.pc));
    }
    return OUTCOME_FIRED;
}

// Follows the origin until it leads to another line, or stops being one place.
static enum outcome leave_line(struct debugger *debugger, struct last_write *found) {
    int32_t frame = debugger->entered;
    struct statement line = map_statement(debugger->code, current_pc(debugger), frame);
    enum outcome outcome = go_to_write(debugger, debugger->origin, found), further = outcome;
    while (further == OUTCOME_FIRED && debugger->origin.count &&
           found->watch.place.kind == PLACE_REGISTER && !found->is_of_products &&
           map_is_on_line(debugger->code, current_pc(debugger), frame, line))
        further = go_to_write(debugger, debugger->origin, found);
    return further == OUTCOME_AT_START ? outcome : further;
}

enum outcome last_write_find(struct debugger *debugger, const char *text,
                             struct last_write *found) {
    *found = (struct last_write){0};
    struct place place;
    if (!choose_place(debugger, text, &place))
        return OUTCOME_REFUSED;
    found->watch.place = place;
    if (!*text && map_is_c(debugger->code, current_pc(debugger)))
        return leave_line(debugger, found);
    enum outcome outcome = go_to_write(debugger, place, found);
    return outcome == OUTCOME_FIRED && place.kind == PLACE_VARIABLE
               ? find_assignment(debugger, found)
               : outcome;
}

void last_write_free(struct last_write *found) {
    isa_buffer_free(&found->watch.accesses);
}
