#include "tools/debug/core/run/last_write.h"

#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/origin.h"

// If several PEs write one element, the last one wins.
static const struct access *winning_write(const struct point *watch) {
    const struct access *winner = (const struct access *)watch->accesses.data;
    EACH_ITEM (const struct access, access, &watch->accesses)
        if (!place_is_per_pe(&watch->place) && access->element == winner->element)
            winner = access;
    return winner;
}

static void enter_write(struct debugger *debugger, struct last_write *found) {
    const struct point *watch = &found->watch;
    const struct access *write = winning_write(watch);
    found->pe = write->pe;
    frames_enter(debugger, watch->accessor.core, watch->accessor.expansion);
    if (!origin_find(watch->accessor.core, &watch->place, write, &debugger->origin))
        debugger->origin.count = 0;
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

enum outcome last_write_find(struct debugger *debugger, const char *place,
                             struct last_write *found) {
    *found =
        (struct last_write){points_make_watch(debugger, debugger->origin, ACCESS_WRITE), 0, false};
    if (!choose_place(debugger, place, &found->watch.place))
        return OUTCOME_REFUSED;
    uint64_t position = debugger->history.position;
    enum outcome outcome = travel_back(debugger, (struct goal){.points = &found->watch});
    if (outcome == OUTCOME_FIRED)
        enter_write(debugger, found);
    if (outcome == OUTCOME_AT_START) {
        found->searched_all = debugger->history.position == 0;
        emu_history_seek(&debugger->history, position);
    }
    return outcome;
}

void last_write_free(struct last_write *found) {
    isa_buffer_free(&found->watch.accesses);
}
