// Runs a launch forwards and backwards.
//
// Cores take turns in a fixed order (emu_next_core), so a launch is one line of steps, and a moment
// in it is a position: the number of steps before it, on all cores. Running into a trap counts as a
// step. To go back, the history restores a snapshot and runs forwards again. Edits are part of the
// line, and happen again whenever their position is reached.
//
// The print handler and the observers hear of each step once, however often it is replayed.
#ifndef EMU_HISTORY_HISTORY_H
#define EMU_HISTORY_HISTORY_H

#include "emu/history/recording.h"

enum { EMU_DEFAULT_HISTORY_BYTES = 256 << 20 };

struct emu_history {
    struct emu_recording recording;
    uint64_t position;
    struct emu_core *next;   // the core whose turn it is; NULL at the end
    uint64_t heard;          // the furthest position that the host has heard of
    uint64_t waypoint;       // the position at which a seek wants a snapshot
    struct isa_buffer edits; // struct emu_edit, by position
    size_t edits_made;
};

// Call it after emu_launch_begin. The history must stay where it is, and be stopped whatever the
// result.
bool emu_history_start(struct emu_history *history, epu_device *device, size_t budget);
void emu_history_stop(struct emu_history *history);

// The earliest position that can still be reached: 0, unless the budget has run out.
uint64_t emu_history_earliest(const struct emu_history *history);

// Runs history->next for at least one step and at most `steps`. It returns at breakpoints, and
// often enough for a caller to notice an interrupt.
void emu_history_run(struct emu_history *history, uint64_t steps);

// Each of these goes as near as it can, and passes breakpoints.
void emu_history_seek(struct emu_history *history, uint64_t position);
// To where the core has done that many steps and is about to do the next, which is in the past.
void emu_history_seek_step(struct emu_history *history, uint32_t core, uint64_t steps);
// To the core's instruction that waits or issues in that cycle. epu_interrupt stops it.
void emu_history_seek_cycle(struct emu_history *history, uint32_t core, uint64_t cycle);

enum emu_edit_target { EMU_EDIT_REGISTER, EMU_EDIT_LRM, EMU_EDIT_OCM, EMU_EDIT_DDR, EMU_EDIT_PC };

struct emu_edit {
    enum emu_edit_target target;
    uint32_t core, pe;
    uint32_t slot; // a register's code, or a buffer's number
    uint32_t address, bytes;
    uint32_t value;
    uint64_t position; // filled in by the history
};

// False while that would make observers hear of two different futures.
bool emu_history_can_change(const struct emu_history *history);

// Changes the machine here, and forgets what used to come after. The edit must be in range.
bool emu_history_edit(struct emu_history *history, struct emu_edit edit);

// Goes to position 0 to begin again: later edits are forgotten, and the host hears everything anew.
// False, with nothing changed, if the start is out of reach or observers would be misled.
bool emu_history_restart(struct emu_history *history);

#endif
