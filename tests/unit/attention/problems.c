#include "tests/unit/attention/problems.h"

#include <math.h>
#include <stdlib.h>

static const double UNIFORM_VARIANCE = 256.0 * 256 / 12; // of an int8

static int8_t *random_bytes(struct random *random, size_t count) {
    int8_t *bytes = malloc(count);
    cr_assert(bytes);
    random_fill(random, bytes, count);
    return bytes;
}

static int32_t to_fx31(double scale) {
    return (int32_t)fmin(round(ldexp(scale, 31)), INT32_MAX);
}

struct inputs random_inputs(struct shape shape, double spread, uint64_t seed) {
    struct random random = {seed};
    struct inputs inputs;
    inputs.q = random_bytes(&random, (size_t)shape.Hq * shape.Sq * shape.D);
    inputs.k = random_bytes(&random, (size_t)shape.Hkv * shape.S * shape.D);
    inputs.v = random_bytes(&random, (size_t)shape.Hkv * shape.S * shape.D);
    int32_t scale = to_fx31(spread / (UNIFORM_VARIANCE * sqrt(shape.D)));
    inputs.problem = (struct attention_problem){shape.Hq, shape.Hkv,    shape.Sq,    shape.S,
                                                shape.D,  inputs.q,     inputs.k,    inputs.v,
                                                scale,    shape.causal, shape.window};
    return inputs;
}

void free_inputs(struct inputs *inputs) {
    free(inputs->q);
    free(inputs->k);
    free(inputs->v);
}

size_t result_count(const struct attention_problem *problem) {
    return (size_t)problem->Hq * problem->Sq * problem->D;
}

const char *problem_text(const struct attention_problem *problem) {
    return text_of("Hq %u, Hkv %u, Sq %u, S %u, D %u, scale %g, causal %d, window %u", problem->Hq,
                   problem->Hkv, problem->Sq, problem->S, problem->D, ldexp(problem->scale, -31),
                   problem->causal, problem->window);
}

// Channel 0 carries the gap, an eighth for each unit of a key, and the others the tail's spread.
struct inputs sink_inputs(uint32_t heads, uint32_t S, uint32_t D, struct sink sink, uint64_t seed) {
    struct inputs inputs = random_inputs((struct shape){heads, 1, 1, S, D, false, 0}, 0, seed);
    struct random random = {seed + 1};
    double scale = 1.0 / (8 * 127);
    inputs.problem.scale = to_fx31(scale);
    int64_t query_limit = lround(sink.spread / (scale * sqrt((D - 1) * UNIFORM_VARIANCE / 3)));
    for (size_t i = 0; i < (size_t)heads * D; i++)
        inputs.q[i] = (int8_t)(i % D ? random_between(&random, -query_limit, query_limit) : 127);
    int reach = 127 - abs(sink.tail_mean);
    for (size_t i = 0; i < (size_t)S * D; i++) {
        inputs.v[i] = (int8_t)(sink.tail_mean + inputs.v[i] * reach / 128);
        if (i % D == 0)
            inputs.k[i] = 0;
    }
    for (size_t d = 0; d < D; d++) {
        size_t i = (size_t)sink.key * D + d;
        inputs.k[i] = (int8_t)(d ? 0 : lround(sink.gap * 8));
        inputs.v[i] = (int8_t)random_between(&random, -sink.value_limit, sink.value_limit);
    }
    return inputs;
}

void softmax(double *logits, size_t count) {
    double greatest = -INFINITY, sum = 0;
    for (size_t j = 0; j < count; j++)
        greatest = fmax(greatest, logits[j]);
    for (size_t j = 0; j < count; j++)
        sum += logits[j] = exp(logits[j] - greatest);
    for (size_t j = 0; j < count; j++)
        logits[j] /= sum;
}

void compare_row(struct accuracy *worst, const double *exact, const int32_t *row, uint32_t depth,
                 int fraction_bits) {
    double product = 0, exact_square = 0, square = 0;
    for (uint32_t d = 0; d < depth; d++) {
        double value = ldexp(row[d], -fraction_bits);
        worst->error = fmax(worst->error, fabs(value - exact[d]));
        product += value * exact[d];
        exact_square += exact[d] * exact[d];
        square += value * value;
    }
    if (sqrt(exact_square / depth) > 0.1)
        worst->cosine = fmin(worst->cosine, square ? product / sqrt(exact_square * square) : 0);
}

// Written from the kernel's specification, and sharing nothing with the integer model.
static void solve_row(const struct attention_problem *problem, uint32_t head, uint32_t index,
                      double *weights, double *exact) {
    size_t D = problem->D, kv_head = head / (problem->Hq / problem->Hkv);
    const int8_t *query = problem->q + ((size_t)head * problem->Sq + index) * D;
    const int8_t *keys = problem->k + kv_head * problem->S * D;
    const int8_t *values = problem->v + kv_head * problem->S * D;
    int64_t position = (int64_t)problem->S - problem->Sq + index;
    for (int64_t j = 0; j < problem->S; j++) {
        int score = 0;
        for (size_t d = 0; d < D; d++)
            score += query[d] * keys[j * D + d];
        bool hidden = (problem->causal && j > position) ||
                      (problem->window && j <= position - problem->window);
        weights[j] = hidden ? -INFINITY : ldexp(problem->scale, -31) * score;
    }
    softmax(weights, problem->S);
    memset(exact, 0, D * sizeof *exact);
    for (size_t j = 0; j < problem->S; j++)
        for (size_t d = 0; d < D; d++)
            exact[d] += weights[j] * values[j * D + d];
}

void compare_with_float64(struct accuracy *worst, const struct attention_problem *problem,
                          const int32_t *out) {
    double *weights = malloc(problem->S * sizeof *weights), exact[ATTENTION_MAX_DEPTH];
    cr_assert(weights);
    for (uint32_t head = 0; head < problem->Hq; head++)
        for (uint32_t index = 0; index < problem->Sq; index++, out += problem->D) {
            solve_row(problem, head, index, weights, exact);
            compare_row(worst, exact, out, problem->D, 16);
        }
    free(weights);
}

const int32_t *run_problem(epu_kernel *kernel, const struct attention_problem *problem) {
    const uint32_t kv_shape[] = {problem->Hkv, problem->S, problem->D};
    set_input(kernel, "q", (uint32_t[]){problem->Hq, problem->Sq, problem->D}, problem->q);
    set_input(kernel, "k", kv_shape, problem->k);
    set_input(kernel, "v", kv_shape, problem->v);
    set_scalar(kernel, "scale", ldexp(problem->scale, -31));
    if (problem->causal) {
        set_scalar(kernel, "causal", 1);
        set_scalar(kernel, "window", problem->window);
    }
    const int32_t *out = add_output(kernel, "out");
    launch_ok(kernel);
    return out;
}

void expect_same_bits(const int32_t *actual, const int32_t *expected, size_t count,
                      const char *what) {
    size_t i = 0;
    while (i < count && actual[i] == expected[i])
        i++;
    cr_expect(i == count, "%s: element %zu is %d, but the model gives %d", what, i,
              actual[i % count], expected[i % count]);
}

const epu_stats *run_against_model(epu_device *device, const struct attention_problem *problem) {
    const int32_t *out =
        run_problem(load_kernel(device, ATTENTION_BINARY("attention"), NULL), problem);
    int32_t *expected = malloc(result_count(problem) * sizeof *expected);
    cr_assert(expected);
    attention_model(problem, expected);
    const epu_config *config = epu_device_config(device);
    expect_same_bits(
        out, expected, result_count(problem),
        text_of("%s, N %u, %u cores", problem_text(problem), config->n, config->cores));
    free(expected);
    return epu_last_stats(device);
}

void finish_check(struct emu_checker *checker) {
    expect_no_findings(checker, "attention");
    emu_checker_free(checker);
}

const epu_region *find_region(const epu_device *device, const char *name) {
    const epu_region *region;
    for (size_t i = 0; (region = epu_last_region(device, i)); i++)
        if (strcmp(region->name, name) == 0)
            break;
    return region;
}
