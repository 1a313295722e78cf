// The options of epu-doom and their help. Every value is checked before any work starts.
#include "kernels/doom/app/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RENDER = 1 << COMMAND_RENDER, PLAY = 1 << COMMAND_PLAY, BOTH = RENDER | PLAY };
enum { MAX_FRAMES = 100000, MAX_COORDINATE = 32767 };

static const struct epu_cli_command commands[] = {
    [COMMAND_RENDER] = {"render", NULL}, [COMMAND_PLAY] = {"play", NULL}, {0}};

static const char help[] =
    "Usage: epu-doom render -o OUT.png [OPTION]...   draw a frame into a file\n"
    "       epu-doom play [OPTION]...                play in a window\n"
    "\n"
    "Draws DOOM with a kernel on the emulator: a raycaster, or a renderer of real levels.\n"
    "\n"
    "  --wad FILE              read this WAD; later ones override earlier ones\n"
    "                          (default: Freedoom, from DOOMWADDIR or Debian's folder)\n"
    "  --map NAME              a level of the WAD, such as E1M1, in place of the\n"
    "                          raycaster's grid\n"
    "  --raycaster asm|cpp|calibration\n"
    "                          the grid's kernel: in assembly (default), in C++, or in\n"
    "                          C++ with the data movement of Quadric's demo\n"
    "  --camera X,Y,DEGREES    in cells of the grid or units of the level; 0 degrees is\n"
    "                          east and 90 north (default: 8,5,0 or the player's start)\n"
    "  --size 320x200|224x168  of the frame (default 320x200)\n"
    "  --no-things             leave out all sprites\n"
    "  --open-doors            with --map: start with every door open\n"
    "  --reference             draw with the C model, not the kernel\n"
    "  -o, --output FILE       render: the image, .png, .ppm or .npy\n"
    "  --frames N              render: N frames, turning 1 degree each; the last is saved\n"
    "  --events                play: print a line for each thing that happens\n"
    "\n"
    "In play, W A S D move, the arrows turn, Shift runs, Space shoots, Tab shows a\n"
    "minimap and Esc quits.\n";

static const char examples[] = "  epu-doom render -o frame.png --profile\n"
                               "  epu-doom play --map E1M1 --open-doors\n";

static bool parse_wad(const char *path, void *settings, epu_error *error) {
    struct options *options = settings;
    if (options->wad_count == OPTIONS_MAX_WADS)
        return epu_fail(error, "--wad may be given at most %d times", OPTIONS_MAX_WADS);
    options->wads[options->wad_count++] = path;
    return true;
}

// Reads a finite number and the character that must follow it.
static bool read_number(const char **text, char follower, double *value) {
    char *end;
    *value = strtod(*text, &end);
    bool good = end != *text && *end == follower && isfinite(*value);
    *text = end + 1;
    return good;
}

static bool parse_camera(const char *text, void *settings, epu_error *error) {
    struct options *options = settings;
    struct pose *camera = &options->camera;
    const char *at = text;
    if (!read_number(&at, ',', &camera->x) || !read_number(&at, ',', &camera->y) ||
        !read_number(&at, '\0', &camera->degrees))
        return epu_fail(error, "--camera takes X,Y,DEGREES, such as 8,5,0, not `%s`", text);
    if (fmax(fabs(camera->x), fabs(camera->y)) > (double)MAX_COORDINATE)
        return epu_fail(error, "--camera takes X and Y from -%d to %d, not `%s`", MAX_COORDINATE,
                        MAX_COORDINATE, text);
    camera->degrees = fmod(camera->degrees, 360);
    options->has_camera = true;
    return true;
}

static bool parse_size(const char *text, void *settings, epu_error *error) {
    struct options *options = settings;
    bool small = strcmp(text, "224x168") == 0;
    if (!small && strcmp(text, "320x200") != 0)
        return epu_fail(error, "--size takes 320x200 or 224x168, not `%s`", text);
    options->width = small ? 224 : 320;
    options->height = small ? 168 : 200;
    return true;
}

static bool parse_raycaster(const char *text, void *settings, epu_error *error) {
    static const char *const names[RAYCASTER_KINDS] = {"asm", "cpp", "calibration"};
    struct options *options = settings;
    for (options->raycaster = 0; options->raycaster < RAYCASTER_KINDS; options->raycaster++)
        if (!strcmp(text, names[options->raycaster]))
            return true;
    return epu_fail(error, "--raycaster takes asm, cpp or calibration, not `%s`", text);
}

bool options_parse(struct options *options, char **argv, epu_error *error) {
    *options = (struct options){.width = 320, .height = 200, .frames = 1};
    const struct epu_cli_option table[EPU_CLI_MAX_OPTIONS] = {
        {"--wad", BOTH, .parse = parse_wad},
        {"--map", BOTH, .text = &options->map},
        {"--raycaster", BOTH, .parse = parse_raycaster},
        {"--camera", BOTH, .parse = parse_camera},
        {"--size", BOTH, .parse = parse_size},
        {"--no-things", BOTH, .flag = &options->no_things},
        {"--open-doors", BOTH, .flag = &options->open_doors, .needs = "--map"},
        {"--reference", BOTH, .flag = &options->reference},
        {"--output", RENDER, .needed_by = RENDER, .letter = "-o", .text = &options->output},
        {"--frames", RENDER, .whole = &options->frames, .least = 1, .greatest = MAX_FRAMES},
        {"--events", PLAY, .flag = &options->events},
    };
    struct epu_cli_syntax syntax = {"epu-doom", help, examples, commands, table, options};
    if (!epu_cli_parse(&syntax, argv, &options->line, error))
        return false;
    if (!options->map || options->raycaster == RAYCASTER_ASSEMBLY)
        return true;
    epu_error_set(error, "--raycaster draws the grid, and does not go with --map");
    error->status = EPU_WRONG_USAGE;
    return false;
}
