// A core's counters, and named regions, which collect how much they grow while a region is open.
// A branch or return out of a region's block closes it, and a branch or call into one opens it. If
// control branches back into the block that it left, the detour counts as part of the region.
#ifndef EMU_MACHINE_REGIONS_H
#define EMU_MACHINE_REGIONS_H

#include "isa/costs.h"

#include <stdbool.h>
#include <stdint.h>

struct emu_core;
struct emu_op;

struct emu_traffic {
    union {
        struct {
            uint64_t simd_instructions, macs, ddr_read, ddr_write, ocm_read, ocm_write;
        };
        uint64_t all[6];
    };
};

struct emu_counters {
    uint64_t work[ISA_WORKS], stall[ISA_STALLS];
    struct emu_traffic traffic;
};

struct emu_region {
    uint32_t nesting;                       // how many times it is open, as in a recursion
    uint32_t left_block;                    // that a branch has left, and may come back to
    bool was_reopened, was_closed_unopened; // control has gone round a mark that is in no block
    uint32_t order, depth; // when first entered: how many others had been, and how many were open
    uint64_t entries;
    struct emu_counters total;   // while it is open, less the counters when it opened
    struct emu_counters left_at; // the counters when that branch left
};

enum emu_region_change {
    EMU_REGION_OPENED,
    EMU_REGION_CLOSED,
    EMU_REGION_RESUMED, // it is open again, as if it had not closed
};

struct emu_counters emu_core_counters(const struct emu_core *core);

void emu_region_open(struct emu_core *core, const struct emu_op *mark);
void emu_region_close(struct emu_core *core, const struct emu_op *mark);
// After a control instruction that is a region's edge has run, and has been timed.
void emu_regions_follow(struct emu_core *core, const struct emu_op *op);

// What the region has collected so far, open or not.
struct emu_counters emu_region_total(const struct emu_core *core, uint32_t region);

#endif
