#include "tests/support/support.h"

static int model(uint64_t n) {
    return n == 1 ? 0 : 1 + model(n & 1 ? 3 * n + 1 : n >> 1);
}

Test(collatz, plain_c_takes_at_most_a_quarter_longer_than_assembly) {
    for (size_t target = 0; target < TEST_TARGETS; target++) {
        int count = 64 << 2 * target;
        epu_device *device = open_device(test_targets[target], 1, EPU_ENGINE_FAST);
        uint64_t cycles = launch_ok(load_kernel(device, "kernels/collatz/collatz.s", NULL))->cycles;
        char *printed = (char *)printed_text();
        epu_kernel *kernel = load_kernel(device, "kernels/collatz/collatz.c", NULL);
        set_scalar(kernel, "N", count);
        const int32_t *steps = add_output(kernel, "steps");
        cr_expect_leq(launch_ok(kernel)->cycles, cycles * 5 / 4);
        for (int i = 0; i < count; i++) {
            cr_expect_eq(steps[i], model(i + 1));
            cr_expect_eq(strtol(printed, &printed, 10), model(i + 1));
        }
        epu_close(device);
    }
}
