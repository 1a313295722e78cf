// A PWAD, over an IWAD of the large, plain lumps: its pictures, and its map packed, drawn
// and walked in.
#include "kernels/doom/level/image.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

enum { WIDTH = 32, HEIGHT = 20, HEADER_BYTES = 12, PLAIN_BYTES = WAD_LIGHT_LEVELS * WAD_COLORS };

// All its lumps share one run of zeros.
static void write_base(void) {
    static const struct {
        char name[WAD_NAME_BYTES + 1];
        uint32_t size;
    } lumps[] = {{"PLAYPAL", 768}, {"COLORMAP", PLAIN_BYTES}, {"F_START", 0},
                 {"FLOOR", 4096},  {"F_SKY1", 4096},          {"F_END", 0}};
    uint32_t count = sizeof lumps / sizeof *lumps;
    struct isa_buffer file = {0};
    isa_buffer_append(&file, "IWAD", 4);
    isa_buffer_append(&file, (uint32_t[]){count, HEADER_BYTES + PLAIN_BYTES}, 8);
    isa_buffer_extend(&file, PLAIN_BYTES);
    for (size_t i = 0; i < count; i++) {
        isa_buffer_append(&file, (uint32_t[]){HEADER_BYTES, lumps[i].size}, 8);
        isa_buffer_append(&file, lumps[i].name, WAD_NAME_BYTES);
    }
    fuzz_write("base.wad", file.data, file.size);
    isa_buffer_free(&file);
}

static void read_pictures(const struct wad *wad) {
    struct wad_picture pictures[4] = {0};
    epu_error error = {0};
    fuzz_explained(wad_read_texture(wad, "WALL", &pictures[0], &error), &error);
    fuzz_explained(wad_read_flat(wad, "FLOOR", &pictures[1], &error), &error);
    fuzz_explained(wad_read_sprite(wad, "BAR1A0", &pictures[2], &error), &error);
    fuzz_explained(wad_read_patch(wad, "RAIL", &pictures[3], &error), &error);
    for (size_t i = 0; i < 4; i++)
        wad_picture_free(&pictures[i]);
}

static void pack(const struct level *level) {
    struct level_header header = level_pack(level, NULL);
    uint8_t *image = malloc(level_image_bytes(&header));
    level_pack(level, image);
    free(image);
}

static void explore(const struct level *level) {
    uint8_t pixels[WIDTH * HEIGHT];
    epu_error error = {0};
    struct level_camera camera = level_start(level);
    for (int turn = 0; turn < 3; turn++) {
        fuzz_explained(level_render_model(level, &camera, pixels, &error), &error);
        level_walk(level, &camera, 120, 10);
        camera.angle += level_angle(100);
    }
    struct level_line line;
    for (size_t i = 0; level_line_at(level, i, &line);)
        i++;
}

static void run(const uint8_t *bytes, size_t size) {
    static bool has_base;
    if (!has_base)
        write_base();
    has_base = true;
    epu_error error = {0};
    const char *paths[] = {"base.wad", fuzz_write("fuzz.wad", bytes, size)};
    struct wad_warnings warnings = {0};
    struct wad *wad = wad_open(paths, 2, NULL, &warnings, &error);
    if (!fuzz_explained(wad, &error))
        return;
    read_pictures(wad);
    struct level_options options = {WIDTH, HEIGHT, .things = true, .open_doors = true};
    struct level *level = level_load(wad, "E1M1", &options, &error);
    wad_close(wad);
    if (fuzz_explained(level, &error)) {
        pack(level);
        explore(level);
    }
    level_free(level);
}

const struct fuzz_target fuzz_wad = {"wad", run, fuzz_mutate_in_place};
