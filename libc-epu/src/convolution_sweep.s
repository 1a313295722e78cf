; The inner loop of a compiled graph's convolution. <epu/convolution/routines.h> gives the job.
;
; Each PE holds a piece of one filter in LRM, and the windows of the image sweep past it. Windows
; are taken in groups. While the MAC units work on one group, the ALUs finish the one before, in
; fixed point, and the OCM queue brings a slice of the next piece to LRM. That comes in slices
; because a broadcast waits for earlier stores, and they would wait behind one long load.
;
; `loop flag` runs a block once or not at all, in one cycle where a branch takes three.
.include "convolution_floats.inc"
.include "record.inc"

.equ    GROUP, 4
.equ    GATE_BITS, 7                            ; log2 of the segments in a gate's table

.macro  product operation, sum, types, filter, image, IN_LRM
        .if     IN_LRM
  @live {operation}.{types} sum, lrm[filter], lrm[image], run
        .else
  @live {operation}.{types} sum, lrm[filter], ocm[image], run
        .endif
.endm

.macro  more_products sums, types, IN_LRM, taps
        loop    taps
        add     held, held, run
        .rept   len(sums), i
        add     at[i], at[i], tap_step
        product "mac", sums[i], types, held, at[i], IN_LRM
        .endr
        endloop
.endm

.macro  move_on COUNT
        sub     left, left, COUNT
        sel     move, left, step, line_jump
        sel     left, left, left, width
.endm

; Starts the products of the next windows, but for their late taps.
.macro  start sums, types, IN_LRM
        add     at[0], window, move
        .if     len(sums) > 1
        cmp.lt  flag, left, len(sums)
        .rept   len(sums) - 1, i
        add     at[i + 1], at[i], step
        .endr
        loop    flag                            ; a line ends within the group
        .rept   len(sums) - 1, i
        move_on 1
        add     at[i + 1], at[i], move
        .endr
        add     left, left, len(sums) - 1
        endloop
        .endif
        move_on len(sums)
        .rept   len(sums), i
        product "dot", sums[i], types, weights, at[i], IN_LRM
        .endr
        mov     window, at[len(sums) - 1]
        mov     held, weights
        sub     items, items, len(sums)
        more_products sums, types, IN_LRM, early_taps
.endm

.macro  load_each type, registers, address, pitch
        .irp    r, registers
  @live ld.tile.{type} r, ocm[address]
        add     address, address, pitch
        .endr
.endm

.macro  store_each type, registers, address, pitch
        .irp    r, registers
  @live st.tile.{type} ocm[address], r
        add     address, address, pitch
        .endr
.endm

.macro  add_each sums, addends
        .rept   len(sums), i
        add.sat sums[i], sums[i], addends[i]
        .endr
.endm

.macro  load_slice words
 @holds ld.tile.u32 lrm[next_to], ocm[next_from], words, next_bytes
        mad     next_to, words, 4, next_to
        mad     next_from, words, 4, next_from
        sub     next_words, next_words, words
.endm

; Starts the loads that finishing the newest windows will need.
.macro  load_ahead COUNT
        loop    resumes
        load_each i32, slice(partial, 0, COUNT), sums_from, sums_pitch
        endloop
        loop    has_residual
        loop    residual_is_short
        load_each u16, slice(residual, 0, COUNT), residual_at, residual_pitch
        endloop
        loop    residual_is_long
        load_each u32, slice(residual, 0, COUNT), residual_at, residual_pitch
        endloop
        endloop
        min     flag, next_words, 1
        loop    flag
        min     slice_words, slice_words, next_words
        load_slice slice_words
        endloop
.endm

; x = x times g(x), where g is a table of straight segments. An entry has the value at
; the segment's start in its high half, and the rise in its low half, both with 14 fraction bits.
.macro  apply_gate xs
        .alias  position, partial
        .rept   len(xs), i
        sra     position[i], xs[i], gate_right
        shl.sat position[i], position[i], gate_left
        sat     position[i], position[i], 16 + GATE_BITS
        extu    entry[i], position[i], 16, GATE_BITS
  @live ld.table.i32 entry[i], lrm[gate], entry[i], 1 << GATE_BITS
        extu    position[i], position[i], 0, 16
        ext     change, entry[i], 0, 16
        mad     entry[i], change, position[i], entry[i]
        .endr
        .rept   len(xs), i
        fxmul   xs[i], xs[i], entry[i], 30
        .endr
.endm

.macro  make_reals xs
        .irp    x, xs
        abs     size, x
  @live max     peak, peak, size
        cvt.f32.fx x, x, fraction
        .endr
        loop    is_extreme
        neg     flag, excess
        add_to_exponents xs, flag, size, change
        on_each "or", xs, poison
        endloop
.endm

.macro  finish sums
        .alias  addends, slice(residual, 0, len(sums))
        loop    resumes
        add_each sums, partial
        endloop
        loop    finishes
        .irp    x, sums
        fxmul   x, x, multiplier, shift
        .endr
        on_each "add.sat", sums, bias
        loop    has_residual
        loop    residual_is_short
        on_each "shl", addends, 16
        endloop
        to_fixed addends, fraction, excess, is_extreme, size, change
        loop    adds_first
        add_each sums, addends
        endloop
        endloop
        loop    is_fancy
        loop    has_gate
        apply_gate sums
        endloop
        loop    is_byte
        .irp    x, sums                         ; a tie that must go down is made to fall short
        sra     size, x, fraction
        xor     size, size, keeps_tie
        and     size, size, 1
        sub     x, x, size
        sra.round x, x, fraction
        .endr
        loop    is_extreme
        sra     flag, excess, 23
        neg     flag, flag
        on_each "shl.sat", sums, flag
        endloop
        endloop
        on_each "min", sums, greatest
        endloop
        on_each "max", sums, least
        loop    adds_last
        add_each sums, addends
        endloop
        endloop
.endm

.macro  store sums
        loop    is_short
        on_each "shr.round", sums, 16
        store_each u16, sums, output, output_pitch
        endloop
        loop    is_long
        store_each u32, sums, output, output_pitch
        endloop
        loop    is_byte
        store_each u8, sums, output, output_pitch
        endloop
.endm

; The queue holds only 8 products, which may be short. So the work on the `older` windows comes in
; three parts, with products between.
.macro  overlap older, newer, types, IN_LRM
        load_ahead len(older)
        cmp.ge  goes_on, items, len(older)
        loop    goes_on
        start   newer, types, IN_LRM
        endloop
        finish  older
        sel     flag, goes_on, late_taps, 0
        more_products newer, types, IN_LRM, flag
        loop    is_real
        make_reals older
        endloop
        sel     flag, goes_on, late_taps, 0
        more_products newer, types, IN_LRM, flag
        store   older
.endm

; Takes windows COUNT at a time, for as long as there are that many.
.macro  sweep_by COUNT, types, IN_LRM
        .alias  first, slice(odd, 0, COUNT)
        .alias  second, slice(even, 0, COUNT)
        br.lt   items, COUNT, done
        start   first, types, IN_LRM
        shl     flag, late_taps, 1
        more_products first, types, IN_LRM, flag
again:  overlap first, second, types, IN_LRM
        br.eq   goes_on, 0, done
        overlap second, first, types, IN_LRM
        br.ne   goes_on, 0, again
done:
.endm

.macro  sweep KIND, types
        .equ    IN_LRM, KIND >= 3
        br.ne   flag, KIND, other
        sweep_by GROUP, types, IN_LRM
        sweep_by 1, types, IN_LRM
        br      swept
other:
.endm

.global epu_convolution_sweep
.func   epu_convolution_sweep
        .alias  peak, va0
        .alias  flag, sa1                       ; registers are scarce, so the arguments' serve too
        .alias  goes_on, sa2
        .alias  held, sa3
        .alias  left, sa4
        .alias  move, sa5
        .alias  window, sa0
        .sreg   weights, run, items, width, resumes, finishes
        .sreg   next_from, next_to, next_words, slice_words, next_bytes
        .sreg   early_taps, late_taps, tap_step, step, line_jump, sums_from, sums_pitch
        .sreg   residual_at, residual_pitch, has_residual, residual_is_short, residual_is_long
        .sreg   adds_first, adds_last, gate, has_gate, gate_left, gate_right, is_fancy
        .sreg   fraction, excess, is_extreme, poison, least, greatest
        .sreg   output, output_pitch, keeps_tie, is_byte, is_real, is_short, is_long, at[GROUP]
        .vreg   odd[GROUP], even[GROUP], partial[GROUP], residual[GROUP], entry[GROUP]
        .vreg   multiplier, shift, bias, size, change
        .preg   live, holds

        .scope
        .alias  live_lanes, at[0]
        .alias  next_lanes, at[1]
        .alias  trailer, late_taps
        .alias  residual_bytes, at[2]
        .alias  output_bytes, at[3]
        .alias  exponent, goes_on
        .alias  mantissa, held
        .alias  base_shift, left
        .alias  image, move
        load_words sa0, image, weights, run, items, width, live_lanes, resumes, finishes, \
                   residual_at, output, next_from, next_to, next_words, next_lanes, next_bytes, \
                   exponent, mantissa, base_shift, poison, least, greatest, \
                   flag, early_taps, tap_step, step, line_jump, trailer, sums_from, sums_pitch, \
                   residual_bytes, residual_pitch, adds_last, gate, gate_right, \
                   keeps_tie, output_bytes, output_pitch
        .irp    r, odd, even, partial, residual, entry, peak, size, change, multiplier, bias
        mov     r, 0
        .endr
        cmp.lt  live, %pe, live_lanes
        cmp.lt  holds, %pe, next_lanes
        sub     window, 1, width
        mad     line_jump, window, step, line_jump
        sel     output, finishes, output, sums_from
        sel     output_pitch, finishes, output_pitch, sums_pitch
        sel     output_bytes, finishes, output_bytes, 4
        mul     residual_bytes, residual_bytes, finishes
        add     slice_words, items, GROUP - 1   ; as many slices as there are groups
        shr     slice_words, slice_words, log2(GROUP)
        divu    slice_words, next_words, slice_words
        cmp.ne  has_residual, residual_bytes, 0
        cmp.eq  residual_is_short, residual_bytes, 2
        cmp.eq  residual_is_long, residual_bytes, 4
        xor     keeps_tie, keeps_tie, 1         ; so that an even floor keeps it
        xor     adds_first, adds_last, 1
        cmp.eq  is_byte, output_bytes, 1
        cmp.ne  is_real, output_bytes, 1
        and     is_real, is_real, finishes
        cmp.eq  is_short, output_bytes, 2
        cmp.eq  is_long, output_bytes, 4
        cmp.ne  has_gate, gate, 0
        cmp.ne  is_fancy, greatest, 0x7fffffff
        or      is_fancy, is_fancy, has_gate
        sub     gate_right, exponent, gate_right
        add     gate_right, gate_right, 16 - GATE_BITS
        neg     gate_left, gate_right
        max     gate_right, gate_right, 0
        max     gate_left, gate_left, 0
        split_exponent fraction, excess, is_extreme, exponent

        ; A piece ends with its filter's scale and bias, as floats.
        add     window, weights, trailer
        sub     early_taps, early_taps, 1
        mulhu   late_taps, early_taps, (1 << 32) / 3 + 1
        mad     early_taps, late_taps, -2, early_taps
  @live ld.u32  multiplier, lrm[window]
  @live ld.u32  bias, lrm[window + 4]
        to_fixed bias, fraction, excess, is_extreme, size, change
        extu    shift, multiplier, 23, 8
        sra     change, multiplier, 31
        sub     shift, base_shift, shift
        shl     multiplier, multiplier, 8
        or      multiplier, multiplier, 0x80000000
        mulhu   multiplier, multiplier, mantissa
        xor     multiplier, multiplier, change
        sub     multiplier, multiplier, change
        add     slice_words, slice_words, 1
        mov     window, image
        .endscope
        mov     move, 0
        mov     left, width

        sweep   0, "i8.u8"
        sweep   1, "i8.i8"
        sweep   2, "i8.i16"
        sweep   3, "i8.u8"
        sweep   4, "i8.i8"
        sweep   5, "i8.i16"
swept:  br.eq   next_words, 0, 1f
        load_slice next_words
1:      ret
.endfunc

; Moves the top of C's stack in LRM by sa0 bytes, and returns where it was. Only a function with no
; frame of its own may call this.
.global epu_graph_move_stack
.func   epu_graph_move_stack
        add     s55, s55, sa0
        sub     sa0, s55, sa0
        ret
.endfunc
