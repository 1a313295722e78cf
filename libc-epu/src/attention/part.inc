; The body of epu_attend_part: the layout for few queries, with each block's digests sent to DDR
; instead of merged. The job's results are the room from which they leave.

        .allow  unused                      ; the registers of the merge
        .include "job.inc"
        .include "softmax.inc"
        .include "blocks.inc"
        .include "rows.inc"
        .include "few_queries.inc"
        .include "digests.inc"
        .sreg   first_block, results, rows
        .preg   busy

; Sends the fine sums of the busy rows to DDR at `to`, from OCM at `from`.
.macro  post_fine_sums to, from, busy
        .sreg   stride, bytes
        shl     stride, depth, 2
        move_row_sums st, from, stride, busy
        mul     bytes, rows, stride
        dma.out digest_buffer[to], ocm[from], bytes
.endm

.macro  post_digests busy, run_bytes, rounds
        .sreg   to, at, bytes
        .preg   faint
        .region "blend"
        sum_rows i16, run_bytes, rounds
        find_faint_rows faint
        dma.wait.out 0
        store_digest_heads results, busy, faint
        add     at, results, ATTEND_DIGEST_HEAD
        move_row_sums st, at, coarse_bytes, busy
        sub     at, block, 1
        locate_digests to, at
        mul     bytes, rows, coarse_bytes
        dma.out digest_buffer[to], ocm[results], bytes
        .endregion
        br.none faint, done
        .region "fine blend"
        add     to, to, bytes
        add     at, results, bytes
        .free   bytes
        sum_rows i8, run_bytes, rounds
        post_fine_sums to, at, busy
        .endregion
done:
.endm

        mov     first_block, sa2
        mov     end_block, sa5
        open_job
        open_digests sa3, sa4
        ld.i32  results, ocm[job + ATTEND_RESULTS]
        open_stream
        assert.ltu first_block, end_block, "attend: a part must have a block"
        assert.leu end_block, all_blocks, "attend: a part must end within the length"
more:   min     rows, count, %n
        cmp.lt  busy, %row, rows
        .scope
        .sreg   first_key, end_key
        read_views %row, busy, first_key, end_key
        .endscope
        mov     block, first_block
        empty_ring block
        clear_words ROW_SUMS, channel_groups
        visit_blocks post_digests, busy
        pass_digests
        next_queries %n, more
        close_stream
        ret
