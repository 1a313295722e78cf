// Loads a level: its tables, its geometry, its sky and its things, in that order.
#include "kernels/doom/level/data.h"

#include <stdlib.h>
#include <string.h>

// Each episode has a sky, and MAP01 to MAP32 are three episodes in that respect.
static const char *sky_name(const char *map) {
    static const char *const skies[] = {"SKY1", "SKY2", "SKY3", "SKY4"};
    if (map[0] == 'E' && map[1] >= '1' && map[1] <= '4' && map[2] == 'M')
        return skies[map[1] - '1'];
    long number = strncmp(map, "MAP", 3) ? 0 : strtol(map + 3, NULL, 10);
    return skies[(number > 11) + (number > 20)];
}

static bool load_sky(const struct level_loader *loader) {
    struct level *level = loader->level;
    for (uint32_t i = 0; i < level->sector_count; i++) {
        if (!level->sectors[i].sky_floor && !level->sectors[i].sky_ceiling)
            continue;
        if (level_add_texture(loader->artist, sky_name(level->name.text), false, &level->sky,
                              loader->error))
            return true;
        level_blame(loader, LEVEL_SECTORS, i);
        return false;
    }
    return true;
}

static bool load(struct level_loader *loader, const char *map,
                 const struct level_options *options) {
    const struct wad *wad = loader->wad;
    struct level *level = loader->level;
    if (!level_find_lumps(loader, map))
        return false;
    const uint8_t *palette = wad_palette(wad, loader->error);
    const uint8_t *colormap = palette ? wad_colormap(wad, loader->error) : NULL;
    if (!colormap)
        return false;
    level->name = loader->marker->name;
    level->width = options->width;
    level->height = options->height;
    memcpy(level->palette, palette, sizeof level->palette);
    memcpy(level->tables.colormap, colormap, sizeof level->tables.colormap);
    level_fill_tables(&level->tables, level->width, level->height);
    loader->artist = level_artist_new(wad, level, loader->error);
    return loader->artist && level_load_geometry(loader, options->open_doors) && load_sky(loader) &&
           level_load_things(loader, options->things);
}

struct level *level_load(const struct wad *wad, const char *map,
                         const struct level_options *options, epu_error *error) {
    if (options->width < 32 || options->width > LEVEL_MAX_WIDTH || options->width % 32 ||
        options->height < 2 || options->height > LEVEL_MAX_HEIGHT || options->height % 2) {
        epu_error_set(error,
                      "cannot draw a level at %dx%d: the width must be a multiple of 32 up to %d, "
                      "and the height a multiple of 2 up to %d",
                      options->width, options->height, LEVEL_MAX_WIDTH, LEVEL_MAX_HEIGHT);
        return NULL;
    }
    struct level_loader loader = {
        .wad = wad, .level = calloc(1, sizeof *loader.level), .error = error};
    bool ok = loader.level ? load(&loader, map, options) : epu_fail(error, "out of memory");
    level_artist_free(loader.artist);
    if (ok)
        return loader.level;
    level_free(loader.level);
    return NULL;
}

void level_free(struct level *level) {
    if (!level)
        return;
    free(level->nodes);
    free(level->leaves);
    free(level->segs);
    free(level->sectors);
    free(level->surfaces);
    free(level->textures);
    free(level->things);
    free(level->edges);
    free(level->art);
    free(level->flats);
    free(level);
}

const uint8_t *level_palette(const struct level *level) {
    return level->palette;
}

struct level_camera level_start(const struct level *level) {
    return level->start;
}

static enum level_line_kind kind_of(const struct level *level, const struct level_edge *edge) {
    if (edge->back == LEVEL_NO_SECTOR)
        return LEVEL_WALL;
    const struct level_sector *front = &level->sectors[edge->front];
    const struct level_sector *back = &level->sectors[edge->back];
    if (front->floor != back->floor)
        return LEVEL_FLOOR_STEP;
    return front->ceiling != back->ceiling ? LEVEL_CEILING_STEP : LEVEL_OPEN;
}

bool level_line_at(const struct level *level, size_t index, struct level_line *line) {
    if (index >= level->edge_count)
        return false;
    const struct level_edge *edge = &level->edges[index];
    *line = (struct level_line){edge->from.x, edge->from.y, edge->to.x, edge->to.y,
                                kind_of(level, edge)};
    return true;
}
