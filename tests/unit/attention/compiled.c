// attention.cpp, against float64 attention and against the cycles of attention.s.
#include "tests/unit/attention/problems.h"

#define SOURCE "kernels/attention/attention.cpp"

static void check(epu_kernel *kernel, struct inputs inputs) {
    struct accuracy found = PERFECT;
    compare_with_float64(&found, &inputs.problem, run_problem(kernel, &inputs.problem));
    cr_expect(found.error <= 1.5 && found.cosine >= 0.9995, "%s: off by %g, cosine %.6f",
              problem_text(&inputs.problem), found.error, found.cosine);
    cr_log_info("%s: off by %.3f, cosine %.6f", problem_text(&inputs.problem), found.error,
                found.cosine);
    free_inputs(&inputs);
}

Test(compiled, shapes_and_masks_on_every_target) {
    static const struct shape shapes[] = {
        {4, 2, 1, 1, 8, false, 0},      {8, 2, 3, 77, 24, false, 0},
        {2, 1, 20, 300, 256, false, 0}, {2, 1, 150, 300, 16, true, 0},
        {2, 2, 40, 700, 40, true, 100},
    };
    static const double spreads[] = {0, 1, 300};
    for (size_t target = 0; target < TEST_TARGETS; target++) {
        epu_device *device = open_device(test_targets[target], 1 + target, EPU_ENGINE_FAST);
        epu_kernel *kernel = load_kernel(device, SOURCE, NULL);
        for (size_t i = 0; i < ISA_COUNT(shapes);
             i++) // those with masks come last, as settings stay
            check(kernel, random_inputs(shapes[i], spreads[(i + target) % 3], i));
        epu_close(device);
    }
}

Test(compiled, a_sink_beside_a_tail) {
    static const int values[][2] = {{0, 0}, {127, 100}, {0, 127}, {3, -60}, {127, -127}};
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, SOURCE, NULL);
    for (int gap = 6; gap <= 14; gap += 2)
        for (size_t kind = 0; kind < ISA_COUNT(values); kind++)
            for (int variant = 0; variant < 4; variant++) {
                uint32_t S = kind % 2 || variant % 2 ? 1000 : 32768;
                struct sink sink = {variant & 1 ? S - 1 : 0, gap, variant >> 1, values[kind][0],
                                    values[kind][1]};
                check(kernel, sink_inputs(1, S, 16, sink, gap * 100 + kind * 4 + variant));
            }
    epu_close(device);
}

Test(compiled, passes_the_checker) {
    shell_ok("epu run $ROOT/" SOURCE " --check --cores 2 q=random:4x30x24 k=random:2x300x24 "
             "v=random:2x300x24:seed=2 scale=0.0001 causal=1 window=70 out=out.npy");
}

static uint64_t cycles_for(struct shape shape) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    struct inputs inputs = random_inputs(shape, 2, 1);
    run_problem(load_kernel(device, SOURCE, NULL), &inputs.problem);
    uint64_t cycles = epu_last_stats(device)->cycles;
    free_inputs(&inputs);
    epu_close(device);
    return cycles;
}

// The figures are those of attention.s in version 0.1.0.
Test(compiled, is_within_half_again_of_the_assembly) {
    cr_expect_leq(cycles_for((struct shape){32, 8, 1, 4096, 128, false, 0}), 557235 * 3 / 2);
    cr_expect_leq(cycles_for((struct shape){1, 1, 1024, 1024, 128, false, 0}), 1029014 * 3 / 2);
}

Test(compiled, has_at_most_100_lines_of_code) {
    shell_ok("test $(grep -c -v -E '^ *(//|$)' $ROOT/" SOURCE ") -le 100");
}
