// Draws the stand-in as a flat and as a patch, in the WAD's own formats.
#include "kernels/doom/wad/stand_in.h"

#include <limits.h>
#include <string.h>

enum { SQUARE = 16 };

static uint8_t nearest_color(const uint8_t *palette, const uint8_t rgb[3]) {
    int nearest = 0, least = INT_MAX;
    for (int i = 0; palette && i < WAD_COLORS; i++) {
        int distance = 0;
        for (int channel = 0; channel < 3; channel++) {
            int difference = palette[3 * i + channel] - rgb[channel];
            distance += difference * difference;
        }
        if (distance < least) {
            nearest = i;
            least = distance;
        }
    }
    return (uint8_t)nearest;
}

static uint8_t chequer(const uint8_t colors[2], int x, int y) {
    return colors[(x / SQUARE + y / SQUARE) % 2];
}

static void draw_patch(uint8_t *bytes, const uint8_t colors[2]) {
    memcpy(bytes, (uint16_t[]){WAD_STAND_IN_WIDTH, WAD_STAND_IN_HEIGHT}, 4);
    uint32_t start = WAD_PATCH_HEADER_BYTES + 4 * WAD_STAND_IN_WIDTH;
    for (int x = 0; x < WAD_STAND_IN_WIDTH; x++, start += WAD_STAND_IN_COLUMN_BYTES) {
        memcpy(bytes + WAD_PATCH_HEADER_BYTES + 4 * x, &start, sizeof start);
        uint8_t *post = bytes + start;
        post[WAD_POST_LENGTH] = WAD_STAND_IN_HEIGHT;
        for (int y = 0; y < WAD_STAND_IN_HEIGHT; y++)
            post[WAD_POST_TEXELS + y] = chequer(colors, x, y);
        post[WAD_STAND_IN_COLUMN_BYTES - 1] = WAD_POST_END;
    }
}

// No real lump has a name in lower case.
static struct wad_lump lump_of(const uint8_t *bytes, uint32_t size) {
    return (struct wad_lump){{"stand-in"}, WAD_GLOBAL, "", bytes, size};
}

void wad_stand_in_draw(struct wad_stand_in *stand_in, const uint8_t *palette) {
    const uint8_t colors[2] = {nearest_color(palette, (uint8_t[]){255, 0, 255}),
                               nearest_color(palette, (uint8_t[]){0, 0, 0})};
    *stand_in = (struct wad_stand_in){
        .flat = lump_of(stand_in->flat_bytes, sizeof stand_in->flat_bytes),
        .patch = lump_of(stand_in->patch_bytes, sizeof stand_in->patch_bytes),
    };
    for (int i = 0; i < WAD_FLAT_BYTES; i++)
        stand_in->flat_bytes[i] = chequer(colors, i % WAD_FLAT_SIDE, i / WAD_FLAT_SIDE);
    draw_patch(stand_in->patch_bytes, colors);
}
