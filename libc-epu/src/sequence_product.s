; One pass of a linear layer, from rounded rows and weights to FP32. <epu/sequence/product.h> gives
; the job.
;
; Each PE holds a piece of one line in LRM, a column of weights or a row of activations, and the
; lines of the other side are broadcast past it, four at a time. While the MAC units work on four,
; the ALU finishes the four before: scales, bias, gate, and the tensor that they are joined to. What
; time OCM has left goes to loading the piece for the next pass, a slice after each four.
;
; A result is a 32-bit value and an exponent of its own until the last step, so that the scales and
; the bias cost 9 instructions where FP32 would take 100.
.include "record.inc"

        .equ    WIDTH, 4                        ; lines in flight, twice over
        .equ    GATE_BITS, 7                    ; log2 of the entries of a gate's table
        .equ    LEAST_EXPONENT, -126
        .equ    MOST_EXPONENT, 96               ; beyond it a value may not fit FP32
        .equ    NAN, 0x7fc00000
        .equ    JOIN_ADD, 1

; The macros below work on the first `count` of the lines in flight, in the caller's registers.

.macro  start_sums sums, count
        .rept   count, i
  @live dot.{TYPES} sums[i], lrm[piece], ocm[line], depth
        add     line, line, line_step
        .endr
.endm

; Asks OCM for all else that the next lines need. The sums of earlier pieces come into `spare`.
.macro  load_ahead count, FINISHES
        .if     FINISHES
        .rept   count, i
        ld.i32  factor[i], ocm[scales + SCALE_BYTES * i]
        ld.i32  power[i], ocm[scales + SCALE_BYTES * i + 4]
        .if     !HOLDS_WEIGHTS
        ld.i32  bias[i], ocm[scales + SCALE_BYTES * i + 8]
        ld.i32  bias_power[i], ocm[scales + SCALE_BYTES * i + 12]
        .endif
        .endr
        add     scales, scales, SCALE_BYTES * count
        .endif
        br.eq   resumes, 0, fresh
        .rept   count, i
  @live ld.tile.i32 spare[i], ocm[partial], out_row_step, out_pe_step
        add     partial, partial, out_step
        .endr
fresh:  .if     FINISHES
        br.eq   join, 0, alone
        .rept   count, i
  @live ld.tile.i32 others[i], ocm[other], other_row_step, other_pe_step
        add     other, other, other_step
        .endr
alone:  .endif
.endm

; value x 2^exponent = sum x both scales + bias. The lesser of the two terms is shifted down.
.macro  scale_sums sums, count
        .rept   count, i
        mulh    value[i], own_factor, factor[i]
        add     spare[i], own_power, power[i]
        max     exponent[i], spare[i], 0
        sub     spare[i], exponent[i], spare[i]
        add     spare[i], spare[i], 31
        fxmul   value[i], sums[i], value[i], spare[i]
        sra     spare[i], bias[i], exponent[i]
        add     exponent[i], exponent[i], bias_power[i]
        add     value[i], value[i], spare[i]
        .endr
.endm

; Leaves the sums' registers free.
.macro  take_sums sums, count, FINISHES
        .if     HAS_HALVES                      ; their sums have the range of the integers'
        .rept   count, i
        cvt.fx.f32 sums[i], sums[i], 0
        .endr
        .endif
        br.eq   resumes, 0, whole
        .rept   count, i
        add     sums[i], sums[i], spare[i]
        .endr
whole:  .if     FINISHES
        scale_sums sums, count
        .else
        .rept   count, i
        mov     value[i], sums[i]
        .endr
        .endif
.endm

; Multiplies each value by its gate. An entry has a segment's start in its upper half, and its rise
; in the lower. The conversion saturates, which keeps a large value within the table.
.macro  apply_gate count
        .alias  at, spare
        .rept   count, i
        cvt.f32.fx at[i], value[i], 0
        .endr
        .rept   count, i
        mad     at[i], exponent[i], 1 << 23, at[i]
        .endr
        .rept   count, i
        cvt.fx.f32 at[i], at[i], gate_fraction
        .endr
        .vreg   entry, rise
        .rept   count, i
        shr     entry, at[i], 32 - GATE_BITS
        ld.table.i32 entry, lrm[table], entry, 1 << GATE_BITS
        extu    at[i], at[i], 16 - GATE_BITS, 16
        ext     rise, entry, 0, 16
        mad     at[i], rise, at[i], entry
        .endr
        .rept   count, i
        fxmul   value[i], value[i], at[i], 30
        .endr
.endm

.macro  make_float i
        .preg   is_zero, is_too_large
        cmp.eq  is_zero, value[i], 0
        cvt.f32.fx value[i], value[i], 0
        cmp.gt  is_too_large, exponent[i], MOST_EXPONENT
@!is_zero mad   value[i], exponent[i], 1 << 23, value[i]
@is_too_large mov value[i], NAN
.endm

; Both terms become integers below 2^30 under one exponent. Where that leaves too little of the value
; to count, the other term is the sum as it is, and so may be infinite.
.macro  add_others count
        .vreg   shift
        .preg   is_lost
        .rept   count, i
        extu    spare[i], others[i], 23, 8
        sub     shift, spare[i], exponent[i]
        sub     shift, shift, 156
        max     shift, shift, 1
        add     exponent[i], exponent[i], shift
        min     spare[i], spare[i], exponent[i]
        mad     spare[i], spare[i], -(1 << 23), others[i]
        cmp.gt  is_lost, shift, 27
        cvt.fx.f32 spare[i], spare[i], 0
        sra.round value[i], value[i], shift
        add     value[i], value[i], spare[i]
        make_float i
@is_lost mov    value[i], others[i]
        .endr
.endm

; The other's mantissa becomes an integer with 31 fraction bits.
.macro  multiply_by_others count
        .vreg   field
        .preg   is_kept, is_special
        .rept   count, i
        extu    field, others[i], 23, 8
        cmp.ne  is_kept, field, 0
        and     spare[i], others[i], 0x807fffff
        or      spare[i], spare[i], 157 << 23
        cvt.fx.f32 spare[i], spare[i], 0
        add     exponent[i], exponent[i], field
        sub     exponent[i], exponent[i], 126
@is_kept cmp.ge is_kept, exponent[i], LEAST_EXPONENT
        fxmul   value[i], value[i], spare[i], 31
        cmp.eq  is_special, field, 255
        sel     value[i], is_kept, value[i], 0
@is_special mov exponent[i], MOST_EXPONENT + 1
        .endr
.endm

.macro  finish_values count
        br.eq   gate_fraction, 0, gated
        apply_gate count
gated:  br.eq   join, 0, floats
        br.ne   join, JOIN_ADD, multiply
        add_others count
        br      done
multiply:
        multiply_by_others count
floats: .rept   count, i
        make_float i
        .endr
done:
.endm

.macro  store_values count
        .rept   count, i
  @live st.tile.i32 ocm[out], value[i], out_row_step, out_pe_step
        add     out, out, out_step
        .endr
.endm

.macro  load_slice most
        .sreg   bytes
        min     bytes, most, next_bytes
@will_live ld.tile.u8 lrm[next_piece], ocm[next], bytes, next_step
        add     next_piece, next_piece, bytes
        add     next, next, bytes
        sub     next_bytes, next_bytes, bytes
.endm

; A broadcast waits for earlier stores, so the next sums start before these are stored.
.macro  take_group sums, last, FINISHES
        take_sums sums, WIDTH, FINISHES
        sub     groups, groups, 1
        br.lt   groups, 2, started
        start_sums sums, WIDTH
started:
        .if     FINISHES
        finish_values WIDTH
        .endif
        br.eq   groups, 0, last
        load_ahead WIDTH, FINISHES
        store_values WIDTH
        load_slice slice
.endm

; Takes the lines four at a time, in two sets of sums by turns, and then the rest singly.
.macro  take_lines FINISHES
        .sreg   groups
        shr     groups, lines, log2(WIDTH)
        and     lines, lines, WIDTH - 1
        br.eq   groups, 0, rest
        start_sums even, WIDTH
        br.eq   groups, 1, started
        start_sums odd, WIDTH
started:
        load_ahead WIDTH, FINISHES
        load_slice slice
again:  take_group even, last, FINISHES
        take_group odd, last, FINISHES
        br      again
last:   store_values WIDTH
rest:   loop    lines
        start_sums even, 1
        load_ahead 1, FINISHES
        load_slice next_bytes
        take_sums even, 1, FINISHES
        .if     FINISHES
        finish_values 1
        .endif
        store_values 1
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
.endm

.macro  product name, TYPES, HOLDS_WEIGHTS, HAS_HALVES = 0
.global name
.func   name
        .compiled
        .equ    SCALE_BYTES, HOLDS_WEIGHTS ? 8 : 16     ; of a broadcast line
        .sreg   next, next_step, next_count, next_bytes, next_piece, slice, lrm_bytes
        .sreg   piece, held_count, held_scales, line, line_step, lines, scales, depth
        .sreg   out, out_pe_step, out_step, other, other_pe_step, other_step
        .sreg   resumes, finishes, join, gate_fraction, gate
        .sreg   table, partial, out_row_step, other_row_step, factor[WIDTH], power[WIDTH]
        .vreg   even[WIDTH], odd[WIDTH], value[WIDTH], exponent[WIDTH], spare[WIDTH], others[WIDTH]
        .vreg   own_factor, own_power
        .preg   live, will_live
        .if     HOLDS_WEIGHTS
        .vreg   own_bias, own_bias_power
        .alias  bias, [own_bias, own_bias, own_bias, own_bias]
        .alias  bias_power, [own_bias_power, own_bias_power, own_bias_power, own_bias_power]
        .alias  own_scales, [own_factor, own_power, own_bias, own_bias_power]
        .else
        .sreg   bias[WIDTH], bias_power[WIDTH]
        .alias  own_scales, [own_factor, own_power]
        .endif

        load_words sa0, next, next_step, next_count, next_bytes, next_piece, slice, lrm_bytes, \
                piece, held_count, held_scales, line, line_step, lines, scales, depth, out, \
                out_pe_step, out_step, other, other_pe_step, other_step, resumes, finishes, join, \
                gate_fraction, gate
        .irp    each, even, odd, spare, others
        mov     each, 0
        .endr
        add     table, s55, 256
        andn    table, table, 255
        add     lrm_bytes, lrm_bytes, table
        assert.le lrm_bytes, %lrm_size, "a linear layer was compiled for more LRM"
        cmp.lt  will_live, %pe, next_count
        cmp.lt  live, %pe, held_count
        add     next_piece, next_piece, table
        add     piece, piece, table
        mov     partial, out
        shl     out_row_step, out_pe_step, %log_n
        shl     other_row_step, other_pe_step, %log_n
        br.ne   finishes, 0, finish
        take_lines FINISHES = 0
        br      done
finish: load_own_scales own_scales...
        br.eq   gate_fraction, 0, ready
        bcast.i32 lrm[table], ocm[gate], 1 << GATE_BITS
ready:  take_lines FINISHES = 1
done:   load_slice next_bytes
        ret
.endfunc
.endm

        product epu_product_by_columns_16, "i8.i16", 1
        product epu_product_by_columns_8, "i8.i8", 1
        product epu_product_by_rows_16, "i16.i8", 0
        product epu_product_by_rows_8, "i8.i8", 0
        product epu_product_by_columns_f16, "f16.f16", 1, HAS_HALVES = 1
        product epu_product_by_rows_f16, "f16.f16", 0, HAS_HALVES = 1
