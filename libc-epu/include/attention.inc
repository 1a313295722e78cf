; Attention for one KV head, with K and V in DDR and the queries and results in OCM. For each query,
;
;       result = sum of softmax(scale * q . k_j) v_j   over its keys, first <= j < end
;
; A job is the record below, in OCM. The arguments of each function go in sa0, sa1 and so on.
;
;       epu_attend job, options                     all of it, on this core
;       epu_attend_part job, options, first_block, buffer, offset, end_block
;                                                   some of the keys, as digests in DDR
;       epu_attend_merge job, options, first_block, buffer, offset
;                                                   all the parts' digests, to the results
;
; `options` is the results' fraction bits, up to ATTEND_MEAN_BITS. Or it is ATTEND_FP32 + b, with b
; up to 63, for FP32 results that are 2^(ATTEND_MEAN_BITS - b) times the true ones. ATTEND_FULL_ROWS
; may be added if every row of V has been scaled to fill int8. No block can then be faint beside a
; sink, and none is blended a second time.
;
; epu_attend_scaled and epu_attend_part_scaled take int16 queries, and multiply each row of K and V
; by its own scale, an fx31 that is not negative. Logits must then stay within 2^21.
;
; Keys come in blocks of ATTEND_BLOCK, and cores can share them. Each calls epu_attend_part for its
; own blocks, which leaves a digest of each block for each query in the DDR buffer from `offset` on.
; After a barrier one core calls epu_attend_merge for the blocks from `first_block` to the last, and
; gets the bits that epu_attend gives. The digests take `attend_digest_bytes` in DDR, and both
; functions need ATTEND_DIGEST_HEAD + 8 D bytes for each query at the job's results.
;
; epu_attend_prefetch job, block, rows (and epu_attend_prefetch_scaled) starts one transfer in, of
; the first rows of K in the block that the next call will begin with. The queries, and the later
; rows, may be made meanwhile. It needs no LRM, and takes the place of setting ATTEND_RESIDENT to 0.
;
; Each other function uses all of LRM and three levels of loops, and has no barrier. When it
; returns, all transfers in have been waited for. Only epu_attend_part starts transfers out.
        .once
        .include "integer.inc"

        .equ    ATTEND_K_BUFFER, 0          ; K is i8[S][D], at an offset in a DDR buffer
        .equ    ATTEND_K_OFFSET, 4
        .equ    ATTEND_V_BUFFER, 8          ; V likewise
        .equ    ATTEND_V_OFFSET, 12
        .equ    ATTEND_SCALE_BUFFER, 16     ; for the scaled functions: fx31[S] for each
        .equ    ATTEND_K_SCALE_OFFSET, 20
        .equ    ATTEND_V_SCALE_OFFSET, 24
        .equ    ATTEND_LENGTH, 28           ; S, from 1 to 32768; no later row is read
        .equ    ATTEND_DEPTH, 32            ; D, a multiple of 8 up to 256
        .equ    ATTEND_COUNT, 36            ; R, the number of queries, at least 1
        .equ    ATTEND_QUERIES, 40          ; OCM, aligned to 4 like the next three: i8 or i16[R][D]
        .equ    ATTEND_VIEWS, 44            ; R views, as below
        .equ    ATTEND_RESULTS, 48          ; i32[R][D]
        .equ    ATTEND_WORK, 52             ; room for at least two blocks of K and V
        .equ    ATTEND_WORK_BYTES, 56
        .equ    ATTEND_RESIDENT, 60         ; 0; or to reuse the blocks in the work area, what the
                                            ; latest call left here, for the same K, V and S
        .equ    ATTEND_JOB_BYTES, 64

        .equ    ATTEND_VIEW_SCALE, 0        ; fx31, not negative
        .equ    ATTEND_VIEW_FIRST, 4        ; 0 <= first < end <= S
        .equ    ATTEND_VIEW_END, 8
        .equ    ATTEND_VIEW_BYTES, 12

        ; The least work area is this times D, plus 4096 for the scaled functions.
        .equ    ATTEND_LEAST_WORK_PER_DEPTH, 1024

        .equ    ATTEND_MEAN_BITS, 22
        .equ    ATTEND_FP32, 256
        .equ    ATTEND_FULL_ROWS, 512
        .equ    ATTEND_BLOCK, 256
        .equ    ATTEND_FEW, 16              ; up to this many queries are faster spread by key
        .equ    ATTEND_DIGEST_HEAD, 12

; blocks = how many blocks hold `length` keys.
.macro  attend_blocks blocks, length
        add     blocks, length, ATTEND_BLOCK - 1
        shr     blocks, blocks, log2(ATTEND_BLOCK)
.endm

; bytes = the room that the digests of one head take in DDR. It is not one of the other arguments.
.macro  attend_digest_bytes bytes, queries, length, depth
        .sreg   each
        attend_blocks bytes, length
        shl     each, depth, 3
        add     each, each, ATTEND_DIGEST_HEAD
        mul     bytes, bytes, queries
        mul     bytes, bytes, each
.endm

; Jumps to `label` unless `heads` heads of `blocks` blocks are done sooner if all cores share their
; blocks than if each takes whole heads. The estimate counts 8 for reading a block, 1 for merging
; its digests, and 8 for the barrier and the second start. Past four cores a block takes longer,
; since each core then has less of DDR's bandwidth than its port could carry. A caller that
; puts idle cores to use can say that whole heads win back the time of up to `regained` blocks,
; which counts for at most half of theirs.
.macro  attend_unless_sharing heads, blocks, label, regained...
        .sreg   whole, shared, block_time
        br.eq   %cores, 1, label
        br.le   blocks, 1, label
        mul     shared, heads, blocks
        divide_up whole, heads, %cores
        divide_up shared, shared, %cores
        shl     block_time, %cores, 1
        max     block_time, block_time, 8
        mul     whole, whole, blocks            ; the most blocks that a core reads, or merges
        mad     shared, shared, block_time, whole
        mul     whole, whole, block_time
        .if     len(regained)
        .sreg   half, saved
        mul     saved, block_time, regained[0]
        shr     half, whole, 1
        min     saved, saved, half
        sub     whole, whole, saved
        .endif
        add     shared, shared, 8
        br.ge   shared, whole, label
.endm

; Lines up the blocks of all the heads, and gives this core its share: `left` of them from `at` on.
.macro  attend_own_blocks at, left, heads, blocks
        mul     left, heads, blocks
        core_share at, left, left
.endm

; Takes from that share the blocks first <= b < end of one head, or jumps to `done` if none is left.
.macro  attend_next_part head, first, end, at, left, blocks, done
        br.eq   left, 0, done
        divu    head, at, blocks
        mul     first, head, blocks
        sub     first, at, first
        add     end, first, left
        min     end, end, blocks
        add     at, at, end
        sub     at, at, first
        add     left, left, first
        sub     left, left, end
.endm
