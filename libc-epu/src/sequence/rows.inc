; The body of the functions that normalise and round. A row becomes integers under one exponent as
; soon as its greatest magnitude is known.
;
; A norm's rows arrive in banks of their own, so the next group loads while one is worked on.

        .equ    GAIN, 4                     ; the fields of an element, after its value
        .equ    OFFSET, 8
        .equ    FLOAT, 12
        .equ    NOT_FINITE, 10000           ; an exponent that makes a NaN of all that it touches

        .include "spread.inc"

        .sreg   rounded, limit, scales, scale_stride, terms, has_halves
        .vreg   exponent, peak              ; of the row's integers
        .preg   is_finite

; Starts a pass that takes the arrivals under the exponent, and keeps them.
.macro  begin_first_pass
        mov     at, s55
        mov     arrival, arrivals
        loop    turns
        .rept   UNROLL, i
        ld.i32  x[i], lrm[arrival + 4 * i]
        .endr
        add     arrival, arrival, 4 * UNROLL
        under   x, exponent
        put     0, x
.endm

.macro  load_next_group
        .preg   was_on
        mov     was_on, is_on
        mad     from, from_stride, group_rows, from
        sub     rows, rows, group_rows
        br.le   rows, 0, done
        load_group 0, arrivals, 4
        mov     is_on, was_on
done:
.endm

; Leaves the values as floats, for the next pass to take under the exponent.
.macro  measure_rows run
        mov     peak, 0
        begin_pass run, 4
        each    and, x, x, 0x7fffffff
        fold    max, peak, x
        end_pass 4
        sel     peak, is_on, peak, 0
        over_row max, peak
        cmp.lt  is_finite, peak, INFINITE
        exponent_for exponent, peak
        under   [peak], exponent
.endm

; Leaves each value's distance from the mean. The sum is exact, in two parts, so a large mean costs
; no precision. A row has up to 2^14 terms.
.macro  centre_rows
        .sreg   shift
        .vreg   upper, wrapped, mean
        clz     shift, length
        sub     shift, 32, shift
        mov     upper, 0
        mov     wrapped, 0
        begin_first_pass
        fold    add, wrapped, x
        each    sra, x, x, shift
        fold    add, upper, x
        end_pass
        load_next_group
        over_row add, upper
        div     upper, upper, length
        over_row add, wrapped
        shl     upper, upper, shift
        mul     mean, upper, length
        sub     wrapped, wrapped, mean
        div     wrapped, wrapped, length
        add     mean, upper, wrapped
        pad     0, mean
        mov     peak, 0
        begin_pass
        each    sub, x, x, mean
        put     0, x
        each    abs, x, x
        fold    max, peak, x
        end_pass
        over_row max, peak
.endm

; The mean of the squares, as a float. The values could move `rise` bits to the left.
.macro  mean_square mean, rise
        .sreg   bits
        .vreg   shift, field
        .preg   test
        clz     bits, turns
        sub     bits, 30 + 32 + log2(UNROLL), bits
        mad     shift, rise, -2, bits
        mov     mean, 0
        max     shift, shift, 0
        begin_pass
        pairs   fxmul, x, x, x, shift
        fold    add, mean, x
        end_pass
        shr.round mean, mean, lane_bits
        over_row add, mean
        clz     bits, length
        sub     bits, 31, bits
        fxdiv   mean, mean, length, bits
        mad     shift, exponent, 2, shift
        sub     bits, lane_bits, bits
        add     shift, shift, bits
        cvt.f32.fx mean, mean, 0
        shr     field, mean, 23
        cmp.ne  test, field, 0
  @test add     field, field, shift
        mad     mean, shift, 1 << 23, mean
        cmp.gt  test, field, 0
        sel     mean, test, mean, 0
        cmp.lt  test, field, 255
        sel     mean, test, mean, INFINITE
.endm

; value = value x gain / sqrt(mean square + epsilon) + offset. The lesser term is shifted down.
.macro  normalise_rows
        .vreg   rise, factor
        .preg   test
        br.eq   centres, 0, as_they_are
        centre_rows
        br      centred
as_they_are:
        begin_first_pass
        end_pass
        load_next_group
centred:
        headroom rise, peak
        .scope
        .vreg   mean, term
        mean_square mean, rise
        mov     term, epsilon
        f32_add mean, mean, term
        f32_sqrt mean, mean
        shr     term, mean, 23
        sub     exponent, exponent, term
        sub     term, term, 1
        cmp.ltu test, term, 254
        and     is_finite, is_finite, test
        mad     mean, term, -(1 << 23), mean
        fxdiv   factor, 1 << 23, mean, 30
        .endscope

        .vreg   shift, offset_shift
        sub     shift, exponent, rise
        add     shift, shift, gain_exponent
        add     shift, shift, 127 + 32      ; the exponent of a value times its gain and the factor
        cmp.ne  test, peak, 0
        sel     exponent, test, shift, LEAST_EXPONENT
        max     exponent, exponent, offset_exponent
        sub     offset_shift, exponent, offset_exponent
        sub     shift, exponent, shift
        max     shift, shift, 0
        add     shift, shift, 30
        sub     rise, 32, rise
        cmp.le  test, exponent, MOST_EXPONENT
        mov     peak, 0
        and     is_finite, is_finite, test
        begin_pass
        fetch   spare, GAIN
        pairs   fxmul, x, x, spare, rise
        fetch   spare, OFFSET
        each    fxmul, x, x, factor, shift
        each    sra.round, spare, spare, offset_shift
        pairs   add, x, x, spare
        put     0, x
        each    abs, x, x
        fold    max, peak, x
        end_pass
        over_row max, peak
.endm

.macro  store_floats
        .vreg   power
        shl     power, exponent, 23
        begin_pass
        to_floats x, power
        .rept   UNROLL, i
        sel     x[i], is_finite, x[i], 0x7fc00000
        .endr
        put     FLOAT, x
        end_pass
        store_group FLOAT, floats
.endm

; Scales the row so that its peak is the limit, and stores what each integer then stands for.
.macro  store_rounded
        .sreg   limit_rise, top, stride
        .vreg   rise, inverse, shift, step
        .sreg   row_step, column_step
        headroom limit_rise, limit
        shl     top, limit, limit_rise
        headroom rise, peak
        shl     peak, peak, rise
        max     peak, peak, 1 << 29
        fxdiv   inverse, top, peak, 29
        fxdiv   step, peak, top, 29
        sub     shift, 29, rise
        begin_pass
        .if     !NORMALISES
        under   x, exponent
        .endif
        each    fxmul, x, x, inverse, shift
        each    sra.round, x, x, limit_rise
        put     0, x
        end_pass
        mov     stride, length
        br.gt   limit, 127, wide
        move_rows "st", i8, 0, rounded, stride
        br      stored
wide:   br.eq   has_halves, 0, whole_numbers
        begin_pass
        each    cvt.f32.fx, x, x, 0
        each    cvt.f16.f32, x, x
        put     0, x
        end_pass
whole_numbers:
        shl     stride, length, 1
        move_rows "st", i16, 0, rounded, stride
stored: mad     rounded, stride, group_rows, rounded

        sub     exponent, exponent, rise
        clz     rise, step
        sub     rise, rise, 1
        shl     step, step, rise
        sub     exponent, exponent, rise
        add     exponent, exponent, limit_rise
        sub     exponent, exponent, 29
        sel     exponent, is_finite, exponent, NOT_FINITE
        steps_of row_step, column_step, 0, scale_stride
        add     at, scales, 4
 @is_on st.tile.i32 ocm[scales], step, row_step, column_step
 @is_on st.tile.i32 ocm[at], exponent, row_step, column_step
        mad     scales, scale_stride, group_rows, scales
.endm

.macro  load_terms field
        pad     field, 0
        move_rows "ld", i32, field, terms, 0
        mad     terms, length, 4, terms
.endm

        add     at, sa0, 4 * 5
        load_words at, rounded, limit, scales, scale_stride, terms
        ld.i32  has_halves, ocm[sa0 + 4 * 13]
        open_batch
        .if     NORMALISES
        .sreg   floats, centres, epsilon, gain_exponent, offset_exponent, arrivals, arrival
        add     at, sa0, 4 * 10
        load_words at, floats, centres, epsilon
        mad     at, length, 8, terms
        load_words at, gain_exponent, offset_exponent
        mad     arrivals, turns, UNROLL * SPACING, s55
        add     arrivals, arrivals, 255
        andn    arrivals, arrivals, 255
        mad     at, turns, UNROLL * 4, arrivals
        assert.le at, %lrm_size, "a row of this model needs more LRM on so few PEs"
        mov     is_on, 1
        load_terms GAIN
        load_terms OFFSET
        load_group 0, arrivals, 4
again:  min     at, rows, group_rows
        cmp.lt  is_on, own_row, at
        measure_rows arrivals
        normalise_rows
        br.eq   floats, 0, round
        store_floats
round:  br.eq   limit, 0, next
        store_rounded
next:   br.gt   rows, 0, again
        .else
again:  load_group 0
        measure_rows s55
        store_rounded
        next_group again
        .endif
        ret
