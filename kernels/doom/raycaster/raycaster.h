// Two ways to draw a view of the raycaster's world: a kernel, and the C model.
#ifndef KERNELS_DOOM_RAYCASTER_RAYCASTER_H
#define KERNELS_DOOM_RAYCASTER_RAYCASTER_H

#include "kernels/dda/model.h"
#include "kernels/doom/raycaster/layout.h"

#include <epu_host.h>

// What comes in with every frame. Blocks are in rows of width / RAYCASTER_BLOCK, and a block's
// sprites run from the farthest to the nearest.
struct raycaster_view {
    int width, height;
    struct raycaster_camera camera;
    int32_t counts[RAYCASTER_MAX_BLOCKS];
    struct raycaster_sprite sprites[RAYCASTER_MAX_BLOCKS][RAYCASTER_BLOCK_SPRITES];
};

static inline int raycaster_block_at(const struct raycaster_view *view, int x, int y) {
    return y / RAYCASTER_BLOCK * (view->width / RAYCASTER_BLOCK) + x / RAYCASTER_BLOCK;
}

// The first wall that a ray meets, by the C model.
struct dda_hit raycaster_cast(const struct raycaster_world *world, struct dda_ray ray);
// The light on something at that depth, in a cell with that light.
int32_t raycaster_light(const struct raycaster_camera *camera, int32_t cell_light, int32_t depth);

// A frame is `height` rows of `width` RGB565 pixels.
void raycaster_draw_model(const struct raycaster_world *world, const struct raycaster_view *view,
                          uint16_t *frame);

// All take the same arguments and draw the same frames. The last two need the C++ compiler.
enum raycaster_kind {
    RAYCASTER_ASSEMBLY,    // raycaster.s
    RAYCASTER_CPP,         // raycaster.cpp
    RAYCASTER_CALIBRATION, // calibration.cpp
    RAYCASTER_KINDS
};

// A kernel on a device, which owns everything here.
struct raycaster {
    epu_kernel *kernel;
    epu_buffer *camera, *counts, *records, *frame;
    bool resident; // the world is in OCM
};

bool raycaster_open(struct raycaster *raycaster, epu_device *device, enum raycaster_kind kind,
                    const struct raycaster_world *world, int width, int height, epu_error *error);
// One launch, through `host` unless that is NULL. The view has the size given to raycaster_open.
bool raycaster_draw(struct raycaster *raycaster, epu_host *host, const struct raycaster_view *view,
                    uint16_t *frame, epu_error *error);

#endif
