// The two pipelines of the published comparison: their models, their accuracy and their traffic.
#include "kernels/attention/published/model.h"
#include "tests/unit/attention/problems.h"

#include <stdlib.h>

static const struct pipeline {
    const char *binary;
    void (*model)(const struct attention_problem *problem, uint32_t pes, int32_t *out);
    uint64_t bytes_for_each_score;
} pipelines[] = {
    {ATTENTION_BINARY("published/fused_scores"), fused_scores_model, 2},
    {ATTENTION_BINARY("published/three_kernels"), three_kernels_model, 10},
};

static struct accuracy run_pipeline(epu_device *device, const struct pipeline *pipeline,
                                    const struct attention_problem *problem) {
    const int32_t *out = run_problem(load_kernel(device, pipeline->binary, NULL), problem);
    int32_t *expected = malloc(result_count(problem) * sizeof *expected);
    cr_assert(expected);
    uint32_t n = epu_device_config(device)->n;
    pipeline->model(problem, n * n, expected);
    expect_same_bits(out, expected, result_count(problem),
                     text_of("%s, %s, N %u", pipeline->binary, problem_text(problem), n));
    free(expected);

    const epu_region *rows = find_region(device, "score rows");
    cr_assert(rows);
    cr_expect_eq(rows->stats.ocm_read + rows->stats.ocm_write,
                 pipeline->bytes_for_each_score * problem->Hq * problem->Sq * problem->S);
    struct accuracy found = PERFECT;
    compare_with_float64(&found, problem, out);
    return found;
}

Test(published, match_their_models_and_move_2_and_10_bytes_a_score) {
    static const struct shape shapes[] = {
        {1, 1, 1, 1, 8, false, 0},
        {6, 3, 5, 301, 72, false, 0},
        {2, 1, 1, 1030, 256, false, 0},
        {5, 1, 1, 8192, 8, false, 0},
    };
    for (size_t i = 0; i < ISA_COUNT(shapes) * TEST_TARGETS; i++) {
        struct inputs inputs = random_inputs(shapes[i / TEST_TARGETS], 1, i);
        epu_device *device =
            open_device(test_targets[i % TEST_TARGETS], 1 + i % 2, EPU_ENGINE_FAST);
        for (size_t j = 0; j < ISA_COUNT(pipelines); j++) {
            struct accuracy found = run_pipeline(device, &pipelines[j], &inputs.problem);
            cr_expect(found.error < 1.5 && found.cosine > 0.99, "%s, %s: off by %g, cosine %g",
                      pipelines[j].binary, problem_text(&inputs.problem), found.error,
                      found.cosine);
        }
        epu_close(device);
        free_inputs(&inputs);
    }
}

// `--verbose` shows the figures of docs/kernels/attention.md.
Test(published, an_8_bit_row_loses_the_tail_of_a_sink) {
    struct sink sink = {.gap = 9, .spread = 1, .value_limit = 127, .tail_mean = 60};
    struct inputs inputs = sink_inputs(4, 4096, 128, sink, 1);
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    struct accuracy fused = run_pipeline(device, &pipelines[0], &inputs.problem);
    struct accuracy separate = run_pipeline(device, &pipelines[1], &inputs.problem);
    struct accuracy ours = PERFECT;
    epu_kernel *kernel = load_kernel(device, ATTENTION_BINARY("attention"), NULL);
    compare_with_float64(&ours, &inputs.problem, run_problem(kernel, &inputs.problem));
    cr_log_info("error and cosine: three_kernels %.3f %.6f, fused_scores %.3f %.6f, attention "
                "%.3f %.6f",
                separate.error, separate.cosine, fused.error, fused.cosine, ours.error,
                ours.cosine);
    cr_expect_lt(fused.cosine, 0.99);
    cr_expect_gt(separate.cosine, 0.9995);
    cr_expect_gt(ours.cosine, 0.9995);
    epu_close(device);
    free_inputs(&inputs);
}
