// Mathematics in software. `long double` is `double`. Nothing sets errno or raises an exception,
// and rounding is always to nearest.
#ifndef __EPU_MATH_H
#define __EPU_MATH_H

#include <__epu_libc.h>

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-__INT_MAX__ - 1)
#define FP_ILOGBNAN (-__INT_MAX__ - 1)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

// Each function comes for double, for float with `f` after its name, and for long double with `l`.
// clang-format off
#define __EPU_MATH(X, T) \
    X(T, sqrt, (T)) X(T, cbrt, (T)) X(T, hypot, (T, T)) X(T, pow, (T, T)) \
    X(T, exp, (T)) X(T, exp2, (T)) X(T, expm1, (T)) \
    X(T, log, (T)) X(T, log2, (T)) X(T, log10, (T)) X(T, log1p, (T)) \
    X(T, sin, (T)) X(T, cos, (T)) X(T, tan, (T)) \
    X(T, asin, (T)) X(T, acos, (T)) X(T, atan, (T)) X(T, atan2, (T, T)) \
    X(T, sinh, (T)) X(T, cosh, (T)) X(T, tanh, (T)) \
    X(T, asinh, (T)) X(T, acosh, (T)) X(T, atanh, (T)) \
    X(T, erf, (T)) X(T, erfc, (T)) X(T, tgamma, (T)) X(T, lgamma, (T)) \
    X(T, floor, (T)) X(T, ceil, (T)) X(T, trunc, (T)) X(T, round, (T)) X(T, roundeven, (T)) \
    X(T, rint, (T)) X(T, nearbyint, (T)) X(T, modf, (T, T *)) \
    X(long, lrint, (T)) X(long long, llrint, (T)) X(long, lround, (T)) X(long long, llround, (T)) \
    X(T, fmod, (T, T)) X(T, remainder, (T, T)) X(T, remquo, (T, T, int *)) X(T, fma, (T, T, T)) \
    X(T, frexp, (T, int *)) X(T, ldexp, (T, int)) X(T, scalbn, (T, int)) X(T, scalbln, (T, long)) \
    X(int, ilogb, (T)) X(T, logb, (T)) X(T, nextafter, (T, T)) X(T, nan, (const char *)) \
    X(T, fabs, (T)) X(T, copysign, (T, T)) X(T, fmin, (T, T)) X(T, fmax, (T, T)) X(T, fdim, (T, T))
// clang-format on
#define __EPU_MATH_DOUBLE(result, name, parameters) result name parameters;
#define __EPU_MATH_FLOAT(result, name, parameters) result name##f parameters;
#define __EPU_MATH_LONG(result, name, parameters) result name##l parameters __asm__(#name);

__EPU_BEGIN_C
__EPU_MATH(__EPU_MATH_DOUBLE, double)
__EPU_MATH(__EPU_MATH_FLOAT, float)
#if __SIZEOF_LONG_DOUBLE__ == __SIZEOF_DOUBLE__
__EPU_MATH(__EPU_MATH_LONG, long double)
#endif
__EPU_END_C

#endif
