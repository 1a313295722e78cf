// A core's counters, and named regions, which collect how much they grow while a region is open.
#ifndef EMU_MACHINE_REGIONS_H
#define EMU_MACHINE_REGIONS_H

#include "isa/costs.h"

#include <stdbool.h>
#include <stdint.h>

struct emu_core;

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
    bool is_open;
    bool was_reopened, was_closed_unopened; // control has gone round one of its marks
    uint32_t order, depth; // when first entered: how many others had been, and how many were open
    uint64_t entries;
    struct emu_counters total; // while it is open, less the counters when it opened
};

struct emu_counters emu_core_counters(const struct emu_core *core);

void emu_region_open(struct emu_core *core, uint32_t region);
void emu_region_close(struct emu_core *core, uint32_t region);

// What the region has collected so far, open or not.
struct emu_counters emu_region_total(const struct emu_core *core, uint32_t region);

#endif
