#include "tests/unit/everyday/everyday.h"

struct size {
    int height, width;
};

static double place_under(int i, int from, int to) {
    return fmin(fmax((i + 0.5) * from / to - 0.5, 0), from - 1);
}

static double model(const uint8_t *channel, struct size from, struct size to, int row, int column) {
    double y = place_under(row, from.height, to.height), sum = 0;
    double x = place_under(column, from.width, to.width);
    for (int i = (int)y; i < y + 1 && i < from.height; i++)
        for (int j = (int)x; j < x + 1 && j < from.width; j++)
            sum += (1 - fabs(y - i)) * (1 - fabs(x - j)) * channel[3 * (i * from.width + j)];
    return sum;
}

static uint32_t check(const char *target, uint32_t cores, struct size from, struct size to) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_example(device, "resize");
    uint8_t *image = give(kernel, "image", text_of("random:%dx%dx3", from.height, from.width));
    set_scalar(kernel, "height", to.height);
    set_scalar(kernel, "width", to.width);
    const uint8_t *resized = add_output(kernel, "resized");
    launch_ok(kernel);
    double worst = 0;
    int bytes = to.height * to.width * 3;
    for (int i = 0; i < bytes; i++) {
        double want = model(image + i % 3, from, to, i / 3 / to.width, i / 3 % to.width);
        worst = fmax(worst, fabs(resized[i] - want));
    }
    cr_expect_lt(worst, 1, "%d x %d to %d x %d on %u %s is off by %g", from.height, from.width,
                 to.height, to.width, cores, target, worst);
    uint32_t result = checksum(resized, bytes);
    epu_close(device);
    free(image);
    return result;
}

Test(resize, shrinks_and_enlarges_by_any_ratio) {
    static const struct size sizes[] = {{1, 1}, {2, 2000}, {300, 3}, {65, 128}, {37, 517}};
    enum { SIZES = sizeof sizes / sizeof *sizes };
    for (uint32_t i = 0; i < SIZES * SIZES; i++)
        check(test_targets[i % TEST_TARGETS], 1 + i % 4, sizes[i / SIZES], sizes[i % SIZES]);
}

Test(resize, rows_so_long_that_a_band_has_few) {
    check("perform", 1, (struct size){20, 30000}, (struct size){15, 7001});
}

Test(resize, the_model_confirms_the_golden_results) {
    uint32_t checksums[] = {check("nano", 1, (struct size){101, 333}, (struct size){150, 203}),
                            check("nano", 1, (struct size){1080, 1920}, (struct size){720, 1280})};
    expect_golden("resize", checksums, 2);
}
