// The command line of epu-doom, once the host library has taken out the common options.
#ifndef KERNELS_DOOM_APP_OPTIONS_H
#define KERNELS_DOOM_APP_OPTIONS_H

#include "kernels/doom/raycaster/raycaster.h"

#include <epu_cli.h>

enum { OPTIONS_MAX_WADS = 64 };

enum command { COMMAND_RENDER, COMMAND_PLAY };

struct pose {
    double x, y, degrees;
};

struct options {
    struct epu_cli_line line;
    const char *wads[OPTIONS_MAX_WADS];
    size_t wad_count;
    const char *map; // NULL for the raycaster's grid
    const char *output;
    bool has_camera;
    struct pose camera;
    int width, height;
    enum raycaster_kind raycaster;
    uint32_t frames;
    bool no_things, open_doors, reference, events;
};

bool options_parse(struct options *options, char **argv, epu_error *error);

#endif
