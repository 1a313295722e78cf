// What the compiler calls for complex products and quotients. Where the plain formula gives two
// NaNs, an infinite operand still gives an infinite or zero result, as C's Annex G asks.
#include <math.h>
#include <stdbool.h>

struct parts {
    double real, imaginary;
};

static bool is_infinite(struct parts z) {
    return isinf(z.real) || isinf(z.imaginary);
}

static bool is_finite(struct parts z) {
    return isfinite(z.real) && isfinite(z.imaginary);
}

static bool is_lost(struct parts z) {
    return isnan(z.real) && isnan(z.imaginary);
}

// An infinite value becomes its direction, and a NaN in any other becomes 0.
static struct parts tamed(struct parts z) {
    if (is_infinite(z))
        return (struct parts){copysign(isinf(z.real) ? 1 : 0, z.real),
                              copysign(isinf(z.imaginary) ? 1 : 0, z.imaginary)};
    return (struct parts){isnan(z.real) ? 0 : z.real, isnan(z.imaginary) ? 0 : z.imaginary};
}

static struct parts product(struct parts x, struct parts y) {
    return (struct parts){x.real * y.real - x.imaginary * y.imaginary,
                          x.real * y.imaginary + x.imaginary * y.real};
}

static struct parts conjugate(struct parts z) {
    return (struct parts){z.real, -z.imaginary};
}

static double _Complex scaled(struct parts z, double factor) {
    return __builtin_complex(z.real * factor, z.imaginary * factor);
}

double _Complex __muldc3(double a, double b, double c, double d) {
    struct parts x = {a, b}, y = {c, d}, z = product(x, y);
    if (is_lost(z) && (is_infinite(x) || is_infinite(y)))
        return scaled(product(tamed(x), tamed(y)), INFINITY);
    return __builtin_complex(z.real, z.imaginary);
}

static double _Complex recovered_quotient(struct parts x, struct parts y, struct parts z) {
    if (is_lost(z) && y.real == 0 && y.imaginary == 0)
        return scaled(x, copysign(INFINITY, y.real));
    if (is_lost(z) && (is_infinite(x) ? is_finite(y) : is_infinite(y) && is_finite(x)))
        return scaled(product(tamed(x), conjugate(tamed(y))), is_infinite(x) ? INFINITY : 0);
    return __builtin_complex(z.real, z.imaginary);
}

// Smith's method, which never squares the divisor.
double _Complex __divdc3(double a, double b, double c, double d) {
    bool steep = fabs(c) < fabs(d);
    double ratio = steep ? c / d : d / c, size = steep ? c * ratio + d : d * ratio + c;
    struct parts top = steep ? (struct parts){a * ratio + b, b * ratio - a}
                             : (struct parts){b * ratio + a, b - a * ratio};
    return recovered_quotient((struct parts){a, b}, (struct parts){c, d},
                              (struct parts){top.real / size, top.imaginary / size});
}

float _Complex __mulsc3(float a, float b, float c, float d) {
    float real = a * c - b * d, imaginary = a * d + b * c;
    if (isnan(real) && isnan(imaginary))
        return (float _Complex)__muldc3(a, b, c, d);
    return __builtin_complex(real, imaginary);
}

float _Complex __divsc3(float a, float b, float c, float d) {
    struct parts x = {a, b}, y = {c, d}, top = product(x, conjugate(y));
    double size = y.real * y.real + y.imaginary * y.imaginary;
    return (float _Complex)recovered_quotient(
        x, y, (struct parts){top.real / size, top.imaginary / size});
}
