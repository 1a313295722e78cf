// A stack of WAD files, and the pictures in them.
//
// Later files override earlier ones, a lump only within its namespace, and names ignore case. Every
// offset and index is checked. Damage that can be worked around gives a warning; that and an error
// both name the file, the lump and the cause.
#ifndef KERNELS_DOOM_WAD_WAD_H
#define KERNELS_DOOM_WAD_WAD_H

#include <epu.h>

enum {
    WAD_NAME_BYTES = 8,
    WAD_COLORS = 256,
    WAD_LIGHT_LEVELS = 32, // rows of COLORMAP, from the brightest to the darkest
    WAD_FLAT_SIDE = 64,
    WAD_FLAT_BYTES = WAD_FLAT_SIDE * WAD_FLAT_SIDE,
    WAD_MAX_PICTURE_SIDE = 4096,
    WAD_MAX_FILE_BYTES = 1 << 30,
    WAD_MAX_WARNINGS = 20,
};

// Flats lie between F_START and F_END, and sprites between S_START and S_END (or FF_ and SS_).
// Everything else, wall patches included, is global.
enum wad_namespace { WAD_GLOBAL, WAD_FLATS, WAD_SPRITES };

struct wad_name {
    char text[WAD_NAME_BYTES + 1]; // upper case, padded with zeros
};

struct wad_lump {
    struct wad_name name;
    enum wad_namespace space;
    const char *file; // one pointer for all the lumps of a file
    const uint8_t *bytes;
    uint32_t size;
};

// The first warnings, each once. Start with zeros.
struct wad_warnings {
    epu_error kept[WAD_MAX_WARNINGS];
    size_t count;
    bool has_more;
};

struct wad;

// Unless one of the files is an IWAD, Freedoom goes underneath them, from DOOMWADDIR or from where
// Debian installs it: phase 2 if `map` is like MAP01, else phase 1. `map` may be NULL. All that
// reads the WAD from now on adds to `warnings`, which may be NULL too.
struct wad *wad_open(const char *const *paths, size_t count, const char *map,
                     struct wad_warnings *warnings, epu_error *error);
void wad_close(struct wad *wad);
// Where Freedoom was read from, or NULL if it was not.
const char *wad_freedoom_path(const struct wad *wad);

// The last lump of that name, or NULL.
const struct wad_lump *wad_find(const struct wad *wad, enum wad_namespace space, const char *name);
// The same, but it is an error if the lump is missing or has fewer bytes than `least_size`.
const struct wad_lump *wad_require(const struct wad *wad, enum wad_namespace space,
                                   const char *name, uint32_t least_size, epu_error *error);
// The lumps of all files in order, and NULL past the last.
const struct wad_lump *wad_lump_at(const struct wad *wad, size_t index);
// The lump after this one in its file, or NULL.
const struct wad_lump *wad_next(const struct wad *wad, const struct wad_lump *lump);
// The files' paths, joined for a message.
const char *wad_files(const struct wad *wad);

// These point into the WAD, and are NULL on failure.
const uint8_t *wad_palette(const struct wad *wad, epu_error *error);  // [WAD_COLORS][3], RGB
const uint8_t *wad_colormap(const struct wad *wad, epu_error *error); // [WAD_LIGHT_LEVELS][256]
// WAD_FLAT_BYTES of them. A missing or short flat gives a warning and a stand-in.
const uint8_t *wad_flat(const struct wad *wad, const char *name);

// Palette indices, row by row.
struct wad_picture {
    int width, height;
    int left, top;   // a sprite's origin
    uint8_t *pixels; // 0 where nothing is drawn
    uint8_t *opaque; // 1 or 0 for each pixel
};

// A wall texture, composed from its patches, which are clipped to it. It may be a stand-in.
bool wad_read_texture(const struct wad *wad, const char *name, struct wad_picture *picture,
                      epu_error *error);
bool wad_read_flat(const struct wad *wad, const char *name, struct wad_picture *picture,
                   epu_error *error);
// One frame by its lump's name, such as TROOA1.
bool wad_read_sprite(const struct wad *wad, const char *name, struct wad_picture *picture,
                     epu_error *error);
// A global lump in patch format, such as STBAR.
bool wad_read_patch(const struct wad *wad, const char *name, struct wad_picture *picture,
                    epu_error *error);
void wad_picture_free(struct wad_picture *picture); // also safe after a failed read

// Reads up to WAD_NAME_BYTES. A byte that could not be printed becomes '?'.
struct wad_name wad_name_from(const void *bytes);

// Sets "FILE: LUMP: cause".
void wad_error_set(epu_error *error, const struct wad_lump *lump, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define wad_fail(...) (wad_error_set(__VA_ARGS__), false)
// A warning gives the damage, and after a semicolon what is done about it.
void wad_warn(const struct wad *wad, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline uint16_t wad_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline int16_t wad_i16(const uint8_t *bytes) {
    return (int16_t)wad_u16(bytes);
}

static inline uint32_t wad_u32(const uint8_t *bytes) {
    return wad_u16(bytes) | (uint32_t)wad_u16(bytes + 2) << 16;
}

#endif
