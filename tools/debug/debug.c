// A session: for each launch, it takes commands until the user leaves the launch or the debugger.
#include "emu/launch.h"
#include "tools/base/error.h"
#include "tools/base/style.h"
#include "tools/debug/commands/commands.h"
#include "tools/debug/input/text.h"
#include "tools/debug/run/frames.h"
#include "tools/debug/run/stop.h"

#include <inttypes.h>
#include <stdlib.h>

// Ctrl-C belongs to the debugger, whatever the program or its parent had made of it, and between
// launches too: then it stops the next one.
static void take_ctrl_c(struct debugger *debugger, epu_device *device) {
    if (debugger->has_ctrl_c)
        return;
    debugger->has_ctrl_c = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_DFL}, &debugger->programs_ctrl_c);
    interrupt_guard_begin(&debugger->guard, device);
}

static void give_back_ctrl_c(struct debugger *debugger) {
    if (!debugger->has_ctrl_c)
        return;
    debugger->has_ctrl_c = false;
    interrupt_guard_end(&debugger->guard, NULL);
    sigaction(SIGINT, &debugger->programs_ctrl_c, NULL);
}

struct debugger *debugger_new(const struct host_options *options, const struct claims *claims,
                              bool launches_once) {
    struct debugger *debugger = malloc(sizeof *debugger);
    if (debugger)
        *debugger = (struct debugger){
            .options = options,
            .claims = claims,
            .launches_once = launches_once,
            .state = SESSION_TO_NEXT_LAUNCH,
            .input = {.options = options, .complete = command_complete, .context = debugger},
            .history_budget = EMU_DEFAULT_HISTORY_BYTES};
    return debugger;
}

void debugger_free(struct debugger *debugger) {
    if (!debugger)
        return;
    give_back_ctrl_c(debugger);
    while (debugger->points)
        points_delete(debugger, debugger->points);
    command_undisplay(debugger, (char[]){""});
    input_free(&debugger->input);
    sources_free(&debugger->sources);
    free(debugger);
}

// ---- Commands

// As in gdb, a failure ends the scripts that led to it, but not the rest of the -ex commands.
static void report_failure(struct debugger *debugger) {
    const struct script *script = input_script(&debugger->input);
    fflush(stdout);
    if (script)
        style_print(stderr, STYLE_BOLD, "%s:%u: ", script->name, script->line);
    style_print(stderr, STYLE_RED, "error: ");
    fprintf(stderr, "%s\n", debugger->error.message);
    input_abandon_scripts(&debugger->input);
    debugger->has_failed = true;
}

static bool take_line(struct debugger *debugger, struct isa_buffer *again) {
    struct isa_buffer line = debugger->input.line; // a command may read more lines
    debugger->input.line = (struct isa_buffer){0};
    if (debugger->input.was_typed && !*text_trim(line.data)) {
        line.size = 0;
        isa_buffer_printf(&line, "%s", text_in(again));
    }
    char *text = text_trim(line.data);
    bool is_sound = true;
    if (*text && !text_starts_comment(text)) {
        if (debugger->traces_commands && !debugger->input.was_typed)
            printf("(epu) %s\n", text);
        is_sound = command_execute(debugger, text, again);
    }
    isa_buffer_free(&line);
    return is_sound;
}

// Ctrl-C drops the commands that were waiting. In a batch there is no prompt to go back to.
static void heed_interrupt(struct debugger *debugger) {
    if (!atomic_exchange(&debugger->device->interrupted, false))
        return;
    input_abandon_scripts(&debugger->input);
    if (debugger->options->batch) {
        debugger->state = SESSION_QUITTING;
        debugger->exit_status = EPU_EXIT_INTERRUPTED;
    }
}

static void converse(struct debugger *debugger) {
    struct isa_buffer again = {0};
    debugger->state = SESSION_ASKING;
    for (heed_interrupt(debugger); debugger->state == SESSION_ASKING; heed_interrupt(debugger)) {
        enum input_result result = input_next(&debugger->input, "(epu) ", &debugger->error);
        if (debugger->input.was_typed)
            atomic_store(&debugger->device->interrupted, false);
        if (result == INPUT_ENDED)
            debugger->state = debugger->history.next || debugger->input.was_typed
                                  ? SESSION_QUITTING
                                  : SESSION_DETACHED;
        else if (result == INPUT_FAILED || !take_line(debugger, &again))
            report_failure(debugger);
        if (ferror(stdout))
            debugger->state = SESSION_QUITTING;
    }
    isa_buffer_free(&again);
}

// ---- Launches

static void attach(struct debugger *debugger, epu_kernel *kernel) {
    epu_device *device = epu_kernel_device(kernel);
    debugger->device = device;
    debugger->kernel = kernel;
    debugger->code = &kernel->program->code;
    debugger->origin.count = 0;
    if (debugger->launches++ == 0)
        debugger->scope.pes = selection_of_all(device->config.n);
    frames_enter(debugger, device->cores,
                 map_arrival(debugger->code, device->cores->state.pc, ISA_NO_INDEX));
}

static void debug(struct debugger *debugger) {
    enum outcome outcome = OUTCOME_ARRIVED;
    if (debugger->state == SESSION_CONTINUING) {
        outcome = travel_from_start(debugger);
        if (outcome == OUTCOME_ENDED && !emu_failed_core(debugger->device))
            return;
    }
    if (!debugger->launches_once)
        printf("Launch %" PRIu64 ": %s\n", debugger->launches, epu_kernel_name(debugger->kernel));
    if (!stop_report(debugger, outcome))
        report_failure(debugger);
    converse(debugger);
}

static bool quit(struct debugger *debugger, int status, epu_error *error) {
    debugger->has_quit = true;
    if (debugger->exit_status == EPU_EXIT_OK)
        debugger->exit_status = status;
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
static bool conclude(struct debugger *debugger, bool has_finished, epu_error *error) {
    const struct emu_core *failed = emu_failed_core(debugger->device);
    bool lacked_memory = failed && failed->state.status == EMU_OUT_OF_MEMORY;
    bool is_sound = emu_launch_end(debugger->device, error);
    if (lacked_memory || (debugger->has_failed && debugger->options->batch))
        return quit(debugger, EPU_EXIT_BAD_INPUT, error);
    if (failed)
        return quit(debugger, EPU_EXIT_TRAP, error);
    if (has_finished && debugger->exit_status == EPU_EXIT_OK)
        return is_sound;
    if (has_outputs(debugger->device) && !debugger->options->batch)
        fprintf(stderr, "The launch had not finished, so no output is written.\n");
    return quit(debugger, EPU_EXIT_OK, error);
}

static bool launch(struct debugger *debugger, epu_kernel *kernel, epu_error *error) {
    if (!emu_launch_begin(kernel, error))
        return false;
    attach(debugger, kernel);
    bool has_started =
        emu_history_start(&debugger->history, debugger->device, debugger->history_budget);
    if (has_started)
        debug(debugger);
    bool has_finished = !debugger->history.next;
    emu_history_stop(&debugger->history);
    if (debugger->state == SESSION_DETACHED)
        travel_mark(debugger, &(struct goal){0});
    bool is_sound = conclude(debugger, has_finished, error);
    debugger->has_quit &= has_started;
    return has_started ? is_sound : fail_no_memory(error);
}

bool debugger_launch(struct debugger *debugger, epu_kernel *kernel, epu_error *error) {
    if (debugger->state == SESSION_QUITTING)
        return quit(debugger, EPU_EXIT_OK, error);
    take_ctrl_c(debugger, epu_kernel_device(kernel));
    bool is_sound = launch(debugger, kernel, error);
    if (debugger->state == SESSION_DETACHED || debugger->state == SESSION_QUITTING)
        give_back_ctrl_c(debugger);
    return is_sound;
}

bool debugger_is_attached(const struct debugger *debugger) {
    return debugger->state != SESSION_DETACHED;
}

bool debugger_has_quit(const struct debugger *debugger, int *status) {
    *status = debugger->exit_status;
    return debugger->has_quit;
}

bool debugger_finish(struct debugger *debugger, epu_error *error) {
    bool was_waiting =
        debugger->state == SESSION_CONTINUING || debugger->state == SESSION_TO_NEXT_LAUNCH;
    return !was_waiting || !debugger->options->batch || !input_has_commands(&debugger->input) ||
           epu_fail(error, "the program ended before the debugger's commands did");
}
