// Finds a map's lumps, refuses the formats that are not DOOM's own by name, and words the
// warnings and errors about single records.
#include "kernels/doom/level/data.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *record;
    uint32_t record_bytes, limit;
} kinds[LEVEL_LUMPS] = {
    [LEVEL_THINGS] = {"THINGS", "thing", 10, 65535},
    [LEVEL_LINEDEFS] = {"LINEDEFS", "linedef", 14, 65535},
    [LEVEL_SIDEDEFS] = {"SIDEDEFS", "sidedef", 30, 65535},
    [LEVEL_VERTEXES] = {"VERTEXES", "vertex", 4, 65536},
    [LEVEL_SEGS] = {"SEGS", "seg", 12, 65535},
    [LEVEL_SSECTORS] = {"SSECTORS", "subsector", 4, 32768},
    [LEVEL_NODES] = {"NODES", "node", 28, 32768},
    [LEVEL_SECTORS] = {"SECTORS", "sector", 26, 32767},
};

static bool is_named(const struct wad_lump *lump, const char *name) {
    return lump && !strcmp(lump->name.text, name);
}

static bool is_map(const struct wad *wad, const struct wad_lump *lump) {
    const struct wad_lump *next = wad_next(wad, lump);
    return is_named(next, "THINGS") || is_named(next, "TEXTMAP");
}

static bool fail_no_map(const struct wad *wad, const char *map, epu_error *error) {
    const struct wad_lump *lump, *first = NULL, *last = NULL;
    for (size_t i = 0; (lump = wad_lump_at(wad, i)); i++)
        if (is_map(wad, lump)) {
            last = !first || lump->file == first->file ? lump : last;
            first = first ? first : lump;
        }
    if (!first)
        return epu_fail(error, "%s: no map named %s, nor any other", wad_files(wad), map);
    return epu_fail(error, "%s: no map named %s; the maps of %s run from %s to %s", wad_files(wad),
                    map, first->file, first->name.text, last->name.text);
}

static bool refuse_extended_nodes(const struct level_loader *loader, const struct wad_lump *lump) {
    static const char formats[][5] = {"XNOD", "ZNOD", "XGLN", "ZGLN", "XGL2",
                                      "ZGL2", "XGL3", "ZGL3", "xNd4"};
    for (size_t i = 0; lump && lump->size >= 4 && i < sizeof formats / sizeof *formats; i++)
        if (!memcmp(lump->bytes, formats[i], 4))
            return wad_fail(loader->error, loader->marker,
                            "%s holds extended nodes (%s, from %s), which are not supported; "
                            "rebuild the map with DOOM's own node format",
                            lump->name.text, formats[i],
                            formats[i][0] == 'x' ? "DeePBSP" : "ZDBSP");
    return true;
}

static bool collect_lumps(struct level_loader *loader, const struct wad *wad) {
    const struct wad_lump *lump = loader->marker;
    while ((lump = wad_next(wad, lump))) {
        if (is_named(lump, "TEXTMAP"))
            return wad_fail(loader->error, loader->marker, "UDMF maps are not supported");
        if (is_named(lump, "BEHAVIOR"))
            return wad_fail(loader->error, loader->marker, "Hexen-format maps are not supported");
        int kind = 0;
        while (kind < LEVEL_LUMPS && !is_named(lump, kinds[kind].name))
            kind++;
        if (kind < LEVEL_LUMPS)
            loader->lumps[kind] = lump;
        else if (!is_named(lump, "REJECT") && !is_named(lump, "BLOCKMAP"))
            break;
    }
    return refuse_extended_nodes(loader, loader->lumps[LEVEL_NODES]) &&
           refuse_extended_nodes(loader, loader->lumps[LEVEL_SSECTORS]);
}

static bool count_records(struct level_loader *loader, enum level_lump kind) {
    const struct wad_lump *lump = loader->lumps[kind];
    bool may_be_empty = kind == LEVEL_THINGS || kind == LEVEL_NODES;
    bool is_built = kind == LEVEL_SEGS || kind == LEVEL_SSECTORS || kind == LEVEL_NODES;
    uint32_t bytes = lump ? lump->size : 0;
    loader->counts[kind] = bytes / kinds[kind].record_bytes;
    if (!loader->counts[kind] && !may_be_empty)
        return wad_fail(loader->error, loader->marker, "the map has no %s%s", kinds[kind].name,
                        is_built ? "; run a node builder on it" : "");
    if (bytes % kinds[kind].record_bytes)
        level_warn(loader,
                   "%s has %u bytes, which is not a multiple of a record's %u; the rest is ignored",
                   kinds[kind].name, bytes, kinds[kind].record_bytes);
    return loader->counts[kind] <= kinds[kind].limit ||
           wad_fail(loader->error, loader->marker, "%s has %u records; the limit is %u",
                    kinds[kind].name, loader->counts[kind], kinds[kind].limit);
}

bool level_find_lumps(struct level_loader *loader, const char *map) {
    const struct wad *wad = loader->wad;
    loader->marker = wad_find(wad, WAD_GLOBAL, map);
    if (!loader->marker)
        return fail_no_map(wad, map, loader->error);
    if (!collect_lumps(loader, wad))
        return false;
    for (int kind = 0; kind < LEVEL_LUMPS; kind++)
        if (!count_records(loader, (enum level_lump)kind))
            return false;
    return true;
}

const uint8_t *level_record(const struct level_loader *loader, enum level_lump lump,
                            uint32_t index) {
    return loader->lumps[lump]->bytes + index * kinds[lump].record_bytes;
}

struct level_point level_point_at(const uint8_t *bytes) {
    return (struct level_point){wad_i16(bytes), wad_i16(bytes + 2)};
}

bool level_has_record(const struct level_loader *loader, enum level_lump from, uint32_t index,
                      enum level_lump to, uint32_t target, const char *remedy) {
    if (target < loader->counts[to])
        return true;
    level_warn(loader, "%s %u refers to %s %u, but %s has %u; %s", kinds[from].record, index,
               kinds[to].record, target, kinds[to].name, loader->counts[to], remedy);
    return false;
}

void level_warn(const struct level_loader *loader, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wad_warn(loader->wad, "%s: %s: %s", loader->marker->file, loader->marker->name.text, text);
}

void level_blame(const struct level_loader *loader, enum level_lump lump, uint32_t index) {
    if (loader->error)
        wad_error_set(loader->error, loader->marker, "%s %u: %s", kinds[lump].record, index,
                      loader->error->message);
}

void *level_allocate(const struct level_loader *loader, size_t count, size_t record_bytes) {
    void *records = calloc(count + 1, record_bytes);
    if (!records)
        wad_error_set(loader->error, loader->marker, "out of memory");
    return records;
}
