// Against float64 attention. Every case goes through the integer model, and the hardest of each
// kind also through the device, which must give the model's bits. `--verbose` shows the worst
// figures.
#include "tests/unit/attention/problems.h"

#include <stdlib.h>

static struct accuracy worst = PERFECT;

static void check_model(const struct attention_problem *problem) {
    int32_t *out = malloc(result_count(problem) * sizeof *out);
    cr_assert(out);
    attention_model(problem, out);
    struct accuracy found = PERFECT;
    compare_with_float64(&found, problem, out);
    free(out);
    cr_expect(found.error <= 1.5 && found.cosine >= 0.9995, "%s: off by %g, cosine %.6f",
              problem_text(problem), found.error, found.cosine);
    worst.error = found.error > worst.error ? found.error : worst.error;
    worst.cosine = found.cosine < worst.cosine ? found.cosine : worst.cosine;
}

static void check_device(const struct attention_problem *problem) {
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    run_against_model(device, problem);
    epu_close(device);
}

static void report(void) {
    cr_log_info("%s: off by at most %.3f, cosine at least %.6f", criterion_current_test->name,
                worst.error, worst.cosine);
}

TestSuite(accuracy, .fini = report);

Test(accuracy, flat_to_peaked) {
    static const struct shape shapes[] = {
        {4, 2, 1, 1, 8, false, 0},      {4, 1, 2, 2, 8, false, 0},
        {8, 2, 3, 77, 24, false, 0},    {2, 1, 70, 300, 64, true, 0},
        {2, 2, 40, 700, 40, true, 100}, {4, 1, 1, 1025, 256, false, 0},
        {2, 1, 1, 32768, 16, false, 0},
    };
    static const double spreads[] = {0, 0.001, 0.3, 1, 3, 10, 300, 1e9};
    for (size_t i = 0; i < ISA_COUNT(shapes); i++)
        for (size_t j = 0; j < ISA_COUNT(spreads); j++) {
            struct inputs inputs = random_inputs(shapes[i], spreads[j], 10 * i + j);
            check_model(&inputs.problem);
            free_inputs(&inputs);
        }
}

// The sink's value is as large as the others, small, or zero, which leaves the tail alone in the
// result. The tail is exactly flat, which makes its rounding errors add up, or spread.
static void check_sinks(uint32_t S, uint32_t D, int gap_eighths_step, size_t value_kinds) {
    static const int values[][2] = {{0, 0},   {127, 100}, {0, 127},  {3, -60},
                                    {127, 0}, {28, 127},  {36, 127}, {127, -127}};
    for (int gap = 6 * 8; gap <= 14 * 8; gap += gap_eighths_step)
        for (size_t kind = 0; kind < value_kinds; kind++)
            for (int variant = 0; variant < 4; variant++) {
                struct sink sink = {variant & 1 ? S - 1 : 0, gap / 8.0, variant >> 1,
                                    values[kind][0], values[kind][1]};
                struct inputs inputs = sink_inputs(1, S, D, sink, gap * 100 + kind * 4 + variant);
                check_model(&inputs.problem);
                if (gap == 10 * 8 && kind == 0)
                    check_device(&inputs.problem);
                free_inputs(&inputs);
            }
}

Test(accuracy, a_sink_beside_a_short_tail) {
    check_sinks(256, 64, 1, 8);
    check_sinks(1000, 32, 8, 8);
}

Test(accuracy, a_sink_beside_a_long_tail) {
    check_sinks(32768, 16, 16, 4);
}

Test(accuracy, a_maximum_that_rises_with_every_key) {
    static const double rises[] = {0.2, 3, 40}; // from the first key to the last
    for (size_t i = 0; i < ISA_COUNT(rises); i++) {
        struct inputs inputs = random_inputs((struct shape){1, 1, 1, 32768, 8, false, 0}, 0, i);
        memcpy(inputs.q, (int8_t[8]){64, 64, 64, 64, 1}, 8);
        for (int j = 0; j < 32768; j++) {
            int8_t high = (int8_t)(j / 256);
            memcpy(inputs.k + 8 * j, (int8_t[8]){high, high, high, high, (int8_t)(j % 256 - 128)},
                   8);
            inputs.v[8 * j] = (int8_t)(j / 128 - 128);
        }
        inputs.problem.scale = (int32_t)(rises[i] / 32768 * 0x1p31);
        check_model(&inputs.problem);
        check_device(&inputs.problem);
        free_inputs(&inputs);
    }
}

// Bits 0 to 2 of `signs` choose -128 or 127 for q, k and v. Bit 3 turns every third key round.
static void check_extreme(struct shape shape, int signs, int32_t scale, bool on_device) {
    struct inputs inputs = random_inputs(shape, 0, 1);
    size_t bytes = (size_t)shape.S * shape.D;
    memset(inputs.q, signs & 1 ? 127 : -128, result_count(&inputs.problem));
    memset(inputs.k, signs & 2 ? 127 : -128, bytes);
    memset(inputs.v, signs & 4 ? 127 : -128, bytes);
    for (size_t i = 0; i < bytes && signs & 8; i++)
        if (i / shape.D % 3 == 1) {
            inputs.k[i] = (int8_t)~inputs.k[i];
            inputs.v[i] = (int8_t)~inputs.v[i];
        }
    inputs.problem.scale = scale;
    check_model(&inputs.problem);
    if (on_device)
        check_device(&inputs.problem);
    free_inputs(&inputs);
}

Test(accuracy, extreme_inputs) {
    static const int32_t scales[] = {0, 1, 300, 1 << 20, INT32_MAX};
    for (int signs = 0; signs < 16; signs++) {
        for (size_t i = 0; i < ISA_COUNT(scales); i++)
            check_extreme((struct shape){1, 1, 1, 515, 256, false, 0}, signs, scales[i], i == 4);
        check_extreme((struct shape){1, 1, 20, 260, 256, true, 0}, signs, INT32_MAX, signs >= 12);
        check_extreme((struct shape){1, 1, 1, 32768, 8, false, 0}, signs, INT32_MAX, signs == 0);
    }
}
