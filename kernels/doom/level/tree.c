// Reads a map's nodes and subsectors, from the root down. What is kept is a tree in which no two
// leaves share a seg, so the renderers check nothing and always finish.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"

#include <stdlib.h>

// Offsets in the WAD's records.
enum { NODE_DX = 4, NODE_DY = 6, NODE_BOXES = 8, NODE_CHILDREN = 24 };
enum { LEAF_FIRST_SEG = 2 };

struct descent {
    const struct level_loader *loader;
    bool is_reached[UINT16_MAX + 1]; // by a child's number
    bool is_seg_taken[UINT16_MAX + 1];
    uint16_t nodes[LEVEL_LEAF]; // in the order in which they were reached
    uint32_t node_count;
};

// The game decides a point's side of a line along an axis without rounding, and has its own rule
// for points on such a line. A long direction and the bias give the same answers from one formula.
struct level_divider level_divider_from(struct level_point origin, int dx, int dy) {
    if (dx == 0)
        return (struct level_divider){origin, 0, fx((dy > 0) - (dy < 0)), dy <= 0};
    if (dy == 0)
        return (struct level_divider){origin, fx(dx > 0 ? 1 : -1), 0, dx > 0};
    return (struct level_divider){origin, dx, dy, 0};
}

// The kernel needs a seg in every leaf. The spare one after the map's own has no length.
static struct level_leaf empty_leaf(const struct level_loader *loader) {
    loader->level->seg_count = loader->counts[LEVEL_SEGS] + 1;
    return (struct level_leaf){.first_seg = (uint16_t)loader->counts[LEVEL_SEGS], .seg_count = 1};
}

// Points a child at the spare leaf after the map's own.
static bool cut_off(const struct level_loader *loader, uint16_t *child) {
    uint32_t spare = loader->counts[LEVEL_SSECTORS];
    if (spare == LEVEL_LEAF)
        return wad_fail(loader->error, loader->marker,
                        "the nodes are damaged; run a node builder on the map");
    loader->level->leaves[spare] = empty_leaf(loader);
    loader->level->leaf_count = spare + 1;
    *child = (uint16_t)(LEVEL_LEAF + spare);
    return true;
}

static bool reach_leaf(struct descent *descent, uint32_t parent, uint16_t *child) {
    const struct level_loader *loader = descent->loader;
    uint32_t leaf = *child % LEVEL_LEAF;
    if (!level_has_record(loader, LEVEL_NODES, parent, LEVEL_SSECTORS, leaf, "it is left out"))
        return cut_off(loader, child);
    if (descent->is_reached[*child]) {
        level_warn(loader, "node %u leads to subsector %u a second time; it is drawn once", parent,
                   leaf);
        return cut_off(loader, child);
    }
    descent->is_reached[*child] = true;
    return true;
}

static bool reach_node(struct descent *descent, uint32_t parent, uint16_t child) {
    const struct level_loader *loader = descent->loader;
    if (child >= loader->counts[LEVEL_NODES])
        return wad_fail(loader->error, loader->marker,
                        "node %u refers to node %u, but NODES has %u", parent, child,
                        loader->counts[LEVEL_NODES]);
    if (descent->is_reached[child])
        return wad_fail(loader->error, loader->marker,
                        "the nodes are not a tree: node %u leads to node %u, which is reached "
                        "another way too",
                        parent, child);
    descent->is_reached[child] = true;
    descent->nodes[descent->node_count++] = child;
    return true;
}

static bool read_node(struct descent *descent, uint32_t index) {
    const uint8_t *record = level_record(descent->loader, LEVEL_NODES, index);
    struct level_node *node = &descent->loader->level->nodes[index];
    node->divider = level_divider_from(level_point_at(record), wad_i16(record + NODE_DX),
                                       wad_i16(record + NODE_DY));
    for (int side = 0; side < 2; side++) {
        const uint8_t *box = record + NODE_BOXES + 8 * side;
        node->boxes[side] =
            (struct level_box){wad_i16(box), wad_i16(box + 2), wad_i16(box + 4), wad_i16(box + 6)};
        uint16_t *child = &node->children[side];
        *child = wad_u16(record + NODE_CHILDREN + 2 * side);
        if (*child & LEVEL_LEAF ? !reach_leaf(descent, index, child)
                                : !reach_node(descent, index, *child))
            return false;
    }
    return true;
}

static bool read_nodes(struct descent *descent) {
    const struct level_loader *loader = descent->loader;
    struct level *level = loader->level;
    if (!level->node_count) {
        level->root = LEVEL_LEAF;
        descent->is_reached[LEVEL_LEAF] = true;
        return level->leaf_count == 1 || wad_fail(loader->error, loader->marker,
                                                  "the map has no NODES; run a node builder on it");
    }
    level->root = (uint16_t)(level->node_count - 1);
    bool ok = reach_node(descent, level->root, level->root);
    for (uint32_t i = 0; ok && i < descent->node_count; i++)
        ok = read_node(descent, descent->nodes[i]);
    if (ok && descent->node_count < level->node_count)
        level_warn(loader, "the root leads to only %u of the %u nodes; the rest are left out",
                   descent->node_count, level->node_count);
    return ok;
}

// Returns how many of the segs that a leaf claims it can have.
static uint16_t take_segs(struct descent *descent, uint32_t leaf, uint32_t first, uint16_t count) {
    const struct level_loader *loader = descent->loader;
    const char *remedy = "the subsector ends there";
    if (!count)
        level_warn(loader, "subsector %u has no segs; it is left out", leaf);
    for (uint16_t i = 0; i < count; i++) {
        if (!level_has_record(loader, LEVEL_SSECTORS, leaf, LEVEL_SEGS, first + i, remedy))
            return i;
        if (descent->is_seg_taken[first + i]) {
            level_warn(loader, "subsector %u shares seg %u; %s", leaf, first + i, remedy);
            return i;
        }
        descent->is_seg_taken[first + i] = true;
    }
    return count;
}

static bool read_leaf(struct descent *descent, uint32_t index) {
    const struct level_loader *loader = descent->loader;
    if (!descent->is_reached[LEVEL_LEAF + index]) {
        level_warn(loader, "no node leads to subsector %u; it is left out", index);
        return true;
    }
    const uint8_t *record = level_record(loader, LEVEL_SSECTORS, index);
    struct level_leaf *leaf = &loader->level->leaves[index];
    leaf->first_seg = wad_u16(record + LEAF_FIRST_SEG);
    leaf->seg_count = take_segs(descent, index, leaf->first_seg, wad_u16(record));
    if (leaf->seg_count)
        return level_read_segs(loader, leaf);
    *leaf = empty_leaf(loader);
    return true;
}

bool level_load_tree(const struct level_loader *loader) {
    struct descent *descent = level_allocate(loader, 0, sizeof *descent);
    if (!descent)
        return false;
    descent->loader = loader;
    bool ok = read_nodes(descent);
    for (uint32_t i = 0; ok && i < loader->counts[LEVEL_SSECTORS]; i++)
        ok = read_leaf(descent, i);
    free(descent);
    return ok;
}
