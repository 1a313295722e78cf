#include "tests/unit/everyday/everyday.h"

static double intersection_over_union(const uint16_t *a, const uint16_t *b) {
    double both = 1;
    for (int i = 0; i < 2; i++)
        both *= fmax(0, fmin(a[i] + a[i + 2], b[i] + b[i + 2]) - fmax(a[i], b[i]));
    return both / (a[2] * a[3] + b[2] * b[3] - both);
}

// Goes through the boxes from the best score down, and keeps those that no kept one overlaps.
static void model(const uint16_t (*boxes)[4], const int32_t *scores, int count, double overlap,
                  int32_t *kept, int most) {
    bool *seen = calloc(count, sizeof *seen);
    memset(kept, -1, most * sizeof *kept);
    for (int turn = 0, found = 0; turn < count && found < most; turn++) {
        int best = -1;
        for (int i = 0; i < count; i++)
            if (!seen[i] && (best < 0 || scores[i] > scores[best]))
                best = i;
        bool is_covered = false;
        for (int k = 0; k < found; k++)
            is_covered |= intersection_over_union(boxes[best], boxes[kept[k]]) > overlap;
        if (!is_covered)
            kept[found++] = best;
        seen[best] = true;
    }
    free(seen);
}

static uint32_t check(const char *target, int count, int most, double overlap, int extent,
                      const char *range) {
    epu_device *device = open_device(target, 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_example(device, "suppress");
    void *boxes = give(kernel, "boxes", text_of("random:%dx4:max=%d", count, extent));
    int32_t *scores = give(kernel, "scores", text_of("random:%d:seed=2%s", count, range));
    set_scalar(kernel, "K", most);
    set_scalar(kernel, "overlap", overlap);
    const int32_t *kept = add_output(kernel, "kept");
    launch_ok(kernel);
    int32_t want[most];
    model(boxes, scores, count, overlap, want, most);
    cr_expect_arr_eq(kept, want, sizeof want, "%d boxes on %s", count, target);
    epu_close(device);
    free(boxes);
    free(scores);
    return checksum(want, sizeof want);
}

Test(suppress, any_count_with_equal_scores_and_empty_boxes) {
    static const int counts[] = {1, 2, 63, 65, 257, 1025, 3000};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        for (size_t target = 0; target < TEST_TARGETS; target++)
            check(test_targets[target], counts[i], 70, (double)i / 8, 6, ":min=0:max=0.0001");
}

Test(suppress, the_most_boxes_and_the_largest) {
    check("nano", 8192, 50, 0.25, 32767, "");
}

Test(suppress, the_model_confirms_the_golden_results) {
    uint32_t checksums[] = {check("nano", 333, 90, 0.125, 50, ""),
                            check("nano", 1000, 100, 0.5, 400, "")};
    expect_golden("suppress", checksums, 2);
}
