// What x86.h and avx2.h offer, for any host.
#ifndef EMU_FAST_SIMD_VECTORS_PORTABLE_H
#define EMU_FAST_SIMD_VECTORS_PORTABLE_H

#include "emu/fast/simd/vectors/types.h"

INLINE vector finished(vector value) {
    return value;
}

INLINE vector permute(vector lanes, vector numbers) {
    vector moved;
    for (size_t i = 0; i < WIDTH; i++)
        moved[i] = lanes[numbers[i]];
    return moved;
}

INLINE vector least(vector a, vector b) {
    return blend((vector)(a < b), a, b);
}

INLINE vector greatest(vector a, vector b) {
    return blend((vector)(a > b), a, b);
}

INLINE bool any_bit(vector bits) {
    return bits[0] | bits[1] | bits[2] | bits[3] | bits[4] | bits[5] | bits[6] | bits[7];
}

INLINE vector load_words(const uint8_t *const from[WIDTH]) {
    uint32_t words[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        memcpy(&words[i], from[i], sizeof words[i]);
    return load(words);
}

INLINE void transpose_quads(vector rows[4]) {
    uint32_t before[4][WIDTH];
    memcpy(before, rows, sizeof before);
    for (size_t i = 0; i < 4; i++)
        for (size_t j = 0; j < WIDTH; j++)
            rows[i][j] = before[j % 4][j / 4 * 4 + i];
}

INLINE vector load_quads(const uint8_t *first, ptrdiff_t stride) {
    uint32_t words[QUADS][4];
    for (ptrdiff_t i = 0; i < QUADS; i++)
        memcpy(words[i], first + i * stride, sizeof *words);
    return load(words);
}

INLINE void store_quads_at(uint8_t *const to[QUADS], vector value) {
    for (size_t i = 0; i < QUADS; i++)
        memcpy(to[i], (const uint8_t *)&value + 16 * i, 16);
}

INLINE void store_elements(uint8_t *to, vector values, uint32_t size) {
    for (size_t i = 0; i < WIDTH; i++)
        memcpy(to + i * size, &(uint32_t){values[i]}, size);
}

INLINE uint32_t least_lane(vector a) {
    uint32_t low = a[0];
    for (size_t i = 1; i < WIDTH; i++)
        low = a[i] < low ? a[i] : low;
    return low;
}

INLINE vector load_elements(const uint8_t *from, uint32_t size) {
    uint32_t words[WIDTH] = {0};
    for (size_t i = 0; i < WIDTH; i++)
        memcpy(&words[i], from + i * size, size);
    return load(words);
}

INLINE vector multiply_halves(vector a, vector b) {
    signed_vector low = ((signed_vector)(a << 16) >> 16) * ((signed_vector)(b << 16) >> 16);
    return (vector)low + (vector)(((signed_vector)a >> 16) * ((signed_vector)b >> 16));
}

INLINE vector add_half_products(vector sum, vector a, vector b) {
    return sum + multiply_halves(a, b);
}

INLINE vector negated_byte_products(vector a, vector b) {
    signed_vector sum = {0};
    for (uint32_t shift = 0; shift < 32; shift += 8)
        sum -= ((signed_vector)(a << shift) >> 24) * ((signed_vector)(b << shift) >> 24);
    return (vector)sum;
}

INLINE vector byte_products(vector magnitudes, vector b) {
    signed_vector sum = {0};
    for (uint32_t shift = 0; shift < 32; shift += 8)
        sum += (signed_vector)(magnitudes << shift >> 24) * ((signed_vector)(b << shift) >> 24);
    return (vector)sum;
}

INLINE vector join_halves(vector low, vector high) {
    return blend(splat(0xffff), low, high);
}

INLINE vector least_bytes(vector a, vector b) {
    return blend((vector)((unsigned_bytes)a < (unsigned_bytes)b), a, b);
}

INLINE vector sum_bytes(vector a) {
    return (a & 0xff) + (a >> 8 & 0xff) + (a >> 16 & 0xff) + (a >> 24);
}

INLINE uint32_t sum_lanes(vector a) {
    return a[0] + a[1] + a[2] + a[3] + a[4] + a[5] + a[6] + a[7];
}

INLINE vector shuffle_bytes(vector a, unsigned_bytes places) {
    unsigned_bytes shuffled;
    for (size_t i = 0; i < sizeof a; i++)
        shuffled[i] = ((unsigned_bytes)a)[i / 16 * 16 + places[i]];
    return (vector)shuffled;
}

INLINE vector load_bytes_as_halves(const uint8_t *from, bool is_signed) {
    halves wide;
    for (size_t i = 0; i < 2 * WIDTH; i++)
        wide[i] = is_signed ? (uint16_t)(int8_t)from[i] : from[i];
    return (vector)wide;
}

INLINE void transpose(vector rows[WIDTH]) {
    uint32_t before[WIDTH][WIDTH];
    memcpy(before, rows, sizeof before);
    for (size_t i = 0; i < WIDTH; i++)
        for (size_t j = 0; j < WIDTH; j++)
            rows[i][j] = before[j][i];
}

#endif
