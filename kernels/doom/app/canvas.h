// A frame in RGB, and what `play` draws over it: text, pictures and a minimap.
#ifndef KERNELS_DOOM_APP_CANVAS_H
#define KERNELS_DOOM_APP_CANVAS_H

#include "kernels/doom/app/options.h"
#include "kernels/doom/raycaster/scene.h"

enum { CANVAS_MAX_PIXELS = RAYCASTER_MAX_WIDTH * RAYCASTER_MAX_HEIGHT };

struct rgb {
    uint8_t red, green, blue;
};

struct canvas {
    int width, height;
    struct rgb pixels[CANVAS_MAX_PIXELS]; // in rows of `width`
};

static inline struct rgb palette_color(const uint8_t *palette, uint8_t index) {
    return (struct rgb){palette[3 * index], palette[3 * index + 1], palette[3 * index + 2]};
}

// Stretches a picture over a box. All drawing is clipped to the canvas.
void canvas_draw_picture(struct canvas *canvas, const struct wad_picture *picture,
                         const uint8_t *palette, struct scene_box box);

// The WAD's small font, which has capitals only, in shades of white.
enum { FONT_FIRST = '!', FONT_LAST = '_', FONT_LINE_HEIGHT = 9 };

struct font {
    uint8_t palette[3 * WAD_COLORS];
    struct wad_picture glyphs[FONT_LAST - FONT_FIRST + 1];
};

// Start from {0}, and free it even after a failure.
bool font_load(struct font *font, const struct wad *wad, epu_error *error);
void font_free(struct font *font);
// One line, on a darkened ground.
void canvas_draw_text(struct canvas *canvas, const struct font *font, int left, int top,
                      const char *text);

// A square in the top right corner, with north up and the player in the middle. It takes map units.
struct minimap {
    struct canvas *canvas;
    int left, top, side;
    struct pose player;
};

struct minimap minimap_begin(struct canvas *canvas, struct pose player);
void minimap_line(const struct minimap *map, double x1, double y1, double x2, double y2,
                  struct rgb color);
void minimap_mark(const struct minimap *map, double x, double y, struct rgb color);
void minimap_draw_player(const struct minimap *map);

#endif
