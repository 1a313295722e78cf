// The host's side of the raycaster: the default map, its art from a WAD, and the projection of
// sprites into blocks. Nothing here casts a ray or draws a pixel.
#ifndef KERNELS_DOOM_RAYCASTER_SCENE_H
#define KERNELS_DOOM_RAYCASTER_SCENE_H

#include "kernels/doom/raycaster/raycaster.h"
#include "kernels/doom/wad/wad.h"

enum scene_kind {
    SCENE_IMP,
    SCENE_SOLDIER,
    SCENE_BARON,
    SCENE_ENEMY_KINDS,
    SCENE_BARREL = SCENE_ENEMY_KINDS,
    SCENE_LAMP,
    SCENE_PILLAR,
    SCENE_TORCH,
    SCENE_PISTOL,
    SCENE_KINDS,
};

// An enemy's frames. A prop has only frame 0.
enum {
    SCENE_WALKING = 0,
    SCENE_WALKING_FRAMES = 4,
    SCENE_THREATENING = 4,
    SCENE_HURT = 5,
    SCENE_DYING = 6,
    SCENE_DYING_FRAMES = 5,
    SCENE_FRAMES = SCENE_DYING + SCENE_DYING_FRAMES,
};

enum scene_pistol_frame {
    SCENE_READY,
    SCENE_FIRING,
    SCENE_RECOILING,
    SCENE_MUZZLE_FLASH,
    SCENE_PISTOL_FRAMES
};

enum { SCENE_MAX_THINGS = 32 };

// Positions are in cells, and angles in degrees anticlockwise from east.
struct scene_thing {
    enum scene_kind kind;
    int frame;
    double x, y;
};

struct scene_weapon {
    bool shown;
    enum scene_pistol_frame frame;
    double sway_x, sway_y; // in pixels of a screen 320 wide; sway_y is not negative
};

// All that changes from frame to frame.
struct scene {
    double x, y, degrees;
    double eye; // its height
    struct scene_weapon weapon;
    int thing_count;
    struct scene_thing things[SCENE_MAX_THINGS];
};

// A frame of a sprite in the atlas.
struct scene_picture {
    int width, height, left, top;
    int texels;
};

struct scene_art {
    struct raycaster_world world;
    struct scene_picture pictures[SCENE_KINDS][SCENE_FRAMES];
};

struct scene scene_default(void);

// The name of a frame's lump, or NULL if that kind has no such frame.
const char *scene_sprite_lump(enum scene_kind kind, int frame);

// The default map, with its art from the WAD. The caller frees it.
struct scene_art *scene_art_load(const struct wad *wad, epu_error *error);

// The cell under a point, or NULL outside the map.
const struct raycaster_cell *scene_cell_at(const struct scene_art *art, double x, double y);

// The nearest 16.16.
int32_t scene_fixed(double value);

// A thing as the camera sees it: how far ahead, and how far to the right.
struct scene_sighting {
    const struct scene_thing *thing;
    double depth, across;
};

struct scene_sighting scene_sight(const struct scene *scene, const struct scene_thing *thing);

// The camera's coordinates must be within 32767 of 0.
void scene_project(const struct scene_art *art, const struct scene *scene, int width, int height,
                   struct raycaster_view *view);

// A rectangle of the screen, in pixels.
struct scene_box {
    double left, top, width, height;
};

// Where a frame of the weapon goes on a screen of that size.
struct scene_box scene_weapon_box(const struct scene_picture *picture,
                                  const struct scene_weapon *weapon, int width, int height);

// ---- The default map, for scene_art_load

// Fills in the map, and names the textures and flats that its cells refer to, then NULL.
void scene_default_map(struct raycaster_world *world, const char *walls[RAYCASTER_WALLS + 1],
                       const char *flats[RAYCASTER_FLATS + 1]);

#endif
