// The commands that move forwards.
#include "emu/launch.h"
#include "tools/debug/commands/moves.h"
#include "tools/debug/input/text.h"

void move_arrive(struct debugger *debugger, int32_t from) {
    frames_enter(debugger, debugger->scope.core,
                 map_arrival(debugger->code, current_pc(debugger), from));
}

void move_arrive_at_instruction(struct debugger *debugger) {
    move_arrive(debugger, map_expansion(debugger->code, current_pc(debugger)));
}

bool move_repeatedly(struct debugger *debugger, const char *arguments, move_function *move) {
    uint64_t count;
    if (!command_parse_count(debugger, arguments, &count))
        return false;
    enum outcome outcome = OUTCOME_ARRIVED;
    while (count-- && outcome == OUTCOME_ARRIVED)
        outcome = travel_is_interrupted(debugger) ? OUTCOME_INTERRUPTED : move(debugger);
    return stop_report(debugger, outcome);
}

static bool can_run(struct debugger *debugger) {
    return debugger->history.next ||
           debug_fail(debugger, "the launch has ended; go back with the reverse commands, or start "
                                "again with `run`");
}

static bool can_step(struct debugger *debugger) {
    const struct emu_core *core = debugger->scope.core;
    return can_run(debugger) &&
           (core->state.status != EMU_HALTED ||
            debug_fail(debugger, "core %u has halted; select another with `core`", core->index));
}

static enum outcome travel_and_arrive(struct debugger *debugger, struct goal goal, int32_t from) {
    enum outcome outcome = travel_forward(debugger, goal);
    if (outcome == OUTCOME_ARRIVED)
        move_arrive(debugger, from);
    return outcome;
}

// ---- Steps

static enum outcome step(struct debugger *debugger) {
    const struct emu_code *code = debugger->code;
    uint32_t pc = current_pc(debugger);
    int32_t from = debugger->entered, callee = map_statement(code, pc, from).callee;
    if (callee != ISA_NO_INDEX) {
        frames_enter(debugger, debugger->scope.core, callee);
        return OUTCOME_ARRIVED;
    }
    enum outcome outcome;
    do
        outcome = travel_and_arrive(debugger, (struct goal){debugger->points, .steps = 1}, from);
    while (outcome == OUTCOME_ARRIVED && current_pc(debugger) == ++pc &&
           !map_starts_statement(code, pc, debugger->entered) && map_expansion(code, pc) == from);
    return outcome;
}

// A line that jumps to its own start has been done once, but a macro may loop within itself.
static struct goal goal_of_next(struct debugger *debugger) {
    uint32_t pc = current_pc(debugger);
    struct range range = map_statement_range(debugger->code, pc, debugger->entered);
    range.first += map_statement(debugger->code, pc, debugger->entered).callee == ISA_NO_INDEX;
    return travel_goal_to_leave(debugger, pc, range, 0);
}

static enum outcome next(struct debugger *debugger) {
    return travel_and_arrive(debugger, goal_of_next(debugger), debugger->entered);
}

static enum outcome next_instruction(struct debugger *debugger) {
    enum outcome outcome = travel_forward(
        debugger, travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0}, 0));
    if (outcome == OUTCOME_ARRIVED)
        move_arrive_at_instruction(debugger);
    return outcome;
}

bool command_step(struct debugger *debugger, char *arguments) {
    return can_step(debugger) && move_repeatedly(debugger, arguments, step);
}

bool command_next(struct debugger *debugger, char *arguments) {
    return can_step(debugger) && move_repeatedly(debugger, arguments, next);
}

bool command_nexti(struct debugger *debugger, char *arguments) {
    return can_step(debugger) && move_repeatedly(debugger, arguments, next_instruction);
}

bool command_stepi(struct debugger *debugger, char *arguments) {
    struct goal goal = {.points = debugger->points};
    if (!can_step(debugger) || !command_parse_count(debugger, arguments, &goal.steps))
        return false;
    enum outcome outcome = travel_forward(debugger, goal);
    move_arrive_at_instruction(debugger);
    return stop_report(debugger, outcome);
}

// ---- Longer runs

bool move_goal_to_finish(struct debugger *debugger, struct goal *goal, struct frame *caller) {
    struct frame frame;
    if (!frames_find(debugger, debugger->frame_number + 1, caller) ||
        !frames_find(debugger, debugger->frame_number, &frame))
        return false;
    struct range range = {0, UINT32_MAX};
    if (frame.expansion != ISA_NO_INDEX)
        range = map_statement_range(debugger->code, frame.pc, caller->expansion);
    *goal = travel_goal_to_leave(debugger, frame.pc, range, frame.depth);
    return true;
}

bool command_finish(struct debugger *debugger, char *arguments) {
    struct goal goal;
    struct frame caller;
    if (!command_takes_nothing(debugger, arguments) || !can_step(debugger) ||
        !move_goal_to_finish(debugger, &goal, &caller))
        return false;
    return stop_report(debugger, travel_and_arrive(debugger, goal, caller.expansion));
}

static bool run_until(struct debugger *debugger, const struct isa_buffer *sites) {
    struct goal goal =
        travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0, UINT32_MAX}, 0);
    goal.sites = sites;
    enum outcome outcome = travel_and_arrive(debugger, goal, debugger->entered);
    const struct site *site = location_site_at(sites, current_pc(debugger));
    if (site)
        frames_enter(debugger, debugger->scope.core, site->expansion);
    return stop_report(debugger, outcome);
}

bool command_until(struct debugger *debugger, char *arguments) {
    if (!can_step(debugger))
        return false;
    if (!*arguments) {
        struct goal goal = goal_of_next(debugger);
        goal.range.first = goal.routine.first;
        return stop_report(debugger, travel_and_arrive(debugger, goal, debugger->entered));
    }
    struct isa_buffer sites = {0};
    bool ran = location_find(debugger, arguments, &sites) && run_until(debugger, &sites);
    isa_buffer_free(&sites);
    return ran;
}

static bool has_halted(const struct debugger *debugger) {
    return !debugger->history.next && !emu_failed_core(debugger->device);
}

// As in gdb, `continue 3` stops at the third hit of the breakpoint that it starts from.
bool command_continue(struct debugger *debugger, char *arguments) {
    uint64_t count;
    if (!command_parse_count(debugger, arguments, &count))
        return false;
    if (!debugger->launches_once && has_halted(debugger)) {
        debugger->state = SESSION_CONTINUING;
        return true;
    }
    if (!can_run(debugger))
        return false;
    for (struct point *point = debugger->points; point && count > 1; point = point->next)
        if (point->number == debugger->last_hit)
            point->to_ignore = count - 1;
    return stop_report(debugger,
                       travel_forward(debugger, (struct goal){.points = debugger->points}));
}

static bool restart(struct debugger *debugger, const char *arguments) {
    if (!command_takes_nothing(debugger, arguments))
        return false;
    if (emu_history_earliest(&debugger->history) > 0)
        return debug_fail(debugger, "the start no longer fits in the history's budget");
    return emu_history_restart(&debugger->history) ||
           debug_fail(debugger, "under --check or a profile, a `set` cannot be taken back");
}

bool command_restart(struct debugger *debugger, char *arguments) {
    return restart(debugger, arguments) && stop_report(debugger, travel_from_start(debugger));
}

bool command_start(struct debugger *debugger, char *arguments) {
    return restart(debugger, arguments) && stop_report(debugger, OUTCOME_AT_START);
}

bool command_goto(struct debugger *debugger, char *arguments) {
    struct emu_history *history = &debugger->history;
    int64_t cycle;
    if (text_take(&arguments, "start") || text_take(&arguments, "begin")) {
        emu_history_seek(history, 0);
        return stop_report(debugger, OUTCOME_AT_START);
    }
    if (text_take(&arguments, "end"))
        return stop_report(debugger, travel_forward(debugger, (struct goal){0}));
    text_take(&arguments, "cycle");
    if (!expression_scalar(&debugger->scope, arguments, &cycle, &debugger->error))
        return false;
    if (cycle < 0)
        return debug_fail(debugger, "cycles count from 0");
    emu_history_seek_cycle(history, debugger->scope.core->index, (uint64_t)cycle);
    move_arrive_at_instruction(debugger);
    if (!history->next)
        return stop_report(debugger, OUTCOME_ENDED);
    if (travel_is_interrupted(debugger))
        return stop_report(debugger, OUTCOME_INTERRUPTED);
    bool is_too_late = debugger->scope.core->state.timing.cycle > (uint64_t)cycle;
    return stop_report(debugger, is_too_late ? OUTCOME_AT_START : OUTCOME_ARRIVED);
}

// ---- Leaving the launch

static bool run_out(struct debugger *debugger, char *arguments, enum session_state state) {
    if (!command_takes_nothing(debugger, arguments))
        return false;
    enum outcome outcome = travel_forward(debugger, (struct goal){0});
    if (!has_halted(debugger))
        return stop_report(debugger, outcome);
    debugger->state = state;
    return true;
}

bool command_next_launch(struct debugger *debugger, char *arguments) {
    if (debugger->launches_once)
        return debug_fail(debugger, "this is the only launch");
    return run_out(debugger, arguments, SESSION_TO_NEXT_LAUNCH);
}

bool command_detach(struct debugger *debugger, char *arguments) {
    return run_out(debugger, arguments, SESSION_DETACHED);
}
