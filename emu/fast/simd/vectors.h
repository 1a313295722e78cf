// Eight lanes at a time. Only the few operations that C's vectors cannot say have two versions.
#ifndef EMU_FAST_SIMD_VECTORS_H
#define EMU_FAST_SIMD_VECTORS_H

#include "emu/machine/core.h"

#include <string.h>
#ifdef EMU_FOR_AVX2
#include <immintrin.h>
#endif

// With a sanitizer's checks in every copy, the inlined and unrolled handlers take minutes to
// compile.
#ifdef EMU_SANITIZED
#define INLINE static inline
#define UNROLL(times)
#else
#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times) // NOLINT(bugprone-macro-parentheses)
#endif

enum { WIDTH = 8, GROUP_VECTORS = EMU_GROUP / WIDTH };

typedef uint32_t vector __attribute__((vector_size(32)));
typedef int32_t signed_vector __attribute__((vector_size(32)));
typedef uint16_t halves __attribute__((vector_size(32)));
typedef int16_t signed_halves __attribute__((vector_size(32)));
typedef uint8_t unsigned_bytes __attribute__((vector_size(32)));
typedef int8_t signed_bytes __attribute__((vector_size(32)));
typedef float floats __attribute__((vector_size(32)));

// The host shuffles bytes within each half of a vector.
#define IN_BOTH_HALVES(...) __VA_ARGS__, __VA_ARGS__

// Loops over a group whose arrays are the same or do not overlap, for the compiler to vectorise.
#ifdef __clang__
#define FOR_GROUP(lane) for (size_t lane = 0; (lane) < EMU_GROUP; (lane)++)
#else
#define FOR_GROUP(lane) _Pragma("GCC ivdep") for (size_t lane = 0; (lane) < EMU_GROUP; (lane)++)
#endif

// Calls function(..., size) with a constant for the size, so that each gets a loop of its own.
#define WITH_CONSTANT_SIZE(size, function, ...)                                                    \
    ((size) == 4   ? function(__VA_ARGS__, 4)                                                      \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                      \
                   : function(__VA_ARGS__, 1))

INLINE vector splat(uint32_t value) {
    return (vector){0} + value;
}

INLINE vector load(const void *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(void *to, vector value) {
    memcpy(to, &value, sizeof value);
}

// The bits of `chosen` where `mask` has them set.
INLINE vector blend(vector mask, vector chosen, vector otherwise) {
    return (chosen & mask) | (otherwise & ~mask);
}

#ifdef EMU_FOR_AVX2

// Makes the compiler work the value out here and keep it in a register. Left alone, it loads a
// value again for each use, or reorders a long sum until the terms no longer fit in registers.
INLINE vector finished(vector value) {
    __asm__("" : "+x"(value));
    return value;
}

INLINE vector least(vector a, vector b) {
    return (vector)_mm256_min_epu32((__m256i)a, (__m256i)b);
}

INLINE vector greatest(vector a, vector b) {
    return (vector)_mm256_max_epu32((__m256i)a, (__m256i)b);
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

// Within each half of the vectors.
INLINE void transpose_quads(vector rows[4]) {
    __m256i pairs[4];
    for (size_t i = 0; i < 4; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi32((__m256i)rows[i], (__m256i)rows[i + 1]);
    }
    for (size_t i = 0; i < 2; i++) {
        rows[2 * i] = (vector)_mm256_unpacklo_epi64(pairs[i], pairs[i + 2]);
        rows[2 * i + 1] = (vector)_mm256_unpackhi_epi64(pairs[i], pairs[i + 2]);
    }
}

INLINE vector load_halves(const void *low, const void *high) {
    return (vector)_mm256_loadu2_m128i(high, low);
}

INLINE void store_halves(void *low, void *high, vector value) {
    _mm256_storeu2_m128i(high, low, (__m256i)value);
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

// Eight adjacent elements, zero-extended.
INLINE vector load_elements(const uint8_t *from, uint32_t size) {
    if (size == 1)
        return (vector)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
    return size == 2 ? (vector)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from))
                     : load(from);
}

// Each lane's two signed halves, multiplied pairwise and added.
INLINE vector multiply_halves(vector a, vector b) {
    return (vector)_mm256_madd_epi16((__m256i)a, (__m256i)b);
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
    return multiply_halves((vector)_mm256_maddubs_epi16((__m256i)magnitudes, (__m256i)b),
                           splat(0x00010001));
}

// Each lane's lower half from `low`, and its upper half from `high`.
INLINE vector join_halves(vector low, vector high) {
    return (vector)_mm256_blend_epi16((__m256i)low, (__m256i)high, 0xaa);
}

INLINE vector least_bytes(vector a, vector b) {
    return (vector)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

// Lanes whose sum is that of all the unsigned bytes.
INLINE vector sum_bytes(vector a) {
    return (vector)_mm256_sad_epu8((__m256i)a, _mm256_setzero_si256());
}

INLINE uint32_t sum_lanes(vector a) {
    __m128i sums =
        _mm_add_epi32(_mm256_castsi256_si128((__m256i)a), _mm256_extracti128_si256((__m256i)a, 1));
    sums = _mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0xb1)));
}

INLINE vector shuffle_bytes(vector a, unsigned_bytes places) {
    return (vector)_mm256_shuffle_epi8((__m256i)a, (__m256i)places);
}

INLINE vector load_bytes_as_halves(const uint8_t *from, bool is_signed) {
    __m128i narrow = _mm_loadu_si128((const void *)from);
    return (vector)(is_signed ? _mm256_cvtepi8_epi16(narrow) : _mm256_cvtepu8_epi16(narrow));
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

#else

INLINE vector finished(vector value) {
    return value;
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

INLINE vector load_halves(const void *low, const void *high) {
    uint32_t words[WIDTH];
    memcpy(words, low, sizeof words / 2);
    memcpy(words + WIDTH / 2, high, sizeof words / 2);
    return load(words);
}

INLINE void store_halves(void *low, void *high, vector value) {
    memcpy(low, &value, sizeof value / 2);
    memcpy(high, (const uint8_t *)&value + sizeof value / 2, sizeof value / 2);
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

// Stores the low bytes of eight values, each at its offset, in order. A load that follows a store
// to a computed address may have to wait for it, so all are read first, two to a register.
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
        words[i] = load_halves(first + i * stride, first + (i + 4) * stride);
    transpose_quads(words);
}

// The other way, to each lane's offset.
INLINE void store_transposed(uint8_t *base, vector offsets, vector words[4]) {
    uint32_t room[WIDTH];
    const uint32_t *at = spilled(room, offsets);
    transpose_quads(words);
    for (size_t i = 0; i < 4; i++)
        store_halves(base + at[i], base + at[i + 4], words[i]);
}

// An instruction's guard. An unguarded one reads the row that is always true.
struct guard {
    const uint32_t *lanes;
    uint32_t negation;
    bool is_set;
};

INLINE struct guard guard_of(const struct emu_core *core, const struct emu_op *op) {
    unsigned code = op->instruction.guard;
    return (struct guard){core->lanes + op->guard_lanes, emu_negation(code), code != ISA_ALWAYS};
}

INLINE vector on_mask(struct guard guard, size_t pe) {
    return load(guard.lanes + pe) ^ guard.negation;
}

INLINE bool is_on(struct guard guard, size_t pe) {
    return guard.lanes[pe] ^ guard.negation;
}

INLINE bool is_group_on(struct guard guard, size_t group) {
    vector any_on = {0};
    for (size_t i = 0; i < GROUP_VECTORS; i++)
        any_on |= on_mask(guard, group + i * WIDTH);
    return any_bit(any_on);
}

INLINE uint32_t count_on(const struct emu_core *core, struct guard guard) {
    if (!guard.is_set)
        return core->pes;
    vector counts = {0};
    for (size_t pe = 0; pe < core->pes; pe += EMU_FEWEST_PES)
        counts -= on_mask(guard, pe) + on_mask(guard, pe + WIDTH);
    return sum_lanes(counts);
}

INLINE void store_where_on(uint32_t *to, vector value, struct guard guard, size_t pe) {
    store(to, guard.is_set ? blend(on_mask(guard, pe), value, load(to)) : value);
}

// A register or constant, read eight lanes at a time without asking which it is.
struct source {
    const uint32_t *lanes;
    uint32_t pe_mask; // 0 if every PE has the same value
};

// `shared` is room for a value that all PEs share.
INLINE struct source source_of(const struct emu_core *core, struct isa_value value,
                               uint32_t shared[WIDTH]) {
    if (isa_is_per_pe(value.reg))
        return (struct source){emu_lanes(core, value.reg), UINT32_MAX};
    store(shared, splat(isa_scalar(core->state.scalars, value)));
    return (struct source){shared, 0};
}

INLINE vector read_source(struct source source, size_t pe) {
    return load(source.lanes + (pe & source.pe_mask));
}

// The element that starts `shift` bits up each word, extended to 32 bits.
INLINE vector extract(vector words, enum isa_element element, uint32_t shift) {
    uint32_t spare = 32 - isa_element_bits(element);
    vector top = words << (spare - shift);
    return element == ISA_U8 || element == ISA_U16 || element == ISA_F16
               ? top >> spare
               : (vector)((signed_vector)top >> (int32_t)spare);
}

// Stores the low `size` bytes, which lie in one word, in the LRM words at `row` of the PEs that are
// on.
INLINE void deposit(uint32_t *row, uint32_t address, uint32_t size, vector value,
                    struct guard guard, size_t pe) {
    if (size == 4) {
        store_where_on(row, value, guard, pe);
        return;
    }
    uint32_t shift = address % 4 * 8, field = ((1u << 8 * size) - 1) << shift;
    store(row, blend(on_mask(guard, pe) & field, value << shift, load(row)));
}

INLINE enum isa_element element_of(const struct emu_op *op) {
    return isa_suffix_of(&op->instruction)->first;
}

INLINE uint32_t scalar_operand(const struct emu_core *core, const struct emu_op *op,
                               unsigned operand) {
    return isa_operand_scalar(&op->instruction, operand, core->state.scalars);
}

INLINE uint32_t *operand_lanes(const struct emu_core *core, const struct emu_op *op,
                               unsigned operand) {
    return core->lanes + op->operand_lanes[operand];
}

INLINE bool fits_lrm(const struct emu_core *core, uint32_t address, uint64_t bytes, uint32_t size) {
    return address + bytes <= core->lrm_bytes && (address & (size - 1)) == 0;
}

// Whether these bytes lie in OCM, clear of unfinished DMA.
INLINE bool is_free_ocm(const struct emu_core *core, uint64_t start, uint64_t end, bool writes) {
    uint64_t where;
    return end <= core->ocm_bytes &&
           (!emu_is_guarded(core, start, end, writes) ||
            !emu_dma_conflict(core, (struct emu_span){start, end}, writes, &where));
}

#endif
