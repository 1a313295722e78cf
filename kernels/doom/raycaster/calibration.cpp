// The raycaster, moving its data as Quadric describes for its demo, so that the profile of this
// kernel can be set beside the published one (docs/reference/machine.md). It has the arguments of
// raycaster.cpp and draws the same frames, on one core. The code is not Quadric's.
//
// All input arrives before any work starts. Each group of N columns takes 32 steps of its rays and
// gathers those cells in one batch. Each tile gathers a floor texel, a wall texel and its count of
// sprites, and then every field of each sprite. One transfer sends the frame out.
#include "pixels.hpp"

namespace {

constexpr int DDA_STEPS = 32; // enough to cross the map in one round

EPU_BUFFER uint16_t pixels[RAYCASTER_MAX_HEIGHT * RAYCASTER_MAX_WIDTH];

struct Pixel {
    uint8_t texel;
    int light;
};

EPU_INLINE Pixel gather_surface(Sample flat, Sample wall, bool is_on_wall) {
    uint8_t flat_texel = *flat.texel, wall_texel = *(is_on_wall ? wall.texel : world.walls[0][0]);
    return is_on_wall ? Pixel{wall_texel, wall.light} : Pixel{flat_texel, flat.light};
}

// Each PE looks up its own block, so these are gathers even where a tile is one block.
EPU_INLINE void paint_sprites(const View &view, int x, int y, Length wall_depth, Pixel &pixel) {
    int block = lesser(y, view.height - 1) / BLOCK * (view.width / BLOCK) + x / BLOCK;
    int count = lesser(block_counts[block], BLOCK_SPRITES);
    for (int i = 0; pe_any(i < count); i++) {
        raycaster_sprite sprite = block_sprites[block][i];
        bool is_inside = i < count && covers(sprite, x, y, wall_depth);
        if (!pe_any(is_inside))
            continue;
        uint8_t texel = is_inside ? sprite_texel(sprite, x, y) : RAYCASTER_TRANSPARENT;
        if (texel != RAYCASTER_TRANSPARENT)
            pixel = {texel, sprite.light};
    }
}

EPU_INLINE void draw_tiles(const View &view, const Tables &tables, int x, const Column &column,
                           const Row rows[]) {
    WallRow wall(view, column);
    for (int tile = 0; tile < view.tiles(); tile++, wall.v += wall.step) {
        int y = tile * pe_side() + pe_row();
        Pixel pixel = gather_surface(sample_flat(view, tables, column, rows[tile]),
                                     wall.sample(column), wall.is_on_wall());
        paint_sprites(view, x, y, column.depth, pixel);
        if (y < view.height)
            pixels[y * view.width + x] = tables.shade(pixel.texel, uint32_t(pixel.light));
    }
}

} // namespace

EPU_KERNEL void raycaster(int BLOCK_ROWS, int BLOCK_COLUMNS, int SLOTS, int H, int W,
                          EPU_IN(int32_t, camera, [8]),
                          EPU_IN(int32_t, counts, [BLOCK_ROWS][BLOCK_COLUMNS]),
                          EPU_IN(int32_t, records, [SLOTS][12]), EPU_IN(int32_t, map, [16][16]),
                          EPU_IN(uint8_t, walls, [1024][512]), EPU_IN(uint8_t, flats, [384][256]),
                          EPU_IN(uint8_t, sprites, [576][256]), EPU_OUT(uint16_t, frame, [H][W]),
                          EPU_PARAM(int, resident, 0)) {
    check_shapes(W, H, BLOCK_COLUMNS, BLOCK_ROWS, SLOTS);
    if (core_index() != 0)
        return;

    region_begin("load");
    if (!resident) {
        dma_in(world.map, map, sizeof world.map);
        dma_in(world.walls, walls, sizeof world.walls);
        dma_in(world.flats, flats, sizeof world.flats);
        dma_in(&world.sprites, sprites, sizeof world.sprites);
    }
    dma_in(&camera_copy, camera, sizeof camera_copy);
    dma_in(block_counts, counts, BLOCK_ROWS * BLOCK_COLUMNS * sizeof *block_counts);
    dma_in(block_sprites, records, SLOTS * sizeof(raycaster_sprite));
    dma_wait();
    const View view(W, H);
    Tables tables;
    tables.load();
    region_end("load");

    region_begin("rows");
    Row rows[MAX_TILES];
    measure_rows(view, rows);
    region_end("rows");

    for (int left = 0; left < W; left += pe_side()) {
        region_begin("columns");
        int x = left + pe_col();
        Column column = cast_column(view, tables, x, DDA_STEPS);
        region_end("columns");

        region_begin("tiles");
        draw_tiles(view, tables, x, column, rows);
        region_end("tiles");
    }

    region_begin("output");
    dma_out(frame, pixels, H * W * sizeof *pixels);
    dma_wait();
    region_end("output");
}
