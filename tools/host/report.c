// Prints why something failed, and chooses the exit status.
#include "emu/inspect.h"
#include "tools/base/error.h"
#include "tools/base/style.h"
#include "tools/debug/debug.h"
#include "tools/host/host.h"

#include <errno.h>
#include <inttypes.h>

static int exit_status(epu_status status) {
    if (status == EPU_TRAPPED || status == EPU_CYCLE_LIMIT || status == EPU_CHECK_FAILED)
        return EPU_EXIT_TRAP;
    if (status == EPU_INTERRUPTED)
        return EPU_EXIT_INTERRUPTED;
    return status == EPU_WRONG_USAGE ? EPU_EXIT_USAGE : EPU_EXIT_BAD_INPUT;
}

static void describe_fault(const char *name, const epu_trap *trap, uint32_t n,
                           struct isa_buffer *text) {
    isa_buffer_printf(text, "%s on core %u, ", name, trap->core);
    if (trap->pe == EMU_SCALAR_UNIT)
        isa_buffer_printf(text, "scalar unit");
    else
        isa_buffer_printf(text, "PE %d (row %u, column %u)", trap->pe, (uint32_t)trap->pe / n,
                          (uint32_t)trap->pe % n);
    if (trap->has_address)
        isa_buffer_printf(text, ", address 0x%" PRIx64, trap->address);
    isa_buffer_printf(text, ": %s", trap->detail);
}

static void print_finding(epu_host *host, const struct emu_finding *finding) {
    struct isa_buffer text = {0};
    describe_fault(emu_finding_name(finding->kind), &finding->place, host->options.config.n, &text);
    if (finding->times > 1)
        isa_buffer_printf(&text, " (%s times)", grouped_text(finding->times).text);
    progress_pause(host->progress);
    sources_report(&host->sources, host->messages, host->device->kernel->program->binary,
                   finding->place.code_address, "finding", text.data ? text.data : "");
    sources_report_caller(&host->sources, host->messages, host->device->kernel->program->binary,
                          finding->place.code_address, finding->lr);
    progress_resume(host->progress);
    isa_buffer_free(&text);
}

bool host_report_findings(epu_host *host, epu_error *error) {
    if (!host->device->kernel) // it never started, and the findings are an earlier launch's
        return true;
    size_t count = 0;
    for (const struct emu_finding *each; (each = emu_checker_finding(host->checker, count));
         count++)
        print_finding(host, each);
    if (count == 0)
        return emu_checker_is_complete(host->checker) || fail_no_memory(error);
    epu_error_set(error, "--check has %zu%s finding%s", count,
                  count == EMU_MAX_FINDINGS ? " or more" : "", plural(count));
    return fail_as(EPU_CHECK_FAILED, error);
}

static const struct emu_core *first_core(const epu_device *device, enum emu_status status) {
    for (uint32_t i = 0; i < device->config.cores; i++)
        if (device->cores[i].state.status == status)
            return &device->cores[i];
    return NULL;
}

// The core that the failure is about, with what to say of it, or NULL.
static const struct emu_core *describe_stop(const epu_device *device, epu_status status,
                                            struct isa_buffer *text) {
    const struct emu_core *core = NULL;
    const epu_trap *trap = epu_last_trap(device);
    if (status == EPU_TRAPPED && trap) {
        core = &device->cores[trap->core];
        describe_fault(epu_trap_name(trap->kind), trap, device->config.n, text);
    } else if (status == EPU_CYCLE_LIMIT && (core = first_core(device, EMU_OVER_CYCLE_LIMIT))) {
        isa_buffer_printf(text, "core %u passed the cycle limit of %s", core->index,
                          grouped_text(device->config.max_cycles).text);
    } else if (status == EPU_INTERRUPTED && (core = first_core(device, EMU_RUNNING))) {
        isa_buffer_printf(text, "core %u was here, in cycle %s", core->index,
                          grouped_text(core->state.timing.cycle).text);
    }
    return core;
}

static bool report_stop(const epu_device *device, epu_status status, FILE *messages) {
    struct isa_buffer text = {0};
    const struct emu_core *core = device->kernel ? describe_stop(device, status, &text) : NULL;
    bool is_described = core && !text.failed;
    if (is_described) {
        // Running off the end is blamed on the last instruction.
        uint32_t pc = core->state.pc - (core->state.pc == core->code->count);
        struct sources sources = {0};
        sources_report(&sources, messages, core->code->program, emu_code_address(pc),
                       status == EPU_INTERRUPTED ? "interrupted" : "trap", text.data);
        sources_report_caller(&sources, messages, core->code->program, emu_code_address(pc),
                              core->state.scalars[ISA_LR]);
        sources_free(&sources);
    }
    isa_buffer_free(&text);
    return is_described;
}

int epu_host_report(const epu_host *host, const epu_error *error) {
    const char *name = host ? host->name : program_invocation_short_name;
    FILE *messages = host ? host->messages : stderr;
    fflush(stdout);
    int status;
    if (host && host->debugger && debugger_has_quit(host->debugger, &status))
        return status;
    if (error->status == EPU_NOT_ASSEMBLED ||
        (host && host->device && report_stop(host->device, error->status, messages)))
        return exit_status(error->status);
    style_print(messages, STYLE_BOLD, "%s: ", name);
    if (exit_status(error->status) <= EPU_EXIT_USAGE)
        style_print(messages, STYLE_RED, "error: ");
    fprintf(messages, "%s\n", error->message);
    return exit_status(error->status);
}
