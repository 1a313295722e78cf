// Checks patches post by post, and finds a texture's patches through TEXTURE1, TEXTURE2 and PNAMES.
#include "kernels/doom/wad/patch.h"

#include "kernels/doom/wad/stand_in.h"

#include <epu_host.h>

#include <string.h>

enum { TEXTURE_HEADER_BYTES = 22, PLACEMENT_BYTES = 10 };

static uint32_t column_start(const struct wad_patch *patch, int x) {
    return wad_u32(patch->lump->bytes + WAD_PATCH_HEADER_BYTES + 4 * x);
}

const uint8_t *wad_patch_column(const struct wad_patch *patch, int x) {
    return patch->lump->bytes + column_start(patch, x);
}

static bool check_column(struct wad_patch *patch, int x, epu_error *error) {
    const struct wad_lump *lump = patch->lump;
    int previous_row = -1;
    for (uint64_t at = column_start(patch, x); at < lump->size;) {
        const uint8_t *post = lump->bytes + at;
        if (post[WAD_POST_ROW] == WAD_POST_END)
            return true;
        // Such a row counts from the post before it: that is how tall patches get past row 254.
        patch->is_unsupported = patch->height > WAD_POST_END && post[WAD_POST_ROW] <= previous_row;
        if (patch->is_unsupported)
            return wad_fail(error, lump,
                            "column %d has a post at row %d after one at row %d; tall patches "
                            "are not supported",
                            x, post[WAD_POST_ROW], previous_row);
        if (at + WAD_POST_OVERHEAD > lump->size)
            break;
        previous_row = post[WAD_POST_ROW];
        at += post[WAD_POST_LENGTH] + (unsigned)WAD_POST_OVERHEAD;
    }
    return wad_fail(error, lump, "column %d runs past the patch's %u bytes", x, lump->size);
}

static bool is_picture_size(int width, int height) {
    return width > 0 && height > 0 && width <= WAD_MAX_PICTURE_SIDE &&
           height <= WAD_MAX_PICTURE_SIDE;
}

bool wad_patch_open(const struct wad_lump *lump, struct wad_patch *patch, epu_error *error) {
    const uint8_t *bytes = lump->bytes;
    patch->is_unsupported = false;
    if (lump->size < WAD_PATCH_HEADER_BYTES)
        return wad_fail(error, lump, "%u bytes are too few for a patch", lump->size);
    patch->is_unsupported = !memcmp(bytes, "\x89PNG", 4);
    if (patch->is_unsupported)
        return wad_fail(error, lump, "a PNG image; only DOOM's patch format is supported");
    *patch = (struct wad_patch){
        lump, wad_i16(bytes), wad_i16(bytes + 2), wad_i16(bytes + 4), wad_i16(bytes + 6), false};
    if (!is_picture_size(patch->width, patch->height))
        return wad_fail(error, lump, "a patch of %d x %d; each side must be from 1 to %d",
                        patch->width, patch->height, WAD_MAX_PICTURE_SIDE);
    if (WAD_PATCH_HEADER_BYTES + 4 * (uint32_t)patch->width > lump->size)
        return wad_fail(error, lump, "%u bytes are too few for %d columns", lump->size,
                        patch->width);
    for (int x = 0; x < patch->width; x++)
        if (!check_column(patch, x, error))
            return false;
    return true;
}

// PNAMES and the texture lists start with a count of entries.
static uint32_t count_entries(const struct wad *wad, const struct wad_lump *lump,
                              uint32_t entry_bytes) {
    if (lump->size < 4)
        return 0;
    uint32_t count = wad_u32(lump->bytes), room = (lump->size - 4) / entry_bytes;
    if (count <= room)
        return count;
    epu_error cause;
    wad_error_set(&cause, lump, "%u bytes are too few for %u entries", lump->size, count);
    wad_warn(wad, "%s; those that fit are read", cause.message);
    return room;
}

static bool open_numbered_patch(const struct wad *wad, const struct wad_lump *list,
                                const char *texture, uint32_t number, struct wad_patch *patch,
                                epu_error *error) {
    const struct wad_lump *names = wad_require(wad, WAD_GLOBAL, "PNAMES", 0, error);
    if (!names)
        return false;
    uint32_t count = count_entries(wad, names, WAD_NAME_BYTES);
    if (number >= count)
        return wad_fail(error, list, "texture %s uses patch %u, but PNAMES has %u", texture, number,
                        count);
    struct wad_name name = wad_name_from(names->bytes + 4 + number * WAD_NAME_BYTES);
    const struct wad_lump *lump = wad_find(wad, WAD_GLOBAL, name.text);
    if (!lump)
        lump = wad_find(wad, WAD_SPRITES, name.text);
    if (!lump)
        return wad_fail(error, list, "texture %s uses the missing patch %s", texture, name.text);
    return wad_patch_open(lump, patch, error);
}

static bool read_definition(const struct wad *wad, const struct wad_lump *list, uint32_t start,
                            struct wad_texture *texture, epu_error *error) {
    const uint8_t *bytes = list->bytes + start;
    struct wad_name name = wad_name_from(bytes);
    texture->width = wad_i16(bytes + 12);
    texture->height = wad_i16(bytes + 14);
    texture->patch_count = wad_u16(bytes + 20);
    if (!is_picture_size(texture->width, texture->height))
        return wad_fail(error, list, "texture %s is %d x %d; each side must be from 1 to %d",
                        name.text, texture->width, texture->height, WAD_MAX_PICTURE_SIDE);
    if (start + TEXTURE_HEADER_BYTES + (uint32_t)texture->patch_count * PLACEMENT_BYTES >
        list->size)
        return wad_fail(error, list, "the patches of texture %s run past the lump", name.text);
    texture->is_unsupported = texture->patch_count > WAD_MAX_TEXTURE_PATCHES;
    if (texture->is_unsupported)
        return wad_fail(error, list, "texture %s has %d patches; the limit is %d", name.text,
                        texture->patch_count, WAD_MAX_TEXTURE_PATCHES);
    for (int i = 0; i < texture->patch_count; i++) {
        const uint8_t *entry = bytes + TEXTURE_HEADER_BYTES + i * PLACEMENT_BYTES;
        struct wad_placed_patch *placed = &texture->patches[i];
        *placed = (struct wad_placed_patch){.x = wad_i16(entry), .y = wad_i16(entry + 2)};
        if (!open_numbered_patch(wad, list, name.text, wad_u16(entry + 4), &placed->patch, error)) {
            texture->is_unsupported = placed->patch.is_unsupported;
            return false;
        }
    }
    return true;
}

// Where the list defines that texture, or 0.
static uint32_t find_definition(const struct wad *wad, const struct wad_lump *list,
                                struct wad_name wanted) {
    uint32_t count = count_entries(wad, list, 4);
    bool has_warned = false;
    for (uint32_t entry = 0; entry < count; entry++) {
        uint32_t start = wad_u32(list->bytes + 4 + 4 * entry);
        if ((uint64_t)start + TEXTURE_HEADER_BYTES <= list->size) {
            struct wad_name found = wad_name_from(list->bytes + start);
            if (!strcmp(found.text, wanted.text))
                return start;
        } else if (!has_warned) {
            epu_error cause;
            wad_error_set(&cause, list, "texture %u at byte %u lies past the lump's %u bytes",
                          entry, start, list->size);
            wad_warn(wad, "%s; such textures are left out", cause.message);
            has_warned = true;
        }
    }
    return 0;
}

static bool read_texture(const struct wad *wad, const char *name, struct wad_texture *texture,
                         epu_error *error) {
    static const char *const lists[] = {"TEXTURE1", "TEXTURE2"};
    for (size_t i = 0; i < 2 && strlen(name) <= WAD_NAME_BYTES; i++) {
        const struct wad_lump *list = wad_find(wad, WAD_GLOBAL, lists[i]);
        uint32_t start = list ? find_definition(wad, list, wad_name_from(name)) : 0;
        if (start)
            return read_definition(wad, list, start, texture, error);
    }
    return epu_fail(error, "%s: no texture named %s", wad_files(wad), name);
}

bool wad_texture_open(const struct wad *wad, const char *name, struct wad_texture *texture,
                      epu_error *error) {
    epu_error cause;
    texture->is_unsupported = false;
    if (read_texture(wad, name, texture, &cause))
        return true;
    if (texture->is_unsupported)
        return epu_fail(error, "%s", cause.message);
    *texture = (struct wad_texture){WAD_STAND_IN_WIDTH, WAD_STAND_IN_HEIGHT, .patch_count = 1};
    return wad_patch_open(&wad_stand_in_for(wad, &cause)->patch, &texture->patches[0].patch, error);
}
