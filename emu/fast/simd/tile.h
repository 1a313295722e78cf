// A tile's shape, and how a slice, a vector's PEs in one row, reaches its elements in OCM.
//
// Nearly every tile lies wholly inside OCM, even the part of it whose PEs are off. Those PEs can
// then read like the others, and write back what they have read.
#ifndef EMU_FAST_SIMD_TILE_H
#define EMU_FAST_SIMD_TILE_H

#include "emu/fast/simd/addresses.h"
#include "emu/fast/simd/handlers.h"

enum spacing {
    ADJACENT, // a slice's elements lie side by side
    SPACED,   // they lie a column stride apart
    ASTRAY,   // the same, but PEs that are off may point outside OCM
};

struct tile {
    struct emu_core *core;
    uint8_t *ocm;       // the core's, or the DDR that stands in for it
    struct guard guard; // it is set only if some PE is off
    enum spacing spacing;
    uint32_t size, count;
    uint32_t address, row_stride, column_stride, step;
    uint32_t lrm, lrm_step;
};

INLINE uint32_t slice_address(const struct tile *tile, size_t pe) {
    uint32_t n = tile->core->n;
    return tile->address + (uint32_t)(pe >> __builtin_ctz(n)) * tile->row_stride +
           (uint32_t)(pe & (n - 1)) * tile->column_stride;
}

INLINE vector lane_addresses(const struct tile *tile, uint32_t first) {
    return first + LANE_NUMBERS * tile->column_stride;
}

// The elements of the slice at `pe`, of which the first is at `address`. Junk may lie above each.
INLINE vector fetch(const struct tile *tile, enum spacing spacing, uint32_t size, uint32_t address,
                    size_t pe) {
    const uint8_t *ocm = tile->ocm;
    if (spacing == ADJACENT)
        return load_elements(ocm + address, size);
    if (spacing == SPACED)
        return load_spaced_words(ocm + address, (int32_t)tile->column_stride);
    return gather_words(ocm, lane_addresses(tile, address) & on_mask(tile->guard, pe));
}

INLINE void put(const struct tile *tile, enum spacing spacing, uint32_t size, uint32_t address,
                size_t pe, vector values) {
    if (spacing != ADJACENT)
        scatter_to_ocm(tile->core, lane_addresses(tile, address), values, size, tile->guard, pe);
    else if (tile->guard.is_set)
        store_elements_where(tile->ocm + address, values, size, on_mask(tile->guard, pe));
    else
        store_elements(tile->ocm + address, values, size);
}

// Calls function(..., spacing, size) with constants for both, so that each gets a loop of its own.
#define WITH_CONSTANT_SHAPE(tile, function, ...)                                                   \
    ((tile)->spacing == ADJACENT                                                                   \
         ? WITH_CONSTANT_SIZE((tile)->size, function, __VA_ARGS__, ADJACENT)                       \
     : (tile)->spacing == SPACED ? WITH_CONSTANT_SIZE((tile)->size, function, __VA_ARGS__, SPACED) \
                                 : function(__VA_ARGS__, ASTRAY, (tile)->size))

// Between OCM and a run of LRM. The tile has been checked.
void VARIANT(load_runs)(const struct tile *tile);
void VARIANT(store_runs)(const struct tile *tile);

#endif
