// Checks for the accesses in which each PE has its own place in OCM.
#ifndef EMU_FAST_SIMD_ADDRESSES_H
#define EMU_FAST_SIMD_ADDRESSES_H

#include "emu/fast/simd/operands.h"
#include "emu/machine/device.h"

// What each PE touches: from `before` its address, which is 0 or less, up to `after` it.
struct reach {
    int64_t before, after;
    uint32_t size;
    bool writes;
};

INLINE bool is_free_around(struct emu_core *core, uint32_t lowest, uint32_t highest,
                           struct reach reach) {
    return lowest + reach.before >= 0 &&
           is_free_ocm(core, (uint64_t)(lowest + reach.before), (uint64_t)(highest + reach.after),
                       reach.writes);
}

INLINE void tell_watcher_around(const struct emu_core *core, uint32_t lowest, uint32_t highest,
                                struct reach reach) {
    emu_before_ocm_write(core, (uint32_t)(lowest + reach.before),
                         highest - lowest + (uint32_t)(reach.after - reach.before));
}

// Whether the PEs that are on, of which there is one at least, may all make their access. If they
// may write, the watcher hears of it.
INLINE bool admit_addresses(struct emu_core *core, const uint32_t *addresses, struct guard guard,
                            struct reach reach) {
    enum { SMALL_SPAN = 16384 }; // a larger one is probably mostly gaps
    const size_t pes = core->pes;
    vector low = splat(UINT32_MAX), high = {0}, all_bits = {0};
    for (size_t pe = 0; pe < pes; pe += WIDTH) {
        vector on = on_mask(guard, pe), address = load(addresses + pe);
        low = least(low, address | ~on);
        high = greatest(high, address & on);
        all_bits |= address & on;
    }
    if (any_bit(all_bits & (reach.size - 1)))
        return false;
    uint32_t lowest = least_lane(low), highest = ~least_lane(~high);
    // The span may straddle a transfer that no PE touches.
    bool is_all_free = is_free_around(core, lowest, highest, reach);
    for (size_t pe = 0; !is_all_free && pe < pes; pe++)
        if (is_on(guard, pe) && !is_free_around(core, addresses[pe], addresses[pe], reach))
            return false;
    if (!reach.writes || !core->device->watcher.before_ocm_write)
        return true;
    if (highest - lowest < SMALL_SPAN)
        tell_watcher_around(core, lowest, highest, reach);
    for (size_t pe = 0; highest - lowest >= SMALL_SPAN && pe < pes; pe++)
        if (is_on(guard, pe))
            tell_watcher_around(core, addresses[pe], addresses[pe], reach);
    return true;
}

// Stores a vector's elements, in order. Those of the PEs that are off go to OCM's padding.
INLINE void scatter_to_ocm(struct emu_core *core, vector addresses, vector values, uint32_t size,
                           struct guard guard, size_t pe) {
    if (guard.is_set)
        addresses = blend(on_mask(guard, pe), addresses, splat(core->ocm_bytes));
    scatter_elements(core->ocm, addresses, values, size);
}

#endif
