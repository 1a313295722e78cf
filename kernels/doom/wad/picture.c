// Turns flats, patches and textures into plain rows of palette indices.
#include "kernels/doom/wad/patch.h"

#include <epu_host.h>

#include <stdlib.h>
#include <string.h>

static bool allocate(struct wad_picture *picture, int width, int height, epu_error *error) {
    size_t area = (size_t)width * (size_t)height;
    uint8_t *pixels = calloc(2, area);
    if (!pixels)
        return epu_fail(error, "out of memory for a picture of %d x %d", width, height);
    *picture = (struct wad_picture){width, height, 0, 0, pixels, pixels + area};
    return true;
}

void wad_picture_free(struct wad_picture *picture) {
    free(picture->pixels);
    *picture = (struct wad_picture){0};
}

static void paste_column(struct wad_picture *picture, const uint8_t *post, int x, int top) {
    for (; post[WAD_POST_ROW] != WAD_POST_END; post = wad_post_next(post))
        for (int i = 0; i < post[WAD_POST_LENGTH]; i++) {
            int y = top + post[WAD_POST_ROW] + i;
            if (y < 0 || y >= picture->height)
                continue;
            picture->pixels[y * picture->width + x] = post[WAD_POST_TEXELS + i];
            picture->opaque[y * picture->width + x] = 1;
        }
}

static void paste(struct wad_picture *picture, const struct wad_patch *patch, int left, int top) {
    for (int x = 0; x < patch->width; x++)
        if (left + x >= 0 && left + x < picture->width)
            paste_column(picture, wad_patch_column(patch, x), left + x, top);
}

bool wad_read_texture(const struct wad *wad, const char *name, struct wad_picture *picture,
                      epu_error *error) {
    struct wad_texture texture;
    *picture = (struct wad_picture){0};
    if (!wad_texture_open(wad, name, &texture, error) ||
        !allocate(picture, texture.width, texture.height, error))
        return false;
    for (int i = 0; i < texture.patch_count; i++)
        paste(picture, &texture.patches[i].patch, texture.patches[i].x, texture.patches[i].y);
    return true;
}

bool wad_read_flat(const struct wad *wad, const char *name, struct wad_picture *picture,
                   epu_error *error) {
    *picture = (struct wad_picture){0};
    if (!allocate(picture, WAD_FLAT_SIDE, WAD_FLAT_SIDE, error))
        return false;
    memcpy(picture->pixels, wad_flat(wad, name), WAD_FLAT_BYTES);
    memset(picture->opaque, 1, WAD_FLAT_BYTES);
    return true;
}

static bool read_patch(const struct wad_lump *lump, struct wad_picture *picture, epu_error *error) {
    struct wad_patch patch;
    *picture = (struct wad_picture){0};
    if (!lump || !wad_patch_open(lump, &patch, error) ||
        !allocate(picture, patch.width, patch.height, error))
        return false;
    picture->left = patch.left;
    picture->top = patch.top;
    paste(picture, &patch, 0, 0);
    return true;
}

bool wad_read_sprite(const struct wad *wad, const char *name, struct wad_picture *picture,
                     epu_error *error) {
    return read_patch(wad_require(wad, WAD_SPRITES, name, 0, error), picture, error);
}

bool wad_read_patch(const struct wad *wad, const char *name, struct wad_picture *picture,
                    epu_error *error) {
    return read_patch(wad_require(wad, WAD_GLOBAL, name, 0, error), picture, error);
}
