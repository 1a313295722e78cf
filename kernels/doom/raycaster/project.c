// Turns a scene into what the kernel reads for one frame: the camera, and each block's sprites.
//
// Sprites are added from the farthest to the nearest. A block that is full drops its farthest.
#include "kernels/doom/raycaster/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLASH_LIGHT = 48, WEAPON_SCREEN_WIDTH = 320 };

static const double nearest_depth = 1.0 / 16, farthest_depth = 64;
// The weapon's frames have their origin this far above the bottom of the screen.
static const double weapon_origin_height = 168;

int32_t scene_fixed(double value) {
    return (int32_t)lround(value * (double)RAYCASTER_ONE);
}

static struct raycaster_camera camera_of(const struct scene *scene) {
    double radians = scene->degrees * M_PI / 180;
    int32_t cosine = scene_fixed(cos(radians)), sine = scene_fixed(sin(radians));
    bool firing = scene->weapon.shown && scene->weapon.frame == SCENE_FIRING;
    return (struct raycaster_camera){.x = scene_fixed(scene->x),
                                     .y = scene_fixed(scene->y),
                                     .forward_x = cosine,
                                     .forward_y = sine,
                                     .right_x = sine,
                                     .right_y = -cosine,
                                     .eye = scene_fixed(scene->eye),
                                     .flash = firing ? FLASH_LIGHT : 0};
}

static void add_to_block(struct raycaster_view *view, int block,
                         const struct raycaster_sprite *sprite) {
    struct raycaster_sprite *list = view->sprites[block];
    if (view->counts[block] == RAYCASTER_BLOCK_SPRITES)
        memmove(list, list + 1, (size_t)--view->counts[block] * sizeof *list);
    list[view->counts[block]++] = *sprite;
}

// One axis of a sprite: the pixels of the screen that it covers, and their texels.
struct span {
    int32_t first, count, texel, step;
};

static struct span span_of(double start, double length, int texels, int screen) {
    double first = round(start), end = round(start + length);
    double shown_first = fmax(first, 0), shown_end = fmin(end, screen);
    if (shown_end <= shown_first)
        return (struct span){0};
    int32_t step = (int32_t)(texels * (double)RAYCASTER_ONE / (end - first));
    return (struct span){(int32_t)shown_first, (int32_t)(shown_end - shown_first),
                         (int32_t)((shown_first - first + 0.5) * step), step};
}

static void add_sprite(struct raycaster_view *view, const struct scene_picture *picture,
                       struct scene_box box, int32_t depth, int32_t light) {
    struct span x = span_of(box.left, box.width, picture->width, view->width);
    struct span y = span_of(box.top, box.height, picture->height, view->height);
    if (!x.count || !y.count)
        return;
    struct raycaster_sprite sprite = {.left = x.first,
                                      .top = y.first,
                                      .width = x.count,
                                      .height = y.count,
                                      .depth = depth,
                                      .u = x.texel,
                                      .u_step = x.step,
                                      .v = y.texel,
                                      .v_step = y.step,
                                      .texels = picture->texels,
                                      .pitch = picture->width,
                                      .light = light};
    for (int row = y.first & -RAYCASTER_BLOCK; row < y.first + y.count; row += RAYCASTER_BLOCK)
        for (int at = x.first & -RAYCASTER_BLOCK; at < x.first + x.count; at += RAYCASTER_BLOCK)
            add_to_block(view, raycaster_block_at(view, at, row), &sprite);
}

static int32_t light_at(const struct scene_art *art, const struct raycaster_view *view, double x,
                        double y, int32_t depth) {
    const struct raycaster_cell *cell = scene_cell_at(art, x, y);
    return raycaster_light(&view->camera, cell ? cell->light : 0, depth);
}

struct scene_sighting scene_sight(const struct scene *scene, const struct scene_thing *thing) {
    double radians = scene->degrees * M_PI / 180, x = thing->x - scene->x, y = thing->y - scene->y;
    return (struct scene_sighting){thing, x * cos(radians) + y * sin(radians),
                                   x * sin(radians) - y * cos(radians)};
}

static int farthest_first(const void *left, const void *right) {
    const struct scene_sighting *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return (a->thing > b->thing) - (a->thing < b->thing);
}

static void add_thing(const struct scene_art *art, const struct scene *scene,
                      const struct scene_sighting *sighting, struct raycaster_view *view) {
    const struct scene_thing *thing = sighting->thing;
    const struct scene_picture *picture = &art->pictures[thing->kind][thing->frame];
    double cell_pixels = view->width / 2.0 / sighting->depth;
    double scale = cell_pixels / (double)RAYCASTER_WALL_SIDE;
    struct scene_box box = {
        .left = view->width / 2.0 + sighting->across * cell_pixels - picture->left * scale,
        .top = view->height / 2.0 + scene->eye * cell_pixels - picture->top * scale,
        .width = picture->width * scale,
        .height = picture->height * scale};
    int32_t depth = scene_fixed(sighting->depth);
    bool glows = thing->kind == SCENE_LAMP || thing->kind == SCENE_TORCH;
    add_sprite(view, picture, box, depth,
               glows ? RAYCASTER_FULL_LIGHT : light_at(art, view, thing->x, thing->y, depth));
}

static void add_things(const struct scene_art *art, const struct scene *scene,
                       struct raycaster_view *view) {
    struct scene_sighting sightings[SCENE_MAX_THINGS];
    size_t count = 0;
    for (int i = 0; i < scene->thing_count; i++) {
        struct scene_sighting sighting = scene_sight(scene, &scene->things[i]);
        if (sighting.depth >= nearest_depth && sighting.depth <= farthest_depth)
            sightings[count++] = sighting;
    }
    qsort(sightings, count, sizeof *sightings, farthest_first);
    for (size_t i = 0; i < count; i++)
        add_thing(art, scene, &sightings[i], view);
}

struct scene_box scene_weapon_box(const struct scene_picture *picture,
                                  const struct scene_weapon *weapon, int width, int height) {
    double scale = (double)width / (double)WEAPON_SCREEN_WIDTH;
    return (struct scene_box){.left = (weapon->sway_x - picture->left) * scale,
                              .top = height +
                                     (weapon->sway_y - picture->top - weapon_origin_height) * scale,
                              .width = picture->width * scale,
                              .height = picture->height * scale};
}

// At depth 0 the weapon is in front of everything.
static void add_weapon(const struct scene_art *art, const struct scene *scene,
                       enum scene_pistol_frame frame, int32_t light, struct raycaster_view *view) {
    const struct scene_picture *picture = &art->pictures[SCENE_PISTOL][frame];
    add_sprite(view, picture, scene_weapon_box(picture, &scene->weapon, view->width, view->height),
               0, light);
}

void scene_project(const struct scene_art *art, const struct scene *scene, int width, int height,
                   struct raycaster_view *view) {
    *view = (struct raycaster_view){.width = width, .height = height, .camera = camera_of(scene)};
    add_things(art, scene, view);
    if (!scene->weapon.shown)
        return;
    add_weapon(art, scene, scene->weapon.frame,
               light_at(art, view, scene->x, scene->y, RAYCASTER_ONE), view);
    if (scene->weapon.frame == SCENE_FIRING)
        add_weapon(art, scene, SCENE_MUZZLE_FLASH, RAYCASTER_FULL_LIGHT, view);
}
