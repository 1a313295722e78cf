; A digest is all that the online softmax needs to know of one block for one query.
;
; Scoring, weighing and summing a block depend on no other block, so any core can do them. Merging
; depends on the order, so one core does it for all the blocks, and gets the bits that it would have
; got alone. A digest is about a hundredth of the size of its block.
;
; Queries go N at a time. For each N, DDR has this for each block in turn:
;
;       for each query      b, the block's mass, 2 x boost + faint, and D coarse sums
;       for each query      D fine sums, which are written and read only if a query is faint

        .equ    DIGEST_HEADS, 3840          ; in LRM: the three words before the sums

        .sreg   digest_buffer, digests      ; in DDR: those of the queries in the array
        .sreg   all_blocks
        .sreg   coarse_bytes, digest_bytes  ; for one query: without its fine sums, and with them

.macro  open_digests buffer, offset
        mov     digest_buffer, buffer
        mov     digests, offset
        ld.i32  all_blocks, ocm[job + ATTEND_LENGTH]
        shl     coarse_bytes, depth, 2
        add     coarse_bytes, coarse_bytes, ATTEND_DIGEST_HEAD
        mad     digest_bytes, depth, 4, coarse_bytes
        attend_blocks all_blocks, all_blocks
.endm

; offset = where in DDR the digests of block `number` are.
.macro  locate_digests offset, number
        mul     offset, number, rows
        mad     offset, offset, digest_bytes, digests
.endm

; Moves on to the digests of the next queries.
.macro  pass_digests
        .sreg   end
        locate_digests end, all_blocks
        mov     digests, end
.endm

; Stores the three words of each busy row, one from each of its first columns.
.macro  store_digest_heads to, busy, faint
        .vreg   word
        .preg   chosen
        sel     word, faint, 1, 0
        .if     ATTEND_SCALED
        mad     word, boost, 2, word
        .endif
        cmp.eq  chosen, %col, 0
@chosen mov     word, block_max
        cmp.eq  chosen, %col, 1
@chosen mov     word, block_mass
        cmp.lt  chosen, %col, ATTEND_DIGEST_HEAD / 4
        and     chosen, chosen, busy
@chosen st.tile.i32 ocm[to], word, coarse_bytes
.endm

; Rows without a query keep these zeros.
.macro  clear_digest_heads
        clear_words DIGEST_HEADS, ATTEND_DIGEST_HEAD / 4
.endm

.macro  load_digest_heads from, busy
        .sreg   words, word
        mov     words, ATTEND_DIGEST_HEAD / 4
        mov     word, 4
  @busy ld.tile.i32 lrm[DIGEST_HEADS], ocm[from], words, coarse_bytes, %zero, word
.endm

.macro  read_digest_heads faint
        .vreg   flag
        ld.i32  block_max, lrm[DIGEST_HEADS]
        ld.i32  block_mass, lrm[DIGEST_HEADS + 4]
        ld.i32  boost, lrm[DIGEST_HEADS + 8]
        and     flag, boost, 1
        cmp.ne  faint, flag, 0
        shr     boost, boost, 1
.endm
