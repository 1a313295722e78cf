; Fixed-point mathematics, inline.
;
; Values are 16.16 unless stated. The result is a scalar or a PE register, and may be one of the
; arguments, which are registers. Nothing branches, touches memory or traps. Each result is within
; 2 units in the last place or a relative 2^-14 of the true one, whichever is larger, and saturates.
;
; Most functions reduce their argument to [0, 1] and evaluate a minimax polynomial there.
; libc-epu/model.h computes the same bits in C.
.once
.include "generic.inc"

; sum = a polynomial in x, which has `bits` fraction bits and is not `sum`. The coefficients come
; highest power first, and `sum` has their format.
.macro  fx_polynomial sum, x, bits, coefficients
        .rept   len(coefficients) - 1, i
        .if     i == 0
        fxmul   sum, x, coefficients[0], bits
        .else
        fxmul   sum, sum, x, bits
        .endif
        add     sum, sum, coefficients[i + 1]
        .endr
.endm

; y = 2^power, with `fraction` bits. `power` has 24, is below 32 - fraction, and is destroyed.
.macro  fx_power_of_two y, power, fraction
        register_like y, shift
        sra     shift, power, 24
        sub     shift, 31 - fraction, shift
        and     power, power, 0xffffff
        fx_polynomial y, power, 24, [0.01342669q31, 0.05224247q31, 0.24128021q31, \
                                     0.69304484q31, 1 << 31]
        shr.round y, y, shift
        minu    y, y, 0x7fffffff
.endm

; y = e^x, with `fraction` bits.
.macro  fx_exp y, x, fraction = 16
        register_like y, power
        max     power, x, fx(-(fraction + 2) * log(2))
        min     power, power, fx((31.5 - fraction) * log(2))
        fxmul   power, power, fx(1 / log(2), 30), 22
        fx_power_of_two y, power, fraction
.endm

; y = 2^x, with `fraction` bits.
.macro  fx_exp2 y, x, fraction = 16
        register_like y, power
        min     power, x, fx(31.5 - fraction)
        shl.sat power, power, 8
        fx_power_of_two y, power, fraction
.endm

; Splits a positive x as (1 + mantissa) * 2^(15 - zeros). The mantissa has 31 fraction bits.
.macro  fx_normalise mantissa, zeros, x
        clz     zeros, x
        shl     mantissa, x, zeros
        and     mantissa, mantissa, 0x7fffffff
.endm

; y = the natural logarithm of x, or the least integer if x <= 0.
.macro  fx_log y, x
        .equ    LN2, fx(log(2), 26)
        register_like y, mantissa
        register_like y, zeros
        condition_like y, positive
        cmp.gt  positive, x, 0
        fx_normalise mantissa, zeros, x
        fx_polynomial y, mantissa, 31, [0.03215162q26, -0.13604312q26, 0.28945481q26, \
                                        -0.49190061q26, 0.99949438q26, 15 * LN2]
        mad     y, zeros, -LN2, y
        sra.round y, y, 10
        sel     y, positive, y, 0x80000000
.endm

; y = 1 / x, towards zero; 1 / 0 is the greatest integer. The divider works beside the ALU, so this
; takes one issue slot where Newton's method would take twenty.
.macro  fx_recip y, x
        fxdiv   y, 1.0, x
.endm

; y = x^(sign / 2), or `otherwise` if x <= 0. The coefficients give (1 + mantissa)^(sign / 2).
.macro  fx_half_power y, x, sign, otherwise, coefficients
        .equ    ODD_FACTOR, fx(pow(2, sign / 2), 30)
        register_like y, part
        register_like y, zeros
        condition_like y, positive
        cmp.gt  positive, x, 0
        fx_normalise part, zeros, x
        fx_polynomial y, part, 31, coefficients
        and     part, zeros, 1                  ; an odd exponent leaves half a power of two over
        mul     part, part, 1.0q30 - ODD_FACTOR
        shr     zeros, zeros, 1
        add     part, part, ODD_FACTOR
        fxmul   y, y, part, 30
        .if     sign > 0
        add     zeros, zeros, 6
        .else
        sub     zeros, 20, zeros
        .endif
        shr.round y, y, zeros
        sel     y, positive, y, otherwise
.endm

; y = the square root of x, or 0 if x < 0.
.macro  fx_sqrt y, x
        fx_half_power y, x, 1, 0, [0.00532164q29, -0.02367550q29, 0.05655072q29, \
                                   -0.12391579q29, 0.49993421q29, 1.0q29]
.endm

; y = 1 / sqrt(x), or the greatest integer if x <= 0.
.macro  fx_rsqrt y, x
        fx_half_power y, x, -1, 0x7fffffff, [-0.03262089q29, 0.13276605q29, -0.25863428q29, \
                                             0.36494094q29, -0.49935449q29, 1.0q29]
.endm

; y = cos(angle), where 2^32 is a whole turn, so that angles wrap as integers do.
.macro  fx_cos_turns y, angle
        register_like y, quarters
        register_like y, square
        abs     quarters, angle                 ; cos(a) = sin(a quarter turn - |a|)
        sub     quarters, 1.0q30, quarters
        fxmul   square, quarters, quarters, 30
        fx_polynomial y, square, 30, [-0.00433310q30, 0.07943435q30, -0.64589285q30, 1.57079101q30]
        fxmul   y, y, quarters, 30
        sra.round y, y, 14
.endm

; y = sin(angle), where 2^32 is a whole turn.
.macro  fx_sin_turns y, angle
        sub     y, angle, 1 << 30
        fx_cos_turns y, y
.endm

; angle = x radians, where 2^32 is a whole turn. Whole turns fall off the top of the product.
.macro  fx_turns angle, x
        fxmul   angle, x, fx(1 / pi, 32), 17
.endm

; y = sin(x), in radians.
.macro  fx_sin y, x
        fx_turns y, x
        fx_sin_turns y, y
.endm

; y = cos(x), in radians.
.macro  fx_cos y, x
        fx_turns y, x
        fx_cos_turns y, y
.endm

; angle = the direction of (x, y), from -pi to pi; 0 for the origin. x and y share any format.
.macro  fx_atan2 angle, y, x
        register_like angle, ratio
        register_like angle, other
        register_like angle, sum
        condition_like angle, mirrored
        abs     sum, y
        abs     other, x
        cmp.gtu mirrored, sum, other
        minu    ratio, sum, other
        maxu    other, sum, other
        minu    ratio, ratio, 0x7fffffff        ; the divider is signed
        minu    other, other, 0x7fffffff
        max     other, other, 1
        fxdiv   ratio, ratio, other, 30
        fxmul   other, ratio, ratio, 30
        fx_polynomial sum, other, 30, [-0.01171913q28, 0.05264734q28, -0.11642648q28, \
                                       0.19354038q28, -0.33262283q28, 0.99997722q28]
        fxmul   sum, sum, ratio, 30
        sub     other, fx(pi / 2, 28), sum      ; unfold the first octant
        sel     sum, mirrored, other, sum
        cmp.lt  mirrored, x, 0
        sub     other, fx(pi, 28), sum
        sel     sum, mirrored, other, sum
        cmp.lt  mirrored, y, 0
        sra.round sum, sum, 12
        neg     other, sum
        sel     angle, mirrored, other, sum
.endm

; y = 1 / (1 + e^-x).
.macro  fx_sigmoid y, x
        register_like y, rest
        condition_like y, negative
        cmp.lt  negative, x, 0
        abs     rest, x
        neg     rest, rest
        fx_exp  rest, rest, fraction = 30
        sub     rest, 1.0q30, rest              ; sigmoid(|x|) = 1 / (2 - rest)
        fx_polynomial y, rest, 30, [0.07408580q30, -0.11404506q30, 0.13624056q30, 0.02219733q30, \
                                    0.13190270q30, 0.24961187q30, 0.5q30]
        sra.round y, y, 14
        sub     rest, 1.0, y
        sel     y, negative, rest, y
.endm

; tail = a function that falls to 0, with 28 fraction bits, at size = min(|x|, limit). A polynomial
; in size / 4 gives a root of it, which is far smoother, and is then squared that many times.
.macro  fx_tail tail, size, x, limit, squarings, coefficients
        abs     size, x
        minu    size, size, limit
        fx_polynomial tail, size, 18, coefficients
        .rept   squarings
        fxmul   tail, tail, tail, 28
        .endr
.endm

; y = an odd function that rises to 1, less such a tail.
.macro  fx_odd_step y, x, limit, squarings, coefficients
        register_like y, size
        condition_like y, negative
        cmp.lt  negative, x, 0
        fx_tail y, size, x, limit, squarings, coefficients
        sra.round y, y, 12
        sub     y, 1.0, y
        only_where negative, neg, y, y
.endm

; y = tanh(x).
.macro  fx_tanh y, x
        fx_odd_step y, x, 6.5, 4, [0.46955155q28, -2.43932650q28, 4.99652422q28, \
                                   -5.03555039q28, 2.30989447q28, 0.04984339q28, \
                                   -0.46687000q28, -0.24998093q28, 1.00000000q28]
.endm

; y = erf(x).
.macro  fx_erf y, x
        fx_odd_step y, x, 3.25, 3, [-1.14863043q28, 2.10549732q28, -0.19752602q28, \
                                    -1.10982320q28, -0.56427923q28, 1.00000000q28]
.endm

; y = x (1 + erf(x / sqrt(2))) / 2, found as max(x, 0) less |x| times the normal tail.
.macro  fx_gelu y, x
        register_like y, size
        register_like y, tail
        fx_tail tail, size, x, 4.75, 3, [-0.19558513q28, 0.49668652q28, -0.07104378q28, \
                                         -0.50749688q28, -0.36597296q28, 0.91700404q28]
        fxmul   tail, tail, size, 20
        max     y, x, 0
        sra.round tail, tail, 8
        sub     y, y, tail
.endm

; y = x * multiplier / 2^(31 + shift) + zero, rounded once with halves up, and clamped to a signed
; integer of `bits` bits. 0 <= multiplier < 2^31 and 1 <= shift <= 31. Only x may be `y`.
.macro  requantise y, x, multiplier, shift, zero = 0, bits = 8
        fxmul   y, x, multiplier, 31
        sra.round y, y, shift
        add.sat y, y, zero
        sat     y, y, bits
.endm
