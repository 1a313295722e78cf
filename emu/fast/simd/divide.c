// Divides. Hosts have no vector division of integers, so these go through doubles, four at a time.
// A double holds any 32-bit integer, and a quotient of two of them is never rounded across another.
#include "emu/fast/simd/arithmetic.h"
#include "isa/lanes.h"

#ifdef EMU_FOR_AVX2

typedef __m256d doubles;

INLINE doubles half_of(vector lanes, int half) {
    return _mm256_cvtepi32_pd(half ? _mm256_extracti128_si256((__m256i)lanes, 1)
                                   : _mm256_castsi256_si128((__m256i)lanes));
}

// Towards zero. What does not fit gives the least integer.
INLINE vector truncated(doubles low, doubles high) {
    return (vector)_mm256_set_m128i(_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(low));
}

INLINE vector quotient(vector a, vector b) {
    return truncated(half_of(a, 0) / half_of(b, 0), half_of(a, 1) / half_of(b, 1)) |
           (vector)(b == 0);
}

// The host converts only signed integers, so the values travel less 2^31.
INLINE vector unsigned_quotient(vector a, vector b) {
    const uint32_t sign = 1u << 31;
    doubles exact[2];
    for (int half = 0; half < 2; half++)
        exact[half] = _mm256_floor_pd((half_of(a ^ sign, half) + 0x1p31) /
                                      (half_of(b ^ sign, half) + 0x1p31)) -
                      0x1p31;
    return (truncated(exact[0], exact[1]) ^ sign) | (vector)(b == 0);
}

// With the dividend scaled, the quotient may be rounded one too far from zero. The remainder then
// has the wrong sign. Just inside the limits that must be mended too, so there the lane function
// decides.
INLINE vector fixed_quotient(vector a, vector b, vector c) {
    const vector fraction = least(c, splat(32)), is_zero = (vector)(b == 0);
    const __m256 scale = (__m256)((fraction + 127) << 23);
    doubles exact[2] = {
        half_of(a, 0) * _mm256_cvtps_pd(_mm256_castps256_ps128(scale)) / half_of(b, 0),
        half_of(a, 1) * _mm256_cvtps_pd(_mm256_extractf128_ps(scale, 1)) / half_of(b, 1)};
    vector result = truncated(exact[0], exact[1]);
    vector is_large = (vector)(result == 1u << 31);
    vector remainder = (vector)_mm256_sllv_epi32((__m256i)a, (__m256i)fraction) - result * b;
    vector is_too_far = (vector)(remainder != 0) & (vector)((signed_vector)(remainder ^ a) < 0);
    result -= ((vector)((signed_vector)result >> 31) | 1) & is_too_far;
    result = blend(is_large, INT32_MAX + ((a ^ b) >> 31), result);

    vector magnitude =
        (vector)_mm256_set_m128(_mm256_cvtpd_ps(exact[1]), _mm256_cvtpd_ps(exact[0])) & INT32_MAX;
    if (any_bit(is_large & ~is_zero & (vector)(magnitude == isa_f32_bits(0x1p31f))))
        for (size_t lane = 0; lane < WIDTH; lane++)
            result[lane] = lane_fxdiv(a[lane], b[lane], c[lane]);
    return result;
}

#define DIVIDE(name, result)                                                                       \
    static void divide_##name(uint32_t *results, const uint32_t *as, const uint32_t *bs,           \
                              const uint32_t *cs) {                                                \
        (void)cs;                                                                                  \
        for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH) {                                   \
            vector a = load(as + lane), b = load(bs + lane);                                       \
            store(results + lane, result);                                                         \
        }                                                                                          \
    }
DIVIDE(div, quotient(a, b))
DIVIDE(rem, a - quotient(a, b) * b)
DIVIDE(divu, unsigned_quotient(a, b))
DIVIDE(remu, a - unsigned_quotient(a, b) * b)
DIVIDE(fxdiv, fixed_quotient(a, b, load(cs + lane)))

group_function *const VARIANT(dividers)[ISA_FUNCTIONS] = {[ISA_FUNCTION_div] = divide_div,
                                                          [ISA_FUNCTION_rem] = divide_rem,
                                                          [ISA_FUNCTION_divu] = divide_divu,
                                                          [ISA_FUNCTION_remu] = divide_remu,
                                                          [ISA_FUNCTION_fxdiv] = divide_fxdiv};

#else

group_function *const VARIANT(dividers)[ISA_FUNCTIONS] = {NULL};

#endif
