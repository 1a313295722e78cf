; A matrix's operands: each token's vector comes from the mailbox in FP32, is normalised if the
; matrix asks for that, and is left in OCM as int16. Every core does this for itself.
;
; Short vectors take a row of PEs each, if there are enough of them. Otherwise each in turn takes
; the whole array. Either way element i is word i / lanes of the vector's PE i % lanes. The next
; vectors arrive while these are worked on.

        .include "vector.inc"

        .equ    GAINS, 2048                     ; in LRM

        .sreg   log_lanes                       ; of the PEs to a vector
        .sreg   normed, gain_bits, total_fraction, row_bytes, operands
        .sreg   token                           ; the first of those in the array
        .sreg   arrived, arriving               ; the two halves of the plan's inputs
        .vreg   lane, neighbour                 ; a PE's place in its vector, and that in the array

.macro  choose_layout
        .sreg   row_limit, short, many
        recall  row_limit
        shl     many, count, 1
        cmp.ge  many, many, %n
        cmp.le  short, length, row_limit
        and     short, short, many
        sel     together, short, %n, 1
        sel     log_lanes, short, %log_n, %log_pes
        sub     pairs, length, 1
        shr     pairs, pairs, log_lanes
        shr     pairs, pairs, 1
        add     pairs, pairs, 1
        shr     neighbour, %pe, log_lanes
        shl     lane, neighbour, log_lanes
        sub     lane, %pe, lane
.endm

.macro  ld_words type, chosen, in_lrm, in_ocm, shape...
@chosen ld.tile.{type} lrm[in_lrm], ocm[in_ocm], shape...
.endm

.macro  st_words type, chosen, in_lrm, in_ocm, shape...
@chosen st.tile.{type} ocm[in_ocm], lrm[in_lrm], shape...
.endm

; Loads (ld) or stores (st) the `busy` vectors at lrm[base]. In OCM they are dense arrays of `type`,
; `apart` bytes from each other.
.macro  move_vectors direction, type, busy, base, address, apart
        .sreg   words, in_lrm, in_ocm, row_stride, size, step, word
        .preg   ragged
        shr     words, length, log_lanes
        mov     in_lrm, base
        mov     size, sizeof(type)
        mov     word, 4
        shl     step, size, log_lanes
        shl     row_stride, size, %log_n
        sub     in_ocm, together, 1
        sel     row_stride, in_ocm, apart, row_stride
        {direction}_words type, busy, in_lrm, address, words, row_stride, size, step, word

        mad     in_lrm, words, 4, in_lrm
        mad     in_ocm, words, step, address
        shl     words, words, log_lanes
        sub     words, length, words
        br.eq   words, 0, done
        cmp.lt  ragged, lane, words
        mov     words, 1
        and     ragged, ragged, busy
        {direction}_words type, ragged, in_lrm, in_ocm, words, row_stride, size, step, word
done:
.endm

; Asks for the vectors from token `from` on, not counting the launch's first `skipped`.
.macro  request_vectors from, skipped
        .sreg   bytes, tokens, offset
        shl     bytes, length, 2
        sub     tokens, count, from
        min     tokens, tokens, together
        add     offset, from, skipped
        mul     offset, offset, row_bytes
        receive arriving, bytes, offset, row_bytes, bytes, tokens
.endm

.macro  request_gains
        .sreg   bytes
        shl     bytes, length, 2
        add     bytes, bytes, 4
        receive_constants next_constant, bytes
        add     next_constant, next_constant, bytes
.endm

.macro  load_gains
        .sreg   vectors
        .preg   all
        recall  vectors
        mov     all, 1
        clear_pairs GAINS
        ld.i32  gain_bits, ocm[vectors]
        add     vectors, vectors, 4
        move_vectors ld, i32, all, GAINS, vectors, %zero
.endm

; Notes in `result_bits` the fraction bits that each vector's totals will have.
.macro  note_fractions busy
        .sreg   to
        .preg   leader
        cmp.eq  leader, lane, 0
        add     to, token, result_bits
        and     leader, leader, busy
        add     fraction, fraction, total_fraction
        max     fraction, fraction, LEAST_BITS
        min     fraction, fraction, MOST_BITS
@leader st.tile.i8 ocm[to], fraction, 1, 0
.endm

.macro  quantise_vectors
        .sreg   left, bytes, to
        .preg   busy
        sub     left, count, token
        cmp.lt  busy, neighbour, left
        shl     bytes, length, 2
        move_vectors ld, i32, busy, VECTOR, arrived, bytes
        br.eq   normed, 0, plain
        fix_floats
        rms_norm GAINS, gain_bits
        to_int16
        br      store
plain:  floats_to_int16
store:  note_fractions busy
        shl     bytes, length, 1
        mad     to, token, bytes, operands
        move_vectors st, i16, busy, VECTOR, to, bytes
.endm

; Makes the operands of `count` tokens, after the launch's first `skipped`. Once the last vectors
; have been asked for, the macro `use_channel transfers` starts what is to follow them on the DMA
; channel, and says in how many transfers.
.macro  make_operands skipped, use_channel
        .sreg   next, newer
        ld.i32  length, ocm[record + matrix.columns]
        recall_matrix normed, total_fraction
        recall  row_bytes, operands, finest, epsilon
        ld.i32  arriving, ocm[the_plan + plan.inputs]
        choose_layout
        mul     arrived, length, together
        mad     arrived, arrived, 4, arriving
        br.eq   normed, 0, start
        request_gains
start:  request_vectors %zero, skipped
        clear_pairs VECTOR
        mov     token, 0

again:  swap_scalars arrived, arriving
        add     next, token, together
        br.ge   next, count, last
        request_vectors next, skipped
        mov     newer, 1
        br      wait
last:   {use_channel} newer
wait:   dma.wait.in newer
        .region "norm and quantise"
        br.ne   token, 0, ready
        br.eq   normed, 0, ready
        load_gains
ready:  quantise_vectors
        .endregion
        mov     token, next
        br.lt   token, count, again
.endm
