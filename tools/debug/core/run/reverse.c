// The moves that go backwards. Each stops before an instruction, with its effect undone.
#include "tools/debug/core/run/lines.h"

// Takes back the hit of one point, and says whether no other has fired.
static bool pass_hit(struct debugger *debugger, int number) {
    bool is_alone = true;
    for (struct point *point = debugger->points; point; point = point->next) {
        if (point->has_fired && point->number == number) {
            point->hits++;
            point->has_fired = false;
        }
        is_alone &= !point->has_fired;
    }
    return is_alone;
}

enum outcome move_continue_back(struct debugger *debugger, uint64_t count) {
    enum outcome outcome;
    do
        outcome = travel_back(debugger, (struct goal){.points = debugger->points});
    while (outcome == OUTCOME_FIRED && --count && pass_hit(debugger, debugger->last_hit));
    return outcome;
}

// Goes back to where the core entered the goal's range: one instruction after the last outside it.
static enum outcome back_to_entry(struct debugger *debugger, struct goal goal) {
    enum outcome outcome = travel_back(debugger, goal);
    if (outcome == OUTCOME_AT_START && debugger->history.position == 0) {
        if (debugger->history.next != debugger->scope.core)
            emu_history_seek_step(&debugger->history, debugger->scope.core->index, 0);
        return OUTCOME_ARRIVED;
    }
    if (outcome != OUTCOME_ARRIVED)
        return outcome;
    // If that was a call, the range lies either at its target or after its return.
    outcome = travel_forward(debugger, (struct goal){.steps = 1});
    if (outcome != OUTCOME_ARRIVED || range_holds(goal.range, current_pc(debugger)))
        return outcome;
    struct goal to_return = {.follows_calls = true, .range = {0, UINT32_MAX}};
    return travel_forward(debugger, to_return);
}

// Goes to the start of the statement that the core is in, as the expansion sees it.
static enum outcome back_to_statement(struct debugger *debugger, int32_t expansion) {
    const struct emu_code *code = debugger->code;
    uint32_t pc = current_pc(debugger);
    struct range range = map_statement_range(code, pc, expansion);
    enum outcome outcome = OUTCOME_ARRIVED;
    if (pc > range.first || map_statement(code, pc, expansion).callee != ISA_NO_INDEX)
        outcome = back_to_entry(debugger, travel_goal_to_leave(debugger, pc, range, 0));
    if (outcome == OUTCOME_ARRIVED)
        move_arrive(debugger, expansion);
    return outcome;
}

// The exact opposite of `step`, which enters a macro without running anything.
static enum outcome reverse_step(struct debugger *debugger) {
    if (lines_apply(debugger))
        return lines_reverse_step(debugger);
    const struct emu_code *code = debugger->code;
    const struct emu_core *core = debugger->scope.core;
    int32_t entered = debugger->entered;
    if (core->state.status == EMU_RUNNING && entered != ISA_NO_INDEX &&
        map_arrival(code, core->state.pc, code->program->expansions[entered].parent) != entered) {
        frames_enter(debugger, core, code->program->expansions[entered].parent);
        return OUTCOME_ARRIVED;
    }
    enum outcome outcome = travel_back(debugger, (struct goal){debugger->points, .steps = 1});
    if (outcome != OUTCOME_ARRIVED)
        return outcome;
    return back_to_statement(debugger, map_expansion(code, core->state.pc));
}

static enum outcome reverse_next_instruction(struct debugger *debugger) {
    enum outcome outcome = travel_back(
        debugger, travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0}, 0));
    move_arrive_at_instruction(debugger);
    return outcome;
}

static enum outcome reverse_next(struct debugger *debugger) {
    if (lines_apply(debugger))
        return lines_reverse_next(debugger);
    const struct emu_code *code = debugger->code;
    int32_t from = debugger->entered;
    const struct isa_symbol *routine = map_routine(code, current_pc(debugger));
    enum outcome outcome = reverse_next_instruction(debugger);
    if (outcome != OUTCOME_ARRIVED || map_routine(code, current_pc(debugger)) != routine)
        return outcome;
    return back_to_statement(debugger, map_common_expansion(code, from, debugger->entered));
}

enum outcome move_back(struct debugger *debugger, enum stride stride, uint64_t count) {
    static move_function *const moves[] = {[STRIDE_LINE] = reverse_step,
                                           [STRIDE_WHOLE_LINE] = reverse_next,
                                           [STRIDE_WHOLE_INSTRUCTION] = reverse_next_instruction};
    if (stride != STRIDE_INSTRUCTION)
        return move_repeatedly(debugger, count, moves[stride]);
    enum outcome outcome = travel_back(debugger, (struct goal){debugger->points, .steps = count});
    move_arrive_at_instruction(debugger);
    return outcome;
}

enum outcome move_finish_back(struct debugger *debugger) {
    struct goal goal;
    struct frame caller;
    if (!move_goal_to_finish(debugger, &goal, &caller))
        return OUTCOME_REFUSED;
    if (move_is_inlined(debugger))
        return lines_leave(debugger, caller, debugger->scope.expansion, true);
    bool is_macro = debugger->scope.expansion != ISA_NO_INDEX;
    enum outcome outcome = is_macro ? back_to_entry(debugger, goal) : travel_back(debugger, goal);
    move_arrive(debugger, caller.expansion);
    return outcome;
}
