// The default scene: a plan drawn in characters, what each character means, and who stands where.
#include "kernels/doom/raycaster/scene.h"

#include <string.h>

// North is up, so the first line is y = 15.
static const char plan[RAYCASTER_MAP_SIDE][RAYCASTER_MAP_SIDE + 1] = {
    "MMMFMMMMTTTWWTTT", //
    "M~~~~~MMT,,,,,,T", //
    "M~===~MMW,;,,;,W", //
    "K~=======,,CC,,C", //
    "M~===~MMW,;,,;,W", //
    "M~~=~~MMT,,,,,,T", //
    "MMM=MMMMTTT:TTTT", //
    "BBB:BBBBBBP:PBBB", //
    "##P:P#C###P:PGGG", //
    "#.........#:GXGG", //
    "#.o..o...o..*.%D", //
    "#.o..o...o..*.%D", //
    "#.........C.GGGG", //
    "###P:P#C###:GGGG", //
    "BBBB::::::::BBBB", //
    "BBBBBBVBBBBBBBBB", //
};

static const struct wall {
    char symbol;
    const char *texture;
} wall_legend[] = {
    {'#', "STARTAN2"}, {'C', "PLANET1"},  {'P', "SUPPORT2"}, {'G', "STARG3"},   {'X', "SLADPOIS"},
    {'D', "BIGDOOR2"}, {'B', "BROWNPIP"}, {'V', "BIGDOOR4"}, {'T', "TEKWALL4"}, {'W', "COMPTALL"},
    {'M', "GSTONE1"},  {'F', "MARBFACE"}, {'K', "MARBFAC2"},
};

static const struct room {
    char symbol;
    uint8_t light;
    const char *floor, *ceiling;
} room_legend[] = {
    {'.', 88, "FLOOR4_8", "CEIL3_5"},  {'o', 140, "FLOOR4_8", "TLITE6_5"},
    {'*', 170, "FLOOR0_5", "FLAT2"},   {'%', 190, "STEP2", "TLITE6_1"},
    {':', 40, "FLOOR5_1", "CEIL5_2"},  {',', 60, "FLAT14", "CEIL5_1"},
    {';', 170, "FLAT22", "TLITE6_6"},  {'=', 90, "DEM1_5", "FLOOR7_2"},
    {'~', 140, "NUKAGE1", "FLOOR7_2"},
};

static const struct scene_thing cast[] = {
    {SCENE_IMP, SCENE_WALKING, 9.05, 4.50},
    {SCENE_BARON, SCENE_THREATENING, 9.20, 5.50},
    {SCENE_SOLDIER, SCENE_WALKING, 11.5, 9.5},
    {SCENE_SOLDIER, SCENE_WALKING, 13.5, 13.5},
    {SCENE_SOLDIER, SCENE_WALKING, 7.5, 1.5},
    {SCENE_IMP, SCENE_WALKING, 3.5, 9.5},
    {SCENE_BARON, SCENE_WALKING, 2.5, 12.5},
    {SCENE_BARREL, 0, 12.5, 4.25},
    {SCENE_BARREL, 0, 1.4, 3.4},
    {SCENE_BARREL, 0, 1.8, 3.3},
    {SCENE_LAMP, 0, 14.5, 4.2},
    {SCENE_LAMP, 0, 14.5, 5.8},
    {SCENE_PILLAR, 0, 5.5, 6.6},
    {SCENE_PILLAR, 0, 5.5, 3.4},
    {SCENE_TORCH, 0, 2.2, 13.8},
    {SCENE_TORCH, 0, 2.2, 11.2},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))
_Static_assert(COUNT(wall_legend) <= RAYCASTER_WALLS && 2 * COUNT(room_legend) <= RAYCASTER_FLATS,
               "the legends fit the atlases");
_Static_assert(COUNT(cast) <= SCENE_MAX_THINGS, "the cast fits a scene");

struct scene scene_default(void) {
    struct scene scene = {.x = 8,
                          .y = 5,
                          .eye = 41.0 / (double)RAYCASTER_WALL_SIDE,
                          .weapon.shown = true,
                          .thing_count = COUNT(cast)};
    memcpy(scene.things, cast, sizeof cast);
    return scene;
}

// Room i has flats 2i and 2i + 1. The inside of a wall looks like room 0.
static struct raycaster_cell cell_for(char symbol) {
    struct raycaster_cell cell = {0};
    size_t room = 0;
    for (size_t i = 0; i < COUNT(wall_legend); i++)
        if (wall_legend[i].symbol == symbol)
            cell.wall = (uint8_t)(i + 1);
    for (size_t i = 0; i < COUNT(room_legend); i++)
        if (room_legend[i].symbol == symbol)
            room = i;
    cell.light = room_legend[room].light;
    cell.floor = (uint8_t)(2 * room);
    cell.ceiling = (uint8_t)(2 * room + 1);
    return cell;
}

void scene_default_map(struct raycaster_world *world, const char *walls[RAYCASTER_WALLS + 1],
                       const char *flats[RAYCASTER_FLATS + 1]) {
    for (int y = 0; y < RAYCASTER_MAP_SIDE; y++)
        for (int x = 0; x < RAYCASTER_MAP_SIDE; x++)
            world->map[y][x] = cell_for(plan[RAYCASTER_MAP_SIDE - 1 - y][x]);
    for (size_t i = 0; i < COUNT(wall_legend); i++)
        *walls++ = wall_legend[i].texture;
    for (size_t i = 0; i < COUNT(room_legend); i++) {
        *flats++ = room_legend[i].floor;
        *flats++ = room_legend[i].ceiling;
    }
    *walls = *flats = NULL;
}

const struct raycaster_cell *scene_cell_at(const struct scene_art *art, double x, double y) {
    bool inside =
        x >= 0 && x < (double)RAYCASTER_MAP_SIDE && y >= 0 && y < (double)RAYCASTER_MAP_SIDE;
    return inside ? &art->world.map[(int)y][(int)x] : NULL;
}
