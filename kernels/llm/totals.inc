; The inner loop: each PE sums one output channel for every token, a group of weights at a time.
;
; The tokens' int16 operands stay in OCM and are broadcast, so a unit in LRM serves all of them. A
; token's total is a word of LRM. The host chooses `total_shift` so that no total can overflow; each
; share is rounded down by it, so a total starts at `fresh_total`, half the number of groups.
;
; A broadcast takes 20 cycles to arrive, so tokens go in turns of IN_FLIGHT, and each turn adds up
; the dot products that the turn before started. That goes on from one unit to the next. If the
; turns do not come out even, the first has `padding` idle places.

        .equ    IN_FLIGHT, 4

        .sreg   bits, group, groups, columns, total_shift, fresh_total
        .sreg   operands, operand_bytes         ; of the first place, and from one to the next
        .sreg   padding, later_turns
        .sreg   spare, unit_shape[4]            ; the LRM buffer that is being filled, and how
        .vreg   scale, next_scale, dots[IN_FLIGHT]
        .preg   live                            ; the PEs that have a channel
        .preg   starts[IN_FLIGHT - 1]           ; the same or none, for the first turn's places

; So few tokens go one at a time: the weights cannot come fast enough to make that matter.
.macro  branch_if_few label
        br.lt   count, IN_FLIGHT, label
.endm

.macro  open_totals lanes
        recall_matrix bits, group, groups, columns, total_shift
        recall  operands
        cmp.lt  live, %pe, lanes
        shr     fresh_total, groups, 1
        mov     padding, 0
        sub     later_turns, count, 1
        branch_if_few counted
        neg     padding, count
        and     padding, padding, IN_FLIGHT - 1
        shr     later_turns, later_turns, log2(IN_FLIGHT)
counted:
        .rept   IN_FLIGHT - 1, i
        cmp.le  starts[i], padding, i
        and     starts[i], starts[i], live
        .endr
        .irp    idle, next_scale, dots
        mov     idle, 0
        .endr
        shl     operand_bytes, columns, 1
        mul     spare, padding, operand_bytes
        sub     operands, operands, spare
        describe_unit unit_shape, group, bits, lanes
        mov     spare, 0
        stage_unit spare, next_scale, live, unit_shape
.endm

; Sets the word of every place, from lrm[base] on.
.macro  fill_places base, value
        .sreg   at, turns
        mov     at, base
        add     turns, count, IN_FLIGHT - 1
        shr     turns, turns, log2(IN_FLIGHT)
        loop    turns
        .rept   IN_FLIGHT, i
        st.i32  lrm[at + 4 * i], value
        .endr
        add     at, at, 4 * IN_FLIGHT
        endloop
.endm

; Starts the dot product of a `run` of weights with the operand at `from`, and moves on to the next.
.macro  start_dot i, guard, type, weights, from, run
 @guard dot.{type}.i16 dots[i], lrm[weights], ocm[from], run
        add     from, from, operand_bytes
.endm

; Adds dot product i to its total. Given the arguments of `start_dot`, it starts another in the same
; register as soon as that is free.
.macro  add_dot i, at, next...
        .vreg   total, share
        ld.i32  total, lrm[at + 4 * i]
        fxmul   share, dots[i], scale, total_shift
        .if     len(next)
        start_dot i, next...
        .endif
        add     total, total, share
        st.i32  lrm[at + 4 * i], total
.endm

; Sums a tile's next `groups` units into the totals at lrm[totals], in turns of `width` tokens.
.macro  sum_units totals, type, width
        .sreg   at, column, weights, from, run
        mov     scale, 0                        ; the first turn has nothing to add up
        mov     at, totals
        mov     column, 0
        loop    groups
        mad     from, column, 2, operands
        sub     run, columns, column
        min     run, run, group
        .rept   width - 1, i
        add_dot i, at, starts[i], type, spare, from, run
        .endr
        add_dot width - 1, at, live, type, spare, from, run

        mov     weights, spare
        xor     spare, spare, MAX_GROUP
        mov     scale, next_scale
        mov     at, totals
        stage_unit spare, next_scale, live, unit_shape
        add     column, column, group
        loop    later_turns
        .rept   width, i
        add_dot i, at, live, type, weights, from, run
        .endr
        add     at, at, 4 * width
        endloop
        endloop
        .rept   width, i
        add_dot i, at
        .endr
.endm

.macro  sum_units_of type, totals
        branch_if_few singly
        sum_units totals, type, IN_FLIGHT
        br      done
singly: sum_units totals, type, 1
done:
.endm

; Adds the tile's next pass to the totals at lrm[totals]. Token t's is word `padding` + t.
.macro  sum_pass totals
        br.eq   bits, 4, narrow
        sum_units_of i8, totals
        br      done
narrow: sum_units_of i4, totals
done:
.endm
