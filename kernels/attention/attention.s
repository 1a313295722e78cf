; Fused attention:  out = softmax(scale * q k^T) v.  libc-epu's epu_attend does the arithmetic, and
; libc-epu/src/attention.s explains it. This file deals out the work.
;
; The query heads that share a KV head are adjacent in q, so they form one matrix of rows that all
; read the same K and V. Cores take pieces of those rows in turn. But in decode there are few rows,
; and the time goes into reading K and V. If the heads then do not divide evenly among the cores,
; the cores share out the blocks of keys instead, and one core merges each head's digests.

        .include "attention.inc"
        .include "problem.inc"
        .include "integer.inc"
        .include "stream.inc"

        .equ    RESULT_BITS, 16
        .equ    DIGEST_ROOM, 4 << 20

.kernel attention
        .in     q, i8[Hq, Sq, D]
        .in     k, i8[Hkv, S, D]
        .in     v, i8[Hkv, S, D]
        .param  scale, fx31
        .param  causal, i32 = 0
        .param  window, i32 = 0
        .out    out, fx16[Hq, Sq, D]
        .scratch digests, u8[DIGEST_ROOM]

        .ocm    job, ATTEND_JOB_BYTES
        .sreg   head_rows                   ; query rows for each KV head
        .sreg   piece_rows                  ; and in a piece, at most
        .sreg   views                       ; in OCM, for one piece
        .sreg   queries, other_queries      ; one is in use while the other comes in
        .sreg   results, other_results      ; one is filled while the other goes out
        .sreg   head, row, rows             ; the current piece

; piece_rows = the most rows that fit in the array and in OCM. It is 0 if OCM holds a row only with
; one buffer for its results.
.macro  measure_room
        .sreg   row_bytes, room
        mul     row_bytes, D, 2 + 4         ; two queries and a result
        add     row_bytes, row_bytes, ATTEND_VIEW_BYTES + ATTEND_DIGEST_HEAD
        mul     room, D, -ATTEND_LEAST_WORK_PER_DEPTH
        add     room, room, %ocm_size
        sub     room, room, __ocm_end
        assert.ge room, row_bytes, "OCM is too small: attention needs about (D + 4) KiB"
        mad     row_bytes, D, 4, row_bytes
        div     piece_rows, room, row_bytes
        min     piece_rows, piece_rows, %pes
.endm

; Makes a head's pieces equal, and at least as many as there are cores for it.
.macro  even_out_pieces
        .sreg   pieces, sharers
        max     piece_rows, piece_rows, 1
        divide_up pieces, head_rows, piece_rows
        div     sharers, %cores, Hkv
        max     pieces, pieces, sharers
        divide_up piece_rows, head_rows, pieces
.endm

; Divides OCM between a piece's buffers and the blocks of K and V, and starts the job.
.macro  lay_out
        .sreg   row_bytes, room, least, at
        mul     row_bytes, piece_rows, D
        mov     views, __ocm_end
        mad     queries, piece_rows, ATTEND_VIEW_BYTES, views
        add     other_queries, queries, row_bytes
        add     results, other_queries, row_bytes
        mad     other_results, row_bytes, 4, results
        mul     least, D, ATTEND_LEAST_WORK_PER_DEPTH
again:  mad     at, row_bytes, 4, other_results
        mad     at, piece_rows, ATTEND_DIGEST_HEAD, at
        sub     room, %ocm_size, at
        br.ge   room, least, fits
        mov     other_results, results
        br      again
fits:   st.i32  ocm[job + ATTEND_WORK], at
        st.i32  ocm[job + ATTEND_WORK_BYTES], room
        st.i32  ocm[job + ATTEND_VIEWS], views
        st.i32  ocm[job + ATTEND_LENGTH], S
        st.i32  ocm[job + ATTEND_DEPTH], D
        .sreg   buffer
        mov     buffer, k
        st.i32  ocm[job + ATTEND_K_BUFFER], buffer
        mov     buffer, v
        st.i32  ocm[job + ATTEND_V_BUFFER], buffer
.endm

.macro  start_head
        .sreg   offset
        mul     offset, S, D
        mul     offset, offset, head
        st.i32  ocm[job + ATTEND_K_OFFSET], offset
        st.i32  ocm[job + ATTEND_V_OFFSET], offset
        st.i32  ocm[job + ATTEND_RESIDENT], %zero
.endm

; Every mask comes down to a range of keys for each query. PE i works out that of the piece's row i.
.macro  write_views
        .vreg   position, first, end, at
        .preg   exists
        cmp.lt  exists, %pe, rows
        add     position, %pe, row
        remu    position, position, Sq
        visible_keys first, end, position, Sq, S, causal, window
        mad     at, %pe, ATTEND_VIEW_BYTES, views
@exists scatter.i32 ocm[at + ATTEND_VIEW_SCALE], scale
@exists scatter.i32 ocm[at + ATTEND_VIEW_FIRST], first
@exists scatter.i32 ocm[at + ATTEND_VIEW_END], end
.endm

; Asks for the queries of a piece, in the buffer that is not in use.
.macro  request_queries its_head, its_row, its_rows
        .sreg   start, bytes
        mad     start, its_head, head_rows, its_row
        mul     start, start, D
        mul     bytes, its_rows, D
        dma.in  ocm[other_queries], q[start], bytes
.endm

; Puts the current piece, whose queries were the last to be asked for, in the job.
.macro  describe_piece
        swap_scalars queries, other_queries
        write_views
        st.i32  ocm[job + ATTEND_QUERIES], queries
        st.i32  ocm[job + ATTEND_COUNT], rows
        st.i32  ocm[job + ATTEND_RESULTS], results
        dma.wait.in 0
.endm

.macro  send_results
        .sreg   start, bytes
        mad     start, head, head_rows, row
        mul     start, start, D
        mul     bytes, rows, D
        shl     start, start, 2
        shl     bytes, bytes, 2
        dma.out out[start], ocm[results], bytes
.endm

; The last piece's results may still be on their way, if they have a buffer of their own.
.macro  await_free_results
        .sreg   apart
        cmp.ne  apart, results, other_results
        dma.wait.out apart
.endm

; Finds piece `number`, counting through all the heads, each of which has `pieces`.
.macro  find_piece its_head, its_row, its_rows, number, pieces
        divu    its_head, number, pieces
        mul     its_row, its_head, pieces
        sub     its_row, number, its_row
        mul     its_row, its_row, piece_rows
        sub     its_rows, head_rows, its_row
        min     its_rows, its_rows, piece_rows
.endm

; Where the heads divide evenly, a core keeps whole heads, and reads their K and V alone. Otherwise
; the turn passes with each piece, which also evens out a causal mask's triangle.
.macro  share_rows
        .sreg   pieces, turn_pieces         ; in a head, and in one core's turn
        .sreg   number, turn_end            ; of the next piece, and of the first after its turn
        .sreg   next_head, next_row, next_rows
        divide_up pieces, head_rows, piece_rows
        rem     turn_pieces, Hkv, %cores
        sel     turn_pieces, turn_pieces, 1, pieces
        mul     number, turn_pieces, %core
        add     turn_end, number, turn_pieces
        find_piece next_head, next_row, next_rows, number, pieces
        br.ge   next_head, Hkv, done
        request_queries next_head, next_row, next_rows

new_head:
        mov     head, next_head
        start_head
again:  mov     row, next_row
        mov     rows, next_rows
        describe_piece
        add     number, number, 1
        br.lt   number, turn_end, ahead
        mad     turn_end, turn_pieces, %cores, turn_end
        sub     number, turn_end, turn_pieces
ahead:  find_piece next_head, next_row, next_rows, number, pieces
        br.ge   next_head, Hkv, run
        request_queries next_head, next_row, next_rows
run:    await_free_results
        mov     sa0, job
        mov     sa1, RESULT_BITS
        call    epu_attend
        send_results
        swap_scalars results, other_results
        br.eq   next_head, head, again
        br.lt   next_head, Hkv, new_head
done:
.endm

; Gives the first block that any query sees, and how many they see from there on.
.macro  find_blocks first_block, blocks
        .sreg   end
        visible_keys first_block, end, %zero, Sq, S, causal, window
        shr     first_block, first_block, log2(ATTEND_BLOCK)
        attend_blocks blocks, S
        sub     blocks, blocks, first_block
.endm

; Tells epu_attend_part or epu_attend_merge where the head's digests are.
.macro  pass_digests
        mov     sa3, digests
        attend_digest_bytes sa4, head_rows, S, D
        mul     sa4, sa4, head
.endm

; Jumps to `label` unless sharing the keys is possible and faster.
.macro  unless_sharing_keys blocks, label
        .sreg   bytes, heads
        br.gt   head_rows, ATTEND_FEW, label
        br.gt   head_rows, piece_rows, label
        attend_unless_sharing Hkv, blocks, label
        attend_digest_bytes bytes, head_rows, S, D
        divu    heads, DIGEST_ROOM, bytes
        br.gt   Hkv, heads, label
.endm

.macro  digest_own_blocks first_block, blocks
        .sreg   at, left
        .alias  from, sa2
        .alias  end, sa5
        attend_own_blocks at, left, Hkv, blocks
next:   attend_next_part head, from, end, at, left, blocks, done
        request_queries head, row, rows
        start_head
        describe_piece
        mov     sa0, job
        mov     sa1, RESULT_BITS
        add     from, from, first_block
        pass_digests
        add     end, end, first_block
        call    epu_attend_part
        br      next
done:
.endm

.macro  merge_own_heads first_block
        mov     head, %core
next:   br.ge   head, Hkv, done
        st.i32  ocm[job + ATTEND_COUNT], rows
        st.i32  ocm[job + ATTEND_RESULTS], results
        dma.wait.out 0
        mov     sa0, job
        mov     sa1, RESULT_BITS
        mov     sa2, first_block
        pass_digests
        call    epu_attend_merge
        send_results
        add     head, head, %cores
        br      next
done:
.endm

        check_problem Hq, Hkv, Sq, S, D, scale, causal, window
        div     head_rows, Hq, Hkv
        mul     head_rows, head_rows, Sq
        .free   Hq
        measure_room
        .scope
        .sreg   first_block, blocks
        find_blocks first_block, blocks
        unless_sharing_keys blocks, by_rows
        mov     piece_rows, head_rows
        mov     rows, head_rows
        mov     row, 0
        lay_out
        digest_own_blocks first_block, blocks
        barrier
        merge_own_heads first_block
        halt
        .endscope

by_rows:
        even_out_pieces
        lay_out
        share_rows
        halt
.endkernel
