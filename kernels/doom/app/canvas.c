// The overlays of `play`. The view under them comes from a kernel.
#include "kernels/doom/app/canvas.h"

#include <ctype.h>
#include <math.h>

enum { SPACE_WIDTH = 4, MINIMAP_MARGIN = 2, MINIMAP_UNITS_PER_PIXEL = 20 };

static struct rgb *pixel_at(struct canvas *canvas, int x, int y) {
    bool inside = x >= 0 && x < canvas->width && y >= 0 && y < canvas->height;
    return inside ? &canvas->pixels[y * canvas->width + x] : NULL;
}

static void darken(struct canvas *canvas, int left, int top, int width, int height) {
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++) {
            struct rgb *pixel = pixel_at(canvas, x, y);
            if (pixel)
                *pixel = (struct rgb){pixel->red / 4, pixel->green / 4, pixel->blue / 4};
        }
}

void canvas_draw_picture(struct canvas *canvas, const struct wad_picture *picture,
                         const uint8_t *palette, struct scene_box box) {
    int left = (int)lround(box.left), width = (int)lround(box.width);
    int top = (int)lround(box.top), height = (int)lround(box.height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int texel = y * picture->height / height * picture->width + x * picture->width / width;
            struct rgb *pixel = pixel_at(canvas, left + x, top + y);
            if (pixel && picture->opaque[texel])
                *pixel = palette_color(palette, picture->pixels[texel]);
        }
}

bool font_load(struct font *font, const struct wad *wad, epu_error *error) {
    for (int letter = FONT_FIRST; letter <= FONT_LAST; letter++) {
        char name[32];
        snprintf(name, sizeof name, "STCFN%03d", letter);
        if (!wad_read_patch(wad, name, &font->glyphs[letter - FONT_FIRST], error))
            return false;
    }
    const uint8_t *palette = wad_palette(wad, error);
    for (int i = 0; palette && i < 3 * WAD_COLORS; i++)
        font->palette[i] = palette[i - i % 3]; // the letters are red
    return palette;
}

void font_free(struct font *font) {
    for (int letter = FONT_FIRST; letter <= FONT_LAST; letter++)
        wad_picture_free(&font->glyphs[letter - FONT_FIRST]);
}

void canvas_draw_text(struct canvas *canvas, const struct font *font, int left, int top,
                      const char *text) {
    for (; *text; text++) {
        int letter = toupper((unsigned char)*text);
        const struct wad_picture *glyph =
            letter >= FONT_FIRST && letter <= FONT_LAST ? &font->glyphs[letter - FONT_FIRST] : NULL;
        int width = glyph ? glyph->width : SPACE_WIDTH;
        darken(canvas, left, top, width, FONT_LINE_HEIGHT);
        if (glyph)
            canvas_draw_picture(
                canvas, glyph, font->palette,
                (struct scene_box){left - glyph->left, top + 1 - glyph->top, width, glyph->height});
        left += width;
    }
}

struct minimap minimap_begin(struct canvas *canvas, struct pose player) {
    int side = canvas->width * 3 / 10;
    struct minimap map = {canvas, canvas->width - side - MINIMAP_MARGIN, MINIMAP_MARGIN, side,
                          player};
    darken(canvas, map.left, map.top, side, side);
    return map;
}

static void minimap_plot(const struct minimap *map, double x, double y, struct rgb color) {
    double column = map->side / 2.0 + (x - map->player.x) / (double)MINIMAP_UNITS_PER_PIXEL;
    double row = map->side / 2.0 - (y - map->player.y) / (double)MINIMAP_UNITS_PER_PIXEL;
    if (column >= 0 && column < map->side && row >= 0 && row < map->side)
        *pixel_at(map->canvas, map->left + (int)column, map->top + (int)row) = color;
}

void minimap_line(const struct minimap *map, double x1, double y1, double x2, double y2,
                  struct rgb color) {
    int steps = 1 + (int)(fmax(fabs(x2 - x1), fabs(y2 - y1)) / (double)MINIMAP_UNITS_PER_PIXEL);
    for (int i = 0; i <= steps; i++)
        minimap_plot(map, x1 + (x2 - x1) * i / steps, y1 + (y2 - y1) * i / steps, color);
}

void minimap_mark(const struct minimap *map, double x, double y, struct rgb color) {
    double arm = MINIMAP_UNITS_PER_PIXEL;
    minimap_line(map, x - arm, y, x + arm, y, color);
    minimap_line(map, x, y - arm, x, y + arm, color);
}

void minimap_draw_player(const struct minimap *map) {
    struct pose player = map->player;
    struct rgb white = {255, 255, 255};
    double radians = player.degrees * M_PI / 180, length = 5 * MINIMAP_UNITS_PER_PIXEL;
    minimap_mark(map, player.x, player.y, white);
    minimap_line(map, player.x, player.y, player.x + length * cos(radians),
                 player.y + length * sin(radians), white);
}
