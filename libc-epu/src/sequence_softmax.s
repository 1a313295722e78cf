; Softmax along the rows of a matrix of floats. <epu/sequence/rows.h> gives the job.
;
; An element's weight is 2^-drop, where the drop is its distance below the row's greatest. The drop's
; whole part stays apart as an exponent, so a small result is as precise as a large one.
.include "record.inc"

        .equ    SPACING, 4
        .equ    FINEST, -21                     ; an exponent under which a drop of 768 still fits
        ; 2^-f from 0 to 1, within 2e-7, from the highest power down
        .equ    SERIES, [-0.000943446q30, 0.009202028q30, -0.055293925q30, \
                         0.240178867q30, -0.693143564q30, 1q30]

.macro  to_order to, from
        sra     to, from, 31
        shr     to, to, 1
        xor     to, to, from
.endm

; Gives each row's greatest value, as an integer under the exponent.
.macro  find_top top, exponent, is_finite
        .vreg   size
        .preg   test
        mov     top, -1 << 31
        mov     size, 0
        begin_pass
        .rept   UNROLL, i
        to_order spare[i], x[i]
        .endr
        fold    max, top, spare
        each    and, x, x, 0x7fffffff
        fold    max, size, x
        end_pass
        over_row max, top
        over_row max, size
        cmp.le  is_finite, size, INFINITE
        to_order size, top
        and     top, size, 0x7fffffff
        cmp.lt  test, top, INFINITE
        exponent_for exponent, top
        and     is_finite, is_finite, test
        max     exponent, exponent, FINEST
        mov     top, size
        under   [top], exponent
.endm

; Replaces each value by its weight's 22 leading bits, above 8 that count its halvings. Their sum,
; with 30 fraction bits, is upper x 2^16 + lower.
.macro  weigh top, exponent, upper, lower
        .vreg   least, shift, halvings[UNROLL]
        add     least, exponent, 31 + 127       ; any float below this one is as good as -inf
        min     least, least, 255
        shl     least, least, 23
        or      least, least, 1 << 31
        add     shift, exponent, 24
        mov     upper, 0
        mov     lower, 0
        begin_pass
        each    minu, x, x, least
        under   x, exponent
        .rept   UNROLL, i
        sub.sat x[i], top, x[i]
        .endr
        each    shl.sat, x, x, shift
        each    fxmul, x, x, fx(1 / log(2), 30), 31
        each    shr, halvings, x, 23
        each    and, spare, x, (1 << 23) - 1
        each    fxmul, x, spare, SERIES[0], 23
        .irp    term, slice(SERIES, 1, len(SERIES) - 2)
        each    add, x, x, term
        pairs   fxmul, x, x, spare, 23
        .endr
        each    add, x, x, SERIES[len(SERIES) - 1]
        each    andn, x, x, 255
        pairs   shr.round, spare, x, halvings
        pairs   or, x, x, halvings
        put     0, x
        fold    add, lower, spare
        each    shr, spare, spare, 16
        fold    add, upper, spare
        end_pass
        over_row add, upper
        over_row add, lower
        mad     lower, upper, -(1 << 16), lower
.endm

.macro  share_out upper, lower, is_finite
        .vreg   rise, inverse
        shr     rise, lower, 16
        and     lower, lower, 0xffff
        add     upper, upper, rise
        headroom rise, upper
        shl     upper, upper, rise
        shl     lower, lower, rise
        shr     lower, lower, 16
        add     upper, upper, lower
        fxdiv   inverse, 1 << 29, upper, 30
        sub     rise, 45, rise
        begin_pass
        each    and, spare, x, 255
        pairs   sub, x, x, spare
        each    fxmul, x, x, inverse, 30
        each    shl, spare, spare, 23
        each    cvt.f32.fx, x, x, rise
        pairs   subu.sat, x, x, spare
        .rept   UNROLL, i
        sel     x[i], is_finite, x[i], 0x7fc00000
        .endr
        put     0, x
        end_pass
.endm

.global epu_softmax_rows
.func   epu_softmax_rows
        .compiled                               ; PEs without a row compute on what LRM held before
        .include "sequence/spread.inc"
        .sreg   floats, minus_infinity
        .vreg   top, exponent, upper, lower
        .preg   is_finite
        ld.i32  floats, ocm[sa0 + 4 * 10]
        open_batch
        mov     minus_infinity, 0xff800000
again:  load_group minus_infinity
        find_top top, exponent, is_finite
        weigh   top, exponent, upper, lower
        share_out upper, lower, is_finite
        store_group 0, floats
        next_group again
        ret
.endfunc
