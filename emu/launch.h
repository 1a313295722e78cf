// A launch, piece by piece, for a caller that wants to stop it on the way. epu_launch does this:
//
//     emu_launch_begin(kernel, &error);
//     for (struct emu_core *core; (core = emu_next_core(device));)
//         emu_core_run(core, UINT64_MAX);
//     emu_launch_end(device, &error);
//
// Between calls, all of a core's state (emu/machine/core.h) is up to date and may be changed. After
// changing its DMA queues, call emu_core_update_guards.
#ifndef EMU_LAUNCH_H
#define EMU_LAUNCH_H

#include "emu/machine/device.h"

// Checks and binds the arguments, and resets the cores.
bool emu_launch_begin(epu_kernel *kernel, epu_error *error);

// The lowest core that can run, or NULL once all have halted or one has failed. When all stand at a
// barrier, it takes them through it.
struct emu_core *emu_next_core(epu_device *device);

// Executes `steps` words, or fewer if the core stops being EMU_RUNNING or comes to a breakpoint. A
// breakpoint on the first word is ignored, so look at core->code->ops[pc].breakpoint afterwards.
void emu_core_run(struct emu_core *core, uint64_t steps);

// Makes the statistics, and the error of a launch that failed or has not finished. The cores keep
// their state.
bool emu_launch_end(epu_device *device, epu_error *error);

// Sets or clears a breakpoint on an instruction, for all cores. It costs nothing until it is met.
void emu_set_breakpoint(epu_program *program, uint32_t index, bool set);

// The lowest core that has trapped or met a limit, or NULL.
struct emu_core *emu_failed_core(const epu_device *device);

#endif
