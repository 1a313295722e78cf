// epu-doom: opens the WAD, the device and a world, and hands them to `render` or `play`.
#include "kernels/doom/app/world.h"

#include <stdlib.h>

void *allocate(size_t bytes, epu_error *error) {
    void *memory = calloc(1, bytes);
    if (!memory)
        epu_error_set(error, "out of memory");
    return memory;
}

static void print_warnings(const struct wad_warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        fprintf(stderr, "epu-doom: warning: %s\n", warnings->kept[i].message);
    if (warnings->has_more)
        fprintf(stderr, "epu-doom: warning: there is more damage, which is not listed\n");
}

static bool run_in_world(const struct app *app, const struct wad_warnings *warnings,
                         epu_error *error) {
    struct world *world = (app->options->map ? level_world_open : grid_world_open)(app, error);
    print_warnings(warnings);
    if (!world)
        return false;
    bool done = (app->options->line.command == COMMAND_PLAY ? play : render)(app, world, error);
    world->close(world);
    return done && epu_host_finish(app->host, error);
}

static bool claim_files(const struct options *options, epu_host *host, epu_error *error) {
    for (size_t i = 0; i < options->wad_count; i++)
        if (!epu_host_claim_input(host, options->wads[i], error))
            return false;
    return epu_host_claim_output(host, options->output, error);
}

static bool run(const struct options *options, epu_host *host, epu_error *error) {
    static struct canvas canvas;
    canvas.width = options->width;
    canvas.height = options->height;
    epu_device *device = epu_host_open(host, error);
    if (!device || !claim_files(options, host, error))
        return false;
    struct wad_warnings warnings = {0};
    struct wad *wad = wad_open(options->wads, options->wad_count, options->map, &warnings, error);
    struct app app = {options, wad, host, options->reference ? NULL : device, &canvas};
    bool done = wad && epu_host_claim_input(host, wad_freedoom_path(wad), error) &&
                run_in_world(&app, &warnings, error);
    wad_close(wad);
    return done;
}

int main(int argc, char **argv) {
    epu_error error = {0};
    struct options options;
    epu_host *host = epu_cli_host_new("epu-doom", &argc, argv, &error);
    bool done = host && options_parse(&options, argv, &error) &&
                (options.line.is_answered || run(&options, host, &error));
    return epu_cli_finish("epu-doom", host, done, &error);
}
