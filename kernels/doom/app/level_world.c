// A level of the WAD as a world. Its things stand still, and the pistol is an overlay on the view.
#include "kernels/doom/app/world.h"
#include "kernels/doom/level/level.h"

#include <stdlib.h>

struct level_world {
    struct world world;
    const struct app *app;
    struct level *level;
    struct level_renderer *renderer;
    struct level_camera camera;
    struct scene_weapon weapon;
    struct wad_picture pistol[SCENE_PISTOL_FRAMES];
    uint8_t frame[CANVAS_MAX_PIXELS];
};

static struct pose pose(const struct world *world) {
    const struct level_camera *camera = &((const struct level_world *)world)->camera;
    return (struct pose){(double)camera->x / (double)LEVEL_UNIT,
                         (double)camera->y / (double)LEVEL_UNIT, camera->angle * 360.0 / 0x1p32};
}

static void turn(struct world *world, double degrees) {
    ((struct level_world *)world)->camera.angle += level_angle(degrees);
}

static void walk(struct world *world, double forward, double right) {
    struct level_world *self = (struct level_world *)world;
    level_walk(self->level, &self->camera, forward, right);
}

static enum shot tick(struct world *world, const struct pistol *pistol) {
    ((struct level_world *)world)->weapon = pistol->look;
    return pistol->fired ? SHOT_MISSED : SHOT_NONE;
}

static void draw_pistol(const struct level_world *self, enum scene_pistol_frame frame,
                        struct canvas *canvas) {
    const struct wad_picture *picture = &self->pistol[frame];
    struct scene_picture outline = {picture->width, picture->height, picture->left, picture->top,
                                    0};
    canvas_draw_picture(canvas, picture, level_palette(self->level),
                        scene_weapon_box(&outline, &self->weapon, canvas->width, canvas->height));
}

static bool draw(struct world *world, epu_error *error) {
    struct level_world *self = (struct level_world *)world;
    if (self->renderer)
        return level_render(self->renderer, self->app->host, &self->camera, self->frame, error);
    return level_render_model(self->level, &self->camera, self->frame, error);
}

static void show(const struct world *world, struct canvas *canvas) {
    const struct level_world *self = (const struct level_world *)world;
    const uint8_t *palette = level_palette(self->level);
    for (int i = 0; i < canvas->width * canvas->height; i++)
        canvas->pixels[i] = palette_color(palette, self->frame[i]);
    if (self->weapon.shown)
        draw_pistol(self, self->weapon.frame, canvas);
    if (self->weapon.shown && self->weapon.frame == SCENE_FIRING)
        draw_pistol(self, SCENE_MUZZLE_FLASH, canvas);
}

static void draw_map(const struct world *world, const struct minimap *map) {
    static const struct rgb colors[] = {[LEVEL_WALL] = {230, 50, 50},
                                        [LEVEL_FLOOR_STEP] = {170, 120, 70},
                                        [LEVEL_CEILING_STEP] = {150, 150, 60}};
    struct level_line line;
    for (size_t i = 0; level_line_at(((const struct level_world *)world)->level, i, &line); i++)
        if (line.kind != LEVEL_OPEN)
            minimap_line(map, line.x1, line.y1, line.x2, line.y2, colors[line.kind]);
}

static void close_world(struct world *world) {
    struct level_world *self = (struct level_world *)world;
    for (int frame = 0; frame < SCENE_PISTOL_FRAMES; frame++)
        wad_picture_free(&self->pistol[frame]);
    level_renderer_free(self->renderer);
    level_free(self->level);
    free(self);
}

static bool load(struct level_world *self, const struct app *app, epu_error *error) {
    const struct options *options = app->options;
    struct level_options wanted = {options->width, options->height, !options->no_things,
                                   options->open_doors};
    self->level = level_load(app->wad, options->map, &wanted, error);
    if (!self->level)
        return false;
    self->camera = level_start(self->level);
    if (options->has_camera && !level_place(self->level, options->camera.x, options->camera.y,
                                            options->camera.degrees, &self->camera, error))
        return false;
    for (int frame = 0; options->line.command == COMMAND_PLAY && frame < SCENE_PISTOL_FRAMES;
         frame++)
        if (!wad_read_sprite(app->wad, scene_sprite_lump(SCENE_PISTOL, frame), &self->pistol[frame],
                             error))
            return false;
    if (app->device)
        self->renderer = level_renderer_new(app->device, self->level, error);
    return self->renderer || !app->device;
}

struct world *level_world_open(const struct app *app, epu_error *error) {
    struct level_world *self = allocate(sizeof *self, error);
    if (!self)
        return NULL;
    self->world = (struct world){pose, turn, walk, tick, draw, show, draw_map, close_world};
    self->app = app;
    if (load(self, app, error))
        return &self->world;
    close_world(&self->world);
    return NULL;
}
