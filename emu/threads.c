#include "emu/threads.h"

#include "emu/crew.h"
#include "emu/launch.h"
#include "emu/machine/step.h"
#include "isa/support/seconds.h"

#include <sched.h>

enum {
    SLICE_STEPS = 1 << 16, // between looks at the interrupt flag
    // Threads pass the cores around, so that none sits idle while another has much left to do.
    TURN_MICROSECONDS = 400,
    TURN_SLICE_STEPS = 1 << 12,
    // Threads do not pay if core 0 reaches its barrier within this many cycles.
    SHORT_RUN_CYCLES = 4096,
    SHORT_SLICE_STEPS = 64,
};

struct shared_work {
    epu_device *device;
    atomic_uint next_core;
    _Atomic uint64_t taken_cores, failed_cores; // one bit each; a core that has stopped stays taken
};

static uint32_t thread_count(const epu_device *device) {
    uint32_t threads = device->config.threads, cores = device->machine.cores;
    if (cores == 1 || emu_is_watched(device))
        return 1;
    cpu_set_t allowed;
    if (threads == 0)
        threads =
            sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint32_t)CPU_COUNT(&allowed);
    return threads < cores ? threads : cores;
}

// Returns whether the core wants another turn. On one thread, a turn lasts until the core stops.
static bool run_turn(struct shared_work *work, unsigned index) {
    epu_device *device = work->device;
    struct emu_core *core = &device->cores[index];
    bool is_timed = device->on_threads;
    double end = is_timed ? isa_seconds(CLOCK_MONOTONIC) + (double)TURN_MICROSECONDS / 1e6 : 0;
    while (core->state.status == EMU_RUNNING && !atomic_load(&device->interrupted) &&
           !(atomic_load(&work->failed_cores) & ((UINT64_C(1) << index) - 1))) {
        if (is_timed && isa_seconds(CLOCK_MONOTONIC) > end)
            return true;
        emu_core_run(core, is_timed ? TURN_SLICE_STEPS : SLICE_STEPS);
    }
    if (emu_has_failed(core))
        atomic_fetch_or(&work->failed_cores, UINT64_C(1) << index);
    return false;
}

static void take_turns(void *context) {
    struct shared_work *work = context;
    unsigned cores = work->device->machine.cores;
    while (atomic_load(&work->taken_cores) != UINT64_MAX >> (64 - cores)) {
        unsigned index = atomic_fetch_add(&work->next_core, 1) % cores;
        uint64_t bit = UINT64_C(1) << index;
        if (!(atomic_fetch_or(&work->taken_cores, bit) & bit) && run_turn(work, index))
            atomic_fetch_and(&work->taken_cores, ~bit);
    }
}

static bool is_short_run(struct emu_core *core) {
    uint64_t start = core->state.timing.cycle;
    for (unsigned slice = 0; slice < SHORT_RUN_CYCLES / SHORT_SLICE_STEPS; slice++) {
        emu_core_run(core, SHORT_SLICE_STEPS);
        if (core->state.timing.cycle - start > SHORT_RUN_CYCLES)
            return false;
        if (core->state.status != EMU_RUNNING)
            return true;
    }
    return false;
}

// Runs every core until it stops, a lower core fails, or the device is interrupted.
static void run_to_barrier(epu_device *device, struct emu_crew *crew) {
    struct shared_work work = {.device = device};
    device->on_threads = crew;
    if (crew)
        emu_crew_run(crew, take_turns, &work);
    else
        take_turns(&work);
    device->on_threads = false;

    for (uint32_t i = 0; i < device->machine.cores; i++) {
        emu_deliver_printed(&device->cores[i]);
        if (emu_has_failed(&device->cores[i]))
            break;
    }
}

// After a long run the next is taken to be long too, so that no thread waits for the trial.
void emu_run_cores(epu_device *device) {
    uint32_t threads = thread_count(device);
    struct emu_crew crew = {0};
    bool was_long = false;
    while (emu_next_core(device) && !atomic_exchange(&device->interrupted, false)) {
        const uint64_t *cycle = &device->cores->state.timing.cycle, start = *cycle;
        bool is_long = threads > 1 && (was_long || !is_short_run(device->cores));
        if (is_long && crew.helper_count == 0)
            emu_crew_start(&crew, threads - 1);
        run_to_barrier(device, is_long ? &crew : NULL);
        was_long = *cycle - start > SHORT_RUN_CYCLES;
    }
    emu_crew_stop(&crew);
}
