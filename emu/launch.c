#include "emu/launch.h"

#include "emu/api/arguments.h"
#include "emu/api/stats.h"
#include "emu/fast/fast.h"
#include "emu/machine/ddr.h"
#include "emu/machine/step.h"
#include "emu/threads.h"

#include <fenv.h>
#include <inttypes.h>
#include <string.h>

static void make_resident(epu_program *program) {
    epu_device *device = program->device;
    const struct isa_program *binary = program->binary;
    for (uint32_t i = 0; i < device->machine.cores && binary->data_bytes; i++)
        memcpy(device->cores[i].ocm, binary->data, binary->data_bytes);
    device->resident = program;
}

static void publish_cycle(const struct emu_core *core) {
    atomic_store_explicit(&core->device->cycles_so_far[core->index], core->state.timing.cycle,
                          memory_order_relaxed);
}

uint64_t epu_cycles_so_far(const epu_device *device) {
    uint64_t furthest = 0;
    for (uint32_t i = 0; i < device->machine.cores; i++) {
        uint64_t cycle = atomic_load_explicit(&device->cycles_so_far[i], memory_order_relaxed);
        furthest = cycle > furthest ? cycle : furthest;
    }
    return furthest;
}

bool emu_launch_begin(epu_kernel *kernel, epu_error *error) {
    epu_program *program = kernel->program;
    epu_device *device = program->device;
    device->trap.kind = EPU_TRAP_NONE;
    device->stats = (epu_stats){0};
    device->region_count = 0;
    device->kernel = NULL;
    if (kernel->declared->lrm_bytes > device->machine.lrm_bytes)
        return emu_fail(error, "the kernel '%s' needs %u bytes of LRM, but the machine has %u",
                        kernel->declared->name, kernel->declared->lrm_bytes,
                        device->machine.lrm_bytes);
    for (uint32_t i = 0; i < device->machine.cores; i++) {
        if (!emu_core_reset(&device->cores[i], &program->code,
                            emu_code_index(kernel->declared->entry)))
            return emu_fail_for_memory(error, "the profile's regions");
        publish_cycle(&device->cores[i]);
    }
    if (!emu_bind_arguments(kernel, error))
        return false;
    if (device->resident != program)
        make_resident(program);
    device->kernel = kernel;
    EMU_NOTIFY(device, launch_started, device);
    return true;
}

static bool is_time_observed(const epu_device *device) {
    const struct emu_observer *observer = device->observers;
    while (observer && observer->ignores_time)
        observer = observer->next;
    return observer && !emu_block_observer(device);
}

void emu_core_run(struct emu_core *core, uint64_t steps) {
    epu_device *device = core->device;
    fenv_t host_environment; // FP16 results must not depend on the host program's rounding mode
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
    if (device->config.engine != EPU_ENGINE_REFERENCE && steps > 1 && !is_time_observed(device)) {
        core->deferred.is_allowed = !emu_is_watched(device);
        emu_fast_run(core, &device->kernel->program->code, steps);
        emu_copy_all_deferred(core);
        core->deferred.is_allowed = false;
    } else {
        for (; steps && core->state.status == EMU_RUNNING; steps--) {
            emu_step(core);
            if (core->code->ops[core->state.pc].breakpoint)
                break;
        }
    }
    fesetenv(&host_environment);
    publish_cycle(core);
}

void emu_set_breakpoint(epu_program *program, uint32_t index, bool set) {
    if (program->code.ops[index].breakpoint == set)
        return;
    program->code.ops[index].breakpoint = set;
    emu_fast_forget(&program->code);
}

static struct emu_core *first_with_status(epu_device *device, enum emu_status status) {
    for (uint32_t i = 0; i < device->machine.cores; i++)
        if (device->cores[i].state.status == status)
            return &device->cores[i];
    return NULL;
}

struct emu_core *emu_failed_core(const epu_device *device) {
    for (uint32_t i = 0; i < device->machine.cores; i++)
        if (emu_has_failed(&device->cores[i]))
            return &device->cores[i];
    return NULL;
}

static void pass_barrier(epu_device *device) {
    uint64_t last_arrival = 0;
    for (uint32_t i = 0; i < device->machine.cores; i++)
        if (device->cores[i].state.timing.cycle > last_arrival)
            last_arrival = device->cores[i].state.timing.cycle;
    for (uint32_t i = 0; i < device->machine.cores; i++) {
        struct emu_state *state = &device->cores[i].state;
        isa_timing_stall_until(
            &state->timing,
            isa_moment_at(last_arrival + device->machine.costs.barrier_latency, ISA_STALL_BARRIER));
        state->status = EMU_RUNNING;
        state->pc++;
    }
    EMU_NOTIFY(device, barrier_passed, device);
}

struct emu_core *emu_next_core(epu_device *device) {
    if (emu_failed_core(device))
        return NULL;
    struct emu_core *running = first_with_status(device, EMU_RUNNING);
    if (running)
        return running;
    for (uint32_t i = 0; i < device->machine.cores; i++)
        emu_ddr_publish(&device->cores[i]);
    struct emu_core *waiting = first_with_status(device, EMU_AT_BARRIER);
    struct emu_core *halted = first_with_status(device, EMU_HALTED);
    if (waiting && halted)
        emu_trap(waiting, EPU_TRAP_BARRIER, EMU_SCALAR_UNIT,
                 "this barrier cannot complete, because core %u has halted", halted->index);
    if (halted)
        return NULL;
    pass_barrier(device);
    return device->cores;
}

// Running off the end is blamed on the last instruction.
static const struct isa_line *current_line(const struct emu_core *core) {
    uint32_t pc = core->state.pc;
    return isa_program_line(core->code->program,
                            emu_code_address(pc == core->code->count ? pc - 1 : pc));
}

// A trapped core's trap, with its place in the source.
static epu_trap located_trap(const struct emu_core *core) {
    epu_trap trap = core->state.trap;
    const struct isa_line *line = current_line(core);
    trap.code_address = emu_code_address(core->state.pc);
    trap.file = line ? line->file : NULL;
    trap.line = line ? line->line : 0;
    return trap;
}

static void describe_place(const struct emu_core *core, struct isa_buffer *text) {
    const struct isa_line *line = current_line(core);
    if (line)
        isa_buffer_printf(text, "%s:%u: ", line->file, line->line);
    else
        isa_buffer_printf(text, "%#x: ", emu_code_address(core->state.pc));
}

static void describe_trap(const epu_trap *trap, struct isa_buffer *text) {
    isa_buffer_printf(text, "trap (%s) on core %u, ", epu_trap_name(trap->kind), trap->core);
    if (trap->pe == EMU_SCALAR_UNIT)
        isa_buffer_printf(text, "scalar unit");
    else
        isa_buffer_printf(text, "PE %d", trap->pe);
    if (trap->has_address)
        isa_buffer_printf(text, ", address 0x%" PRIx64, trap->address);
    isa_buffer_printf(text, ": %s", trap->detail);
}

static bool report_failure(const struct emu_core *core, epu_error *error) {
    epu_device *device = core->device;
    struct isa_buffer text = {0};
    epu_status status = EPU_INTERRUPTED;
    describe_place(core, &text);
    if (core->state.status == EMU_TRAPPED) {
        status = EPU_TRAPPED;
        device->trap = located_trap(core);
        describe_trap(&device->trap, &text);
    } else if (core->state.status == EMU_OVER_CYCLE_LIMIT) {
        status = EPU_CYCLE_LIMIT;
        isa_buffer_printf(&text, "core %u passed the cycle limit of %" PRIu64, core->index,
                          device->config.max_cycles);
    } else if (core->state.status == EMU_OUT_OF_MEMORY) {
        status = EPU_NO_MEMORY;
        isa_buffer_printf(&text, "not enough memory to go on");
    } else {
        isa_buffer_printf(&text, "interrupted in cycle %" PRIu64, core->state.timing.cycle);
    }
    emu_error_set(error, status, "%s", text.data ? text.data : "not enough memory");
    isa_buffer_free(&text);
    return false;
}

bool emu_launch_end(epu_device *device, epu_error *error) {
    struct emu_core *stopped = emu_failed_core(device);
    // On threads, the cores after a failed one stop at no particular point, so they do not count.
    bool has_stats =
        emu_collect_stats(device, stopped ? stopped->index + 1 : device->machine.cores);
    stopped = stopped ? stopped : first_with_status(device, EMU_RUNNING);
    stopped = stopped ? stopped : first_with_status(device, EMU_AT_BARRIER);
    bool succeeded = stopped ? report_failure(stopped, error)
                             : has_stats || emu_fail_for_memory(error, "the profile's regions");
    EMU_NOTIFY(device, launch_ended, device);
    return succeeded;
}

bool epu_launch(epu_kernel *kernel, epu_error *error) {
    epu_device *device = kernel->program->device;
    if (!emu_launch_begin(kernel, error))
        return false;
    emu_run_cores(device);
    return emu_launch_end(device, error);
}
