// The commands that move, forwards and backwards.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/run/moves.h"
#include "tools/debug/core/text.h"

// ---- Steps

static bool take_steps(struct debugger *debugger, const char *arguments,
                       enum outcome (*move)(struct debugger *, enum stride, uint64_t),
                       enum stride stride) {
    uint64_t count;
    return command_parse_count(debugger, arguments, &count) &&
           report_stop(debugger, move(debugger, stride, count));
}

bool command_step(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_forward, STRIDE_LINE);
}

bool command_next(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_forward, STRIDE_WHOLE_LINE);
}

bool command_stepi(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_forward, STRIDE_INSTRUCTION);
}

bool command_nexti(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_forward, STRIDE_WHOLE_INSTRUCTION);
}

bool command_reverse_step(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_back, STRIDE_LINE);
}

bool command_reverse_next(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_back, STRIDE_WHOLE_LINE);
}

bool command_reverse_stepi(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_back, STRIDE_INSTRUCTION);
}

bool command_reverse_nexti(struct debugger *debugger, char *arguments) {
    return take_steps(debugger, arguments, move_back, STRIDE_WHOLE_INSTRUCTION);
}

// ---- Longer runs

bool command_finish(struct debugger *debugger, char *arguments) {
    return command_takes_nothing(debugger, arguments) &&
           report_stop(debugger, move_finish(debugger));
}

bool command_reverse_finish(struct debugger *debugger, char *arguments) {
    return command_takes_nothing(debugger, arguments) &&
           report_stop(debugger, move_finish_back(debugger));
}

bool command_restart(struct debugger *debugger, char *arguments) {
    return command_takes_nothing(debugger, arguments) &&
           report_stop(debugger, move_restart(debugger, true));
}

bool command_start(struct debugger *debugger, char *arguments) {
    return command_takes_nothing(debugger, arguments) &&
           report_stop(debugger, move_restart(debugger, false));
}

bool command_until(struct debugger *debugger, char *arguments) {
    return report_stop(debugger, move_until(debugger, arguments));
}

bool command_continue(struct debugger *debugger, char *arguments) {
    uint64_t count;
    if (!command_parse_count(debugger, arguments, &count))
        return false;
    if (console_of(debugger)->launches_once || !move_has_halted(debugger))
        return report_stop(debugger, move_continue(debugger, count));
    console_of(debugger)->state = SESSION_CONTINUING;
    return true;
}

bool command_reverse_continue(struct debugger *debugger, char *arguments) {
    uint64_t count;
    return command_parse_count(debugger, arguments, &count) &&
           report_stop(debugger, move_continue_back(debugger, count));
}

bool command_goto(struct debugger *debugger, char *arguments) {
    int64_t cycle;
    if (text_take(&arguments, "start") || text_take(&arguments, "begin"))
        return report_stop(debugger, move_to_start(debugger));
    if (text_take(&arguments, "end"))
        return report_stop(debugger, move_to_end(debugger));
    text_take(&arguments, "cycle");
    return expression_scalar(&debugger->scope, arguments, &cycle, &debugger->error) &&
           report_stop(debugger, move_to_cycle(debugger, cycle));
}

// ---- Leaving the launch

static bool run_out(struct debugger *debugger, char *arguments, enum session_state state) {
    if (!command_takes_nothing(debugger, arguments))
        return false;
    enum outcome outcome = move_to_end(debugger);
    if (!move_has_halted(debugger))
        return report_stop(debugger, outcome);
    console_of(debugger)->state = state;
    return true;
}

bool command_next_launch(struct debugger *debugger, char *arguments) {
    if (console_of(debugger)->launches_once)
        return debug_fail(debugger, "this is the only launch");
    return run_out(debugger, arguments, SESSION_TO_NEXT_LAUNCH);
}

bool command_detach(struct debugger *debugger, char *arguments) {
    return run_out(debugger, arguments, SESSION_DETACHED);
}
