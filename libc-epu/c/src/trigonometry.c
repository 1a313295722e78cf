// Sines, cosines, tangents and their inverses. An angle is multiplied by just those bits of
// 1 / (2 pi) that affect its fraction of a turn, so even the largest is reduced exactly.
#include "small.h"
#include "wide.h"

#include <math.h>

enum { LEADING_ZEROS = 64 };

static const uint32_t turns_per_radian[] = {
    0,          0,          0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410,
    0x7f9458ea, 0xf7aef158, 0x6dc91b8e, 0x909374b8, 0x01924bba, 0x82746487, 0x3f877ac7, 0x2c4a69cf,
    0xba208d7d, 0x4baed121, 0x3a671c09, 0xad17df90, 0x4e64758e, 0x60d4ce7d, 0x272117e2, 0xef7e4a0e,
    0xc7fe25ff, 0xf7816603, 0xfbcbc462, 0xd6829b47, 0xdb4d9fb3, 0xc9f2c26d, 0xd3d18fd9, 0xa797fa8b,
    0x5d49eeb1, 0xfaf97c5e, 0xcf41ce7d, 0xe294a4ba, 0x9afed7ec, 0x47e35742, 0x1580cc11};

// The 32 bits of 1 / (2 pi) that follow the first `skipped` after the point.
INLINE uint32_t turn_bits(int skipped, int word) {
    unsigned at = (unsigned)(skipped + LEADING_ZEROS);
    const uint32_t *words = turns_per_radian + at / 32 + word;
    return words[0] << at % 32 | words[1] >> 1 >> (31 - at % 32);
}

INLINE uint64_t turn_pair(int skipped, int word) {
    return (uint64_t)turn_bits(skipped, word) << 32 | turn_bits(skipped, word + 1);
}

// The angle is the rest, of at most an eighth of a turn, plus that many quarter turns.
struct angle {
    struct wide rest;
    unsigned quarters;
};

static struct angle reduced(struct wide x) {
    if (x.exponent < -1)
        return (struct angle){x, 0};
    int skipped = x.exponent - 52;
    uint64_t whole = x.bits >> 11;
    struct product middle = multiply_fully(whole, turn_pair(skipped, 2));
    uint64_t low = middle.low + multiply_high(whole, turn_pair(skipped, 4));
    uint64_t high = whole * turn_pair(skipped, 0) + middle.high + (low < middle.low);
    unsigned quarters = (unsigned)((high + (1ULL << 61)) >> 62);
    bool back = high >> 61 & 1;
    high = (back ? ~high : high) << 2 | (back ? ~low : low) >> 62;
    low = (back ? ~low : low) << 2;
    int zeros = __builtin_clzll(high | 1); // no double comes within 2^-63 of a quarter turn
    struct wide rest = {high << zeros | low >> 1 >> (63 - zeros), -2 - zeros, back != x.negative};
    return (struct angle){times(rest, PI), x.negative ? -quarters : quarters};
}

struct wide __epu_sine(struct wide x, unsigned quarters) {
    uint64_t square = fixed(times(x, x), 64);
    struct wide y = quarters & 1 ? series(inverse_factorials, 2, 10, square, true)
                                 : times(x, series(inverse_factorials + 1, 2, 9, square, true));
    return quarters & 2 ? negated(y) : y;
}

INLINE double sine(double x, unsigned quarters) {
    if (!is_finite(x))
        return is_nan(x) ? quiet(x) : INVALID;
    struct angle angle = reduced(wide_of(x));
    return narrowed(__epu_sine(angle.rest, angle.quarters + quarters));
}

double sin(double x) {
    return sine(x, 0);
}

double cos(double x) {
    return sine(x, 1);
}

double tan(double x) {
    if (!is_finite(x))
        return is_nan(x) ? quiet(x) : INVALID;
    struct angle angle = reduced(wide_of(x));
    return narrowed(
        over(__epu_sine(angle.rest, angle.quarters), __epu_sine(angle.rest, angle.quarters + 1)));
}

// The direction of (x, y). The ratio is turned back by the nearest of atan(0 / 4) to atan(4 / 4).
__attribute__((noinline)) static double direction(struct wide y, struct wide x) {
    static const uint64_t steps[] = {0x0000000000000000, 0x3eb6ebf25901bac5, 0x76b19c1586ed3da3,
                                     0xa4bc7d1934f70924, 0xc90fdaa22168c235};
    bool steep = is_smaller(x, y);
    struct wide up = with_sign(steep ? x : y, false), across = with_sign(steep ? y : x, false);
    struct wide angle = WIDE(0, -FAR);
    if (up.bits) {
        uint32_t eighths =
            (uint32_t)fixed(scaled(up, -across.exponent), 18) / (uint32_t)(across.bits >> 48);
        int step = (int)(eighths + 1) / 2;
        struct wide slope = scaled(wide_of_int(step), -2);
        struct wide rest =
            step ? over(minus(up, times(slope, across)), plus(across, times(slope, up)))
                 : over(up, across);
        angle = times(rest, series(inverse_odds, 1, 11, fixed(times(rest, rest), 64), true));
        angle = step ? plus(angle, normalised(steps[step], -1, false)) : angle;
    }
    angle = steep ? minus(scaled(PI, -1), angle) : angle;
    return narrowed(with_sign(x.negative ? minus(PI, angle) : angle, y.negative));
}

double atan2(double y, double x) {
    return is_nan(x) || is_nan(y) ? quiet(is_nan(y) ? y : x) : direction(wide_of(y), wide_of(x));
}

double atan(double x) {
    return atan2(x, 1);
}

INLINE double arc(double x, bool of_sine) {
    if (size_of(x) > double_bits(1))
        return is_nan(x) ? quiet(x) : INVALID;
    struct wide side = wide_of(x), other = __epu_root(times(minus(ONE, side), plus(ONE, side)));
    return of_sine ? direction(side, other) : direction(other, side);
}

double asin(double x) {
    return arc(x, true);
}

double acos(double x) {
    return arc(x, false);
}

// ---- Floats

// The sine and cosine of the rest, and which of them each quarter turn needs.
struct small_angle {
    struct small sine, cosine;
    uint32_t quarters, back;
};

// The fraction of a turn in whole x 2^skipped radians, with 64 bits.
INLINE uint64_t turns_in(uint32_t whole, int skipped) {
    return whole * turn_pair(skipped, 0) + high_product(whole, turn_bits(skipped, 2));
}

#define TERM(n) (uint32_t)((1U << 31) / (n))

INLINE struct small_angle small_reduced(float x) {
    static const uint32_t odd[] = {TERM(1), TERM(6), TERM(120), TERM(5040), TERM(362880)};
    static const uint32_t even[] = {TERM(1),   TERM(2),     TERM(24),
                                    TERM(720), TERM(40320), TERM(3628800)};
    struct small size = small_of(float_size(x));
    // Usual angles need no look-up.
    uint64_t turns = size.exponent < 8 ? turns_in(shifted_down(size.bits, 7 - size.exponent), -24)
                                       : turns_in(size.bits >> 8, size.exponent - 23);
    uint32_t back = turns >> 61 & 1;
    uint64_t part = (back ? ~turns : turns) << 2;
    int zeros = __builtin_clz((uint32_t)(part >> 32) | 1);
    struct small rest = small_times((struct small){(uint32_t)(part << zeros >> 32), -2 - zeros},
                                    (struct small){(uint32_t)(PI.bits >> 32), PI.exponent});
    rest = size.exponent < -1 ? size : small_normalised(rest.bits, rest.exponent);
    uint32_t square = high_product(fraction_of(rest), fraction_of(rest));
    return (struct small_angle){
        small_times(rest, (struct small){small_series(odd, COUNT(odd), square, true), 0}),
        {small_series(even, COUNT(even), square, true), 0},
        (uint32_t)((turns + (1ULL << 61)) >> 62),
        back};
}

INLINE float small_sine(float x, uint32_t quarters, uint32_t sign) {
    struct small_angle angle = small_reduced(x);
    quarters += angle.quarters;
    sign ^= (quarters >> 1 ^ (angle.back & ~quarters)) << 31;
    float y = normal_float(quarters & 1 ? angle.cosine : angle.sine, sign);
    return float_size(x) == FLOAT_INFINITY ? FLOAT_INVALID : y;
}

float sinf(float x) {
    return unless_tiny(x, small_sine(x, 0, float_sign(x)));
}

float cosf(float x) {
    return unless_nan(x, small_sine(x, 1, 0));
}

float tanf(float x) {
    struct small_angle angle = small_reduced(x);
    struct small top = angle.quarters & 1 ? angle.cosine : angle.sine;
    struct small bottom = angle.quarters & 1 ? angle.sine : angle.cosine;
    top = small_normalised(top.bits, top.exponent);
    bottom = small_normalised(bottom.bits, bottom.exponent);
    float y =
        normal_float(small_times(top, (struct small){inverse_of(bottom.bits), -bottom.exponent}),
                     float_sign(x) ^ (angle.quarters ^ angle.back) << 31);
    return unless_tiny(x, float_size(x) == FLOAT_INFINITY ? FLOAT_INVALID : y);
}
