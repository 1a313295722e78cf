// The width of a vector, and the operations that C's vectors can say at any width.
#ifndef EMU_FAST_SIMD_VECTORS_TYPES_H
#define EMU_FAST_SIMD_VECTORS_TYPES_H

#include "emu/machine/core.h"

#include <string.h>

// clang-format off
#if defined EMU_FOR_AVX512
#define VECTOR_BYTES 64
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define IN_EACH_QUAD(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#else
#define VECTOR_BYTES 32
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7})
#define IN_EACH_QUAD(...) __VA_ARGS__, __VA_ARGS__
#endif
// clang-format on

// A quad is four lanes. The host shuffles bytes and words most cheaply within one.
enum { WIDTH = VECTOR_BYTES / 4, QUADS = WIDTH / 4, GROUP_VECTORS = EMU_GROUP / WIDTH };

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

typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t signed_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t signed_halves __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t unsigned_bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t signed_bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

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

#endif
