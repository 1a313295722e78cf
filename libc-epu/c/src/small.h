// The numbers that the common float functions work in: 32 significant bits and an exponent.
#ifndef LIBC_SMALL_H
#define LIBC_SMALL_H

#include "bits.h"

// The magnitude is bits x 2^(exponent - 31). A product loses up to one leading bit.
struct small {
    uint32_t bits;
    int exponent;
};

#define FLOAT_INVALID float_of(0xffc00000U)
#define COUNT(table) (int)(sizeof(table) / sizeof *(table))

INLINE uint32_t float_size(float x) {
    return float_bits(x) & ~FLOAT_SIGN;
}

INLINE uint32_t float_sign(float x) {
    return float_bits(x) & FLOAT_SIGN;
}

// y, unless x is a NaN.
INLINE float unless_nan(float x, float y) {
    return float_size(x) > FLOAT_INFINITY ? float_of(float_bits(x) | 1 << 22) : y;
}

// The same for a function that is x itself near 0.
INLINE float unless_tiny(float x, float y) {
    return unless_nan(x, float_size(x) < float_bits(0x1p-25F) ? x : y);
}

// For a normal float's magnitude. Anything less comes out as some value below 2^-126.
INLINE struct small small_of(uint32_t size) {
    return (struct small){size << 8 | 1U << 31, (int)(size >> 23) - 127};
}

INLINE struct small small_normalised(uint32_t bits, int exponent) {
    int zeros = __builtin_clz(bits | 1);
    return (struct small){bits << zeros, exponent - zeros};
}

// For any magnitude but 0.
INLINE struct small small_of_any(uint32_t size) {
    int field = size >> 23 ? (int)(size >> 23) : 1;
    return small_normalised(size - ((uint32_t)(field - 1) << 23), field - 119);
}

INLINE uint32_t shifted_down(uint32_t bits, int count) {
    return (unsigned)count < 32 ? bits >> count : 0;
}

// x with 32 fraction bits. It must be below 1.
INLINE uint32_t fraction_of(struct small x) {
    return shifted_down(x.bits, -1 - x.exponent);
}

INLINE struct small small_times(struct small a, struct small b) {
    return (struct small){high_product(a.bits, b.bits), a.exponent + b.exponent + 1};
}

// For a result that is known to be a normal float, the conversion instruction rounds.
INLINE float normal_float(struct small x, uint32_t sign) {
    return float_of(float_bits((float)(int32_t)(x.bits >> 1)) +
                    ((uint32_t)(x.exponent - 30) << 23) + sign);
}

// For any result. x is normalised, and its exponent below 384.
INLINE float any_float(struct small x, uint32_t sign) {
    int field = x.exponent + 126, above = field > 0 ? field : 0;
    uint32_t size =
        ((uint32_t)above << 23) + ((shifted_down(x.bits - 1, 7 + above - field) + 1) >> 1);
    return float_of((size < FLOAT_INFINITY ? size : FLOAT_INFINITY) | sign);
}

// The sum of terms[i] x^i, or with the odd ones subtracted. x has 32 fraction bits.
INLINE uint32_t small_series(const uint32_t *terms, int count, uint32_t x, bool alternating) {
    uint32_t sum = terms[count - 1];
    UNROLLED
    for (int i = count - 2; i >= 0; i--)
        sum = alternating ? terms[i] - high_product(sum, x) : terms[i] + high_product(sum, x);
    return sum;
}

#endif
