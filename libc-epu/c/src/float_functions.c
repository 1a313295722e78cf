// The float functions that networks use, in 32-bit fixed point and without branches. The tables are
// Chebyshev fits to the functions that their comments give.
#include "small.h"
#include "wide.h"

#include <math.h>

#define LOG2_E 0xb8aa3b295c17f0bcU // these two have 63 fraction bits
#define UNIT 0x8000000000000000U
#define ROOT_TWO 0xb504f333U // with 31

// (2^f - 1) / f and (1 - 2^-f) / f on [0, 1], with 32 fraction bits.
static const uint32_t growth_terms[] = {2977044473, 1031764902, 238389752, 41301092,
                                        5750554,    627479,     89043};
static const uint32_t decay_terms[] = {2977044471, 1031764939, 238387495, 41304489,
                                       5712048,    639488,     48550};
// log(1 + d) / d, for 1 + d from sqrt(1 / 2) to sqrt(2), with 30.
static const int32_t log_terms[] = {1073741825, -536870906, 357913611, -268436124,
                                    214775651,  -178955910, 152602180, -133364250,
                                    128273153,  -124799518, 70587873};
// (log(1 + d) - d + d^2 / 2) / d^3 on the same range, with 32.
static const int32_t log_tail_terms[] = {1431655766, -1073741836, 858993367, -715825516,
                                         613573041,  -537009520,  477149138, -426177652,
                                         387866231,  -391291336,  388217282, -215056592};
// erf(x) / x in x^2 on [0, 1], with 31; and erfc(x)^(1 / 8) in (x - 2.5) / 4 on [1, 4], with 30.
static const uint32_t erf_terms[] = {2423175807, 807725007, 242313351, 57668981,
                                     11143480,   1721608,   169133};
static const int32_t erfc_terms[] = {404662330,  -1083014121, 685338499,  716450112,  -1027527575,
                                     -108622351, 757616124,   -236373815, -262765953, 156424451};

INLINE int32_t polynomial(const int32_t *terms, int count, int32_t x) {
    int32_t sum = terms[count - 1];
    UNROLLED
    for (int i = count - 2; i >= 0; i--)
        sum = terms[i] + signed_high_product(sum, x);
    return sum;
}

INLINE uint32_t at_most(uint32_t size, float limit) {
    return size < float_bits(limit) ? size : float_bits(limit);
}

// x x factor, with 32 fraction bits. x < 256.
INLINE uint64_t in_octaves(struct small x, uint64_t factor) {
    int shift = 30 - x.exponent;
    uint64_t product = x.bits * (factor >> 32) + high_product(x.bits, (uint32_t)factor);
    return product >> (shift < 63 ? shift : 63);
}

INLINE struct small power_of_two(uint64_t octaves) {
    uint32_t f = (uint32_t)octaves;
    uint32_t rise = high_product(small_series(growth_terms, COUNT(growth_terms), f, false), f);
    return (struct small){1U << 31 | rise >> 1, (int32_t)(octaves >> 32)};
}

INLINE float exponential(float x, uint64_t factor) {
    uint64_t octaves = in_octaves(small_of(at_most(float_size(x), 160)), factor);
    return unless_nan(x, any_float(power_of_two(float_sign(x) ? -octaves : octaves), 0));
}

float expf(float x) {
    return exponential(x, LOG2_E);
}

float exp2f(float x) {
    return exponential(x, UNIT);
}

// 1 - e^-x, without cancellation. The exponent is negative.
INLINE struct small decay(struct small x) {
    uint64_t octaves = in_octaves(x, LOG2_E);
    uint32_t f = (uint32_t)octaves, n = (uint32_t)(octaves >> 32);
    uint32_t slope = small_series(decay_terms, COUNT(decay_terms), f, true);
    struct small first = small_times(x, (struct small){high_product(slope, LOG2_E >> 32), 0});
    uint32_t later = ~shifted_down(~high_product(slope, f), (int)n);
    return small_normalised(n ? later : first.bits, n ? -1 : first.exponent);
}

// 2 - part, with 31 fraction bits.
INLINE uint32_t two_less(struct small part) {
    return ~(fraction_of(part) >> 1);
}

// e^x x factor, where the factor is normalised.
INLINE float grown(struct small x, struct small factor, uint32_t sign) {
    struct small product = small_times(power_of_two(in_octaves(x, LOG2_E)), factor);
    return any_float(small_normalised(product.bits, product.exponent), sign);
}

INLINE struct small twice(struct small x) {
    return (struct small){x.bits, x.exponent + 1};
}

float expm1f(float x) {
    struct small size = small_of(at_most(float_size(x), 100)), lost = decay(size);
    return unless_tiny(x, float_sign(x) ? normal_float(lost, FLOAT_SIGN) : grown(size, lost, 0));
}

float sinhf(float x) {
    struct small size = small_of(at_most(float_size(x), 100)), lost = decay(twice(size));
    return unless_tiny(x, grown(size, (struct small){lost.bits, lost.exponent - 1}, float_sign(x)));
}

float coshf(float x) {
    struct small size = small_of(at_most(float_size(x), 100));
    return unless_nan(x, grown(size, (struct small){two_less(decay(twice(size))), -1}, 0));
}

float tanhf(float x) {
    struct small lost = decay(twice(small_of(at_most(float_size(x), 16))));
    struct small ratio = small_times(lost, (struct small){inverse_of(two_less(lost)), 0});
    return unless_tiny(x, normal_float(ratio, float_sign(x)));
}

// log(x) x factor, given the same of 2 with 55 fraction bits. The factor has 30, and is left out if
// it is 0. `near_one` is x - 1, for use instead of x if that lies within the polynomial's range.
INLINE float logarithm(struct small x, int32_t factor, int64_t of_two, const float *near_one) {
    bool below = x.bits > ROOT_TWO;
    int32_t n = x.exponent + below, d = (int32_t)(below ? x.bits : x.bits << 1);
    int32_t slope = polynomial(log_terms, COUNT(log_terms), d);
    slope = factor ? (int32_t)((int64_t)slope * factor >> 30) : slope;
    if (near_one && n == 0)
        return normal_float(
            small_times(small_of(float_size(*near_one)), (struct small){(uint32_t)slope << 1, 0}),
            float_sign(*near_one));
    int64_t sum = n * of_two + ((int64_t)d * slope >> 7);
    return sum ? float_of(float_bits((float)sum) - (55U << 23)) : 0;
}

INLINE float checked_logarithm(float x, int32_t factor, int64_t of_two) {
    uint32_t bits = float_bits(x);
    struct small size = small_of_any(bits);
    float special = !float_size(x) ? -HUGE_VALF : float_sign(x) ? FLOAT_INVALID : x;
    return bits - 1 < FLOAT_INFINITY - 1 ? logarithm(size, factor, of_two, NULL)
                                         : unless_nan(x, special);
}

#define SCALED(real, bits) ((int64_t)((real) * (double)(1LL << (bits)) + 0.5))

float logf(float x) {
    return checked_logarithm(x, 0, SCALED(M_LN2, 55));
}

float log2f(float x) {
    return checked_logarithm(x, SCALED(M_LOG2E, 30), 1LL << 55);
}

float log10f(float x) {
    return checked_logarithm(x, SCALED(M_LOG10E, 30), SCALED(M_LN2 * M_LOG10E, 55));
}

float log1pf(float x) {
    uint32_t bits = float_bits(x);
    if (bits >= float_bits(-1) || float_size(x) >= FLOAT_INFINITY)
        return unless_nan(x, bits == float_bits(-1) ? -HUGE_VALF
                             : float_sign(x)        ? FLOAT_INVALID
                                                    : x);
    struct small size = small_of(float_size(x));
    int top = size.exponent < 0 ? 0 : size.exponent + 1;
    uint32_t part = shifted_down(size.bits, top - size.exponent), one = shifted_down(1U << 31, top);
    struct small whole = small_normalised(float_sign(x) ? one - part : one + part, top);
    return unless_tiny(x, logarithm(whole, 0, SCALED(M_LN2, 55), &x));
}

// log2(x) to a relative 2^-32, since a power may multiply its error by 150.
INLINE struct wide close_logarithm(struct small x) {
    bool below = x.bits > ROOT_TWO;
    int32_t d = (int32_t)(below ? x.bits : x.bits << 1);
    int32_t tail = polynomial(log_tail_terms, COUNT(log_tail_terms), d);
    int64_t slope =
        (1LL << 62) - d * (1LL << 29) + ((int64_t)signed_high_product(d, d) * tail >> 2);
    struct wide part = times(scaled(wide_of_int(d), -32), normalised((uint64_t)slope, 1, false));
    return plus(wide_of_int(x.exponent + below), times(part, WIDE(LOG2_E, 0)));
}

float powf(float x, float y) {
    struct small power = small_of(float_size(y));
    uint32_t from_units = power.exponent < 0    ? 1
                          : power.exponent > 31 ? 0
                                                : power.bits << power.exponent;
    uint32_t sign = from_units == FLOAT_SIGN ? float_sign(x) : 0;
    struct wide product =
        times(close_logarithm(small_of_any(float_size(x))),
              (struct wide){(uint64_t)power.bits << 32, power.exponent, float_sign(y)});
    uint64_t octaves = product.exponent < 8 ? fixed(product, 32) : 1ULL << 40;
    float result = any_float(power_of_two(product.negative ? -octaves : octaves), sign);
    if (!float_size(x) || float_size(x) == FLOAT_INFINITY)
        result = float_of(sign | (!float_size(x) == !float_sign(y) ? 0 : FLOAT_INFINITY));
    else if (float_sign(x) && from_units << 1)
        result = FLOAT_INVALID;
    return !float_size(y) || float_bits(x) == float_bits(1) ? 1
                                                            : unless_nan(x, unless_nan(y, result));
}

float erff(float x) {
    struct small size = small_of_any(at_most(float_size(x), 3.999F));
    uint32_t fraction = fraction_of(size), square = high_product(fraction, fraction);
    struct small slope = {small_series(erf_terms, COUNT(erf_terms), square, true), 0};
    uint32_t quarter = fraction_of((struct small){size.bits, size.exponent - 2});
    int32_t centred = size.exponent < 0 ? 0 : (int32_t)(quarter - (5U << 29));
    uint32_t tail = (uint32_t)polynomial(erfc_terms, COUNT(erfc_terms), centred) << 2;
    UNROLLED
    for (int i = 0; i < 3; i++)
        tail = high_product(tail, tail);
    struct small y = size.exponent < 0 ? small_times(size, slope) : (struct small){~tail, -1};
    return unless_nan(
        x, float_size(x) ? any_float(small_normalised(y.bits, y.exponent), float_sign(x)) : x);
}
