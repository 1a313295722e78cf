// Floors, ceilings and sky. The walls note which plane owns each pixel. Along a row a plane is at
// one distance, so each span of it needs one point of the flat and a constant step.
#include "kernels/doom/level/model/view.h"

enum { SKY_HORIZON = 100, SKY_COLUMN_SHIFT = 22 };

void model_extend_plane(struct view *view, struct plane *plane, struct range columns) {
    for (int x = columns.first; x < columns.end && !plane->cut; x++)
        if (view->first_plane_has[plane->surface][x])
            plane->cut = ++view->cuts;
}

// The sky is a texture at full brightness that turns with the eye, 1,024 columns to a turn.
static void draw_sky(struct view *view, int x, struct range rows) {
    const struct level_texture *sky = &view->level->textures[view->level->sky];
    uint32_t column = (view->eye.angle + view->tables->column_angle[x]) >> SKY_COLUMN_SHIFT;
    struct strip strip = {model_column(view, sky->columns, (int)column & sky->last_column),
                          fx(SKY_HORIZON), fx(LEVEL_MAX_WIDTH) / view->level->width, 0};
    model_draw_strip(view, x, rows, &strip);
}

void model_mark_plane(struct view *view, struct plane plane, int x, struct range rows) {
    if (view->level->surfaces[plane.surface].look / 16 == LEVEL_SKY) {
        draw_sky(view, x, rows);
        return;
    }
    for (int y = rows.first; y < rows.end; y++) {
        view->owners[y][x] = plane;
        view->first_plane_has[plane.surface][x] |= !plane.cut;
    }
}

// Both coordinates of a flat in one word, each in 6.10. A carry from v into u is part of the look.
static uint32_t pack_coordinates(int32_t u, int32_t v) {
    return ((uint32_t)u >> 6) << 16 | ((uint32_t)v >> 6 & 0xffff);
}

static void draw_span(struct view *view, const struct level_surface *surface, int y,
                      struct range columns) {
    const struct level_tables *tables = view->tables;
    int32_t drop = (int32_t)magnitude(model_above_eye(view, surface->height));
    int32_t distance = fx_mul(drop, tables->row_slope[y]);

    uint32_t rightward = view->eye.angle - QUARTER_TURN;
    int32_t half_width = fx(view->level->width / 2);
    uint32_t step =
        pack_coordinates(fx_mul(distance, fx_div(fx_cosine(tables, rightward), half_width)),
                         fx_mul(distance, -fx_div(fx_sine(tables, rightward), half_width)));

    uint32_t ray = view->eye.angle + tables->column_angle[columns.first];
    int32_t length = fx_mul(distance, tables->column_secant[columns.first]);
    int32_t east = fx_add(view->eye.x, fx_mul(fx_cosine(tables, ray), length));
    int32_t north = fx_add(view->eye.y, fx_mul(fx_sine(tables, ray), length));
    uint32_t at = pack_coordinates(east, fx_sub(0, north));

    int band = lesser((int)((uint32_t)distance >> 20), LEVEL_DISTANCE_STEPS - 1);
    const uint8_t *colors =
        tables->colormap[model_shade(surface->look % 16, tables->distance_glow[band])];
    const uint8_t *flat = view->level->flats + (surface->look / 16 - 1) * WAD_FLAT_BYTES;
    for (int x = columns.first; x < columns.end; x++, at += step)
        view->pixels[y * view->level->width + x] =
            colors[flat[(at >> 10 & 63) * WAD_FLAT_SIDE + (at >> 26)]];
}

static bool is_same_plane(struct plane a, struct plane b) {
    return a.exists == b.exists && a.surface == b.surface && a.cut == b.cut;
}

void model_draw_planes(struct view *view) {
    for (int y = 0; y < view->level->height; y++) {
        const struct plane *row = view->owners[y];
        for (struct range span = {0, 0}; span.first < view->level->width; span.first = span.end) {
            while (span.end < view->level->width && is_same_plane(row[span.end], row[span.first]))
                span.end++;
            if (row[span.first].exists)
                draw_span(view, &view->level->surfaces[row[span.first].surface], y, span);
        }
    }
}
