// Reads a map's sectors, lines and segs. Every index is checked here or in tree.c, and a bad one is
// replaced or its record left out, so the renderers check nothing.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"

#include <stdlib.h>

enum { NO_SIDE = 0xffff, LINE_BLOCKS = 1, LINE_TWO_SIDED = 4 };

// Offsets in the WAD's records.
enum { LINE_FLAGS = 4, LINE_SPECIAL = 6, LINE_TAG = 8, LINE_SIDES = 10 };
enum { SIDE_Y_OFFSET = 2, SIDE_UPPER = 4, SIDE_LOWER = 12, SIDE_MIDDLE = 20, SIDE_SECTOR = 28 };
enum { SEG_ANGLE = 4, SEG_LINE = 6, SEG_SIDE = 8, SEG_OFFSET = 10 };
enum { SECTOR_CEILING = 2, SECTOR_FLATS = 4, SECTOR_LIGHT = 20, SECTOR_TAG = 24 };

// Linedefs and segs both start with their two vertices. Changes nothing unless both exist.
static bool read_ends(const struct level_loader *loader, enum level_lump lump, uint32_t index,
                      const char *remedy, struct level_point *from, struct level_point *to) {
    const uint8_t *record = level_record(loader, lump, index);
    uint32_t first = wad_u16(record), second = wad_u16(record + 2);
    if (!level_has_record(loader, lump, index, LEVEL_VERTEXES, first, remedy) ||
        !level_has_record(loader, lump, index, LEVEL_VERTEXES, second, remedy))
        return false;
    *from = level_point_at(level_record(loader, LEVEL_VERTEXES, first));
    *to = level_point_at(level_record(loader, LEVEL_VERTEXES, second));
    return true;
}

static void read_sector(const struct level_loader *loader, uint32_t index) {
    const uint8_t *record = level_record(loader, LEVEL_SECTORS, index);
    loader->level->sectors[index] =
        (struct level_sector){.floor = wad_i16(record),
                              .ceiling = wad_i16(record + SECTOR_CEILING),
                              .light = wad_i16(record + SECTOR_LIGHT),
                              .tag = wad_u16(record + SECTOR_TAG)};
}

// ---- Lines

// As in source ports, sidedef 0 stands in for a missing front, and sector 0 for a missing sector.
static uint32_t side_number(const struct level_loader *loader, uint32_t line, bool is_back) {
    uint32_t number =
        wad_u16(level_record(loader, LEVEL_LINEDEFS, line) + LINE_SIDES + 2 * is_back);
    if (number == NO_SIDE && !is_back)
        level_warn(loader, "linedef %u has no front side; sidedef 0 stands in", line);
    else if (number != NO_SIDE &&
             level_has_record(loader, LEVEL_LINEDEFS, line, LEVEL_SIDEDEFS, number,
                              is_back ? "the line has one side" : "sidedef 0 stands in"))
        return number;
    return is_back ? NO_SIDE : 0;
}

static uint16_t side_sector(const struct level_loader *loader, uint32_t side) {
    if (side == NO_SIDE)
        return LEVEL_NO_SECTOR;
    uint16_t sector = wad_u16(level_record(loader, LEVEL_SIDEDEFS, side) + SIDE_SECTOR);
    bool exists =
        level_has_record(loader, LEVEL_SIDEDEFS, side, LEVEL_SECTORS, sector, "sector 0 stands in");
    return exists ? sector : 0;
}

static void read_edge(const struct level_loader *loader, uint32_t index) {
    const uint8_t *record = level_record(loader, LEVEL_LINEDEFS, index);
    struct level_edge *edge = &loader->level->edges[index];
    edge->blocks = wad_u16(record + LINE_FLAGS) & LINE_BLOCKS;
    edge->special = wad_u16(record + LINE_SPECIAL);
    edge->tag = wad_u16(record + LINE_TAG);
    edge->front = side_sector(loader, side_number(loader, index, false));
    edge->back = side_sector(loader, side_number(loader, index, true));
    edge->has_ends = read_ends(loader, LEVEL_LINEDEFS, index, "it does not block the way",
                               &edge->from, &edge->to);
}

// Once the segs have been read, nothing goes by a line's number.
static void drop_edges_without_ends(struct level *level) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < level->edge_count; i++)
        if (level->edges[i].has_ends)
            level->edges[kept++] = level->edges[i];
    level->edge_count = kept;
}

// ---- Surfaces: sorting the floors and ceilings brings the equal ones together.

struct surface_use {
    uint64_t key;
    struct level_surface surface;
    uint16_t *number;
};

static int compare_uses(const void *left, const void *right) {
    const struct surface_use *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static bool read_surface(const struct level_loader *loader, uint32_t index, bool is_ceiling,
                         struct surface_use *use) {
    struct level_sector *sector = &loader->level->sectors[index];
    const uint8_t *record = level_record(loader, LEVEL_SECTORS, index);
    struct wad_name name = wad_name_from(record + SECTOR_FLATS + is_ceiling * WAD_NAME_BYTES);
    uint16_t flat;
    if (!level_add_flat(loader->artist, name.text, &flat, loader->error)) {
        level_blame(loader, LEVEL_SECTORS, index);
        return false;
    }
    *(is_ceiling ? &sector->sky_ceiling : &sector->sky_floor) = flat == LEVEL_SKY;
    use->surface.height = (int16_t)(is_ceiling ? sector->ceiling : sector->floor);
    use->surface.look = (uint16_t)(flat * 16 + clamp(sector->light >> 4, 0, 15));
    use->key = (uint64_t)flat << 32 | (uint32_t)(uint16_t)sector->light << 16 |
               (uint16_t)use->surface.height;
    use->number = is_ceiling ? &sector->ceiling_surface : &sector->floor_surface;
    return true;
}

static bool number_surfaces(const struct level_loader *loader) {
    struct level *level = loader->level;
    uint32_t count = 2 * level->sector_count;
    struct surface_use *uses = level_allocate(loader, count, sizeof *uses);
    bool ok = uses != NULL;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = read_surface(loader, i / 2, i % 2, &uses[i]);
    if (ok)
        qsort(uses, count, sizeof *uses, compare_uses);
    for (uint32_t i = 0; ok && i < count; i++) {
        if (i == 0 || uses[i].key != uses[i - 1].key)
            level->surfaces[level->surface_count++] = uses[i].surface;
        *uses[i].number = (uint16_t)(level->surface_count - 1);
    }
    free(uses);
    return ok;
}

// ---- Segs

static bool read_texture(const struct level_loader *loader, const uint8_t *field, bool see_through,
                         uint16_t *texture) {
    struct wad_name name = wad_name_from(field);
    return name.text[0] == '-' || !name.text[0] ||
           level_add_texture(loader->artist, name.text, see_through, texture, loader->error);
}

// Upper and lower textures are left out where the heights hide them, to save OCM.
static bool read_textures(const struct level_loader *loader, const uint8_t *side,
                          const struct level_sector *front, struct level_seg *seg) {
    if (seg->back == LEVEL_NO_SECTOR)
        return read_texture(loader, side + SIDE_MIDDLE, false, &seg->middle);
    const struct level_sector *back = &loader->level->sectors[seg->back];
    return read_texture(loader, side + SIDE_MIDDLE, true, &seg->middle) &&
           (back->ceiling >= front->ceiling ||
            read_texture(loader, side + SIDE_UPPER, false, &seg->upper)) &&
           (back->floor <= front->floor ||
            read_texture(loader, side + SIDE_LOWER, false, &seg->lower));
}

static bool runs_against(const struct level_seg *seg, const struct level_edge *edge) {
    return (int64_t)(seg->to.x - seg->from.x) * (edge->to.x - edge->from.x) +
               (int64_t)(seg->to.y - seg->from.y) * (edge->to.y - edge->from.y) <
           0;
}

// Finds a seg's ends and its side of its line. False if it has to be left out.
static bool place_seg(const struct level_loader *loader, uint32_t index, struct level_seg *seg,
                      bool *is_back) {
    const uint8_t *record = level_record(loader, LEVEL_SEGS, index);
    uint32_t line = wad_u16(record + SEG_LINE), side = wad_u16(record + SEG_SIDE);
    if (!level_has_record(loader, LEVEL_SEGS, index, LEVEL_LINEDEFS, line, "it is left out"))
        return false;
    const struct level_edge *edge = &loader->level->edges[line];
    seg->from = side == 1 ? edge->to : edge->from;
    seg->to = side == 1 ? edge->from : edge->to;
    read_ends(loader, LEVEL_SEGS, index, "its line's ends stand in", &seg->from, &seg->to);
    *is_back = side == 1;
    if (side > 1 || (*is_back && edge->back == LEVEL_NO_SECTOR)) {
        *is_back = runs_against(seg, edge);
        level_warn(loader, "seg %u lies on side %u of linedef %u, which has no such side; %s",
                   index, side, line, "its direction decides");
    }
    return !*is_back || edge->back != LEVEL_NO_SECTOR;
}

// Returns the number of the seg's sidedef, or NO_SIDE if the seg is left out. It then has no
// length.
static uint32_t read_seg(const struct level_loader *loader, uint32_t index) {
    struct level_seg seg = {0};
    bool is_back;
    if (!place_seg(loader, index, &seg, &is_back))
        return NO_SIDE;
    const uint8_t *record = level_record(loader, LEVEL_SEGS, index);
    uint32_t line = wad_u16(record + SEG_LINE), side = side_number(loader, line, is_back);
    const struct level_edge *edge = &loader->level->edges[line];
    const uint8_t *sidedef = level_record(loader, LEVEL_SIDEDEFS, side);
    seg.angle = wad_u16(record + SEG_ANGLE);
    seg.x_offset = (int16_t)(wad_i16(record + SEG_OFFSET) + wad_i16(sidedef));
    seg.y_offset = wad_i16(sidedef + SIDE_Y_OFFSET);
    seg.flags = wad_u16(level_record(loader, LEVEL_LINEDEFS, line) + LINE_FLAGS);
    seg.front = is_back ? edge->back : edge->front;
    seg.back = !(seg.flags & LINE_TWO_SIDED) ? LEVEL_NO_SECTOR : is_back ? edge->front : edge->back;
    seg.contrast = (int16_t)(seg.from.y == seg.to.y ? -1 : seg.from.x == seg.to.x);
    loader->level->segs[index] = seg;
    return side;
}

// The leaf's sector is that of the first seg that is kept.
bool level_read_segs(const struct level_loader *loader, struct level_leaf *leaf) {
    struct level *level = loader->level;
    bool has_sector = false;
    for (uint32_t i = leaf->first_seg; i < (uint32_t)leaf->first_seg + leaf->seg_count; i++) {
        uint32_t side = read_seg(loader, i);
        if (side == NO_SIDE)
            continue;
        if (!has_sector)
            leaf->sector = level->segs[i].front;
        has_sector = true;
        if (!read_textures(loader, level_record(loader, LEVEL_SIDEDEFS, side),
                           &level->sectors[leaf->sector], &level->segs[i])) {
            level_blame(loader, LEVEL_SIDEDEFS, side);
            return false;
        }
    }
    return true;
}

// ---- The whole

static bool allocate_records(const struct level_loader *loader) {
    struct level *level = loader->level;
    level->sector_count = loader->counts[LEVEL_SECTORS];
    level->edge_count = loader->counts[LEVEL_LINEDEFS];
    level->seg_count = loader->counts[LEVEL_SEGS];
    level->leaf_count = loader->counts[LEVEL_SSECTORS];
    level->node_count = loader->counts[LEVEL_NODES];
    level->sectors = level_allocate(loader, level->sector_count, sizeof *level->sectors);
    level->surfaces = level_allocate(loader, 2 * level->sector_count, sizeof *level->surfaces);
    level->edges = level_allocate(loader, level->edge_count, sizeof *level->edges);
    level->segs = level_allocate(loader, level->seg_count, sizeof *level->segs);
    level->leaves = level_allocate(loader, level->leaf_count, sizeof *level->leaves);
    level->nodes = level_allocate(loader, level->node_count, sizeof *level->nodes);
    return level->sectors && level->surfaces && level->edges && level->segs && level->leaves &&
           level->nodes;
}

bool level_load_geometry(struct level_loader *loader, bool open_doors) {
    if (!allocate_records(loader))
        return false;
    for (uint32_t i = 0; i < loader->level->sector_count; i++)
        read_sector(loader, i);
    for (uint32_t i = 0; i < loader->level->edge_count; i++)
        read_edge(loader, i);
    if ((open_doors && !level_open_doors(loader)) || !number_surfaces(loader) ||
        !level_load_tree(loader))
        return false;
    drop_edges_without_ends(loader->level);
    return true;
}
