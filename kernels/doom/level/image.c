// Puts a level's arrays one after another. Each is a whole number of words.
#include "kernels/doom/level/image.h"

#include <string.h>

// Sizes of the kernel's own records.
enum { WAITING_BYTES = 8, SPRITE_BYTES = 16, PLANE_BITS_BYTES = 4 * LEVEL_MAX_WIDTH };

struct packer {
    uint8_t *image;
    uint32_t size;
};

// Returns their address in OCM. With no `bytes`, it only leaves room.
static uint32_t append(struct packer *packer, const void *bytes, size_t count, size_t each) {
    uint32_t start = packer->size;
    if (packer->image && bytes)
        memcpy(packer->image + start, bytes, count * each);
    packer->size += (uint32_t)(count * each);
    return LEVEL_IMAGE_ADDRESS + start;
}

#define APPEND_ALL(packer, array, count) append(packer, array, count, sizeof *(array))

struct level_header level_pack(const struct level *level, uint8_t *image) {
    struct level_header header = {.node_count = level->node_count,
                                  .seg_count = level->seg_count,
                                  .sector_count = level->sector_count,
                                  .root = level->root,
                                  .sky = level->sky};
    struct packer packer = {image, sizeof header};
    APPEND_ALL(&packer, &level->tables, 1);
    append(&packer, level->flats, level->flat_count, WAD_FLAT_BYTES);
    header.nodes = APPEND_ALL(&packer, level->nodes, level->node_count);
    header.leaves = APPEND_ALL(&packer, level->leaves, level->leaf_count);
    header.segs = APPEND_ALL(&packer, level->segs, level->seg_count);
    header.sectors = APPEND_ALL(&packer, level->sectors, level->sector_count);
    header.surfaces = APPEND_ALL(&packer, level->surfaces, level->surface_count);
    header.textures = APPEND_ALL(&packer, level->textures, level->texture_count);
    header.things = APPEND_ALL(&packer, level->things, level->thing_count);
    header.art = APPEND_ALL(&packer, level->art, level->art_bytes);
    header.waiting = append(&packer, NULL, level->node_count + 1, WAITING_BYTES);
    header.plane_bits = append(&packer, NULL, (level->surface_count + 31) / 32, PLANE_BITS_BYTES);
    header.sprites = append(&packer, NULL, level->thing_count, SPRITE_BYTES);
    header.heap = append(&packer, NULL, 0, 0);
    if (image)
        memcpy(image, &header, sizeof header);
    return header;
}
