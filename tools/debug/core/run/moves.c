// The moves that go forwards.
#include "tools/debug/core/run/moves.h"

#include "emu/inspect.h"
#include "tools/debug/core/run/lines.h"

void move_arrive(struct debugger *debugger, int32_t from) {
    frames_enter(debugger, debugger->scope.core,
                 map_arrival(debugger->code, current_pc(debugger), from));
}

void move_arrive_at_instruction(struct debugger *debugger) {
    move_arrive(debugger, map_expansion(debugger->code, current_pc(debugger)));
}

enum outcome move_repeatedly(struct debugger *debugger, uint64_t count, move_function *move) {
    enum outcome outcome = OUTCOME_ARRIVED;
    while (count-- && outcome == OUTCOME_ARRIVED)
        outcome = travel_is_interrupted(debugger) ? OUTCOME_INTERRUPTED : move(debugger);
    return outcome;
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
    if (lines_apply(debugger))
        return lines_step(debugger);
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
    if (lines_apply(debugger))
        return lines_next(debugger);
    return travel_and_arrive(debugger, goal_of_next(debugger), debugger->entered);
}

static enum outcome next_instruction(struct debugger *debugger) {
    enum outcome outcome = travel_forward(
        debugger, travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0}, 0));
    if (outcome == OUTCOME_ARRIVED)
        move_arrive_at_instruction(debugger);
    return outcome;
}

enum outcome move_forward(struct debugger *debugger, enum stride stride, uint64_t count) {
    static move_function *const moves[] = {[STRIDE_LINE] = step,
                                           [STRIDE_WHOLE_LINE] = next,
                                           [STRIDE_WHOLE_INSTRUCTION] = next_instruction};
    if (!can_step(debugger))
        return OUTCOME_REFUSED;
    if (stride != STRIDE_INSTRUCTION)
        return move_repeatedly(debugger, count, moves[stride]);
    enum outcome outcome =
        travel_forward(debugger, (struct goal){debugger->points, .steps = count});
    move_arrive_at_instruction(debugger);
    return outcome;
}

// ---- Longer runs

bool move_is_inlined(const struct debugger *debugger) {
    int32_t expansion = debugger->scope.expansion;
    return expansion != ISA_NO_INDEX && debugger->code->program->expansions[expansion].is_inlined;
}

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

enum outcome move_finish(struct debugger *debugger) {
    struct goal goal;
    struct frame caller;
    if (!can_step(debugger) || !move_goal_to_finish(debugger, &goal, &caller))
        return OUTCOME_REFUSED;
    if (move_is_inlined(debugger))
        return lines_leave(debugger, caller, debugger->scope.expansion, false);
    return travel_and_arrive(debugger, goal, caller.expansion);
}

static enum outcome run_until(struct debugger *debugger, const struct isa_buffer *sites) {
    struct goal goal =
        travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0, UINT32_MAX}, 0);
    goal.sites = sites;
    enum outcome outcome = travel_and_arrive(debugger, goal, debugger->entered);
    const struct site *site = location_site_at(sites, current_pc(debugger));
    if (site)
        frames_enter(debugger, debugger->scope.core, site->expansion);
    return outcome;
}

enum outcome move_until(struct debugger *debugger, const char *location) {
    if (!can_step(debugger))
        return OUTCOME_REFUSED;
    if (!*location && lines_apply(debugger))
        return lines_until(debugger);
    if (!*location) {
        struct goal goal = goal_of_next(debugger);
        goal.range.first = goal.routine.first;
        return travel_and_arrive(debugger, goal, debugger->entered);
    }
    struct isa_buffer sites = {0};
    enum outcome outcome =
        location_find(debugger, location, &sites) ? run_until(debugger, &sites) : OUTCOME_REFUSED;
    isa_buffer_free(&sites);
    return outcome;
}

bool move_has_halted(const struct debugger *debugger) {
    return !debugger->history.next && !emu_failed_core(debugger->device);
}

enum outcome move_continue(struct debugger *debugger, uint64_t count) {
    if (!can_run(debugger))
        return OUTCOME_REFUSED;
    for (struct point *point = debugger->points; point && count > 1; point = point->next)
        if (point->number == debugger->last_hit)
            point->to_ignore = count - 1;
    return travel_forward(debugger, (struct goal){.points = debugger->points});
}

static bool restart(struct debugger *debugger) {
    if (emu_history_earliest(&debugger->history) > 0)
        return debug_fail(debugger, "the start no longer fits in the history's budget");
    return emu_history_restart(&debugger->history) ||
           debug_fail(debugger, "under --check or a profile, a `set` cannot be taken back");
}

enum outcome move_restart(struct debugger *debugger, bool runs) {
    if (!restart(debugger))
        return OUTCOME_REFUSED;
    return runs ? travel_from_start(debugger) : OUTCOME_AT_START;
}

enum outcome move_to_start(struct debugger *debugger) {
    emu_history_seek(&debugger->history, 0);
    return OUTCOME_AT_START;
}

enum outcome move_to_end(struct debugger *debugger) {
    return travel_forward(debugger, (struct goal){0});
}

enum outcome move_to_cycle(struct debugger *debugger, int64_t cycle) {
    if (cycle < 0) {
        isa_error_set(&debugger->error, "cycles count from 0");
        return OUTCOME_REFUSED;
    }
    emu_history_seek_cycle(&debugger->history, debugger->scope.core->index, (uint64_t)cycle);
    move_arrive_at_instruction(debugger);
    if (!debugger->history.next)
        return OUTCOME_ENDED;
    if (travel_is_interrupted(debugger))
        return OUTCOME_INTERRUPTED;
    bool is_too_late = debugger->scope.core->state.timing.cycle > (uint64_t)cycle;
    return is_too_late ? OUTCOME_AT_START : OUTCOME_ARRIVED;
}
