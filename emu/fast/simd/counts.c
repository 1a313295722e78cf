// Sums over the PEs that the profiler needs for most instructions.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/operands.h"

INLINE struct guard guard_by(const struct emu_core *core, unsigned code) {
    return (struct guard){emu_lanes(core, code), emu_negation(code), true};
}

static struct emu_pe_count count_pes(const struct emu_core *core, unsigned guard_code,
                                     unsigned mask_code, uint32_t *times_on, uint32_t times) {
    const struct guard guard = guard_by(core, guard_code), mask = guard_by(core, mask_code);
    // The two counts share a lane.
    vector counts = {0};
    for (size_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH) {
        vector on = on_mask(guard, pe), in_mask = on & on_mask(mask, pe);
        counts += (on & 0x10000) - in_mask;
        store(times_on + pe, load(times_on + pe) + (in_mask & times));
    }
    uint32_t both = sum_lanes(counts);
    return (struct emu_pe_count){both >> 16, both & 0xffff};
}

static struct emu_bounds bounds(const struct emu_core *core, unsigned guard_code, unsigned code,
                                uint32_t added) {
    const struct guard guard = guard_by(core, guard_code);
    const uint32_t *lanes = emu_lanes(core, code);
    vector low = splat(UINT32_MAX), high = {0};
    for (size_t pe = 0; pe < core->pes; pe += WIDTH) {
        vector on = on_mask(guard, pe), value = load(lanes + pe) + added;
        low = least(low, value | ~on);
        high = greatest(high, value & on);
    }
    return (struct emu_bounds){least_lane(low), ~least_lane(~high)};
}

const struct emu_counting VARIANT(counting) = {count_pes, bounds};
