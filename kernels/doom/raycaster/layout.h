// The raycaster's data, for the host and for the kernels in C++. layout.inc has it for assembly.
//
// The world is a grid of cells, with x to the east and y to the north. A cell is a cube of 128
// texels a side. Lengths are in cells, in 16.16.
#ifndef KERNELS_DOOM_RAYCASTER_LAYOUT_H
#define KERNELS_DOOM_RAYCASTER_LAYOUT_H

#include <stdint.h>

enum {
    RAYCASTER_ONE = 1 << 16,
    RAYCASTER_MAP_SIDE = 16,
    RAYCASTER_WALL_SIDE = 128,
    RAYCASTER_WALLS = 32,
    RAYCASTER_FLAT_SIDE = 64,
    RAYCASTER_FLATS = 24,
    RAYCASTER_COLORS = 256,
    RAYCASTER_SPRITE_TEXELS = 572 * 256, // the atlas's other four rows are the palette
    RAYCASTER_TRANSPARENT = 247,         // in sprites only

    RAYCASTER_MAX_WIDTH = 320,  // a width is a multiple of 32
    RAYCASTER_MAX_HEIGHT = 200, // and a height of RAYCASTER_BLOCK
    RAYCASTER_BLOCK = 8,
    RAYCASTER_MAX_BLOCKS =
        RAYCASTER_MAX_WIDTH / RAYCASTER_BLOCK * (RAYCASTER_MAX_HEIGHT / RAYCASTER_BLOCK),
    RAYCASTER_BLOCK_SPRITES = 4,

    RAYCASTER_FULL_LIGHT = 248, // of 256: the most that cannot round past RGB565's white
};

struct raycaster_cell {
    uint8_t wall; // 0 for open floor, else 1 + the index of its texture
    uint8_t light;
    uint8_t ceiling, floor; // indices of flats
};

// What stays in OCM from one frame to the next. Texels are indices into the palette.
struct raycaster_world {
    struct raycaster_cell map[RAYCASTER_MAP_SIDE][RAYCASTER_MAP_SIDE];        // [y][x]
    uint8_t walls[RAYCASTER_WALLS][RAYCASTER_WALL_SIDE][RAYCASTER_WALL_SIDE]; // [column][row]
    uint8_t flats[RAYCASTER_FLATS][RAYCASTER_FLAT_SIDE][RAYCASTER_FLAT_SIDE]; // [y][x]
    struct raycaster_sprite_atlas {
        uint8_t texels[RAYCASTER_SPRITE_TEXELS];
        uint32_t palette[RAYCASTER_COLORS]; // 0xRRGGBB
    } sprites;
};

struct raycaster_camera {
    int32_t x, y;
    int32_t forward_x, forward_y; // a unit vector
    int32_t right_x, right_y;     // another: the view spans 90 degrees
    int32_t eye;                  // its height, between 0 and 1
    int32_t flash;                // light added everywhere
};

// A picture stretched over a box of the screen.
struct raycaster_sprite {
    int32_t left, top, width, height; // the box, in pixels
    int32_t depth;                    // it shows where the wall is no nearer
    int32_t u, u_step, v, v_step;     // the texel at the box's top left, and per pixel, in 16.16
    int32_t texels, pitch;            // the picture's offset in the atlas, and its width
    int32_t light;
};

#endif
