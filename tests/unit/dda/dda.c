// The DDA kernels against their model, and the model against plain geometry.
#include "kernels/dda/model.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

enum { ONE = 1 << 16, MAX_SIDE = 256, MAX_RAYS = 1500 };

static int32_t cells[MAX_SIDE * MAX_SIDE];
static struct dda_ray rays[MAX_RAYS];

// One cell in `rarity` is solid, with a single bit anywhere in the word.
static struct dda_map random_map(struct random *random, int width, int height, int rarity) {
    for (int i = 0; i < width * height; i++)
        cells[i] = random_word(random) % rarity ? 0 : (int32_t)(1U << random_word(random) % 32);
    return (struct dda_map){cells, width, height, -1};
}

// Mostly inside the map, and often on a line or in the middle of a cell, which makes corners.
static int32_t random_coordinate(struct random *random, int side) {
    int32_t value = (int32_t)random_between(random, -ONE / 2, side * ONE + ONE / 2);
    return random_word(random) % 2 ? value : value & -(ONE / 2);
}

static int32_t random_direction(struct random *random) {
    static const int32_t edges[] = {0, 1, -1, INT32_MIN, INT32_MAX, INT32_MIN + 1, 1 << 30};
    switch (random_word(random) % 4) {
    case 0:
        return edges[random_word(random) % (sizeof edges / sizeof *edges)];
    case 1:
        return (int32_t)random_between(random, -3, 3) * ONE;
    case 2:
        return (int32_t)random_word(random) >> random_word(random) % 32;
    default:
        return (int32_t)random_between(random, -ONE, ONE);
    }
}

static void random_rays(struct random *random, const struct dda_map *map, int count) {
    for (int i = 0; i < count; i++) {
        rays[i].x = random_coordinate(random, map->width);
        rays[i].y = random_coordinate(random, map->height);
        rays[i].dx = random_direction(random);
        rays[i].dy = random_direction(random);
    }
}

static const char assembly[] = "kernels/dda/dda.s", compiled[] = EPU_KERNEL_DIR "/dda/dda.c.epu";

struct outcome {
    int hits;
    uint64_t cycles;
};

static struct outcome check_kernel(const char *path, const char *target, uint32_t cores,
                                   const struct dda_map *map, const struct dda_ray *cast,
                                   int count) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, path, NULL);
    set_input(kernel, "map", (uint32_t[]){map->height, map->width}, map->cells);
    set_input(kernel, "rays", (uint32_t[]){count, 4}, cast);
    const struct dda_hit *hits = add_output(kernel, "hits");
    launch_ok(kernel);
    struct outcome outcome = {.cycles = epu_last_stats(device)->cycles};
    for (int i = 0; i < count; i++) {
        struct dda_hit got = hits[i], want = dda_model(map, cast[i]);
        if (memcmp(&got, &want, sizeof got) != 0)
            cr_assert_fail("%s on %s, ray %d (%d, %d, %d, %d): %d %d %d %d, not %d %d %d %d", path,
                           target, i, cast[i].x, cast[i].y, cast[i].dx, cast[i].dy, got.x, got.y,
                           got.side, got.t, want.x, want.y, want.side, want.t);
        outcome.hits += want.side >= 0;
    }
    epu_close(device);
    return outcome;
}

// Checks both kernels, and returns how many rays hit.
static int expect_model(const char *target, uint32_t cores, const struct dda_map *map,
                        const struct dda_ray *cast, int count) {
    check_kernel(compiled, target, cores, map, cast, count);
    return check_kernel(assembly, target, cores, map, cast, count).hits;
}

Test(dda, c_keeps_up_with_assembly_on_crowded_and_open_maps) {
    static const int rarities[] = {2, 10, 200, INT32_MAX};
    struct random random = {4};
    for (int i = 0; i < 4; i++) {
        struct dda_map map = random_map(&random, MAX_SIDE, MAX_SIDE, rarities[i]);
        random_rays(&random, &map, MAX_RAYS);
        uint64_t ours = check_kernel(compiled, "nano", 1, &map, rays, MAX_RAYS).cycles;
        uint64_t peer = check_kernel(assembly, "nano", 1, &map, rays, MAX_RAYS).cycles;
        cr_expect_leq(100 * ours, 135 * peer, "one cell in %d is solid", rarities[i]);
        cr_log_info("one cell in %d is solid: %.2f times", rarities[i], (double)ours / peer);
    }
}

Test(dda, equals_the_model_on_maps_of_every_shape) {
    static const struct {
        int width, height, rarity;
    } maps[] = {{16, 16, 5}, {256, 256, 200}, {256, 3, 20}, {3, 256, 20}, {37, 101, 30}};
    struct random random = {1};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++)
        for (int target = 0; target < TEST_TARGETS; target++) {
            struct dda_map map = random_map(&random, maps[i].width, maps[i].height, maps[i].rarity);
            random_rays(&random, &map, MAX_RAYS);
            int hits = expect_model(test_targets[target], 1, &map, rays, MAX_RAYS);
            cr_expect(hits > MAX_RAYS / 10 && hits < MAX_RAYS, "map %zu: %d hits", i, hits);
        }
}

Test(dda, takes_any_number_of_rays_on_any_number_of_cores) {
    static const int counts[] = {0, 1, 63, 64, 65, 129, 1025};
    struct random random = {2};
    struct dda_map map = random_map(&random, 20, 12, 6);
    for (int i = 0; i < (int)(sizeof counts / sizeof *counts); i++) {
        random_rays(&random, &map, counts[i]);
        expect_model("nano", 1, &map, rays, counts[i]);
        expect_model(test_targets[i % TEST_TARGETS], 2 + i, &map, rays, counts[i]);
    }
}

// A round has 32 steps, so these hits fall on every step of the first eight rounds.
Test(dda, finds_a_hit_at_any_step_of_a_round) {
    cells[MAX_SIDE - 1] = 1;
    for (int i = 0; i < MAX_SIDE - 1; i++)
        rays[i] = (struct dda_ray){i * ONE, 0, ONE, 0};
    struct dda_map map = {cells, MAX_SIDE, 1, -1};
    cr_expect_eq(expect_model("nano", 1, &map, rays, MAX_SIDE - 1), MAX_SIDE - 1);
}

Test(dda, crosses_the_largest_map_from_corner_to_corner) {
    cells[MAX_SIDE * MAX_SIDE - 1] = 1;
    struct dda_map map = {cells, MAX_SIDE, MAX_SIDE, -1};
    struct dda_ray ray = {0, 0, 3 * ONE, 3 * ONE};
    struct dda_hit want = {255, 255, 1, 85 * ONE}, got = dda_model(&map, ray);
    cr_expect_arr_eq(&got, &want, sizeof got);
    cr_expect_eq(expect_model("nano", 1, &map, &ray, 1), 1);
}

// When the ray enters a cell, by clipping it against the cell's four lines; infinite if never.
static double entry_time(struct dda_ray ray, int x, int y) {
    double x0 = ((double)x * ONE - ray.x) / ray.dx, x1 = x0 + (double)ONE / ray.dx;
    double y0 = ((double)y * ONE - ray.y) / ray.dy, y1 = y0 + (double)ONE / ray.dy;
    double enters = fmax(fmin(x0, x1), fmin(y0, y1)), leaves = fmin(fmax(x0, x1), fmax(y0, y1));
    return enters > 0 && enters < leaves ? enters : INFINITY;
}

Test(dda, the_model_finds_the_solid_cell_that_a_ray_enters_first) {
    struct random random = {3};
    struct dda_map map = random_map(&random, 24, 18, 8);
    for (int i = 0; i < 1000; i++) {
        double angle = random_unit(&random) * 2 * M_PI;
        struct dda_ray ray = {(int32_t)random_between(&random, 0, map.width * ONE - 1) | 1,
                              (int32_t)random_between(&random, 0, map.height * ONE - 1) | 1,
                              (int32_t)(cos(angle) * ONE) | 1, (int32_t)(sin(angle) * ONE) | 1};
        double first = INFINITY;
        for (int cell = 0; cell < map.width * map.height; cell++)
            if (cells[cell])
                first = fmin(first, entry_time(ray, cell % map.width, cell / map.width));
        struct dda_hit hit = dda_model(&map, ray);
        cr_assert_eq(hit.side < 0, isinf(first) != 0, "ray %d", i);
        if (hit.side >= 0)
            cr_assert(entry_time(ray, hit.x, hit.y) == first && fabs(first * ONE - hit.t) <= 1);
    }
}

Test(dda, the_model_confirms_the_golden_case) {
    epu_layout map_layout = {EPU_I32, 0, 2, {0}}, ray_layout = {EPU_FX, 16, 2, {0}};
    int32_t *map_cells = make_tensor("random:40x60:seed=1:min=0:max=1", &map_layout);
    struct dda_ray *cast = make_tensor("random:3000x4:seed=2:min=-10:max=50", &ray_layout);
    cr_expect_gt(expect_model("nano", 1, &(struct dda_map){map_cells, 60, 40, -1}, cast, 3000), 0);
    free(map_cells);
    free(cast);
}
