// Times the raycaster's default 320 x 200 frame under the debugger and the checker, beside a plain
// launch. Each way has its own device and gets real commands. They take turns, and each counts its
// least processor time, because a busy host only ever makes a run slower.
#include "tools/debug/debug.h"
#include "emu/inspect.h"
#include "isa/support/seconds.h"
#include "kernels/doom/raycaster/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 60, WIDTH = 320, HEIGHT = 200, MOST_COMMANDS = 5 };

struct way {
    const char *breakpoint;                  // NULL for no debugger
    const char *commands[MOST_COMMANDS + 1]; // for each launch
    bool checks;

    struct raycaster raycaster;
    struct debugger_input inputs[1 + ROUNDS * MOST_COMMANDS];
    struct host_options options;
    struct debugger *debugger;
    struct emu_checker *checker;
    double seconds;
};

enum { PLAIN, HIT_ONCE, CONDITIONAL, STEP_BACK, CHECKED, WAYS };

// Every frame passes `every_frame` once, and `send_strip` once for each of its 40 strips.
static struct way ways[WAYS] = {
    [HIT_ONCE] = {.breakpoint = "break every_frame",
                  .commands = {"continue", "continue", "next-launch"}},
    [CONDITIONAL] = {.breakpoint = "break send_strip if strip < 0",
                     .commands = {"continue", "next-launch"}},
    [STEP_BACK] = {.breakpoint = "break every_frame",
                   .commands = {"continue", "continue", "reverse-stepi", "stepi", "next-launch"}},
    [CHECKED] = {.checks = true},
};

static struct raycaster_view view;
static uint16_t expected[WIDTH * HEIGHT], drawn[WIDTH * HEIGHT];

static bool open_debugger(struct way *way, epu_error *error) {
    size_t count = 0;
    way->inputs[count++].text = way->breakpoint;
    for (int round = 0; round < ROUNDS; round++)
        for (const char *const *command = way->commands; *command; command++)
            way->inputs[count++].text = *command;
    way->options = (struct host_options){
        .batch = true, .debugger_inputs = way->inputs, .debugger_input_count = count};
    static const struct claims no_claims;
    way->debugger = debugger_new(&way->options, &no_claims, false);
    return way->debugger || epu_fail(error, "out of memory");
}

// The first launch also sets the arguments. They leave the world to be loaded in every launch.
static bool open_way(struct way *way, const struct scene_art *art, epu_error *error) {
    epu_device *device = epu_open(NULL, error);
    way->seconds = INFINITY;
    if (!device)
        return false;
    if (way->checks && !(way->checker = emu_checker_new(device)))
        return epu_fail(error, "out of memory");
    return raycaster_open(&way->raycaster, device, RAYCASTER_ASSEMBLY, &art->world, WIDTH, HEIGHT,
                          error) &&
           raycaster_draw(&way->raycaster, NULL, &view, drawn, error) &&
           (!way->breakpoint || open_debugger(way, error));
}

static bool time_launch(struct way *way, epu_error *error) {
    epu_kernel *kernel = way->raycaster.kernel;
    void *frame = memset(epu_buffer_data(way->raycaster.frame), 1, sizeof expected);
    double start = isa_seconds(CLOCK_PROCESS_CPUTIME_ID);
    if (!(way->debugger ? debugger_launch(way->debugger, kernel, error)
                        : epu_launch(kernel, error)))
        return false;
    way->seconds = fmin(way->seconds, isa_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
    return memcmp(frame, expected, sizeof expected) == 0 ||
           epu_fail(error, "a frame differs from the model's");
}

static bool measure(const struct scene_art *art, epu_error *error) {
    struct scene scene = scene_default();
    scene_project(art, &scene, WIDTH, HEIGHT, &view);
    raycaster_draw_model(&art->world, &view, expected);
    for (struct way *way = ways; way < ways + WAYS; way++)
        if (!open_way(way, art, error))
            return false;
    for (int round = 0; round < ROUNDS; round++)
        for (struct way *way = ways; way < ways + WAYS; way++)
            if (!time_launch(way, error))
                return false;
    return true;
}

static void show(FILE *out, const char *name, double seconds) {
    fprintf(out, "| %s | %.2f ms | %.2f |\n", name, seconds * 1e3, ways[PLAIN].seconds / seconds);
}

static void show_all(FILE *out) {
    fprintf(out, "\n| Case | Time | Speed |\n| --- | --- | --- |\n");
    show(out, "A plain launch", ways[PLAIN].seconds);
    show(out, "`continue`, with a breakpoint that is hit once", ways[HIT_ONCE].seconds);
    show(out, "`continue`, with a condition that is tested 40 times", ways[CONDITIONAL].seconds);
    show(out, "`reverse-stepi` from the end",
         fmax(ways[STEP_BACK].seconds - ways[HIT_ONCE].seconds, 1e-6));
    show(out, "`--check`", ways[CHECKED].seconds);
}

int main(void) {
    // The debugger's own output is not wanted.
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (!out || !freopen("/dev/null", "w", stdout))
        return EPU_EXIT_BAD_INPUT;
    epu_error error;
    struct wad *wad = wad_open(NULL, 0, NULL, NULL, &error);
    struct scene_art *art = wad ? scene_art_load(wad, &error) : NULL;
    int status = art && measure(art, &error) ? EPU_EXIT_OK : epu_host_report(NULL, &error);
    if (status == EPU_EXIT_OK)
        show_all(out);
    for (struct way *way = ways; way < ways + WAYS; way++) {
        debugger_free(way->debugger);
        if (way->checker)
            emu_checker_free(way->checker);
        if (way->raycaster.kernel)
            epu_close(epu_kernel_device(way->raycaster.kernel));
    }
    free(art);
    if (wad)
        wad_close(wad);
    return fclose(out) == 0 ? status : EPU_EXIT_BAD_INPUT;
}
