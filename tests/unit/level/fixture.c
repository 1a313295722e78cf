#include "tests/unit/level/fixture.h"

#include <stdlib.h>

struct draft *draft_new(const char *magic) {
    static struct draft drafts[4];
    static size_t next;
    struct draft *draft = &drafts[next++ % 4];
    draft->magic = magic;
    draft->count = 0;
    return draft;
}

struct draft_lump *draft_add(struct draft *draft, const char *name) {
    cr_assert(draft->count < DRAFT_LUMPS);
    struct draft_lump *lump = memset(&draft->lumps[draft->count++], 0, sizeof *lump);
    snprintf(lump->name, sizeof lump->name, "%s", name);
    return lump;
}

struct draft_lump *draft_find(struct draft *draft, const char *name) {
    size_t i = 0;
    while (i < draft->count && strcmp(draft->lumps[i].name, name) != 0)
        i++;
    cr_assert(i < draft->count, "the draft has no %s", name);
    return &draft->lumps[i];
}

const char *draft_write(const struct draft *draft, const char *name) {
    static uint8_t file[sizeof *draft];
    struct draft_lump directory = {0};
    uint32_t size = 12;
    for (size_t i = 0; i < draft->count; i++) {
        const struct draft_lump *lump = &draft->lumps[i];
        PUT(&directory, size & 0xffff, size >> 16, lump->size, 0);
        put_name(&directory, lump->name);
        memcpy(file + size, lump->bytes, lump->size);
        size += lump->size;
    }
    memcpy(file, draft->magic, 4);
    memcpy(file + 4, (uint32_t[]){draft->count, size}, 8);
    memcpy(file + size, directory.bytes, directory.size);
    return scratch_write_bytes(name, file, size + directory.size);
}

void put_fill(struct draft_lump *lump, int byte, size_t count) {
    memset(lump->bytes + lump->size, byte, count);
    lump->size += count;
}

void put_name(struct draft_lump *lump, const char *name) {
    put_fill(lump, 0, WAD_NAME_BYTES);
    memcpy(lump->bytes + lump->size - WAD_NAME_BYTES, name, strnlen(name, WAD_NAME_BYTES));
}

void poke(struct draft_lump *lump, size_t offset, int half) {
    lump->bytes[offset] = (uint8_t)half;
    lump->bytes[offset + 1] = (uint8_t)(half >> 8);
}

void put_halves(struct draft_lump *lump, const int *values, size_t count) {
    for (size_t i = 0; i < count; i++, lump->size += 2)
        poke(lump, lump->size, values[i]);
}

void put_patch(struct draft_lump *lump, int width, int first, int length, int color) {
    PUT(lump, width, first + length, width / 2, first + length);
    for (int x = 0; x < width; x++)
        PUT(lump, 8 + 4 * width, 0);
    PUT(lump, first | length << 8);
    put_fill(lump, color, length + 2);
    put_fill(lump, 0xff, 1);
}

static void add_art(struct draft *draft) {
    static const char *const names[] = {"WALL", "STEP", "RAIL"};
    struct draft_lump *palette = draft_add(draft, "PLAYPAL");
    put_fill(palette, 7, 768);
    memcpy(palette->bytes + 3 * MAGENTA, (uint8_t[]){240, 0, 240}, 3);
    struct draft_lump *colormap = draft_add(draft, "COLORMAP");
    for (int i = 0; i < 32 * 256; i++)
        put_fill(colormap, i % 256, 1);
    struct draft_lump *patches = draft_add(draft, "PNAMES"), *list = draft_add(draft, "TEXTURE1");
    PUT(patches, 3, 0);
    PUT(list, 3, 0, 16, 0, 48, 0, 80, 0);
    for (int i = 0; i < 3; i++) {
        put_name(patches, names[i]);
        put_name(list, names[i]);
        PUT(list, 0, 0, 64, 128, 0, 0, 1, 0, 0, i, 0, 0);
    }
    put_patch(draft_add(draft, "WALL"), 64, 0, 128, WALL);
    put_patch(draft_add(draft, "STEP"), 64, 0, 128, STEP);
    put_patch(draft_add(draft, "RAIL"), 64, 80, 16, RAIL);
    draft_add(draft, "F_START");
    put_fill(draft_add(draft, "FLOOR"), FLOOR, 4096);
    put_fill(draft_add(draft, "CEILING"), CEILING, 4096);
    draft_add(draft, "F_END");
    draft_add(draft, "S_START");
    put_patch(draft_add(draft, "BAR1A0"), 24, 0, 32, BARREL);
    draft_add(draft, "S_END");
}

static void put_side(struct draft_lump *sides, const char *lower, const char *middle, int sector) {
    PUT(sides, 0, 0);
    put_name(sides, "-");
    put_name(sides, lower);
    put_name(sides, middle);
    PUT(sides, sector);
}

struct draft *small_game(int step) {
    enum { EAST = 0, NORTH = 0x4000, WEST = 0x8000, SOUTH = 0xc000 };
    struct draft *draft = draft_new("IWAD");
    add_art(draft);
    draft_add(draft, "E1M1");
    PUT(draft_add(draft, "THINGS"), 64, 128, 0, 1, 7, 160, 64, 0, 2035, 7);
    struct draft_lump *lines = draft_add(draft, "LINEDEFS"), *sides = draft_add(draft, "SIDEDEFS");
    PUT(draft_add(draft, "VERTEXES"), 256, 0, 0, 0, 0, 256, 256, 256, 512, 256, 512, 0);
    struct draft_lump *segs = draft_add(draft, "SEGS");
    PUT(segs, 3, 0, SOUTH, 6, 0, 0);
    for (int i = 0; i < 6; i++) {
        PUT(lines, i, (i + 1) % 6, 1, 0, 0, i / 3, -1);
        PUT(segs, i, (i + 1) % 6, ((int[]){WEST, NORTH, EAST, EAST, SOUTH, WEST})[i], i, 0, 0);
    }
    PUT(lines, 3, 0, 4, 0, 0, 2, 3);
    PUT(segs, 0, 3, NORTH, 6, 1, 0);
    for (int i = 0; i < 4; i++)
        put_side(sides, i < 2 ? "-" : "STEP", i < 2 ? "WALL" : "-", i % 2);
    PUT(draft_add(draft, "SSECTORS"), 4, 0, 4, 4);
    PUT(draft_add(draft, "NODES"), 256, 256, 0, -256, 256, 0, 0, 256, 256, 0, 256, 512, 0x8000,
        0x8001);
    struct draft_lump *sectors = draft_add(draft, "SECTORS");
    for (int i = 0; i < 2; i++) {
        PUT(sectors, i * step, 128);
        put_name(sectors, "FLOOR");
        put_name(sectors, "CEILING");
        PUT(sectors, 160, 0, 0);
    }
    return draft;
}

static struct wad_warnings warnings;

const char *warnings_so_far(void) {
    const char *text = "";
    for (size_t i = 0; i < warnings.count; i++)
        text = text_of("%s%s\n", text, warnings.kept[i].message);
    return text;
}

struct wad *open_wads(const char *first, const char *second) {
    epu_error error;
    warnings.count = 0;
    struct wad *wad =
        wad_open((const char *[]){first, second}, second ? 2 : 1, NULL, &warnings, &error);
    cr_assert(wad, "%s", error.message);
    return wad;
}

struct wad *open_freedoom(const char *map) {
    epu_error error;
    warnings.count = 0;
    struct wad *wad = wad_open(NULL, 0, map, &warnings, &error);
    cr_assert(wad, "%s", error.message);
    return wad;
}

struct level *load_map(const struct wad *wad, const char *map, bool things) {
    epu_error error;
    struct level_options options = {.width = WIDTH, .height = HEIGHT, .things = things};
    struct level *level = level_load(wad, map, &options, &error);
    cr_assert(level, "%s", error.message);
    return level;
}

struct level *load_draft(const struct draft *draft) {
    struct wad *wad = open_wads(draft_write(draft, "game.wad"), NULL);
    struct level *level = load_map(wad, "E1M1", true);
    wad_close(wad);
    return level;
}

struct level_camera camera_at(const struct level *level, double x, double y, double degrees) {
    struct level_camera camera;
    cr_assert(level_place(level, x, y, degrees, &camera, NULL));
    return camera;
}

const uint8_t *model_frame(const struct level *level, struct level_camera camera) {
    static uint8_t pixels[PIXELS];
    memset(pixels, 0, sizeof pixels);
    cr_assert(level_render_model(level, &camera, pixels, NULL));
    return pixels;
}

struct rig rig_try(const char *target, bool check, const struct level *level, epu_error *error) {
    char *argv[] = {"test", "--target", (char *)target, check ? "--check" : NULL, NULL};
    int argc = 3 + check;
    struct rig rig = {.host = epu_host_new("test", &argc, argv, error), .level = level};
    cr_assert(rig.host && (rig.device = epu_host_open(rig.host, error)), "%s", error->message);
    rig.renderer = level_renderer_new(rig.device, level, error);
    return rig;
}

struct rig rig_open(const char *target, const struct level *level) {
    epu_error error;
    struct rig rig = rig_try(target, true, level, &error);
    cr_assert(rig.renderer, "%s", error.message);
    return rig;
}

void rig_close(struct rig *rig) {
    level_renderer_free(rig->renderer);
    epu_host_free(rig->host);
}

uint64_t expect_kernel_equals_model(const struct rig *rig, struct level_camera camera,
                                    const char *what) {
    epu_error error;
    uint8_t pixels[PIXELS] = {0};
    const char *view = text_of("%s from %d,%d,%d,%u on %u PEs a side", what, camera.x, camera.y,
                               camera.z, camera.angle, epu_device_config(rig->device)->n);
    cr_assert(level_render(rig->renderer, rig->host, &camera, pixels, &error), "%s: %s", view,
              error.message);
    epu_comparison result;
    bool equal = epu_compare(&(epu_layout){EPU_U8, 0, 1, {PIXELS}}, pixels,
                             model_frame(rig->level, camera), 0, 0, &result);
    cr_expect(equal, "%s: %zu pixels differ, from pixel %zu", view, result.mismatches,
              result.first_mismatch);
    return epu_last_stats(rig->device)->cycles;
}
