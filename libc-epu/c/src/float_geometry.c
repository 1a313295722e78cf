// The lengths and directions of float vectors, and the inverse sine, cosine and tangent.
#include "small.h"

#include <math.h>

#define HALF_PI 0x6487ed51U // with 30 fraction bits

enum { REMOTE = 1000 }; // the exponent of infinity, and minus that of 0

// A Chebyshev fit to atan(t) / t in t^2 on [0, 1], with 31 fraction bits.
static const uint32_t arc_terms[] = {2147483647, 715827650, 429487240, 306630085,
                                     237313506,  188657368, 143565327, 94335544,
                                     47057693,   15098248,  2271195};

INLINE struct small length_of(float x) {
    struct small size = small_of_any(float_size(x));
    return (struct small){size.bits | 1U << 31, !float_size(x)                    ? -REMOTE
                                                : float_size(x) == FLOAT_INFINITY ? REMOTE
                                                                                  : size.exponent};
}

// A straight line, and four of Newton's steps towards the inverse root.
INLINE struct small root_of(struct small x) {
    x = small_normalised(x.bits, x.exponent);
    uint32_t square = x.bits >> (~x.exponent & 1); // from 1 to 4, with 30 fraction bits
    uint32_t inverse =
        (uint32_t)(1.066 * 0x1p31) - high_product(square, (uint32_t)(0.152 * 0x1p33));
    UNROLLED
    for (int i = 0; i < 4; i++) {
        uint64_t root = (uint32_t)((uint64_t)square * inverse >> 31);
        int32_t error = (int32_t)(0U - (uint32_t)(root * inverse >> 29));
        inverse += (uint32_t)signed_high_product(error, (int32_t)(inverse >> 1));
    }
    return small_normalised((uint32_t)((uint64_t)square * inverse >> 31), (x.exponent >> 1) + 1);
}

INLINE bool is_shorter(struct small a, struct small b) {
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.bits < b.bits;
}

float hypotf(float x, float y) {
    bool swap = float_size(x) < float_size(y);
    float large = swap ? y : x, less = swap ? x : y;
    struct small a = length_of(large), b = length_of(less);
    uint32_t part = shifted_down(b.bits, a.exponent - b.exponent);
    struct small sum = {high_product(a.bits, a.bits) / 2 + high_product(part, part) / 2,
                        2 * a.exponent + 2};
    if (float_size(large) >= FLOAT_INFINITY)
        return float_size(less) == FLOAT_INFINITY ? HUGE_VALF : unless_nan(large, HUGE_VALF);
    return any_float(root_of(sum), 0);
}

// The angle of (x, y) from the x axis, for normalised magnitudes. `behind` makes x negative.
INLINE float direction(struct small y, struct small x, bool behind, uint32_t sign) {
    bool steep = is_shorter(x, y);
    struct small up = steep ? x : y, across = steep ? y : x;
    struct small ratio = small_times(up, (struct small){inverse_of(across.bits), -across.exponent});
    ratio = small_normalised(ratio.bits, up.exponent == -REMOTE ? -REMOTE : ratio.exponent);
    uint32_t t = ratio.exponent < 0 ? fraction_of(ratio) : UINT32_MAX;
    uint32_t slope = small_series(arc_terms, COUNT(arc_terms), high_product(t, t), true);
    struct small angle = small_times(ratio, (struct small){slope, 0});
    uint32_t unfolded = shifted_down(angle.bits, 1 - angle.exponent);
    unfolded = steep ? HALF_PI - unfolded : unfolded;
    angle = steep || behind ? (struct small){behind ? 2 * HALF_PI - unfolded : unfolded, 1} : angle;
    return any_float(small_normalised(angle.bits, angle.exponent), sign);
}

float atan2f(float y, float x) {
    float angle = direction(length_of(y), length_of(x), float_sign(x), float_sign(y));
    return unless_nan(y, unless_nan(x, angle));
}

float atanf(float x) {
    return atan2f(x, 1);
}

INLINE float arc(float x, bool of_sine) {
    struct small side = length_of(x);
    uint32_t one = 1U << 31, part = shifted_down(side.bits, -side.exponent);
    struct small other =
        root_of(small_times(small_normalised(one - part, 0), (struct small){one + part, 0}));
    other = part == one ? length_of(0) : other;
    float angle = of_sine ? direction(side, other, false, float_sign(x))
                          : direction(other, side, float_sign(x), 0);
    return float_size(x) > float_bits(1) ? unless_nan(x, FLOAT_INVALID) : angle;
}

float asinf(float x) {
    return arc(x, true);
}

float acosf(float x) {
    return arc(x, false);
}
