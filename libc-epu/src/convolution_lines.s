; Passes over the lines of an image, for the convolutions of compiled graphs: finding the largest
; magnitude, and rounding to what the MAC units take. <epu/convolution/routines.h> gives the job.
;
; A unit is WAYS elements in each PE: along a line, or from that many lines if they are short. One is
; loaded while the last is worked on. A unit at an edge moves back to end where the image does, so
; all are alike, and nothing outside is touched.
.include "convolution_floats.inc"
.include "integer.inc"
.include "record.inc"

.equ    WAYS, 7                                 ; one for each predicate
.equ    GUARD_BITS, 12                          ; below the result of a multiply, for rounding

; Starts loading a unit, notes where it will go, and moves on.
.macro  load_unit values, destination, FROM
        mad     at, offset, FROM, from
        mad     destination, offset, to_step, to
        cmp.eq  wraps, offset, last
        .rept   WAYS, i
 @live[i] ld.tile.u{FROM_BITS} values[i], ocm[at + from_offset[i]]
        .endr
        loop    wraps
        min     unit_lines, unit_lines, lines
        sub     lines, lines, unit_lines
        mad     from, unit_lines, from_pitch, from
        mad     to, unit_lines, to_pitch, to
        neg     offset, unit
        endloop
        add     offset, offset, unit
        min     offset, offset, last
        sub     units, units, 1
.endm

.macro  use_unit values, destination, FROM, TO, IS_SPACED
        .if     TO == 0
        on_each "and", values, (1 << FROM_BITS - 1) - 1
        .rept   WAYS, i
 @live[i] max   va0, va0, values[i]
        .endr
        .exitm
        .elseif FROM > 1
        .if     FROM == 2
        on_each "shl", values, 16
        .endif
        to_fixed values, fraction, excess, is_extreme, size, change
        on_each "mulh", values, multiplier
        on_each "sra.round", values, GUARD_BITS
        .endif
        .rept   WAYS, i
        .if     IS_SPACED
        add     at, destination, to_offset[i]
 @live[i] st.tile.u{TO_BITS} ocm[at], values[i], to_row_step, to_step
        .else
 @live[i] st.tile.u{TO_BITS} ocm[destination + to_offset[i]], values[i]
        .endif
        .endr
.endm

; FROM and TO are the bytes in an element. A TO of 0 only measures.
.macro  pass FROM, TO, IS_SPACED = 0
        .equ    FROM_BITS, 8 * FROM
        .equ    TO_BITS, 8 * TO
        br.ne   kind, 16 * FROM + 2 * TO + IS_SPACED, other
again:  load_unit odd, odd_to, FROM
        loop    has_even
        use_unit even, even_to, FROM, TO, IS_SPACED
        endloop
        cmp.gt  has_even, units, 0
        loop    has_even
        load_unit even, even_to, FROM
        endloop
        use_unit odd, odd_to, FROM, TO, IS_SPACED
        br.gt   units, 0, again
        loop    has_even
        use_unit even, even_to, FROM, TO, IS_SPACED
        endloop
        ret
other:
.endm

.macro  count_units count, size
        add     count, size, WAYS - 1
        divide_by_constant count, count, WAYS
.endm

.global epu_convolution_lines
.func   epu_convolution_lines
        .sreg   from, from_bytes, from_pitch, to, to_bytes, to_step, to_pitch, length, lines
        .sreg   exponent, multiplier, fraction, excess, is_extreme, to_row_step
        .sreg   kind, unit, unit_lines, units, offset, last, wraps, at, odd_to, even_to, has_even
        .sreg   from_offset[WAYS], to_offset[WAYS]
        .vreg   odd[WAYS], even[WAYS], size, change
        .preg   live[WAYS]
        .allow  unwritten                       ; the even unit is used only once it is loaded

        load_words sa0, from, from_bytes, from_pitch, to, to_bytes, to_step, to_pitch, length, \
                   lines, exponent, multiplier
        .scope
        .sreg   turns, units_down, goes_down, from_way, to_way, lane_way, line_way
        sub     turns, length, 1
        shr     turns, turns, %log_pes
        add     turns, turns, 1
        count_units units, turns
        count_units units_down, lines
        mul     units, units, lines
        mul     units_down, units_down, turns
        cmp.lt  goes_down, units_down, units
        min     units, units, units_down
        mul     from_way, %pes, from_bytes
        mul     to_way, %pes, to_step
        mul     unit, %pes, WAYS
        mul     unit_lines, goes_down, WAYS
        sel     from_way, goes_down, from_pitch, from_way
        sel     to_way, goes_down, to_pitch, to_way
        sel     unit, goes_down, %pes, unit
        sel     lane_way, goes_down, 0, %pes
        min     unit, unit, length
        min     unit_lines, unit_lines, lines
        max     unit_lines, unit_lines, 1
        .rept   WAYS, i
        mad     size, lane_way, i, %pe
        mul     line_way, goes_down, i
        mul     from_offset[i], from_way, i
        mul     to_offset[i], to_way, i
        cmp.lt  line_way, line_way, lines
        sel     at, line_way, unit, 0
        cmp.lt  live[i], size, at
        mov     odd[i], 0
        mov     even[i], 0
        .endr
        .endscope
        sub     last, length, unit
        sub     lines, lines, unit_lines
        mul     to_row_step, to_step, %n
        split_exponent fraction, excess, is_extreme, exponent
        cmp.ne  kind, to_step, to_bytes
        mad     kind, to_bytes, 2, kind
        mad     kind, from_bytes, 16, kind
        mov     offset, 0
        mov     has_even, 0
        mov     va0, 0
        pass    2, 1
        pass    4, 2
        pass    4, 1
        pass    2, 2
        pass    1, 1
        pass    4, 0
        pass    2, 0
        pass    4, 2, IS_SPACED = 1
        pass    4, 1, IS_SPACED = 1
        pass    1, 1, IS_SPACED = 1
        ret
.endfunc
