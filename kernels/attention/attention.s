; Fused attention:  out = softmax(scale * q k^T) v.  libc-epu's epu_attend does the arithmetic, and
; libc-epu/src/attention.s explains it. This file deals out the work.
;
; The query heads that share a KV head are adjacent in q, so they form one matrix of rows that all
; read the same K and V. Cores take pieces of those rows in turn.

        .include "attention.inc"
        .include "problem.inc"
        .include "integer.inc"
        .include "stream.inc"

        .equ    RESULT_BITS, 16

.kernel attention
        .in     q, i8[Hq, Sq, D]
        .in     k, i8[Hkv, S, D]
        .in     v, i8[Hkv, S, D]
        .param  scale, fx31
        .param  causal, i32 = 0
        .param  window, i32 = 0
        .out    out, fx16[Hq, Sq, D]

        .ocm    job, ATTEND_JOB_BYTES
        .sreg   head_rows                   ; query rows for each KV head
        .sreg   piece_rows                  ; and in a piece, at most
        .sreg   views, queries              ; in OCM, for one piece
        .sreg   results, other_results      ; one is filled while the other goes out
        .sreg   head, row, rows             ; the current piece

; piece_rows = the most rows that fit in the array and in OCM.
.macro  measure_room
        .sreg   row_bytes, room
        mul     row_bytes, D, 1 + 2 * 4     ; a query and two results
        add     row_bytes, row_bytes, ATTEND_VIEW_BYTES + ATTEND_DIGEST_HEAD
        mul     room, D, -ATTEND_LEAST_WORK_PER_DEPTH
        add     room, room, %ocm_size
        sub     room, room, __ocm_end
        assert.ge room, row_bytes, "OCM is too small: attention needs about (D + 4) KiB"
        div     piece_rows, room, row_bytes
        min     piece_rows, piece_rows, %pes
.endm

; Makes a head's pieces equal, and at least as many as there are cores for it.
.macro  even_out_pieces
        .sreg   pieces, sharers
        divide_up pieces, head_rows, piece_rows
        div     sharers, %cores, Hkv
        max     pieces, pieces, sharers
        divide_up piece_rows, head_rows, pieces
.endm

; Divides OCM between a piece's buffers and the blocks of K and V, and starts the job.
.macro  lay_out
        .sreg   row_bytes, room, at
        mul     row_bytes, piece_rows, D
        mov     views, __ocm_end
        mad     queries, piece_rows, ATTEND_VIEW_BYTES, views
        add     results, queries, row_bytes
        mad     other_results, row_bytes, 4, results
        mad     at, row_bytes, 4, other_results
        mad     at, piece_rows, ATTEND_DIGEST_HEAD, at
        sub     room, %ocm_size, at
        st.i32  ocm[job + ATTEND_WORK], at
        st.i32  ocm[job + ATTEND_WORK_BYTES], room
        st.i32  ocm[job + ATTEND_VIEWS], views
        st.i32  ocm[job + ATTEND_QUERIES], queries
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

; start = the index in q and in out of the piece's first element, and elements = how many it has.
.macro  locate_piece start, elements
        mad     start, head, head_rows, row
        mul     start, start, D
        mul     elements, rows, D
.endm

.macro  receive_piece
        .sreg   start, elements
        locate_piece start, elements
        dma.in  ocm[queries], q[start], elements
        write_views
        dma.wait.in 0
.endm

; Tells the job where the piece's results go, once what was there before has left.
.macro  claim_results
        st.i32  ocm[job + ATTEND_COUNT], rows
        st.i32  ocm[job + ATTEND_RESULTS], results
        dma.wait.out 1
.endm

.macro  send_results
        .sreg   start, elements
        locate_piece start, elements
        shl     start, start, 2
        shl     elements, elements, 2
        dma.out out[start], ocm[results], elements
.endm

.macro  run_piece
        receive_piece
        claim_results
        mov     sa0, job
        mov     sa1, RESULT_BITS
        call    epu_attend
        send_results
        swap_scalars results, other_results
.endm

; Where the heads divide evenly, a core keeps whole heads, and reads their K and V alone. Otherwise
; the turn passes with each piece, which also evens out a causal mask's triangle.
.macro  share_rows
        .sreg   uneven, turn
        rem     uneven, Hkv, %cores
        mov     turn, 0
        mov     head, 0
next_head:
        start_head
        mov     row, 0
next_piece:
        sub     rows, head_rows, row
        min     rows, rows, piece_rows
        br.ne   turn, %core, piece_done
        run_piece
piece_done:
        add     row, row, rows
        br.eq   row, head_rows, pass_turn
        br.eq   uneven, 0, next_piece
pass_turn:
        add     turn, turn, 1
        br.lt   turn, %cores, 1f
        mov     turn, 0
1:      br.lt   row, head_rows, next_piece
        add     head, head, 1
        br.lt   head, Hkv, next_head
.endm

        check_problem Hq, Hkv, Sq, S, D, scale, causal, window
        div     head_rows, Hq, Hkv
        mul     head_rows, head_rows, Sq
        measure_room
        even_out_pieces
        lay_out
        share_rows
        halt
.endkernel
