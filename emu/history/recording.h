// The snapshots of a launch, kept within a budget.
//
// One is taken whenever the emulator has done many times the work that taking it costs. When there
// are too many, or they need too much memory, the old ones are thinned out, so that the way back to
// a moment is about as long as the time since. Only when the first alone is too large is the start
// given up.
#ifndef EMU_HISTORY_RECORDING_H
#define EMU_HISTORY_RECORDING_H

#include "emu/history/snapshot.h"

enum { EMU_MAX_SNAPSHOTS = 64 };

struct emu_recording {
    epu_device *device;
    struct emu_store store;
    size_t budget;
    uint64_t spacing; // how many times the work of a snapshot is done between two
    struct emu_snapshot *snapshots[EMU_MAX_SNAPSHOTS + 1]; // oldest first
    size_t count;
    uint64_t serial;
    struct emu_area ocm[EMU_MAX_CORES], ddr[ISA_MAX_BUFFERS];

    // Since the newest snapshot:
    uint64_t changed_cores; // one bit each
    uint64_t work_before, pages_saved_again;
};

// Takes the first snapshot, and watches the device's writes. The recording must stay where it is,
// and be stopped whatever the result.
bool emu_recording_start(struct emu_recording *recording, epu_device *device, size_t budget);
void emu_recording_stop(struct emu_recording *recording);

// Takes a snapshot if one is due. One that `is_wanted` is due once it costs less than replaying.
void emu_recording_offer(struct emu_recording *recording, uint64_t position, bool is_wanted);

// Puts the device back as it was at a snapshot, and drops the later ones.
void emu_recording_rewind(struct emu_recording *recording, size_t index);

// Drops snapshots until they fit the budget.
void emu_recording_trim(struct emu_recording *recording);

#endif
