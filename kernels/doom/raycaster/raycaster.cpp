// raycaster.s in C++, with the same arguments and frames. pixels.hpp has the arithmetic, and this
// file the order of the work.
//
// The screen is cut into strips N pixels wide, and a strip into tiles of N x N, one pixel to a PE.
// Each core draws a run of strips. Three passes go down each: the first gathers the texels of walls
// and flats, the second paints sprites over them, and the third turns texels into colours. Sprites'
// records arrive, and finished strips leave, while other strips are drawn.
#include "pixels.hpp"

namespace {

constexpr int DDA_STEPS = 8;
constexpr int MAX_BATCHES = RAYCASTER_MAX_WIDTH / (LEAST_SIDE * LEAST_SIDE); // of rays
constexpr int MAX_STRIP_PIXELS = GREATEST_SIDE * (RAYCASTER_MAX_HEIGHT + GREATEST_SIDE);

EPU_BUFFER uint16_t strip_pixels[2][MAX_STRIP_PIXELS]; // one leaves while the other is drawn

// A PE's pixels of one strip, one in each tile. Each array has a bank of LRM to itself, so that
// storing a light does not wait for the texels that are on their way.
struct Strip {
    alignas(256) uint8_t texels[MAX_TILES];
    alignas(256) int lights[MAX_TILES];
};

// A strip has only N columns, so N strips are cast at once, one by each row of PEs.
EPU_INLINE void cast_columns(const View &view, const Tables &tables, epu_share strips,
                             Column batches[]) {
    for (int batch = 0; batch * pe_side() < strips.count; batch++) {
        int x = strips.first * pe_side() + batch * pe_count() + pe_index();
        batches[batch] = cast_column(view, tables, x, DDA_STEPS);
    }
}

// Copies the columns of a core's strip from the row of PEs that cast them to all the other rows.
EPU_INLINE Column spread_column(const Column batches[], int index) {
    const Column &cast = batches[index / pe_side()];
    int row = index % pe_side();
    return {col_spread(cast.ray_x, row), col_spread(cast.ray_y, row),
            Length::from_raw(col_spread(cast.depth.raw, row)), col_spread(cast.texels, row),
            col_spread(cast.light, row)};
}

// A gather takes as long however few PEs are on, so each pixel chooses its address first.
EPU_INLINE void gather_surfaces(const View &view, const Tables &tables, const Column &column,
                                const Row rows[], Strip &strip) {
    WallRow wall(view, column);
    for (int tile = 0; tile < view.tiles(); tile++, wall.v += wall.step) {
        Sample sample = sample_flat(view, tables, column, rows[tile]);
        if (wall.is_on_wall())
            sample = wall.sample(column);
        strip.texels[tile] = *sample.texel;
        strip.lights[tile] = sample.light;
    }
}

// Paints the first `count` sprites of the block that has this corner.
EPU_INLINE void paint_block(const View &view, int left, int top, int count, Length wall_depth,
                            Strip &strip) {
    int tile = top / pe_side();
    int x = left - left % pe_side() + pe_col(), y = tile * pe_side() + pe_row();
    bool in_block = unsigned(x - left) < BLOCK && unsigned(y - top) < BLOCK;
    int block = top / BLOCK * (view.width / BLOCK) + left / BLOCK;
    for (int i = 0; i < count; i++) {
        raycaster_sprite sprite = block_sprites[block][i];
        if (!in_block || !covers(sprite, x, y, wall_depth))
            continue;
        uint8_t texel = sprite_texel(sprite, x, y);
        if (texel != RAYCASTER_TRANSPARENT) {
            strip.texels[tile] = texel;
            strip.lights[tile] = sprite.light;
        }
    }
}

// Most blocks have no sprite. So each PE reads the count of one block of the strip, and the array
// finds those that have any.
EPU_INLINE void paint_sprites(const View &view, int strip_left, Length wall_depth, Strip &strip) {
    int left = strip_left + pe_index() * BLOCK % pe_side();
    int top = pe_index() * BLOCK / pe_side() * BLOCK;
    int count = 0;
    if (top < view.height)
        count = block_counts[top / BLOCK * (view.width / BLOCK) + left / BLOCK];
    count = lesser(count, BLOCK_SPRITES);
    for (int pe; (pe = pe_max(count > 0 ? pe_index() : -1)) >= 0;) {
        paint_block(view, pe_pick(left, pe), pe_pick(top, pe), pe_pick(count, pe), wall_depth,
                    strip);
        if (pe_index() == pe)
            count = 0;
    }
}

EPU_INLINE void shade_strip(const View &view, const Tables &tables, const Strip &strip,
                            uint16_t pixels[]) {
    for (int tile = 0; tile < view.tiles(); tile++)
        pixels[tile * pe_count() + pe_index()] =
            tables.shade(strip.texels[tile], uint32_t(strip.lights[tile]));
}

// Queues the sprites' records, in one transfer for each strip.
EPU_INLINE void fetch_sprites(const int32_t (*records)[12], epu_share strips, int block_rows,
                              int block_columns) {
    int across = pe_side() / BLOCK, pitch = block_columns * sizeof *block_sprites;
    for (int i = 0; i < strips.count; i++) {
        int block = (strips.first + i) * across;
        dma_in_2d(block_sprites[block], records[block * BLOCK_SPRITES],
                  across * sizeof *block_sprites, block_rows, pitch, pitch);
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
    // Input is queued in the order of need, and each phase waits only for its own part.
    region_begin("load");
    check_shapes(W, H, BLOCK_COLUMNS, BLOCK_ROWS, SLOTS);
    epu_share strips = core_share(W / pe_side());
    int after_tables = strips.count + 1;
    dma_in(&camera_copy, camera, sizeof camera_copy);
    if (!resident) {
        const uint8_t *palette = sprites[RAYCASTER_SPRITE_TEXELS / sizeof *sprites];
        dma_in(world.map, map, sizeof world.map);
        dma_in(world.sprites.palette, palette, sizeof world.sprites.palette);
        dma_in(world.flats, flats, sizeof world.flats);
        dma_in(world.walls, walls, sizeof world.walls);
        dma_in(world.sprites.texels, sprites, sizeof world.sprites.texels);
        after_tables += 3;
    }
    dma_in(block_counts, counts, BLOCK_ROWS * BLOCK_COLUMNS * sizeof *block_counts);
    fetch_sprites(records, strips, BLOCK_ROWS, BLOCK_COLUMNS);
    dma_wait_in(after_tables);
    const View view(W, H);
    Tables tables;
    tables.load();
    region_end("load");

    region_begin("column prepass");
    Column batches[MAX_BATCHES];
    cast_columns(view, tables, strips, batches);
    region_end("column prepass");

    region_begin("row prepass");
    Row rows[MAX_TILES];
    measure_rows(view, rows);
    region_end("row prepass");

    region_begin("load");
    dma_wait_in(strips.count); // the atlases and the counts
    region_end("load");

    for (int i = 0; i < strips.count; i++) {
        int left = (strips.first + i) * pe_side();
        Strip strip;

        region_begin("surfaces");
        Column column = spread_column(batches, i);
        gather_surfaces(view, tables, column, rows, strip);
        region_end("surfaces");

        region_begin("sprites");
        dma_wait_in(strips.count - 1 - i); // this strip's records
        paint_sprites(view, left, column.depth, strip);
        region_end("sprites");

        region_begin("shading");
        uint16_t *pixels = strip_pixels[i % 2];
        dma_wait_out(1); // the strip before the last has left this buffer
        shade_strip(view, tables, strip, pixels);
        region_end("shading");

        int row_bytes = pe_side() * sizeof *pixels;
        dma_out_2d(&frame[0][left], pixels, row_bytes, H, W * sizeof *pixels, row_bytes);
    }
    dma_wait();
}
