#include "tests/unit/numbers/operands.h"

#include <math.h>
#include <stdlib.h>

enum { EDGE_EXPONENTS = 16, EDGE_FRACTIONS = 7 };

uint64_t seeded_cases(uint64_t usual) {
    const char *asked = getenv("EPU_NUMBER_CASES");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

bool is_wide(enum kind kind) {
    return kind == KIND_f64 || kind == KIND_u64;
}

bool is_nan(enum kind kind, uint64_t bits) {
    union number number = {bits};
    return kind == KIND_f32 ? isnan(number.as_f32) : kind == KIND_f64 && isnan(number.as_f64);
}

static bool is_float(enum kind kind) {
    return kind == KIND_f32 || kind == KIND_f64;
}

static int fraction_bits(enum kind kind) {
    return is_wide(kind) ? 52 : 23;
}

static int bias(enum kind kind) {
    return is_wide(kind) ? 1023 : 127;
}

static uint64_t make_float(enum kind kind, bool negative, int exponent, uint64_t fraction) {
    int bits = fraction_bits(kind), top = 2 * bias(kind) + 1;
    exponent = exponent < 0 ? 0 : exponent > top ? top : exponent;
    return (uint64_t)(negative * (top + 1) + exponent) << bits | (fraction & ((1ULL << bits) - 1));
}

static unsigned edges(enum kind kind) {
    return !kind            ? 1
           : is_float(kind) ? 2 * EDGE_EXPONENTS * EDGE_FRACTIONS
                            : 6 * 32 << is_wide(kind);
}

static uint64_t edge(enum kind kind, unsigned i) {
    if (!is_float(kind)) {
        uint64_t magnitude = (1ULL << i / 6) + i % 3 - 1, value = i % 2 ? -magnitude : magnitude;
        return is_wide(kind) ? value : (uint32_t)value;
    }
    int one = bias(kind), bits = fraction_bits(kind);
    int exponents[EDGE_EXPONENTS] = {
        0,   1,        2,        bits + 1, one - 150,  one - 127, one - bits - 1, one - 1,
        one, one + 31, one + 32, one + 63, one + bits, one + 127, 2 * one,        2 * one + 1};
    uint64_t half = 1ULL << (bits - 1);
    uint64_t fractions[EDGE_FRACTIONS] = {0, 1, half - 1, half, half + 1, -2ULL, -1ULL};
    return make_float(kind, i % 2, exponents[i / 2 % EDGE_EXPONENTS],
                      fractions[i / 2 / EDGE_EXPONENTS]);
}

unsigned edge_cases(const struct cases *cases) {
    return edges(cases->first) * edges(cases->second);
}

static uint64_t pattern(struct random *random) {
    uint32_t choice = random_word(random);
    uint64_t bits = (uint64_t)random_word(random) << 32 | random_word(random);
    uint64_t low = UINT64_MAX >> (choice >> 8 & 63), high = UINT64_MAX << (choice >> 16 & 63);
    uint64_t patterns[8] = {bits,       bits,       bits,       bits & high,
                            bits & low, bits | low, low ^ high, (bits & high) + (choice >> 30) - 2};
    return patterns[choice % 8];
}

// `other` is the exponent of the operand before, and gets this one's.
static uint64_t seeded(struct random *random, enum kind kind, int *other) {
    uint64_t bits = pattern(random);
    uint32_t choice = random_word(random);
    if (!is_float(kind)) {
        bits >>= choice & 2 ? choice >> 8 & 63 : 0;
        bits = choice % 8 == 1 ? -bits : bits;
        return is_wide(kind) ? bits : (uint32_t)bits;
    }
    int one = bias(kind), any = (int)(choice >> 20) % (2 * one + 2);
    int near = (int)(choice >> 8 & 127) - 64, close = near / 24;
    // The last three put a product or a quotient at an end of the range.
    int exponents[] = {any,
                       any,
                       one + near,
                       one + 4 * near,
                       near,
                       2 * one + close,
                       *other + close,
                       *other + near,
                       one - *other + near,
                       3 * one - *other + close,
                       one + *other + near};
    *other = exponents[(choice >> 1 & 127) % 11];
    return make_float(kind, choice & 1, *other, bits);
}

void next_case(struct cases *cases, uint64_t *a, uint64_t *b) {
    if (cases->index < edge_cases(cases)) {
        *a = edge(cases->first, cases->index % edges(cases->first));
        *b = edge(cases->second, cases->index++ / edges(cases->first));
        return;
    }
    int exponent = bias(cases->first);
    *a = seeded(&cases->random, cases->first, &exponent);
    *b = cases->second ? seeded(&cases->random, cases->second, &exponent) : 0;
}
