// What `render` and `play` need of a world, be it the raycaster's grid or a level of the WAD.
//
// Lengths are in map units, of which a cell of the grid has 128.
#ifndef KERNELS_DOOM_APP_WORLD_H
#define KERNELS_DOOM_APP_WORLD_H

#include "kernels/doom/app/canvas.h"
#include "kernels/doom/app/game.h"

// The first member of each kind's own state.
struct world {
    struct pose (*pose)(const struct world *world);
    void (*turn)(struct world *world, double degrees);
    void (*walk)(struct world *world, double forward, double right);
    // One tick for everything but the player's legs.
    enum shot (*tick)(struct world *world, const struct pistol *pistol);
    bool (*draw)(struct world *world, epu_error *error);
    void (*show)(const struct world *world, struct canvas *canvas); // the frame last drawn
    void (*draw_map)(const struct world *world, const struct minimap *map);
    void (*close)(struct world *world);
};

// Everything that a command works with.
struct app {
    const struct options *options;
    const struct wad *wad;
    epu_host *host;
    epu_device *device; // NULL when the C model draws
    struct canvas *canvas;
};

struct world *grid_world_open(const struct app *app, epu_error *error);
struct world *level_world_open(const struct app *app, epu_error *error);

// The commands.
bool render(const struct app *app, struct world *world, epu_error *error);
bool play(const struct app *app, struct world *world, epu_error *error);

// calloc, with a message on failure.
void *allocate(size_t bytes, epu_error *error);

#endif
