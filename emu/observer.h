// How the profiler, checker and debugger watch a launch.
//
// While a device has an observer, it runs on the launching thread: core 0 up to its barrier, then
// core 1, and so on. An observer reads the core (emu/machine/core.h), whose
// clock and counters are up to date in every call. emu/footprint.h lists what an op will touch.
#ifndef EMU_OBSERVER_H
#define EMU_OBSERVER_H

#include "emu/machine/core.h"

enum {
    EMU_LONGEST_BLOCK = 128,
    EMU_NOTE_BYTES = 6144,
};

// For an observer that only counts. While it is the only one, blocks of instructions run as host
// code, and it hears of them in these calls. Only what runs alone, such as DMA, reaches `before`
// and `after`. Clock, counters and pc are not up to date in these calls.
struct emu_block_observer {
    // Whether `count` reads that register on behalf of the op. The answer never changes.
    bool (*needs)(const struct emu_core *core, const struct emu_op *op, unsigned code);
    // Once for each instruction, in order: those before `end` have run or are about to, and what
    // they need is as it was before each. The last may trap.
    void (*count)(void *context, const struct emu_core *core, uint32_t first, uint32_t end);
    // The core's scoreboard is that at the start of a block, whose unfixed demands are given.
    // Writes a note of at most EMU_NOTE_BYTES that depends on nothing else, and returns its size.
    size_t (*learn)(const struct emu_core *core, uint32_t first, uint32_t length,
                    const struct isa_demand *demands, void *note);
    // For each block that has run, in order, but some time after `count`. Control went on to
    // `next`.
    void (*play)(void *context, const struct emu_core *core, const void *note, uint32_t next);
};

// Any of the functions may be NULL.
struct emu_observer {
    void *context;
    // The arguments are bound and the cores stand at the first instruction.
    void (*launch_started)(void *context, epu_device *device);
    // The op may be illegal (its form is NULL) or about to trap, and then `after` is not called.
    // Its index is op - core->code->ops.
    void (*before)(void *context, const struct emu_core *core, const struct emu_op *op);
    void (*after)(void *context, const struct emu_core *core, const struct emu_op *op);
    // During the instruction that waits for it.
    void (*transfer_finished)(void *context, const struct emu_core *core,
                              const struct emu_transfer *transfer);
    // During the mark or the branch that does it, whose own cycles have been counted.
    void (*region_changed)(void *context, const struct emu_core *core, uint32_t region,
                           enum emu_region_change change);
    // All cores have arrived, and each has been charged its barrier stall, after its `after`.
    void (*barrier_passed)(void *context, epu_device *device);
    // However it ended.
    void (*launch_ended)(void *context, epu_device *device);
    // Its code is about to be freed.
    void (*program_unloading)(void *context, const epu_program *program);
    const struct emu_block_observer *blocks;
    // It has no `after`, and `before` reads no clock, counter or scoreboard. While that is true of
    // all observers, instructions are still timed by blocks.
    bool ignores_time;
    struct emu_observer *next;
};

// The observer must stay where it is until it is removed or the device is closed.
void emu_add_observer(epu_device *device, struct emu_observer *observer);
void emu_remove_observer(epu_device *device, struct emu_observer *observer);

// Hears of writes to OCM and to the DDR buffers while the old bytes are still there, and unlike an
// observer lets the engine run at nearly full speed. A range may include bytes that stay the same.
// Clock, counters and pc are not up to date in these calls.
struct emu_write_watcher {
    void *context;
    void (*before_ocm_write)(void *context, const struct emu_core *core, uint32_t address,
                             uint32_t bytes);
    void (*before_ddr_write)(void *context, const struct emu_core *core, uint32_t buffer,
                             uint32_t offset, uint32_t bytes);
};

// A watcher has both functions, and one of all NULL removes it. Cores do not run on threads while
// there is one.
void emu_watch_writes(epu_device *device, struct emu_write_watcher watcher);

#endif
