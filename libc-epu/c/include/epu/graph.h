// What the C that `epu compile` writes is made of. It is not meant for other programs.
#ifndef EPU_GRAPH_H
#define EPU_GRAPH_H

#include <epu/base.h>
#include <epu/dma.h>
#include <epu/operator.h>
#include <epu/pe.h>
#include <math.h>

#define GRAPH_STEP static __attribute__((noinline)) void

#define FIRST_CORE_ONLY                                                                            \
    if (core_index() != 0)                                                                         \
    return

// Gives each core a run of the numbers from 0 to n - 1. Neighbouring tiles often share a window.
#define core_for(i, n)                                                                             \
    for (int i##_share = ((n) + core_count() - 1) / core_count(), i = core_index() * i##_share,    \
             i##_end = LESSER(i + i##_share, n);                                                   \
         i < i##_end; i++)

// Run a block once with `name` set; the second only in the PEs where that is below `count`.
#define WITH(name, value) for (int name = (value), name##_once = 1; name##_once; name##_once = 0)
#define WITH_ELEMENT(name, value, count) WITH(name, value) if (name < (count))

// Steps between these two keep data in LRM, from graph_lrm on. It is taken from the stack.
EPU_BUFFER int graph_lrm;

int epu_graph_move_stack(int bytes) EPU_ASSEMBLY(epu_graph_move_stack, "s:s");

EPU_INTRINSIC void graph_hold_lrm(int bytes) {
    int top = epu_graph_move_stack(bytes + 256);
    graph_lrm = (top + 255) & ~255;
    epu_assert(top + bytes + 256 <= lrm_size(), "the graph was compiled for more LRM");
}

EPU_INTRINSIC void graph_free_lrm(int bytes) {
    epu_graph_move_stack(-bytes - 256);
}

// Where a tensor is: at an offset in a buffer of DDR, or at an address in OCM.
struct epu_place {
    int buffer, at;
};

enum { EPU_PLACE_OCM = -1, EPU_PLACE_NONE = -2 }; // in place of a buffer
#define IN_DDR(buffer, offset) ((struct epu_place){buffer, offset})
#define IN_OCM(address) ((struct epu_place){EPU_PLACE_OCM, (int)(address)})
#define NOWHERE ((struct epu_place){EPU_PLACE_NONE, 0})

// ---- Integers

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define index_quotient(a, b) ((int)((unsigned)(a) / (unsigned)(b)))
#define index_remainder(a, b) ((int)((unsigned)(a) % (unsigned)(b)))
#define wrapping_add(a, b) ((int)((unsigned)(a) + (unsigned)(b)))
#define wrapping_subtract(a, b) ((int)((unsigned)(a) - (unsigned)(b)))
#define wrapping_multiply(a, b) ((int)((unsigned)(a) * (unsigned)(b)))
#define wrapping_negate(a) wrapping_subtract(0, a)
#define int_abs(a) ((a) < 0 ? wrapping_negate(a) : (a))
#define shift_left(a, b) ((unsigned)(b) < 32 ? (int)((unsigned)(a) << (b)) : 0)
#define shift_right(a, b) ((unsigned)(b) < 32 ? (a) >> (b) : (a) >> 31 >> 1)

// int64 is computed in 32 bits, so these trap where that would give another result.
EPU_INTRINSIC int checked(int64_t value) {
    epu_assert(value == (int32_t)value,
               "an int64 value does not fit the 32 bits in which it is computed");
    return (int32_t)value;
}

#define checked_add(a, b) checked((int64_t)(a) + (b))
#define checked_subtract(a, b) checked((int64_t)(a) - (b))
#define checked_multiply(a, b) checked((int64_t)(a) * (b))
#define checked_negate(a) checked_subtract(0, a)
#define checked_abs(a) checked((a) < 0 ? -(int64_t)(a) : (a))
#define checked_divide(a, b) checked((b) == -1 ? -(int64_t)(a) : (a) / (b))
#define checked_shift_left(a, b) checked((int64_t)(a) * ((int64_t)1 << LESSER((unsigned)(b), 32u)))
#define checked_signed(a) checked((int64_t)(a))

// A negative exponent gives 0, unless the base is 1 or -1.
EPU_INTRINSIC int integer_power(int base, int exponent, bool is_checked) {
    int result = exponent >= 0 || base == 1 || base == -1;
    for (unsigned left = result ? (unsigned)exponent : 0; left; left >>= 1) {
        int factor = left & 1 ? base : 1, square = left > 1 ? base : 1;
        result = is_checked ? checked_multiply(result, factor) : wrapping_multiply(result, factor);
        base = is_checked ? checked_multiply(square, square) : wrapping_multiply(square, square);
    }
    return result;
}

#define int_power(a, b) integer_power(a, b, false)
#define checked_power(a, b) integer_power(a, b, true)

// ---- Floats

EPU_INTRINSIC int float_bits(float x) {
    union {
        float real;
        int bits;
    } number = {.real = x};
    return number.bits;
}

EPU_INTRINSIC float float_from_bits(int bits) {
    union {
        int bits;
        float real;
    } number = {.bits = bits};
    return number.real;
}

EPU_INTRINSIC int nearest_int(float x) {
    int nearest;
    __asm__("cvt.fx.f32 %0, %1, 0" : "=r"(nearest) : "r"(x));
    return nearest;
}

EPU_INTRINSIC float half_to_float(int half) {
    float x;
    __asm__("cvt.f32.f16 %0, %1" : "=r"(x) : "r"(half));
    return x;
}

EPU_INTRINSIC int float_to_half(float x) {
    int half;
    __asm__("cvt.f16.f32 %0, %1" : "=r"(half) : "r"(x));
    return half;
}

#define round_to_half(x) half_to_float(float_to_half(x))
#define truncate_to_int(x) nearest_int(truncf(x))
#define truncate_to_unsigned(x) ((unsigned)(x))

EPU_INTRINSIC int checked_truncate(float x) {
    epu_assert(!(fabsf(x) > 0x1p31f) & (x != 0x1p31f),
               "a float does not fit the 32 bits in which int64 is computed");
    return truncate_to_int(x);
}

// A float's bits as an integer that sorts as the float does, and back again.
EPU_INTRINSIC int float_order(int bits) {
    return bits ^ (int)((unsigned)(bits >> 31) >> 1);
}

// Unlike fmaxf and fminf, these pass a NaN on. Each makes it the extreme that wins.
EPU_INTRINSIC float float_max(float a, float b) {
    int x = float_bits(a), y = float_bits(b);
    x = (x & INT32_MAX) > 0x7f800000 ? INT32_MAX : float_order(x);
    y = (y & INT32_MAX) > 0x7f800000 ? INT32_MAX : float_order(y);
    return float_from_bits(float_order(GREATER(x, y)));
}

EPU_INTRINSIC float float_min(float a, float b) {
    return -float_max(-a, -b);
}

// float_max where one is 0, and where neither is negative.
EPU_INTRINSIC float relu(float x) {
    return float_bits(x) <= float_bits(-INFINITY) ? 0.0f : x;
}

EPU_INTRINSIC float greater_magnitude(float a, float b) {
    return float_from_bits(GREATER(float_bits(a) & INT32_MAX, float_bits(b) & INT32_MAX));
}

// ---- The MAC units

// The two ends of a rounded product work on mantissas and exponents, in a third of the instructions
// of FP32. They take subnormal numbers for 0.

EPU_INTRINSIC int exponent_field(float x) {
    return float_bits(x) >> 23 & 0xff;
}

// With its leading 1 in the top bit.
EPU_INTRINSIC unsigned mantissa_of(float x) {
    return (unsigned)float_bits(x) << 8 | 0x80000000;
}

EPU_INTRINSIC unsigned high_product(unsigned a, unsigned b) {
    return (unsigned)((uint64_t)a * b >> 32);
}

// The integer nearest to |x| times `inverse`, which must be below 2^16. If x is not finite then
// neither is its scale, so dequantise gives a NaN whatever this does.
EPU_INTRINSIC int quantise_magnitude(float x, float inverse) {
    int rounded, shift = 284 - exponent_field(inverse) - exponent_field(x);
    __asm__("shr.round %0, %1, %2"
            : "=r"(rounded)
            : "r"(high_product(mantissa_of(x), mantissa_of(inverse))), "r"(shift));
    return exponent_field(x) ? rounded : 0;
}

EPU_INTRINSIC int quantise(float x, float inverse) {
    int sign = float_bits(x) >> 31;
    return (quantise_magnitude(x, inverse) ^ sign) - sign;
}

// sum x left x right. It is a NaN if a scale is not finite, or their product is beyond 2^94.
EPU_INTRINSIC float dequantise(int sum, float left, float right) {
    int first = exponent_field(left), second = exponent_field(right),
        exponent = first + second - 254;
    int scale = (int)high_product(mantissa_of(left) >> 1, mantissa_of(right)); // 29 fraction bits
    int spare, product;
    __asm__("abs %0, %1\n clz %0, %0\n subu.sat %0, %0, 1" : "=r"(spare) : "r"(sum));
    __asm__("shl %0, %1, %2\n mulh %0, %0, %3" : "=r"(product) : "r"(sum), "r"(spare), "r"(scale));
    __asm__("cvt.f32.fx %0, %1, %2" : "=r"(product) : "r"(product), "r"(spare));
    unsigned bits = (unsigned)product + ((unsigned)(exponent + 3) << 23);
    bits ^= (unsigned)(float_bits(left) ^ float_bits(right)) & 0x80000000;
    bool is_zero = (sum == 0) | (LESSER(LESSER(first, second), exponent + 125) <= 0);
    bool is_nan = GREATER(GREATER(first, second), exponent + 161) >= 255;
    return float_from_bits(is_nan ? 0x7fc00000 : is_zero ? 0 : (int)bits);
}

// Each PE takes one of `columns` runs from `held`, and multiplies it by every run of `broadcast`:
//
//     sums[line x sum_line_step + row x sum_row_step + column] = the sum, over tap and k, of
//         held[column x column_step + tap x run + k] x
//         broadcast[line x line_step + row x row_step + tap x tap_step + k]
//
// Steps count elements, every count is at least 1, and all of it is in OCM.
struct epu_dots {
    const void *held, *broadcast;
    void *sums;
    int columns, column_step, run, taps, tap_step;
    int rows, row_step, sum_row_step, lines, line_step, sum_line_step;
    int resumes; // if not 0, the sums add to those already there
};

#define graph_dots(held_type, broadcast_type, ...)                                                 \
    do {                                                                                           \
        void epu_dots_##held_type##_##broadcast_type(const struct epu_dots *job)                   \
            EPU_ASSEMBLY(epu_dots_##held_type##_##broadcast_type, ":s");                           \
        EPU_BUFFER struct epu_dots job;                                                            \
        job = (struct epu_dots){__VA_ARGS__};                                                      \
        pe_sync();                                                                                 \
        epu_dots_##held_type##_##broadcast_type(&job);                                             \
    } while (0)

#endif
