// What a loaded level holds, and the steps that load it.
#ifndef KERNELS_DOOM_LEVEL_DATA_H
#define KERNELS_DOOM_LEVEL_DATA_H

#include "kernels/doom/level/records.h"

// A line of the map, for walking and the minimap.
struct level_edge {
    struct level_point from, to;
    uint16_t front, back; // sectors
    uint16_t special, tag;
    bool blocks, has_ends;
};

struct level {
    struct wad_name name;
    int width, height;
    struct level_camera start;
    uint8_t palette[WAD_COLORS * 3];
    struct level_tables tables;

    struct level_node *nodes;
    struct level_leaf *leaves;
    struct level_seg *segs;
    struct level_sector *sectors;
    struct level_surface *surfaces;
    struct level_texture *textures;
    struct level_thing *things; // by sector
    struct level_edge *edges;
    uint32_t node_count, leaf_count, seg_count, sector_count, surface_count, texture_count,
        thing_count, edge_count;
    uint16_t root; // as a node's child
    uint16_t sky;  // a texture

    uint8_t *art; // columns of textures and sprites, and the lists of them
    uint8_t *flats;
    uint32_t art_bytes, flat_count;
};

void level_fill_tables(struct level_tables *tables, int width, int height);
struct level_divider level_divider_from(struct level_point origin, int dx, int dy);
struct level_sector *level_sector_at(const struct level *level, int32_t x, int32_t y);
struct level_camera level_stand(const struct level *level, int32_t x, int32_t y, uint32_t angle);

// ---- Art, which is copied into the level as the map asks for it

struct level_artist;

struct level_artist *level_artist_new(const struct wad *wad, struct level *level, epu_error *error);
void level_artist_free(struct level_artist *artist);
bool level_add_texture(struct level_artist *artist, const char *name, bool see_through,
                       uint16_t *texture, epu_error *error);
bool level_add_flat(struct level_artist *artist, const char *name, uint16_t *flat,
                    epu_error *error);
// Makes a thing that has only a picture, standing at height 0. `frame` is like "BAR1A". If the
// picture is missing or damaged, there is a warning and the width is 0.
bool level_add_sprite(struct level_artist *artist, const char *frame, struct level_thing *thing,
                      epu_error *error);

// ---- The map's lumps

enum level_lump {
    LEVEL_THINGS,
    LEVEL_LINEDEFS,
    LEVEL_SIDEDEFS,
    LEVEL_VERTEXES,
    LEVEL_SEGS,
    LEVEL_SSECTORS,
    LEVEL_NODES,
    LEVEL_SECTORS,
    LEVEL_LUMPS
};

struct level_loader {
    const struct wad *wad;
    struct level *level;
    struct level_artist *artist;
    epu_error *error;
    const struct wad_lump *marker, *lumps[LEVEL_LUMPS];
    uint32_t counts[LEVEL_LUMPS];
};

bool level_find_lumps(struct level_loader *loader, const char *map);
const uint8_t *level_record(const struct level_loader *loader, enum level_lump lump,
                            uint32_t index);
struct level_point level_point_at(const uint8_t *bytes);
// Whether the lump `to` has the record `target`, to which record `index` of `from` refers. If it
// has not, there is a warning that ends in `remedy`.
bool level_has_record(const struct level_loader *loader, enum level_lump from, uint32_t index,
                      enum level_lump to, uint32_t target, const char *remedy);
// A warning about the map.
void level_warn(const struct level_loader *loader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Puts the file, the map and the record before the message in the loader's error.
void level_blame(const struct level_loader *loader, enum level_lump lump, uint32_t index);
// Zeroed records and a spare one, or NULL and an error.
void *level_allocate(const struct level_loader *loader, size_t count, size_t record_bytes);

bool level_load_geometry(struct level_loader *loader, bool open_doors);
bool level_load_tree(const struct level_loader *loader);
// Reads a leaf's segs, and finds its sector.
bool level_read_segs(const struct level_loader *loader, struct level_leaf *leaf);
// Raises the ceiling of every closed door.
bool level_open_doors(const struct level_loader *loader);
bool level_load_things(struct level_loader *loader, bool with_pictures);

#endif
