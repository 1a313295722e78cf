// How long each part of a core works, in a region or in a whole launch.
//
// A meter is read when a region opens and when it closes, and the region gets the difference. Work
// counts when a unit does it, not when it is issued: a transfer that one region starts and the next
// waits for belongs to the second.
#ifndef TOOLS_PROFILE_USAGE_H
#define TOOLS_PROFILE_USAGE_H

#include "emu/inspect.h"

// X(name, JSON key, label): what can be kept busy all the time. The DMA channels come last.
#define RESOURCES(X)                                                                               \
    X(ISSUE, "issue", "issue")                                                                     \
    X(OCM_QUEUE, "ocm_queue", "OCM queue")                                                         \
    X(MAC, "mac", "MAC units")                                                                     \
    X(BUS, "broadcast_bus", "broadcast bus")                                                       \
    X(DIVIDER, "divider", "divider")                                                               \
    X(REDUCER, "reducer", "reducer")                                                               \
    X(DMA_IN, "dma_in", "DMA in")                                                                  \
    X(DMA_OUT, "dma_out", "DMA out")

enum resource {
#define X(name, ...) RESOURCE_##name,
    RESOURCES(X) RESOURCE_KINDS
#undef X
};

extern const char *const resource_keys[RESOURCE_KINDS], *const resource_labels[RESOURCE_KINDS];

// Of the transfers that have been waited for.
struct channel_usage {
    uint64_t bytes, padded_bytes; // the second with each row rounded up to the port's width
};

// Of one core. Every member is a count that only grows.
struct usage {
    uint64_t cycles, work[ISA_WORKS], stall[ISA_STALLS];
    uint64_t busy[RESOURCE_KINDS];
    uint64_t given[ISA_UNITS]; // the cycles of work issued to each, whenever it is done
    uint64_t macs, simd_issued, active_pes;
    struct channel_usage channels[2];
};

// Brings a meter up to date, but for `active_pes` and `channels`, which its owner counts. The
// core's clock, counters and scoreboard must be up to date.
void usage_read(struct usage *meter, struct emu_core *core);
void usage_add_transfer(struct usage *meter, const struct emu_core *core,
                        const struct isa_transfer *shape);

// Adds what the meter has gained since `before`.
void usage_add(struct usage *total, const struct usage *meter, const struct usage *before);

#endif
