#include "emu/inspect.h"
#include "tools/debug/core/run/tracker.h"
#include "tools/debug/core/run/travel.h"

struct goal travel_goal_to_leave(struct debugger *debugger, uint32_t pc, struct range range,
                                 int64_t depth) {
    return (struct goal){.points = debugger->points,
                         .follows_calls = true,
                         .depth = depth,
                         .range = range,
                         .routine = map_routine_range(debugger->code, pc)};
}

static bool could_end(const struct emu_code *code, const struct goal *goal, uint32_t pc) {
    return goal->follows_calls && (map_call_depth_change(code, pc) ||
                                   (range_holds(goal->routine, pc) && !goal_holds(goal, pc)) ||
                                   (goal->sites && location_site_at(goal->sites, pc)));
}

void travel_mark(struct debugger *debugger, const struct goal *goal) {
    for (uint32_t pc = 0; pc < debugger->code->count; pc++)
        emu_set_breakpoint(debugger->kernel->program, pc,
                           could_end(debugger->code, goal, pc) ||
                               points_want(debugger, goal->points, pc));
}

void travel_unmark(struct debugger *debugger) {
    travel_mark(debugger, &(struct goal){.points = debugger->points});
}

static bool has_arrived(const struct goal *goal, uint32_t pc, uint64_t steps_done) {
    if (goal->steps && steps_done >= goal->steps)
        return true;
    if (!goal->follows_calls || !steps_done)
        return false;
    return goal->depth < 0 || (goal->depth == 0 && !goal_holds(goal, pc)) ||
           (goal->sites && location_site_at(goal->sites, pc));
}

// Runs one marked instruction, or unmarked ones up to the next mark.
static bool advance(struct debugger *debugger, struct goal *goal, uint64_t steps_done,
                    bool *fired) {
    const struct emu_core *core = debugger->history.next;
    bool is_selected = core == debugger->scope.core;
    if (!debugger->code->ops[core->state.pc].breakpoint) {
        emu_history_run(&debugger->history,
                        is_selected && goal->steps ? goal->steps - steps_done : UINT64_MAX);
        return true;
    }
    if (is_selected)
        goal->depth += map_call_depth_change(debugger->code, core->state.pc);
    return points_test_watches(debugger, goal->points, fired);
}

static bool meet_breaks(struct debugger *debugger, struct point *points, bool *fired) {
    return points_write_logs(debugger, points) && points_test_breaks(debugger, points, fired);
}

static enum outcome go(struct debugger *debugger, struct goal *goal) {
    const struct emu_history *history = &debugger->history;
    const struct emu_state *state = &debugger->scope.core->state;
    const uint64_t first_step = state->steps;
    while (history->next) {
        bool fired = false;
        if (!advance(debugger, goal, state->steps - first_step, &fired))
            return OUTCOME_FAILED;
        if (history->next && debugger->code->ops[history->next->state.pc].breakpoint &&
            !meet_breaks(debugger, goal->points, &fired))
            return OUTCOME_FAILED;
        if (fired && points_ignore_hits(goal->points))
            return OUTCOME_FIRED;
        if (history->next == debugger->scope.core &&
            has_arrived(goal, state->pc, state->steps - first_step))
            return OUTCOME_ARRIVED;
        if (history->next && travel_is_interrupted(debugger))
            return OUTCOME_INTERRUPTED;
    }
    return OUTCOME_ENDED;
}

enum outcome travel_forward(struct debugger *debugger, struct goal goal) {
    // Changing a mark makes the emulator translate the code again.
    if (!debugger->history.next)
        return OUTCOME_ENDED;
    travel_mark(debugger, &goal);
    tracker_begin(debugger);
    enum outcome outcome = go(debugger, &goal);
    tracker_end(debugger);
    if (goal.has_returned)
        *goal.has_returned = goal.depth < 0;
    travel_unmark(debugger);
    return outcome;
}

enum outcome travel_from_start(struct debugger *debugger) {
    bool fired = false;
    if (!meet_breaks(debugger, debugger->points, &fired))
        return OUTCOME_FAILED;
    if (fired && points_ignore_hits(debugger->points))
        return OUTCOME_FIRED;
    return travel_forward(debugger, (struct goal){.points = debugger->points});
}
