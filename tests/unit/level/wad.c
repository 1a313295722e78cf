// The WAD reader: overriding, namespaces, pictures, and files that are broken.
#include "tests/unit/level/fixture.h"

#include <stdlib.h>

enum { FIRST_TEXTURE = 16, FIRST_PLACEMENT = FIRST_TEXTURE + 22 };

static int first_pixel(const struct wad *wad, const char *name, __typeof__(wad_read_flat) *read) {
    epu_error error;
    struct wad_picture picture;
    cr_assert(read(wad, name, &picture, &error), "%s", error.message);
    int pixel = picture.pixels[0];
    wad_picture_free(&picture);
    return pixel;
}

static void expect_refused(const char *path, const char *cause) {
    epu_error error;
    cr_assert(!wad_open(&path, 1, NULL, NULL, &error));
    expect_contains(error.message, path);
    expect_contains(error.message, cause);
}

static void expect_bad_wall(const struct draft *draft, const char *cause) {
    epu_error error;
    struct wad_picture picture;
    struct wad *wad = open_wads(draft_write(draft, "bad.wad"), NULL);
    cr_assert(!wad_read_texture(wad, "WALL", &picture, &error));
    expect_contains(error.message, "bad.wad");
    expect_contains(error.message, cause);
    wad_close(wad);
}

Test(wad, a_later_file_overrides_within_a_namespace) {
    struct draft *mod = draft_new("PWAD");
    put_patch(draft_add(mod, "floor"), 8, 0, 8, 1);
    put_patch(draft_add(mod, "Step"), 64, 0, 128, 2);
    draft_add(mod, "FF_START");
    put_fill(draft_add(mod, "WALL"), 3, 4096);
    put_fill(draft_add(mod, "ceiling"), 4, 4096);
    draft_add(mod, "F_END");
    draft_add(mod, "SS_START");
    put_patch(draft_add(mod, "BAR1A0"), 8, 0, 8, 5);
    put_patch(draft_add(mod, "WALL"), 8, 0, 8, 6);
    draft_add(mod, "SS_END");
    struct wad *wad =
        open_wads(draft_write(small_game(0), "game.wad"), draft_write(mod, "mod.wad"));
    cr_expect_eq(first_pixel(wad, "FLOOR", wad_read_flat), FLOOR);
    cr_expect_eq(first_pixel(wad, "FLOOR", wad_read_patch), 1);
    cr_expect_eq(first_pixel(wad, "step", wad_read_texture), 2);
    cr_expect_eq(first_pixel(wad, "wall", wad_read_texture), WALL);
    cr_expect_eq(first_pixel(wad, "WALL", wad_read_flat), 3);
    cr_expect_eq(first_pixel(wad, "CEILING", wad_read_flat), 4);
    cr_expect_eq(first_pixel(wad, "bar1a0", wad_read_sprite), 5);
    cr_expect_null(wad_find(wad, WAD_GLOBAL, "COLORMAPS"));
    wad_close(wad);
}

Test(wad, freedoom_goes_under_a_lone_pwad) {
    struct draft *mod = draft_new("PWAD");
    put_fill(draft_add(mod, "PLAYPAL"), 9, 768);
    struct wad *wad = open_wads(draft_write(mod, "mod.wad"), NULL);
    cr_expect_eq(wad_palette(wad, NULL)[0], 9);
    cr_expect(wad_find(wad, WAD_GLOBAL, "E4M9"));
    wad_close(wad);
}

Test(wad, doomwaddir_is_searched_first) {
    draft_write(small_game(0), "wads/freedoom2.wad");
    setenv("DOOMWADDIR", scratch_path("wads"), 1);
    struct wad *wad = open_freedoom("map07");
    cr_expect_str_eq(wad_files(wad), scratch_path("wads/freedoom2.wad"));
    wad_close(wad);
}

Test(wad, patches_are_clipped_to_their_texture) {
    static const int places[][2] = {{-60, -120}, {60, 120}, {-500, 0}, {0, 30000}};
    static const int areas[] = {4 * 8, 4 * 8, 0, 0};
    for (int i = 0; i < 4; i++) {
        struct draft *game = small_game(0);
        poke(draft_find(game, "TEXTURE1"), FIRST_PLACEMENT, places[i][0]);
        poke(draft_find(game, "TEXTURE1"), FIRST_PLACEMENT + 2, places[i][1]);
        struct wad *wad = open_wads(draft_write(game, "game.wad"), NULL);
        struct wad_picture picture;
        cr_assert(wad_read_texture(wad, "WALL", &picture, NULL));
        int area = 0;
        for (int at = 0; at < 64 * 128; at++)
            area += picture.opaque[at] && picture.pixels[at] == WALL;
        cr_expect_eq(area, areas[i]);
        cr_expect_eq(picture.opaque[0], i == 0);
        wad_picture_free(&picture);
        wad_close(wad);
    }
}

Test(wad, broken_files_are_named) {
    expect_refused(scratch_path("absent.wad"), "No such file");
    expect_refused(scratch_write("empty.wad", ""), "not a WAD");
    expect_refused(scratch_write("zip.wad", "PK\3\4 and so on"), "ZIP");
    expect_refused(scratch_write("short.wad", "IWAD12"), "truncated");
    size_t size;
    draft_write(small_game(0), "game.wad");
    char *bytes = (char *)scratch_read("game.wad", &size);
    expect_refused(scratch_write_bytes("cut.wad", bytes, size - 1), "truncated");
    memset(bytes + size - 12, 0xff, 4);
    struct wad *wad = open_wads(scratch_write_bytes("lump.wad", bytes, size), NULL);
    expect_contains(warnings_so_far(), "lump.wad: SECTORS: its 4294967295 bytes");
    cr_expect_null(wad_find(wad, WAD_GLOBAL, "SECTORS"));
    cr_expect(wad_find(wad, WAD_GLOBAL, "NODES"));
    wad_close(wad);
}

Test(wad, broken_pictures_are_named_and_a_pattern_stands_in) {
    static const struct {
        const char *lump;
        int offset, value, color;
        const char *cause;
    } faults[] = {
        {"TEXTURE1", 2, 0x4000, WALL, "TEXTURE1: 112 bytes are too few"},
        {"TEXTURE1", 4, 100, MAGENTA, "texture 0 at byte 100 lies past"},
        {"TEXTURE1", FIRST_TEXTURE + 12, 0, MAGENTA, "texture WALL is 0 x 128"},
        {"TEXTURE1", FIRST_TEXTURE + 20, 9, MAGENTA, "patches of texture WALL run past"},
        {"TEXTURE1", FIRST_PLACEMENT + 4, 3, MAGENTA, "uses patch 3, but PNAMES has 3"},
        {"PNAMES", 0, 4, WALL, "PNAMES: 28 bytes are too few for 4"},
        {"PNAMES", 4, 'B' | 'A' << 8, MAGENTA, "missing patch BALL"},
        {"WALL", 0, -1, MAGENTA, "a patch of -1 x 128"},
        {"WALL", 0, 4000, MAGENTA, "too few for 4000 columns"},
        {"WALL", 12, 5000, MAGENTA, "column 1 runs past"},
        {"WALL", 8 + 4 * 64, 200 << 8, MAGENTA, "column 0 runs past"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct draft *game = small_game(0);
        poke(draft_find(game, faults[i].lump), faults[i].offset, faults[i].value);
        struct wad *wad = open_wads(draft_write(game, "bad.wad"), NULL);
        cr_expect_eq(first_pixel(wad, "WALL", wad_read_texture), faults[i].color, "fault %zu", i);
        expect_contains(warnings_so_far(), "bad.wad");
        expect_contains(warnings_so_far(), faults[i].cause);
        wad_close(wad);
    }
}

Test(wad, a_short_patch_may_have_its_posts_in_any_order) {
    struct draft *game = small_game(0);
    PUT(draft_add(game, "WALL"), 1, 64, 0, 0, 12, 0, 9 | 2 << 8, 0, 0, 2 << 8, 99 << 8, 99, 0xff);
    struct wad *wad = open_wads(draft_write(game, "game.wad"), NULL);
    cr_expect_eq(first_pixel(wad, "WALL", wad_read_texture), 99);
    wad_close(wad);
}

Test(wad, a_namespace_may_lack_one_of_its_markers) {
    struct draft *mod = draft_new("PWAD");
    put_fill(draft_add(mod, "FLOOR"), 3, 4096);
    put_fill(draft_add(mod, "CEILING"), 4, 4096);
    draft_add(mod, "F_END");
    draft_add(mod, "SS_START");
    put_patch(draft_add(mod, "BAR1A0"), 8, 0, 8, 5);
    draft_add(mod, "E1M1");
    draft_add(mod, "THINGS");
    struct wad *wad =
        open_wads(draft_write(small_game(0), "game.wad"), draft_write(mod, "mod.wad"));
    cr_expect_eq(first_pixel(wad, "FLOOR", wad_read_flat), 3);
    cr_expect_eq(first_pixel(wad, "CEILING", wad_read_flat), 4);
    cr_expect_eq(first_pixel(wad, "BAR1A0", wad_read_sprite), 5);
    expect_contains(wad_find(wad, WAD_GLOBAL, "E1M1")->file, "mod.wad");
    wad_close(wad);
}

Test(wad, tall_patches_and_png_are_refused_by_name) {
    struct draft *game = small_game(0);
    struct draft_lump *patch = draft_add(game, "WALL");
    PUT(patch, 1, 300, 0, 0, 12, 0, 254, 0, 10 | 2 << 8, 0, 0, 0xff);
    expect_bad_wall(game, "tall patches are not supported");
    memcpy(patch->bytes, "\x89PNG", 4);
    expect_bad_wall(game, "a PNG image");
}
