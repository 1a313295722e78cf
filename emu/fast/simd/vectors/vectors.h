// Vectors of 32-bit lanes, as wide as the host that this copy of the handlers is compiled for. This
// file adds the ways to reach memory that are built on the host's own operations.
#ifndef EMU_FAST_SIMD_VECTORS_VECTORS_H
#define EMU_FAST_SIMD_VECTORS_VECTORS_H

#ifdef EMU_FOR_X86
#include "emu/fast/simd/vectors/x86.h"
#else
#include "emu/fast/simd/vectors/portable.h"
#endif

#ifndef EMU_FOR_AVX512
// Without mask registers, the other elements are written back as they were.
INLINE void store_elements_where(uint8_t *to, vector values, uint32_t size, vector on) {
    store_elements(to, blend(on, values, load_elements(to, size)), size);
}
#endif

// The word at each byte offset. The empty asm keeps the offsets in memory, from where they are
// cheapest to fetch.
INLINE vector gather_words_at(const void *base, const uint32_t *at) {
    __asm__("" : "+r"(at) : "m"(*(const uint32_t(*)[WIDTH])at));
    const uint8_t *from[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        from[i] = (const uint8_t *)base + at[i];
    return load_words(from);
}

// Puts the lanes in memory, and keeps the compiler from taking them out of the vector one by one.
INLINE const uint32_t *spilled(uint32_t lanes[WIDTH], vector values) {
    store(lanes, values);
    __asm__("" : "+m"(*(uint32_t(*)[WIDTH])lanes));
    return lanes;
}

INLINE vector gather_words(const void *base, vector offsets) {
    uint32_t at[WIDTH];
    return gather_words_at(base, spilled(at, offsets));
}

INLINE vector load_spaced_words(const uint8_t *first, ptrdiff_t stride) {
    const uint8_t *from[WIDTH];
    for (ptrdiff_t i = 0; i < WIDTH; i++)
        from[i] = first + i * stride;
    return load_words(from);
}

INLINE void copy_element(void *to, const void *from, uint32_t size) {
    WITH_CONSTANT_SIZE(size, memcpy, to, from);
}

// Stores the low bytes of a vector's values, each at its offset, in order. A load that follows a
// store to a computed address may have to wait for it, so all are read first, two to a register.
INLINE void scatter_elements_at(void *base, const uint32_t *offsets, const uint32_t *values,
                                uint32_t size) {
    uint64_t at[WIDTH / 2], lanes[WIDTH / 2];
    for (size_t i = 0; i < WIDTH / 2; i++) {
        memcpy(&at[i], offsets + 2 * i, sizeof *at);
        memcpy(&lanes[i], values + 2 * i, sizeof *lanes);
        __asm__("" : "+r"(at[i]), "+r"(lanes[i]));
    }
    for (size_t i = 0; i < WIDTH; i++)
        copy_element((uint8_t *)base + (uint32_t)(at[i / 2] >> i % 2 * 32),
                     &(uint32_t){(uint32_t)(lanes[i / 2] >> i % 2 * 32)}, size);
}

INLINE void scatter_elements(void *base, vector offsets, vector values, uint32_t size) {
    uint32_t room[2][WIDTH];
    scatter_elements_at(base, spilled(room[0], offsets), spilled(room[1], values), size);
}

// Lane i of the four vectors gets the four words at first + i x stride.
INLINE void load_transposed(vector words[4], const uint8_t *first, ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < 4; i++)
        words[i] = load_quads(first + i * stride, 4 * stride);
    transpose_quads(words);
}

// The other way, to each lane's offset.
INLINE void store_transposed(uint8_t *base, vector offsets, vector words[4]) {
    uint32_t room[WIDTH];
    const uint32_t *at = spilled(room, offsets);
    transpose_quads(words);
    for (size_t i = 0; i < 4; i++) {
        uint8_t *to[QUADS];
        for (size_t quad = 0; quad < QUADS; quad++)
            to[quad] = base + at[i + 4 * quad];
        store_quads_at(to, words[i]);
    }
}

#endif
