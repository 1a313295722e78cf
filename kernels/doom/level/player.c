// Where the player stands, and how a walk goes.
//
// The player is an upright cylinder that stands on the highest floor under it. A move is taken in
// short steps. A step that would bring the cylinder further into something loses the part of it
// that points that way, so the player slides along walls and can always back out of one.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"

#include <math.h>

enum {
    RADIUS = 16,
    BODY_HEIGHT = 56,
    EYE_HEIGHT = 41,
    EYE_CLEARANCE = 4,
    HIGHEST_STEP = 24,
    LONGEST_STRIDE = 4,
    LONGEST_WALK = 1 << 16,
    SLIDES = 3,
};

struct vector {
    double x, y;
};

struct gap {
    int floor, ceiling;
};

static double dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y;
}

static struct vector moved(struct vector from, struct vector by, double times) {
    return (struct vector){from.x + by.x * times, from.y + by.y * times};
}

static int32_t to_fixed(double units) {
    return (int32_t)lround(units * (double)LEVEL_UNIT);
}

static bool is_on_map(struct vector at) {
    return at.x >= INT16_MIN && at.x <= INT16_MAX && at.y >= INT16_MIN && at.y <= INT16_MAX;
}

struct level_sector *level_sector_at(const struct level *level, int32_t x, int32_t y) {
    uint16_t child = level->root;
    while (!(child & LEVEL_LEAF))
        child = level->nodes[child].children[level_side(&level->nodes[child].divider, x, y)];
    return &level->sectors[level->leaves[child - LEVEL_LEAF].sector];
}

static int32_t eye_in(struct gap gap) {
    return fx(lesser(gap.floor + EYE_HEIGHT, gap.ceiling - EYE_CLEARANCE));
}

struct level_camera level_stand(const struct level *level, int32_t x, int32_t y, uint32_t angle) {
    const struct level_sector *sector = level_sector_at(level, x, y);
    return (struct level_camera){x, y, eye_in((struct gap){sector->floor, sector->ceiling}), angle};
}

uint32_t level_angle(double degrees) {
    return (uint32_t)llround(ldexp(fmod(degrees, 360) / 360, 32));
}

bool level_place(const struct level *level, double x, double y, double degrees,
                 struct level_camera *camera, epu_error *error) {
    if (!is_on_map((struct vector){x, y}) || !isfinite(degrees))
        return epu_fail(error, "the camera %g,%g,%g is off the map: x and y run from %d to %d", x,
                        y, degrees, INT16_MIN, INT16_MAX);
    *camera = level_stand(level, to_fixed(x), to_fixed(y), level_angle(degrees));
    return true;
}

// From the nearest point of the line to `at`.
static struct vector offset_from(const struct level_edge *edge, struct vector at) {
    struct vector along = {edge->to.x - edge->from.x, edge->to.y - edge->from.y};
    struct vector offset = {at.x - edge->from.x, at.y - edge->from.y};
    double reach = dot(offset, along), length = dot(along, along);
    return reach <= 0 ? offset : moved(offset, along, reach < length ? -reach / length : -1);
}

static struct gap narrowed(struct gap gap, const struct level_sector *sector) {
    return (struct gap){greater(gap.floor, sector->floor), lesser(gap.ceiling, sector->ceiling)};
}

static struct gap gap_across(const struct level *level, const struct level_edge *edge,
                             struct gap gap) {
    return narrowed(narrowed(gap, &level->sectors[edge->front]), &level->sectors[edge->back]);
}

static bool stops(const struct level *level, const struct level_edge *edge, int feet) {
    if (edge->blocks || edge->back == LEVEL_NO_SECTOR)
        return true;
    struct gap gap = gap_across(level, edge, (struct gap){feet, INT16_MAX});
    return gap.floor - feet > HIGHEST_STEP || gap.ceiling - gap.floor < BODY_HEIGHT;
}

static struct gap gap_at(const struct level *level, struct vector at) {
    const struct level_sector *sector = level_sector_at(level, to_fixed(at.x), to_fixed(at.y));
    struct gap gap = {sector->floor, sector->ceiling};
    for (uint32_t i = 0; i < level->edge_count; i++) {
        const struct level_edge *edge = &level->edges[i];
        struct vector offset = offset_from(edge, at);
        // A little less than the radius, or rounding would lift a player who leans on a ledge.
        if (edge->back != LEVEL_NO_SECTOR && dot(offset, offset) < (RADIUS - 1) * (RADIUS - 1)) {
            struct gap across = gap_across(level, edge, gap);
            gap = across.ceiling - across.floor >= BODY_HEIGHT ? across : gap;
        }
    }
    return gap;
}

static bool intrudes(struct vector before, struct vector after, int distance) {
    return dot(after, after) < distance * distance &&
           dot(after, after) < dot(before, before) - 1e-6;
}

// If the step runs into something, gives the direction from that thing to the player.
static bool find_obstacle(const struct level *level, struct vector at, struct vector step, int feet,
                          struct vector *away) {
    struct vector next = moved(at, step, 1);
    for (uint32_t i = 0; i < level->edge_count; i++) {
        const struct level_edge *edge = &level->edges[i];
        *away = offset_from(edge, at);
        bool crosses = dot(*away, *away) < RADIUS * RADIUS && dot(*away, step) < -1e-6;
        if ((crosses || intrudes(*away, offset_from(edge, next), RADIUS)) &&
            stops(level, edge, feet))
            return true;
    }
    for (uint32_t i = 0; i < level->thing_count; i++) {
        const struct level_thing *thing = &level->things[i];
        *away = (struct vector){at.x - thing->at.x, at.y - thing->at.y};
        if (thing->radius && intrudes(*away, moved(*away, step, 1), RADIUS + thing->radius))
            return true;
    }
    return false;
}

static struct vector take_step(const struct level *level, struct vector at, struct vector step) {
    int feet = gap_at(level, at).floor;
    struct vector away;
    for (int slide = 0; slide < SLIDES; slide++) {
        if (!find_obstacle(level, at, step, feet, &away))
            return is_on_map(moved(at, step, 1)) ? moved(at, step, 1) : at;
        step = moved(step, away, -dot(step, away) / dot(away, away));
    }
    return at;
}

void level_walk(const struct level *level, struct level_camera *camera, double forward,
                double right) {
    double heading = ldexp(camera->angle, -32) * 2 * M_PI, length = hypot(forward, right);
    if (!(length > 0 && length <= (double)LONGEST_WALK))
        return;
    int steps = (int)ceil(length / (double)LONGEST_STRIDE);
    struct vector step = {(forward * cos(heading) + right * sin(heading)) / steps,
                          (forward * sin(heading) - right * cos(heading)) / steps};
    struct vector at = {(double)camera->x / (double)LEVEL_UNIT,
                        (double)camera->y / (double)LEVEL_UNIT};
    for (int i = 0; i < steps; i++)
        at = take_step(level, at, step);
    camera->x = to_fixed(at.x);
    camera->y = to_fixed(at.y);
    camera->z = eye_in(gap_at(level, at));
}
