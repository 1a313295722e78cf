// How the profiler, checker and debugger watch a launch.
//
// While a device has an observer, it runs one instruction at a time on the launching thread: core 0
// up to its barrier, then core 1, and so on. An observer reads the core (emu/machine/core.h), whose
// clock and counters are up to date in every call. emu/footprint.h lists what an op will touch.
#ifndef EMU_OBSERVER_H
#define EMU_OBSERVER_H

#include "emu/machine/core.h"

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
