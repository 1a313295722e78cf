// Freedoom: the model against the game's own frames, and the kernel against the model.
#include "tests/unit/level/fixture.h"

#include <inttypes.h>
#include <stdlib.h>

#define FRAMES "tests/data/doom-frames/"

enum { PHASE_1_MAPS = 36, MAPS = 68 };

static const char *map_name(int index) {
    return index < PHASE_1_MAPS ? text_of("E%dM%d", index / 9 + 1, index % 9 + 1)
                                : text_of("MAP%02d", index - PHASE_1_MAPS + 1);
}

static void expect_picture(const struct level *level, const uint8_t *frame, const char *file) {
    epu_error error;
    epu_layout layout = {EPU_U8, 0, 3, {HEIGHT, WIDTH, 3}};
    uint8_t *expected = epu_read_tensor(text_of(FRAMES "%s", file), &layout, &error);
    cr_assert(expected, "%s", error.message);
    int wrong = 0;
    for (size_t i = 0; i < PIXELS; i++)
        wrong += memcmp(level_palette(level) + 3 * (size_t)frame[i], expected + 3 * i, 3) != 0;
    cr_expect_eq(wrong, 0, "%s: %d pixels differ", file, wrong);
    free(expected);
}

Test(frames, every_pixel_of_the_reference_frames) {
    struct wad *wads[] = {open_freedoom("E1M1"), open_freedoom("MAP01")};
    FILE *views = fopen(FRAMES "views.tsv", "r");
    cr_assert(views);
    char line[200], file[80], map[16], x[16], y[16], angle[16], things;
    int count = 0;
    cr_assert(fgets(line, sizeof line, views));
    while (fscanf(views, "%79s %*s %15s %15s %15s %15s %c", file, map, x, y, angle, &things) == 6) {
        struct level *level = load_map(wads[map[0] == 'M'], map, things == '1');
        struct level_camera camera =
            camera_at(level, strtod(x, NULL), strtod(y, NULL), strtod(angle, NULL));
        expect_picture(level, model_frame(level, camera), file);
        struct rig rig = rig_open("nano", level);
        expect_kernel_equals_model(&rig, camera, file);
        rig_close(&rig);
        level_free(level);
        count++;
    }
    cr_expect_eq(count, 16);
    fclose(views);
    wad_close(wads[0]);
    wad_close(wads[1]);
}

// Somewhere near a line of the map: in a room, in a wall or outside.
static struct level_camera random_camera(const struct level *level, struct random *random) {
    struct level_line line;
    while (!level_line_at(level, random_word(random) >> random_between(random, 17, 23), &line))
        continue;
    return camera_at(level, line.x1 + 128 * random_unit(random) - 64,
                     line.y1 + 128 * random_unit(random) - 64, 360 * random_unit(random));
}

struct survey {
    const char *target;
    bool check;
    struct random random;
    uint64_t cycles, most_cycles;
    int fitting;
};

// The first frame loads the level, so the start is drawn with the level resident.
static void draw_two_views(const struct level *level, const char *map, struct survey *survey) {
    epu_error error;
    struct rig rig = rig_try(survey->target, survey->check, level, &error);
    if (rig.renderer) {
        expect_kernel_equals_model(&rig, random_camera(level, &survey->random), map);
        uint64_t cycles = expect_kernel_equals_model(&rig, level_start(level), map);
        survey->cycles += cycles;
        survey->most_cycles = cycles > survey->most_cycles ? cycles : survey->most_cycles;
        cr_expect_eq(epu_last_stats(rig.device)->ddr_read, 0);
        survey->fitting++;
    } else {
        expect_contains(error.message, text_of("%s needs ", map));
        expect_contains(error.message, "bytes");
    }
    rig_close(&rig);
}

static void survey_all_maps(struct survey *survey) {
    struct wad *wads[] = {open_freedoom("E1M1"), open_freedoom("MAP01")};
    for (int i = 0; i < MAPS; i++) {
        struct level *level = load_map(wads[i >= PHASE_1_MAPS], map_name(i), true);
        draw_two_views(level, map_name(i), survey);
        level_free(level);
    }
    cr_expect_str_eq(warnings_so_far(), "");
    wad_close(wads[0]);
    wad_close(wads[1]);
    cr_assert_gt(survey->fitting, 0);
    cr_log_info("%s: %d maps, %" PRIu64 " cycles on average, %" PRIu64 " at most", survey->target,
                survey->fitting, survey->cycles / survey->fitting, survey->most_cycles);
}

Test(frames, all_maps_on_nano) {
    struct survey survey = {.target = "nano", .check = true, .random = {1}};
    survey_all_maps(&survey);
    cr_expect_eq(survey.fitting, MAPS);
    cr_expect_leq(survey.cycles / MAPS, 280000, "%" PRIu64 " cycles a frame", survey.cycles / MAPS);
}

Test(frames, the_maps_that_fit_on_perform) {
    struct survey survey = {.target = "perform", .random = {2}};
    survey_all_maps(&survey);
    cr_expect_eq(survey.fitting, 54);
}

Test(frames, all_maps_on_ultra) {
    struct survey survey = {.target = "ultra", .random = {3}};
    survey_all_maps(&survey);
    cr_expect_eq(survey.fitting, MAPS);
}

Test(frames, cameras_on_lines_and_far_outside) {
    static const double places[][2] = {
        {-32768, -32768}, {32767, 32767}, {-32768, 0}, {0, 32767}, {20000, -9000}};
    struct wad *wad = open_freedoom("E1M1");
    struct level *level = load_map(wad, "E1M1", true);
    struct rig rig = rig_open("nano", level);
    struct level_line line;
    for (int i = 0; i < 20; i++) {
        cr_assert(level_line_at(level, 37 * (size_t)i, &line));
        double x = i % 2 ? line.x1 : (line.x1 + line.x2) / 2.0;
        double y = i % 2 ? line.y1 : (line.y1 + line.y2) / 2.0;
        expect_kernel_equals_model(&rig, camera_at(level, x, y, 45 * i), "on a line");
        expect_kernel_equals_model(
            &rig, camera_at(level, places[i % 5][0], places[i % 5][1], 90 * i), "outside");
    }
    rig_close(&rig);
    level_free(level);
    wad_close(wad);
}

Test(frames, other_sizes) {
    static const int sizes[][2] = {{224, 168}, {32, 2}, {256, 16}, {64, 200}};
    struct wad *wad = open_freedoom("E2M1");
    for (int i = 0; i < 4; i++) {
        struct level_options options = {
            .width = sizes[i][0], .height = sizes[i][1], .things = true};
        struct level *level = level_load(wad, "E2M1", &options, NULL);
        cr_assert(level);
        for (int target = 0; target < TEST_TARGETS; target++) {
            struct rig rig = rig_open(test_targets[target], level);
            expect_kernel_equals_model(&rig, level_start(level),
                                       text_of("width %d", options.width));
            rig_close(&rig);
        }
        level_free(level);
    }
    epu_error error;
    cr_expect(
        !level_load(wad, "E2M1", &(struct level_options){.width = 640, .height = 400}, &error));
    expect_contains(error.message, "640x400");
    wad_close(wad);
}

static double side_of(double x1, double y1, double x2, double y2, double x, double y) {
    return (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1);
}

static bool crosses_a_wall(const struct level *level, struct level_camera from,
                           struct level_camera to) {
    double x1 = (double)from.x / LEVEL_UNIT, y1 = (double)from.y / LEVEL_UNIT;
    double x2 = (double)to.x / LEVEL_UNIT, y2 = (double)to.y / LEVEL_UNIT;
    struct level_line l;
    for (size_t i = 0; level_line_at(level, i, &l); i++)
        if (l.kind == LEVEL_WALL &&
            side_of(x1, y1, x2, y2, l.x1, l.y1) * side_of(x1, y1, x2, y2, l.x2, l.y2) < 0 &&
            side_of(l.x1, l.y1, l.x2, l.y2, x1, y1) * side_of(l.x1, l.y1, l.x2, l.y2, x2, y2) < 0)
            return true;
    return false;
}

Test(frames, a_random_walk_gets_about_and_never_passes_a_wall) {
    struct wad *wad = open_freedoom("E1M1");
    struct level *level = load_map(wad, "E1M1", true);
    struct level_camera camera = level_start(level);
    struct random random = {4};
    int moves = 0;
    for (int i = 0; i < 2000; i++) {
        struct level_camera before = camera;
        camera.angle += i % 25 ? 0 : random_word(&random);
        level_walk(level, &camera, 15, 0);
        cr_assert(!crosses_a_wall(level, before, camera), "at move %d", i);
        moves += abs(camera.x - before.x) + abs(camera.y - before.y) > 4 * LEVEL_UNIT;
    }
    cr_expect_gt(moves, 1000);
    level_free(level);
    wad_close(wad);
}
