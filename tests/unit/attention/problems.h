// Making attention problems, solving them in float64, and running them on a device.
#ifndef TESTS_UNIT_ATTENTION_PROBLEMS_H
#define TESTS_UNIT_ATTENTION_PROBLEMS_H

#include "emu/check/check.h"
#include "isa/support/error.h"
#include "kernels/attention/model.h"
#include "tests/support/support.h"

#define ATTENTION_BINARY(name) EPU_KERNEL_DIR "/attention/" name ".epu"

struct shape {
    uint32_t Hq, Hkv, Sq, S, D;
    bool causal;
    uint32_t window;
};

// It owns q, k and v, which `problem` points to.
struct inputs {
    struct attention_problem problem;
    int8_t *q, *k, *v;
};

// Uniform int8 tensors, with a scale that gives the logits that standard deviation.
struct inputs random_inputs(struct shape shape, double spread, uint64_t seed);
void free_inputs(struct inputs *inputs);
size_t result_count(const struct attention_problem *problem);
const char *problem_text(const struct attention_problem *problem);

// A key that scores `gap` above the rest, whose logits have the standard deviation `spread`.
struct sink {
    uint32_t key;
    double gap, spread;
    int value_limit; // its value is uniform within this
    int tail_mean;   // the other values are uniform within 127 of 0, around this
};

// One KV head and one query for each of `heads`.
struct inputs sink_inputs(uint32_t heads, uint32_t S, uint32_t D, struct sink sink, uint64_t seed);

struct accuracy {
    double error;  // the greatest of any element
    double cosine; // the least of any row whose RMS is over 0.1
};

#define PERFECT ((struct accuracy){0, 1})

// Makes `worst` cover one more row, or the whole of `out` against float64 attention.
void compare_row(struct accuracy *worst, const double *exact, const int32_t *row, uint32_t depth,
                 int fraction_bits);
void compare_with_float64(struct accuracy *worst, const struct attention_problem *problem,
                          const int32_t *out);

// Replaces logits by their softmax.
void softmax(double *logits, size_t count);

// Sets the arguments and launches. The result belongs to the device.
const int32_t *run_problem(epu_kernel *kernel, const struct attention_problem *problem);
void expect_same_bits(const int32_t *actual, const int32_t *expected, size_t count,
                      const char *what);
// Runs attention.s, and expects the model's bits.
const epu_stats *run_against_model(epu_device *device, const struct attention_problem *problem);
// Expects the last launch to have passed `--check`, and frees the checker.
void finish_check(struct emu_checker *checker);
// NULL if the last launch never entered it.
const epu_region *find_region(const epu_device *device, const char *name);

#endif
