// <math.h> against the host's long double functions. The bounds are those of the manual.
#include "tests/unit/numbers/operands.h"
#include "tests/unit/numbers/portable.h"

#include <float.h>
#include <math.h>

// X(name, arguments, the ulps allowed to the float function and to the double one)
// clang-format off
#define FUNCTIONS(X) \
    X(exp, 1, 0.6, 0.51) X(exp2, 1, 0.6, 0.51) X(expm1, 1, 0.6, 0.51) \
    X(log, 1, 0.6, 0.51) X(log2, 1, 0.6, 0.51) X(log10, 1, 0.6, 0.51) X(log1p, 1, 0.6, 0.51) \
    X(pow, 2, 0.7, 4) X(cbrt, 1, 0.51, 0.51) X(hypot, 2, 0.6, 0.51) \
    X(sin, 1, 0.6, 0.51) X(cos, 1, 0.6, 0.51) X(tan, 1, 0.6, 0.51) \
    X(asin, 1, 0.6, 0.51) X(acos, 1, 0.6, 0.51) X(atan, 1, 0.6, 0.51) X(atan2, 2, 0.6, 0.51) \
    X(sinh, 1, 0.6, 0.51) X(cosh, 1, 0.6, 0.51) X(tanh, 1, 0.6, 0.51) \
    X(asinh, 1, 0.51, 0.51) X(acosh, 1, 0.51, 0.51) X(atanh, 1, 0.51, 0.51) \
    X(erf, 1, 0.75, 0.51) X(erfc, 1, 0.51, 0.6) X(tgamma, 1, 0.51, 4) X(lgamma, 1, 0.51, 0.6) \
    X(floor, 1, 0, 0) X(ceil, 1, 0, 0) X(trunc, 1, 0, 0) X(round, 1, 0, 0) X(rint, 1, 0, 0) \
    X(nearbyint, 1, 0, 0) X(roundeven, 1, 0, 0) X(logb, 1, 0, 0) X(fabs, 1, 0, 0) \
    X(fmod, 2, 0, 0) X(remainder, 2, 0, 0) X(copysign, 2, 0, 0)
// clang-format on

struct function {
    const char *name;
    int arguments;
    void *ours;
    long double (*exact)(long double, long double);
};

// Signalling NaNs are made quiet, as a conversion to long double would.
static double value_of(enum kind kind, uint64_t bits) {
    union number number = {bits};
    return is_nan(kind, bits) ? NAN : kind == KIND_f32 ? number.as_f32 : number.as_f64;
}

static double spread(struct random *random, double size) {
    return (2 * random_unit(random) - 1) * size;
}

// Every other seeded case is of a usual size, near 1 or a quarter turn, or a power that is in
// range.
static void choose(struct cases *cases, double *x, double *y) {
    uint64_t a, b;
    next_case(cases, &a, &b);
    *x = value_of(cases->first, a), *y = value_of(cases->first, b);
    uint32_t choice = random_word(&cases->random);
    if (cases->index < edge_cases(cases) || choice & 1)
        return;
    double reach = cases->first == KIND_f32 ? 105 : 750;
    double sizes[] = {1, 1, 4, 30, 180, reach};
    *x = spread(&cases->random, sizes[(choice >> 8) % 6]);
    *x = choice % 16 == 2   ? 1 + ldexp(*x, -(int)(choice >> 27))
         : choice % 16 == 4 ? rint(*x * *x) * M_PI_2
                            : *x;
    *y = choice & 32 ? spread(&cases->random, reach) / log(fabs(*x)) : spread(&cases->random, 8);
    *y = choice & 64 ? rint(*y) : *y;
    if (cases->first == KIND_f32)
        *x = (float)*x, *y = (float)*y;
}

static double call(const struct function *function, enum kind kind, double x, double y) {
    if (kind == KIND_f32)
        return function->arguments == 1 ? ((float (*)(float))function->ours)(x)
                                        : ((float (*)(float, float))function->ours)(x, y);
    return function->arguments == 1 ? ((double (*)(double))function->ours)(x)
                                    : ((double (*)(double, double))function->ours)(x, y);
}

// An ulp is never taken to be less than that of `least`.
static double ulps_between(double got, long double exact, enum kind kind, long double least) {
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact) && (got != 0 || exact == 0 || least < 1))
        return least < 1 || exact == 0 ? INFINITY : fabsl(got - exact) / DBL_EPSILON;
    long double limit = ldexpl(1, kind == KIND_f32 ? FLT_MAX_EXP : DBL_MAX_EXP);
    long double size = fminl(fabsl(exact), limit);
    int digits = kind == KIND_f32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    return ldexpl(fabsl(fminl(fabs(got), limit) - size), digits - 1 - ilogbl(fmaxl(size, least)));
}

static void check(struct function function, enum kind kind, double allowed) {
    function.ours = portable_function(function.name);
    struct cases cases = {kind, function.arguments == 2 ? kind : KIND_none, .random = {7}};
    // Near its zeros, lgamma's error is absolute.
    long double least = !strcmp(function.name, "lgamma") ? 1 : kind == KIND_f32 ? FLT_MIN : DBL_MIN;
    double worst = 0, worst_x = 0, worst_y = 0;
    for (uint64_t left = edge_cases(&cases) + seeded_cases(20000); left; left--) {
        double x, y;
        choose(&cases, &x, &y);
        double error = ulps_between(call(&function, kind, x, y), function.exact(x, y), kind, least);
        if (error > worst)
            worst = error, worst_x = x, worst_y = y;
    }
    cr_log_info("%s: %.3f ulp", function.name, worst);
    cr_expect(worst <= allowed, "%s(%a, %a) is %g ulps out", function.name, worst_x, worst_y,
              worst);
}

// glibc's powl on x86 is wrong for an infinite base and an exponent of 2^63.
#define powl(x, y) (isinf(x) ? pow(x, y) : powl(x, y))

#define APPLY(function, arguments) function arguments
#define ARGUMENTS_1 (x)
#define ARGUMENTS_2 (x, y)
#define X(name, arguments, float_ulps, double_ulps)                                                \
    static long double exact_##name(long double x, long double y) {                                \
        (void)y;                                                                                   \
        return APPLY(name##l, ARGUMENTS_##arguments);                                              \
    }                                                                                              \
    Test(functions, name) {                                                                        \
        check((struct function){#name "f", arguments, NULL, exact_##name}, KIND_f32, float_ulps);  \
        check((struct function){#name, arguments, NULL, exact_##name}, KIND_f64, double_ulps);     \
    }
FUNCTIONS(X)
#undef X

static void expect_same(double ours, double theirs, const char *what, double x, double y) {
    if (isnan(ours) != isnan(theirs) ||
        (!isnan(ours) && (ours != theirs || signbit(ours) != signbit(theirs))))
        cr_assert_fail("%s of %a and %a: %a, not %a", what, x, y, ours, theirs);
}

// Each call may also write to `whole` or `number`.
#define SAME(name, ...)                                                                            \
    do {                                                                                           \
        static __typeof__(&(name)) function;                                                       \
        function = function ? function : OURS(name);                                               \
        double ours = function(__VA_ARGS__), our_whole = whole, our_number = number;               \
        expect_same(ours, name(__VA_ARGS__), #name, x, y);                                         \
        expect_same(our_whole, whole, #name, x, y);                                                \
        expect_same(our_number, number, #name, x, y);                                              \
    } while (0)

#define CHECK_EXACT(type, kind, f)                                                                 \
    struct cases cases = {kind, kind, .random = {3}};                                              \
    for (uint64_t left = edge_cases(&cases) + seeded_cases(50000); left; left--) {                 \
        double x, y;                                                                               \
        choose(&cases, &x, &y);                                                                    \
        int number = 0, shift = (int)random_between(&cases.random, -130, 130);                     \
        type whole = 0, product = (type)x * (type)y;                                               \
        SAME(fma##f, x, y, -product);                                                              \
        SAME(fma##f, x, y, shift % 2 ? (type)y : (type)ldexp(x * y * 0.7, shift));                 \
        SAME(ldexp##f, x, shift *(int)(left % 20));                                                \
        SAME(frexp##f, x, &number);                                                                \
        SAME(modf##f, x, &whole);                                                                  \
        SAME(nextafter##f, x, y);                                                                  \
        SAME(fdim##f, x, y);                                                                       \
        if (x != 0 || y != 0) {                                                                    \
            SAME(fmin##f, x, y);                                                                   \
            SAME(fmax##f, x, y);                                                                   \
        }                                                                                          \
        if (fabs(x) < 1e9) {                                                                       \
            SAME(lround##f, x);                                                                    \
            SAME(llrint##f, x);                                                                    \
        }                                                                                          \
        if (isnormal(x / y) && fabs(x / y) < 7) {                                                  \
            SAME(ilogb##f, x);                                                                     \
            SAME(remquo##f, x, y, &number);                                                        \
        }                                                                                          \
    }

Test(functions, the_other_floats_are_exact){CHECK_EXACT(float, KIND_f32, f)}

Test(functions, the_other_doubles_are_exact){CHECK_EXACT(double, KIND_f64, )}

Test(functions, are_exact_where_a_reader_expects_it) {
    double power = 1, factorial = 1;
    for (int i = 0; i <= 22; power *= 10, factorial *= ++i) {
        cr_expect(OURS(pow)(10, i) == power && OURS(log10)(power) == i);
        cr_expect(OURS(tgamma)(i + 1) == factorial && OURS(cbrt)(-i * i * i) == -i);
        cr_expect(OURS(log2f)(OURS(exp2f)(-6.0F * i)) == -6 * i &&
                  OURS(hypot)(3 * i, 4 * i) == 5 * i);
        cr_expect(i > 10 || OURS(log10f)((float)power) == i);
    }
    cr_expect(OURS(expf)(0) == 1 && OURS(cosf)(0) == 1 && OURS(coshf)(0) == 1);
    cr_expect(OURS(tanhf)(INFINITY) == 1 && OURS(erff)(-INFINITY) == -1 && OURS(expm1f)(-99) == -1);
    cr_expect(OURS(exp2f)(-150) == 0 && OURS(exp2)(-1074) == 0x1p-1074);
}
