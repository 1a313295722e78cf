// <epu/attention.h>, through caller.cpp compiled as C and as C++.
#include "tests/unit/attention/problems.h"

#include <math.h>

enum { R = 20, S = 1100, D = 40 };

static epu_kernel *load_caller(epu_device *device, const char *file, const char *name,
                               const struct attention_problem *problem) {
    shell_ok("cp $ROOT/tests/unit/attention/caller.cpp %s", file);
    epu_kernel *kernel = load_kernel(device, scratch_path(file), name);
    set_input(kernel, "k", (uint32_t[]){S, D}, problem->k);
    set_input(kernel, "v", (uint32_t[]){S, D}, problem->v);
    set_scalar(kernel, "scale", problem->scale);
    return kernel;
}

Test(from_c, gives_the_models_bits_and_keeps_the_callers_locals) {
    struct inputs inputs = random_inputs((struct shape){1, 1, R, S, D, true, 0}, 2, 1);
    int32_t expected[R * D];
    attention_model(&inputs.problem, expected);
    for (uint32_t i = 0; i < TEST_TARGETS; i++) {
        epu_device *device = open_device(test_targets[i], i == 1 ? 3 : 1, EPU_ENGINE_FAST);
        struct emu_checker *checker = emu_checker_new(device);
        epu_kernel *kernel = load_caller(device, i < 2 ? "k.c" : "k.cpp", "plain", &inputs.problem);
        set_input(kernel, "q", (uint32_t[]){R, D}, inputs.q);
        const int32_t *out = add_output(kernel, "out");
        launch_ok(kernel);
        finish_check(checker);
        expect_same_bits(out, expected, R * D, test_targets[i]);
        epu_close(device);
    }
    free_inputs(&inputs);
}

Test(from_c, takes_scales_and_gives_floats) {
    struct inputs inputs = random_inputs((struct shape){1, 1, R, S, D, true, 0}, 0.02, 2);
    struct random random = {3};
    int16_t q[R][D];
    int32_t scales[2][S];
    random_fill(&random, q, sizeof q);
    for (size_t i = 0; i < 2 * S; i++)
        scales[i / S][i % S] = (int32_t)(random_word(&random) >> 1);
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_caller(device, "k.c", "scaled", &inputs.problem);
    set_input(kernel, "q", (uint32_t[]){R, D}, q);
    set_input(kernel, "scales", (uint32_t[]){2, S}, scales);
    const float *out = add_output(kernel, "out");
    launch_ok(kernel);
    struct attention_head head = {inputs.k, inputs.v, D, scales[0], scales[1], true};
    for (uint32_t row = 0; row < R; row++) {
        struct attention_query query = {q[row], inputs.problem.scale, 0, S - R + row + 1};
        int32_t means[D];
        attention_model_query(&head, &query, means);
        for (size_t d = 0; d < D; d++)
            cr_assert_eq(out[row * D + d], ldexpf((float)means[d], -ATTENTION_MEAN_BITS));
    }
    epu_close(device);
    free_inputs(&inputs);
}
