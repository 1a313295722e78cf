// Operands that find faults in arithmetic: every pair of edge values, and then seeded ones that
// favour near exponents, long runs of equal bits, ties and the ends of the range.
#ifndef TESTS_NUMBERS_OPERANDS_H
#define TESTS_NUMBERS_OPERANDS_H

#include "tests/support/support.h"

typedef float f32;
typedef double f64;
typedef uint32_t u32, none;
typedef uint64_t u64;

enum kind { KIND_none, KIND_f32, KIND_f64, KIND_u32, KIND_u64 };

union number {
    u64 as_u64;
    u32 as_u32, as_none;
    f32 as_f32;
    f64 as_f64;
};

struct cases {
    enum kind first, second;
    struct random random;
    uint64_t index;
};

// EPU_NUMBER_CASES, if that is set.
uint64_t seeded_cases(uint64_t usual);
bool is_wide(enum kind kind);
bool is_nan(enum kind kind, uint64_t bits);
// How many of the first cases are edge values.
unsigned edge_cases(const struct cases *cases);
void next_case(struct cases *cases, uint64_t *a, uint64_t *b);

#endif
