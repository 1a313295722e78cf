#include "tests/unit/everyday/everyday.h"

static uint32_t check(const char *target, uint32_t cores, int count, const char *options) {
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_example(device, "histogram");
    uint8_t *bytes = give(kernel, "bytes", text_of("random:%d%s", count, options));
    const int32_t *counts = add_output(kernel, "counts");
    launch_ok(kernel);
    int32_t want[256] = {0};
    for (int i = 0; i < count; i++)
        want[bytes[i]]++;
    cr_expect_arr_eq(counts, want, sizeof want, "%d bytes on %u %s", count, cores, target);
    epu_close(device);
    free(bytes);
    return checksum(want, sizeof want);
}

Test(histogram, sizes_on_either_side_of_a_word_a_tile_and_a_chunk) {
    static const int counts[] = {1, 3, 4, 255, 257, 4099, 32767, 32768, 32769, 100003};
    for (uint32_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        check(test_targets[i % TEST_TARGETS], 1, counts[i], "");
        check(test_targets[i % TEST_TARGETS], 2 + i, counts[i], ":min=254");
    }
}

Test(histogram, the_model_confirms_the_golden_results) {
    uint32_t checksums[] = {check("nano", 1, 70001, ""), check("nano", 1, 2073600, "")};
    expect_golden("histogram", checksums, 2);
}
