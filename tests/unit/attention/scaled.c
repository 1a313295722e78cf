// attend.inc with ATTEND_SCALED, through scaled.s: any range of keys and any scale for each query.
#include "tests/unit/attention/problems.h"

#include <math.h>

enum { MOST_ROWS = 80, MOST_DEPTH = 256, CAPACITY = 1100 };

static struct {
    uint32_t rows, length, depth;
    int16_t q[MOST_ROWS * MOST_DEPTH];
    int32_t views[MOST_ROWS][3];
    int8_t cache[2 * CAPACITY * MOST_DEPTH];
    int32_t scales[2][CAPACITY];
} job;

// Scales vary by 50 times within a head, and by 1,000 from one head to another.
static void make_job(struct random *random, uint32_t rows, uint32_t length, uint32_t depth) {
    job.rows = rows, job.length = length, job.depth = depth;
    random_fill(random, job.q, sizeof job.q);
    random_fill(random, job.cache, sizeof job.cache);
    double units[2] = {pow(1000, -random_unit(random)), pow(1000, -random_unit(random))};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < CAPACITY; j++)
            job.scales[i][j] = (int32_t)(INT32_MAX * units[i] * pow(50, -random_unit(random)));
    job.scales[1][length / 2] = 0;
    for (uint32_t row = 0; row < rows; row++) {
        double spread = 8 * random_unit(random);
        int64_t end = random_between(random, 1, length);
        job.views[row][0] = (int32_t)ldexp(spread / (units[0] * 18918 * 74 * sqrt(depth)), 31);
        job.views[row][1] = (int32_t)(row % 2 ? random_between(random, 0, end - 1) : 0);
        job.views[row][2] = (int32_t)end;
    }
}

// The error, as a share of the greatest value that the query sees.
static double error_of(const struct attention_head *head, const struct attention_query *query,
                       const int32_t *result) {
    static double weights[CAPACITY];
    double exact[MOST_DEPTH] = {0}, greatest = 0;
    for (uint32_t j = query->first; j < query->end; j++) {
        double score = 0;
        for (uint32_t d = 0; d < head->depth; d++)
            score += query->elements[d] * head->keys[j * head->depth + d];
        weights[j] = score * ldexp(head->key_scales[j], -31) * ldexp(query->scale, -31);
    }
    softmax(weights + query->first, query->end - query->first);
    for (uint32_t j = query->first; j < query->end; j++) {
        double scale = ldexp(head->value_scales[j], -31);
        greatest = fmax(greatest, 128 * scale);
        for (uint32_t d = 0; d < head->depth; d++)
            exact[d] += weights[j] * scale * head->values[j * head->depth + d];
    }
    struct accuracy found = PERFECT;
    compare_row(&found, exact, result, head->depth, ATTENTION_MEAN_BITS);
    return found.error ? found.error / greatest : 0;
}

static void check_job(epu_kernel *kernel) {
    set_input(kernel, "q", (uint32_t[]){job.rows, job.depth}, job.q);
    set_input(kernel, "views", (uint32_t[]){job.rows, 3}, job.views);
    set_input(kernel, "cache", (uint32_t[]){2, CAPACITY, job.depth}, job.cache);
    set_input(kernel, "scales", (uint32_t[]){2, CAPACITY}, job.scales);
    set_scalar(kernel, "length", job.length);
    const int32_t *out = add_output(kernel, "out");
    launch_ok(kernel);
    struct attention_head head = {job.cache,     job.cache + CAPACITY * job.depth,
                                  job.depth,     job.scales[0],
                                  job.scales[1], false};
    for (uint32_t row = 0; row < job.rows; row++) {
        const int32_t *view = job.views[row];
        struct attention_query query = {job.q + row * job.depth, view[0], view[1], view[2]};
        int32_t expected[MOST_DEPTH];
        attention_model_query(&head, &query, expected);
        const char *what =
            text_of("row %u of %u, S %u, D %u", row, job.rows, job.length, job.depth);
        expect_same_bits(out + row * job.depth, expected, job.depth, what);
        double error = error_of(&head, &query, expected);
        cr_expect(error < 0.002, "%s: off by %g of the greatest value", what, error);
    }
}

// Returns whether any block was faint.
static bool run_job(const char *target, bool checked) {
    epu_device *device = open_device(target, 1, EPU_ENGINE_FAST);
    struct emu_checker *checker = checked ? emu_checker_new(device) : NULL;
    check_job(load_kernel(device, "tests/unit/attention/scaled.s", NULL));
    if (checked)
        finish_check(checker);
    bool faint = find_region(device, "fine blend");
    epu_close(device);
    return faint;
}

Test(scaled, matches_the_model_and_float64) {
    static const uint32_t shapes[][3] = {{1, 1, 8},     {7, 300, 40},  {21, 261, 24},
                                         {16, 257, 24}, {2, 300, 256}, {17, 300, 256},
                                         {70, 1030, 40}};
    struct random random = {1};
    for (size_t i = 0; i < ISA_COUNT(shapes); i++)
        for (int target = 0; target < TEST_TARGETS; target++) {
            make_job(&random, shapes[i][0], shapes[i][1], shapes[i][2]);
            run_job(test_targets[target], i < 3);
        }
}

// The limits are those of release 0.1.0, which had the function in attend.inc itself.
Test(scaled, callers_may_hold_as_many_registers_as_ever) {
    static const int limits[2][3] = {{35, 11, 3}, {32, 9, 3}};
    scratch_write("caller.s", ".include \"attend.inc\"\n"
                              ".kernel caller\n"
                              ".ocm job, ATTEND_JOB_BYTES\n"
                              ".sreg scalars[SCALARS]\n"
                              ".vreg vectors[VECTORS]\n"
                              ".preg predicates[PREDICATES]\n"
                              ".irp held, scalars, vectors, predicates\n"
                              "mov held, 0\n"
                              ".endr\n"
                              "attend job\n"
                              ".irp held, scalars, vectors, predicates\n"
                              "mov held, held\n"
                              ".endr\n"
                              "halt\n"
                              ".endkernel\n");
    for (int scaled = 0; scaled < 2; scaled++)
        shell_ok("epu as caller.s -o caller.epu -I $ROOT/kernels/attention -D ATTEND_SCALED=%d "
                 "-D SCALARS=%d -D VECTORS=%d -D PREDICATES=%d",
                 scaled, limits[scaled][0], limits[scaled][1], limits[scaled][2]);
}

Test(scaled, blends_fine_digits_in_both_layouts) {
    struct random random = {2};
    for (int i = 0; i < 2 * TEST_TARGETS; i++) {
        make_job(&random, i % 2 ? 18 : 5, 270, 16);
        for (size_t j = 0; j < job.length * job.depth; j++)
            job.cache[CAPACITY * job.depth + j] /= 16;
        cr_expect(run_job(test_targets[i / 2], true));
    }
}
