; IEEE 754 single precision, inline: to nearest even, with subnormals, infinities and signed zeros.
;
; The result is a scalar or a PE register, and may be one of the arguments, which are registers.
; Nothing branches, touches memory or traps. As on x86, a NaN argument comes back quiet and an
; invalid operation gives 0xffc00000.
;
; An exponent here is the field less 1, or 0 for a subnormal. Adding a significand to it then
; supplies the missing 1 from the leading bit, and a carry out of rounding needs no handling.
.once
.include "int64.inc"

; Splits the magnitude x into its exponent and its significand, of up to 24 bits.
.macro  f32_split significand, exponent, x
        shr     exponent, x, 23
        subu.sat exponent, exponent, 1
        mad     significand, exponent, -(1 << 23), x
.endm

; The same, with the leading bit moved to bit 31 and the exponent lowered by as much.
.macro  f32_normalise significand, exponent, x
        register_like significand, zeros
        f32_split significand, exponent, x
        clz     zeros, significand
        shl     significand, significand, zeros
        sub     exponent, exponent, zeros
.endm

; Rounds significand x 2^(exponent - 158) to the two parts of a float. The leading bit is bit 29 or
; 30, and `lost` is not 0 if bits were lost below it. Destroys `lost`. A significand of 0 stays 0.
.macro  f32_round significand, exponent, lost
        register_like significand, shift
        register_like significand, odd
        clz     shift, significand
        min     shift, shift, exponent
        sub     exponent, exponent, shift
        sub     shift, 8, shift
        shr     odd, significand, shift
        and     odd, odd, 1
        or      lost, lost, odd
        cmp.eq  lost, lost, 0                   ; then an exact half must round down
        subu.sat significand, significand, lost
        shr.round significand, significand, shift
.endm

; Replaces `y` by `a`, made quiet, if its magnitude `size` is a NaN's.
.macro  f32_pass_nan y, a, size
        condition_like y, nan
        cmp.gtu nan, size, 0x7f800000
        only_where nan, or, y, a, 0x400000
.endm

; y = a + b. The significands are added with six spare bits, and `cvt` normalises and rounds.
.macro  f32_add y, a, b
        register_like y, upper
        register_like y, large
        register_like y, small
        register_like y, exponent
        register_like y, gap
        register_like y, sum
        condition_like y, upper_wins
        condition_like y, flag
        condition_like y, special
        maxu    upper, a, b                     ; the negative one, if only one is
        minu    small, a, b
        and     sum, upper, 0x7fffffff
        cmp.gt  upper_wins, sum, small          ; not if they cancel, which gives +0
        cmp.lt  flag, upper, small              ; the signs differ
        max     large, sum, small
        sel     small, upper_wins, small, upper
        extu    gap, small, 23, 8
        subu.sat gap, gap, 1
        mad     small, gap, -(1 << 23), small
        f32_split sum, exponent, large
        sub     gap, exponent, gap
        shl     small, small, 5
        only_where flag, neg, small, small
        neg     y, small                        ; floor + ceiling is odd if bits are lost
        sra     small, small, gap
        sra     y, y, gap
        sub     small, small, y
        mad     sum, sum, 64, small
        cmp.geu special, large, 0x7f800000
        cvt.f32.fx y, sum, 0
        shl.sat sum, sum, exponent
        mad     y, exponent, 1 << 23, y
        cmp.ltu flag, sum, 1 << 29              ; zero or subnormal, and so exact
        sub     y, y, 155 << 23
        minu    y, y, 0x7f800000
        only_where flag, shr, y, sum, 6
        only_where special, sel, y, flag, 0xffc00000, large
        cmp.gtu flag, large, 0x7f800000
        and     upper, upper, 0x80000000
        only_where upper_wins, or, y, y, upper
        only_where flag, or, y, y, 0x400000
.endm

; y = a - b.
.macro  f32_sub y, a, b
        register_like y, negated
        add     negated, b, 0x7fffff            ; carries into the sign of a NaN, which keeps it
        xor     negated, negated, b
        andn    negated, 0x80000000, negated
        xor     negated, negated, b
        f32_add y, a, negated
.endm

; y = a x b. Only the smaller needs normalising: if both are subnormal, the product is 0.
.macro  f32_mul y, a, b
        .if     y == a || y == b                ; a NaN argument is needed last
        register_like y, product
        f32_mul product, a, b
        mov     y, product
        .exitm
        .endif
        pair_like y, size
        register_like y, large
        register_like y, small
        register_like y, exponent
        register_like y, part
        condition_like y, nonzero
        condition_like y, special
        condition_like y, nan
        and     size[0], a, 0x7fffffff
        and     size[1], b, 0x7fffffff
        maxu    large, size[0], size[1]
        minu    small, size[0], size[1]
        cmp.ne  nonzero, small, 0
        f32_split small, part, small
        shr     exponent, large, 23
        sub     exponent, exponent, 117
        shl     y, large, 7
        mad     y, exponent, -(1 << 30), y      ; leaves the leading bit, as 117 is 1 modulo 4
        add     exponent, exponent, part
        clz     part, small
        shl     small, small, part
        sub     exponent, exponent, part
        mul     part, y, small
        mulhu   y, y, small
        cmp.geu special, large, 0x7f800000
        f32_round y, exponent, part
        only_where nonzero, mad, y, exponent, 1 << 23, y
        cmp.gtu nan, size[1], 0x7f800000
        minu    y, y, 0x7f800000
        only_where special, sel, y, nonzero, large, 0xffc00000
        cmp.gtu special, size[0], 0x7f800000
        xor     part, a, b
        and     part, part, 0x80000000
        or      y, y, part
        only_where nan, or, y, b, 0x400000
        only_where special, or, y, a, 0x400000
.endm

; y = a / b. Uses the divider, and settles the special cases while it works.
.macro  f32_div y, a, b
        register_like y, top
        register_like y, bottom
        register_like y, quotient
        register_like y, divisor
        register_like y, exponent
        register_like y, sign
        register_like y, least
        register_like y, most
        condition_like y, flag
        and     top, a, 0x7fffffff
        and     bottom, b, 0x7fffffff
        f32_normalise quotient, exponent, top
        f32_normalise divisor, sign, bottom
        shr     quotient, quotient, 1
        shr     divisor, divisor, 1
        fxdiv   quotient, quotient, divisor, 30
        sub     exponent, exponent, sign
        add     exponent, exponent, 127
        sub     least, 0x7f800000, bottom       ; 0 or less if the quotient must be infinite or 0
        min     most, top, least
        sub     least, 0x7f800000, top
        min     least, least, bottom
        xor     sign, a, b
        and     sign, sign, 0x80000000
        f32_quotient_limits least, most, sign, flag, 0x7f800000, 0xffc00000
        f32_pass_nan sign, b, bottom
        f32_pass_nan sign, a, top
        cmp.gtu flag, bottom, 0x7f800000
        only_where flag, mov, least, 0x7f800000
        mul     divisor, quotient, divisor      ; minus the remainder
        f32_round quotient, exponent, divisor
        mad     y, exponent, 1 << 23, quotient
        minu    y, y, most
        maxu    y, y, least
        or      y, y, sign
.endm

; Given `least` <= 0 for an infinite quotient and `most` <= 0 for a zero one, makes them the bounds
; of its magnitude. Where both hold, `sign` becomes the `invalid` NaN.
.macro  f32_quotient_limits least, most, sign, flag, infinity, invalid
        register_like sign, both
        max     both, least, most
        cmp.le  flag, both, 0
        only_where flag, mov, sign, invalid
        cmp.le  flag, least, 0
        sel     least, flag, infinity, 0
        cmp.le  flag, most, 0
        sel     most, flag, 0, infinity
.endm

; root = sqrt(x) to about 2^-28, and inverse = 1 / sqrt(x) to 2^-15, all with 29 fraction bits.
; x is from 1 to 4: `fraction` is its 31 bits below the leading one, and `odd` is 1 from 2 up.
.macro  f32_estimate_root root, inverse, x, fraction, odd
        register_like root, rest
        mul     rest, odd, fx(sqrt(0.5), 30) - 1.0q30
        fxmul   inverse, fraction, -0.03262089q29, 31
        add     rest, rest, 1.0q30
        .irp    coefficient, 0.13276605q29, -0.25863428q29, 0.36494094q29, -0.49935449q29
        add     inverse, inverse, coefficient
        fxmul   inverse, inverse, fraction, 31
        .endr
        add     inverse, inverse, 1.0q29
        fxmul   inverse, inverse, rest, 30
        fxmul   root, x, inverse, 29
        fxmul   rest, root, root, 24            ; the whole part wraps away, here and in x
        neg     rest, rest
        mad     rest, x, 32, rest
        fxmul   rest, rest, inverse, 29
        sra.round rest, rest, 6
        add     root, root, rest
.endm

; y = the square root of a. An estimate picks two neighbours, and the exact remainder one of them.
.macro  f32_sqrt y, a
        register_like y, x
        register_like y, exponent
        register_like y, odd
        register_like y, part
        register_like y, root
        register_like y, inverse
        condition_like y, flag
        f32_normalise x, exponent, a
        add     exponent, exponent, 134
        and     odd, exponent, 1
        and     part, x, 0x7fffffff
        shr     x, x, 2
        shl     x, x, odd
        f32_estimate_root root, inverse, x, part, odd
        shr     root, root, 6
        mad     part, root, root, root
        shl     x, x, 17
        sub     part, part, x
        shr     part, part, 31
        add     root, root, part
        shr     exponent, exponent, 1
        mad     root, exponent, 1 << 23, root
        cmp.lt  flag, a, 0
        shl     x, a, 1
        only_where flag, mov, root, 0xffc00000
        cmp.gtu flag, x, 0xff000000
        sub     part, a, 0x7f800000
        minu    part, part, x
        only_where flag, or, root, a, 0x400000
        cmp.eq  flag, part, 0                   ; zeros and infinity are their own roots
        sel     y, flag, a, root
.endm

; y, a register or a predicate, = whether a or b is a NaN.
.macro  f32_unordered y, a, b
        pair_like y, size
        shl     size[0], a, 1
        shl     size[1], b, 1
        maxu    size[0], size[0], size[1]
        cmp.gtu y, size[0], 0xff000000
.endm

; y, a register or a predicate, = whether a `relation` b: eq, lt or le. False for a NaN.
.macro  f32_ordered relation, y, a, b
        pair_like y, rank
        register_like y, larger
        condition_like y, first
        condition_like y, second
        cmp.lt  first, a, 0
        cmp.lt  second, b, 0
        and     rank[0], a, 0x7fffffff
        and     rank[1], b, 0x7fffffff
        maxu    larger, rank[0], rank[1]
        only_where first, neg, rank[0], rank[0]
        cmp.gtu first, larger, 0x7f800000
        only_where second, neg, rank[1], rank[1]
        sel     rank[1], first, 0x80000000, rank[1]
        cmp.{relation} y, rank[0], rank[1]
.endm

.macro  f32_eq y, a, b
        f32_ordered eq, y, a, b
.endm

.macro  f32_lt y, a, b
        f32_ordered lt, y, a, b
.endm

.macro  f32_le y, a, b
        f32_ordered le, y, a, b
.endm

; ---- Conversions. Those to integers round towards zero, and the value must fit.

.macro  f32_from_i32 y, a
        cvt.f32.fx y, a, 0
.endm

.macro  f32_from_u32 y, a
        register_like y, top
        register_like y, lost
        shr     top, a, 31                      ; `cvt` is signed, so a large value is halved
        and     lost, a, top
        shr     y, a, top
        or      y, y, lost
        cvt.f32.fx y, y, 0
        mad     y, top, 1 << 23, y
.endm

.macro  f32_from_u64 y, a
        register_like y, zeros
        pair_like y, top
        i64_clz zeros, a
        min     zeros, zeros, 33
        i64_shl top, a, zeros
        minu    top[0], top[0], 1
        or      top[0], top[0], top[1]
        and     top[0], top[0], 1
        shr     y, top[1], 1
        or      y, y, top[0]
        cvt.f32.fx y, y, 0
        sub     zeros, 33, zeros
        mad     y, zeros, 1 << 23, y
.endm

.macro  f32_from_i64 y, a
        register_like y, sign
        pair_like y, size
        and     sign, a[1], 0x80000000
        i64_abs size, a
        f32_from_u64 y, size
        or      y, y, sign
.endm

; This one saturates, and a NaN gives 0.
.macro  i32_from_f32 y, a
        register_like y, whole
        condition_like y, below_one
        extu    whole, a, 23, 8
        cmp.ltu below_one, whole, 127
        sub     whole, whole, 127
        shr     whole, 0x7fffff, whole
        andn    whole, a, whole
        sel     whole, below_one, 0, whole
        cvt.fx.f32 y, whole, 0
.endm

; Gives the magnitude of a as significand >> shift, when that is a word of `bits` bits.
.macro  f32_as_shift significand, shift, a, bits
        extu    shift, a, 23, 8
        sub     shift, 126 + bits, shift
        shl     significand, a, 8
        or      significand, significand, 0x80000000
.endm

.macro  u32_from_f32 y, a
        register_like y, shift
        f32_as_shift y, shift, a, 32
        shr     y, y, shift
.endm

.macro  u64_from_f32 y, a
        register_like y[0], shift
        f32_as_shift y[1], shift, a, 64
        u64_shr y, [0, y[1]], shift
.endm

.macro  i64_from_f32 y, a
        pair_like y[0], size
        u64_from_f32 size, a
        i64_apply_sign y, size, a
.endm
