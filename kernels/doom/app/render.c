// `epu-doom render`: draws the frames, saves the last, and sums up what they cost.
#include "kernels/doom/app/world.h"

#include <epu_cli.h>

#include <inttypes.h>

struct costs {
    epu_stats first;
    uint64_t later_cycles, most_later_cycles;
};

static void count_frame(struct costs *costs, uint32_t frame, const epu_stats *stats) {
    if (frame == 0) {
        costs->first = *stats;
        return;
    }
    costs->later_cycles += stats->cycles;
    if (stats->cycles > costs->most_later_cycles)
        costs->most_later_cycles = stats->cycles;
}

static void print_custom_machine(const epu_machine *machine) {
    char text[EPU_MACHINE_TEXT_BYTES];
    if (!epu_machine_is_preset(machine))
        fprintf(stderr, "on a custom machine: %s\n", epu_machine_text(machine, text, sizeof text));
}

static void print_costs(const struct costs *costs, uint32_t frames) {
    const epu_stats *first = &costs->first;
    fprintf(stderr,
            "first frame: %" PRIu64 " cycles, %" PRIu64 " bytes in, %" PRIu64 " bytes out\n",
            first->cycles, first->ddr_read, first->ddr_write);
    if (frames == 1)
        return;
    double mean = (double)costs->later_cycles / (frames - 1);
    fprintf(stderr,
            "later frames: %.0f cycles on average and %" PRIu64
            " at most; the chip would draw %.0f a second\n",
            mean, costs->most_later_cycles, (double)first->clock_hz / mean);
}

static bool draw_frames(const struct app *app, struct world *world, struct costs *costs,
                        epu_error *error) {
    bool drawn = true;
    for (uint32_t frame = 0; drawn && frame < app->options->frames; frame++) {
        drawn = world->draw(world, error);
        if (drawn && app->device)
            count_frame(costs, frame, epu_last_stats(app->device));
        world->turn(world, 1);
        epu_cli_show_progress(app->host, "frames", frame + 1, app->options->frames);
    }
    return drawn;
}

bool render(const struct app *app, struct world *world, epu_error *error) {
    const struct options *options = app->options;
    struct canvas *canvas = app->canvas;
    struct costs costs = {0};
    epu_layout layout = {EPU_U8, 0, 3, {(uint32_t)canvas->height, (uint32_t)canvas->width, 3}};
    if (!epu_check_tensor_path(options->output, &layout, error) ||
        !draw_frames(app, world, &costs, error))
        return false;
    world->show(world, canvas);
    if (!epu_write_tensor(options->output, &layout, canvas->pixels, error))
        return false;
    if (app->device) {
        print_custom_machine(epu_device_machine(app->device));
        print_costs(&costs, options->frames);
    }
    return true;
}
