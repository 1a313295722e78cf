; The products of compiled graphs, for each pair of element types. <epu/graph.h> gives the job.
;
; Each PE holds one column in LRM, and the rows are broadcast past it. A column too long for LRM is
; taken in pieces, whose sums gather in OCM. Eight registers take the rows in turn, and each is stored
; only when its turn comes again, so the MAC queue never empties while a sum is waited for.
.include "record.inc"

; Takes every row against the piece in LRM, and goes to `done` with the last sums still to store.
.macro  each_row types, resumes, done
again:  .rept   len(sum), i
        .allow  unwritten                       ; nothing is stored in the first round
 @storing st.tile.i32 ocm[sum_at[i]], sum[i]
        mov     sum_at[i], next_sum
        .if     resumes
  @live ld.tile.i32 sum[i], ocm[next_sum]
        .else
        mov     sum[i], 0
        .endif
        mov     in_ocm, next_row
        mov     in_lrm, column
        loop    piece_taps
  @live mac.{types} sum[i], lrm[in_lrm], ocm[in_ocm], length
        add     in_ocm, in_ocm, tap_step
        add     in_lrm, in_lrm, length_bytes
        endloop
        sub     rows_left, rows_left, 1
        sel     step, rows_left, row_step, line_jump
        add     next_row, next_row, step
        sel     step, rows_left, sum_row_step, sum_line_jump
        add     next_sum, next_sum, step
        sel     rows_left, rows_left, rows_left, rows
        sub     all_left, all_left, 1
        br.eq   all_left, 0, done
        .endr
        mov     storing, live
        br      again
.endm

; Turns a step from line to line into the jump from the last row of one to the first of the next.
.macro  jump_of line, row
        sub     step, 1, rows
        mad     line, step, row, line
.endm

; HELD and BROADCAST are log2 of the bytes in an element.
.macro  graph_dots name, types, HELD, BROADCAST
.global name
.func   name
        .equ    HELD_BITS, 8 << HELD
        .sreg   held, broadcast, sums, columns, column_step, run, taps, tap_step
        .sreg   rows, row_step, sum_row_step, lines, line_jump, sum_line_jump, resumes
        .sreg   column, room, most_taps, tap, k, piece_taps, length, length_bytes
        .sreg   next_row, next_sum, rows_left, all_left, in_ocm, in_lrm, step, sum_at[8]
        .vreg   sum[8]
        .preg   live, storing

        load_words sa0, held, broadcast, sums, columns, column_step, run, taps, tap_step, \
                rows, row_step, sum_row_step, lines, line_jump, sum_line_jump, resumes
        add     column, s55, 255                ; the LRM above C's stack is free
        and     column, column, -256
        sub     room, %lrm_size, column
        shr     room, room, HELD
        assert.gt room, 0, "a compiled graph has no LRM left for a product"
        divu    most_taps, room, run
        shl     column_step, column_step, HELD
        .irp    bytes, tap_step, row_step, line_jump
        shl     bytes, bytes, BROADCAST
        .endr
        shl     sum_row_step, sum_row_step, 2
        shl     sum_line_jump, sum_line_jump, 2
        jump_of line_jump, row_step
        jump_of sum_line_jump, sum_row_step
        max     most_taps, most_taps, 1

block:  cmp.lt  live, %pe, columns
        mov     tap, 0
        mov     k, 0
piece:  sub     piece_taps, taps, tap
        min     piece_taps, piece_taps, most_taps
        sub     length, run, k
        min     length, length, room
        mad     in_ocm, tap, run, k
        mul     step, piece_taps, length
        shl     in_ocm, in_ocm, HELD
        add     in_ocm, in_ocm, held
  @live ld.tile.u{HELD_BITS} lrm[column], ocm[in_ocm], step, column_step
        shl     length_bytes, length, HELD
        shl     next_row, k, BROADCAST
        mad     next_row, tap, tap_step, next_row
        mul     all_left, rows, lines
        add     next_row, next_row, broadcast
        mov     next_sum, sums
        mov     rows_left, rows
        mov     storing, 0
        .irp    at, sum_at
        mov     at, -1
        .endr
        or      step, tap, k
        or      step, step, resumes
        br.ne   step, 0, resume
        each_row types, 0, finish
resume: each_row types, 1, finish

finish: .rept   len(sum), i
        br.eq   sum_at[i], -1, stored
  @live st.tile.i32 ocm[sum_at[i]], sum[i]
        .endr
stored: add     k, k, length
        br.lt   k, run, piece
        mov     k, 0
        add     tap, tap, piece_taps
        br.lt   tap, taps, piece
        mad     held, column_step, %pes, held
        mad     sums, %pes, 4, sums
        sub     columns, columns, %pes
        br.gt   columns, 0, block
        ret
.endfunc
.endm

        graph_dots epu_dots_i8_i8, "i8.i8", 0, 0
        graph_dots epu_dots_i8_u8, "i8.u8", 0, 0
        graph_dots epu_dots_i8_i16, "i8.i16", 0, 1
        graph_dots epu_dots_u8_i8, "u8.i8", 0, 0
        graph_dots epu_dots_u8_u8, "u8.u8", 0, 0
        graph_dots epu_dots_u8_i16, "u8.i16", 0, 1
        graph_dots epu_dots_i16_i8, "i16.i8", 1, 0
        graph_dots epu_dots_i16_u8, "i16.u8", 1, 0
        graph_dots epu_dots_i16_i16, "i16.i16", 1, 1
        graph_dots epu_dots_f16_f16, "f16.f16", 1, 1
