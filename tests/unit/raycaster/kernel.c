// The raycaster kernels against their model, and against their budgets of cycles and bytes.
#include "tests/unit/raycaster/fixture.h"

#include <stdlib.h>

static const int sizes[2][2] = {{320, 200}, {224, 168}};

static struct raycaster_view view;
static uint16_t drawn[PIXELS], modelled[PIXELS];

struct bench {
    epu_device *device;
    enum raycaster_kind kind;
    const struct raycaster_world *world;
    struct raycaster raycaster;
};

static struct bench open_bench(enum raycaster_kind kind, const char *target, uint32_t cores,
                               const struct raycaster_world *world, const int size[2]) {
    epu_error error;
    struct bench bench = {
        .device = open_device(target, cores, EPU_ENGINE_FAST), .kind = kind, .world = world};
    cr_assert(raycaster_open(&bench.raycaster, bench.device, kind, world, size[0], size[1], &error),
              "%s", error.message);
    return bench;
}

static const epu_stats *draw(struct bench *bench) {
    epu_error error;
    cr_assert(raycaster_draw(&bench->raycaster, NULL, &view, drawn, &error), "%s", error.message);
    return epu_last_stats(bench->device);
}

static void expect_model(struct bench *bench) {
    draw(bench);
    raycaster_draw_model(bench->world, &view, modelled);
    const epu_config *config = epu_device_config(bench->device);
    for (int i = 0; i < view.width * view.height; i++)
        if (drawn[i] != modelled[i])
            cr_assert_fail(
                "kind %d, N = %u, %u cores, width %d, camera %d,%d: pixel %d,%d is %04x, not %04x",
                bench->kind, config->n, config->cores, view.width, view.camera.x, view.camera.y,
                i % view.width, i / view.width, drawn[i], modelled[i]);
}

// From a little outside the map to anywhere in it, walls included, in any state of the game.
static struct scene random_scene(struct random *random) {
    struct scene scene = scene_default();
    scene.x = random_unit(random) * 17 - 0.5;
    scene.y = random_unit(random) * 17 - 0.5;
    scene.degrees = random_unit(random) * 360;
    scene.eye = 0.1 + 0.8 * random_unit(random);
    scene.weapon.frame = random_word(random) % SCENE_MUZZLE_FLASH;
    int crowd = (int)random_between(random, 0, 10);
    for (int i = 0; i < crowd; i++) {
        struct scene_thing *thing = &scene.things[scene.thing_count++];
        thing->kind = random_word(random) % SCENE_ENEMY_KINDS;
        thing->x = scene.x + 4 * random_unit(random) - 2;
        thing->y = scene.y + 4 * random_unit(random) - 2;
        thing->frame = (int)(random_word(random) % SCENE_FRAMES);
    }
    return scene;
}

static void expect_model_from_seeded_cameras(const char *target, uint32_t cores, int cameras) {
    const struct scene_art *art = freedoom_art();
    for (int run = 0; run < 2 * RAYCASTER_KINDS; run++) {
        int size = run % 2;
        struct bench bench = open_bench(run / 2, target, cores, &art->world, sizes[size]);
        struct random random = {target[0] * 100 + cores * 2 + size};
        for (int i = 0; i < cameras; i++) {
            struct scene scene = i ? random_scene(&random) : scene_default();
            scene_project(art, &scene, sizes[size][0], sizes[size][1], &view);
            expect_model(&bench);
        }
        epu_close(bench.device);
    }
}

Test(raycaster, equals_the_model_on_nano) {
    expect_model_from_seeded_cameras("nano", 1, 50);
}

Test(raycaster, equals_the_model_on_perform) {
    expect_model_from_seeded_cameras("perform", 1, 50);
}

Test(raycaster, equals_the_model_on_ultra) {
    expect_model_from_seeded_cameras("ultra", 1, 50);
}

// `ultra` has fewer strips than 16 cores.
Test(raycaster, equals_the_model_on_several_cores) {
    expect_model_from_seeded_cameras("nano", 3, 3);
    expect_model_from_seeded_cameras("perform", 4, 3);
    expect_model_from_seeded_cameras("ultra", 16, 3);
}

// On lines and corners, with a wall at depth 0, touching a sprite, and as far out as a camera goes.
static void expect_model_from_awkward_places(enum raycaster_kind kind) {
    static const double cameras[][3] = {
        {8, 5, 45},     {8, 5, 90},     {8, 5, 180},          {8, 5, 270},     {1, 5, 180},
        {1, 3, 225},    {10, 6, 0},     {0, 0, 45},           {16, 16, 225},   {0.5, 0.5, 200},
        {8.98, 4.5, 0}, {9.05, 4.5, 0}, {32767, -32767, 135}, {14.99999, 5, 0}};
    const struct scene_art *art = freedoom_art();
    struct bench bench = open_bench(kind, "nano", 1, &art->world, sizes[0]);
    for (size_t i = 0; i < sizeof cameras / sizeof *cameras; i++) {
        struct scene scene = scene_default();
        scene.x = cameras[i][0];
        scene.y = cameras[i][1];
        scene.degrees = cameras[i][2];
        scene_project(art, &scene, WIDTH, HEIGHT, &view);
        expect_model(&bench);
    }
    epu_close(bench.device);
}

Test(raycaster, equals_the_model_from_awkward_places) {
    for (int kind = 0; kind < RAYCASTER_KINDS; kind++)
        expect_model_from_awkward_places(kind);
}

// Noise shows a texel that is one off, which real art can hide. Every slot of the atlases is used.
static void make_noise(struct random *random, struct raycaster_world *world) {
    random_fill(random, world, sizeof *world);
    for (int y = 0; y < RAYCASTER_MAP_SIDE; y++)
        for (int x = 0; x < RAYCASTER_MAP_SIDE; x++) {
            struct raycaster_cell *cell = &world->map[y][x];
            cell->wall = random_word(random) % 6 ? 0 : 1 + cell->wall % RAYCASTER_WALLS;
            cell->floor %= RAYCASTER_FLATS;
            cell->ceiling %= RAYCASTER_FLATS;
        }
}

// Each block gets sprites of its own that reach well into its neighbours, where they must not show.
static void scatter_sprites(struct random *random) {
    for (int y = 0; y < view.height; y += RAYCASTER_BLOCK)
        for (int x = 0; x < view.width; x += RAYCASTER_BLOCK) {
            int block = raycaster_block_at(&view, x, y);
            view.counts[block] = (int32_t)random_between(random, -1, RAYCASTER_BLOCK_SPRITES + 1);
            for (int i = 0; i < RAYCASTER_BLOCK_SPRITES; i++) {
                struct raycaster_sprite *sprite = &view.sprites[block][i];
                *sprite = (struct raycaster_sprite){.pitch = 100};
                sprite->left = x + (int32_t)random_between(random, -12, 8);
                sprite->top = y + (int32_t)random_between(random, -12, 8);
                sprite->width = (int32_t)random_between(random, 0, 24);
                sprite->height = (int32_t)random_between(random, 0, 24);
                sprite->depth = (int32_t)random_between(random, 0, 4 * RAYCASTER_ONE);
                sprite->u = (int32_t)random_between(random, 0, 20 * RAYCASTER_ONE);
                sprite->v = (int32_t)random_between(random, 0, 20 * RAYCASTER_ONE);
                sprite->u_step = (int32_t)random_between(random, 0, 3 * RAYCASTER_ONE);
                sprite->v_step = (int32_t)random_between(random, 0, 3 * RAYCASTER_ONE);
                sprite->texels = (int32_t)random_between(random, 0, 100000);
                sprite->light = (int32_t)random_between(random, 0, RAYCASTER_FULL_LIGHT);
            }
        }
}

Test(raycaster, equals_the_model_on_noise_with_sprites_in_every_block) {
    static struct raycaster_world world;
    struct random random = {7};
    for (int run = 0; run < 2 * TEST_TARGETS * RAYCASTER_KINDS; run++) {
        const int *size = sizes[run % 2];
        make_noise(&random, &world);
        struct bench bench = open_bench(run / 2 / TEST_TARGETS,
                                        test_targets[run / 2 % TEST_TARGETS], 1, &world, size);
        for (int frame = 0; frame < 3; frame++) {
            struct scene scene = random_scene(&random);
            scene_project(freedoom_art(), &scene, size[0], size[1], &view);
            if (frame)
                scatter_sprites(&random);
            expect_model(&bench);
        }
        epu_close(bench.device);
    }
}

static void expect_budgets(enum raycaster_kind kind, uint64_t first, uint64_t later) {
    const struct scene_art *art = freedoom_art();
    struct bench bench = open_bench(kind, "nano", 1, &art->world, sizes[0]);
    struct scene scene = scene_default();
    for (int frame = 0; frame < 360; frame++) {
        scene.degrees = frame;
        scene_project(art, &scene, WIDTH, HEIGHT, &view);
        const epu_stats *stats = draw(&bench);
        cr_assert_leq(stats->cycles, frame ? later : first, "frame %d", frame);
        cr_assert_eq(stats->ddr_read, frame ? 32 + 4000 + 192000 : 967104);
        cr_assert_eq(stats->ddr_write, 128000);
    }
    epu_close(bench.device);
}

Test(raycaster, keeps_to_its_budgets_through_a_full_turn) {
    expect_budgets(RAYCASTER_ASSEMBLY, 160000, 100000);
    expect_budgets(RAYCASTER_CPP, 170000, 140000);
}

static const epu_stats *region_stats(const struct bench *bench, const char *name) {
    const epu_region *region;
    for (size_t i = 0; (region = epu_last_region(bench->device, i)); i++)
        if (!strcmp(region->name, name))
            break;
    cr_assert(region, "no region %s", name);
    return &region->stats;
}

static uint64_t stalled_on_loads(const epu_stats *stats) {
    size_t i = 0;
    while (strcmp(epu_stall_name(i), "load") != 0)
        i++;
    return stats->stall[i];
}

// The comparison with the published profile holds only while the compiler keeps every gather. With
// the sprites behind the walls, none of their texels is fetched, and the bytes are exact.
Test(raycaster, the_calibration_kernel_makes_the_gathers_that_it_describes) {
    enum { PES = 64, GROUPS = 40, STEPS = 32, TILES = 1000 };
    const struct scene_art *art = freedoom_art();
    struct bench bench = open_bench(RAYCASTER_CALIBRATION, "nano", 1, &art->world, sizes[0]);
    struct scene scene = scene_default();
    scene_project(art, &scene, WIDTH, HEIGHT, &view);
    uint64_t sprites = 0;
    for (int block = 0; block < RAYCASTER_MAX_BLOCKS; block++)
        for (int i = 0; i < view.counts[block]; i++, sprites++)
            view.sprites[block][i].depth = 1000 * RAYCASTER_ONE;
    draw(&bench);
    cr_expect_gt(sprites, 0);
    cr_expect_eq(region_stats(&bench, "load")->ddr_read, 967104);
    cr_expect_eq(region_stats(&bench, "columns")->ocm_read, PES * GROUPS * STEPS * 4);
    // In one batch, only the last gather of each group is waited for.
    cr_expect_lt(stalled_on_loads(region_stats(&bench, "columns")), GROUPS * 64);
    cr_expect_eq(region_stats(&bench, "tiles")->ocm_read,
                 PES * (TILES * (1 + 1 + 4) + sprites * sizeof(struct raycaster_sprite)));
    cr_expect_eq(region_stats(&bench, "output")->ddr_write, 128000);
    epu_close(bench.device);
}

static void fill_from(const char *value, epu_type type, uint32_t rank, void *to, size_t bytes) {
    epu_layout layout = {type, 0, rank, {0}};
    void *data = make_tensor(value, &layout);
    cr_assert_eq(epu_layout_elements(&layout) * epu_type_bytes(type), bytes, "%s", value);
    memcpy(to, data, bytes);
    free(data);
}

#define GOLDEN "kernels/doom/raycaster/golden/"

// The inputs are those of raycaster.test.
Test(raycaster, the_model_confirms_the_golden_frame) {
    static struct raycaster_world world;
    view = (struct raycaster_view){.width = 64, .height = 40};
    size_t blocks = 8 * 5, frame_bytes = 64 * 40 * sizeof *drawn;
    fill_from(GOLDEN "camera.npy.gz", EPU_I32, 1, &view.camera, sizeof view.camera);
    fill_from(GOLDEN "counts.npy.gz", EPU_I32, 2, view.counts, blocks * sizeof *view.counts);
    fill_from(GOLDEN "records.npy.gz", EPU_I32, 2, view.sprites, blocks * sizeof *view.sprites);
    fill_from(GOLDEN "map.npy.gz", EPU_I32, 2, world.map, sizeof world.map);
    fill_from("random:1024x512:seed=1", EPU_U8, 2, world.walls, sizeof world.walls);
    fill_from("random:384x256:seed=2", EPU_U8, 2, world.flats, sizeof world.flats);
    fill_from("random:576x256:seed=3", EPU_U8, 2, &world.sprites, sizeof world.sprites);
    fill_from(GOLDEN "frame.npy.gz", EPU_U16, 2, drawn, frame_bytes);
    raycaster_draw_model(&world, &view, modelled);
    cr_expect_eq(memcmp(drawn, modelled, frame_bytes), 0);
}

// Both frames load the same records, but hidden sprites fetch no texels.
Test(raycaster, leaves_a_sprite_early_when_no_pe_is_inside_it) {
    const struct scene_art *art = freedoom_art();
    struct bench bench = open_bench(RAYCASTER_ASSEMBLY, "nano", 1, &art->world, sizes[0]);
    struct scene scene = scene_default();
    scene_project(art, &scene, WIDTH, HEIGHT, &view);
    uint64_t shown_instructions = draw(&bench)->simd_instructions, sprites = 0;
    for (int block = 0; block < RAYCASTER_MAX_BLOCKS; block++)
        for (int i = 0; i < view.counts[block]; i++, sprites++)
            view.sprites[block][i].depth = 100 * RAYCASTER_ONE;
    cr_expect_lt(draw(&bench)->simd_instructions, shown_instructions - 4 * sprites);
    epu_close(bench.device);
}
