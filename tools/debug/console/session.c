// A session: for each launch, it takes commands until the user leaves the launch or the debugger.
#include "emu/inspect.h"
#include "tools/base/error.h"
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/report.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <stdlib.h>

// Ctrl-C belongs to the debugger, whatever the program or its parent had made of it, and between
// launches too: then it stops the next one.
static void take_ctrl_c(struct console *console, epu_device *device) {
    if (console->has_ctrl_c)
        return;
    console->has_ctrl_c = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_DFL}, &console->programs_ctrl_c);
    interrupt_guard_begin(&console->guard, device);
}

static void give_back_ctrl_c(struct console *console) {
    if (!console->has_ctrl_c)
        return;
    console->has_ctrl_c = false;
    interrupt_guard_end(&console->guard, NULL);
    sigaction(SIGINT, &console->programs_ctrl_c, NULL);
}

struct debugger *debugger_new(const struct host_options *options, const struct claims *claims,
                              bool launches_once) {
    struct console *console = malloc(sizeof *console);
    if (!console)
        return NULL;
    *console = (struct console){
        .debugger = debugger_make(),
        .options = options,
        .claims = claims,
        .launches_once = launches_once,
        .state = SESSION_TO_NEXT_LAUNCH,
        .input = {.options = options, .complete = command_complete, .context = &console->debugger}};
    return &console->debugger;
}

void debugger_free(struct debugger *debugger) {
    struct console *console = console_of(debugger);
    if (!console)
        return;
    give_back_ctrl_c(console);
    command_undisplay(debugger, (char[]){""});
    definitions_free(console);
    input_free(&console->input);
    debugger_release(debugger);
    free(console);
}

// ---- Commands

// As in gdb, a failure ends the scripts that led to it, but not the rest of the -ex commands.
static void report_failure(struct console *console) {
    struct debugger *debugger = &console->debugger;
    const struct script *script = input_script(&console->input);
    fflush(stdout);
    if (script)
        style_print(stderr, STYLE_BOLD, "%s:%u: ", script->name, script->line);
    style_print(stderr, STYLE_RED, "error: ");
    fprintf(stderr, "%s\n", debugger->error.message);
    input_abandon_scripts(&console->input);
    console->has_failed = true;
}

static bool take_line(struct console *console, struct isa_buffer *again) {
    struct debugger *debugger = &console->debugger;
    struct isa_buffer line = console->input.line; // a command may read more lines
    console->input.line = (struct isa_buffer){0};
    if (console->input.was_typed && !*text_trim(line.data)) {
        line.size = 0;
        isa_buffer_printf(&line, "%s", text_in(again));
    }
    char *text = text_trim(line.data);
    bool is_sound = true;
    if (*text && !text_starts_comment(text)) {
        const struct script *script = input_script(&console->input);
        if (console->traces_commands && !console->input.was_typed &&
            (!script || script->kind <= SCRIPT_COMMANDS))
            printf("(epu) %s\n", text);
        is_sound = command_execute(debugger, text, script ? NULL : again);
    }
    isa_buffer_free(&line);
    return is_sound;
}

// Ctrl-C drops the commands that were waiting. In a batch there is no prompt to go back to.
static void heed_interrupt(struct console *console) {
    struct debugger *debugger = &console->debugger;
    if (!atomic_exchange(&debugger->device->interrupted, false))
        return;
    input_abandon_scripts(&console->input);
    if (console->options->batch) {
        console->state = SESSION_QUITTING;
        console->exit_status = EPU_EXIT_INTERRUPTED;
    }
}

static void converse(struct console *console) {
    struct debugger *debugger = &console->debugger;
    struct isa_buffer again = {0};
    console->state = SESSION_ASKING;
    for (heed_interrupt(console); console->state == SESSION_ASKING; heed_interrupt(console)) {
        enum input_result result = input_next(&console->input, "(epu) ", &debugger->error);
        if (console->input.was_typed)
            atomic_store(&debugger->device->interrupted, false);
        if (result == INPUT_ENDED)
            console->state = debugger->history.next || console->input.was_typed ? SESSION_QUITTING
                                                                                : SESSION_DETACHED;
        else if (result == INPUT_FAILED || !take_line(console, &again))
            report_failure(console);
        if (ferror(stdout))
            console->state = SESSION_QUITTING;
    }
    isa_buffer_free(&again);
}

bool console_run_pending(struct console *console) {
    struct debugger *debugger = &console->debugger;
    struct isa_buffer again = {0};
    bool is_sound = true;
    console->state = SESSION_ASKING;
    while (is_sound && console->state == SESSION_ASKING && !travel_is_interrupted(debugger) &&
           (console->input.depth ||
            console->input.options_used < console->options->debugger_input_count)) {
        enum input_result result = input_next(&console->input, "", &debugger->error);
        is_sound = result == INPUT_ENDED || (result == INPUT_LINE && take_line(console, &again));
    }
    input_abandon_scripts(&console->input);
    isa_buffer_free(&again);
    return is_sound;
}

// ---- Launches

static void debug(struct console *console) {
    struct debugger *debugger = &console->debugger;
    enum outcome outcome = OUTCOME_ARRIVED;
    if (console->state == SESSION_CONTINUING) {
        outcome = travel_from_start(debugger);
        if (outcome == OUTCOME_ENDED && !emu_failed_core(debugger->device))
            return;
    }
    if (!console->launches_once)
        printf("Launch %" PRIu64 ": %s\n", debugger->launches, epu_kernel_name(debugger->kernel));
    if (!report_stop(debugger, outcome))
        report_failure(console);
    converse(console);
}

static bool quit(struct console *console, int status, epu_error *error) {
    console->has_quit = true;
    if (console->exit_status == EPU_EXIT_OK)
        console->exit_status = status;
    emu_error_set(error, EPU_INTERRUPTED, "stopped by the debugger");
    return false;
}

static bool has_outputs(const epu_device *device) {
    for (size_t i = 0; i < ISA_MAX_BUFFERS; i++)
        if (device->bindings[i].name && device->bindings[i].writable)
            return true;
    return false;
}

// A trap has been shown already, so only a launch that finished is left to the host program.
static bool conclude(struct console *console, bool has_finished, epu_error *error) {
    struct debugger *debugger = &console->debugger;
    const struct emu_core *failed = emu_failed_core(debugger->device);
    bool lacked_memory = failed && failed->state.status == EMU_OUT_OF_MEMORY;
    bool is_sound = emu_launch_end(debugger->device, error);
    if (lacked_memory || (console->has_failed && console->options->batch))
        return quit(console, EPU_EXIT_BAD_INPUT, error);
    if (failed)
        return quit(console, EPU_EXIT_TRAP, error);
    if (has_finished && console->exit_status == EPU_EXIT_OK)
        return is_sound;
    if (has_outputs(debugger->device) && !console->options->batch)
        fprintf(stderr, "The launch had not finished, so no output is written.\n");
    return quit(console, EPU_EXIT_OK, error);
}

static bool launch(struct console *console, epu_kernel *kernel, epu_error *error) {
    struct debugger *debugger = &console->debugger;
    if (!emu_launch_begin(kernel, error))
        return false;
    bool has_started = debugger_begin_launch(debugger, kernel);
    if (has_started && console->front_end)
        console->front_end(console->front_end_context);
    else if (has_started)
        debug(console);
    bool has_finished = !debugger->history.next;
    debugger_end_launch(debugger);
    if (console->state == SESSION_DETACHED)
        travel_mark(debugger, &(struct goal){0});
    bool is_sound = conclude(console, has_finished, error);
    console->has_quit &= has_started;
    return has_started ? is_sound : fail_no_memory(error);
}

bool debugger_launch(struct debugger *debugger, epu_kernel *kernel, epu_error *error) {
    struct console *console = console_of(debugger);
    if (console->state == SESSION_QUITTING)
        return quit(console, EPU_EXIT_OK, error);
    take_ctrl_c(console, epu_kernel_device(kernel));
    bool is_sound = launch(console, kernel, error);
    if (console->state == SESSION_DETACHED || console->state == SESSION_QUITTING)
        give_back_ctrl_c(console);
    return is_sound;
}

bool debugger_is_attached(const struct debugger *debugger) {
    const struct console *console = console_of(debugger);
    return console->state != SESSION_DETACHED;
}

bool debugger_has_quit(const struct debugger *debugger, int *status) {
    const struct console *console = console_of(debugger);
    *status = console->exit_status;
    return console->has_quit;
}

bool debugger_finish(struct debugger *debugger, epu_error *error) {
    struct console *console = console_of(debugger);
    bool was_waiting =
        console->state == SESSION_CONTINUING || console->state == SESSION_TO_NEXT_LAUNCH;
    return !was_waiting || !console->options->batch || !input_has_commands(&console->input) ||
           epu_fail(error, "the program ended before the debugger's commands did");
}
