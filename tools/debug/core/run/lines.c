#include "tools/debug/core/run/lines.h"

#include <stdlib.h>

// The instructions of a function that a journey goes through. Its prologue and the like always
// count.
struct stretch {
    enum { STRETCH_NONE, STRETCH_LINE, STRETCH_MASKED_LINE, STRETCH_EXPANSION } kind;
    int32_t expansion;
    struct statement line;
    uint8_t mask;
    uint32_t earlier; // so does all the code before this
    enum { SKIPS_CALLS, ENDS_AT_CALLS, ENDS_AFTER_CALLS } calls;
};

bool lines_apply(const struct debugger *debugger) {
    return map_c_body(debugger->code, current_pc(debugger)) != UINT32_MAX;
}

// The C library has no lines, and libc-epu's are not the user's.
static bool is_users(const struct emu_code *code, uint32_t pc) {
    if (pc >= code->count || map_is_compiled(code, pc))
        return map_c_body(code, pc) != UINT32_MAX;
    const char *file = map_statement(code, pc, ISA_NO_INDEX).file;
    return file && *file != '<';
}

static bool calls_users_code(const struct emu_code *code, uint32_t pc) {
    return map_action(code, pc) == ISA_ACTION_CALL &&
           (map_target(code, pc) == MAP_ANY_TARGET || is_users(code, map_target(code, pc)));
}

static bool stretch_holds(const struct emu_code *code, const struct stretch *stretch, uint32_t pc) {
    if ((stretch->calls == ENDS_AT_CALLS && calls_users_code(code, pc)) ||
        (stretch->calls == ENDS_AFTER_CALLS && pc && calls_users_code(code, pc - 1)))
        return false;
    if (!map_is_c(code, pc) || pc < stretch->earlier)
        return true;
    if (stretch->kind == STRETCH_EXPANSION)
        return map_is_within(code, map_expansion(code, pc), stretch->expansion);
    return stretch->kind != STRETCH_NONE &&
           map_is_on_line(code, pc, stretch->expansion, stretch->line) &&
           (stretch->calls == SKIPS_CALLS || map_expansion(code, pc) == stretch->expansion) &&
           (stretch->kind == STRETCH_LINE || map_span(code, pc)->mask == stretch->mask);
}

// Travels either way until the core leaves the stretch of the function that holds goal.routine.
static enum outcome travel(struct debugger *debugger, struct goal goal,
                           const struct stretch *stretch, bool goes_back) {
    goal.range = goal.routine;
    bool *stays = calloc(goal.range.end - goal.range.first + 1, sizeof *stays);
    if (!stays)
        return isa_error_set(&debugger->error, "out of memory"), OUTCOME_FAILED;
    for (uint32_t pc = goal.range.first; pc < goal.range.end; pc++)
        stays[pc - goal.range.first] = stretch_holds(debugger->code, stretch, pc);
    goal.stays = stays;
    enum outcome outcome = goes_back ? travel_back(debugger, goal) : travel_forward(debugger, goal);
    free(stays);
    return outcome;
}

static struct goal goal_here(struct debugger *debugger, bool *has_returned) {
    struct goal goal = travel_goal_to_leave(debugger, current_pc(debugger), (struct range){0}, 0);
    goal.has_returned = has_returned;
    return goal;
}

// The part of the present line that has the present mask, as a frame sees it.
static struct stretch stretch_here(const struct debugger *debugger, int32_t frame) {
    const struct emu_code *code = debugger->code;
    uint32_t pc = current_pc(debugger);
    int32_t expansion = map_common_expansion(code, frame, map_expansion(code, pc));
    return (struct stretch){map_is_c(code, pc) ? STRETCH_MASKED_LINE : STRETCH_NONE, expansion,
                            map_statement(code, pc, expansion), .mask = map_span(code, pc)->mask};
}

static bool is_worth_a_stop(const struct debugger *debugger) {
    uint32_t pc = current_pc(debugger);
    if (!map_is_compiled(debugger->code, pc))
        return is_users(debugger->code, pc);
    return map_is_c(debugger->code, pc) && pe_is_any_on(&debugger->scope);
}

static void enter(struct debugger *debugger, int32_t from) {
    const struct emu_code *code = debugger->code;
    frames_enter(debugger, debugger->scope.core,
                 map_common_expansion(code, from, map_expansion(code, current_pc(debugger))));
}

// ---- Forwards

static bool is_at_inlined_call(const struct debugger *debugger, int32_t frame) {
    return map_is_within(debugger->code, map_expansion(debugger->code, current_pc(debugger)),
                         frame) &&
           map_statement(debugger->code, current_pc(debugger), frame).callee != ISA_NO_INDEX;
}

static enum outcome advance(struct debugger *debugger, bool enters, uint32_t earlier) {
    const struct emu_code *code = debugger->code;
    int32_t frame = debugger->entered;
    struct stretch start = stretch_here(debugger, frame);
    for (bool has_left = start.kind == STRETCH_NONE;;) {
        struct stretch stretch = stretch_here(debugger, frame);
        stretch.calls = enters ? ENDS_AT_CALLS : SKIPS_CALLS;
        stretch.earlier = earlier;
        bool has_returned = false;
        bool calls = enters && calls_users_code(code, current_pc(debugger)) &&
                     pe_is_any_on(&debugger->scope);
        enum outcome outcome =
            calls ? travel_forward(debugger, (struct goal){debugger->points, .steps = 1})
                  : travel(debugger, goal_here(debugger, &has_returned), &stretch, false);
        if (outcome != OUTCOME_ARRIVED)
            return outcome;
        if (calls || has_returned) {
            frame = calls ? ISA_NO_INDEX : map_expansion(code, current_pc(debugger) - 1);
            has_left = true;
            earlier = 0;
        }
        bool is_new = has_left || !map_is_on_line(code, current_pc(debugger), frame, start.line);
        if (is_worth_a_stop(debugger) &&
            (is_new || (enters && is_at_inlined_call(debugger, frame)))) {
            enter(debugger,
                  is_new ? frame : map_statement(code, current_pc(debugger), frame).callee);
            return OUTCOME_ARRIVED;
        }
    }
}

enum outcome lines_step(struct debugger *debugger) {
    if (!is_at_inlined_call(debugger, debugger->entered))
        return advance(debugger, true, 0);
    enter(debugger, map_statement(debugger->code, current_pc(debugger), debugger->entered).callee);
    return OUTCOME_ARRIVED;
}

enum outcome lines_next(struct debugger *debugger) {
    return advance(debugger, false, 0);
}

enum outcome lines_until(struct debugger *debugger) {
    return advance(debugger, false, current_pc(debugger));
}

// ---- Backwards

// From the last instruction outside a stretch, or from the launch's start, to the first line in it.
static enum outcome come_in(struct debugger *debugger, enum outcome outcome, bool was_called) {
    const struct emu_core *core = debugger->scope.core;
    if (outcome == OUTCOME_AT_START && debugger->history.position == 0) {
        if (debugger->history.next != core)
            emu_history_seek_step(&debugger->history, core->index, 0);
        outcome = OUTCOME_ARRIVED;
    } else if (outcome == OUTCOME_ARRIVED) {
        struct goal goal = was_called ? (struct goal){.steps = 1} : goal_here(debugger, NULL);
        goal.points = NULL;
        outcome = travel_forward(debugger, goal);
    }
    if (outcome != OUTCOME_ARRIVED || map_is_c(debugger->code, current_pc(debugger)))
        return outcome;
    struct goal goal = goal_here(debugger, NULL);
    goal.points = NULL;
    return travel(debugger, goal, &(struct stretch){.kind = STRETCH_NONE}, false);
}

static enum outcome back_to_a_line(struct debugger *debugger, bool enters) {
    struct stretch stretch = {STRETCH_NONE, .calls = enters ? ENDS_AFTER_CALLS : SKIPS_CALLS};
    enum outcome outcome;
    do {
        uint32_t pc = current_pc(debugger);
        bool may_follow_call = enters && pc && calls_users_code(debugger->code, pc - 1);
        outcome = may_follow_call
                      ? travel_back(debugger, (struct goal){debugger->points, .steps = 1})
                      : travel(debugger, goal_here(debugger, NULL), &stretch, true);
    } while (outcome == OUTCOME_ARRIVED && !is_worth_a_stop(debugger));
    return outcome;
}

static enum outcome retreat(struct debugger *debugger, bool enters) {
    int32_t frame = debugger->entered;
    enum outcome outcome = back_to_a_line(debugger, enters);
    if (outcome != OUTCOME_ARRIVED)
        return outcome;
    frame = enters ? map_expansion(debugger->code, current_pc(debugger)) : frame;
    struct stretch stretch = stretch_here(debugger, frame);
    stretch.kind = STRETCH_LINE;
    stretch.calls = enters ? ENDS_AT_CALLS : SKIPS_CALLS;
    bool was_called = false;
    if (lines_apply(debugger)) {
        outcome = travel(debugger, goal_here(debugger, &was_called), &stretch, true);
        outcome = come_in(debugger, outcome, was_called);
    }
    enter(debugger, stretch.expansion);
    return outcome;
}

enum outcome lines_reverse_step(struct debugger *debugger) {
    return retreat(debugger, true);
}

enum outcome lines_reverse_next(struct debugger *debugger) {
    return retreat(debugger, false);
}

enum outcome lines_leave(struct debugger *debugger, struct frame caller, int32_t expansion,
                         bool goes_back) {
    bool has_returned = false;
    struct goal goal = travel_goal_to_leave(debugger, caller.pc, (struct range){0}, caller.depth);
    goal.has_returned = &has_returned;
    enum outcome outcome = travel(
        debugger, goal, &(struct stretch){STRETCH_EXPANSION, .expansion = expansion}, goes_back);
    outcome = goes_back ? come_in(debugger, outcome, has_returned) : outcome;
    enter(debugger, caller.expansion);
    return outcome;
}
