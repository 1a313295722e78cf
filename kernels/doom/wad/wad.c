// Reads each file whole, checks its directory, and joins the directories into one list. A sorted
// copy of the list answers look-ups by name.
#include "kernels/doom/wad/wad.h"

#include "kernels/doom/wad/stand_in.h"

#include <epu_host.h>

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { HEADER_BYTES = 12, ENTRY_BYTES = 16, MAGIC_BYTES = 4 };

struct wad_file {
    char *path;
    uint8_t *bytes;
    size_t size;
};

struct wad {
    struct wad_file *files; // the first is kept for Freedoom, and may stay empty
    size_t file_count;
    struct wad_lump *lumps;
    size_t lump_count;
    size_t *sorted; // indices of the lumps, by namespace, name and position
    char description[512];
    struct wad_warnings *warnings;
    struct wad_stand_in stand_in;
};

void wad_error_set(epu_error *error, const struct wad_lump *lump, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    epu_error_set(error, "%s: %s: %s", lump->file, lump->name.text, cause);
}

void wad_warn(const struct wad *wad, const char *format, ...) {
    struct wad_warnings *warnings = wad->warnings;
    if (!warnings)
        return;
    epu_error warning = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < warnings->count; i++)
        if (!strcmp(warnings->kept[i].message, warning.message))
            return;
    if (warnings->count < WAD_MAX_WARNINGS)
        warnings->kept[warnings->count++] = warning;
    else
        warnings->has_more = true;
}

const struct wad_stand_in *wad_stand_in_for(const struct wad *wad, const epu_error *cause) {
    wad_warn(wad, "%s; a chequered pattern stands in", cause->message);
    return &wad->stand_in;
}

struct wad_name wad_name_from(const void *bytes) {
    const uint8_t *from = bytes;
    struct wad_name name = {0};
    for (size_t i = 0; i < WAD_NAME_BYTES && from[i]; i++) {
        int letter = from[i] >= 'a' && from[i] <= 'z' ? from[i] - 'a' + 'A' : from[i];
        name.text[i] = (char)(letter >= ' ' && letter <= '~' ? letter : '?');
    }
    return name;
}

static bool read_file(struct wad_file *file, const char *path, epu_error *error) {
    file->path = strdup(path);
    if (!file->path)
        return epu_fail(error, "%s: out of memory", path);
    file->bytes = epu_read_file(path, WAD_MAX_FILE_BYTES, &file->size, error);
    if (!file->bytes)
        return false;
    if (file->size >= MAGIC_BYTES && !memcmp(file->bytes, "PK\3\4", MAGIC_BYTES))
        return epu_fail(error, "%s: a ZIP or PK3 archive, not a WAD; unpack it first", path);
    if (file->size < MAGIC_BYTES || (memcmp(file->bytes, "IWAD", MAGIC_BYTES) != 0 &&
                                     memcmp(file->bytes, "PWAD", MAGIC_BYTES) != 0))
        return epu_fail(error, "%s: not a WAD: it does not start with IWAD or PWAD", path);
    if (file->size < HEADER_BYTES)
        return epu_fail(error, "%s: truncated: the file ends inside its header", path);
    uint32_t count = wad_u32(file->bytes + 4), start = wad_u32(file->bytes + 8);
    if (count && start + (uint64_t)count * ENTRY_BYTES > file->size)
        return epu_fail(error,
                        "%s: truncated: its directory of %u lumps at byte %u does not fit in the "
                        "file's %zu bytes",
                        path, count, start, file->size);
    return true;
}

static bool find_in(const char *folder, const char *name, char *path, size_t capacity) {
    return folder && *folder &&
           (size_t)snprintf(path, capacity, "%s/%s", folder, name) < capacity &&
           access(path, R_OK) == 0;
}

static bool read_freedoom(struct wad *wad, const char *map, epu_error *error) {
    const char *folders[] = {getenv("DOOMWADDIR"), "/usr/share/games/doom",
                             "/usr/local/share/games/doom", "/usr/share/doom"};
    const char *name = map && !strncasecmp(map, "MAP", 3) ? "freedoom2.wad" : "freedoom1.wad";
    char path[4096];
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (find_in(folders[i], name, path, sizeof path))
            return read_file(&wad->files[0], path, error);
    // The files given may hold all that is needed.
    return wad->file_count > 1 ||
           epu_fail(error,
                    "cannot find %s: install the freedoom package, set DOOMWADDIR to its folder, "
                    "or name a file with --wad",
                    name);
}

static bool read_files(struct wad *wad, const char *const *paths, const char *map,
                       epu_error *error) {
    bool has_iwad = false;
    for (size_t i = 1; i < wad->file_count; i++) {
        if (!read_file(&wad->files[i], paths[i - 1], error))
            return false;
        has_iwad |= wad->files[i].bytes[0] == 'I';
    }
    return has_iwad || read_freedoom(wad, map, error);
}

static bool is_marker(const char *name, char letter, const char *ending) {
    return name[0] == letter && !strcmp(name + (name[1] == letter ? 2 : 1), ending);
}

static enum wad_namespace namespace_after(const char *name, enum wad_namespace space) {
    if (is_marker(name, 'F', "_START"))
        return WAD_FLATS;
    if (is_marker(name, 'S', "_START"))
        return WAD_SPRITES;
    return is_marker(name, 'F', "_END") || is_marker(name, 'S', "_END") ? WAD_GLOBAL : space;
}

static size_t count_lumps(const struct wad_file *file) {
    return file->bytes ? wad_u32(file->bytes + 4) : 0;
}

// False, with a warning, if the lump's bytes are not in the file.
static bool read_entry(const struct wad *wad, const struct wad_file *file, size_t index,
                       struct wad_lump *lump) {
    const uint8_t *entry = file->bytes + wad_u32(file->bytes + 8) + index * ENTRY_BYTES;
    uint32_t size = wad_u32(entry + 4);
    uint32_t start = size ? wad_u32(entry) : 0; // editors leave any offset in an empty lump
    *lump = (struct wad_lump){wad_name_from(entry + 8), WAD_GLOBAL, file->path, NULL, size};
    if ((uint64_t)start + size <= file->size) {
        lump->bytes = file->bytes + start;
        return true;
    }
    epu_error cause;
    wad_error_set(&cause, lump, "its %u bytes at byte %u do not fit in the file's %zu", size, start,
                  file->size);
    wad_warn(wad, "%s; it is left out", cause.message);
    return false;
}

// Old PWADs close their flats with F_END but never open them, and others forget to close a
// namespace before a map.
static void assign_namespaces(struct wad_lump *lumps, size_t count) {
    enum wad_namespace space = WAD_GLOBAL;
    size_t run = 0; // the first of the lumps just before this one that have a flat's size
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && !strcmp(lumps[i + 1].name.text, "THINGS"))
            space = WAD_GLOBAL;
        for (; run < i && is_marker(lumps[i].name.text, 'F', "_END"); run++)
            lumps[run].space = WAD_FLATS;
        if (lumps[i].size != WAD_FLAT_BYTES)
            run = i + 1;
        lumps[i].space = space;
        space = namespace_after(lumps[i].name.text, space);
    }
}

static void list_lumps(struct wad *wad, const struct wad_file *file) {
    size_t first = wad->lump_count;
    for (size_t i = 0; i < count_lumps(file); i++)
        wad->lump_count += read_entry(wad, file, i, &wad->lumps[wad->lump_count]);
    assign_namespaces(wad->lumps + first, wad->lump_count - first);
}

static int compare_key(const struct wad_lump *lump, enum wad_namespace space, const char *name) {
    return lump->space != space ? (int)lump->space - (int)space : strcmp(lump->name.text, name);
}

static int compare_lumps(const void *left, const void *right, void *context) {
    const struct wad_lump *lumps = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = compare_key(&lumps[a], lumps[b].space, lumps[b].name.text);
    return order ? order : (a > b) - (a < b);
}

static void describe(struct wad *wad, const char *path) {
    size_t used = strlen(wad->description);
    snprintf(wad->description + used, sizeof wad->description - used, "%s%s", used ? ", " : "",
             path);
}

static bool join_directories(struct wad *wad, epu_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < wad->file_count; i++) {
        total += count_lumps(&wad->files[i]);
        if (wad->files[i].path)
            describe(wad, wad->files[i].path);
    }
    wad->lumps = calloc(total + 1, sizeof *wad->lumps);
    wad->sorted = calloc(total + 1, sizeof *wad->sorted);
    if (!wad->lumps || !wad->sorted)
        return epu_fail(error, "%s: out of memory", wad->description);
    for (size_t i = 0; i < wad->file_count; i++)
        list_lumps(wad, &wad->files[i]);
    for (size_t i = 0; i < wad->lump_count; i++)
        wad->sorted[i] = i;
    qsort_r(wad->sorted, wad->lump_count, sizeof *wad->sorted, compare_lumps, wad->lumps);
    return true;
}

struct wad *wad_open(const char *const *paths, size_t count, const char *map,
                     struct wad_warnings *warnings, epu_error *error) {
    struct wad *wad = calloc(1, sizeof *wad);
    if (!wad || !(wad->files = calloc(count + 1, sizeof *wad->files))) {
        free(wad);
        epu_error_set(error, "out of memory");
        return NULL;
    }
    wad->file_count = count + 1;
    wad->warnings = warnings;
    if (!read_files(wad, paths, map, error) || !join_directories(wad, error)) {
        wad_close(wad);
        return NULL;
    }
    wad_stand_in_draw(&wad->stand_in, wad_palette(wad, NULL));
    return wad;
}

const char *wad_freedoom_path(const struct wad *wad) {
    return wad->files[0].path;
}

void wad_close(struct wad *wad) {
    if (!wad)
        return;
    for (size_t i = 0; i < wad->file_count; i++) {
        free(wad->files[i].path);
        free(wad->files[i].bytes);
    }
    free(wad->files);
    free(wad->lumps);
    free(wad->sorted);
    free(wad);
}

const struct wad_lump *wad_find(const struct wad *wad, enum wad_namespace space, const char *name) {
    if (strlen(name) > WAD_NAME_BYTES)
        return NULL;
    struct wad_name key = wad_name_from(name);
    size_t low = 0, high = wad->lump_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_key(&wad->lumps[wad->sorted[middle]], space, key.text) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct wad_lump *last = low ? &wad->lumps[wad->sorted[low - 1]] : NULL;
    return last && compare_key(last, space, key.text) == 0 ? last : NULL;
}

const struct wad_lump *wad_require(const struct wad *wad, enum wad_namespace space,
                                   const char *name, uint32_t least_size, epu_error *error) {
    static const char *const kinds[] = {"lump", "flat", "sprite"};
    const struct wad_lump *lump = wad_find(wad, space, name);
    if (lump && lump->size >= least_size)
        return lump;
    if (lump)
        wad_error_set(error, lump, "it has %u bytes, and needs %u", lump->size, least_size);
    else
        epu_error_set(error, "%s: no %s named %s", wad->description, kinds[space], name);
    return NULL;
}

const struct wad_lump *wad_lump_at(const struct wad *wad, size_t index) {
    return index < wad->lump_count ? &wad->lumps[index] : NULL;
}

const struct wad_lump *wad_next(const struct wad *wad, const struct wad_lump *lump) {
    const struct wad_lump *next = wad_lump_at(wad, (size_t)(lump - wad->lumps) + 1);
    return next && next->file == lump->file ? next : NULL;
}

const char *wad_files(const struct wad *wad) {
    return wad->description;
}

const uint8_t *wad_palette(const struct wad *wad, epu_error *error) {
    const struct wad_lump *lump = wad_require(wad, WAD_GLOBAL, "PLAYPAL", WAD_COLORS * 3, error);
    return lump ? lump->bytes : NULL;
}

const uint8_t *wad_colormap(const struct wad *wad, epu_error *error) {
    const struct wad_lump *lump =
        wad_require(wad, WAD_GLOBAL, "COLORMAP", WAD_LIGHT_LEVELS * WAD_COLORS, error);
    return lump ? lump->bytes : NULL;
}

const uint8_t *wad_flat(const struct wad *wad, const char *name) {
    epu_error cause;
    const struct wad_lump *lump = wad_require(wad, WAD_FLATS, name, WAD_FLAT_BYTES, &cause);
    return lump ? lump->bytes : wad_stand_in_for(wad, &cause)->flat.bytes;
}
