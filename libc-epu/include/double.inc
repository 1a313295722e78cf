; IEEE 754 double precision, inline, by the rules of float.inc. A value is a pair of registers, as
; in int64.inc. An invalid operation gives the NaN 0xfff8000000000000.
.once
.include "float.inc"

; size, one word, = the high word of |a|, with its lowest bit set if the low word is not 0. It
; compares with 0 and with infinity's high word as the whole value would.
.macro  f64_size size, a
        register_like size, low
        minu    low, a[0], 1
        and     size, a[1], 0x7fffffff
        or      size, size, low
.endm

; Splits |a| into its exponent and its significand, of up to 53 bits, times 2^shift. shift > 0.
.macro  f64_split significand, exponent, a, shift
        register_like exponent, crossing
        extu    exponent, a[1], 20, 11
        subu.sat exponent, exponent, 1
        mad     significand[1], exponent, -(1 << 20), a[1]
        shr     crossing, a[0], 32 - shift
        mad     significand[1], significand[1], 1 << shift, crossing
        shl     significand[0], a[0], shift
.endm

; The same, with the leading bit moved to bit 63. A normal number keeps its exponent.
.macro  f64_normalise significand, exponent, a
        register_like exponent, zeros
        f64_split significand, exponent, a, 11
        i64_clz zeros, significand
        i64_shl significand, significand, zeros
        sub     exponent, exponent, zeros
.endm

; x >>= count, with its lowest bit set if any bits are lost. Destroys the count.
.macro  f64_shift_out x, count
        register_like count, lost
        register_like count, back
        register_like count, part
        condition_like count, far
        cmp.geu far, count, 32
        minu    count, count, 63
        and     count, count, 31
        sel     lost, far, x[0], 0
        sel     x[0], far, x[1], x[0]
        sel     x[1], far, 0, x[1]
        sub     back, 32, count
        shl     part, x[0], back
        or      lost, lost, part
        minu    lost, lost, 1
        shl     part, x[1], back
        shr     x[0], x[0], count
        shr     x[1], x[1], count
        or      x[0], x[0], part
        or      x[0], x[0], lost
.endm

; Rounds away the low 10 bits of the significand x, below 2^63, and adds the exponent.
.macro  f64_round x, exponent
        register_like exponent, part
        extu    part, x[0], 10, 1
        add     part, part, 0x1ff
        add     x[0], x[0], part
        cmp.ltu part, x[0], part
        add     x[1], x[1], part
        shr     x[0], x[0], 10
        mad     x[0], x[1], 1 << 22, x[0]
        shr     x[1], x[1], 10
        mad     x[1], exponent, 1 << 20, x[1]
.endm

; The same for a significand whose leading bit is bit 62 or 63, and an exponent of any sign.
.macro  f64_round_any x, exponent
        .scope
        pair_like exponent, shift
        shr     shift[0], x[1], 31
        neg     shift[1], exponent
        max     shift[0], shift[0], shift[1]
        add     exponent, exponent, shift[0]
        f64_shift_out x, shift[0]
        .endscope
        f64_round x, exponent
.endm

; y = the magnitude x, or the high word `limit` alone if x reaches it, with the bits of `extra`.
.macro  f64_finish y, x, limit, extra
        condition_like y[0], over
        cmp.geu over, x[1], limit
        minu    x[1], x[1], limit
        sel     x[0], over, 0, x[0]
        or      y[0], x[0], extra[0]
        or      y[1], x[1], extra[1]
.endm

; Replaces y by a, made quiet, if its f64_size is a NaN's.
.macro  f64_pass_nan y, a, size
        condition_like y[0], nan
        cmp.gtu nan, size, 0x7ff00000
        sel     y[0], nan, a[0], y[0]
        only_where nan, or, y[1], a[1], 0x80000
.endm

; large and small = a and b, in order of magnitude.
.macro  f64_sort large, small, a, b
        condition_like large[0], swap
        cmp.ltu large[0], a[0], b[0]
        and     large[1], b[1], 0x7fffffff
        add     large[1], large[1], large[0]
        and     small[1], a[1], 0x7fffffff
        cmp.ltu swap, small[1], large[1]
        .rept   2, i
        sel     large[i], swap, b[i], a[i]
        sel     small[i], swap, a[i], b[i]
        .endr
.endm

; y = a + b.
.macro  f64_add y, a, b
        pair_like y[0], large
        pair_like y[0], small
        pair_like y[0], sum
        register_like y[0], exponent
        register_like y[0], shift
        register_like y[0], opposite
        condition_like y[0], zero
        condition_like y[0], special
        f64_sort large, small, a, b
        xor     opposite, a[1], b[1]
        f64_split small, shift, small, 9
        f64_split sum, exponent, large, 9
        sub     shift, exponent, shift
        f64_shift_out small, shift
        i64_apply_sign small, small, opposite
        i64_add sum, sum, small
        i64_clz shift, sum
        cmp.eq  special, exponent, 0x7fe
        cmp.eq  zero, shift, 64
        sub     shift, shift, 1
        add     exponent, exponent, 1
        min     shift, shift, exponent
        sub     exponent, exponent, shift
        i64_shl sum, sum, shift
        sel     exponent, zero, 0, exponent
        f64_round sum, exponent
        .alias  extra, small
        and     extra[1], large[1], 0x80000000
        only_where zero, andn, extra[1], extra[1], opposite
        only_where special, sel, extra[1], zero, 0xfff80000, extra[1]
        sel     sum[1], special, 0x7ff00000, sum[1]
        mov     extra[0], 0
        f64_size shift, large
        f64_pass_nan extra, large, shift
        f64_finish y, sum, 0x7ff00000, extra
.endm

; y = a - b.
.macro  f64_sub y, a, b
        register_like y[0], negated
        f64_size negated, b
        cmp.leu negated, negated, 0x7ff00000    ; a NaN keeps its sign
        mad     negated, negated, 0x80000000, b[1]
        f64_add y, a, [b[0], negated]
.endm

; x = the high 64 bits of x x z, with the lowest set if the rest are not all 0. Destroys z.
.macro  f64_multiply_significands x, z
        register_like x[0], lost
        register_like x[0], middle
        pair_like x[0], part
        mul     lost, x[0], z[0]
        mulhu   middle, x[0], z[0]
        mul     part[0], x[0], z[1]
        mulhu   part[1], x[0], z[1]
        mul     x[0], x[1], z[0]
        mulhu   z[0], x[1], z[0]
        add     part[0], part[0], middle        ; the high word of a product has room for a carry
        cmp.ltu middle, part[0], middle
        add     part[1], part[1], middle
        add     part[0], part[0], x[0]
        cmp.ltu middle, part[0], x[0]
        add     z[0], z[0], middle
        mad     x[0], x[1], z[1], part[1]
        mulhu   x[1], x[1], z[1]
        or      lost, lost, part[0]
        cmp.ltu middle, x[0], part[1]
        add     x[1], x[1], middle
        add     x[0], x[0], z[0]
        cmp.ltu middle, x[0], z[0]
        add     x[1], x[1], middle
        minu    lost, lost, 1
        or      x[0], x[0], lost
.endm

; y = a x b.
.macro  f64_mul y, a, b
        pair_like y[0], large
        pair_like y[0], small
        pair_like y[0], extra
        register_like y[0], exponent
        register_like y[0], part
        condition_like y[0], zero
        condition_like y[0], special
        f64_sort large, small, a, b
        f64_size part, small
        cmp.eq  zero, part, 0
        f64_size part, large
        cmp.geu special, part, 0x7ff00000
        xor     extra[1], a[1], b[1]
        and     extra[1], extra[1], 0x80000000
        mov     extra[0], 0
        only_where special, sel, extra[1], zero, 0xfff80000, extra[1]
        f64_pass_nan extra, large, part
        f64_split large, exponent, large, 11    ; if this is subnormal too, the product is 0
        f64_normalise small, part, small
        add     exponent, exponent, part
        sub     exponent, exponent, 1022
        f64_multiply_significands large, small
        sel     exponent, zero, 0, exponent
        sel     exponent, special, 0x7ff, exponent
        f64_round_any large, exponent
        f64_finish y, large, 0x7ff00000, extra
.endm

; digit = about rest x 2^27 / divisor, and rest = what that leaves. Both before and after,
; rest < 2 x divisor < 2^54.
.macro  f64_quotient_digit digit, rest, divisor, inverse
        pair_like digit, product
        shr     digit, rest[0], 22
        mad     digit, rest[1], 1 << 10, digit
        mulhu   digit, digit, inverse
        i64_shl rest, rest, 27
        shr     digit, digit, 2
        mulhu   product[1], digit, divisor[0]
        mul     product[0], digit, divisor[0]
        mad     product[1], digit, divisor[1], product[1]
        i64_sub rest, rest, product
.endm

; y = a / b. Uses the divider for b's inverse, and then finds 54 bits in two digits.
.macro  f64_div y, a, b
        pair_like y[0], rest
        pair_like y[0], divisor
        pair_like y[0], extra
        pair_like y[0], digits
        register_like y[0], exponent
        register_like y[0], inverse
        f64_normalise divisor, digits[0], b
        shr     inverse, divisor[1], 1
        u64_inverse inverse, inverse
        f64_normalise rest, exponent, a
        sub     exponent, exponent, digits[0]
        add     exponent, exponent, 1021
        u64_shr divisor, divisor, 11
        u64_shr rest, rest, 11
        .scope
        .alias  top, digits[0]
        .alias  bottom, digits[1]
        register_like y[0], infinite
        condition_like y[0], flag
        f64_size top, a
        f64_size bottom, b
        sub     infinite, 0x7ff00000, top       ; 0 or less if the quotient must be infinite
        min     infinite, infinite, bottom
        sub     extra[0], 0x7ff00000, bottom    ; likewise, if it must be 0
        min     extra[0], extra[0], top
        cmp.le  flag, extra[0], 0
        xor     extra[1], a[1], b[1]
        and     extra[1], extra[1], 0x80000000
        sel     exponent, flag, -100, exponent
        max     extra[0], extra[0], infinite
        cmp.le  flag, extra[0], 0
        mov     extra[0], 0
        sel     extra[1], flag, 0xfff80000, extra[1]
        cmp.le  flag, infinite, 0
        f64_pass_nan extra, b, bottom
        f64_pass_nan extra, a, top
        sel     exponent, flag, 0x7ff, exponent
        .endscope
        f64_quotient_digit digits[1], rest, divisor, inverse
        f64_quotient_digit digits[0], rest, divisor, inverse
        .alias  inexact, inverse
        or      inexact, rest[0], rest[1]
        i64_sub rest, rest, divisor             ; the digits may be 1 short
        or      rest[0], rest[0], rest[1]
        minu    inexact, inexact, rest[0]
        minu    inexact, inexact, 1
        cmp.ge  rest[1], rest[1], 0
        add     digits[0], digits[0], rest[1]
        shr     rest[1], digits[0], 23
        mad     rest[1], digits[1], 16, rest[1]
        mad     rest[0], digits[0], 512, inexact
        f64_round_any rest, exponent
        f64_finish y, rest, 0x7ff00000, extra
.endm

; y = the square root of a.
.macro  f64_sqrt y, a
        pair_like y[0], x
        pair_like y[0], root
        pair_like y[0], part
        register_like y[0], exponent
        register_like y[0], inverse
        condition_like y[0], flag
        f64_normalise x, exponent, a
        add     exponent, exponent, 1022
        and     part[1], exponent, 1
        and     part[0], x[1], 0x7fffffff
        shr     x[0], x[0], 11
        mad     x[0], x[1], 1 << 21, x[0]
        shr     x[1], x[1], 2
        shl     x[0], x[0], part[1]             ; the low word of x with 52 fraction bits
        shl     x[1], x[1], part[1]             ; x with 29
        f32_estimate_root root[0], inverse, x[1], part[0], part[1]
        fxmul   part[0], root[0], inverse, 26   ; a step of Newton's method for 1 / root
        fxmul   part[1], root[0], root[0], 4
        fxmul   part[0], part[0], inverse, 31
        shl     x[1], x[0], 2
        sub     part[1], x[1], part[1]
        sra     part[0], part[0], 1
        sub     inverse, inverse, part[0]
        mulh    part[0], part[1], inverse       ; and one for the root, to 52 bits
        shr     root[1], root[0], 9
        shl     root[0], root[0], 23
        sra     part[1], part[0], 31
        i64_add root, root, part
        i64_mul part, root, root                ; round up if root^2 + root < x
        i64_add part, part, root
        mad     part[1], x[0], -(1 << 20), part[1]
        shr     exponent, exponent, 1
        shr     part[0], part[1], 31
        mad     part[1], exponent, 1 << 20, 0
        cmp.lt  flag, a[1], 0
        i64_add root, root, part
        sel     root[0], flag, 0, root[0]
        sel     root[1], flag, 0xfff80000, root[1]
        f64_size part[0], a
        f64_pass_nan root, a, part[0]
        sub     part[1], a[1], 0x7ff00000
        or      part[1], part[1], a[0]
        minu    part[0], part[0], part[1]
        cmp.eq  flag, part[0], 0                ; zeros and infinity are their own roots
        sel     y[0], flag, 0, root[0]
        sel     y[1], flag, a[1], root[1]
.endm

; y, a register or a predicate, = whether a or b is a NaN.
.macro  f64_unordered y, a, b
        pair_like y, size
        f64_size size[0], a
        f64_size size[1], b
        maxu    size[0], size[0], size[1]
        cmp.gtu y, size[0], 0x7ff00000
.endm

; y, a register or a predicate, = whether a `relation` b: eq, lt or le. False for a NaN.
.macro  f64_ordered relation, y, a, b
        pair_like y, first
        pair_like y, second
        register_like y, flip
        condition_like y, nan
        condition_like y, zeros
        f64_size first[0], a
        f64_size second[0], b
        maxu    flip, first[0], second[0]
        cmp.gtu nan, flip, 0x7ff00000
        cmp.eq  zeros, flip, 0
        and     flip, a[1], b[1]                ; the bits of two negative values are in reverse order
        sra     flip, flip, 31
        .rept   2, i
        xor     first[i], a[i], flip
        xor     second[i], b[i], flip
        .endr
        sel     first[1], zeros, second[1], first[1]
        sel     first[1], nan, 1, first[1]
        sel     second[1], nan, 0, second[1]
        i64_cmp relation, y, first, second
.endm

.macro  f64_eq y, a, b
        f64_ordered eq, y, a, b
.endm

.macro  f64_lt y, a, b
        f64_ordered lt, y, a, b
.endm

.macro  f64_le y, a, b
        f64_ordered le, y, a, b
.endm

; ---- Conversions. Those to integers round towards zero, and the value must fit.

; y = significand x 2^(exponent - 1053), where the significand is 0 or has bit 31 set.
.macro  f64_from_word y, significand, exponent
        condition_like y[0], zero
        cmp.eq  zero, significand, 0
        shr     y[1], significand, 11
        mad     y[1], exponent, 1 << 20, y[1]
        shl     y[0], significand, 21
        sel     y[1], zero, 0, y[1]
.endm

.macro  f64_from_u32 y, a
        register_like y[0], zeros
        clz     zeros, a
        shl     y[0], a, zeros
        sub     zeros, 1053, zeros
        f64_from_word y, y[0], zeros
.endm

.macro  f64_from_i32 y, a
        register_like y[0], sign
        and     sign, a, 0x80000000
        abs     y[0], a
        f64_from_u32 y, y[0]
        or      y[1], y[1], sign
.endm

.macro  f64_from_u64 y, a
        register_like y[0], zeros
        register_like y[0], lost
        condition_like y[0], zero
        i64_clz zeros, a
        cmp.eq  zero, zeros, 64
        i64_shl y, a, zeros
        and     lost, y[0], 1
        u64_shr y, y, 1
        or      y[0], y[0], lost
        sub     zeros, 1085, zeros
        sel     zeros, zero, 0, zeros
        f64_round y, zeros
.endm

.macro  f64_from_i64 y, a
        register_like y[0], sign
        and     sign, a[1], 0x80000000
        i64_abs y, a
        f64_from_u64 y, y
        or      y[1], y[1], sign
.endm

.macro  f64_from_f32 y, a
        register_like y[0], size
        register_like y[0], sign
        register_like y[0], exponent
        condition_like y[0], special
        condition_like y[0], nan
        and     size, a, 0x7fffffff
        and     sign, a, 0x80000000
        cmp.geu special, size, 0x7f800000
        cmp.gtu nan, size, 0x7f800000
        f32_normalise y[0], exponent, size
        add     exponent, exponent, 904
        sel     exponent, special, 0x7fe, exponent
        f64_from_word y, y[0], exponent
        only_where nan, or, sign, sign, 0x80000
        or      y[1], y[1], sign
.endm

.macro  f32_from_f64 y, a
        register_like y, significand
        register_like y, exponent
        register_like y, part
        register_like y, sign
        condition_like y, nan
        f64_size part, a
        cmp.gtu nan, part, 0x7ff00000
        shr     exponent, part, 20
        extu    significand, a[1], 0, 20
        or      significand, significand, 1 << 20
        shr     part, a[0], 22
        mad     significand, significand, 1 << 10, part
        and     sign, a[1], 0x80000000
        shr     part, significand, 7
        or      part, part, 0x400000
        only_where nan, or, sign, sign, part
        sub     exponent, exponent, 896
        min     exponent, exponent, 256
        shl     part, a[0], 10
        f32_round significand, exponent, part
        mad     y, exponent, 1 << 23, significand
        minu    y, y, 0x7f800000
        or      y, y, sign
.endm

.macro  u32_from_f64 y, a
        register_like y, shift
        register_like y, part
        extu    shift, a[1], 20, 11
        shr     part, a[0], 21
        mad     y, a[1], 1 << 11, part
        sub     shift, 1054, shift
        or      y, y, 0x80000000
        shr     y, y, shift
.endm

.macro  i32_from_f64 y, a
        register_like y, sign
        sra     sign, a[1], 31
        u32_from_f64 y, a
        xor     y, y, sign
        sub     y, y, sign
.endm

.macro  u64_from_f64 y, a
        register_like y[0], shift
        extu    shift, a[1], 20, 11
        sub     shift, 1086, shift
        i64_shl y, a, 11
        or      y[1], y[1], 0x80000000
        u64_shr y, y, shift
.endm

.macro  i64_from_f64 y, a
        pair_like y[0], size
        u64_from_f64 size, a
        i64_apply_sign y, size, a[1]
.endm
