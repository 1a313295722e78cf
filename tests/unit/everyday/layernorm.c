#include "tests/unit/everyday/everyday.h"

#define ONE 65536.0

static void model(const int32_t *x, const int32_t *gamma, const int32_t *beta, int length,
                  double *y) {
    double mean = 0, variance = 0;
    for (int i = 0; i < length; i++)
        mean += x[i] / ONE / length;
    for (int i = 0; i < length; i++)
        variance += pow(x[i] / ONE - mean, 2) / length;
    for (int i = 0; i < length; i++) {
        double v = (x[i] / ONE - mean) / sqrt(variance + 1e-5) * gamma[i] / ONE + beta[i] / ONE;
        y[i] = v * (1 + erf(v / sqrt(2))) / 2;
    }
}

static uint32_t check(const char *target, uint32_t cores, int rows, int length, const char *range,
                      const char *gains, double tolerance) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_example(device, "layernorm");
    int32_t *x = give(kernel, "x", text_of("random:%dx%d%s", rows, length, range));
    int32_t *gamma = give(kernel, "gamma", text_of("random:%d:seed=2%s", length, gains));
    int32_t *beta = give(kernel, "beta", text_of("random:%d:seed=3", length));
    const int32_t *y = add_output(kernel, "y");
    launch_ok(kernel);
    double worst = 0, want[length], *reals = calloc(rows, sizeof want);
    for (int i = 0; i < rows * length; i++) {
        if (i % length == 0)
            model(&x[i], gamma, beta, length, want);
        reals[i] = y[i] / ONE;
        worst = fmax(worst, fabs(reals[i] - want[i % length]));
    }
    cr_expect_lt(worst, tolerance, "%d x %d%s on %u %s is off by %g", rows, length, range, cores,
                 target, worst);
    uint32_t result = checksum(reals, rows * sizeof want);
    epu_close(device);
    free(x);
    free(gamma);
    free(beta);
    free(reals);
    return result;
}

Test(layernorm, any_shape) {
    static const int lengths[] = {1, 2, 7, 8, 33, 100, 767, 1024}, rows[] = {1, 9, 70};
    for (uint32_t i = 0; i < 24; i++)
        check(test_targets[i / 8], 1 + i % 5, rows[i % 3], lengths[i % 8], ":min=-4:max=4", "",
              5e-4);
    check("ultra", 1, 3, 4096, ":min=-4:max=4", "", 5e-4);
}

Test(layernorm, large_and_small_deviations_and_means) {
    check("nano", 1, 9, 768, ":min=-150:max=150", "", 5e-4);
    check("nano", 1, 9, 768, ":min=100:max=101", "", 5e-4);
    check("nano", 1, 9, 768, ":min=-3:max=-3", "", 5e-4);
    // The mean is rounded to 2^-16, which is 0.003 of this deviation.
    check("nano", 1, 9, 768, ":min=-0.01:max=0.01", "", 4e-3);
}

Test(layernorm, gelu_goes_on_past_its_table) {
    check("nano", 1, 9, 768, "", ":min=-30:max=30", 5e-3);
}

Test(layernorm, the_model_confirms_the_golden_results) {
    uint32_t checksums[] = {check("nano", 1, 37, 101, ":min=-4:max=4", "", 5e-4),
                            check("nano", 1, 512, 768, ":min=-4:max=4", "", 5e-4)};
    expect_golden("layernorm", checksums, 2);
}
