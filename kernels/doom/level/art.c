// Copies the pictures that a map uses into the level, each once.
//
// They are laid out as the game holds them, because that shows. A wall's column always repeats
// after 128 texels, so under a shorter texture come whichever bytes follow it. A column that one
// patch covers is that patch's own bytes, wherever the texture places it vertically. Only columns
// under several patches are composed, and those lie back to back.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"
#include "kernels/doom/wad/patch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ART_BYTES = 32 << 20,
    MAX_TEXTURES = 8192,
    LAST_POST_ROW = WAD_POST_END - 1,
    TAIL_BYTES = LEVEL_COLUMN_TEXELS + WAD_POST_OVERHEAD,
};

enum kind { SOLID_TEXTURE, SEE_THROUGH_TEXTURE, FLAT, PATCH, SPRITE_PATCH, SPRITE };

struct copied {
    enum kind kind;
    struct wad_name name;
    uint32_t value;           // a number, or a place in the art
    struct level_thing thing; // a sprite's picture, standing at height 0
};

struct level_artist {
    const struct wad *wad;
    struct level *level;
    void *entries; // a search tree of what has been copied
    uint32_t art_capacity;
    struct wad_texture texture;
};

static int compare_entries(const void *left, const void *right) {
    const struct copied *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name.text, b->name.text);
}

// Fills in the rest of the entry, if there is one of its kind and name.
static bool recall(const struct level_artist *artist, struct copied *entry) {
    struct copied *const *found = tfind(entry, &artist->entries, compare_entries);
    if (found)
        *entry = **found;
    return found;
}

static bool remember(struct level_artist *artist, const struct copied *entry, epu_error *error) {
    struct copied *copy = malloc(sizeof *copy);
    if (copy && tsearch(memcpy(copy, entry, sizeof *copy), &artist->entries, compare_entries))
        return true;
    free(copy);
    return epu_fail(error, "out of memory");
}

// Adds zeros to the art, which moves. Zeros always follow its end, for the last column to run on
// into.
static bool extend(struct level_artist *artist, uint64_t bytes, uint32_t *place, epu_error *error) {
    struct level *level = artist->level;
    *place = level->art_bytes - TAIL_BYTES;
    uint64_t total = level->art_bytes + (bytes + 3) / 4 * 4;
    if (total > MAX_ART_BYTES)
        return epu_fail(error, "the map's art passes the limit of %d MiB", MAX_ART_BYTES >> 20);
    if (total > artist->art_capacity) {
        uint8_t *art = realloc(level->art, 2 * total);
        if (!art)
            return epu_fail(error, "out of memory");
        memset(art + artist->art_capacity, 0, 2 * total - artist->art_capacity);
        level->art = art;
        artist->art_capacity = (uint32_t)(2 * total);
    }
    level->art_bytes = (uint32_t)total;
    return true;
}

static void list_column(struct level_artist *artist, uint32_t list, int x, uint32_t place) {
    memcpy(artist->level->art + list + 4 * x, &place, sizeof place);
}

// The place in the art of the first post of a patch's column.
static bool place_posts(struct level_artist *artist, const struct wad_patch *patch, int x,
                        uint32_t *place, epu_error *error) {
    const struct wad_lump *lump = patch->lump;
    struct copied entry = {.kind = lump->space == WAD_SPRITES ? SPRITE_PATCH : PATCH,
                           .name = lump->name};
    if (!recall(artist, &entry)) {
        if (!extend(artist, lump->size, &entry.value, error) || !remember(artist, &entry, error))
            return false;
        memcpy(artist->level->art + entry.value, lump->bytes, lump->size);
    }
    *place = entry.value + (uint32_t)(wad_patch_column(patch, x) - lump->bytes);
    return true;
}

// ---- Textures

static bool covers(const struct wad_placed_patch *placed, int x) {
    return x >= placed->x && x < placed->x + placed->patch.width;
}

// NULL unless exactly one patch covers the column.
static const struct wad_placed_patch *only_patch(const struct wad_texture *texture, int x) {
    const struct wad_placed_patch *only = NULL;
    for (int i = 0; i < texture->patch_count; i++)
        if (covers(&texture->patches[i], x)) {
            if (only)
                return NULL;
            only = &texture->patches[i];
        }
    return only;
}

// A post that starts above the texture loses its last texels, not its first, as in the game.
static void compose_column(const struct wad_texture *texture, int x, uint8_t *texels,
                           bool *opaque) {
    for (int i = 0; i < texture->patch_count; i++) {
        const struct wad_placed_patch *placed = &texture->patches[i];
        if (!covers(placed, x))
            continue;
        const uint8_t *post = wad_patch_column(&placed->patch, x - placed->x);
        for (; post[WAD_POST_ROW] != WAD_POST_END; post = wad_post_next(post)) {
            int top = placed->y + post[WAD_POST_ROW], first = greater(top, 0);
            for (int y = first; y < lesser(top + post[WAD_POST_LENGTH], texture->height); y++) {
                texels[y] = post[WAD_POST_TEXELS + y - first];
                opaque[y] = true;
            }
        }
    }
}

// Returns the bytes written, at most 3 for each row and 8 more.
static size_t encode_posts(const uint8_t *texels, const bool *opaque, int height, uint8_t *posts) {
    uint8_t *post = posts;
    for (int y = 0; y < lesser(height, LAST_POST_ROW + 1);) {
        int length = 0;
        while (y + length < height && length < LEVEL_COLUMN_TEXELS && opaque[y + length])
            length++;
        if (length) {
            post[WAD_POST_ROW] = (uint8_t)y;
            post[WAD_POST_LENGTH] = (uint8_t)length;
            post[WAD_POST_TEXELS - 1] = texels[y];
            memcpy(post + WAD_POST_TEXELS, texels + y, (size_t)length);
            post[WAD_POST_TEXELS + length] = texels[y + length - 1];
            post += length + WAD_POST_OVERHEAD;
        }
        y += greater(length, 1);
    }
    *post = WAD_POST_END;
    return (size_t)(post + 1 - posts);
}

// The game cannot draw a composed column as see-through. We give it posts.
static bool place_composed_posts(struct level_artist *artist, int x, uint32_t *place,
                                 epu_error *error) {
    uint8_t texels[WAD_MAX_PICTURE_SIDE], posts[3 * WAD_MAX_PICTURE_SIDE];
    bool opaque[WAD_MAX_PICTURE_SIDE] = {0};
    compose_column(&artist->texture, x, texels, opaque);
    size_t bytes = encode_posts(texels, opaque, artist->texture.height, posts);
    if (!extend(artist, bytes, place, error))
        return false;
    memcpy(artist->level->art + *place, posts, bytes);
    return true;
}

static bool list_see_through_columns(struct level_artist *artist,
                                     const struct level_texture *record, epu_error *error) {
    for (int x = 0; x <= record->last_column; x++) {
        const struct wad_placed_patch *only = only_patch(&artist->texture, x);
        uint32_t place;
        if (only ? !place_posts(artist, &only->patch, x - only->x, &place, error)
                 : !place_composed_posts(artist, x, &place, error))
            return false;
        list_column(artist, record->columns, x, place);
    }
    return true;
}

static bool list_solid_columns(struct level_artist *artist, const struct level_texture *record,
                               epu_error *error) {
    const struct wad_texture *texture = &artist->texture;
    uint32_t composed_bytes = 0, composed, place;
    bool opaque[WAD_MAX_PICTURE_SIDE];
    for (int x = 0; x <= record->last_column; x++)
        composed_bytes += only_patch(texture, x) ? 0 : (uint32_t)texture->height;
    if (!extend(artist, composed_bytes, &composed, error))
        return false;
    for (int x = 0; x <= record->last_column; x++) {
        const struct wad_placed_patch *only = only_patch(texture, x);
        if (!only) {
            compose_column(texture, x, artist->level->art + composed, opaque);
            list_column(artist, record->columns, x, composed);
            composed += (uint32_t)texture->height;
        } else if (place_posts(artist, &only->patch, x - only->x, &place, error)) {
            list_column(artist, record->columns, x, place + WAD_POST_TEXELS);
        } else {
            return false;
        }
    }
    return true;
}

static bool copy_texture(struct level_artist *artist, struct copied *entry, epu_error *error) {
    struct level *level = artist->level;
    if (level->texture_count == MAX_TEXTURES)
        return epu_fail(error, "the map passes the limit of %d textures", MAX_TEXTURES - 1);
    if (!wad_texture_open(artist->wad, entry->name.text, &artist->texture, error))
        return false;
    // A texture repeats at the greatest power of two that its width holds.
    uint32_t period = 1U << (31 - __builtin_clz((unsigned)artist->texture.width));
    entry->value = level->texture_count++;
    struct level_texture *record = &level->textures[entry->value];
    record->last_column = (uint16_t)(period - 1);
    record->height = (int16_t)artist->texture.height;
    return extend(artist, 4 * period, &record->columns, error) &&
           (entry->kind == SOLID_TEXTURE ? list_solid_columns(artist, record, error)
                                         : list_see_through_columns(artist, record, error));
}

bool level_add_texture(struct level_artist *artist, const char *name, bool see_through,
                       uint16_t *texture, epu_error *error) {
    struct copied entry = {.kind = see_through ? SEE_THROUGH_TEXTURE : SOLID_TEXTURE,
                           .name = wad_name_from(name)};
    bool ok = recall(artist, &entry) ||
              (copy_texture(artist, &entry, error) && remember(artist, &entry, error));
    *texture = (uint16_t)entry.value;
    return ok;
}

// ---- Flats

static bool copy_flat(struct level_artist *artist, struct copied *entry, epu_error *error) {
    struct level *level = artist->level;
    if (level->flat_count + 1 == LEVEL_MAX_FLATS)
        return epu_fail(error, "the map passes the limit of %d flats", LEVEL_MAX_FLATS - 1);
    uint8_t *flats = realloc(level->flats, (level->flat_count + 1) * (size_t)WAD_FLAT_BYTES);
    if (!flats)
        return epu_fail(error, "out of memory");
    level->flats = flats;
    memcpy(flats + level->flat_count * WAD_FLAT_BYTES, wad_flat(artist->wad, entry->name.text),
           WAD_FLAT_BYTES);
    entry->value = ++level->flat_count;
    return true;
}

bool level_add_flat(struct level_artist *artist, const char *name, uint16_t *flat,
                    epu_error *error) {
    struct copied entry = {.kind = FLAT, .name = wad_name_from(name), .value = LEVEL_SKY};
    bool ok = !strcmp(entry.name.text, "F_SKY1") || recall(artist, &entry) ||
              (copy_flat(artist, &entry, error) && remember(artist, &entry, error));
    *flat = (uint16_t)entry.value;
    return ok;
}

// ---- Sprites

// After the sprite's four letters, a lump's name has a frame and a rotation, and may have another
// pair that it shows mirrored. Rotation 0 is for all sides, and 1 is the front.
static const struct wad_lump *find_frame(const struct wad *wad, const char *frame, bool *mirrored) {
    const struct wad_lump *lump, *found = NULL;
    for (size_t i = 0; (lump = wad_lump_at(wad, i)); i++) {
        if (lump->space != WAD_SPRITES || memcmp(lump->name.text, frame, 4) != 0)
            continue;
        for (const char *pair = lump->name.text + 6; pair >= lump->name.text + 4; pair -= 2)
            if (pair[0] == frame[4] && (pair[1] == '0' || pair[1] == '1')) {
                found = lump;
                *mirrored = pair == lump->name.text + 6;
            }
    }
    return found;
}

static bool open_frame(const struct wad *wad, const char *frame, struct wad_patch *patch,
                       bool *mirrored, epu_error *error) {
    const struct wad_lump *lump = find_frame(wad, frame, mirrored);
    return lump ? wad_patch_open(lump, patch, error)
                : epu_fail(error, "%s: no sprite named %s0", wad_files(wad), frame);
}

static bool copy_sprite(struct level_artist *artist, struct copied *entry, epu_error *error) {
    bool mirrored = false;
    struct wad_patch patch = {0};
    epu_error cause;
    if (!open_frame(artist->wad, entry->name.text, &patch, &mirrored, &cause)) {
        if (patch.is_unsupported)
            return epu_fail(error, "%s", cause.message);
        wad_warn(artist->wad, "%s; its things are left out", cause.message);
        return true;
    }
    uint32_t list, place;
    if (!extend(artist, 4 * (uint64_t)patch.width, &list, error))
        return false;
    for (int x = 0; x < patch.width; x++) {
        if (!place_posts(artist, &patch, mirrored ? patch.width - 1 - x : x, &place, error))
            return false;
        list_column(artist, list, x, place);
    }
    entry->thing = (struct level_thing){.top = patch.top,
                                        .columns = list,
                                        .left = (int16_t)patch.left,
                                        .width = (int16_t)patch.width};
    return true;
}

bool level_add_sprite(struct level_artist *artist, const char *frame, struct level_thing *thing,
                      epu_error *error) {
    struct copied entry = {.kind = SPRITE, .name = wad_name_from(frame)};
    bool ok = recall(artist, &entry) ||
              (copy_sprite(artist, &entry, error) && remember(artist, &entry, error));
    *thing = entry.thing;
    return ok;
}

struct level_artist *level_artist_new(const struct wad *wad, struct level *level,
                                      epu_error *error) {
    struct level_artist *artist = calloc(1, sizeof *artist);
    level->textures = calloc(MAX_TEXTURES, sizeof *level->textures);
    if (!artist || !level->textures) {
        free(artist);
        epu_error_set(error, "out of memory");
        return NULL;
    }
    artist->wad = wad;
    artist->level = level;
    level->texture_count = 1; // 0 stands for none
    level->art_bytes = TAIL_BYTES;
    // The art starts with a word of zeros: the columns of texture 0, and the texel of a bare pixel.
    uint32_t place;
    if (extend(artist, 4, &place, error))
        return artist;
    free(artist);
    return NULL;
}

void level_artist_free(struct level_artist *artist) {
    if (artist)
        tdestroy(artist->entries, free);
    free(artist);
}
