// The operations that AVX-512 does in a way of its own. avx2.h describes those that it has too.
#ifndef EMU_FAST_SIMD_VECTORS_AVX512_H
#define EMU_FAST_SIMD_VECTORS_AVX512_H

#include "emu/fast/simd/vectors/types.h"

#include <immintrin.h>

#define HOST(name) _mm512_##name
typedef __m512i host_vector;
typedef __m256i host_half;

INLINE host_half load_half(const void *from) {
    return _mm256_loadu_si256(from);
}

INLINE host_half half_of(vector whole, bool is_high) {
    return is_high ? _mm512_extracti64x4_epi64((__m512i)whole, 1)
                   : _mm512_castsi512_si256((__m512i)whole);
}

INLINE vector joined(host_half low, host_half high) {
    return (vector)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

// A bit for each lane that is not zero.
INLINE __mmask16 mask_of(vector lanes) {
    return _mm512_test_epi32_mask((__m512i)lanes, (__m512i)lanes);
}

INLINE bool any_bit(vector bits) {
    return mask_of(bits);
}

INLINE vector permute(vector lanes, vector numbers) {
    return (vector)_mm512_permutexvar_epi32((__m512i)numbers, (__m512i)lanes);
}

// The lanes of `a`, then those of `b`, are numbered in a row.
INLINE vector pick_lanes(vector a, vector b, vector numbers) {
    return (vector)_mm512_permutex2var_epi32((__m512i)a, (__m512i)numbers, (__m512i)b);
}

INLINE vector load_words(const uint8_t *const from[WIDTH]) {
    __m512i quads[QUADS];
    for (size_t quad = 0; quad < QUADS; quad++) {
        quads[quad] = _mm512_broadcastd_epi32(_mm_loadu_si32(from[4 * quad]));
        for (size_t i = 1; i < 4; i++)
            quads[quad] = _mm512_mask_broadcastd_epi32(quads[quad], (__mmask16)(0x1111 << i),
                                                       _mm_loadu_si32(from[4 * quad + i]));
    }
    return (vector)_mm512_mask_blend_epi32(0xff00,
                                           _mm512_mask_blend_epi32(0xf0f0, quads[0], quads[1]),
                                           _mm512_mask_blend_epi32(0xf0f0, quads[2], quads[3]));
}

INLINE vector load_quads(const uint8_t *first, ptrdiff_t stride) {
    __m512i quads = _mm512_castsi128_si512(_mm_loadu_si128((const void *)first));
    quads = _mm512_inserti32x4(quads, _mm_loadu_si128((const void *)(first + stride)), 1);
    quads = _mm512_inserti32x4(quads, _mm_loadu_si128((const void *)(first + 2 * stride)), 2);
    return (vector)_mm512_inserti32x4(quads, _mm_loadu_si128((const void *)(first + 3 * stride)),
                                      3);
}

INLINE void store_quads_at(uint8_t *const to[QUADS], vector value) {
    _mm_storeu_si128((void *)to[0], _mm512_castsi512_si128((__m512i)value));
    _mm_storeu_si128((void *)to[1], _mm512_extracti32x4_epi32((__m512i)value, 1));
    _mm_storeu_si128((void *)to[2], _mm512_extracti32x4_epi32((__m512i)value, 2));
    _mm_storeu_si128((void *)to[3], _mm512_extracti32x4_epi32((__m512i)value, 3));
}

INLINE void store_elements(uint8_t *to, vector values, uint32_t size) {
    if (size == 4)
        store(to, values);
    else if (size == 2)
        _mm256_storeu_si256((void *)to, _mm512_cvtepi32_epi16((__m512i)values));
    else
        _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)values));
}

// The same, for the lanes in which `on` is not zero.
INLINE void store_elements_where(uint8_t *to, vector values, uint32_t size, vector on) {
    if (size == 4)
        _mm512_mask_storeu_epi32(to, mask_of(on), (__m512i)values);
    else if (size == 2)
        _mm256_mask_storeu_epi16(to, mask_of(on), _mm512_cvtepi32_epi16((__m512i)values));
    else
        _mm_mask_storeu_epi8(to, mask_of(on), _mm512_cvtepi32_epi8((__m512i)values));
}

INLINE uint32_t least_lane(vector a) {
    return _mm512_reduce_min_epu32((__m512i)a);
}

INLINE vector load_elements(const uint8_t *from, uint32_t size) {
    if (size == 1)
        return (vector)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
    return size == 2 ? (vector)_mm512_cvtepu16_epi32(load_half(from)) : load(from);
}

INLINE vector add_half_products(vector sum, vector a, vector b) {
    return (vector)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

// Adds each lane's four products of bytes. The sum wraps round, as the device's does.
INLINE vector add_byte_products(vector sum, vector unsigned_side, vector signed_side) {
    return (vector)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)unsigned_side, (__m512i)signed_side);
}

INLINE vector join_halves(vector low, vector high) {
    return (vector)_mm512_mask_blend_epi16(0xaaaaaaaa, (__m512i)low, (__m512i)high);
}

// The host's own reduction adds signed numbers, which must not overflow.
INLINE uint32_t sum_lanes(vector a) {
    __m256i halved = _mm256_add_epi32(half_of(a, false), half_of(a, true));
    __m128i sums =
        _mm_add_epi32(_mm256_castsi256_si128(halved), _mm256_extracti128_si256(halved, 1));
    sums = _mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0xb1)));
}

// Each round moves one bit of an element's lane number into its row number.
INLINE void transpose(vector rows[WIDTH]) {
    UNROLL(4) for (size_t round = 1; round < WIDTH; round *= 2) {
        vector before[WIDTH];
        UNROLL(16) for (size_t i = 0; i < WIDTH; i++) before[i] = rows[i];
        UNROLL(8) for (size_t i = 0; i < WIDTH / 2; i++) {
            rows[i] = pick_lanes(before[2 * i], before[2 * i + 1], 2 * LANE_NUMBERS);
            rows[i + WIDTH / 2] =
                pick_lanes(before[2 * i], before[2 * i + 1], 2 * LANE_NUMBERS + 1);
        }
    }
}

#endif
