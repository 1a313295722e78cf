// Damage that source ports play through gives a warning and a frame, the same from the kernel as
// from the model.
#include "tests/unit/level/fixture.h"

enum { LINE_BYTES = 14, SIDE_BYTES = 30, SEG_BYTES = 12, NONE = -1 };
enum { FAR_WALL_ROW = 90, FLOOR_ROW = 190 };

static struct draft *game_with_a_step(void) {
    return small_game(24);
}

// From the start. The frame is good until the next call.
static const uint8_t *draw_damaged(const struct draft *game, const char *warning) {
    struct level *level = load_draft(game);
    expect_contains(warnings_so_far(), "game.wad");
    expect_contains(warnings_so_far(), warning);
    struct rig rig = rig_open("nano", level);
    expect_kernel_equals_model(&rig, level_start(level), warning);
    rig_close(&rig);
    const uint8_t *frame = model_frame(level, level_start(level));
    level_free(level);
    return frame;
}

static void expect_clean_frame(const struct draft *game, const char *warning) {
    uint8_t frame[PIXELS];
    memcpy(frame, draw_damaged(game, warning), PIXELS);
    struct level *clean = load_draft(game_with_a_step());
    cr_expect_str_eq(warnings_so_far(), "");
    cr_expect_arr_eq(frame, model_frame(clean, level_start(clean)), PIXELS, "%s", warning);
    level_free(clean);
}

static int count_in_row(const uint8_t *frame, int y, int color) {
    int count = 0;
    for (int x = 0; x < WIDTH; x++)
        count += frame[y * WIDTH + x] == color;
    return count;
}

struct fault {
    const char *lump;
    int offset, value;
    const char *warning;
};

static struct draft *game_with(const struct fault *fault) {
    struct draft *game = game_with_a_step();
    poke(draft_find(game, fault->lump), fault->offset, fault->value);
    return game;
}

Test(damage, a_field_that_can_be_mended_leaves_the_frame_alone) {
    static const struct fault faults[] = {
        {"LINEDEFS", 2, 6, "E1M1: linedef 0 refers to vertex 6, but VERTEXES has 6"},
        {"LINEDEFS", 10, NONE, "linedef 0 has no front side"},
        {"LINEDEFS", 2 * LINE_BYTES + 10, 900, "linedef 2 refers to sidedef 900"},
        {"LINEDEFS", 4 * LINE_BYTES + 12, 4, "linedef 4 refers to sidedef 4"},
        {"SIDEDEFS", 28, 2, "sidedef 0 refers to sector 2"},
        {"SEGS", 5 * SEG_BYTES, 77, "seg 5 refers to vertex 77"},
        {"SEGS", 8, 2, "seg 0 lies on side 2"},
        {"SEGS", 7 * SEG_BYTES + 8, 256, "seg 7 lies on side 256"},
        {"SEGS", 5 * SEG_BYTES + 8, 1, "seg 5 lies on side 1 of linedef 4"},
        {"SEGS", 2 * SEG_BYTES + 6, NONE, "seg 2 refers to linedef 65535"}, // behind the player
        {"SSECTORS", 4, 9, "subsector 1 refers to seg 8"},
        {"THINGS", 6, 3, "no start for player 1; another player's"},
        {"THINGS", 6, 11, "no start for player 1; another player's"},
        {"TEXTURE1", 0, 4000, "too few for 4000 entries"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        expect_clean_frame(game_with(&faults[i]), faults[i].warning);
}

Test(damage, records_that_nothing_shows_may_hold_anything) {
    struct draft *game = game_with_a_step();
    PUT(draft_find(game, "LINEDEFS"), 900, 901, 0, 0, 0, NONE, NONE);
    expect_clean_frame(game, "linedef 7 has no front side");

    put_fill(draft_find(game = game_with_a_step(), "SECTORS"), 'Q', 26);
    expect_clean_frame(game, "no flat named QQQQQQQQ");

    put_fill(draft_find(game = game_with_a_step(), "SIDEDEFS"), 'Q', SIDE_BYTES);
    poke(draft_find(game, "LINEDEFS"), 4 * LINE_BYTES + 12, 4);
    expect_clean_frame(game, "sidedef 4 refers to sector 20817");

    PUT(draft_find(game = game_with_a_step(), "SSECTORS"), 500, 500);
    expect_clean_frame(game, "no node leads to subsector 2");

    struct draft_lump *nodes = draft_find(game = game_with_a_step(), "NODES");
    memcpy(nodes->bytes + nodes->size, nodes->bytes, nodes->size);
    memset(nodes->bytes, 'Q', nodes->size);
    nodes->size *= 2;
    expect_clean_frame(game, "only 1 of the 2 nodes");

    PUT(draft_find(game = game_with_a_step(), "THINGS"), 200, 128, 0, 2028, 7);
    expect_clean_frame(game, "no sprite named COLUA0");
}

Test(damage, bytes_after_the_last_record_are_ignored) {
    static const char *const lumps[] = {"THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES",
                                        "SEGS",   "SSECTORS", "NODES",    "SECTORS"};
    for (size_t i = 0; i < sizeof lumps / sizeof *lumps; i++) {
        struct draft *game = game_with_a_step();
        put_fill(draft_find(game, lumps[i]), 0xff, 3);
        expect_clean_frame(game, text_of("%s has", lumps[i]));
    }
}

Test(damage, the_near_room_is_drawn_when_the_far_one_is_lost) {
    static const struct fault faults[] = {
        {"SSECTORS", 4, 0, "subsector 1 has no segs"},
        {"SSECTORS", 6, 2, "subsector 1 shares seg 2"},
        {"SSECTORS", 6, 70, "subsector 1 refers to seg 70"},
        {"NODES", 26, 0x8002, "node 0 refers to subsector 2"},
        {"NODES", 26, 0x8000, "leads to subsector 0 a second time"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const uint8_t *frame = draw_damaged(game_with(&faults[i]), faults[i].warning);
        cr_expect_eq(frame[125 * WIDTH + 160], STEP);
        cr_expect_eq(frame[FAR_WALL_ROW * WIDTH + 160], 0);
    }
}

Test(damage, missing_art_is_chequered) {
    static const struct {
        struct fault fault;
        int row;
    } cases[] = {
        {{"SIDEDEFS", SIDE_BYTES + 20, 'X', "no texture named X"}, FAR_WALL_ROW},
        {{"SIDEDEFS", 2 * SIDE_BYTES + 12, 'L', "no texture named L"}, 125},
        {{"SIDEDEFS", 2 * SIDE_BYTES + 20, 'M', "no texture named M"}, 80}, // a see-through one
        {{"PNAMES", 4, 'P', "missing patch P"}, FAR_WALL_ROW},
        {{"SECTORS", 4, 'X', "no flat named X"}, FLOOR_ROW},
        {{"SECTORS", 12, '-', "no flat named -"}, 10},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const uint8_t *frame = draw_damaged(game_with(&cases[i].fault), cases[i].fault.warning);
        cr_expect_gt(count_in_row(frame, cases[i].row, MAGENTA), 40, "case %zu", i);
        cr_expect_gt(count_in_row(frame, cases[i].row, 0), 40, "case %zu", i);
    }
    struct draft *game = game_with_a_step();
    draft_find(game, "FLOOR")->size = 64;
    cr_expect_gt(count_in_row(draw_damaged(game, "it has 64 bytes"), FLOOR_ROW, MAGENTA), 40);
    memcpy(draft_find(game = game_with_a_step(), "SECTORS")->bytes + 12, "F_SKY1", 7);
    cr_expect_gt(count_in_row(draw_damaged(game, "no texture named SKY1"), 10, MAGENTA), 40);
}

Test(damage, a_thing_with_a_broken_picture_is_left_out) {
    const struct fault fault = {"BAR1A0", 8, 5000, "column 0 runs past"};
    cr_expect_eq(draw_damaged(game_with(&fault), fault.warning)[140 * WIDTH + 266], FLOOR);
}

Test(damage, without_a_start_the_player_stands_in_a_room) {
    struct draft *game = game_with_a_step();
    draft_find(game, "THINGS")->size = 0;
    struct level *level = load_draft(game);
    expect_contains(warnings_so_far(), "the middle of a room");
    cr_expect_eq(level_start(level).x, 128 * LEVEL_UNIT);
    cr_expect_eq(level_start(level).y, 128 * LEVEL_UNIT);
    level_free(level);
}

Test(damage, the_command_lists_the_first_warnings_and_draws) {
    struct draft *game = game_with_a_step();
    for (int i = 0; i < 50; i++)
        PUT(draft_find(game, "LINEDEFS"), 0, 1, 0, 0, 0, NONE, NONE);
    draft_write(game, "game.wad");
    shell_ok("epu-doom render --wad game.wad --map E1M1 -o out.png 2>log && test -s out.png");
    expect_contains(scratch_read("log", NULL), "epu-doom: warning: game.wad: E1M1: linedef 7 has");
    expect_contains(scratch_read("log", NULL), "there is more damage");
    cr_expect_str_eq(shell_ok("grep -c warning log").out, text_of("%d\n", WAD_MAX_WARNINGS + 1));
}
