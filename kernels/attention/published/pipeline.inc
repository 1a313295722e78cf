; What the two pipelines of the published comparison share. Both are made for decode and have no
; masks. A head's K and V stay in OCM, and a batch of its queries goes through the stages,
; which hand rows of S scores to each other through OCM.
;
; Every access to those rows is inside the region "score rows", which measures their traffic.
        .once
        .include "../problem.inc"
        .include "decay.inc"
        .include "array.inc"
        .include "integer.inc"

        .equ    MOST_KEYS, 8192
        .equ    BATCH, 8                    ; queries, at most
        .equ    CHUNK, 256                  ; keys in a DMA transfer, and in a MAC of P with V
        .equ    SUM_BITS, 17                ; fraction bits of a denominator
        .equ    ROW_BYTES, 2 * MOST_KEYS    ; from one query's scores to the next's

        .ocm    query_rows, BATCH * 256
        .ocm    score_rows, BATCH * ROW_BYTES
        .ocm    result_rows, BATCH * 256 * 4

        .sreg   S, D, rate
        .sreg   rows                        ; queries in this batch
        .sreg   tiles, chunks, groups       ; S / PEs, S / CHUNK and D / PEs, rounded up
        .sreg   keys, values                ; in OCM

; Waits until the first `end` rows of K (1) or V (0) have arrived.
.macro  await_rows end, is_key
        .sreg   newer
        min     newer, end, S
        add     newer, newer, CHUNK - 1
        shr     newer, newer, log2(CHUNK)
        sub     newer, chunks, newer
        mad     newer, chunks, is_key, newer
        dma.wait.in newer
.endm

; Loads the keys from `first` on into lrm[to], one for each PE. `exists` says which PEs have one.
.macro  load_keys to, first, exists
        .sreg   at, words
        add     at, first, %pes
        await_rows at, 1
        sub     at, S, first
        cmp.lt  exists, %pe, at
        mad     at, first, D, keys
        shr     words, D, 2
@exists ld.tile.i32 lrm[to], ocm[at], words, D
.endm

; Scores the query at ocm[query] against the loaded keys, and moves on to the next query.
.macro  score_query logit, from, query, exists
        mov     logit, 0
@exists dot.i8.i8 logit, lrm[from], ocm[query], D
        add     query, query, D
        logit_of logit, logit, rate
.endm

; The online softmax of Milakov and Gimelshein, one key at a time, in each PE by itself.
.macro  online_step maximum, sum, logit, exists
        .vreg   old, new
        sel     new, exists, logit, HIDDEN
        mov     old, maximum
        max     maximum, maximum, new
        sub     old, maximum, old
        sub     new, maximum, new
        decay   old, new
        fxmul   sum, sum, old, 30
        shr.round new, new, 30 - SUM_BITS
        add     sum, sum, new
.endm

; Gives every PE the maximum and the sum of the whole row.
.macro  online_finish maximum, sum
        .vreg   own
        mov     own, maximum
        array_reduce max, maximum, maximum
        sub     own, maximum, own
        decay   own
        fxmul   sum, sum, own, 29
        shr.round sum, sum, 1
        array_reduce add, sum, sum
.endm

        ; LRM while P meets V. PE i has the channels i, i + PEs...
        .equ    STAGING, 0                  ; i8[CHUNK]
        .equ    PROBABILITIES, 512          ; u8 or f16[CHUNK]
        .equ    CHANNELS, 1024              ; i8 or f16[groups][CHUNK]
        .equ    HALVES, 3072                ; f16[256]: each int8's value
        .equ    SUMS, 3584                  ; i32 or f32[rows][groups]

; The MAC units take FP16 only on both sides, so V must be converted.
.macro  widen_channel to, count
        .sreg   from, at, turns
        .vreg   x[4]
        mov     from, STAGING
        mov     at, to
        add     turns, count, 3
        shr     turns, turns, 2
        loop    turns
        .rept   4, i
        ld.u8   x[i], lrm[from + i]
        ld.table.u16 x[i], lrm[HALVES], x[i], 256
        .endr
        .rept   4, i
        st.u16  lrm[at + 2 * i], x[i]
        .endr
        add     from, from, 4
        add     at, at, 8
        endloop
.endm

.macro  load_channels type, first, count
        .sreg   from, to, left, one
        .preg   exists
        add     from, first, count
        await_rows from, 0
        mad     from, first, D, values
        mov     to, CHANNELS
        mov     left, D
        mov     one, 1
        loop    groups
        cmp.lt  exists, %pe, left
        sub     left, left, %pes
        .if     sizeof(type) == 1
@exists ld.tile.i8 lrm[to], ocm[from], count, %n, one, D
        .else
@exists ld.tile.i8 lrm[STAGING], ocm[from], count, %n, one, D
        widen_channel to, count
        .endif
        add     from, from, %pes
        add     to, to, CHUNK * sizeof(type)
        endloop
.endm

; SUMS = P V, for score rows of `type`, u8 or f16. Each probability is read from OCM once.
.macro  multiply_values type
        .sreg   first, count, row_at, sum_at, channel, left
        .vreg   sum
        .preg   exists
        mov     sum_at, SUMS
        mul     count, rows, groups
        loop    count
        st.i32  lrm[sum_at], 0
        add     sum_at, sum_at, 4
        endloop
        mov     first, 0
chunk:  sub     count, S, first
        min     count, count, CHUNK
        load_channels type, first, count
        mul     row_at, first, sizeof(type)
        add     row_at, row_at, score_rows
        mov     sum_at, SUMS
        loop    rows
        .region "score rows"
        .if     sizeof(type) == 1
        bcast.u8 lrm[PROBABILITIES], ocm[row_at], count
        .else
        bcast.u16 lrm[PROBABILITIES], ocm[row_at], count
        .endif
        .endregion
        mov     channel, CHANNELS
        mov     left, D
        loop    groups
        cmp.lt  exists, %pe, left
        ld.i32  sum, lrm[sum_at]
        .if     sizeof(type) == 1
@exists mac.u8.i8 sum, lrm[PROBABILITIES], lrm[channel], count
        .else
@exists mac.f16.f16 sum, lrm[PROBABILITIES], lrm[channel], count
        .endif
        add     channel, channel, CHUNK * sizeof(type)
        sub     left, left, %pes
        st.i32  lrm[sum_at], sum
        add     sum_at, sum_at, 4
        endloop
        add     row_at, row_at, ROW_BYTES
        endloop
        add     first, first, CHUNK
        br.lt   first, S, chunk
.endm

; Fills result_rows from SUMS. The pipeline's own `finish_sum sum, row` makes each one 16.16.
.macro  store_results
        .sreg   row, sum_at, to, left
        .vreg   sum
        .preg   exists
        mov     row, 0
        mov     sum_at, SUMS
        dma.wait.out 0
        loop    rows
        mul     to, row, D
        shl     to, to, 2
        mov     left, D
        loop    groups
        cmp.lt  exists, %pe, left
        ld.i32  sum, lrm[sum_at]
        finish_sum sum, row
@exists st.tile.i32 ocm[to + result_rows], sum
        mad     to, %pes, 4, to
        sub     left, left, %pes
        add     sum_at, sum_at, 4
        endloop
        add     row, row, 1
        endloop
.endm

; Starts the DMA of a head of K or V, a chunk at a time so that work can begin on the first.
.macro  request_head to, tensor, head
        .sreg   at, from, left, bytes
        mul     left, S, D
        mov     at, to
        mul     from, left, head
        loop    chunks
        mul     bytes, D, CHUNK
        min     bytes, bytes, left
        dma.in  ocm[at], tensor[from], bytes
        add     at, at, bytes
        add     from, from, bytes
        sub     left, left, bytes
        endloop
.endm

; The body of a kernel: cores take KV heads in turn, and call `stages` for each batch of queries.
.macro  run_pipeline stages...
        .sreg   head, head_rows, batch, row, start, bytes, newer
        check_heads Hq, Hkv, Sq, S, D, scale
        assert.le S, MOST_KEYS, "S must be at most 8192, for a row of scores to fit in the PEs"
        mul     bytes, S, D
        mov     keys, __ocm_end
        add     values, keys, bytes
        add     bytes, values, bytes
        assert.le bytes, %ocm_size, "a head's K and V must fit in OCM together"
        rate_of rate, scale
        divide_up tiles, S, %pes
        divide_up chunks, S, CHUNK
        divide_up groups, D, %pes
        assert.le groups, 4, "D must be at most 4 for each PE"
        assert.ge %lrm_size, 4096, "the PEs need 4 KB of LRM"
        div     batch, 512, tiles           ; a PE has room for 512 logits
        min     batch, batch, BATCH
        div     head_rows, Hq, Hkv
        mul     head_rows, head_rows, Sq

        mov     head, %core
next_head:
        br.ge   head, Hkv, done
        mov     row, 0
next_batch:
        sub     rows, head_rows, row
        min     rows, rows, batch
        mad     start, head, head_rows, row
        mul     start, start, D
        mul     bytes, rows, D
        dma.in  ocm[query_rows], q[start], bytes
        mov     newer, 0
        br.ne   row, 0, 1f
        request_head keys, k, head
        request_head values, v, head
        shl     newer, chunks, 1
1:      dma.wait.in newer
        .irp    stage, stages
        call    stage
        .endr
        shl     start, start, 2
        shl     bytes, bytes, 2
        dma.out out[start], ocm[result_rows], bytes
        add     row, row, rows
        br.lt   row, head_rows, next_batch
        add     head, head, %cores
        br      next_head
done:   halt
.endm
