// Patches and texture definitions as a WAD stores them, checked once so that users need not.
//
// A column of a patch is a run of posts, ended by WAD_POST_END. A post is its first row, its
// length, a pad byte, its texels and another pad byte.
#ifndef KERNELS_DOOM_WAD_PATCH_H
#define KERNELS_DOOM_WAD_PATCH_H

#include "kernels/doom/wad/wad.h"

enum {
    WAD_PATCH_HEADER_BYTES = 8,
    WAD_POST_ROW = 0,
    WAD_POST_LENGTH = 1,
    WAD_POST_TEXELS = 3,
    WAD_POST_OVERHEAD = 4,
    WAD_POST_END = 0xff,
    WAD_MAX_TEXTURE_PATCHES = 256,
};

struct wad_patch {
    const struct wad_lump *lump;
    int width, height, left, top;
    bool is_unsupported; // after a failure: the lump is sound, but in a format that is not read
};

bool wad_patch_open(const struct wad_lump *lump, struct wad_patch *patch, epu_error *error);
// The first post of a column.
const uint8_t *wad_patch_column(const struct wad_patch *patch, int x);

static inline const uint8_t *wad_post_next(const uint8_t *post) {
    return post + post[WAD_POST_LENGTH] + WAD_POST_OVERHEAD;
}

struct wad_texture {
    int width, height, patch_count;
    bool is_unsupported; // as for a patch
    struct wad_placed_patch {
        struct wad_patch patch;
        int x, y;
    } patches[WAD_MAX_TEXTURE_PATCHES];
};

// Looks in TEXTURE1, then in TEXTURE2. A missing or damaged texture gives a warning and a
// stand-in; only an unsupported one fails.
bool wad_texture_open(const struct wad *wad, const char *name, struct wad_texture *texture,
                      epu_error *error);

#endif
