// The emulator only runs forwards. To search backwards, this replays a window of the past, notes
// the marked instructions in it, and reads the notes from the last to the first. Windows grow as
// the search goes on, so its cost is in step with the distance.
#include "tools/debug/core/run/search.h"
#include "tools/debug/core/run/tracker.h"

enum { FIRST_WINDOW = 1 << 4, LARGEST_WINDOW = 1 << 18 };

static bool examine(struct debugger *debugger, struct point *points, bool *fired) {
    points_forget_hits(points);
    return points_test_breaks(debugger, points, fired) &&
           points_test_watches(debugger, points, fired);
}

static bool take_notes(struct debugger *debugger, struct point *points, uint64_t end,
                       struct isa_buffer *notes) {
    struct emu_history *history = &debugger->history;
    while (history->position < end && !travel_is_interrupted(debugger)) {
        const struct emu_core *core = history->next;
        if (!debugger->code->ops[core->state.pc].breakpoint) {
            emu_history_run(history, end - history->position);
            continue;
        }
        struct note note = {{core->state.pc, core->state.scalars[ISA_STACK_REGISTER],
                             core->state.scalars[ISA_SP], history->position},
                            core == debugger->scope.core,
                            false};
        if (!examine(debugger, points, &note.fired))
            return false;
        isa_buffer_append(notes, &note, sizeof note);
    }
    points_forget_hits(points);
    return !notes->failed || debug_fail_for_memory(debugger);
}

static enum outcome search_windows(struct debugger *debugger, const struct search *search,
                                   struct isa_buffer *notes, struct note *found) {
    struct emu_history *history = &debugger->history;
    uint64_t window = FIRST_WINDOW;
    for (uint64_t end = search->from; end > search->floor && end > emu_history_earliest(history);) {
        emu_history_seek(history, end - search->floor > window ? end - window : search->floor);
        uint64_t start = history->position;
        notes->size = 0;
        tracker_begin(debugger);
        bool is_sound = take_notes(debugger, search->points, end, notes);
        tracker_end(debugger);
        if (!is_sound)
            return OUTCOME_FAILED;
        if (travel_is_interrupted(debugger))
            return OUTCOME_INTERRUPTED;
        for (size_t i = notes->size / sizeof *found; i--;) {
            *found = ((const struct note *)notes->data)[i];
            if (search->read(search->context, found))
                return OUTCOME_ARRIVED;
        }
        end = start;
        window *= window < LARGEST_WINDOW ? 4 : 1;
    }
    return OUTCOME_AT_START;
}

enum outcome search_back(struct debugger *debugger, const struct goal *marks,
                         const struct search *search, struct note *found) {
    struct isa_buffer notes = {0};
    travel_mark(debugger, marks);
    enum outcome outcome = search_windows(debugger, search, &notes, found);
    travel_unmark(debugger);
    isa_buffer_free(&notes);
    return outcome;
}

uint64_t search_position(const struct debugger *debugger) {
    for (uint32_t i = 0; i < debugger->device->config.cores; i++) {
        const struct emu_state *state = &debugger->device->cores[i].state;
        if (state->status == EMU_OUT_OF_MEMORY ||
            (state->status == EMU_TRAPPED && state->trap.kind != EPU_TRAP_BARRIER))
            return debugger->history.position - 1;
    }
    return debugger->history.position;
}

void travel_leave_trap(struct debugger *debugger) {
    emu_history_seek(&debugger->history, search_position(debugger));
}

// ---- Goals

struct journey {
    const struct emu_code *code;
    struct goal goal;
};

static bool ends_journey(void *context, const struct note *note) {
    struct journey *journey = context;
    struct goal *goal = &journey->goal;
    if (note->fired || !note->is_selected || !goal->follows_calls)
        return note->fired;
    goal->depth -= map_call_depth_change(journey->code, note->at.pc);
    if (goal->has_returned)
        *goal->has_returned = goal->depth < 0;
    return goal->depth < 0 || (goal->depth == 0 && !goal_holds(goal, note->at.pc));
}

// Goes back the goal's number of steps, and says whether the history had that many.
static bool take_steps_back(struct debugger *debugger, uint64_t steps) {
    const struct emu_core *core = debugger->scope.core;
    uint64_t done = core->state.steps;
    if (steps > done) {
        emu_history_seek(&debugger->history, 0);
        return false;
    }
    emu_history_seek_step(&debugger->history, core->index, done - steps);
    return core->state.steps == done - steps;
}

static bool has_enabled(const struct point *list) {
    while (list && !list->is_enabled)
        list = list->next;
    return list;
}

// Runs the instruction once more, so that the points can tell why they fired.
static enum outcome stop_at(struct debugger *debugger, struct point *points,
                            const struct note *note) {
    bool fired = false;
    emu_history_seek(&debugger->history, note->at.position);
    if (debugger->history.position != note->at.position)
        return OUTCOME_AT_START;
    if (!note->fired)
        return OUTCOME_ARRIVED;
    bool is_sound = examine(debugger, points, &fired);
    emu_history_seek(&debugger->history, note->at.position);
    return is_sound ? OUTCOME_FIRED : OUTCOME_FAILED;
}

enum outcome travel_back(struct debugger *debugger, struct goal goal) {
    struct emu_history *history = &debugger->history;
    struct journey journey = {debugger->code, goal};
    struct search search = {goal.points, search_position(debugger), 0, ends_journey, &journey};
    enum outcome at_floor = OUTCOME_AT_START;
    if (goal.steps) {
        at_floor = take_steps_back(debugger, goal.steps) ? OUTCOME_ARRIVED : OUTCOME_AT_START;
        search.floor = history->position;
    }
    struct note found;
    enum outcome outcome = goal.follows_calls || has_enabled(goal.points)
                               ? search_back(debugger, &goal, &search, &found)
                               : OUTCOME_AT_START;
    if (outcome == OUTCOME_ARRIVED)
        return stop_at(debugger, goal.points, &found);
    if (outcome != OUTCOME_AT_START)
        return outcome;
    emu_history_seek(history, search.floor);
    return at_floor;
}
