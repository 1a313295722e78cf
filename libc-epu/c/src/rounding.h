// The functions that work on a number's bits alone. rounding.c includes this for each precision,
// with REAL, its unsigned WORD, FRACTION bits and BIAS, and NAME to add the suffix.
#define SIGN ((WORD)1 << (8 * sizeof(WORD) - 1))
#define POWER(exponent) ((WORD)(BIAS + (exponent)) << FRACTION)
#define INFINITE POWER(BIAS + 1)
#define BITS(x)                                                                                    \
    (((union {                                                                                     \
         REAL value;                                                                               \
         WORD bits;                                                                                \
     }){.value = (x)})                                                                             \
         .bits)
#define VALUE(x)                                                                                   \
    (((union {                                                                                     \
         REAL value;                                                                               \
         WORD bits;                                                                                \
     }){.bits = (x)})                                                                              \
         .value)
#define IS_NAN(x) ((BITS(x) & ~SIGN) > INFINITE)
#define QUIET(x) VALUE(BITS(x) | (WORD)1 << (FRACTION - 1))

// Rounding adds something below the units and then cuts the fraction off.
INLINE REAL NAME(whole)(REAL x, enum rounding rounding) {
    WORD size = BITS(x) & ~SIGN, sign = BITS(x) & SIGN;
    bool outwards = rounding == (sign ? DOWN : UP);
    if (size < POWER(0)) {
        WORD last_to_zero = outwards                ? 0
                            : rounding == HALF_AWAY ? POWER(-1) - 1
                            : rounding == HALF_EVEN ? POWER(-1)
                                                    : POWER(0);
        return VALUE(sign | (size > last_to_zero ? POWER(0) : 0));
    }
    if (size >= POWER(FRACTION))
        return size > INFINITE ? QUIET(x) : x;
    WORD fraction = (((WORD)1 << FRACTION) - 1) >> ((size >> FRACTION) - BIAS);
    bool past_half = rounding == HALF_AWAY || (size & (fraction + 1));
    WORD added = rounding >= HALF_AWAY ? fraction / 2 + past_half : outwards ? fraction : 0;
    return VALUE((BITS(x) + added) & ~fraction);
}

#define ROUNDING(type, name, rounding)                                                             \
    type NAME(name)(REAL x) {                                                                      \
        return (type)NAME(whole)(x, rounding);                                                     \
    }
ROUNDING(REAL, floor, DOWN)
ROUNDING(REAL, ceil, UP)
ROUNDING(REAL, trunc, TO_ZERO)
ROUNDING(REAL, round, HALF_AWAY)
ROUNDING(REAL, roundeven, HALF_EVEN)
ROUNDING(REAL, rint, HALF_EVEN)
ROUNDING(REAL, nearbyint, HALF_EVEN)
ROUNDING(long, lround, HALF_AWAY)
ROUNDING(long long, llround, HALF_AWAY)
ROUNDING(long, lrint, HALF_EVEN)
ROUNDING(long long, llrint, HALF_EVEN)

REAL NAME(fabs)(REAL x) {
    return VALUE(BITS(x) & ~SIGN);
}

REAL NAME(copysign)(REAL x, REAL sign) {
    return VALUE((BITS(x) & ~SIGN) | (BITS(sign) & SIGN));
}

REAL NAME(modf)(REAL x, REAL *whole) {
    *whole = NAME(trunc)(x);
    return NAME(copysign)((BITS(x) & ~SIGN) == INFINITE ? 0 : x - *whole, x);
}

// Rises with x, and puts -0 just below +0.
INLINE WORD NAME(rank)(REAL x) {
    return BITS(x) & SIGN ? ~BITS(x) : BITS(x) | SIGN;
}

REAL NAME(fmin)(REAL x, REAL y) {
    return IS_NAN(x) || (!IS_NAN(y) && NAME(rank)(y) < NAME(rank)(x)) ? y : x;
}

REAL NAME(fmax)(REAL x, REAL y) {
    return IS_NAN(x) || (!IS_NAN(y) && NAME(rank)(y) > NAME(rank)(x)) ? y : x;
}

REAL NAME(fdim)(REAL x, REAL y) {
    return x <= y ? 0 : x - y;
}

REAL NAME(nextafter)(REAL x, REAL towards) {
    if (IS_NAN(x) || IS_NAN(towards))
        return QUIET(IS_NAN(x) ? x : towards);
    if (x == towards)
        return towards;
    if (!(BITS(x) & ~SIGN))
        return VALUE((BITS(towards) & SIGN) | 1);
    return VALUE((x < towards) == !(BITS(x) & SIGN) ? BITS(x) + 1 : BITS(x) - 1);
}

REAL NAME(nan)(const char *payload) {
    (void)payload;
    return QUIET(VALUE(INFINITE));
}

#undef REAL
#undef WORD
#undef FRACTION
#undef BIAS
#undef NAME
