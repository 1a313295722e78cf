// Exponentials, logarithms, powers and hyperbolic functions of doubles.
#include "wide.h"

#include <math.h>

#define LOG2_E WIDE(0xb8aa3b295c17f0bc, 0)
#define LOG10_E WIDE(0xde5bd8a937287195, -2)
#define ROOT_TWO_BITS 0xb504f333f9de6484U

// Past this, an exponential is 0 or infinite in any format.
INLINE struct wide limited(struct wide x) {
    return x.exponent > 11 ? with_sign(scaled(ONE, 12), x.negative) : x;
}

// |x| = n log(2) + rest. The whole parts wrap away, so the rest is found to 64 fraction bits.
struct wide __epu_exponential(struct wide x, bool less_one) {
    x = limited(x);
    uint32_t n =
        (high_product((uint32_t)fixed(x, 18), (uint32_t)(LOG2_E.bits >> 32)) + 0x10000) >> 17;
    uint64_t rest = x.exponent < 0 ? fixed(x, 64) : x.bits << (x.exponent + 1);
    rest -= n * 0xb17217f7d1cf79abU + high_product(n, 0xc9e3b398);
    bool falls = x.negative != (bool)(rest >> 63);
    rest = rest >> 63 ? -rest : rest;
    struct wide slope = series(inverse_factorials + 1, 1, 14, rest, falls);
    if (less_one && n == 0)
        return times(x, slope);
    uint64_t change = multiply_fully(fixed(slope, 63), rest).high;
    struct wide y = normalised(TOP_BIT + (falls ? -change : change), (int)(x.negative ? -n : n), 0);
    return less_one ? minus(y, ONE) : y;
}

// With the argument as (1 + d) 2^n, log(1 + d) = 2 atanh(d / (2 + d)).
struct wide __epu_logarithm(struct wide x, bool plus_one) {
    struct wide whole = plus_one ? plus(x, ONE) : x;
    bool below = whole.bits > ROOT_TWO_BITS;
    int n = whole.exponent + below;
    struct wide d = normalised(below ? -whole.bits : whole.bits << 1, -1, below);
    d = plus_one && n == 0 ? x : d;
    struct wide ratio = over(d, plus(d, TWO));
    uint64_t square = fixed(times(ratio, ratio), 64);
    struct wide part = times(scaled(ratio, 1), series(inverse_odds, 1, 12, square, false));
    return plus(times(wide_of_int(n), LN2), part);
}

double exp(double x) {
    return is_nan(x) ? quiet(x) : narrowed(__epu_exponential(wide_of(x), false));
}

double expm1(double x) {
    return is_nan(x) ? quiet(x) : narrowed(__epu_exponential(wide_of(x), true));
}

double exp2(double x) {
    if (is_nan(x))
        return quiet(x);
    struct wide power = limited(wide_of(x));
    int n = (int)fixed(power, 0) * (power.negative ? -1 : 1);
    return narrowed(scaled(__epu_exponential(times(minus(power, wide_of_int(n)), LN2), false), n));
}

INLINE double logarithm(double x, struct wide factor) {
    if (is_nan(x))
        return quiet(x);
    if (!size_of(x))
        return -HUGE_VAL;
    if (has_sign(x) || !is_finite(x))
        return has_sign(x) ? INVALID : x;
    return narrowed(times(__epu_logarithm(wide_of(x), false), factor));
}

double log(double x) {
    return logarithm(x, ONE);
}

double log2(double x) {
    return logarithm(x, LOG2_E);
}

double log10(double x) {
    return logarithm(x, LOG10_E);
}

double log1p(double x) {
    if (is_nan(x))
        return quiet(x);
    if (double_bits(x) >= double_bits(-1))
        return double_bits(x) == double_bits(-1) ? -HUGE_VAL : INVALID;
    return !is_finite(x) || !size_of(x) ? x : narrowed(__epu_logarithm(wide_of(x), true));
}

double pow(double x, double y) {
    if (!size_of(y) || double_bits(x) == double_bits(1))
        return 1;
    if (is_nan(x) || is_nan(y))
        return quiet(is_nan(x) ? x : y);
    struct wide power = wide_of(y);
    uint64_t from_units = power.exponent < 0    ? 1
                          : power.exponent > 63 ? 0
                                                : power.bits << power.exponent;
    bool negative = has_sign(x) && from_units == TOP_BIT;
    if (!size_of(x) || !is_finite(x))
        return signed_as(negative, !size_of(x) == power.negative ? DOUBLE_INFINITY : 0);
    if (has_sign(x) && from_units << 1)
        return INVALID;
    if (size_of(x) == double_bits(1))
        return signed_as(negative, size_of(x));
    struct wide logarithm = __epu_logarithm(with_sign(wide_of(x), false), false);
    return narrowed(with_sign(__epu_exponential(times(logarithm, power), false), negative));
}

double cbrt(double x) {
    if (!is_finite(x) || !size_of(x))
        return is_nan(x) ? quiet(x) : x;
    struct wide cube = wide_of(x);
    int n = cube.exponent / 3;
    struct wide logarithm = __epu_logarithm(WIDE(cube.bits, cube.exponent - 3 * n), false);
    struct wide root = __epu_exponential(times(logarithm, WIDE(0xaaaaaaaaaaaaaaab, -2)), false);
    return narrowed(with_sign(scaled(root, n), cube.negative));
}

// The double root of the leading bits, and one of Newton's steps.
struct wide __epu_root(struct wide x) {
    if (!x.bits)
        return WIDE(0, -FAR);
    struct wide near_one = WIDE(x.bits, x.exponent & 1), root = wide_of(sqrt(narrowed(near_one)));
    return scaled(plus(root, over(near_one, root)), (x.exponent >> 1) - 1);
}

double hypot(double x, double y) {
    if (size_of(x) == DOUBLE_INFINITY || size_of(y) == DOUBLE_INFINITY)
        return HUGE_VAL;
    if (is_nan(x) || is_nan(y))
        return quiet(is_nan(x) ? x : y);
    struct wide a = wide_of(x), b = wide_of(y);
    return narrowed(__epu_root(plus(times(a, a), times(b, b))));
}

INLINE struct wide magnitude_of(double x) {
    return with_sign(wide_of(x), false);
}

// `result` is found from |x|, and takes the sign of x.
#define ODD(x, result) (is_nan(x) ? quiet(x) : narrowed(with_sign(result, has_sign(x))))

double sinh(double x) {
    struct wide rise = __epu_exponential(magnitude_of(x), true);
    return ODD(x, scaled(plus(rise, over(rise, plus(rise, ONE))), -1));
}

double cosh(double x) {
    struct wide growth = __epu_exponential(magnitude_of(x), false);
    return is_nan(x) ? quiet(x) : narrowed(scaled(plus(growth, over(ONE, growth)), -1));
}

double tanh(double x) {
    struct wide rise = __epu_exponential(scaled(magnitude_of(x), 1), true);
    return ODD(x, over(rise, plus(rise, TWO)));
}

double asinh(double x) {
    if (size_of(x) == DOUBLE_INFINITY)
        return x;
    struct wide size = magnitude_of(x), square = times(size, size);
    struct wide more = over(square, plus(ONE, __epu_root(plus(square, ONE))));
    return ODD(x, __epu_logarithm(plus(size, more), true));
}

double acosh(double x) {
    if (is_nan(x))
        return quiet(x);
    if (has_sign(x) || size_of(x) < double_bits(1))
        return INVALID;
    struct wide above = minus(wide_of(x), ONE), root = __epu_root(times(above, plus(above, TWO)));
    return is_finite(x) ? narrowed(with_sign(__epu_logarithm(plus(above, root), true), false)) : x;
}

double atanh(double x) {
    if (size_of(x) >= double_bits(1) && !is_nan(x))
        return size_of(x) == double_bits(1) ? signed_as(has_sign(x), DOUBLE_INFINITY) : INVALID;
    struct wide size = magnitude_of(x);
    return ODD(x, scaled(__epu_logarithm(over(scaled(size, 1), minus(ONE, size)), true), -1));
}

THROUGH_DOUBLE(cbrt)
THROUGH_DOUBLE(asinh)
THROUGH_DOUBLE(acosh)
THROUGH_DOUBLE(atanh)
