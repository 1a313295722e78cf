// Fixed point, and the instructions that C has no operator for. Each is the instruction or the
// libc-epu macro of much the same name, and runs on the scalar unit if its arguments are uniform.
// Values are 16.16 unless a function takes the number of fraction bits.
#ifndef EPU_FX_H
#define EPU_FX_H

#include <epu/base.h>

// A real constant in 16.16, or with that many fraction bits, rounded to nearest.
#define FX(real) FX_BITS(real, 16)
#define FX_BITS(real, bits)                                                                        \
    ((int32_t)((real) * (double)(1LL << (bits)) + ((real) < 0 ? -0.5 : 0.5)))

#define EPU_MATH_ ".include \"math.inc\"\n"
#define EPU_INTEGER_ ".include \"integer.inc\"\n"
// The result of assembly text whose operands follow %0.
#define EPU_VALUE_(type, text, ...)                                                                \
    __extension__({                                                                                \
        type epu_value_;                                                                           \
        __asm__(text : "=r"(epu_value_) : __VA_ARGS__);                                            \
        epu_value_;                                                                                \
    })
#define EPU_UNARY_(result, name, type, text)                                                       \
    EPU_INTRINSIC result name(type a) {                                                            \
        return EPU_VALUE_(result, text " %0, %1", "r"(a));                                         \
    }
#define EPU_BINARY_(result, name, first, second, text)                                             \
    EPU_INTRINSIC result name(first a, second b) {                                                 \
        return EPU_VALUE_(result, text " %0, %1, %2", "r"(a), "r"(b));                             \
    }

// ---- Products and quotients. fx_mul rounds down and wraps; fx_div rounds to zero and saturates.

EPU_BINARY_(int32_t, fx_mul, int32_t, int32_t, "fxmul")
EPU_BINARY_(int32_t, fx_div, int32_t, int32_t, "fxdiv")
EPU_BINARY_(int32_t, mul_high, int32_t, int32_t, "mulh")
EPU_BINARY_(uint32_t, mulu_high, uint32_t, uint32_t, "mulhu")

EPU_INTRINSIC int32_t fx_mul_bits(int32_t a, int32_t b, int bits) {
    return EPU_VALUE_(int32_t, "fxmul %0, %1, %2, %3", "r"(a), "r"(b), "r"(bits));
}

EPU_INTRINSIC int32_t fx_div_bits(int32_t a, int32_t b, int bits) {
    return EPU_VALUE_(int32_t, "fxdiv %0, %1, %2, %3", "r"(a), "r"(b), "r"(bits));
}

// ---- Saturating and rounding. Shifts round to nearest, with halves up.

EPU_BINARY_(int32_t, add_sat, int32_t, int32_t, "add.sat")
EPU_BINARY_(int32_t, sub_sat, int32_t, int32_t, "sub.sat")
EPU_BINARY_(uint32_t, addu_sat, uint32_t, uint32_t, "addu.sat")
EPU_BINARY_(uint32_t, subu_sat, uint32_t, uint32_t, "subu.sat")
EPU_BINARY_(int32_t, shl_sat, int32_t, int, "shl.sat")
EPU_BINARY_(int32_t, sra_round, int32_t, int, "sra.round")
EPU_BINARY_(uint32_t, shr_round, uint32_t, int, "shr.round")
EPU_BINARY_(int32_t, sat_bits, int32_t, int, "sat")   // clamps to a signed integer of b bits
EPU_BINARY_(int32_t, satu_bits, int32_t, int, "satu") // and to an unsigned one

// ---- Bits. pack8 and pack16 put the low part of b above that of a.

EPU_BINARY_(uint32_t, pack8, uint32_t, uint32_t, "pack8")
EPU_BINARY_(uint32_t, pack16, uint32_t, uint32_t, "pack16")
EPU_BINARY_(uint32_t, add_carry, uint32_t, uint32_t, "carry")
EPU_UNARY_(int, leading_zeros, uint32_t, "clz") // 32 for 0

// ---- Conversions, one instruction each, to nearest even.

EPU_UNARY_(float, float_from_f16, uint32_t, "cvt.f32.f16")
EPU_UNARY_(uint32_t, f16_from_float, float, "cvt.f16.f32")
EPU_BINARY_(float, float_from_fx, int32_t, int, "cvt.f32.fx") // b is the number of fraction bits
EPU_BINARY_(int32_t, fx_from_float, float, int, "cvt.fx.f32") // saturates, and NaN gives 0

// ---- math.inc

EPU_UNARY_(int32_t, fx_exp, int32_t, EPU_MATH_ "fx_exp")
EPU_UNARY_(int32_t, fx_exp2, int32_t, EPU_MATH_ "fx_exp2")
EPU_UNARY_(int32_t, fx_log, int32_t, EPU_MATH_ "fx_log")
EPU_UNARY_(int32_t, fx_recip, int32_t, EPU_MATH_ "fx_recip")
EPU_UNARY_(int32_t, fx_sqrt, int32_t, EPU_MATH_ "fx_sqrt")
EPU_UNARY_(int32_t, fx_rsqrt, int32_t, EPU_MATH_ "fx_rsqrt")
EPU_UNARY_(int32_t, fx_sin, int32_t, EPU_MATH_ "fx_sin")
EPU_UNARY_(int32_t, fx_cos, int32_t, EPU_MATH_ "fx_cos")
EPU_UNARY_(int32_t, fx_sin_turns, uint32_t, EPU_MATH_ "fx_sin_turns")
EPU_UNARY_(int32_t, fx_cos_turns, uint32_t, EPU_MATH_ "fx_cos_turns")
EPU_BINARY_(int32_t, fx_atan2, int32_t, int32_t, EPU_MATH_ "fx_atan2")
EPU_UNARY_(int32_t, fx_sigmoid, int32_t, EPU_MATH_ "fx_sigmoid")
EPU_UNARY_(int32_t, fx_tanh, int32_t, EPU_MATH_ "fx_tanh")
EPU_UNARY_(int32_t, fx_erf, int32_t, EPU_MATH_ "fx_erf")
EPU_UNARY_(int32_t, fx_gelu, int32_t, EPU_MATH_ "fx_gelu")

// x is 16.16, and the result has `fraction` bits, a constant from 0 to 30.
#define fx_exp_bits(x, fraction)                                                                   \
    EPU_VALUE_(int32_t, EPU_MATH_ "fx_exp %0, %1, %2", "r"((int32_t)(x)), "n"(fraction))
#define fx_exp2_bits(x, fraction)                                                                  \
    EPU_VALUE_(int32_t, EPU_MATH_ "fx_exp2 %0, %1, %2", "r"((int32_t)(x)), "n"(fraction))

// x has `bits` fraction bits. The coefficients come highest power first, in the result's format.
EPU_INTRINSIC int32_t fx_polynomial(int32_t x, int bits, const int32_t *coefficients, int count) {
    int32_t sum = coefficients[0];
    for (int i = 1; i < count; i++)
        sum = (int32_t)((uint32_t)fx_mul_bits(sum, x, bits) + (uint32_t)coefficients[i]);
    return sum;
}

// x * multiplier / 2^(31 + shift) + zero, rounded once and clamped to `bits` signed bits.
EPU_INTRINSIC int32_t requantise(int32_t x, int32_t multiplier, int shift, int32_t zero, int bits) {
    return sat_bits(add_sat(sra_round(fx_mul_bits(x, multiplier, 31), shift), zero), bits);
}

// ---- integer.inc

EPU_BINARY_(uint32_t, align_up, uint32_t, uint32_t, EPU_INTEGER_ "align_up")
EPU_BINARY_(uint32_t, divide_up, uint32_t, uint32_t, EPU_INTEGER_ "divide_up")

// These divide x < 2^31 without the divider.
#define divide_by_constant(x, divisor)                                                             \
    EPU_VALUE_(uint32_t, EPU_INTEGER_ "divide_by_constant %0, %1, %2", "r"((uint32_t)(x)),         \
               "n"(divisor))

typedef struct epu_inverse {
    uint32_t multiplier, bits;
} epu_inverse;

EPU_INTRINSIC epu_inverse invert_divisor(uint32_t divisor) {
    epu_inverse inverse;
    __asm__(EPU_INTEGER_ "invert [%0, %1], %2"
            : "=r"(inverse.multiplier), "=r"(inverse.bits)
            : "r"(divisor));
    return inverse;
}

EPU_INTRINSIC uint32_t divide_by(uint32_t x, epu_inverse inverse) {
    return mulu_high(x << 1, inverse.multiplier) >> inverse.bits;
}

#endif
