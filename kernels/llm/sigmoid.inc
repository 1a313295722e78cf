; The sigmoid from a table, with straight lines between its entries. It is within 0.0002, and takes
; a quarter of the instructions of fx_sigmoid.
.once

.equ    SIGMOID_STEPS, 256                      ; of 1/8, from -16 up
.equ    SIGMOID_BITS, 27                        ; of the argument, so that a word spans the table

        .data
        .align  4
sigmoids:
        .rept   SIGMOID_STEPS, i
        .word   fx(1 / (1 + exp(16 - i / 8)), 30)
        .endr
        .text

; y = sigmoid(x), with 30 fraction bits, from a copy of `sigmoids` at lrm[table]. x is destroyed.
.macro  look_up_sigmoid y, x, table
        .vreg   index, rise
        xor     x, x, 1 << 31
        minu    x, x, ((SIGMOID_STEPS - 1) << 24) - 1
        shr     index, x, 24
        ld.table.i32 y, lrm[table], index, SIGMOID_STEPS - 1
        ld.table.i32 rise, lrm[table + 4], index, SIGMOID_STEPS - 1
        and     x, x, 0xffffff
        sub     rise, rise, y
        fxmul   rise, rise, x, 24
        add     y, y, rise
.endm
