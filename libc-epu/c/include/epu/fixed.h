// epu::fixed<BITS>: a signed 32-bit number with BITS fraction bits, for C++.
//
//     epu::fixed<16> x = 1.5;             // a constant that does not fit is an error
//     epu::fixed<30> gain = 0.25;
//     x = x * gain + 1;                   // a product or quotient has its left side's format
//     x + gain;                           // an error: write x + epu::fixed<16>(gain)
//
// Each operator is one instruction. Sums and products wrap, products round down, and quotients
// round towards zero and saturate.
#ifndef EPU_FIXED_H
#define EPU_FIXED_H
#ifdef __cplusplus

#include <epu/fx.h>

#define EPU_FIXED_ __attribute__((always_inline, nodebug)) constexpr

namespace epu {

template <class T>
concept integer = __is_integral(T);

// Not constexpr, so that reaching it is an error that gives its name.
void constant_does_not_fit_in_this_format();

template <int BITS> struct fixed {
    static_assert(BITS >= 0 && BITS <= 31, "a fixed-point number has 0 to 31 fraction bits");
    static constexpr int bits = BITS;

    int32_t raw;

    fixed() = default;
    consteval fixed(double value) : raw(0) {
        double scaled = value * double(1LL << BITS) + (value < 0 ? -0.5 : 0.5);
        if (!(scaled > -2147483649.0 && scaled < 2147483648.0))
            constant_does_not_fit_in_this_format();
        raw = int32_t(scaled);
    }
    template <integer T> EPU_FIXED_ explicit fixed(T whole) : raw(int32_t(whole) << BITS) {
    }
    // From another format. Losing fraction bits rounds down, and losing whole bits wraps.
    template <int FROM> EPU_FIXED_ explicit fixed(fixed<FROM> other) : raw(other.raw) {
        if constexpr (FROM > BITS)
            raw >>= FROM - BITS;
        else
            raw <<= BITS - FROM;
    }

    EPU_FIXED_ static fixed from_raw(int32_t raw) {
        return __builtin_bit_cast(fixed, raw);
    }
    // To nearest, saturating.
    EPU_FIXED_ static fixed from_float(float value) {
        return from_raw(fx_from_float(value, BITS));
    }
    template <int TO> EPU_FIXED_ fixed<TO> rounded_to() const {
        return fixed<TO>::from_raw(TO < BITS ? sra_round(raw, BITS - TO) : shl_sat(raw, TO - BITS));
    }
    EPU_FIXED_ explicit operator float() const {
        return __builtin_is_constant_evaluated() ? float(raw) / float(1LL << BITS)
                                                 : float_from_fx(raw, BITS);
    }

    EPU_FIXED_ int floor() const {
        return raw >> BITS;
    }
    EPU_FIXED_ int round() const {
        return rounded_to<0>().raw;
    }
    EPU_FIXED_ fixed fraction() const {
        return from_raw(raw & int32_t((1U << BITS) - 1));
    }

#define EPU_FIXED_OPERATOR_(prefix, op, type, result)                                              \
    prefix EPU_FIXED_ friend fixed operator op(fixed a, type b) {                                  \
        return from_raw(int32_t(result));                                                          \
    }                                                                                              \
    prefix EPU_FIXED_ friend fixed &operator op##=(fixed &a, type b) {                             \
        return a = a op b;                                                                         \
    }
    EPU_FIXED_OPERATOR_(, +, fixed, uint32_t(a.raw) + uint32_t(b.raw))
    EPU_FIXED_OPERATOR_(, -, fixed, uint32_t(a.raw) - uint32_t(b.raw))
    EPU_FIXED_OPERATOR_(, *, fixed, multiply(a.raw, b.raw, BITS))
    EPU_FIXED_OPERATOR_(, /, fixed, divide(a.raw, b.raw, BITS))
    EPU_FIXED_OPERATOR_(template <int OTHER>, *, fixed<OTHER>, multiply(a.raw, b.raw, OTHER))
    EPU_FIXED_OPERATOR_(template <int OTHER>, /, fixed<OTHER>, divide(a.raw, b.raw, OTHER))
    EPU_FIXED_OPERATOR_(template <integer T>, *, T, uint32_t(a.raw) * uint32_t(b))
    EPU_FIXED_OPERATOR_(template <integer T>, /, T, a.raw / int32_t(b))
    EPU_FIXED_OPERATOR_(, <<, int, a.raw << b)
    EPU_FIXED_OPERATOR_(, >>, int, a.raw >> b)
#undef EPU_FIXED_OPERATOR_

    template <integer T> EPU_FIXED_ friend fixed operator*(T a, fixed b) {
        return b * a;
    }
    EPU_FIXED_ fixed operator-() const {
        return from_raw(int32_t(-uint32_t(raw)));
    }

#define EPU_FIXED_RELATION_(op)                                                                    \
    EPU_FIXED_ friend bool operator op(fixed a, fixed b) {                                         \
        return a.raw op b.raw;                                                                     \
    }
    EPU_FIXED_RELATION_(==)
    EPU_FIXED_RELATION_(<)
    EPU_FIXED_RELATION_(<=)
    EPU_FIXED_RELATION_(>)
    EPU_FIXED_RELATION_(>=)
#undef EPU_FIXED_RELATION_

    EPU_FIXED_ friend fixed abs(fixed a) {
        return a.raw < 0 ? -a : a;
    }
    EPU_FIXED_ friend fixed min(fixed a, fixed b) {
        return from_raw(b.raw < a.raw ? b.raw : a.raw);
    }
    EPU_FIXED_ friend fixed max(fixed a, fixed b) {
        return from_raw(a.raw < b.raw ? b.raw : a.raw);
    }

  private:
    EPU_FIXED_ static int32_t multiply(int32_t a, int32_t b, int shift) {
        return __builtin_is_constant_evaluated() ? int32_t(int64_t(a) * b >> shift)
                                                 : fx_mul_bits(a, b, shift);
    }
    EPU_FIXED_ static int32_t divide(int32_t a, int32_t b, int shift) {
        if (!__builtin_is_constant_evaluated())
            return fx_div_bits(a, b, shift);
        int64_t exact = (int64_t(a) << shift) / b;
        return exact > INT32_MAX ? INT32_MAX : exact < INT32_MIN ? INT32_MIN : int32_t(exact);
    }
};

// The functions of math.inc take 16.16. exp<30>(x) and exp2<30>(x) give another format.
template <int BITS = 16> EPU_INTRINSIC fixed<BITS> exp(fixed<16> x) {
    return fixed<BITS>::from_raw(fx_exp_bits(x.raw, BITS));
}

template <int BITS = 16> EPU_INTRINSIC fixed<BITS> exp2(fixed<16> x) {
    return fixed<BITS>::from_raw(fx_exp2_bits(x.raw, BITS));
}

template <int BITS> EPU_INTRINSIC fixed<16> atan2(fixed<BITS> y, fixed<BITS> x) {
    return fixed<16>::from_raw(fx_atan2(y.raw, x.raw));
}

#define EPU_FIXED_FUNCTION_(name)                                                                  \
    EPU_INTRINSIC fixed<16> name(fixed<16> x) {                                                    \
        return fixed<16>::from_raw(fx_##name(x.raw));                                              \
    }
EPU_FIXED_FUNCTION_(log)
EPU_FIXED_FUNCTION_(recip)
EPU_FIXED_FUNCTION_(sqrt)
EPU_FIXED_FUNCTION_(rsqrt)
EPU_FIXED_FUNCTION_(sin)
EPU_FIXED_FUNCTION_(cos)
EPU_FIXED_FUNCTION_(sigmoid)
EPU_FIXED_FUNCTION_(tanh)
EPU_FIXED_FUNCTION_(erf)
EPU_FIXED_FUNCTION_(gelu)
#undef EPU_FIXED_FUNCTION_

} // namespace epu

#undef EPU_FIXED_
#endif
#endif
