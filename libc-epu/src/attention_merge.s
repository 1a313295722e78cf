; Takes the digests of a head's blocks into the online softmax, in the order of the blocks. Row g of
; the array looks after query g, as in attention/few_queries.inc.

        .equ    ATTEND_SCALED, 1            ; a digest always has a boost, though it may be 0
        .include "attention.inc"
        .include "decay.inc"
        .include "stream.inc"

.global epu_attend_merge
.func   epu_attend_merge
        .allow  unused                      ; the parts' registers that serve views and scores
        .include "attention/job.inc"
        .include "attention/softmax.inc"
        .include "attention/rows.inc"
        .include "attention/digests.inc"
        .sreg   first_block, rows
        .sreg   from                        ; the current block's digests, in DDR
        .sreg   current, spare              ; in OCM: those, and the next block's
        .sreg   left                        ; blocks after the current one
        .preg   busy, faint

; Asks for the heads and coarse sums at `offset`, unless no block is left.
.macro  request_digests to, offset
        .sreg   bytes
        mul     bytes, rows, coarse_bytes
        sel     bytes, left, bytes, 0
        dma.in  ocm[to], digest_buffer[offset], bytes
.endm

; Brings in the current block's fine sums, over its coarse ones, and blends them.
.macro  blend_fine_sums
        .sreg   offset, bytes, stride
        mad     offset, rows, coarse_bytes, from
        shl     stride, depth, 2
        mul     bytes, rows, stride
        dma.in  ocm[current], digest_buffer[offset], bytes
        dma.wait.in 0
        turn_to_fine_digits faint
        move_row_sums ld, current, stride, faint
        blend_row_sums
.endm

.macro  merge_digests
        .sreg   next, sums
        mad     next, rows, digest_bytes, from
        sub     left, left, 1
        request_digests spare, next
        dma.wait.in 1
        load_digest_heads current, busy
        add     sums, current, ATTEND_DIGEST_HEAD
        move_row_sums ld, sums, coarse_bytes, busy
        read_digest_heads faint
        merge_block
        blend_row_sums
        br.none faint, done
        .region "fine blend"
        blend_fine_sums
        .endregion
done:   mov     from, next
        swap_scalars current, spare
.endm

        mov     first_block, sa2
        open_job
        open_digests sa3, sa4
more:   min     rows, count, %n
        cmp.lt  busy, %row, rows
        locate_digests from, first_block
        sub     left, all_blocks, first_block
        locate_results current
        ld.i32  spare, ocm[job + ATTEND_WORK]
        request_digests current, from
        start_rows
        clear_digest_heads
        .region "merge digests"
        loop    left
        merge_digests
        endloop
        .endregion
        store_row_means busy
        pass_digests
        next_queries %n, more
        st.i32  ocm[job + ATTEND_RESIDENT], %zero
        dma.wait.in 0
        ret
.endfunc
