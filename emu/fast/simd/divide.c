// Divides. Hosts have no vector division of integers, so these go through doubles. A
// double holds any 32-bit integer, and a quotient of two of them is never rounded across another.
#include "emu/fast/simd/arithmetic.h"
#include "isa/lanes.h"

#ifdef EMU_FOR_X86

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef float half_floats __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE doubles widened(vector lanes, bool is_high) {
    return HOST(cvtepi32_pd)(half_of(lanes, is_high));
}

// Towards zero. What does not fit gives the least integer.
INLINE vector truncated(doubles low, doubles high) {
    return joined(HOST(cvttpd_epi32)(low), HOST(cvttpd_epi32)(high));
}

INLINE vector quotient(vector a, vector b) {
    return truncated(widened(a, 0) / widened(b, 0), widened(a, 1) / widened(b, 1)) |
           (vector)(b == 0);
}

// The host converts only signed integers, so the values travel less 2^31.
INLINE vector unsigned_quotient(vector a, vector b) {
    const uint32_t sign = 1u << 31;
    doubles exact[2];
    for (int half = 0; half < 2; half++)
        exact[half] = HOST(floor_pd)((widened(a ^ sign, half) + 0x1p31) /
                                     (widened(b ^ sign, half) + 0x1p31)) -
                      0x1p31;
    return (truncated(exact[0], exact[1]) ^ sign) | (vector)(b == 0);
}

// With the dividend scaled, the quotient may be rounded one too far from zero. The remainder then
// has the wrong sign. Just inside the limits that must be mended too, so there the lane function
// decides.
INLINE vector fixed_quotient(vector a, vector b, vector c) {
    const vector fraction = least(c, splat(32)), is_zero = (vector)(b == 0);
    const vector scale = (fraction + 127) << 23;
    doubles exact[2];
    for (int half = 0; half < 2; half++)
        exact[half] =
            widened(a, half) * HOST(cvtps_pd)((half_floats)half_of(scale, half)) / widened(b, half);
    vector result = truncated(exact[0], exact[1]);
    vector is_large = (vector)(result == 1u << 31);
    vector remainder = (vector)HOST(sllv_epi32)((host_vector)a, (host_vector)fraction) - result * b;
    vector is_too_far = (vector)(remainder != 0) & (vector)((signed_vector)(remainder ^ a) < 0);
    result -= ((vector)((signed_vector)result >> 31) | 1) & is_too_far;
    result = blend(is_large, INT32_MAX + ((a ^ b) >> 31), result);

    vector magnitude =
        joined((host_half)HOST(cvtpd_ps)(exact[0]), (host_half)HOST(cvtpd_ps)(exact[1])) &
        INT32_MAX;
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
