; Between FP32, in which results cross DDR, and fixed point, in which all arithmetic is done.
.once

.equ    MAX_FRACTION, 62
.equ    LEAST_BITS, -30                         ; the fraction bits that lower_exponent can take
.equ    MOST_BITS, 100

; bits = how many fraction bits give the FP32 number x 30 bits in all, from 0 to MAX_FRACTION.
.macro  fraction_for bits, x
        extu    bits, x, 23, 8
        subu.sat bits, 127 + 29, bits
        min     bits, bits, MAX_FRACTION
.endm

; These two make x / 2^bits as FP32, and each leaves a cycle free before its result can be used.
; The bits come off the exponent, which 0 lacks, so x is first made odd.
.macro  odd_float y, x
        or      y, x, 1
        cvt.f32.fx y, y, 0
.endm

.macro  lower_exponent y, bits
        mad     y, bits, -(1 << 23), y
.endm

; x += y, in FP32. y is destroyed.
.macro  add_floats x, y
        .vreg   bits, other
        and     bits, x, 0x7fffffff
        and     other, y, 0x7fffffff
        max     bits, bits, other
        fraction_for bits, bits
        cvt.fx.f32 x, x, bits
        cvt.fx.f32 y, y, bits
        add     x, x, y
        cvt.f32.fx x, x, bits
.endm
