// The bits of floating-point numbers, and the arithmetic on them that all precisions share.
#ifndef LIBC_BITS_H
#define LIBC_BITS_H

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

#define FLOAT_SIGN 0x80000000U
#define FLOAT_INFINITY 0x7f800000U
#define DOUBLE_SIGN 0x8000000000000000U
#define DOUBLE_INFINITY 0x7ff0000000000000U

union float_view {
    float value;
    uint32_t bits;
};

union double_view {
    double value;
    uint64_t bits;
};

INLINE uint32_t float_bits(float value) {
    return (union float_view){.value = value}.bits;
}

INLINE float float_of(uint32_t bits) {
    return (union float_view){.bits = bits}.value;
}

INLINE uint64_t double_bits(double value) {
    return (union double_view){.value = value}.bits;
}

INLINE double double_of(uint64_t bits) {
    return (union double_view){.bits = bits}.value;
}

INLINE uint32_t high_product(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32);
}

INLINE int32_t signed_high_product(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a * b >> 32);
}

// 2^62 / x to within a few units, for x >= 2^31: a straight line, and three of Newton's steps.
INLINE uint32_t inverse_of(uint32_t x) {
    uint32_t inverse = (uint32_t)((48ULL << 30) / 17) - high_product(x, (32ULL << 30) / 17);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        int32_t error = (int32_t)(0U - (uint32_t)((uint64_t)x * inverse >> 30));
        inverse += (uint32_t)((int64_t)error * (int32_t)(inverse >> 1) >> 31);
    }
    return inverse;
}

#endif
