// The bits of floating-point numbers.
#ifndef LIBC_BITS_H
#define LIBC_BITS_H

#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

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

#endif
