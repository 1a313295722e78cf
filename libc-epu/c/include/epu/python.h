// What the C of a Python kernel calls where Python's arithmetic is not C's. These are not for
// kernels written by hand, and may change from one release to the next.
#ifndef EPU_PYTHON_H
#define EPU_PYTHON_H

#include <epu/fx.h>
#include <epu/kernel.h>

// A warning would be about code that nobody wrote.
#pragma clang diagnostic ignored "-Weverything"

// ---- Checks. Each gives the value that it checks.

#define py_check(value, relation, limit, message)                                                  \
    __extension__({                                                                                \
        int py_value = (value);                                                                    \
        __asm__ volatile("assert." #relation " %0, %1, \"" message "\""                            \
                         :                                                                         \
                         : "r"(py_value), "r"((int)(limit)));                                      \
        py_value;                                                                                  \
    })
#define py_index(index, size, array)                                                               \
    py_check(index, ltu, size, "an index of `" array "` is out of range")

// These keep the worst value for a check after the loop. They are assembly since LLVM would reason
// from the value's use that it cannot be bad.
EPU_INTRINSIC int py_watch_most(unsigned *worst, int value) {
    *worst = EPU_VALUE_(unsigned, "maxu %0, %1, %2", "r"(*worst), "r"(value));
    return value;
}

EPU_INTRINSIC int py_watch_least(unsigned *worst, int value) {
    *worst = EPU_VALUE_(unsigned, "minu %0, %1, %2", "r"(*worst), "r"(value));
    return value;
}

// ---- Integers. Quotients round down, and a remainder has the sign of the divisor.

#define PY_SIGNED_(suffix, type, unsigned_type, top)                                               \
    EPU_INTRINSIC type py_div##suffix(type a, type b) {                                            \
        type quotient = a / b;                                                                     \
        return quotient - (((a ^ b) < 0) & (quotient * b != a));                                   \
    }                                                                                              \
    EPU_INTRINSIC type py_mod##suffix(type a, type b) {                                            \
        type correction = b & (a ^ b) >> (top), rest = a % b;                                      \
        return rest ? rest + correction : 0;                                                       \
    }                                                                                              \
    /* For a positive divisor: ~(~a / b) rounds a negative a down. */                              \
    EPU_INTRINSIC type py_div_positive##suffix(type a, type b) {                                   \
        type sign = a >> (top);                                                                    \
        return (type)((unsigned_type)(a ^ sign) / (unsigned_type)b) ^ sign;                        \
    }                                                                                              \
    EPU_INTRINSIC type py_mod_positive##suffix(type a, type b) {                                   \
        type rest = a % b;                                                                         \
        return rest + (b & rest >> (top));                                                         \
    }                                                                                              \
    EPU_INTRINSIC type py_abs##suffix(type a) {                                                    \
        return a < 0 ? (type)(0 - (unsigned_type)a) : a;                                           \
    }                                                                                              \
    EPU_INTRINSIC type py_pow##suffix(type base, unsigned exponent) {                              \
        unsigned_type power = 1;                                                                   \
        for (unsigned_type square = base; exponent; exponent >>= 1, square *= square)              \
            power *= exponent & 1 ? square : 1;                                                    \
        return (type)power;                                                                        \
    }

PY_SIGNED_(, int, unsigned, 31)
PY_SIGNED_(_64, int64_t, uint64_t, 63)

// Shifts by any count, as the instructions do.
EPU_BINARY_(int, py_shl, int, unsigned, "shl")
EPU_BINARY_(int, py_sra, int, unsigned, "sra")
EPU_BINARY_(unsigned, py_shr, unsigned, unsigned, "shr")

EPU_INTRINSIC int64_t py_shl_64(uint64_t a, unsigned count) {
    return count < 64 ? (int64_t)(a << count) : 0;
}

EPU_INTRINSIC int64_t py_sra_64(int64_t a, unsigned count) {
    return a >> (count < 64 ? count : 63);
}

EPU_INTRINSIC uint64_t py_shr_64(uint64_t a, unsigned count) {
    return count < 64 ? a >> count : 0;
}

// Of two that are equal, or unordered, the first.
#define PY_EXTREMES_(suffix, type)                                                                 \
    EPU_INTRINSIC type py_min##suffix(type a, type b) {                                            \
        return b < a ? b : a;                                                                      \
    }                                                                                              \
    EPU_INTRINSIC type py_max##suffix(type a, type b) {                                            \
        return b > a ? b : a;                                                                      \
    }

PY_EXTREMES_(, int)
PY_EXTREMES_(_u, unsigned)
PY_EXTREMES_(_64, int64_t)
PY_EXTREMES_(_u64, uint64_t)
PY_EXTREMES_(_f, float)
PY_EXTREMES_(_d, double)

// ---- Fixed point to integers: towards zero, up, and to nearest even.

EPU_INTRINSIC int py_fx_ceil(int raw, int bits) {
    return (raw >> bits) + ((raw & ((1U << bits) - 1)) != 0);
}

EPU_INTRINSIC int py_fx_trunc(int raw, int bits) {
    return (raw + (int)((raw >> 31) & ((1U << bits) - 1))) >> bits;
}

EPU_INTRINSIC int py_fx_round(int raw, int bits) {
    unsigned fraction = raw & ((1U << bits) - 1), whole_is_odd = raw >> bits & 1;
    return (raw >> bits) + (bits && fraction + whole_is_odd > 1U << (bits - 1));
}

// ---- Floats. fmod is exact, so the quotient that follows from it is nearly whole.

#define PY_REAL_(suffix, type, f)                                                                  \
    EPU_INTRINSIC type py_mod##suffix(type a, type b) {                                            \
        type rest = __builtin_fmod##f(a, b);                                                       \
        if (rest == 0)                                                                             \
            return __builtin_copysign##f(0, b);                                                    \
        return (rest < 0) != (b < 0) ? rest + b : rest;                                            \
    }                                                                                              \
    EPU_INTRINSIC type py_div##suffix(type a, type b) {                                            \
        if (b == 0)                                                                                \
            return a / b;                                                                          \
        type rest = __builtin_fmod##f(a, b), quotient = (a - rest) / b;                            \
        if (rest != 0 && (rest < 0) != (b < 0))                                                    \
            quotient -= 1;                                                                         \
        type whole = __builtin_floor##f(quotient);                                                 \
        if (quotient == 0)                                                                         \
            return __builtin_copysign##f(0, a / b);                                                \
        return quotient - whole > (type)0.5 ? whole + 1 : whole;                                   \
    }

PY_REAL_(_f, float, f)
PY_REAL_(_d, double, )

#define py_bits(real) __builtin_bit_cast(int, (float)(real))
#define py_real(bits) __builtin_bit_cast(float, (int)(bits))

// Integers that compare as the floats with these bits do. It is its own inverse.
EPU_INTRINSIC int py_ordered(int bits) {
    return bits ^ (int)((unsigned)(bits >> 31) >> 1);
}

EPU_INTRINSIC float py_row_sum_f(float value) {
    int own = pe_on_or_(py_bits(value), 0);
    float sum = 0;
    for (int column = 0; column < pe_side(); column++)
        sum += py_real(row_spread(own, column));
    return sum;
}

EPU_INTRINSIC float py_col_sum_f(float value) {
    int own = pe_on_or_(py_bits(value), 0);
    float sum = 0;
    for (int row = 0; row < pe_side(); row++)
        sum += py_real(col_spread(own, row));
    return sum;
}

// row_or also gives a row's sum to its PEs that are off.
EPU_INTRINSIC float py_pe_sum_f(float value) {
    int rows = (int)row_or((unsigned)py_bits(py_row_sum_f(value)));
    float sum = 0;
    for (int row = 0; row < pe_side(); row++)
        sum += py_real(pe_pick(rows, row * pe_side()));
    return sum;
}

#endif
