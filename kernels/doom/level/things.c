// Finds the player's start, and places the decorations and pick-ups of a single-player game at
// skill 4. Each shows the first picture of its animation. Monsters are left out.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"

enum { THING_Y = 2, THING_ANGLE = 4, THING_TYPE = 6, THING_FLAGS = 8 };
enum { PLAYER_ONE = 1, PLAYER_FOUR = 4, DEATHMATCH_START = 11 };
enum { AT_HARD_SKILL = 4, ONLY_MULTIPLAYER = 16 };

struct kind {
    uint16_t type;
    char frame[6];
    bool bright;
    uint8_t radius; // if it blocks the way
    uint8_t hangs;  // how far below the ceiling it ends; 0 if it stands on the floor
};

#define PLAIN(type, frame)                                                                         \
    { type, frame, false, 0, 0 }
#define BRIGHT(type, frame)                                                                        \
    { type, frame, true, 0, 0 }
#define OBSTACLE(type, frame, radius)                                                              \
    { type, frame, false, radius, 0 }
#define LAMP(type, frame)                                                                          \
    { type, frame, true, 16, 0 }
#define HANGING(type, frame, radius, height)                                                       \
    { type, frame, false, radius, height }

// clang-format off
static const struct kind kinds[] = {
    // Weapons and ammunition
    PLAIN(2001, "SHOTA"), PLAIN(82, "SGN2A"), PLAIN(2002, "MGUNA"), PLAIN(2003, "LAUNA"),
    PLAIN(2004, "PLASA"), PLAIN(2005, "CSAWA"), PLAIN(2006, "BFUGA"), PLAIN(2007, "CLIPA"),
    PLAIN(2048, "AMMOA"), PLAIN(2008, "SHELA"), PLAIN(2049, "SBOXA"), PLAIN(2010, "ROCKA"),
    PLAIN(2046, "BROKA"), PLAIN(2047, "CELLA"), PLAIN(17, "CELPA"), PLAIN(8, "BPAKA"),
    // Health, armour and powers
    PLAIN(2011, "STIMA"), PLAIN(2012, "MEDIA"), PLAIN(2014, "BON1A"), PLAIN(2015, "BON2A"),
    PLAIN(2018, "ARM1A"), PLAIN(2019, "ARM2A"), BRIGHT(2013, "SOULA"), BRIGHT(83, "MEGAA"),
    BRIGHT(2022, "PINVA"), BRIGHT(2023, "PSTRA"), BRIGHT(2024, "PINSA"), BRIGHT(2025, "SUITA"),
    BRIGHT(2026, "PMAPA"), BRIGHT(2045, "PVISA"),
    // Keys
    PLAIN(5, "BKEYA"), PLAIN(6, "YKEYA"), PLAIN(13, "RKEYA"),
    PLAIN(40, "BSKUA"), PLAIN(39, "YSKUA"), PLAIN(38, "RSKUA"),
    // Lights
    BRIGHT(34, "CANDA"), LAMP(35, "CBRAA"), LAMP(2028, "COLUA"), LAMP(85, "TLMPA"),
    LAMP(86, "TLP2A"), LAMP(44, "TBLUA"), LAMP(45, "TGRNA"), LAMP(46, "TREDA"), LAMP(55, "SMBTA"),
    LAMP(56, "SMGTA"), LAMP(57, "SMRTA"), LAMP(70, "FCANA"), LAMP(41, "CEYEA"), LAMP(42, "FSKUA"),
    LAMP(29, "POL3A"),
    // Pillars, trees and poles
    OBSTACLE(30, "COL1A", 16), OBSTACLE(31, "COL2A", 16), OBSTACLE(32, "COL3A", 16),
    OBSTACLE(33, "COL4A", 16), OBSTACLE(36, "COL5A", 16), OBSTACLE(37, "COL6A", 16),
    OBSTACLE(43, "TRE1A", 16), OBSTACLE(54, "TRE2A", 32), OBSTACLE(47, "SMITA", 16),
    OBSTACLE(48, "ELECA", 16), OBSTACLE(25, "POL1A", 16), OBSTACLE(28, "POL2A", 16),
    OBSTACLE(27, "POL4A", 16), OBSTACLE(26, "POL6A", 16), OBSTACLE(2035, "BAR1A", 10),
    OBSTACLE(88, "BBRNA", 16),
    // Remains on the floor
    PLAIN(10, "PLAYW"), PLAIN(12, "PLAYW"), PLAIN(15, "PLAYN"), PLAIN(18, "POSSL"),
    PLAIN(19, "SPOSL"), PLAIN(20, "TROOM"), PLAIN(21, "SARGN"), PLAIN(22, "HEADL"),
    PLAIN(24, "POL5A"), PLAIN(79, "POB1A"), PLAIN(80, "POB2A"), PLAIN(81, "BRS1A"),
    // Remains from the ceiling
    HANGING(49, "GOR1A", 16, 68), HANGING(50, "GOR2A", 16, 84), HANGING(51, "GOR3A", 16, 84),
    HANGING(52, "GOR4A", 16, 68), HANGING(53, "GOR5A", 16, 52), HANGING(63, "GOR1A", 0, 68),
    HANGING(59, "GOR2A", 0, 84), HANGING(61, "GOR3A", 0, 52), HANGING(60, "GOR4A", 0, 68),
    HANGING(62, "GOR5A", 0, 52), HANGING(73, "HDB1A", 16, 88), HANGING(74, "HDB2A", 16, 88),
    HANGING(75, "HDB3A", 16, 64), HANGING(76, "HDB4A", 16, 64), HANGING(77, "HDB5A", 16, 64),
    HANGING(78, "HDB6A", 16, 64),
};
// clang-format on

// NULL for a thing that is not shown.
static const struct kind *kind_of(const uint8_t *record) {
    if ((wad_u16(record + THING_FLAGS) & (AT_HARD_SKILL | ONLY_MULTIPLAYER)) != AT_HARD_SKILL)
        return NULL;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].type == wad_u16(record + THING_TYPE))
            return &kinds[i];
    return NULL;
}

static struct level_sector *sector_of(const struct level *level, const uint8_t *record) {
    return level_sector_at(level, fx(wad_i16(record)), fx(wad_i16(record + THING_Y)));
}

// Gives a thing its picture, whose width is 0 if the thing is not shown.
static bool dress_thing(const struct level_loader *loader, uint32_t index,
                        struct level_thing *thing) {
    const struct kind *kind = kind_of(level_record(loader, LEVEL_THINGS, index));
    thing->width = 0;
    if (!kind || level_add_sprite(loader->artist, kind->frame, thing, loader->error))
        return true;
    level_blame(loader, LEVEL_THINGS, index);
    return false;
}

// A sector's things end up in the reverse of the map's order. That is the game's order, which
// decides between sprites at one depth.
static void place_thing(struct level *level, const uint8_t *record, struct level_thing thing) {
    const struct kind *kind = kind_of(record);
    struct level_sector *sector = sector_of(level, record);
    thing.at = level_point_at(record);
    thing.bottom = kind->hangs ? sector->ceiling - kind->hangs : sector->floor;
    thing.top += thing.bottom;
    thing.light = (int16_t)(kind->bright ? LEVEL_FULL_BRIGHT : clamp(sector->light >> 4, 0, 15));
    thing.radius = kind->radius;
    level->things[--sector->first_thing] = thing;
}

static bool place_things(const struct level_loader *loader) {
    struct level *level = loader->level;
    struct level_thing thing;
    for (uint32_t i = 0; i < loader->counts[LEVEL_THINGS]; i++) {
        if (!dress_thing(loader, i, &thing))
            return false;
        if (thing.width)
            sector_of(level, level_record(loader, LEVEL_THINGS, i))->thing_count++;
    }
    for (uint32_t i = 0; i < level->sector_count; i++) {
        level->thing_count += level->sectors[i].thing_count;
        level->sectors[i].first_thing = (uint16_t)level->thing_count;
    }
    level->things = level_allocate(loader, level->thing_count, sizeof *level->things);
    for (uint32_t i = 0; level->things && i < loader->counts[LEVEL_THINGS]; i++)
        if (dress_thing(loader, i, &thing) && thing.width)
            place_thing(level, level_record(loader, LEVEL_THINGS, i), thing);
    return level->things != NULL;
}

// The last start whose type is in the range counts. Its angle is cut to a multiple of 45 degrees.
static bool take_start(const struct level_loader *loader, int first_type, int last_type) {
    for (uint32_t i = loader->counts[LEVEL_THINGS]; i-- > 0;) {
        const uint8_t *record = level_record(loader, LEVEL_THINGS, i);
        if (wad_u16(record + THING_TYPE) < first_type || wad_u16(record + THING_TYPE) > last_type)
            continue;
        uint32_t angle = (uint32_t)(wad_i16(record + THING_ANGLE) / 45) * (QUARTER_TURN / 2);
        loader->level->start =
            level_stand(loader->level, fx(wad_i16(record)), fx(wad_i16(record + THING_Y)), angle);
        return true;
    }
    return false;
}

// A leaf is convex, so the mean of its segs' ends lies in it.
static struct level_camera middle_of_fullest_leaf(const struct level *level) {
    const struct level_leaf *leaf = level->leaves;
    for (uint32_t i = 1; i < level->leaf_count; i++)
        if (level->leaves[i].seg_count > leaf->seg_count)
            leaf = &level->leaves[i];
    int64_t x = 0, y = 0, ends = 2 * greater(leaf->seg_count, 1);
    for (int i = 0; i < leaf->seg_count; i++) {
        const struct level_seg *seg = &level->segs[leaf->first_seg + i];
        x += seg->from.x + seg->to.x;
        y += seg->from.y + seg->to.y;
    }
    return level_stand(level, fx((int32_t)(x / ends)), fx((int32_t)(y / ends)), 0);
}

static void find_start(const struct level_loader *loader) {
    if (take_start(loader, PLAYER_ONE, PLAYER_ONE))
        return;
    bool has_other = take_start(loader, PLAYER_ONE, PLAYER_FOUR) ||
                     take_start(loader, DEATHMATCH_START, DEATHMATCH_START);
    if (!has_other)
        loader->level->start = middle_of_fullest_leaf(loader->level);
    level_warn(loader, "THINGS has no start for player 1; %s stands in",
               has_other ? "another player's" : "the middle of a room");
}

bool level_load_things(struct level_loader *loader, bool with_pictures) {
    find_start(loader);
    return !with_pictures || place_things(loader);
}
