// The macros of math.inc in C, bit for bit, for the models that kernels are tested against.
#ifndef LIBC_EPU_MODEL_H
#define LIBC_EPU_MODEL_H

#include <stddef.h>
#include <stdint.h>

// A real constant with that many fraction bits.
#define FX_Q(real, bits) ((int32_t)((real) * (double)(1LL << (bits)) + ((real) < 0 ? -0.5 : 0.5)))
#define FX_LN2 0.6931471805599453
#define FX_PI 3.141592653589793

static inline int32_t fx_multiply(int32_t a, int32_t b, int bits) {
    return (int32_t)((int64_t)a * b >> bits);
}

static inline int64_t fx_round_shift(int64_t value, int bits) {
    return bits >= 32 ? 0 : (value + (1LL << bits >> 1)) >> bits;
}

static inline int32_t fx_clamp(int64_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : (int32_t)value;
}

// The coefficients come highest power first, and the sum has `format` fraction bits.
static inline int32_t fx_horner(int32_t x, int bits, int format, const double *coefficients,
                                size_t count) {
    int32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = fx_multiply(sum, x, bits) + FX_Q(coefficients[i], format);
    return sum;
}

#define FX_POLYNOMIAL(x, bits, format, ...)                                                        \
    fx_horner(x, bits, format, (const double[]){__VA_ARGS__},                                      \
              sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static inline int32_t fx_power_of_two(int32_t power, int fraction) {
    int64_t mantissa = (1LL << 31) + FX_POLYNOMIAL(power & 0xffffff, 24, 31, 0.01342669, 0.05224247,
                                                   0.24128021, 0.69304484, 0);
    return fx_clamp(fx_round_shift(mantissa, 31 - fraction - (power >> 24)), 0, INT32_MAX);
}

static inline int32_t fx_exp(int32_t x, int fraction) {
    x = fx_clamp(x, FX_Q(-(fraction + 2) * FX_LN2, 16), FX_Q((31.5 - fraction) * FX_LN2, 16));
    return fx_power_of_two(fx_multiply(x, FX_Q(1 / FX_LN2, 30), 22), fraction);
}

static inline int32_t fx_exp2(int32_t x, int fraction) {
    return fx_power_of_two(fx_clamp(x, -(1 << 23), FX_Q(31.5 - fraction, 16)) * 256, fraction);
}

static inline int32_t fx_mantissa(int32_t x) {
    return (int32_t)((uint32_t)x << __builtin_clz((uint32_t)x) & INT32_MAX);
}

static inline int32_t fx_log(int32_t x) {
    if (x <= 0)
        return INT32_MIN;
    int32_t sum = FX_POLYNOMIAL(fx_mantissa(x), 31, 26, 0.03215162, -0.13604312, 0.28945481,
                                -0.49190061, 0.99949438, 0);
    return (int32_t)fx_round_shift(sum + (15 - __builtin_clz((uint32_t)x)) * FX_Q(FX_LN2, 26), 10);
}

static inline int32_t fx_recip(int32_t x) {
    return x ? fx_clamp((1LL << 32) / x, INT32_MIN, INT32_MAX) : INT32_MAX;
}

static inline int32_t fx_sqrt(int32_t x) {
    if (x <= 0)
        return 0;
    int zeros = __builtin_clz((uint32_t)x);
    int32_t root = FX_POLYNOMIAL(fx_mantissa(x), 31, 29, 0.00532164, -0.02367550, 0.05655072,
                                 -0.12391579, 0.49993421, 1);
    if (zeros % 2 == 0)
        root = fx_multiply(root, FX_Q(1.4142135623730951, 30), 30);
    return (int32_t)fx_round_shift(root, 6 + zeros / 2);
}

static inline int32_t fx_rsqrt(int32_t x) {
    if (x <= 0)
        return INT32_MAX;
    int zeros = __builtin_clz((uint32_t)x);
    int32_t root = FX_POLYNOMIAL(fx_mantissa(x), 31, 29, -0.03262089, 0.13276605, -0.25863428,
                                 0.36494094, -0.49935449, 1);
    if (zeros % 2 == 0)
        root = fx_multiply(root, FX_Q(0.7071067811865476, 30), 30);
    return (int32_t)fx_round_shift(root, 20 - zeros / 2);
}

static inline int64_t fx_magnitude(int32_t x) {
    return x < 0 ? -(int64_t)x : x;
}

static inline int32_t fx_cos_turns(uint32_t angle) {
    int32_t quarters = (int32_t)((1 << 30) - fx_magnitude((int32_t)angle));
    int32_t sum = FX_POLYNOMIAL(fx_multiply(quarters, quarters, 30), 30, 30, -0.00433310,
                                0.07943435, -0.64589285, 1.57079101);
    return (int32_t)fx_round_shift(fx_multiply(sum, quarters, 30), 14);
}

static inline int32_t fx_sin_turns(uint32_t angle) {
    return fx_cos_turns(angle - (1U << 30));
}

static inline uint32_t fx_turns(int32_t x) {
    return (uint32_t)fx_multiply(x, FX_Q(1 / FX_PI, 32), 17);
}

static inline int32_t fx_sin(int32_t x) {
    return fx_sin_turns(fx_turns(x));
}

static inline int32_t fx_cos(int32_t x) {
    return fx_cos_turns(fx_turns(x));
}

static inline int32_t fx_atan2(int32_t y, int32_t x) {
    int64_t up = fx_magnitude(y), across = fx_magnitude(x);
    int64_t lesser = fx_clamp(up > across ? across : up, 0, INT32_MAX);
    int32_t ratio = (int32_t)((lesser << 30) / fx_clamp(up > across ? up : across, 1, INT32_MAX));
    int32_t sum = FX_POLYNOMIAL(fx_multiply(ratio, ratio, 30), 30, 28, -0.01171913, 0.05264734,
                                -0.11642648, 0.19354038, -0.33262283, 0.99997722);
    int32_t angle = fx_multiply(sum, ratio, 30);
    if (up > across)
        angle = FX_Q(FX_PI / 2, 28) - angle;
    if (x < 0)
        angle = FX_Q(FX_PI, 28) - angle;
    return (int32_t)fx_round_shift(angle, 12) * (y < 0 ? -1 : 1);
}

static inline int32_t fx_sigmoid(int32_t x) {
    int32_t rest = (1 << 30) - fx_exp(x < 0 ? x : -x, 30);
    int32_t sum = FX_POLYNOMIAL(rest, 30, 30, 0.07408580, -0.11404506, 0.13624056, 0.02219733,
                                0.13190270, 0.24961187, 0.5);
    int32_t upper = (int32_t)fx_round_shift(sum, 14);
    return x < 0 ? 65536 - upper : upper;
}

// These have the project's prefix, so as not to collide with a program's own fx_tanh.
static inline int32_t epu_fx_square(int32_t root, int times) {
    for (int i = 0; i < times; i++)
        root = fx_multiply(root, root, 28);
    return root;
}

static inline int32_t epu_fx_odd_step(int32_t x, int32_t tail) {
    return (65536 - (int32_t)fx_round_shift(tail, 12)) * (x < 0 ? -1 : 1);
}

static inline int32_t epu_fx_tanh(int32_t x) {
    int32_t size = fx_clamp(fx_magnitude(x), 0, FX_Q(6.5, 16));
    int32_t root = FX_POLYNOMIAL(size, 18, 28, 0.46955155, -2.43932650, 4.99652422, -5.03555039,
                                 2.30989447, 0.04984339, -0.46687000, -0.24998093, 1.00000000);
    return epu_fx_odd_step(x, epu_fx_square(root, 4));
}

static inline int32_t epu_fx_erf(int32_t x) {
    int32_t size = fx_clamp(fx_magnitude(x), 0, FX_Q(3.25, 16));
    int32_t root = FX_POLYNOMIAL(size, 18, 28, -1.14863043, 2.10549732, -0.19752602, -1.10982320,
                                 -0.56427923, 1.00000000);
    return epu_fx_odd_step(x, epu_fx_square(root, 3));
}

static inline int32_t epu_fx_gelu(int32_t x) {
    int32_t size = fx_clamp(fx_magnitude(x), 0, FX_Q(4.75, 16));
    int32_t root = FX_POLYNOMIAL(size, 18, 28, -0.19558513, 0.49668652, -0.07104378, -0.50749688,
                                 -0.36597296, 0.91700404);
    int32_t below = fx_multiply(epu_fx_square(root, 3), size, 20);
    return (x < 0 ? 0 : x) - (int32_t)fx_round_shift(below, 8);
}

#endif
