// Packs the three atlases from a WAD. Walls and flats have slots of one size. Sprites lie end to
// end, each as wide as it is.
#include "kernels/doom/raycaster/scene.h"

#include <limits.h>
#include <stdlib.h>

// The lumps of each kind's frames, in the order that scene.h gives them.
static const char *const sprite_lumps[SCENE_KINDS][SCENE_FRAMES] = {
    [SCENE_IMP] = {"TROOA1", "TROOB1", "TROOC1", "TROOD1", "TROOG1", "TROOH1", "TROOI0", "TROOJ0",
                   "TROOK0", "TROOL0", "TROOM0"},
    [SCENE_SOLDIER] = {"SPOSA1", "SPOSB1", "SPOSC1", "SPOSD1", "SPOSE1", "SPOSG1", "SPOSH0",
                       "SPOSI0", "SPOSJ0", "SPOSK0", "SPOSL0"},
    [SCENE_BARON] = {"BOSSA1", "BOSSB1", "BOSSC1", "BOSSD1", "BOSSE1", "BOSSH1", "BOSSI0", "BOSSJ0",
                     "BOSSK0", "BOSSM0", "BOSSO0"},
    [SCENE_BARREL] = {"BAR1A0"},
    [SCENE_LAMP] = {"COLUA0"},
    [SCENE_PILLAR] = {"ELECA0"},
    [SCENE_TORCH] = {"TREDA0"},
    [SCENE_PISTOL] = {"PISGA0", "PISGB0", "PISGC0", "PISFA0"},
};

const char *scene_sprite_lump(enum scene_kind kind, int frame) {
    return sprite_lumps[kind][frame];
}

// A picture repeats to fill its slot, and is cut off where it is larger.
static uint8_t tiled(const struct wad_picture *picture, int x, int y) {
    return picture->pixels[y % picture->height * picture->width + x % picture->width];
}

static bool pack_walls(struct raycaster_world *world, const struct wad *wad,
                       const char *const *names, epu_error *error) {
    for (int i = 0; names[i]; i++) {
        struct wad_picture picture;
        if (!wad_read_texture(wad, names[i], &picture, error))
            return false;
        for (int x = 0; x < RAYCASTER_WALL_SIDE; x++)
            for (int y = 0; y < RAYCASTER_WALL_SIDE; y++)
                world->walls[i][x][y] = tiled(&picture, x, y);
        wad_picture_free(&picture);
    }
    return true;
}

// A flat's top row is its northern edge.
static bool pack_flats(struct raycaster_world *world, const struct wad *wad,
                       const char *const *names, epu_error *error) {
    for (int i = 0; names[i]; i++) {
        struct wad_picture picture;
        if (!wad_read_flat(wad, names[i], &picture, error))
            return false;
        for (int y = 0; y < RAYCASTER_FLAT_SIDE; y++)
            for (int x = 0; x < RAYCASTER_FLAT_SIDE; x++)
                world->flats[i][y][x] = tiled(&picture, x, RAYCASTER_FLAT_SIDE - 1 - y);
        wad_picture_free(&picture);
    }
    return true;
}

// The colour that sprites use in place of the one whose index means transparent.
static uint8_t nearest_to_transparent(const uint8_t *palette) {
    int nearest = 0, least = INT_MAX;
    for (int i = 0; i < RAYCASTER_COLORS; i++) {
        int distance = 0;
        for (int channel = 0; channel < 3; channel++)
            distance +=
                abs(palette[3 * i + channel] - palette[3 * RAYCASTER_TRANSPARENT + channel]);
        if (i != RAYCASTER_TRANSPARENT && distance < least) {
            nearest = i;
            least = distance;
        }
    }
    return (uint8_t)nearest;
}

struct sprite_packer {
    const struct wad *wad;
    uint8_t *texels;
    int used;
    uint8_t stand_in;
};

static bool pack_sprite(struct sprite_packer *packer, const char *name,
                        struct scene_picture *packed, epu_error *error) {
    struct wad_picture picture;
    if (!wad_read_sprite(packer->wad, name, &picture, error))
        return false;
    *packed = (struct scene_picture){picture.width, picture.height, picture.left, picture.top,
                                     packer->used};
    int size = picture.width * picture.height;
    bool fits = size <= RAYCASTER_SPRITE_TEXELS - packer->used;
    for (int i = 0; fits && i < size; i++) {
        uint8_t texel =
            picture.pixels[i] == RAYCASTER_TRANSPARENT ? packer->stand_in : picture.pixels[i];
        packer->texels[packer->used++] = picture.opaque[i] ? texel : RAYCASTER_TRANSPARENT;
    }
    wad_picture_free(&picture);
    return fits || wad_fail(error, wad_find(packer->wad, WAD_SPRITES, name),
                            "the raycaster's atlas holds %d texels, and has %d left for this "
                            "sprite of %d x %d",
                            RAYCASTER_SPRITE_TEXELS, RAYCASTER_SPRITE_TEXELS - packer->used,
                            packed->width, packed->height);
}

static bool pack_sprites(struct scene_art *art, const struct wad *wad, epu_error *error) {
    const uint8_t *palette = wad_palette(wad, error);
    if (!palette)
        return false;
    for (int i = 0; i < RAYCASTER_COLORS; i++)
        art->world.sprites.palette[i] =
            (uint32_t)(palette[3 * i] << 16 | palette[3 * i + 1] << 8 | palette[3 * i + 2]);

    struct sprite_packer packer = {wad, art->world.sprites.texels, 0,
                                   nearest_to_transparent(palette)};
    for (int kind = 0; kind < SCENE_KINDS; kind++)
        for (int frame = 0; frame < SCENE_FRAMES && sprite_lumps[kind][frame]; frame++)
            if (!pack_sprite(&packer, sprite_lumps[kind][frame], &art->pictures[kind][frame],
                             error))
                return false;
    return true;
}

struct scene_art *scene_art_load(const struct wad *wad, epu_error *error) {
    struct scene_art *art = calloc(1, sizeof *art);
    if (!art) {
        epu_error_set(error, "out of memory");
        return NULL;
    }
    const char *walls[RAYCASTER_WALLS + 1], *flats[RAYCASTER_FLATS + 1];
    scene_default_map(&art->world, walls, flats);
    if (pack_sprites(art, wad, error) && pack_walls(&art->world, wad, walls, error) &&
        pack_flats(&art->world, wad, flats, error))
        return art;
    free(art);
    return NULL;
}
