// The operations that AVX2 and AVX-512 do alike. `HOST(name)` is the intrinsic of that width.
#ifndef EMU_FAST_SIMD_VECTORS_X86_H
#define EMU_FAST_SIMD_VECTORS_X86_H

#ifdef EMU_FOR_AVX512
#include "emu/fast/simd/vectors/avx512.h"
#else
#include "emu/fast/simd/vectors/avx2.h"
#endif

// Makes the compiler work the value out here and keep it in a register. Left alone, it loads a
// value again for each use, or reorders a long sum until the terms no longer fit in registers.
INLINE vector finished(vector value) {
    __asm__("" : "+v"(value));
    return value;
}

INLINE vector least(vector a, vector b) {
    return (vector)HOST(min_epu32)((host_vector)a, (host_vector)b);
}

INLINE vector greatest(vector a, vector b) {
    return (vector)HOST(max_epu32)((host_vector)a, (host_vector)b);
}

// Within each quad.
INLINE void transpose_quads(vector rows[4]) {
    host_vector pairs[4];
    for (size_t i = 0; i < 4; i += 2) {
        pairs[i] = HOST(unpacklo_epi32)((host_vector)rows[i], (host_vector)rows[i + 1]);
        pairs[i + 1] = HOST(unpackhi_epi32)((host_vector)rows[i], (host_vector)rows[i + 1]);
    }
    for (size_t i = 0; i < 2; i++) {
        rows[2 * i] = (vector)HOST(unpacklo_epi64)(pairs[i], pairs[i + 2]);
        rows[2 * i + 1] = (vector)HOST(unpackhi_epi64)(pairs[i], pairs[i + 2]);
    }
}

// Each lane's two signed halves, multiplied pairwise and added.
INLINE vector multiply_halves(vector a, vector b) {
    return (vector)HOST(madd_epi16)((host_vector)a, (host_vector)b);
}

INLINE vector least_bytes(vector a, vector b) {
    return (vector)HOST(min_epu8)((host_vector)a, (host_vector)b);
}

// Lanes whose sum is that of all the unsigned bytes.
INLINE vector sum_bytes(vector a) {
    return (vector)HOST(sad_epu8)((host_vector)a, (host_vector){0});
}

// Within each quad.
INLINE vector shuffle_bytes(vector a, unsigned_bytes places) {
    return (vector)HOST(shuffle_epi8)((host_vector)a, (host_vector)places);
}

INLINE vector load_bytes_as_halves(const uint8_t *from, bool is_signed) {
    host_half narrow = load_half(from);
    return (vector)(is_signed ? HOST(cvtepi8_epi16)(narrow) : HOST(cvtepu8_epi16)(narrow));
}

#endif
