// What the raycasters in C++ share: the arithmetic from a pixel's column and row to its texel and
// its colour. It rounds as model.c and raycaster.s do, so all draw the same frames.
#ifndef KERNELS_DOOM_RAYCASTER_PIXELS_HPP
#define KERNELS_DOOM_RAYCASTER_PIXELS_HPP

#include "../../dda/cast.h"
#include "layout.h"

#include <epu/kernel.h>

namespace {

using Length = epu::fixed<16>; // in cells
using Slope = epu::fixed<24>;

constexpr int MAP_SIDE = RAYCASTER_MAP_SIDE, MAP_CELLS = MAP_SIDE * MAP_SIDE;
constexpr int WALL_SIDE = RAYCASTER_WALL_SIDE, FLAT_SIDE = RAYCASTER_FLAT_SIDE;
constexpr int BLOCK = RAYCASTER_BLOCK, BLOCK_SPRITES = RAYCASTER_BLOCK_SPRITES;
constexpr int LEAST_SIDE = 8, GREATEST_SIDE = 32;            // of the array
constexpr int MAX_TILES = RAYCASTER_MAX_HEIGHT / LEAST_SIDE; // down the screen

constexpr Length FAR = 256.0; // a wall this far away covers no pixel

// In OCM. The world stays there from one launch to the next.
EPU_BUFFER raycaster_world world;
EPU_BUFFER raycaster_camera camera_copy;
EPU_BUFFER int32_t block_counts[RAYCASTER_MAX_BLOCKS];
EPU_BUFFER raycaster_sprite block_sprites[RAYCASTER_MAX_BLOCKS][BLOCK_SPRITES];

EPU_INLINE int lesser(int a, int b) {
    return a < b ? a : b;
}

EPU_INLINE void check_shapes(int width, int height, int block_columns, int block_rows, int slots) {
    epu_assert(pe_side() >= LEAST_SIDE, "the raycaster needs an array of 8 x 8 to 32 x 32 PEs");
    epu_assert(pe_side() <= GREATEST_SIDE, "the raycaster needs an array of 8 x 8 to 32 x 32 PEs");
    epu_assert(width <= RAYCASTER_MAX_WIDTH, "the frame is more than 320 pixels wide");
    epu_assert(height <= RAYCASTER_MAX_HEIGHT, "the frame is more than 200 pixels high");
    epu_assert(width % GREATEST_SIDE == 0, "the frame's width is not a multiple of 32");
    epu_assert(block_columns * BLOCK == width,
               "`counts` needs a column for every 8 pixels of the frame's width");
    epu_assert(block_rows * BLOCK == height,
               "`counts` needs a row for every 8 pixels of the frame's height");
    epu_assert(slots == block_rows * block_columns * BLOCK_SPRITES,
               "`records` needs four rows for every element of `counts`");
}

// Each PE has its own copy of these, where a look-up takes two cycles and a gather 36.
struct Tables {
    uint32_t palette[RAYCASTER_COLORS];
    uint32_t cells[MAP_CELLS];

    void load() {
        broadcast_load(cells, reinterpret_cast<const uint32_t *>(world.map), MAP_CELLS);
        broadcast_load(palette, world.sprites.palette, RAYCASTER_COLORS);
    }

    raycaster_cell cell(unsigned x, unsigned y) const {
        return __builtin_bit_cast(raycaster_cell, cells[y * MAP_SIDE + x]);
    }

    // A texel's colour times light / 256, rounded to RGB565. Red and blue share one multiply.
    uint16_t shade(uint8_t texel, uint32_t light) const {
        uint32_t color = palette[texel];
        uint32_t red_blue = (color & 0xff00ff) * light + (1 << 26) + (1 << 10);
        uint32_t green = (color & 0x00ff00) * light + (1 << 17);
        return uint16_t((red_blue >> 27) * 2048 + (green >> 18) * 32 + (red_blue >> 11 & 31));
    }
};

// The camera and the screen, which are the same in every PE.
struct View {
    raycaster_camera camera;
    int width, height;
    Slope half_pixel;

    View(int width, int height)
        : camera(camera_copy), width(width), height(height), half_pixel(Slope(1.0) / width) {
    }

    int tiles() const {
        return (height + pe_side() - 1) / pe_side();
    }

    // From the middle of `size` pixels to the middle of one.
    Slope slope(int pixel, int size) const {
        return half_pixel * (2 * pixel + 1 - size);
    }

    // The light that a surface gets from being near, and from the muzzle flash.
    int glow(Length depth) const {
        return (Length::from_raw(400) / (depth + Length(2.0))).raw + camera.flash;
    }

    // It is one cell long in the forward direction, so the t of a hit is its depth.
    dda_ray ray(int x) const {
        Slope across = slope(x, width);
        return {camera.x, camera.y,
                camera.forward_x + (Length::from_raw(camera.right_x) * across).raw,
                camera.forward_y + (Length::from_raw(camera.right_y) * across).raw};
    }
};

// A pixel's texel in one of the atlases, and the light on it.
struct Sample {
    const uint8_t *texel;
    int light;
};

// ---- What depends only on a pixel's column

struct Column {
    int ray_x, ray_y; // with 14 fraction bits
    Length depth;     // of the wall
    int texels;       // where the wall's column starts in the atlas of walls
    int light;
};

// Textures run from left to right as the ray sees them.
EPU_INLINE int wall_texels(const Tables &tables, dda_ray ray, dda_hit hit) {
    Length origin = Length::from_raw(hit.side ? ray.x : ray.y);
    Length along = origin + Length::from_raw(hit.side ? ray.dx : ray.dy) * Length::from_raw(hit.t);
    int u = (along.fraction() * WALL_SIDE).floor();
    if (hit.side ? ray.dy < 0 : ray.dx >= 0)
        u = WALL_SIDE - 1 - u;
    return ((tables.cell(hit.x, hit.y).wall - 1) * WALL_SIDE + u) * WALL_SIDE;
}

// A wall is lit by the cell in front of it, and is dimmer if it faces north or south.
EPU_INLINE int wall_light(const View &view, const Tables &tables, dda_ray ray, dda_hit hit) {
    if (hit.side)
        hit.y += ray.dy < 0 ? 1 : -1;
    else
        hit.x += ray.dx < 0 ? 1 : -1;
    int light = tables.cell(hit.x, hit.y).light + view.glow(Length::from_raw(hit.t));
    light = lesser(light, RAYCASTER_FULL_LIGHT);
    return hit.side ? light * 3 >> 2 : light;
}

EPU_INLINE Column cast_column(const View &view, const Tables &tables, int x, int steps) {
    constexpr int WALL_BITS = 0xff; // of a cell
    dda_map map = {reinterpret_cast<const int32_t *>(world.map), MAP_SIDE, MAP_SIDE, WALL_BITS};
    dda_ray ray = view.ray(x);
    dda_hit hit = dda_cast(map, ray, steps);
    if (hit.side < 0)
        return {ray.dx >> 2, ray.dy >> 2, FAR, 0, 0};
    return {ray.dx >> 2, ray.dy >> 2, Length::from_raw(hit.t), wall_texels(tables, ray, hit),
            wall_light(view, tables, ray, hit)};
}

// The row of the wall's texture that a pixel shows, in 16.16, as it goes down from tile to tile.
struct WallRow {
    uint32_t v, step;

    WallRow(const View &view, const Column &column) {
        uint32_t half_step = uint32_t((column.depth * (view.half_pixel * WALL_SIDE)).raw);
        uint32_t at_eye = uint32_t(RAYCASTER_ONE - view.camera.eye) * WALL_SIDE;
        v = at_eye + uint32_t(2 * pe_row() + 1 - view.height) * half_step;
        step = uint32_t(2 * pe_side()) * half_step;
    }

    bool is_on_wall() const {
        return v < WALL_SIDE * RAYCASTER_ONE;
    }

    Sample sample(const Column &column) const {
        const uint8_t *atlas = reinterpret_cast<const uint8_t *>(world.walls);
        return {atlas + column.texels + (v >> 16), column.light};
    }
};

// ---- What depends only on a pixel's row

struct Row {
    uint32_t depth; // of the floor or ceiling, with 14 fraction bits
    int glow;
    bool is_floor;
};

// The depth is the height from the eye over the row's slope, which gives flats their perspective.
EPU_INLINE void measure_rows(const View &view, Row rows[]) {
    for (int tile = 0; tile < view.tiles(); tile++) {
        Slope slope = view.slope(tile * pe_side() + pe_row(), view.height);
        bool is_floor = slope > Slope(0.0);
        Length eye = Length::from_raw(view.camera.eye);
        Length depth = (is_floor ? eye : Length(1.0) - eye) / abs(slope);
        rows[tile] = {uint32_t(depth.raw) >> 2, view.glow(depth), is_floor};
    }
}

// A place on the floor has 28 fraction bits, so that it wraps round the map.
EPU_INLINE Sample sample_flat(const View &view, const Tables &tables, const Column &column,
                              const Row &row) {
    constexpr uint32_t CELL = 1 << 28, TEXEL = CELL / WALL_SIDE;
    uint32_t x = (uint32_t(view.camera.x) << 12) + row.depth * uint32_t(column.ray_x);
    uint32_t y = (uint32_t(view.camera.y) << 12) + row.depth * uint32_t(column.ray_y);
    raycaster_cell cell = tables.cell(x / CELL, y / CELL);
    int flat = row.is_floor ? cell.floor : cell.ceiling;
    return {&world.flats[flat][y / TEXEL % FLAT_SIDE][x / TEXEL % FLAT_SIDE],
            lesser(cell.light + row.glow, RAYCASTER_FULL_LIGHT)};
}

// ---- Sprites

EPU_INLINE bool covers(const raycaster_sprite &sprite, int x, int y, Length wall_depth) {
    return unsigned(x - sprite.left) < unsigned(sprite.width) &&
           unsigned(y - sprite.top) < unsigned(sprite.height) && sprite.depth <= wall_depth.raw;
}

EPU_INLINE uint8_t sprite_texel(const raycaster_sprite &sprite, int x, int y) {
    int u = (sprite.u + (x - sprite.left) * sprite.u_step) >> 16;
    int v = (sprite.v + (y - sprite.top) * sprite.v_step) >> 16;
    return world.sprites.texels[sprite.texels + v * sprite.pitch + u];
}

} // namespace

#endif
