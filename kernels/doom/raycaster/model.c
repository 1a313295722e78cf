// What raycaster.s draws, in plain C, one pixel at a time. The arithmetic rounds as the kernel's
// does, so the two agree on every pixel.
#include "libc-epu/model.h"
#include "kernels/doom/raycaster/raycaster.h"

#include <stdlib.h>
#include <string.h>

enum {
    GLOW = 400,
    GLOW_OFFSET = 2 * RAYCASTER_ONE,
    FAR = 256 * RAYCASTER_ONE, // a wall this far away covers no pixel
    SLOPE_BITS = 24,
    TEXEL = RAYCASTER_ONE / RAYCASTER_WALL_SIDE,
};

struct column {
    int32_t ray_x, ray_y, depth, light;
    const uint8_t *texels;
};

struct sample {
    uint8_t texel;
    int32_t light;
};

// The slope from the middle of `size` pixels to the middle of one.
static int32_t slope_of(const struct raycaster_view *view, int pixel, int size) {
    return (2 * pixel + 1 - size) * ((1 << SLOPE_BITS) / view->width);
}

int32_t raycaster_light(const struct raycaster_camera *camera, int32_t cell_light, int32_t depth) {
    int32_t light = cell_light + camera->flash + GLOW * RAYCASTER_ONE / (depth + GLOW_OFFSET);
    return light < RAYCASTER_FULL_LIGHT ? light : RAYCASTER_FULL_LIGHT;
}

static const uint8_t *wall_texels(const struct raycaster_world *world, struct dda_ray ray,
                                  struct dda_hit hit) {
    int32_t along =
        hit.side ? ray.x + fx_multiply(ray.dx, hit.t, 16) : ray.y + fx_multiply(ray.dy, hit.t, 16);
    int u = (along & (RAYCASTER_ONE - 1)) / TEXEL;
    bool runs_backwards = hit.side ? ray.dy < 0 : ray.dx >= 0;
    int texture = world->map[hit.y][hit.x].wall - 1;
    return world->walls[texture][runs_backwards ? RAYCASTER_WALL_SIDE - 1 - u : u];
}

// A wall is lit by the cell in front of it.
static int32_t wall_light(const struct raycaster_world *world,
                          const struct raycaster_camera *camera, struct dda_ray ray,
                          struct dda_hit hit) {
    if (hit.side)
        hit.y += ray.dy < 0 ? 1 : -1;
    else
        hit.x += ray.dx < 0 ? 1 : -1;
    int32_t light = raycaster_light(camera, world->map[hit.y][hit.x].light, hit.t);
    return hit.side ? light * 3 / 4 : light;
}

static struct column cast_column(const struct raycaster_world *world,
                                 const struct raycaster_view *view, int x) {
    const struct raycaster_camera *camera = &view->camera;
    int32_t slope = slope_of(view, x, view->width);
    struct dda_ray ray = {camera->x, camera->y,
                          camera->forward_x + fx_multiply(slope, camera->right_x, SLOPE_BITS),
                          camera->forward_y + fx_multiply(slope, camera->right_y, SLOPE_BITS)};
    struct dda_hit hit = raycaster_cast(world, ray);
    if (hit.side < 0)
        return (struct column){ray.dx, ray.dy, FAR, 0, world->walls[0][0]};
    return (struct column){ray.dx, ray.dy, hit.t, wall_light(world, camera, ray, hit),
                           wall_texels(world, ray, hit)};
}

struct dda_hit raycaster_cast(const struct raycaster_world *world, struct dda_ray ray) {
    int32_t cells[RAYCASTER_MAP_SIDE * RAYCASTER_MAP_SIDE];
    memcpy(cells, world->map, sizeof cells);
    return dda_model(&(struct dda_map){cells, RAYCASTER_MAP_SIDE, RAYCASTER_MAP_SIDE, 0xff}, ray);
}

// The texel along one axis of the map, wrapping round it.
static unsigned floor_texel(int32_t origin, int32_t ray, int32_t depth) {
    uint32_t position = ((uint32_t)origin << 12) + (uint32_t)(depth >> 2) * (uint32_t)(ray >> 2);
    return position / (TEXEL << 12);
}

static struct sample sample_flat(const struct raycaster_world *world,
                                 const struct raycaster_view *view, const struct column *column,
                                 int y) {
    const struct raycaster_camera *camera = &view->camera;
    int32_t slope = slope_of(view, y, view->height);
    int64_t height = slope > 0 ? camera->eye : RAYCASTER_ONE - camera->eye;
    int32_t depth = (int32_t)(height * (1 << SLOPE_BITS) / abs(slope));
    unsigned u = floor_texel(camera->x, column->ray_x, depth);
    unsigned v = floor_texel(camera->y, column->ray_y, depth);
    struct raycaster_cell cell = world->map[v / RAYCASTER_WALL_SIDE][u / RAYCASTER_WALL_SIDE];
    int flat = slope > 0 ? cell.floor : cell.ceiling;
    return (struct sample){world->flats[flat][v % RAYCASTER_FLAT_SIDE][u % RAYCASTER_FLAT_SIDE],
                           raycaster_light(camera, cell.light, depth)};
}

static struct sample sample_surface(const struct raycaster_world *world,
                                    const struct raycaster_view *view, const struct column *column,
                                    int y) {
    int32_t half_pixel = (1 << SLOPE_BITS) / view->width;
    int64_t half_step = fx_multiply(column->depth, half_pixel * RAYCASTER_WALL_SIDE, SLOPE_BITS);
    int64_t v = (RAYCASTER_ONE - view->camera.eye) * RAYCASTER_WALL_SIDE +
                (2 * y + 1 - view->height) * half_step;
    if (v < 0 || v >= RAYCASTER_WALL_SIDE * RAYCASTER_ONE)
        return sample_flat(world, view, column, y);
    return (struct sample){column->texels[v >> 16], column->light};
}

static void paint_sprite(const struct raycaster_world *world, const struct raycaster_sprite *sprite,
                         int x, int y, struct sample *sample) {
    x -= sprite->left;
    y -= sprite->top;
    if (x < 0 || x >= sprite->width || y < 0 || y >= sprite->height)
        return;
    int u = (sprite->u + x * sprite->u_step) >> 16, v = (sprite->v + y * sprite->v_step) >> 16;
    uint8_t texel = world->sprites.texels[sprite->texels + v * sprite->pitch + u];
    if (texel != RAYCASTER_TRANSPARENT)
        *sample = (struct sample){texel, sprite->light};
}

// One 8-bit channel times light / 256, rounded to that many bits.
static unsigned lit_channel(uint32_t channel, int32_t light, int bits) {
    return ((channel & 0xff) * (uint32_t)light + (1U << (15 - bits))) >> (16 - bits);
}

static uint16_t shade(const struct raycaster_world *world, struct sample sample) {
    uint32_t color = world->sprites.palette[sample.texel];
    return (uint16_t)(lit_channel(color >> 16, sample.light, 5) << 11 |
                      lit_channel(color >> 8, sample.light, 6) << 5 |
                      lit_channel(color, sample.light, 5));
}

static uint16_t draw_pixel(const struct raycaster_world *world, const struct raycaster_view *view,
                           const struct column *column, int x, int y) {
    struct sample sample = sample_surface(world, view, column, y);
    int block = raycaster_block_at(view, x, y);
    for (int i = 0; i < view->counts[block] && i < RAYCASTER_BLOCK_SPRITES; i++)
        if (view->sprites[block][i].depth <= column->depth)
            paint_sprite(world, &view->sprites[block][i], x, y, &sample);
    return shade(world, sample);
}

void raycaster_draw_model(const struct raycaster_world *world, const struct raycaster_view *view,
                          uint16_t *frame) {
    for (int x = 0; x < view->width; x++) {
        struct column column = cast_column(world, view, x);
        for (int y = 0; y < view->height; y++)
            frame[y * view->width + x] = draw_pixel(world, view, &column, x, y);
    }
}
