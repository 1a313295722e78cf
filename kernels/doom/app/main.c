// epu-doom: opens the WAD, the device and a world, and hands them to `render` or `play`.
#include "kernels/doom/app/world.h"

#include <stdlib.h>
#include <time.h>

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void *allocate(size_t bytes, epu_error *error) {
    void *memory = calloc(1, bytes);
    if (!memory)
        epu_error_set(error, "out of memory");
    return memory;
}

static bool run_in_world(const struct app *app, epu_error *error) {
    struct world *world = (app->options->map ? level_world_open : grid_world_open)(app, error);
    if (!world)
        return false;
    bool done = (app->options->command == COMMAND_PLAY ? play : render)(app, world, error);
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
    if (!claim_files(options, host, error))
        return false;
    epu_device *device = options->reference ? NULL : epu_host_open(host, error);
    if (!device && !options->reference)
        return false;
    struct wad *wad = wad_open(options->wads, options->wad_count, options->map, error);
    if (!wad)
        return false;
    bool done = run_in_world(&(struct app){options, wad, host, device, &canvas}, error);
    wad_close(wad);
    return done;
}

int main(int argc, char **argv) {
    epu_error error;
    struct options options;
    int status = EPU_EXIT_OK;
    epu_host *host = epu_host_new("epu-doom", &argc, argv, &error);
    if (!host || !options_parse(&options, argc, argv, &error)) {
        fprintf(stderr, "epu-doom: %s\nTry `epu-doom --help`.\n", error.message);
        status = EPU_EXIT_USAGE;
    } else if (options.command == COMMAND_HELP) {
        options_print_help(stdout);
    } else if (options.command == COMMAND_VERSION) {
        printf("epu-doom %s\n", epu_version());
    } else if (!run(&options, host, &error)) {
        status = epu_host_report(host, &error);
    }
    if (host)
        epu_host_free(host);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EPU_EXIT_OK) {
        fputs("epu-doom: cannot write to standard output\n", stderr);
        status = EPU_EXIT_BAD_INPUT;
    }
    return status;
}
