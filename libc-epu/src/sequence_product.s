; One tile of a linear layer, from rounded rows and weights to FP32. <epu/sequence/product.h> gives
; the job.
;
; Each PE holds one line in LRM, a column of weights or a row of activations, and the lines of the
; other side are broadcast past it, four at a time. While the MAC units work on four, the ALU
; finishes the four before: scales, bias, gate, and the tensor that they are joined to.
;
; A result is a 32-bit value and an exponent of its own until the last step, so that the scales and
; the bias cost 8 instructions where FP32 would take 100.
.include "float.inc"
.include "record.inc"

        .equ    WIDTH, 4                        ; lines in flight, twice over
        .equ    GATE_BITS, 7                    ; log2 of the entries of a gate's table
        .equ    MOST_EXPONENT, 96               ; beyond it a value may not fit FP32
        .equ    NAN, 0x7fc00000
        .equ    JOIN_ADD, 1

; The macros below work on the first `count` of the lines in flight, in the caller's registers.

.macro  load_scales count
        .rept   count, i
        ld.i32  factor[i], ocm[scales_at + SCALE_BYTES * i]
        ld.i32  power[i], ocm[scales_at + SCALE_BYTES * i + 4]
        .if     !HOLDS_WEIGHTS
        ld.i32  bias[i], ocm[scales_at + SCALE_BYTES * i + 8]
        ld.i32  bias_power[i], ocm[scales_at + SCALE_BYTES * i + 12]
        .endif
        .endr
        add     scales_at, scales_at, SCALE_BYTES * count
.endm

.macro  start_sums sums, count, types
        br.ne   resumes, 0, resume
        .rept   count, i
  @live dot.{types} sums[i], lrm[line], ocm[next_line], length
        add     next_line, next_line, broadcast_step
        .endr
        br      done
resume: .rept   count, i
  @live ld.tile.i32 sums[i], ocm[partial_at], out_row_step, out_pe_step
        add     partial_at, partial_at, out_step
        .endr
        .rept   count, i
  @live mac.{types} sums[i], lrm[line], ocm[next_line], length
        add     next_line, next_line, broadcast_step
        .endr
done:
.endm

; value x 2^exponent = sum x both scales + bias. The lesser of the two terms is shifted down.
.macro  scale_sums sums, count
        .vreg   shift[count], addend[count]
        .rept   count, i
        mulh    value[i], own_factor, factor[i]
        add     shift[i], own_power, power[i]
        max     exponent[i], shift[i], 0
        sub     shift[i], exponent[i], shift[i]
        add     shift[i], shift[i], 31
        sra     addend[i], bias[i], exponent[i]
        add     exponent[i], exponent[i], bias_power[i]
        .endr
        .rept   count, i
        fxmul   value[i], sums[i], value[i], shift[i]
        .endr
        .rept   count, i
        add     value[i], value[i], addend[i]
        .endr
.endm

; Multiplies each value by its gate. An entry has a segment's start in its upper half, and its rise
; in the lower. The conversion saturates, which keeps a large value within the table.
.macro  apply_gate count
        .vreg   at[count], entry[count], rise
        .rept   count, i
        cvt.f32.fx at[i], value[i], 0
        .endr
        .rept   count, i
        mad     at[i], exponent[i], 1 << 23, at[i]
        .endr
        .rept   count, i
        cvt.fx.f32 at[i], at[i], gate_fraction
        .endr
        .rept   count, i
        shr     entry[i], at[i], 32 - GATE_BITS
        ld.table.i32 entry[i], lrm[table], entry[i], 1 << GATE_BITS
        extu    at[i], at[i], 16 - GATE_BITS, 16
        ext     rise, entry[i], 0, 16
        mad     entry[i], rise, at[i], entry[i]
        .endr
        .rept   count, i
        fxmul   value[i], value[i], entry[i], 30
        .endr
.endm

.macro  make_floats count
        .preg   is_zero, is_too_large
        .rept   count, i
        cmp.eq  is_zero, value[i], 0
        cvt.f32.fx value[i], value[i], 0
        cmp.gt  is_too_large, exponent[i], MOST_EXPONENT
@!is_zero mad   value[i], exponent[i], 1 << 23, value[i]
@is_too_large mov value[i], NAN
        .endr
.endm

.macro  join_others others, count
        .rept   count, i
  @live ld.tile.i32 others[i], ocm[other_at], other_row_step, other_pe_step
        add     other_at, other_at, other_step
        .endr
        make_floats count
        br.ne   join, JOIN_ADD, multiply
        .rept   count, i
        f32_add value[i], value[i], others[i]
        .endr
        br      done
multiply:
        .rept   count, i
        f32_mul value[i], value[i], others[i]
        .endr
done:
.endm

.macro  store_results results, count
        .rept   count, i
  @live st.tile.i32 ocm[out_at], results[i], out_row_step, out_pe_step
        add     out_at, out_at, out_step
        .endr
.endm

; The sums' registers are free by now.
.macro  finish_values spares, count
        br.eq   gate_fraction, 0, gated
        apply_gate count
gated:  br.eq   join, 0, alone
        join_others spares, count
        br      store
alone:  make_floats count
store:  store_results value, count
.endm

; Takes the lines four at a time while there are as many left, in two sets of sums by turns.
.macro  take_groups types
        .sreg   groups
        .vreg   even[WIDTH], odd[WIDTH]
        shr     groups, lines, log2(WIDTH)
        br.eq   groups, 0, done
        .irp    sum, even, odd
        mov     sum, 0
        .endr
        start_sums even, WIDTH, types
again:  take_group even, odd, types
        br.eq   groups, 0, done
        take_group odd, even, types
        br.ne   groups, 0, again
done:
.endm

.macro  take_group sums, next_sums, types
        load_scales WIDTH
        sub     groups, groups, 1
        br.eq   groups, 0, started
        start_sums next_sums, WIDTH, types
started:
        finish_sums sums, WIDTH
.endm

.macro  finish_sums sums, count
        br.ne   finishes, 0, finish
        store_results sums, count
        br      done
finish: .vreg   value[count], exponent[count]
        scale_sums sums, count
        finish_values sums, count
done:
.endm

.macro  take_the_rest types
        .sreg   left
        .vreg   sum[1]
        and     left, lines, WIDTH - 1
        mov     sum[0], 0
        loop    left
        load_scales 1
        start_sums sum, 1, types
        finish_sums sum, 1
        endloop
.endm

.macro  load_own_scales registers...
        .sreg   at, row_step
        mul     row_step, %n, 4 * len(registers)
        .rept   len(registers), i
        add     at, held_scales, 4 * i
        mov     registers[i], 0
  @live ld.tile.i32 registers[i], ocm[at], row_step, 4 * len(registers)
        .endr
        mad     held_scales, row_step, %n, held_scales
.endm

; Puts the gate's table and the held line in the LRM that C's stack leaves, and cuts a line that is
; too long for it into equal pieces.
.macro  share_out_lrm
        .sreg   room, gate
        ld.i32  gate, ocm[sa0 + 4 * 19]
        add     table, s55, 255
        andn    table, table, 255
        mov     line, table
        br.eq   gate_fraction, 0, placed
        add     line, line, 4 << GATE_BITS
        assert.lt line, %lrm_size, "a linear layer needs more LRM for its activation's table"
        bcast.i32 lrm[table], ocm[gate], 1 << GATE_BITS
placed: sub     room, %lrm_size, line
        assert.gt room, 0, "a linear layer needs more LRM"
        shr     room, room, HELD
        mov     piece, depth
        br.le   depth, room, done
        sub     piece, depth, 1
        divu    room, piece, room
        add     room, room, 1
        divu    piece, piece, room
        or      piece, piece, 3
        add     piece, piece, 1
done:
.endm

; HELD and BROADCAST are log2 of the bytes in an element.
.macro  product name, types, HELD, BROADCAST, HOLDS_WEIGHTS
.global name
.func   name
        .compiled
        .equ    SCALE_BYTES, HOLDS_WEIGHTS ? 8 : 16     ; of a broadcast line
        .equ    HELD_BITS, 8 << HELD
        .sreg   held, held_step, held_scales, held_left, broadcast, broadcast_step, scales, lines
        .sreg   depth, out, out_pe_step, out_step, other, other_pe_step, other_step
        .sreg   is_first, is_last, join, gate_fraction
        .sreg   table, line, piece, k, length, resumes, finishes, out_row_step, other_row_step
        .sreg   next_line, scales_at, partial_at, out_at, other_at, factor[WIDTH], power[WIDTH]
        .vreg   own_factor, own_power
        .preg   live
        .if     HOLDS_WEIGHTS
        .vreg   own_bias, own_bias_power
        .alias  bias, [own_bias, own_bias, own_bias, own_bias]
        .alias  bias_power, [own_bias_power, own_bias_power, own_bias_power, own_bias_power]
        .alias  own_scales, [own_factor, own_power, own_bias, own_bias_power]
        .else
        .sreg   bias[WIDTH], bias_power[WIDTH]
        .alias  own_scales, [own_factor, own_power]
        .endif

        load_words sa0, held, held_step, held_scales, held_left, broadcast, broadcast_step, \
                scales, lines, depth, out, out_pe_step, out_step, other, other_pe_step, \
                other_step, is_first, is_last, join, gate_fraction
        share_out_lrm
        shl     out_row_step, out_pe_step, %log_n
        shl     other_row_step, other_pe_step, %log_n

block:  cmp.lt  live, %pe, held_left
        load_own_scales own_scales...
        mov     k, 0
pieces: sub     length, depth, k
        cmp.le  finishes, length, piece
        and     finishes, finishes, is_last
        min     length, length, piece
        sel     resumes, is_first, k, 1
        mad     next_line, k, 1 << HELD, held
  @live ld.tile.u{HELD_BITS} lrm[line], ocm[next_line], length, held_step
        mad     next_line, k, 1 << BROADCAST, broadcast
        mov     scales_at, scales
        mov     partial_at, out
        mov     out_at, out
        mov     other_at, other
        take_groups types
        take_the_rest types
        add     k, k, length
        br.lt   k, depth, pieces
        mad     held, held_step, %pes, held
        mad     out, out_pe_step, %pes, out
        mad     other, other_pe_step, %pes, other
        sub     held_left, held_left, %pes
        br.gt   held_left, 0, block
        ret
.endfunc
.endm

        product epu_product_by_columns_16, "i8.i16", 0, 1, 1
        product epu_product_by_columns_8, "i8.i8", 0, 0, 1
        product epu_product_by_rows_16, "i16.i8", 1, 0, 0
        product epu_product_by_rows_8, "i8.i8", 0, 0, 0
