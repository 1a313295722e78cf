; 64-bit integers, inline.
;
; A value is a pair of registers, low word first: an array of two, or a list such as [va0, va1].
; The result is in scalars or in PE registers, and may be one of the arguments.
.once
.include "generic.inc"

.macro  i64_add y, a, b
        register_like y[0], carried
        carry   carried, a[0], b[0]
        add     carried, carried, a[1]
        add     y[0], a[0], b[0]
        add     y[1], carried, b[1]
.endm

.macro  i64_sub y, a, b
        register_like y[0], borrowed
        cmp.ltu borrowed, a[0], b[0]
        add     borrowed, borrowed, b[1]
        sub     y[0], a[0], b[0]
        sub     y[1], a[1], borrowed
.endm

.macro  i64_neg y, a
        i64_sub y, [0, 0], a
.endm

; y = -a if the word `sign` is negative, else a.
.macro  i64_apply_sign y, a, sign
        register_like y[0], mask
        sra     mask, sign, 31
        xor     y[0], a[0], mask
        xor     y[1], a[1], mask
        i64_sub y, y, [mask, mask]
.endm

.macro  i64_abs y, a
        i64_apply_sign y, a, a[1]
.endm

; y = the low 64 bits of a x b, signed or not.
.macro  i64_mul y, a, b
        pair_like y[0], part
        mulhu   part[0], a[0], b[0]
        mul     part[1], a[0], b[1]
        mad     part[0], a[1], b[0], part[0]
        mul     y[0], a[0], b[0]
        add     y[1], part[0], part[1]
.endm

; y = a << count. The count is a register other than y's, or a constant; 64 or more gives 0.
.macro  i64_shl y, a, count
        register_like y[0], crossing
        .if     !is_const(count)
        register_like y[0], whole
        sub     crossing, 32, count             ; a negative count shifts everything out
        shr     crossing, a[0], crossing
        sub     whole, count, 32
        shl     whole, a[0], whole
        or      crossing, crossing, whole
        .elif   count < 32
        shr     crossing, a[0], 32 - count
        .else
        shl     crossing, a[0], count - 32
        .endif
        shl     y[1], a[1], count
        shl     y[0], a[0], count
        or      y[1], y[1], crossing
.endm

; y = a >> count, unsigned; 64 or more gives 0.
.macro  u64_shr y, a, count
        register_like y[0], crossing
        .if     !is_const(count)
        register_like y[0], whole
        sub     crossing, 32, count
        shl     crossing, a[1], crossing
        sub     whole, count, 32
        shr     whole, a[1], whole
        or      crossing, crossing, whole
        .elif   count < 32
        shl     crossing, a[1], 32 - count
        .else
        shr     crossing, a[1], count - 32
        .endif
        shr     y[0], a[0], count
        shr     y[1], a[1], count
        or      y[0], y[0], crossing
.endm

; y = a >> count, signed; 64 or more gives the sign.
.macro  i64_shr y, a, count
        register_like y[0], sign
        sra     sign, a[1], 31
        xor     y[0], a[0], sign
        xor     y[1], a[1], sign
        u64_shr y, y, count
        xor     y[0], y[0], sign
        xor     y[1], y[1], sign
.endm

; zeros, one register, = the leading zero bits of a; 64 for 0.
.macro  i64_clz zeros, a
        register_like zeros, low
        register_like zeros, empty
        clz     low, a[0]
        clz     zeros, a[1]
        shr     empty, zeros, 5
        mad     zeros, empty, low, zeros
.endm

; y, a register or a predicate, = whether a `relation` b: any relation that `cmp` has.
.macro  i64_cmp relation, y, a, b
        pair_like y, rank
        cmp.gtu rank[0], a[0], b[0]             ; the low words' order, for equal high words
        cmp.ltu rank[1], a[0], b[0]
        condition_like y, differ
        cmp.ne  differ, a[1], b[1]
        sel     rank[0], differ, a[1], rank[0]
        sel     rank[1], differ, b[1], rank[1]
        cmp.{relation} y, rank[0], rank[1]
.endm

; inverse = a little under 2^61 / top, where top has bit 30 as its highest. It is still too small
; for any value that `top` was cut from, and is within a relative 2^-29. Uses the divider.
.macro  u64_inverse inverse, top
        fxdiv   inverse, 0x3fffffff, top, 31
.endm

; quotient = a / b and remainder = a % b, unsigned. b = 0 leaves a as the remainder.
; Each of three estimates from b's inverse falls short, and gains 29 bits.
.macro  u64_divmod quotient, remainder, a, b
        register_like quotient[0], inverse
        register_like quotient[0], shift
        pair_like quotient[0], rest
        pair_like quotient[0], sum
        pair_like quotient[0], part
        i64_clz shift, b
        i64_shl part, b, shift
        shr     inverse, part[1], 1
        u64_inverse inverse, inverse
        sub     shift, 63, shift
        mov     rest[0], a[0]
        mov     rest[1], a[1]
        shl     inverse, inverse, 1
        .rept   3, i
        .scope
        register_like quotient[0], low
        mulhu   low, rest[0], inverse
        mul     part[0], rest[1], inverse
        mulhu   part[1], rest[1], inverse
        add     part[0], part[0], low
        cmp.ltu low, part[0], low
        add     part[1], part[1], low
        .endscope
        .if     i == 0
        u64_shr sum, part, shift
        i64_mul part, sum, b
        .else
        u64_shr part, part, shift
        i64_add sum, sum, part
        i64_mul part, part, b
        .endif
        i64_sub rest, rest, part
        .endr
        .alias  short, shift
        i64_cmp geu, short, rest, b
        mul     part[0], b[0], short
        mul     part[1], b[1], short
        i64_add quotient, sum, [short, 0]
        i64_sub remainder, rest, part
.endm

; The same for signed values, rounding towards zero. The remainder has a's sign.
.macro  i64_divmod quotient, remainder, a, b
        pair_like quotient[0], sign
        pair_like quotient[0], divisor
        xor     sign[0], a[1], b[1]
        mov     sign[1], a[1]
        i64_abs divisor, b
        i64_abs remainder, a
        u64_divmod quotient, remainder, remainder, divisor
        i64_apply_sign quotient, quotient, sign[0]
        i64_apply_sign remainder, remainder, sign[1]
.endm
