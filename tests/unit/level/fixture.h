// Small WADs made in memory, and what the level tests share.
#ifndef TESTS_UNIT_LEVEL_FIXTURE_H
#define TESTS_UNIT_LEVEL_FIXTURE_H

#include "kernels/doom/level/level.h"
#include "tests/support/support.h"

enum { WIDTH = 320, HEIGHT = 200, PIXELS = WIDTH * HEIGHT, DRAFT_LUMPS = 40 };

struct draft_lump {
    char name[16];
    uint8_t bytes[8192];
    size_t size;
};

struct draft {
    const char *magic;
    struct draft_lump lumps[DRAFT_LUMPS];
    size_t count;
};

// A draft lasts until the test ends.
struct draft *draft_new(const char *magic);
struct draft_lump *draft_add(struct draft *draft, const char *name);
struct draft_lump *draft_find(struct draft *draft, const char *name);
// Writes the file into the scratch folder and returns its path.
const char *draft_write(const struct draft *draft, const char *name);

void put_fill(struct draft_lump *lump, int byte, size_t count);
void put_name(struct draft_lump *lump, const char *name);
void put_halves(struct draft_lump *lump, const int *values, size_t count);
#define PUT(lump, ...)                                                                             \
    put_halves(lump, (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))
void poke(struct draft_lump *lump, size_t offset, int half);
// A patch whose columns each have one post, of `length` texels from row `first`.
void put_patch(struct draft_lump *lump, int width, int first, int length, int color);

// The colours of the small game. Its COLORMAP changes none of them.
enum { WALL = 10, STEP = 20, FLOOR = 30, CEILING = 40, BARREL = 50, RAIL = 60, MAGENTA = 70 };

// An IWAD with one map, E1M1: two rooms of 256 x 256, side by side and 128 high, parted at x = 256.
// The floor of the east room is `step` higher. The player is at 64,128 and faces east, and a barrel
// stands at 160,64. The texture RAIL is there to be used.
struct draft *small_game(int step);

struct wad *open_wads(const char *first, const char *second); // `second` may be NULL
struct wad *open_freedoom(const char *map);
// About the WAD that was opened last, a line each.
const char *warnings_so_far(void);
struct level *load_map(const struct wad *wad, const char *map, bool things);
struct level *load_draft(const struct draft *draft);
struct level_camera camera_at(const struct level *level, double x, double y, double degrees);
// The frame is good until the next call.
const uint8_t *model_frame(const struct level *level, struct level_camera camera);

struct rig {
    epu_host *host;
    epu_device *device;
    const struct level *level;
    struct level_renderer *renderer;
};

// With `check`, every launch runs under --check. If the level does not fit, there is no renderer.
struct rig rig_try(const char *target, bool check, const struct level *level, epu_error *error);
// A checked rig on which the level must fit.
struct rig rig_open(const char *target, const struct level *level);
void rig_close(struct rig *rig);
// Fails the test unless the kernel draws what the model does. Returns the cycles.
uint64_t expect_kernel_equals_model(const struct rig *rig, struct level_camera camera,
                                    const char *what);

#endif
