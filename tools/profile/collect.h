// What the profiler counts during one launch, by instruction and by symbol.
#ifndef TOOLS_PROFILE_COLLECT_H
#define TOOLS_PROFILE_COLLECT_H

#include "tools/profile/calls.h"
#include "tools/profile/traffic.h"

enum { NO_OP = -1 };

struct op_total {
    struct cost cost;
    int32_t awaited; // the instruction that it mostly waits for
    uint64_t awaited_weight;
};

struct region_watch {
    bool is_open;
    struct usage since; // the core's meter when it last opened or closed
};

struct core_watch {
    struct cost spent;            // as far as it has been charged
    int32_t producers[ISA_SLOTS]; // the instruction that each slot is waiting for
    int32_t awaited;              // by the instruction under way
    struct usage meter;           // as it was last read
    uint64_t charted[ISA_UNITS];  // of each unit's work, what the timeline has
    struct region_watch *regions; // for each of the code's
    struct isa_buffer calls;      // that are open
};

struct collector {
    const struct emu_code *code;
    const char *kernel;
    uint64_t first_cycle; // on the timeline
    uint64_t lane_operations;
    struct op_total *ops;
    struct cost *called; // by instruction: inside the function that compiled code calls there
    struct core_watch cores[EMU_MAX_CORES];
    size_t *region_parts; // for each of the code's regions: 1 + its index in the totals, or 0
    struct traffic_counter traffic;
};

struct emu_observer collect_observer(struct profile *profile);
void collector_free(struct collector *collector);

// Adds the launch that has just ended to the totals.
void fold_launch(struct profile *profile, const struct collector *collector);

#endif
