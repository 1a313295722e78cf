; FP32 to and from fixed point, for the convolutions of compiled graphs.
;
; A conversion takes 0 to 63 fraction bits. Any other exponent leaves an excess, which costs a few
; more instructions. So values of ordinary size are fast, and the rest are still right.
.once

.macro  split_exponent fraction, excess, is_extreme, exponent
        satu    fraction, exponent, 6
        sub     excess, exponent, fraction
        shl     excess, excess, 23
        cmp.ne  is_extreme, excess, 0
.endm

; Adds `excess` to the exponent field of each float that is not 0. `size` and `change` are lost.
.macro  add_to_exponents floats, excess, size, change
        .irp    x, floats
        and     size, x, 0x7fffffff
        xor     x, x, size
        cmp.ne  change, size, 0
        mul     change, change, excess
        add.sat size, size, change
        max     size, size, 0
        min     size, size, 0x7f800000
        or      x, x, size
        .endr
.endm

.macro  to_fixed floats, fraction, excess, is_extreme, size, change
        loop    is_extreme
        add_to_exponents floats, excess, size, change
        endloop
        .irp    x, floats
        cvt.fx.f32 x, x, fraction
        .endr
.endm

; operation r, r, operand, for each register.
.macro  on_each operation, registers, operand
        .irp    r, registers
        {operation} r, r, operand
        .endr
.endm
