; Integer helpers for sizes and indices. Values are unsigned, in scalar or PE registers.
.once
.include "generic.inc"

; y = x rounded up to a multiple of a power of two, which is a constant or a register other than y.
.macro  align_up y, x, multiple
        .if     is_const(multiple)
        .assert multiple > 0 && (multiple & (multiple - 1)) == 0, "align_up needs a power of two"
        add     y, x, multiple - 1
        and     y, y, -multiple
        .else
        register_like y, mask
        sub     mask, multiple, 1
        add     y, x, mask
        andn    y, y, mask
        .endif
.endm

; quotient = x / divisor, rounded up. Uses the divider.
.macro  divide_up quotient, x, divisor
        register_like quotient, one
        register_like quotient, rest
        minu    one, x, 1                       ; (x - 1) / divisor + 1 cannot overflow
        sub     rest, x, one
        divu    quotient, rest, divisor
        add     quotient, quotient, one
.endm

; quotient = x / divisor, exactly and without the divider. x < 2^31, and the divisor is a constant.
.macro  divide_by_constant quotient, x, divisor
        .assert divisor > 0 && divisor < 1 << 31, "the divisor must be from 1 to 2^31 - 1"
        .if     (divisor & (divisor - 1)) == 0
        shr     quotient, x, log2(divisor)
        .else
        .equ    BITS, floor(log2(divisor))
        mulhu   quotient, x, (1 << (32 + BITS)) / divisor + 1
        shr     quotient, quotient, BITS
        .endif
.endm

; Prepares `inverse`, an array of two registers, for divide_by. 0 < divisor < 2^31.
.macro  invert inverse, divisor
        .alias  multiplier, inverse[0]
        .alias  bits, inverse[1]
        sub     bits, divisor, 1
        clz     bits, bits
        sub     bits, 32, bits
        shl     multiplier, 1, bits             ; 2^(31 + bits) / divisor + 1, less its top bit
        sub     multiplier, multiplier, divisor
        fxdiv   multiplier, multiplier, divisor, 31
        add     multiplier, multiplier, 0x80000001
.endm

; quotient = x / the divisor that was inverted, exactly and without the divider. x < 2^31.
.macro  divide_by quotient, x, inverse
        shl     quotient, x, 1
        mulhu   quotient, quotient, inverse[0]
        shr     quotient, quotient, inverse[1]
.endm

; Shares `total` items among the cores as evenly as possible: this one takes `count` from `first`.
; `total` may be either result. With `part` and `parts`, they are shared in that many ways instead.
.macro  core_share first, count, total, part = %core, parts = %cores
        .sreg   each, spare
        divu    each, total, parts
        mul     spare, each, parts
        sub     spare, total, spare
        min     first, spare, part
        mad     first, each, part, first
        cmp.lt  count, part, spare
        add     count, count, each
.endm
