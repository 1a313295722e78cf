// attention.s on the device: the model's bits on every machine, and its cycles and traffic.
#include "tests/unit/attention/problems.h"

static const epu_stats *run_random(epu_device *device, struct shape shape, double spread) {
    struct inputs inputs = random_inputs(shape, spread, shape.S + shape.D);
    const epu_stats *stats = run_against_model(device, &inputs.problem);
    free_inputs(&inputs);
    return stats;
}

static struct shape random_shape(struct random *random) {
    static const uint32_t lengths[] = {1, 7, 33, 255, 256, 257, 513, 800};
    struct shape shape = {.Hkv = (uint32_t)random_between(random, 1, 3)};
    shape.Hq = shape.Hkv * (uint32_t)random_between(random, 1, 5);
    shape.Sq = (uint32_t)random_between(random, 1, random_word(random) % 2 ? 3 : 24);
    shape.S = lengths[random_word(random) % ISA_COUNT(lengths)] + random_word(random) % 2 * 29;
    shape.D = 8 * (uint32_t)random_between(random, 1, random_word(random) % 4 ? 6 : 32);
    shape.causal = shape.Sq <= shape.S && random_word(random) % 3;
    shape.window = shape.causal && random_word(random) % 2 ? 1 + random_word(random) % 400 : 0;
    return shape;
}

Test(kernel, random_shapes_on_every_target) {
    struct random random = {5};
    for (int i = 0; i < 36; i++) {
        uint32_t cores = i % 2 ? 1 : (uint32_t)random_between(&random, 2, i % 8 ? 4 : 16);
        epu_device *device = open_device(test_targets[i % TEST_TARGETS], cores, EPU_ENGINE_FAST);
        struct emu_checker *checker = i % 4 < 2 ? emu_checker_new(device) : NULL;
        run_random(device, random_shape(&random), 0.5 + i % 5);
        if (checker)
            finish_check(checker);
        epu_close(device);
    }
}

Test(kernel, every_depth_in_both_layouts) {
    for (uint32_t D = 8; D <= 256; D += 8) {
        epu_device *device = open_device(test_targets[D / 8 % TEST_TARGETS], 1, EPU_ENGINE_FAST);
        run_random(device, (struct shape){3, 1, 1, 270, D, false, 0}, 2);
        run_random(device, (struct shape){1, 1, 17, 19, D, true, 0}, 2);
        epu_close(device);
    }
}

Test(kernel, more_queries_than_pes) {
    for (int i = 0; i < TEST_TARGETS; i++) {
        epu_device *device = open_device(test_targets[i], 1, EPU_ENGINE_FAST);
        uint32_t n = epu_device_config(device)->n;
        run_random(device, (struct shape){2, 1, n * n / 2 + 9, 20, 8, false, 0}, 1);
        epu_close(device);
    }
}

Test(kernel, streams_through_a_small_ocm) {
    static const uint32_t kibibytes[] = {19, 24, 32, 44, 64};
    for (size_t i = 0; i < ISA_COUNT(kibibytes); i++) {
        epu_device *device =
            open_variant("nano", (epu_config){.ocm_bytes = kibibytes[i] << 10, .m = 4 << i});
        run_random(device, (struct shape){2, 1, 70, 1500, 16, true, 0}, 2);
        run_random(device, (struct shape){1, 1, 900, 1100, 8, true, 300}, 2);
        epu_close(device);
    }
}

// Release 0.1.0 ran in this much, to the word: its own buffers, two blocks of K and V, and one row.
Test(kernel, needs_no_more_ocm_than_the_release) {
    for (uint32_t D = 8; D <= 256; D += D < 64 ? 8 : 64) {
        epu_config least = {.ocm_bytes = 1600 + 1024 * D + 9 * D + 12};
        least.cores = 1 + D / 8 % 3;
        epu_device *device = open_variant(test_targets[D / 8 % 2], least);
        run_random(device, (struct shape){2, 1, 2, 600, D, true, 0}, 2);
        epu_close(device);
    }
}

Test(kernel, reads_a_head_once_if_it_fits) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    const epu_stats *stats = run_random(device, (struct shape){2, 1, 128, 1024, 16, true, 0}, 1);
    cr_expect_eq(stats->ddr_read, 2 * 128 * 16 + 2 * 1024 * 16);
    epu_close(device);
}

Test(kernel, skips_keys_outside_the_window) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    const epu_stats *stats = run_random(device, (struct shape){1, 1, 1, 8192, 16, true, 256}, 1);
    cr_expect_eq(stats->ddr_read, 16 + 2 * 256 * 16);
    epu_close(device);
}

// What decode writes to OCM is its job, views and results, however many scores there are.
Test(kernel, no_score_reaches_ocm) {
    epu_device *device = open_device("perform", 1, EPU_ENGINE_FAST);
    uint64_t written = run_random(device, (struct shape){4, 1, 1, 8, 32, false, 0}, 1)->ocm_write;
    const epu_stats *stats = run_random(device, (struct shape){4, 1, 1, 5000, 32, false, 0}, 1);
    cr_expect_eq(stats->ocm_write, written);
    epu_close(device);
}

Test(kernel, blends_fine_digits_only_for_faint_blocks) {
    for (int i = 0; i < 4 * TEST_TARGETS; i++) {
        bool faint = i & 1;
        struct sink sink = {.key = 300, .gap = 9, .spread = 1, .value_limit = faint ? 0 : 127};
        struct inputs inputs = sink_inputs(i & 2 ? 20 : 5, 600, 40, sink, i);
        inputs.q[40] = 0; // the second query does not notice the sink
        epu_device *device = open_device(test_targets[i / 4], 1, EPU_ENGINE_FAST);
        struct emu_checker *checker = emu_checker_new(device);
        run_against_model(device, &inputs.problem);
        finish_check(checker);
        const epu_region *region = find_region(device, "fine blend");
        cr_expect_eq(region ? region->entries : 0, faint);
        epu_close(device);
        free_inputs(&inputs);
    }
}

Test(kernel, values_that_are_all_small_are_not_faint) {
    for (uint32_t queries = 2; queries <= 20; queries += 18) {
        struct inputs inputs =
            random_inputs((struct shape){1, 1, queries, 512, 40, false, 0}, 9, 1);
        for (size_t i = 0; i < 512 * 40; i++)
            inputs.v[i] /= 32;
        epu_device *device = open_device("perform", 1, EPU_ENGINE_FAST);
        run_against_model(device, &inputs.problem);
        cr_expect_null(find_region(device, "fine blend"));
        epu_close(device);
        free_inputs(&inputs);
    }
}

// Small values before the first query's position make its blocks a close call for fine digits.
Test(kernel, a_hidden_key_changes_no_bit) {
    enum { QUERIES = 30, S = 512, D = 16, SEEN = (S - QUERIES + 1) * D };
    struct inputs inputs = random_inputs((struct shape){1, 1, QUERIES, S, D, true, 0}, 4, 2);
    for (size_t i = 0; i < S * D; i++)
        inputs.v[i] /= 32;
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, ATTENTION_BINARY("attention"), NULL);
    const int32_t *before = run_problem(kernel, &inputs.problem);
    memset(inputs.k + SEEN, 127, S * D - SEEN);
    memset(inputs.v + SEEN, 127, S * D - SEEN);
    const int32_t *after = run_problem(kernel, &inputs.problem);
    cr_expect_arr_eq(before, after, D * sizeof *before);
    cr_expect_arr_neq(before, after, QUERIES * D * sizeof *before);
    epu_close(device);
    free_inputs(&inputs);
}

Test(kernel, decode_keeps_up_with_dma) {
    epu_device *device = open_device("perform", 4, EPU_ENGINE_FAST);
    uint64_t dma_cycles = 2 * 8 * 4096 * 128 / 96;
    uint64_t cycles = run_random(device, (struct shape){32, 8, 1, 4096, 128, false, 0}, 2)->cycles;
    cr_expect_leq(cycles, dma_cycles * 5 / 4);
    epu_close(device);
}

static uint64_t cycles_on(const char *target, uint32_t cores, struct shape shape) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    uint64_t cycles = run_random(device, shape, 2)->cycles;
    epu_close(device);
    return cycles;
}

Test(kernel, prefill_keeps_the_macs_busy) {
    struct shape shape = {1, 1, 1024, 1024, 128, false, 0};
    cr_expect_leq(cycles_on("nano", 1, shape), 786432 * 115 / 100);
    cr_expect_leq(cycles_on("perform", 1, shape), 98304 * 14 / 10);
}

Test(kernel, decode_gains_from_more_cores_than_heads) {
    struct shape shape = {9, 3, 1, 8000, 64, false, 0};
    uint64_t four = cycles_on("perform", 4, shape), dma_cycles = 2 * 3 * 8000 * 64 / 96;
    cr_expect_leq(cycles_on("perform", 8, shape), four * 102 / 100);
    cr_expect_leq(four, dma_cycles * 3 / 2);
}

// Launches with the checker, and says whether the cores shared the keys.
static bool shares_keys(const char *target, uint32_t cores, const struct attention_problem *problem,
                        bool *fine) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    struct emu_checker *checker = emu_checker_new(device);
    run_against_model(device, problem);
    finish_check(checker);
    bool shared = find_region(device, "merge digests");
    *fine = find_region(device, "fine blend");
    epu_close(device);
    return shared;
}

// More queries than rows of PEs, a window that hides blocks, and a block that only some queries
// see.
Test(kernel, cores_that_share_keys_give_the_same_bits) {
    static const struct shape shapes[] = {{13, 1, 1, 1100, 24, false, 0},
                                          {4, 2, 3, 2050, 40, true, 1400},
                                          {1, 1, 1, 1025, 256, false, 0}};
    for (size_t i = 0; i < ISA_COUNT(shapes) * TEST_TARGETS; i++) {
        struct inputs inputs = random_inputs(shapes[i / TEST_TARGETS], 2, i);
        bool fine;
        cr_expect(shares_keys(test_targets[i % TEST_TARGETS], 5 + i, &inputs.problem, &fine));
        free_inputs(&inputs);
    }
}

Test(kernel, shared_keys_keep_their_fine_digits) {
    for (int i = 0; i < TEST_TARGETS; i++) {
        struct sink sink = {.key = 300, .gap = 9, .spread = 1};
        struct inputs inputs = sink_inputs(10, 1280, 40, sink, i);
        inputs.q[40] = 0; // the second query does not notice the sink
        bool fine;
        cr_expect(shares_keys(test_targets[i], 5, &inputs.problem, &fine));
        cr_expect(fine);
        free_inputs(&inputs);
    }
}
