// The chequered pattern that is drawn in place of a missing or damaged texture or flat.
#ifndef KERNELS_DOOM_WAD_STAND_IN_H
#define KERNELS_DOOM_WAD_STAND_IN_H

#include "kernels/doom/wad/patch.h"

enum {
    WAD_STAND_IN_WIDTH = 32,
    WAD_STAND_IN_HEIGHT = 128,
    WAD_STAND_IN_COLUMN_BYTES = WAD_POST_OVERHEAD + WAD_STAND_IN_HEIGHT + 1,
};

// The lumps point into the struct, so it must not move.
struct wad_stand_in {
    struct wad_lump flat, patch;
    uint8_t flat_bytes[WAD_FLAT_BYTES];
    uint8_t
        patch_bytes[WAD_PATCH_HEADER_BYTES + WAD_STAND_IN_WIDTH * (4 + WAD_STAND_IN_COLUMN_BYTES)];
};

// In the palette's nearest colours to magenta and black. `palette` may be NULL.
void wad_stand_in_draw(struct wad_stand_in *stand_in, const uint8_t *palette);
// Warns of `cause`, and gives the pattern to use instead.
const struct wad_stand_in *wad_stand_in_for(const struct wad *wad, const epu_error *cause);

#endif
