// What the profiler counts during one launch, for each core and each symbol.
#ifndef TOOLS_PROFILE_COLLECT_H
#define TOOLS_PROFILE_COLLECT_H

#include "tools/profile/calls.h"

struct region_watch {
    bool is_open;
    struct usage since; // the core's meter when it last opened or closed
};

struct core_watch {
    // Cycles are charged some time after the PEs are counted, so each half has its own calls.
    struct cost spent, worked;
    struct isa_buffer calls, worked_calls; // that are open
    int32_t producers[ISA_SLOTS];          // the instruction that each slot is waiting for
    int32_t awaited;                       // by the instruction under way
    struct usage meter;                    // as it was last read
    uint64_t charted[TIMELINE_LANES];      // of each unit's work, what the timeline has
    struct region_watch *regions;          // for each of the code's
};

struct collector {
    const struct emu_code *code;
    const char *kernel;
    uint64_t first_cycle; // on the timeline
    uint64_t lane_operations;
    size_t *region_parts; // for each of the code's regions: 1 + its index in the totals, or 0
    struct traffic_counter traffic;
    const struct emu_counting *counting;
    uint32_t *times_on, untallied; // for the profile's `guarded_on`, and the most that any can be
    uint32_t core_count;
    struct core_watch cores[];
};

struct emu_observer collect_observer(struct profile *profile);
void collector_free(struct collector *collector);

// Adds the launch that has just ended to the totals.
void fold_launch(struct profile *profile, const struct collector *collector);
// Adds the ledger to the totals by line, and frees it.
void fold_ledger(struct profile *profile);

// ---- work.c: as the block observer's `needs` and `count`.

bool work_needs(const struct emu_core *core, const struct emu_op *op, unsigned code);
void work_count(struct profile *profile, const struct emu_core *core, uint32_t first, uint32_t end);
// Brings the profile's `guarded_on` up to date.
void work_tally_pes(struct profile *profile);

// ---- stalls.c

// Before and after an instruction that runs alone, and is not free.
void stalls_expect(struct profile *profile, const struct emu_core *core, const struct emu_op *op);
void stalls_issue(struct profile *profile, const struct emu_core *core, const struct emu_op *op);
// Charges all stalls since the last charge to one instruction.
void stalls_charge(struct profile *profile, const struct emu_core *core, uint32_t index);
// As the block observer's `learn` and `play`.
size_t stalls_learn(const struct emu_core *core, uint32_t first, uint32_t length,
                    const struct isa_demand *demands, void *note);
void stalls_play(struct profile *profile, const struct emu_core *core, const void *note,
                 uint32_t next);

#endif
