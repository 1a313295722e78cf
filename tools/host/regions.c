// The emulator follows branches into and out of a `.region` block. Marks in C make no block: a path
// that goes round one makes the region's figures wrong, and only a run can tell whether one did.
#include "emu/inspect.h"
#include "tools/host/host.h"

static bool is_mark(const struct emu_op *op, enum isa_action action, uint32_t region) {
    return op->instruction.form && op->instruction.form->action == action && op->region == region;
}

// Halting between the marks is a proper way to leave.
static bool stands_inside(const struct emu_core *core, uint32_t region) {
    for (uint32_t i = core->state.pc; i-- > 0;) {
        if (is_mark(&core->code->ops[i], ISA_ACTION_END_REGION, region))
            return false;
        if (is_mark(&core->code->ops[i], ISA_ACTION_REGION, region))
            return true;
    }
    return false;
}

static const char *fault_of(const struct emu_core *core, uint32_t index) {
    const struct emu_region *region = &core->regions[index];
    if (region->was_reopened)
        return "was started again before its end was reached";
    if (region->was_closed_unopened)
        return "was ended without having been started";
    if (region->nesting && !stands_inside(core, index))
        return "was left without reaching its end";
    return NULL;
}

static void warn(const epu_host *host, const struct emu_code *code, uint32_t region,
                 const char *fault) {
    uint32_t start = 0;
    while (start < code->count && !is_mark(&code->ops[start], ISA_ACTION_REGION, region))
        start++;
    const struct isa_line *row =
        start < code->count ? isa_program_line(code->program, emu_code_address(start)) : NULL;
    progress_pause(host->progress);
    if (row)
        fprintf(host->messages, "%s:%u: ", row->file, row->line);
    else
        fprintf(host->messages, "%s: ", host->name);
    fprintf(host->messages, "warning: the region `%s` %s, so its figures are wrong\n",
            code->region_names[region], fault);
    progress_resume(host->progress);
}

void host_report_regions(epu_host *host) {
    const epu_device *device = host->device;
    const struct emu_code *code = device->cores->code;
    for (uint32_t region = 0; region < code->region_count; region++) {
        const char *fault = NULL;
        for (uint32_t i = 0; !fault && i < device->config.cores; i++)
            fault = fault_of(&device->cores[i], region);
        if (fault)
            warn(host, code, region, fault);
        host->has_warned_of_regions |= fault != NULL;
    }
}
