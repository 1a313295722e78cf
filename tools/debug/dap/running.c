// The requests that move the machine, and what the client is told when it stops.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/dap/adapter.h"

#include <inttypes.h>
#include <string.h>

static bool launch_says(const struct adapter *adapter, const char *key) {
    return member_is_true(json_object_get(adapter->launch, "arguments"), key);
}

// ---- Stops

static void describe_failure(const struct emu_core *failed, const char **name,
                             struct isa_buffer *text) {
    const epu_trap *trap = &failed->state.trap;
    bool is_trap = failed->state.status == EMU_TRAPPED;
    bool is_late = failed->state.status == EMU_OVER_CYCLE_LIMIT;
    *name = is_trap ? epu_trap_name(trap->kind) : is_late ? "cycle-limit" : "out-of-memory";
    if (is_trap && trap->pe != EMU_SCALAR_UNIT)
        isa_buffer_printf(text, "In PE %d: ", trap->pe);
    isa_buffer_printf(text, "%s",
                      is_trap   ? trap->detail
                      : is_late ? "The launch has passed its cycle limit"
                                : "The host has run out of memory");
}

bool request_exception_info(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments;
    const struct emu_core *failed = emu_failed_core(adapter->debugger->device);
    struct isa_buffer text = {0};
    const char *name;
    if (!failed)
        return adapter_fail(adapter, "no core has trapped");
    describe_failure(failed, &name, &text);
    member_set(body, "exceptionId", json_string(name));
    member_set(body, "description", json_take_text(&text));
    member_set(body, "breakMode", json_string("always"));
    return true;
}

static void explain_stop(const struct adapter *adapter, json_t *body) {
    static const char *const reasons[] = {
        [OUTCOME_ARRIVED] = "step",      [OUTCOME_FIRED] = "breakpoint",  [OUTCOME_ENDED] = "step",
        [OUTCOME_AT_START] = "entry",    [OUTCOME_INTERRUPTED] = "pause",
        [OUTCOME_FAILED] = "breakpoint", // its condition did
        [OUTCOME_REFUSED] = "step"};
    const struct debugger *debugger = adapter->debugger;
    const struct emu_core *failed = emu_failed_core(debugger->device);
    const char *reason = reasons[debugger->last_outcome], *name;
    if (failed) {
        struct isa_buffer text = {0};
        describe_failure(failed, &name, &text);
        reason = "exception";
        member_set(body, "description", json_format("Trap %s", name));
        member_set(body, "text", json_take_text(&text));
    } else if (debugger->last_outcome == OUTCOME_FIRED) {
        member_set(body, "hitBreakpointIds", wishes_hit(adapter, &reason));
    } else if (move_has_halted(debugger)) {
        member_set(body, "description", json_string("Finished"));
    }
    member_set(body, "reason", json_string(reason));
}

void running_announce(struct adapter *adapter) {
    json_t *body = json_pack("{si sb}", "threadId", (int)adapter->debugger->scope.core->index + 1,
                             "allThreadsStopped", true);
    stack_reset(adapter);
    explain_stop(adapter, body);
    link_send_event(adapter->link, "stopped", body);
}

// What the editor shows by itself is left out of the console.
static bool has_news(const struct debugger *debugger, enum outcome outcome) {
    for (const struct point *point = debugger->points; point; point = point->next)
        if (point->has_fired && (point->kinds || point->commands || point->verdict.pe >= 0))
            return true;
    return outcome == OUTCOME_ENDED || (outcome == OUTCOME_AT_START && debugger->history.position);
}

static void answer_pauses(struct adapter *adapter) {
    for (json_t *request; (request = link_next_urgent(adapter->link, false));) {
        link_respond(adapter->link, request, NULL, NULL);
        json_decref(request);
    }
}

bool running_commands(struct adapter *adapter, json_t **text) {
    struct console *console = console_of(adapter->debugger);
    link_collect(adapter->link);
    link_set_activity(adapter->link, ACTIVITY_COMMANDING);
    bool is_sound = console_run_pending(console);
    bool was_interrupted = travel_is_interrupted(adapter->debugger);
    adapter->seems_to_run = link_set_activity(adapter->link, ACTIVITY_ANSWERING);
    *text = link_collected(adapter->link);
    if (was_interrupted)
        answer_pauses(adapter);
    adapter->is_leaving |= console->state != SESSION_ASKING;
    return is_sound;
}

static void say_error(struct adapter *adapter) {
    adapter_say(adapter, "stderr", json_format("error: %s", adapter->error->message));
}

// Those of a breakpoint, or of -ex and -x.
static void run_waiting_commands(struct adapter *adapter) {
    const struct console *console = console_of(adapter->debugger);
    json_t *text;
    if (!console->input.depth &&
        console->input.options_used == console->options->debugger_input_count)
        return;
    bool is_sound = running_commands(adapter, &text);
    adapter_say(adapter, "console", text);
    if (!is_sound)
        say_error(adapter);
}

static void report(struct adapter *adapter, enum outcome outcome) {
    struct debugger *debugger = adapter->debugger;
    link_collect(adapter->link);
    if (has_news(debugger, outcome)) {
        report_stop(debugger, outcome);
    } else {
        stop_begin(debugger, outcome);
        stop_end(debugger, outcome);
        command_show_displays(debugger);
    }
    adapter_say(adapter, "console", link_collected(adapter->link));
}

static void arrive(struct adapter *adapter, enum outcome outcome) {
    struct debugger *debugger = adapter->debugger;
    link_set_activity(adapter->link, ACTIVITY_ANSWERING);
    if (outcome == OUTCOME_REFUSED || outcome == OUTCOME_FAILED)
        say_error(adapter);
    if (outcome == OUTCOME_INTERRUPTED)
        answer_pauses(adapter);
    report(adapter, outcome == OUTCOME_REFUSED ? OUTCOME_ARRIVED : outcome);
    run_waiting_commands(adapter);
    bool stays = move_has_halted(debugger) ? launch_says(adapter, "stopAtEnd") : true;
    adapter->is_leaving |= !stays || launch_says(adapter, "noDebug");
    if (!adapter->is_leaving && !(outcome == OUTCOME_INTERRUPTED && link_is_ending(adapter->link)))
        running_announce(adapter);
}

// ---- Runs

// True if the run was interrupted only for these.
static bool change_breakpoints(struct adapter *adapter) {
    bool goes_on = false;
    link_set_activity(adapter->link, ACTIVITY_ANSWERING);
    stop_begin(adapter->debugger, OUTCOME_INTERRUPTED);
    stack_reset(adapter);
    for (json_t *request; (request = link_next_urgent(adapter->link, true));) {
        goes_on = strcmp(member_text(request, "command"), "pause") != 0;
        adapter_handle(adapter, request);
        if (!goes_on)
            break;
    }
    return goes_on;
}

static void run(struct adapter *adapter, bool is_first) {
    struct debugger *debugger = adapter->debugger;
    enum outcome outcome;
    do {
        link_set_activity(adapter->link, ACTIVITY_CONTINUING);
        outcome = is_first ? travel_from_start(debugger) : move_continue(debugger, 1);
        is_first = false;
    } while (outcome == OUTCOME_INTERRUPTED && change_breakpoints(adapter));
    arrive(adapter, outcome);
}

// The first instructions of a C kernel belong to no line.
static void enter(struct adapter *adapter) {
    struct debugger *debugger = adapter->debugger;
    uint32_t pc = current_pc(debugger);
    uint32_t body = map_is_compiled(debugger->code, pc) ? map_c_body(debugger->code, pc) : pc;
    if (body != pc && body != UINT32_MAX) {
        struct goal goal = travel_goal_to_leave(debugger, pc, (struct range){pc, body}, 0);
        goal.points = NULL;
        link_set_activity(adapter->link, ACTIVITY_MOVING);
        travel_forward(debugger, goal);
    }
    arrive(adapter, debugger->history.next ? OUTCOME_AT_START : OUTCOME_ENDED);
}

void running_start(struct adapter *adapter) {
    struct debugger *debugger = adapter->debugger;
    run_waiting_commands(adapter);
    if (adapter->is_leaving)
        return;
    if (debugger->stops)
        running_announce(adapter);
    else if (launch_says(adapter, "stopOnEntry") && !launch_says(adapter, "noDebug"))
        enter(adapter);
    else
        run(adapter, true);
}

// ---- Moves. Each is made after its request has been answered.

static bool asks(const struct adapter *adapter, const char *command) {
    return strcmp(member_text(adapter->request, "command"), command) == 0;
}

static enum outcome step(struct adapter *adapter) {
    const json_t *arguments = json_object_get(adapter->request, "arguments");
    bool by_instruction = strcmp(member_text(arguments, "granularity"), "instruction") == 0;
    enum stride whole = by_instruction ? STRIDE_WHOLE_INSTRUCTION : STRIDE_WHOLE_LINE;
    if (asks(adapter, "reverseContinue"))
        return move_continue_back(adapter->debugger, 1);
    if (asks(adapter, "stepBack"))
        return move_back(adapter->debugger, whole, 1);
    if (asks(adapter, "stepOut"))
        return move_finish(adapter->debugger);
    if (asks(adapter, "stepIn"))
        return move_forward(adapter->debugger, by_instruction ? STRIDE_INSTRUCTION : STRIDE_LINE,
                            1);
    return move_forward(adapter->debugger, whole, 1);
}

// Going on from the end, or from a trap, ends the session.
static void move(struct adapter *adapter) {
    bool goes_back = asks(adapter, "stepBack") || asks(adapter, "reverseContinue");
    if (!goes_back && !adapter->debugger->history.next) {
        adapter->is_leaving = true;
    } else if (asks(adapter, "continue")) {
        run(adapter, false);
    } else {
        link_set_activity(adapter->link, ACTIVITY_MOVING);
        arrive(adapter, step(adapter));
    }
}

bool request_move(struct adapter *adapter, const json_t *arguments, json_t *body) {
    if (!stack_select_thread(adapter, member_integer(arguments, "threadId", 0)))
        return false;
    if (asks(adapter, "continue"))
        member_set(body, "allThreadsContinued", json_true());
    adapter->has_started = true;
    adapter->sequel = move;
    return true;
}

// A running machine has been stopped by the time that this is called.
bool request_pause(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)adapter, (void)arguments, (void)body;
    return true;
}
