// The numbers that the double functions work in: a sign, 64 significant bits and an exponent that
// cannot overflow. Integer arithmetic on these is both quicker and more exact than software
// doubles.
//
// Zero and infinity are just very small and very large, so most special cases need no code. NaNs
// must be dealt with first.
#ifndef LIBC_WIDE_H
#define LIBC_WIDE_H

#include "bits.h"

// The magnitude is bits x 2^(exponent - 63). Bit 63 is set, unless the value is 0.
struct wide {
    uint64_t bits;
    int exponent;
    bool negative;
};

enum { FAR = 1 << 20 }; // the exponent of infinity, and minus that of 0

#define WIDE(bits, exponent) ((struct wide){bits, exponent, false})
#define TOP_BIT 0x8000000000000000U
#define ONE WIDE(TOP_BIT, 0)
#define TWO WIDE(TOP_BIT, 1)
#define LN2 WIDE(0xb17217f7d1cf79ac, -1)
#define PI WIDE(0xc90fdaa22168c235, 1)
#define INVALID double_of(0xfff8000000000000U)

INLINE uint64_t size_of(double x) {
    return double_bits(x) & ~DOUBLE_SIGN;
}

INLINE bool is_nan(double x) {
    return size_of(x) > DOUBLE_INFINITY;
}

INLINE bool is_finite(double x) {
    return size_of(x) < DOUBLE_INFINITY;
}

INLINE bool has_sign(double x) {
    return double_bits(x) >> 63;
}

INLINE double quiet(double nan) {
    return double_of(double_bits(nan) | 1ULL << 51);
}

INLINE double signed_as(bool negative, uint64_t size) {
    return double_of((uint64_t)negative << 63 | size);
}

struct product {
    uint64_t high, low;
};

INLINE struct product multiply_fully(uint64_t a, uint64_t b) {
    uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t first = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
    return (struct product){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32),
                            second << 32 | (low & UINT32_MAX)};
}

// a x b / 2^64, up to 2 too small.
INLINE uint64_t multiply_high(uint64_t a, uint64_t b) {
    return (a >> 32) * (b >> 32) + high_product((uint32_t)(a >> 32), (uint32_t)b) +
           high_product((uint32_t)a, (uint32_t)(b >> 32));
}

INLINE struct wide normalised(uint64_t bits, int exponent, bool negative) {
    int zeros = __builtin_clzll(bits | 1);
    return (struct wide){bits << zeros, bits ? exponent - zeros : -FAR, negative};
}

INLINE struct wide wide_of_int(int n) {
    return normalised((uint32_t)(n < 0 ? -n : n), 63, n < 0);
}

INLINE struct wide wide_of(double x) {
    int field = (int)(size_of(x) >> 52);
    return normalised(double_bits(x) << 12 >> 1 | (field ? TOP_BIT : 0),
                      field == 0x7ff ? FAR : (field ? field : 1) - 1023, has_sign(x));
}

// bits >> count, with the lowest bit set if any are lost.
INLINE uint64_t shift_out(uint64_t bits, int count) {
    count = count < 63 ? count : 63;
    return bits >> count | (bits >> count << count != bits);
}

// The bits of |x| in a format with that many fraction bits and that bias, to nearest even.
INLINE uint64_t rounded(struct wide x, int fraction_bits, int bias) {
    int field = x.exponent + bias - 1, spare = 62 - fraction_bits;
    if (field >= 2 * bias)
        return (uint64_t)(2 * bias + 1) << fraction_bits;
    uint64_t bits = shift_out(x.bits, field < 0 ? 1 - field : 1);
    bits += (1ULL << (spare - 1)) - 1 + (bits >> spare & 1);
    return ((uint64_t)(field < 0 ? 0 : field) << fraction_bits) + (bits >> spare);
}

INLINE double narrowed(struct wide x) {
    return signed_as(x.negative, rounded(x, 52, 1023));
}

// |x| with that many fraction bits. It must fit.
INLINE uint64_t fixed(struct wide x, int fraction_bits) {
    int shift = 63 - fraction_bits - x.exponent;
    return shift < 64 ? x.bits >> shift : 0;
}

INLINE struct wide with_sign(struct wide x, bool negative) {
    return (struct wide){x.bits, x.exponent, negative};
}

INLINE struct wide negated(struct wide x) {
    return with_sign(x, !x.negative);
}

// x x 2^power.
INLINE struct wide scaled(struct wide x, int power) {
    return (struct wide){x.bits, x.exponent + power, x.negative};
}

INLINE bool is_smaller(struct wide a, struct wide b) {
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.bits < b.bits;
}

INLINE struct wide times(struct wide a, struct wide b) {
    struct product product = multiply_fully(a.bits, b.bits);
    bool full = product.high >> 63;
    return (struct wide){full ? product.high : product.high << 1 | product.low >> 63,
                         a.exponent + b.exponent + full, a.negative != b.negative};
}

// Lost bits set the lowest, so that the sum of two short values can still be rounded correctly.
INLINE struct wide plus(struct wide a, struct wide b) {
    bool swap = is_smaller(a, b);
    struct wide large = swap ? b : a, small = swap ? a : b;
    uint64_t part = shift_out(small.bits, large.exponent - small.exponent);
    if (a.negative != b.negative)
        return normalised(large.bits - part, large.exponent, large.negative);
    uint64_t sum = large.bits + part;
    bool carried = sum < part;
    return (struct wide){carried ? TOP_BIT | sum >> 1 | (sum & 1) : sum, large.exponent + carried,
                         large.negative};
}

INLINE struct wide minus(struct wide a, struct wide b) {
    return plus(a, negated(b));
}

// b is not 0. Newton's method takes the inverse to 58 bits, and the remainder corrects the rest.
INLINE struct wide over(struct wide a, struct wide b) {
    uint32_t rough = inverse_of((uint32_t)(b.bits >> 32));
    uint64_t inverse = (uint64_t)rough << 32;
    int32_t error = (int32_t)((int64_t)((TOP_BIT >> 1) - multiply_high(inverse, b.bits)) >> 5);
    inverse += (uint64_t)((int64_t)error * (int32_t)(rough >> 1) >> 24) - 1024;
    uint64_t quotient = multiply_high(a.bits, inverse) << 1;
    struct product back = multiply_fully(quotient, b.bits);
    uint32_t rest = (uint32_t)(a.bits << 15) - (uint32_t)(back.high << 16 | back.low >> 48);
    quotient += high_product(rest, rough) >> 14;
    return a.bits ? normalised(quotient, a.exponent - b.exponent, a.negative != b.negative) : a;
}

// The sum of terms[i x stride] x^i, or with the odd ones subtracted. x has 64 fraction bits, and
// the terms and the sum 63.
INLINE struct wide series(const uint64_t *terms, int stride, int count, uint64_t x,
                          bool alternating) {
    uint64_t sum = terms[(count - 1) * stride];
    UNROLLED
    for (int i = count - 2; i >= 0; i--) {
        uint64_t tail = i ? multiply_high(sum, x) : multiply_fully(sum, x).high;
        sum = terms[i * stride] + (alternating ? -tail : tail);
    }
    bool full = sum >> 63;
    return WIDE(full ? sum : sum << 1, full - 1); // every series here is near 1
}

#define INVERSE(n) ((TOP_BIT + (n) / 2) / (n))
// 1 / n!, and 1 / (2n + 1).
static const uint64_t inverse_factorials[] = {INVERSE(1),
                                              INVERSE(1),
                                              INVERSE(2),
                                              INVERSE(6),
                                              INVERSE(24),
                                              INVERSE(120),
                                              INVERSE(720),
                                              INVERSE(5040),
                                              INVERSE(40320),
                                              INVERSE(362880),
                                              INVERSE(3628800),
                                              INVERSE(39916800),
                                              INVERSE(479001600),
                                              INVERSE(6227020800),
                                              INVERSE(87178291200),
                                              INVERSE(1307674368000),
                                              INVERSE(20922789888000),
                                              INVERSE(355687428096000),
                                              INVERSE(6402373705728000)};
static const uint64_t inverse_odds[] = {INVERSE(1),  INVERSE(3),  INVERSE(5),  INVERSE(7),
                                        INVERSE(9),  INVERSE(11), INVERSE(13), INVERSE(15),
                                        INVERSE(17), INVERSE(19), INVERSE(21), INVERSE(23)};

// e^x, or e^x - 1 without cancellation.
struct wide __epu_exponential(struct wide x, bool less_one);
// log(x), or log(1 + x) without cancellation. That argument is above 0.
struct wide __epu_logarithm(struct wide x, bool plus_one);
// sqrt(|x|).
struct wide __epu_root(struct wide x);
// sin(x + quarters x pi / 2), for |x| <= pi / 4.
struct wide __epu_sine(struct wide x, unsigned quarters);

// Defines the float function that goes through the double one.
#define THROUGH_DOUBLE(name)                                                                       \
    float name##f(float x) {                                                                       \
        return (float)name((double)x);                                                             \
    }
#define BOTH_THROUGH_DOUBLE(name)                                                                  \
    float name##f(float x, float y) {                                                              \
        return (float)name((double)x, (double)y);                                                  \
    }

#endif
