#include "emu/machine/core.h"

#include <string.h>

struct emu_counters emu_core_counters(const struct emu_core *core) {
    struct emu_counters counters = {.traffic = core->state.traffic};
    memcpy(counters.work, core->state.timing.work, sizeof counters.work);
    memcpy(counters.stall, core->state.timing.stall, sizeof counters.stall);
    return counters;
}

// Subtracts where `sign` has all its bits set.
static inline void add_all(uint64_t *restrict totals, const uint64_t *restrict counters,
                           size_t count, uint64_t sign) {
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        totals[i] += (counters[i] ^ sign) - sign;
}

static inline void add_counters(struct emu_counters *total, const struct emu_core *core,
                                uint64_t sign) {
    const struct emu_state *state = &core->state;
    add_all(total->work, state->timing.work, ISA_WORKS, sign);
    add_all(total->stall, state->timing.stall, ISA_STALLS, sign);
    add_all(total->traffic.all, state->traffic.all, ISA_COUNT(state->traffic.all), sign);
}

void emu_region_open(struct emu_core *core, uint32_t index) {
    struct emu_region *region = &core->regions[index];
    region->was_reopened |= region->is_open;
    if (region->is_open)
        return;
    if (region->entries++ == 0) {
        region->order = core->state.entered_regions++;
        region->depth = core->state.open_regions;
    }
    region->is_open = true;
    core->state.open_regions++;
    add_counters(&region->total, core, UINT64_MAX);
}

void emu_region_close(struct emu_core *core, uint32_t index) {
    struct emu_region *region = &core->regions[index];
    region->was_closed_unopened |= !region->is_open;
    if (!region->is_open)
        return;
    add_counters(&region->total, core, 0);
    core->state.open_regions--;
    region->is_open = false;
}

struct emu_counters emu_region_total(const struct emu_core *core, uint32_t index) {
    struct emu_counters total = core->regions[index].total;
    if (core->regions[index].is_open)
        add_counters(&total, core, 0);
    return total;
}
