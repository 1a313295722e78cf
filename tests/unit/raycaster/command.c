// epu-doom as a user runs it.
#include "tests/unit/raycaster/fixture.h"

#include <stdlib.h>

static void expect_image(const char *name, uint32_t width, uint32_t height) {
    epu_error error;
    epu_layout layout = {EPU_U8, 0, 3, {height, width, 3}};
    void *pixels = epu_read_tensor(scratch_path(name), &layout, &error);
    cr_expect(pixels, "%s", error.message);
    free(pixels);
}

Test(command, render_equals_the_reference_and_passes_the_checker) {
    for (int target = 0; target < TEST_TARGETS; target++) {
        const char *view = target % 2 ? "--size 224x168 --camera 9.5,10.5,50" : "";
        shell_ok("epu-doom render -o kernel.png --frames 2 --check --cores %d --target %s %s && "
                 "epu-doom render -o model.png --frames 2 --reference %s && "
                 "cmp kernel.png model.png",
                 target + 1, test_targets[target], view, view);
        expect_image("kernel.png", target % 2 ? 224 : 320, target % 2 ? 168 : 200);
    }
}

Test(command, each_raycaster_draws_the_same_frame_and_passes_the_checker) {
    shell_ok("for kernel in asm cpp calibration; do "
             "epu-doom render -o $kernel.png --raycaster $kernel --frames 2 --check "
             "--stats $kernel.json && cmp asm.png $kernel.png || exit 1; done");
    shell_ok("! cmp asm.json cpp.json && ! cmp cpp.json calibration.json");
}

Test(command, the_engines_draw_the_same_frame_in_the_same_cycles) {
    shell_ok("epu-doom render -o a.png --stats a.json && "
             "epu-doom render -o b.png --stats b.json --engine reference && "
             "cmp a.png b.png && cmp a.json b.json");
}

Test(command, frames_turn_one_degree_each_and_the_last_is_saved) {
    struct command_result result = shell_ok("epu-doom render -o a.png --frames 4 --stats s.json");
    expect_contains(result.err, "967104 bytes in, 128000 bytes out");
    cr_expect_str_eq(shell_ok("grep -o raycaster s.json | wc -l").out, "4\n");
    shell_ok("epu-doom render -o b.png --camera 8,5,3 && cmp a.png b.png");
    shell_ok("epu-doom render -o b.png --camera=8,5,-357 && cmp a.png b.png");
    shell_ok("epu-doom render -o b.png --camera 8,5,4 && ! cmp a.png b.png");
    shell_ok("epu-doom render -o b.png --camera 8,5,3 --no-things && ! cmp a.png b.png");
}

Test(command, the_profile_has_the_kernels_phases) {
    struct command_result result = shell_ok("epu-doom render -o a.png --profile 2>&1");
    static const char *const phases[] = {"load", "column prepass", "tile loop", "output"};
    for (int i = 0; i < 4; i++)
        expect_contains(result.out, phases[i]);
}

Test(command, render_draws_a_level) {
    shell_ok("epu-doom render -o kernel.png --map E1M1 --size 224x168 --open-doors && "
             "epu-doom render -o model.png --map e1m1 --size 224x168 --open-doors --reference && "
             "cmp kernel.png model.png");
    expect_image("kernel.png", 224, 168);
}

Test(command, a_camera_in_no_room_gets_a_warning_and_a_frame) {
    expect_contains(shell_ok("epu-doom render -o a.png --camera -3,40,0").err, "outside the grid");
    expect_contains(shell_ok("epu-doom render -o a.png --camera 0.5,0.5,0").err, "inside a wall");
}

static void expect_refusal(const char *line, int status, const char *message) {
    scratch_write("out.png", "precious");
    struct command_result result = shell("%s", line);
    cr_expect_eq(result.status, status, "%s: status %d", line, result.status);
    expect_contains(result.err, message);
    cr_expect_str_eq(scratch_read("out.png", NULL), "precious");
}

Test(command, wrong_usage_is_named) {
    static const char *const cases[][2] = {
        {"", "give a command"},
        {"draw", "unknown command `draw`"},
        {"render", "needs -o"},
        {"render -o", "-o needs a value"},
        {"render -o out.png --map ''", "--map needs a value"},
        {"render -o out.png extra", "unexpected argument `extra`"},
        {"render -o out.png --colour", "unknown option `--colour`"},
        {"render -o out.png -z", "unknown option `-z`"},
        {"render -o out.png --size 640x480", "320x200 or 224x168"},
        {"render -o out.png --camera 8,5", "X,Y,DEGREES"},
        {"render -o out.png --camera 8,5,0,1", "X,Y,DEGREES"},
        {"render -o out.png --camera 8,nan,0", "X,Y,DEGREES"},
        {"render -o out.png --camera 40000,5,0", "from -32767 to 32767"},
        {"render -o out.png --frames 0", "from 1 to"},
        {"render -o out.png --frames 2x", "from 1 to"},
        {"render -o out.png --open-doors", "needs --map"},
        {"render -o out.png --raycaster c", "asm, cpp or calibration"},
        {"render -o out.png --raycaster cpp --map E1M1", "does not go with --map"},
        {"render -o out.png --target mega", "mega"},
        {"play --frames 3", "`play` does not take --frames"},
        {"render -o out.png --ref", "unknown option `--ref`"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(text_of("epu-doom %s", cases[i][0]), EPU_EXIT_USAGE, cases[i][1]);
    expect_contains(shell_ok("epu-doom --help").out, "--camera X,Y,DEGREES");
}

Test(command, a_failure_changes_no_file) {
    scratch_write_bytes("empty.wad", "IWAD\0\0\0\0\14\0\0\0", 12);
    expect_refusal("epu-doom render -o out.png --wad missing.wad", 1, "missing.wad");
    expect_refusal("epu-doom render -o out.png --wad empty.wad", 1, "PLAYPAL");
    expect_refusal("epu-doom render -o out.png --map E9M9", 1, "E9M9");
    expect_refusal("epu-doom render -o out.png --ocm-size 512K", 1, "OCM");
    expect_refusal("epu-doom render -o nowhere/out.png", 1, "nowhere/out.png");
    expect_refusal("epu-doom render -o out.jpg --max-cycles 1000", 1, "must end in .npy");
    expect_refusal("epu-doom render -o out.png --max-cycles 1000", EPU_EXIT_TRAP, "cycle");
}

Test(command, no_output_replaces_an_input_or_another_output) {
    scratch_write("mine.wad", "PWAD");
    expect_contains(shell("epu-doom render -o a.png --wad mine.wad --stats ./mine.wad").err,
                    "would overwrite an input");
    scratch_write("freedoom1.wad", "IWAD");
    shell_ok("truncate -s 12 freedoom1.wad");
    expect_contains(shell("DOOMWADDIR=. epu-doom render -o a.png --stats freedoom1.wad").err,
                    "would overwrite an input");
    expect_contains(shell("epu-doom render -o a.png --report a.png").err, "two outputs");
}

Test(command, play_without_a_display_points_to_render) {
    expect_refusal("env -u DISPLAY -u WAYLAND_DISPLAY -u SDL_VIDEODRIVER "
                   "timeout 60 epu-doom play",
                   1, "epu-doom render");
}
