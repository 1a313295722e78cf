; A run of elements in each PE's LRM, above C's stack. One tile load brings it, and every pass over it
; then takes a few cycles for each element and waits for nothing. An element is a record of SPACING
; bytes, whose first word is its value. Macros with `run` and APART also take another such run.

        .equ    UNROLL, 4                   ; elements in a turn, which hide each other's latency
        .equ    LEAST_EXPONENT, -126
        .equ    MOST_EXPONENT, 96           ; beyond it a 32-bit value may not fit FP32
        .equ    INFINITE, 0x7f800000

        ; The PEs that are on have `whole` elements, and the first `longer` one more.
        .sreg   whole, longer, turns, at
        .preg   is_on, is_longer
        .vreg   x[UNROLL], spare[UNROLL]

; Deals `length` elements to 2^lane_bits PEs, of which this is number `lane`.
.macro  deal length, lane_bits, lane
        shr     whole, length, lane_bits
        shl     at, whole, lane_bits
        sub     longer, length, at
        cmp.lt  is_longer, lane, longer
        sub     turns, length, 1
        shr     turns, turns, lane_bits
        shr     turns, turns, log2(UNROLL)
        add     turns, turns, 1
        mad     at, turns, UNROLL * SPACING, s55
        assert.le at, %lrm_size, "a row of this model needs more LRM on so few PEs"
.endm

; Sets a field of the elements past the whole ones, in the PEs where they are padding.
.macro  pad field, filler, run = s55, APART = SPACING
        .sreg   count
        shl     count, turns, log2(UNROLL)
        br.eq   count, whole, done
        mad     at, whole, APART, run
        sub     count, count, whole
@!is_longer st.i32 lrm[at + field], filler
        sub     count, count, 1
        loop    count
        add     at, at, APART
        st.i32  lrm[at + field], filler
        endloop
done:
.endm

; Moves a field of the runs in (ld) or out (st). In OCM, element k of a PE is at
; address + its row x row_step + its column x column_step + k x step.
.macro  move direction, type, field, address, row_step, column_step, step, run = s55, APART = SPACING
        .sreg   spacing, one, last
        .preg   has_more
  .macro transfer guard, place, count
        .if     direction == "ld"
 @guard ld.tile.{type} lrm[at], ocm[place], count, row_step, column_step, step, spacing
        .else
 @guard st.tile.{type} ocm[place], lrm[at], count, row_step, column_step, step, spacing
        .endif
  .endm
        mov     spacing, APART
        mov     one, 1
        mad     last, whole, step, address
        add     at, run, field
        and     has_more, is_on, is_longer
        transfer is_on, address, whole
        br.eq   longer, 0, done
        mad     at, whole, APART, at
        transfer has_more, last, one
done:
.endm

; ---- A pass is `begin_pass`, instructions on x through the macros below, and `end_pass`.

.macro  begin_pass run = s55, APART = SPACING
        mov     at, run
        loop    turns
        fetch   x, 0, APART
.endm

.macro  end_pass APART = SPACING
        add     at, at, UNROLL * APART
        endloop
.endm

.macro  fetch to, field, APART = SPACING
        .rept   UNROLL, i
        ld.i32  to[i], lrm[at + APART * i + field]
        .endr
.endm

.macro  put field, from
        .rept   UNROLL, i
        st.i32  lrm[at + SPACING * i + field], from[i]
        .endr
.endm

; One instruction for each element: the first two operands are arrays, or with `pairs` three.
.macro  each operation, to, from, rest...
        .rept   UNROLL, i
        {operation} to[i], from[i], rest...
        .endr
.endm

.macro  pairs operation, to, a, b, rest...
        .rept   UNROLL, i
        {operation} to[i], a[i], b[i], rest...
        .endr
.endm

.macro  fold operation, total, from
        .rept   UNROLL, i
        {operation} total, total, from[i]
        .endr
.endm

; ---- Floats as integers under an exponent

; The exponent under which a magnitude is an integer below 2^29. Its floor keeps 0 at 0 in `under`.
.macro  exponent_for exponent, magnitude
        shr     exponent, magnitude, 23
        max     exponent, exponent, 32
        sub     exponent, exponent, 155
.endm

; Replaces floats by the nearest integers to them over 2^exponent.
.macro  under values, exponent
        .rept   len(values), i
        extu    spare[i], values[i], 23, 8
        min     spare[i], spare[i], exponent
        mad     spare[i], spare[i], -(1 << 23), values[i]
        .endr
        .rept   len(values), i
        cvt.fx.f32 values[i], spare[i], 0
        .endr
.endm

; The reverse, where `power` is the exponent times 2^23.
.macro  to_floats values, power
        .preg   is_zero[2]
        .rept   len(values) / 2, pair
        .rept   2, i
        cmp.eq  is_zero[i], values[2 * pair + i], 0
        cvt.f32.fx values[2 * pair + i], values[2 * pair + i], 0
        .endr
        .rept   2, i
@!is_zero[i] add values[2 * pair + i], values[2 * pair + i], power
        .endr
        .endr
.endm

; How far a number that is not negative can move left and stay below 2^30.
.macro  headroom bits, number
        or      bits, number, 1
        clz     bits, bits
        sub     bits, bits, 2
.endm
