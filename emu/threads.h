// Runs cores on host threads. Between barriers they share nothing that changes, so the outcome is
// that of running them one after another.
#ifndef EMU_THREADS_H
#define EMU_THREADS_H

#include "emu/machine/device.h"

static inline bool emu_has_failed(const struct emu_core *core) {
    return core->state.status >= EMU_TRAPPED;
}

// Runs the launch until it ends or the device is interrupted.
void emu_run_cores(epu_device *device);

#endif
