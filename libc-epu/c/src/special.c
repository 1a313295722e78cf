// The error and gamma functions.
#include "wide.h"

#include <math.h>

#define TWO_OVER_ROOT_PI WIDE(0x906eba8214db688d, 0)
#define LOG_ROOT_TWO_PI WIDE(0xeb3f8e4325f5a535, -1)

// erf(x) for |x| < 1 / 2, by Taylor's series.
static struct wide small_erf(struct wide x) {
    static const uint64_t terms[] = {INVERSE(1),          INVERSE(3),        INVERSE(10),
                                     INVERSE(42),         INVERSE(216),      INVERSE(1320),
                                     INVERSE(9360),       INVERSE(75600),    INVERSE(685440),
                                     INVERSE(6894720),    INVERSE(76204800), INVERSE(918086400),
                                     INVERSE(11975040000)};
    return times(times(x, TWO_OVER_ROOT_PI), series(terms, 1, 13, fixed(times(x, x), 64), true));
}

// erfc(x) for x >= 1 / 2.
static struct wide large_erfc(struct wide x) {
    // A Chebyshev fit to (1 + 2x) e^(x^2) erfc(x) in (x - 4) / (x + 4), with 62 fraction bits.
    static const int64_t terms[] = {
        5686186349354679089, -643888752410838851, 70926126569927829,   314042233002457084,
        -465960448154532412, 432266404629468670,  -305894820614434562, 171404911743408159,
        -74698863674781291,  23205865599142494,   -3494612525200696,   -918909359363727,
        694619963156669,     -112521324388939,    -51752411962782,     26331019343803,
        1354308313155,       -3805898799498,      345497792073,        507007868082,
        -83859820006,        -64975092594,        8941859039,          5934403526};
    x = is_smaller(x, wide_of_int(28)) ? x : wide_of_int(28);
    struct wide centred = over(minus(x, scaled(ONE, 2)), plus(x, scaled(ONE, 2)));
    uint64_t distance = fixed(centred, 64), sum = 0;
    for (int i = (int)(sizeof terms / sizeof *terms) - 1; i >= 0; i--) {
        uint64_t tail = multiply_high(sum, distance) - (sum >> 63 ? distance : 0);
        sum = (uint64_t)terms[i] + (centred.negative ? -tail : tail);
    }
    // The square of the leading half is exact, and the rest of x^2 is small.
    struct wide leading = WIDE(x.bits >> 32 << 32, x.exponent);
    struct wide most = __epu_exponential(negated(times(leading, leading)), false);
    struct wide rest = __epu_exponential(times(minus(leading, x), plus(leading, x)), false);
    return over(times(times(most, rest), normalised(sum, 1, false)), plus(scaled(x, 1), ONE));
}

double erf(double x) {
    if (is_nan(x))
        return quiet(x);
    struct wide size = with_sign(wide_of(x), false);
    struct wide y = size.exponent < -1 ? small_erf(size) : minus(ONE, large_erfc(size));
    return narrowed(with_sign(y, has_sign(x)));
}

double erfc(double x) {
    if (is_nan(x))
        return quiet(x);
    struct wide at = wide_of(x);
    if (at.exponent < -1)
        return narrowed(minus(ONE, small_erf(at)));
    struct wide tail = large_erfc(with_sign(at, false));
    return narrowed(at.negative ? minus(TWO, tail) : tail);
}

// gamma(x) = factor x e^power.
struct gamma {
    struct wide factor, power;
};

// For x > 0: Stirling's series, once x has been raised to 16.
static struct gamma positive_gamma(struct wide x) {
    static const uint64_t terms[] = {INVERSE(1),  INVERSE(30),          INVERSE(105), INVERSE(140),
                                     INVERSE(99), INVERSE(30030) * 691, INVERSE(13)};
    struct wide raised_by = ONE;
    for (; x.exponent < 4; x = plus(x, ONE))
        raised_by = times(raised_by, x);
    struct wide inverse = over(ONE, x);
    struct wide correction = times(times(inverse, WIDE(0xaaaaaaaaaaaaaaab, -4)),
                                   series(terms, 1, 7, fixed(times(inverse, inverse), 64), true));
    struct wide power = minus(times(minus(x, scaled(ONE, -1)), __epu_logarithm(x, false)), x);
    return (struct gamma){over(ONE, raised_by), plus(power, plus(LOG_ROOT_TWO_PI, correction))};
}

// For a finite x that is not a pole. gamma(-x) = -pi / (x sin(pi x) gamma(x)).
__attribute__((noinline)) static struct gamma gamma_of(double x) {
    struct wide size = with_sign(wide_of(x), false);
    struct gamma gamma = positive_gamma(size);
    if (!has_sign(x))
        return gamma;
    uint64_t quarters = (fixed(size, 2) + 1) / 2;
    struct wide rest = quarters ? minus(size, normalised(quarters, 62, false)) : size;
    struct wide sine = __epu_sine(times(rest, PI), (unsigned)quarters);
    return (struct gamma){over(negated(PI), times(times(size, sine), gamma.factor)),
                          negated(gamma.power)};
}

static bool is_pole(double x) {
    return !size_of(x) || (has_sign(x) && double_bits(trunc(x)) == double_bits(x));
}

double tgamma(double x) {
    if (is_nan(x))
        return quiet(x);
    if (is_pole(x) || !is_finite(x))
        return has_sign(x) && size_of(x) ? INVALID : signed_as(has_sign(x), DOUBLE_INFINITY);
    struct gamma gamma = gamma_of(x);
    return narrowed(times(gamma.factor, __epu_exponential(gamma.power, false)));
}

double lgamma(double x) {
    if (is_nan(x))
        return quiet(x);
    if (is_pole(x) || !is_finite(x))
        return HUGE_VAL;
    if (double_bits(x) == double_bits(1) || double_bits(x) == double_bits(2))
        return 0;
    struct gamma gamma = gamma_of(x);
    return narrowed(plus(gamma.power, __epu_logarithm(with_sign(gamma.factor, false), false)));
}

THROUGH_DOUBLE(erfc)
THROUGH_DOUBLE(tgamma)
THROUGH_DOUBLE(lgamma)
