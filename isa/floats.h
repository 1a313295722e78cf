// FP16 and FP32 as bits. The host's IEEE arithmetic does the rounding, so callers run in the
// default floating-point environment. NaNs are made canonical, because hosts differ in their
// payloads.
#ifndef ISA_FLOATS_H
#define ISA_FLOATS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { ISA_F32_NAN = 0x7fc00000, ISA_F16_NAN = 0x7e00, ISA_F16_INFINITY = 0x7c00 };

static inline float isa_f32_value(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t isa_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? ISA_F32_NAN : bits;
}

// For the exponents of normal numbers. Unlike ldexp, it needs no call.
static inline float isa_power_of_two(int32_t exponent) {
    return isa_f32_value((uint32_t)(exponent + 127) << 23);
}

static inline float isa_f16_value(uint16_t bits) {
    uint32_t magnitude = bits & 0x7fffu;
    float value;
    if (magnitude >= ISA_F16_INFINITY)
        value = magnitude == ISA_F16_INFINITY ? INFINITY : NAN;
    else if (magnitude < 0x400)
        value = (float)magnitude * 0x1p-24f;
    else
        value = isa_f32_value((magnitude << 13) + ((127 - 15) << 23));
    return bits & 0x8000 ? -value : value;
}

static inline uint16_t isa_f16_bits(double value) {
    if (isnan(value))
        return ISA_F16_NAN;
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (magnitude >= 65520) // rounds past the greatest finite value
        return (uint16_t)(sign | ISA_F16_INFINITY);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    // The leading bit, and a carry out of rounding, each add one to the exponent's field.
    unsigned significand = (unsigned)rint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

#endif
