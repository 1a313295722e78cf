// For kernels in C and C++: walks one ray on each PE through a grid, to the first solid cell after
// the one it starts in. It gives what dda_model gives. dda.inc is the same in assembly, and
// explains why `lead` is exact.
#ifndef KERNELS_DDA_CAST_H
#define KERNELS_DDA_CAST_H

#include "model.h"

#include <epu/fx.h>
#include <epu/kernel.h>

enum {
    DDA_MAX_SIDE = 256, // a trail keeps each coordinate in a byte
    DDA_MAX_STEPS = 32,
    DDA_ONE = 1 << 16,
    DDA_Y_LINE = 1 << 16, // in a trail, above x and y
    DDA_NOWHERE = -1,
};

struct dda_walk {
    uint32_t x, y; // the cell; a negative number is as far outside the map as a large one
    uint32_t step_x, step_y;
    uint32_t run, rise; // |dx| and |dy|
    uint32_t lead;      // the next line is an x line if this is at least `rise`
};

// The distance to the first line along one axis.
EPU_INLINE uint32_t dda_gap(int32_t origin, int32_t direction) {
    uint32_t fraction = (uint32_t)origin % DDA_ONE;
    return direction < 0 ? fraction : DDA_ONE - fraction;
}

EPU_INLINE uint32_t dda_magnitude(int32_t value) {
    return value < 0 ? -(uint32_t)value : (uint32_t)value;
}

EPU_INLINE struct dda_walk dda_start(struct dda_ray ray) {
    uint32_t run = dda_magnitude(ray.dx), rise = dda_magnitude(ray.dy);
    uint64_t lead = (uint64_t)dda_gap(ray.y, ray.dy) * run +
                    (uint64_t)(DDA_ONE - dda_gap(ray.x, ray.dx)) * rise;
    struct dda_walk walk = {.x = (uint32_t)(ray.x >> 16),
                            .y = (uint32_t)(ray.y >> 16),
                            .step_x = ray.dx < 0 ? -1U : 1,
                            .step_y = ray.dy < 0 ? -1U : 1,
                            .run = run,
                            .rise = rise,
                            .lead = (uint32_t)(lead >> 16)};
    return walk;
}

EPU_INLINE bool dda_is_inside(struct dda_map map, const struct dda_walk *walk) {
    return walk->x < (uint32_t)map.width && walk->y < (uint32_t)map.height;
}

// Moves into the next cell, and returns its trail: x, y and the kind of line crossed.
EPU_INLINE int32_t dda_step(struct dda_walk *walk) {
    bool x_line = walk->lead >= walk->rise;
    if (x_line) {
        walk->lead -= walk->rise;
        walk->x += walk->step_x;
    } else {
        walk->lead += walk->run;
        walk->y += walk->step_y;
    }
    return (int32_t)pack8(walk->x, walk->y) | (x_line ? 0 : DDA_Y_LINE);
}

// Takes `steps` steps, and returns the trail of the first solid cell among them. Where a ray goes
// does not depend on what the cells hold, so all their gathers are queued before any is read.
EPU_INLINE int32_t dda_round(struct dda_map map, struct dda_walk *walk, int steps) {
    int32_t cells[DDA_MAX_STEPS], trails[DDA_MAX_STEPS];
    for (int i = 0; i < steps; i++) {
        int32_t trail = dda_step(walk);
        bool inside = dda_is_inside(map, walk);
        cells[i] = map.cells[inside ? walk->y * (uint32_t)map.width + walk->x : 0];
        trails[i] = inside ? trail : DDA_NOWHERE; // a ray never comes back in
    }
    int32_t first = DDA_NOWHERE;
    for (int i = steps - 1; i >= 0; i--)
        if (cells[i] & map.solid)
            first = trails[i];
    return first;
}

EPU_INLINE struct dda_hit dda_hit_at(struct dda_ray ray, int32_t trail) {
    struct dda_hit hit = {-1, -1, -1, 0};
    if (trail == DDA_NOWHERE)
        return hit;
    hit.x = trail & 0xff;
    hit.y = trail >> 8 & 0xff;
    hit.side = trail >> 16;
    int32_t origin = hit.side ? ray.y : ray.x, direction = hit.side ? ray.dy : ray.dx;
    // Going backwards, a ray enters a cell by its far line.
    int32_t line = (hit.side ? hit.y : hit.x) + (direction < 0);
    hit.t = fx_div(line * DDA_ONE - origin, direction);
    return hit;
}

// `steps`, a constant up to DDA_MAX_STEPS, is the length of a round. Short rounds suit crowded
// maps.
EPU_INLINE struct dda_hit dda_cast(struct dda_map map, struct dda_ray ray, int steps) {
    struct dda_walk walk = dda_start(ray);
    int32_t trail = DDA_NOWHERE;
    if (ray.dx || ray.dy)
        while (trail == DDA_NOWHERE && dda_is_inside(map, &walk))
            trail = dda_round(map, &walk, steps);
    return dda_hit_at(ray, trail);
}

#endif
