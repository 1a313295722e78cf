// A host's life: options, a device, launches under the tools that the options name, and reports.
#include "tools/host/host.h"

#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/interrupt.h"
#include "tools/base/style.h"
#include "tools/debug/debug.h"
#include "tools/host/stats.h"
#include "tools/profile/profile.h"

#include <epu_cli.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static epu_host *new_host(const char *program_name, bool takes_all, int *argc, char **argv,
                          epu_error *error) {
    ISA_USE_C_LOCALE;
    // A closed pipe or a file size limit then fails the write, which is reported.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    epu_host *host = calloc(1, sizeof *host);
    if (!host) {
        error_set_no_memory(error);
        return NULL;
    }
    host->name = program_name;
    host->messages = stderr;
    if (host_options_parse(&host->options, takes_all, argc, argv, error))
        return host;
    epu_host_free(host);
    return NULL;
}

epu_host *epu_host_new(const char *program_name, int *argc, char **argv, epu_error *error) {
    return new_host(program_name, false, argc, argv, error);
}

epu_host *epu_cli_host_new(const char *program_name, int *argc, char **argv, epu_error *error) {
    return new_host(program_name, true, argc, argv, error);
}

void epu_host_free(epu_host *host) {
    if (!host)
        return;
    host_end_task(host);
    if (host->checker)
        emu_checker_free(host->checker);
    debugger_free(host->debugger);
    profile_free(host->profile);
    epu_close(host->device);
    sources_free(&host->sources);
    claims_free(&host->claims);
    isa_buffer_free(&host->stats);
    host_options_free(&host->options);
    free(host);
}

static void print_kernel_text(void *context, const char *text, size_t length) {
    epu_host *host = context;
    progress_pause(host->progress);
    if (fwrite(text, 1, length, stdout) != length) {
        host->print_failure = errno;
        epu_interrupt(host->device);
    }
    progress_resume(host->progress);
}

bool epu_host_claim_input(epu_host *host, const char *path, epu_error *error) {
    return !path || claim_input(&host->claims, path, error);
}

bool epu_host_claim_output(epu_host *host, const char *path, epu_error *error) {
    return claim_output(&host->claims, path, error);
}

static bool claim_option_files(epu_host *host, epu_error *error) {
    const struct host_options *options = &host->options;
    for (size_t i = 0; i < options->debugger_input_count; i++)
        if (options->debugger_inputs[i].is_script &&
            !claim_input(&host->claims, options->debugger_inputs[i].text, error))
            return false;
    return epu_host_claim_input(host, options->request.path, error) &&
           claim_output(&host->claims, options->stats_path, error) &&
           claim_output(&host->claims, options->report_path, error) &&
           claim_output(&host->claims, options->profile_json_path, error) &&
           claim_output(&host->claims, options->trace_path, error);
}

static bool attach_tools(epu_host *host, epu_error *error) {
    const struct host_options *options = &host->options;
    epu_on_print(host->device, print_kernel_text, host);
    if (options->check && !(host->checker = emu_checker_new(host->device)))
        return fail_no_memory(error);
    if (options->checks_overflow || options->checks_all_overflow)
        emu_checker_find_overflows(
            host->checker, options->checks_all_overflow ? EMU_OVERFLOWS_ALL : EMU_OVERFLOWS_FIXED);
    if ((options->profile || options->report_path || options->trace_path ||
         options->profile_json_path) &&
        !(host->profile = profile_new(host->device, options->target)))
        return fail_no_memory(error);
    return true;
}

epu_device *epu_host_open(epu_host *host, epu_error *error) {
    if (host->device || !claim_option_files(host, error))
        return host->device;
    host->device = epu_open_machine(&host->options.machine, &host->options.config, error);
    if (!host->device && error && error->status == EPU_BAD_INPUT)
        fail_as(EPU_WRONG_USAGE, error);
    return host->device && attach_tools(host, error) ? host->device : NULL;
}

void epu_host_show_progress(epu_host *host, bool is_shown) {
    host->shows_progress = is_shown;
}

static void describe_launch(void *kernel, char *text, size_t capacity) {
    snprintf(text, capacity, "%s: %s cycles", epu_kernel_name(kernel),
             grouped_text(epu_cycles_so_far(epu_kernel_device(kernel))).text);
}

static bool launch(epu_host *host, epu_kernel *kernel, epu_error *error) {
    if (host->options.debug && !host->debugger &&
        !(host->debugger = debugger_new(&host->options, &host->claims, host->launches_once)))
        return fail_no_memory(error);
    if (host->debugger && debugger_is_attached(host->debugger))
        return debugger_launch(host->debugger, kernel, error);
    struct interrupt_guard guard;
    interrupt_guard_begin(&guard, epu_kernel_device(kernel));
    bool has_own_line = host->shows_progress && !host->task.label;
    if (has_own_line)
        host->progress = progress_start(describe_launch, kernel);
    bool launched = epu_launch(kernel, error);
    if (has_own_line)
        host_end_task(host);
    return interrupt_guard_end(&guard, error) && launched;
}

static void record_stats(epu_host *host, const epu_kernel *kernel) {
    json_t *stats = stats_json(kernel, host->options.target);
    if (host->stats.size)
        isa_buffer_printf(&host->stats, ",\n");
    json_append(&host->stats, stats, host->launches_once ? JSON_INDENT(2) : 0);
    json_decref(stats);
}

bool epu_host_launch(epu_host *host, epu_kernel *kernel, epu_error *error) {
    ISA_USE_C_LOCALE;
    bool launched = launch(host, kernel, error);
    if (fflush(stdout) != 0)
        host->print_failure = errno;
    if (host->print_failure)
        return epu_fail(error, "standard output: %s", strerror(host->print_failure));
    // Findings may explain a trap, so they are printed then too, but the trap stays the error.
    if (host->checker && !host_report_findings(host, launched ? error : NULL))
        return false;
    if (launched && (host->options.stats_path || host->profile) && !host->has_warned_of_regions)
        host_report_regions(host);
    if (launched && host->options.stats_path)
        record_stats(host, kernel);
    return launched;
}

bool host_stage_stats(epu_host *host, struct output_batch *batch, epu_error *error) {
    if (!host->options.stats_path)
        return true;
    struct isa_buffer text = {.failed = host->stats.failed};
    isa_buffer_printf(&text, "%s", host->launches_once ? "" : "{\"launches\": [\n");
    isa_buffer_append(&text, host->stats.data, host->stats.size);
    isa_buffer_printf(&text, "%s\n", host->launches_once ? "" : "\n]}");
    bool staged = contents_stage(batch, host->options.stats_path, &text, error);
    isa_buffer_free(&text);
    return staged;
}

static bool stage_report(const epu_host *host, const char *path,
                         void (*append)(const struct profile *, struct isa_buffer *),
                         struct output_batch *batch, epu_error *error) {
    if (!path)
        return true;
    struct isa_buffer text = {0};
    append(host->profile, &text);
    bool staged = contents_stage(batch, path, &text, error);
    isa_buffer_free(&text);
    return staged;
}

bool host_stage_profile(epu_host *host, struct output_batch *batch, epu_error *error) {
    if (!host->profile)
        return true;
    if (!profile_finish(host->profile))
        return fail_no_memory(error);
    if (profile_launches(host->profile) == 0) {
        fprintf(stderr, "%s: no kernel ran, so there is no profile\n", host->name);
        return true;
    }
    if (host->options.profile)
        profile_print(host->profile, stderr);
    return stage_report(host, host->options.trace_path, profile_append_trace, batch, error) &&
           stage_report(host, host->options.profile_json_path, profile_append_json, batch, error) &&
           stage_report(host, host->options.report_path, profile_append_report, batch, error);
}

bool epu_host_finish(epu_host *host, epu_error *error) {
    ISA_USE_C_LOCALE;
    host_end_task(host);
    if (host->debugger && !debugger_finish(host->debugger, error))
        return false;
    struct output_batch batch = {0};
    bool finished = host_stage_stats(host, &batch, error) &&
                    host_stage_profile(host, &batch, error) && output_commit(&batch, error);
    output_discard(&batch);
    return finished;
}
