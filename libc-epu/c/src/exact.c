// Scaling, remainders and the fused multiply-add, which round at most once.
#include "wide.h"

#include <limits.h>
#include <math.h>

INLINE bool is_ordinary(double x) {
    return size_of(x) && is_finite(x);
}

INLINE float narrowed_to_float(struct wide x) {
    return float_of((uint32_t)x.negative << 31 | (uint32_t)rounded(x, 23, 127));
}

double scalbln(double x, long power) {
    enum { ENOUGH = 1 << 12 };
    int limited = power < -ENOUGH ? -ENOUGH : power > ENOUGH ? ENOUGH : (int)power;
    return is_nan(x) ? quiet(x) : narrowed(scaled(wide_of(x), limited));
}

double scalbn(double x, int power) {
    return scalbln(x, power);
}

double ldexp(double x, int power) {
    return scalbln(x, power);
}

// A double holds any such result that a float could show, so only the conversion rounds.
float scalblnf(float x, long power) {
    return (float)scalbln((double)x, power);
}

float scalbnf(float x, int power) {
    return scalblnf(x, power);
}

float ldexpf(float x, int power) {
    return scalblnf(x, power);
}

double frexp(double x, int *power) {
    *power = is_ordinary(x) ? wide_of(x).exponent + 1 : 0;
    return scalbln(x, -*power);
}

float frexpf(float x, int *power) {
    return (float)frexp((double)x, power);
}

int ilogb(double x) {
    return is_ordinary(x) ? wide_of(x).exponent : size_of(x) == DOUBLE_INFINITY ? INT_MAX : INT_MIN;
}

int ilogbf(float x) {
    return ilogb((double)x);
}

double logb(double x) {
    return is_ordinary(x) ? wide_of(x).exponent
           : is_nan(x)    ? quiet(x)
           : size_of(x)   ? HUGE_VAL
                          : -HUGE_VAL;
}

// Long division, a bit at a time. The quotient is cut towards zero, or goes to the nearest even.
static double leftover(double x, double y, bool nearest, int *low_bits) {
    *low_bits = 0;
    if (is_nan(x) || is_nan(y))
        return quiet(is_nan(x) ? x : y);
    if (!is_finite(x) || !size_of(y))
        return INVALID;
    struct wide a = wide_of(x), b = wide_of(y);
    if (a.exponent < b.exponent - 1)
        return x;
    uint64_t rest = a.bits >> 3, divisor = b.bits >> 2;
    unsigned quotient = 0;
    for (int left = a.exponent - b.exponent; left >= 0; left--) {
        bool fits = 2 * rest >= divisor;
        rest = 2 * rest - (fits ? divisor : 0);
        quotient = 2 * quotient + fits;
    }
    bool overshoots = nearest && 2 * rest + (quotient & 1) > divisor;
    *low_bits = (int)((quotient + overshoots) % 8) * (a.negative == b.negative ? 1 : -1);
    return narrowed(
        normalised(overshoots ? divisor - rest : rest, b.exponent + 2, a.negative != overshoots));
}

double fmod(double x, double y) {
    return leftover(x, y, false, &(int){0});
}

double remquo(double x, double y, int *low_bits) {
    return leftover(x, y, true, low_bits);
}

double remainder(double x, double y) {
    return leftover(x, y, true, &(int){0});
}

float remquof(float x, float y, int *low_bits) {
    return (float)remquo((double)x, (double)y, low_bits);
}

THROUGH_DOUBLE(logb)
BOTH_THROUGH_DOUBLE(fmod)
BOTH_THROUGH_DOUBLE(remainder)

// With a zero, infinite or NaN operand, or a sum of 0, the two plain operations are right, except
// that a finite product must not overflow on its way to an infinite sum.
INLINE double unfused(double x, double y, double z) {
    return is_finite(x) && is_finite(y) && !is_finite(z) ? z + z : x * y + z;
}

float fmaf(float x, float y, float z) {
    struct wide sum = plus(times(wide_of(x), wide_of(y)), wide_of(z));
    return is_ordinary(x) && is_ordinary(y) && is_finite(z) && sum.bits ? narrowed_to_float(sum)
                                                                        : (float)unfused(x, y, z);
}

static struct product shift_out_fully(struct product x, int count) {
    if (count >= 64)
        return (struct product){0, shift_out(x.high, count - 64) | (x.low != 0)};
    return (struct product){x.high >> count, x.high << 1 << (63 - count) | x.low >> count |
                                                 (x.low >> count << count != x.low)};
}

static struct product negative_of(struct product x) {
    return (struct product){~x.high + !x.low, -x.low};
}

// The sum is formed in 128 bits, with two spare at the top for a carry and the sign.
double fma(double x, double y, double z) {
    if (!is_ordinary(x) || !is_ordinary(y) || !is_finite(z))
        return unfused(x, y, z);
    struct wide a = wide_of(x), b = wide_of(y), c = wide_of(z);
    int power = a.exponent + b.exponent + 1, top = (power > c.exponent ? power : c.exponent) + 2;
    bool negative = a.negative != b.negative;
    struct product sum = shift_out_fully(multiply_fully(a.bits, b.bits), top - power);
    struct product added = shift_out_fully((struct product){c.bits, 0}, top - c.exponent);
    added = c.negative != negative ? negative_of(added) : added;
    sum.low += added.low;
    sum.high += added.high + (sum.low < added.low);
    if (sum.high >> 63) {
        sum = negative_of(sum);
        negative = !negative;
    }
    if (!sum.high)
        return narrowed(normalised(sum.low, top - 64, negative && sum.low));
    int zeros = __builtin_clzll(sum.high);
    return narrowed((struct wide){shift_out_fully(sum, 64 - zeros).low, top - zeros, negative});
}
