; The rows of a struct row_batch on the array. A row is spread over one PE, a row of them or all of
; them, so a sum over it takes up to two reductions.

        .include "runs.inc"

        .sreg   from, from_stride, rows, length, spread, lane_bits, group_rows
        .vreg   own_row

.macro  over_row operation, value
        br.eq   spread, 0, done
        reduce.{operation}.row value, value
        br.eq   spread, 1, done
        reduce.{operation}.col value, value
done:
.endm

; The bytes between rows and columns of PEs, for elements of `size` in rows `stride` apart.
.macro  steps_of row_step, column_step, size, stride
        .sreg   is_by_rows
        sel     column_step, spread, size, stride
        cmp.eq  is_by_rows, spread, 1
        shl     row_step, column_step, %log_n
        sel     row_step, is_by_rows, stride, row_step
.endm

.macro  move_rows direction, type, field, address, stride, run = s55, APART = SPACING
        .sreg   row_step, column_step, step
        steps_of row_step, column_step, sizeof(type), stride
        shl     step, sizeof(type), lane_bits
        move    direction, type, field, address, row_step, column_step, step, run, APART
.endm

.macro  open_batch
        .vreg   lane
        load_words sa0, from, from_stride, rows, length, spread
        mul     lane_bits, %log_n, spread
        shr     own_row, %pe, lane_bits
        shr     group_rows, %pes, lane_bits
        shl     lane, own_row, lane_bits
        sub     lane, %pe, lane
        deal    length, lane_bits, lane
.endm

; Loads the next rows, as many as the array takes.
.macro  load_group filler, run = s55, APART = SPACING
        min     at, rows, group_rows
        cmp.lt  is_on, own_row, at
        pad     0, filler, run, APART
        move_rows "ld", i32, 0, from, from_stride, run, APART
.endm

; Stores a field of the group as rows of floats at `to`, and moves that on.
.macro  store_group field, to
        .sreg   stride
        shl     stride, length, 2
        move_rows "st", i32, field, to, stride
        mad     to, stride, group_rows, to
.endm

.macro  next_group more
        mad     from, from_stride, group_rows, from
        sub     rows, rows, group_rows
        br.gt   rows, 0, more
.endm
