// The raycaster's grid as a world. The kernel draws the enemies and the pistol too.
#include "kernels/doom/app/world.h"

#include <math.h>
#include <stdlib.h>

enum { CELL = RAYCASTER_WALL_SIDE };

struct grid_world {
    struct world world;
    const struct app *app;
    struct scene_art *art;
    struct game game;
    struct raycaster raycaster;
    struct raycaster_view view;
    uint16_t frame[CANVAS_MAX_PIXELS];
};

static struct pose grid_pose(const struct world *world) {
    const struct scene *scene = &((const struct grid_world *)world)->game.scene;
    return (struct pose){scene->x * (double)CELL, scene->y * (double)CELL, scene->degrees};
}

static void grid_turn(struct world *world, double degrees) {
    struct scene *scene = &((struct grid_world *)world)->game.scene;
    scene->degrees = fmod(scene->degrees + degrees + 360, 360);
}

static void grid_walk(struct world *world, double forward, double right) {
    game_walk(&((struct grid_world *)world)->game, forward / (double)CELL, right / (double)CELL);
}

static enum shot grid_tick(struct world *world, const struct pistol *pistol) {
    struct game *game = &((struct grid_world *)world)->game;
    game->scene.weapon = pistol->look;
    enum shot shot = pistol->fired ? game_shoot(game) : SHOT_NONE;
    game_move_enemies(game);
    return shot;
}

// Repeating a channel's top bits takes its greatest value to 255.
static struct rgb widen(uint16_t pixel) {
    unsigned red = pixel >> 11, green = pixel >> 5 & 63, blue = pixel & 31;
    return (struct rgb){(uint8_t)(red << 3 | red >> 2), (uint8_t)(green << 2 | green >> 4),
                        (uint8_t)(blue << 3 | blue >> 2)};
}

static bool grid_draw(struct world *world, epu_error *error) {
    struct grid_world *grid = (struct grid_world *)world;
    const struct app *app = grid->app;
    scene_project(grid->art, &grid->game.scene, app->options->width, app->options->height,
                  &grid->view);
    if (app->device)
        return raycaster_draw(&grid->raycaster, app->host, &grid->view, grid->frame, error);
    raycaster_draw_model(&grid->art->world, &grid->view, grid->frame);
    return true;
}

static void grid_show(const struct world *world, struct canvas *canvas) {
    const struct grid_world *grid = (const struct grid_world *)world;
    for (int i = 0; i < canvas->width * canvas->height; i++)
        canvas->pixels[i] = widen(grid->frame[i]);
}

static void grid_draw_map(const struct world *world, const struct minimap *map) {
    const struct grid_world *grid = (const struct grid_world *)world;
    const struct raycaster_world *plan = &grid->art->world;
    struct rgb wall = {200, 170, 120}, enemy = {255, 40, 40};
    for (int y = 1; y < RAYCASTER_MAP_SIDE; y++)
        for (int x = 1; x < RAYCASTER_MAP_SIDE; x++) {
            bool open = !plan->map[y][x].wall;
            if (open != !plan->map[y][x - 1].wall)
                minimap_line(map, x * CELL, y * CELL, x * CELL, (y + 1) * CELL, wall);
            if (open != !plan->map[y - 1][x].wall)
                minimap_line(map, x * CELL, y * CELL, (x + 1) * CELL, y * CELL, wall);
        }
    const struct scene *scene = &grid->game.scene;
    for (int i = 0; i < scene->thing_count; i++)
        if (grid->game.actors[i].health)
            minimap_mark(map, scene->things[i].x * (double)CELL, scene->things[i].y * (double)CELL,
                         enemy);
}

static void grid_close(struct world *world) {
    free(((struct grid_world *)world)->art);
    free(world);
}

static struct scene first_scene(const struct scene_art *art, const struct options *options) {
    struct scene scene = scene_default();
    if (options->has_camera) {
        scene.x = options->camera.x;
        scene.y = options->camera.y;
        scene.degrees = options->camera.degrees;
    }
    if (options->no_things) {
        scene.thing_count = 0;
        scene.weapon.shown = false;
    }
    const struct raycaster_cell *cell = scene_cell_at(art, scene.x, scene.y);
    if (!cell || cell->wall)
        fprintf(stderr, "epu-doom: warning: the camera at %g,%g is %s\n", scene.x, scene.y,
                cell ? "inside a wall" : "outside the grid, which runs from 0,0 to 16,16");
    return scene;
}

struct world *grid_world_open(const struct app *app, epu_error *error) {
    const struct options *options = app->options;
    struct grid_world *grid = allocate(sizeof *grid, error);
    if (!grid)
        return NULL;
    grid->world = (struct world){grid_pose, grid_turn, grid_walk,     grid_tick,
                                 grid_draw, grid_show, grid_draw_map, grid_close};
    grid->app = app;
    grid->art = scene_art_load(app->wad, error);
    if (!grid->art || (app->device && !raycaster_open(&grid->raycaster, app->device,
                                                      options->raycaster, &grid->art->world,
                                                      options->width, options->height, error))) {
        grid_close(&grid->world);
        return NULL;
    }
    struct scene scene = first_scene(grid->art, options);
    game_start(&grid->game, grid->art, &scene);
    return &grid->world;
}
