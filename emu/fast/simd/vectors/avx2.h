// The operations that AVX2 does in a way of its own.
#ifndef EMU_FAST_SIMD_VECTORS_AVX2_H
#define EMU_FAST_SIMD_VECTORS_AVX2_H

#include "emu/fast/simd/vectors/types.h"

#include <immintrin.h>

#define HOST(name) _mm256_##name
typedef __m256i host_vector;
typedef __m128i host_half;

INLINE host_half load_half(const void *from) {
    return _mm_loadu_si128(from);
}

INLINE host_half half_of(vector whole, bool is_high) {
    return is_high ? _mm256_extracti128_si256((__m256i)whole, 1)
                   : _mm256_castsi256_si128((__m256i)whole);
}

INLINE vector joined(host_half low, host_half high) {
    return (vector)_mm256_set_m128i(high, low);
}

// Lane i gets lane numbers[i].
INLINE vector permute(vector lanes, vector numbers) {
    return (vector)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)numbers);
}

INLINE bool any_bit(vector bits) {
    return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
}

INLINE __m256i word_everywhere(const void *from) {
    return _mm256_broadcastd_epi32(_mm_loadu_si32(from));
}

// Eight plain loads beat the host's gather instruction on most processors.
INLINE vector load_words(const uint8_t *const from[WIDTH]) {
    __m256i pairs[4];
    for (size_t i = 0; i < 4; i++)
        pairs[i] = _mm256_blend_epi32(word_everywhere(from[2 * i]),
                                      word_everywhere(from[2 * i + 1]), 0xaa);
    return (vector)_mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0xcc),
                                      _mm256_blend_epi32(pairs[2], pairs[3], 0xcc), 0xf0);
}

INLINE vector load_quads(const uint8_t *first, ptrdiff_t stride) {
    return joined(load_half(first), load_half(first + stride));
}

INLINE void store_quads_at(uint8_t *const to[QUADS], vector value) {
    _mm256_storeu2_m128i((void *)to[1], (void *)to[0], (__m256i)value);
}

// Stores the low bytes of each lane side by side.
INLINE void store_elements(uint8_t *to, vector values, uint32_t size) {
    const __m256i low_halves = _mm256_set1_epi64x(0x0d0c090805040100);
    const __m256i low_bytes = _mm256_set1_epi32(0x0c080400);
    __m256i packed = _mm256_shuffle_epi8((__m256i)values, size == 2 ? low_halves : low_bytes);
    __m128i low = _mm256_castsi256_si128(packed), high = _mm256_extracti128_si256(packed, 1);
    if (size == 4)
        store(to, values);
    else if (size == 2)
        _mm_storeu_si128((void *)to, _mm_unpacklo_epi64(low, high));
    else
        _mm_storel_epi64((void *)to, _mm_unpacklo_epi32(low, high));
}

INLINE uint32_t least_lane(vector a) {
    __m128i low =
        _mm_min_epu32(_mm256_castsi256_si128((__m256i)a), _mm256_extracti128_si256((__m256i)a, 1));
    low = _mm_min_epu32(low, _mm_shuffle_epi32(low, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_min_epu32(low, _mm_shuffle_epi32(low, 0xb1)));
}

// Adjacent elements, zero-extended.
INLINE vector load_elements(const uint8_t *from, uint32_t size) {
    if (size == 1)
        return (vector)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
    return size == 2 ? (vector)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from))
                     : load(from);
}

// Adds the products of each lane's two signed halves.
INLINE vector add_half_products(vector sum, vector a, vector b) {
    return sum + (vector)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

// The negated sum of each lane's four products of signed bytes. The host multiplies unsigned bytes
// by signed ones into saturating halves, so `a` goes in as its sign bits and the rest, and the sum
// is negated because 2 x 128 x 128 would not fit.
INLINE vector negated_byte_products(vector a, vector b) {
    __m256i signs = _mm256_maddubs_epi16((__m256i)(a & 0x80808080), (__m256i)b);
    __m256i rest = _mm256_maddubs_epi16((__m256i)(a & 0x7f7f7f7f), (__m256i)b);
    return (vector)_mm256_madd_epi16(_mm256_sub_epi16(signs, rest), _mm256_set1_epi16(1));
}

// The sum of each lane's four products of a byte of at most 128 and a signed byte.
INLINE vector byte_products(vector magnitudes, vector b) {
    return (vector)_mm256_madd_epi16(_mm256_maddubs_epi16((__m256i)magnitudes, (__m256i)b),
                                     _mm256_set1_epi16(1));
}

// Each lane's lower half from `low`, and its upper half from `high`.
INLINE vector join_halves(vector low, vector high) {
    return (vector)_mm256_blend_epi16((__m256i)low, (__m256i)high, 0xaa);
}

INLINE uint32_t sum_lanes(vector a) {
    __m128i sums =
        _mm_add_epi32(_mm256_castsi256_si128((__m256i)a), _mm256_extracti128_si256((__m256i)a, 1));
    sums = _mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0xb1)));
}

INLINE void transpose(vector rows[WIDTH]) {
    __m256i pairs[WIDTH], quads[WIDTH];
    for (size_t i = 0; i < WIDTH; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
    }
    for (size_t i = 0; i < WIDTH; i += 2) {
        size_t first = i / 4 * 4 + i % 4 / 2;
        quads[i] = _mm256_unpacklo_epi64(pairs[first], pairs[first + 2]);
        quads[i + 1] = _mm256_unpackhi_epi64(pairs[first], pairs[first + 2]);
    }
    for (size_t i = 0; i < 4; i++) {
        rows[i] = (vector)_mm256_permute2x128_si256(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = (vector)_mm256_permute2x128_si256(quads[i], quads[i + 4], 0x31);
    }
}

#endif
