// Loading a map: overriding, and what is refused. damage.c has what only gives a warning.
#include "tests/unit/level/fixture.h"

static const struct level_options options = {.width = WIDTH, .height = HEIGHT, .things = true};

static void expect_refused(const struct draft *draft, const char *map, const char *cause) {
    epu_error error;
    struct wad *wad = open_wads(draft_write(draft, "bad.wad"), NULL);
    cr_assert(!level_load(wad, map, &options, &error), "no error for: %s", cause);
    expect_contains(error.message, "bad.wad");
    expect_contains(error.message, cause);
    wad_close(wad);
}

static int pixel(const uint8_t *frame, int x, int y) {
    return frame[y * WIDTH + x];
}

// The focal length is 160, and the eye 41 above the floor. The step is 192 away, so its foot is
// 41 * 160 / 192 = 34.2 rows under the horizon and its top 14.2. The far wall is 448 away.
Test(maps, heights_fall_on_the_rows_that_perspective_gives) {
    struct level *level = load_draft(small_game(24));
    const uint8_t *frame = model_frame(level, level_start(level));
    static const int bands[][2] = {
        {69, CEILING}, {107, WALL}, {115, FLOOR}, {135, STEP}, {200, FLOOR}};
    for (int y = 0, band = 0; y < HEIGHT; y++) {
        band += y == bands[band][0];
        cr_expect_eq(pixel(frame, 160, y), bands[band][1], "row %d", y);
    }
    cr_expect_eq(pixel(frame, 266, 140), BARREL);
    level_free(level);
}

Test(maps, a_see_through_wall_lies_between_sprites_and_the_far_wall) {
    struct draft *game = small_game(0);
    memcpy(draft_find(game, "SIDEDEFS")->bytes + 2 * 30 + 20, "rail", 4);
    PUT(draft_find(game, "THINGS"), 300, 128, 0, 2035, 7, 200, 160, 0, 2035, 7);
    poke(draft_find(game, "RAIL"), 8 + 4 * 64, 100 | 16 << 8);
    struct level *level = load_draft(game);
    const uint8_t *frame = model_frame(level, level_start(level));
    cr_expect_eq(pixel(frame, 160, 90), WALL);
    cr_expect_eq(pixel(frame, 160, 108), BARREL);
    cr_expect_eq(pixel(frame, 160, 117), RAIL);
    cr_expect_eq(pixel(frame, 122, 117), BARREL);
    struct rig rig = rig_open("nano", level);
    expect_kernel_equals_model(&rig, level_start(level), "the rail");
    rig_close(&rig);
    level_free(level);
}

Test(maps, only_single_player_things_of_skill_4_show) {
    static const int cases[][3] = {
        {2035, 4, BARREL}, {2035, 3, FLOOR}, {2035, 23, FLOOR}, {3001, 7, FLOOR}};
    for (int i = 0; i < 4; i++) {
        struct draft *game = small_game(0);
        poke(draft_find(game, "THINGS"), 16, cases[i][0]);
        poke(draft_find(game, "THINGS"), 18, cases[i][1]);
        struct level *level = load_draft(game);
        cr_expect_eq(pixel(model_frame(level, level_start(level)), 266, 160), cases[i][2]);
        level_free(level);
    }
}

Test(maps, a_pwad_replaces_a_map_and_its_art) {
    struct draft *mod = small_game(24);
    struct draft_lump *marker = draft_find(mod, "E1M1");
    mod->magic = "PWAD";
    mod->count -= marker - mod->lumps;
    memmove(mod->lumps, marker, mod->count * sizeof *marker);
    put_patch(draft_add(mod, "step"), 64, 0, 128, 99);
    struct wad *wad =
        open_wads(draft_write(small_game(0), "game.wad"), draft_write(mod, "mod.wad"));
    struct level *level = load_map(wad, "e1m1", true);
    cr_expect_eq(pixel(model_frame(level, level_start(level)), 160, 125), 99);
    level_free(level);
    wad_close(wad);
}

Test(maps, nodes_that_are_no_tree_are_refused) {
    struct draft *game = small_game(8);
    poke(draft_find(game, "NODES"), 24, 1);
    expect_refused(game, "E1M1", "E1M1: node 0 refers to node 1, but NODES has 1");
    poke(draft_find(game, "NODES"), 24, 0);
    expect_refused(game, "E1M1", "not a tree: node 0 leads to node 0");
}

Test(maps, short_lumps_are_named) {
    static const struct {
        const char *lump;
        size_t size;
        const char *cause;
    } faults[] = {
        {"SECTORS", 13, "the map has no SECTORS"},
        {"SEGS", 0, "no SEGS; run a node builder"},
        {"NODES", 0, "no NODES; run a node builder"},
        {"COLORMAP", 256, "COLORMAP: it has 256 bytes"},
        {"PLAYPAL", 0, "PLAYPAL: it has 0 bytes"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct draft *game = small_game(0);
        draft_find(game, faults[i].lump)->size = faults[i].size;
        expect_refused(game, "E1M1", faults[i].cause);
    }
    expect_refused(small_game(0), "MAP01", "no map named MAP01");
}

Test(maps, other_formats_are_refused_by_name) {
    static const char *const formats[][2] = {
        {"NODES", "XNOD"}, {"NODES", "ZNOD"}, {"NODES", "xNd4"}, {"SSECTORS", "XGLN"}};
    struct draft *game;
    for (int i = 0; i < 4; i++) {
        game = small_game(0);
        draft_find(game, "SEGS")->size = 0;
        memcpy(draft_find(game, formats[i][0])->bytes, formats[i][1], 4);
        expect_refused(game, "E1M1", text_of("extended nodes (%s", formats[i][1]));
    }
    draft_add(game = small_game(0), "BEHAVIOR");
    expect_refused(game, "E1M1", "Hexen");
    draft_add(game = small_game(0), "MAP01");
    draft_add(game, "TEXTMAP");
    expect_refused(game, "MAP01", "UDMF");
}

Test(maps, one_room_needs_no_nodes) {
    struct draft *game = small_game(0);
    draft_find(game, "NODES")->size = 0;
    draft_find(game, "SSECTORS")->size = 4;
    struct level *level = load_draft(game);
    struct rig rig = rig_open("nano", level);
    expect_kernel_equals_model(&rig, camera_at(level, 200, 100, 170), "one room");
    cr_expect_eq(pixel(model_frame(level, camera_at(level, 200, 100, 170)), 160, 100), WALL);
    rig_close(&rig);
    level_free(level);
}

// Whatever loads must draw, and draw the same on both sides.
Test(maps, a_scrambled_map_is_refused_or_drawn) {
    static const char *const lumps[] = {"VERTEXES", "SEGS",     "NODES",  "SECTORS",  "SIDEDEFS",
                                        "THINGS",   "TEXTURE1", "BAR1A0", "LINEDEFS", "SSECTORS"};
    struct random random = {6};
    int drawn = 0;
    for (int turn = 0; turn < 120; turn++) {
        struct draft *game = small_game(24);
        memcpy(draft_find(game, "SIDEDEFS")->bytes + 2 * 30 + 20, "RAIL", 4);
        for (int i = 0; i < 2; i++) {
            struct draft_lump *lump = draft_find(game, lumps[random_between(&random, 0, 9)]);
            int value = (int32_t)random_word(&random) >> random_between(&random, 16, 28);
            poke(lump, 2 * random_between(&random, 0, (int64_t)lump->size / 2 - 1), value);
        }
        struct wad *wad = open_wads(draft_write(game, "game.wad"), NULL);
        struct level *level = level_load(wad, "E1M1", &options, NULL);
        wad_close(wad);
        if (!level)
            continue;
        struct rig rig = rig_open("nano", level);
        expect_kernel_equals_model(&rig, level_start(level), text_of("scramble %d", turn));
        rig_close(&rig);
        level_free(level);
        drawn++;
    }
    cr_expect_geq(drawn, 100);
}
