; K and V on their way from DDR, a block of 256 keys at a time.
;
; The work area is a ring of slots, and block b lives in slot b mod slots. DMA runs one block ahead
; of the arithmetic. The blocks oldest <= b < requested are in the ring, so when a head fits in OCM,
; later queries find it there and it is read only once.
;
; A slot holds K[256][D], then with ATTEND_SCALED the scales of K and of V, and last V[256][D].
; The last block is padded to a multiple of N rows with copies of its last one, which no query sees.

        .equ    SCALES_BYTES, 4 * BLOCK
        .equ    TRANSFERS, ATTEND_SCALED ? 4 : 2    ; for each block

        ; Between calls, ATTEND_RESIDENT holds `oldest` and `requested` in its two halves. Or it
        ; holds PREFETCHED + j: the ring has only K's rows from the start of a block up to key j.
        .equ    PREFETCHED, 1 << 31

        .sreg   slots, oldest, requested
        .sreg   block, end_block            ; the current one, and the end of those to visit
        .sreg   block_keys                  ; its K, in OCM
        .sreg   per_row                     ; its keys for each row of PEs: 1/N of them

.macro  slot_bytes bytes
        shl     bytes, depth, BLOCK_BITS + 1
        .if     ATTEND_SCALED
        add     bytes, bytes, 2 * SCALES_BYTES
        .endif
.endm

; Where the current block's scales and V are.
.macro  block_scales address
        mad     address, depth, BLOCK, block_keys
.endm

.macro  block_values address
        block_scales address
        .if     ATTEND_SCALED
        add     address, address, 2 * SCALES_BYTES
        .endif
.endm

.macro  count_slots
        .sreg   bytes
        ld.i32  slots, ocm[job + ATTEND_WORK_BYTES]
        slot_bytes bytes
        divu    slots, slots, bytes
        assert.ge slots, 2, "attend needs a work area of two blocks of K and V"
.endm

.macro  open_stream
        ld.i32  oldest, ocm[job + ATTEND_RESIDENT]
        count_slots
        max     oldest, oldest, 0
        shr     requested, oldest, 16
        and     oldest, oldest, 0xffff
.endm

.macro  close_stream
        dma.wait.in 0
        st.u16  ocm[job + ATTEND_RESIDENT], oldest
        st.u16  ocm[job + ATTEND_RESIDENT + 2], requested
.endm

.macro  empty_ring start = 0
        mov     oldest, start
        mov     requested, start
.endm

; Gets ready to visit the blocks that hold the keys first_key <= j < end_key.
.macro  seek_keys first_key, end_key
        shr     block, first_key, BLOCK_BITS
        add     end_block, end_key, BLOCK - 1
        shr     end_block, end_block, BLOCK_BITS
        br.lt   block, oldest, elsewhere
        br.le   block, requested, done
elsewhere:
        empty_ring block
done:
.endm

; Gives a block's place in OCM, and how many keys it has.
.macro  locate address, keys, number
        .sreg   slot, bytes
        ld.i32  address, ocm[job + ATTEND_WORK]
        ld.i32  keys, ocm[job + ATTEND_LENGTH]
        remu    slot, number, slots
        slot_bytes bytes
        mad     address, slot, bytes, address
        mad     keys, number, -BLOCK, keys
        min     keys, keys, BLOCK
.endm

; Starts the DMA of one array's part of block `requested`, without the first `present` rows, and
; moves `to` on to the next array.
.macro  request_rows to, keys, row_bytes, buffer_field, offset_field, present = %zero
        .sreg   buffer, from, bytes, padding
        ld.i32  buffer, ocm[job + buffer_field]
        ld.i32  from, ocm[job + offset_field]
        mad     bytes, requested, BLOCK, present
        mad     from, bytes, row_bytes, from
        sub     bytes, keys, present
        mul     bytes, bytes, row_bytes
        .alias  start, padding
        mad     start, present, row_bytes, to
        dma.in  ocm[start], buffer[from], bytes
        sub     padding, %n, 1
        and     padding, padding, keys
        br.eq   padding, 0, done
        sub     padding, %n, padding
        add     from, from, bytes
        sub     from, from, row_bytes
        .alias  end, bytes
        mad     end, keys, row_bytes, to
        dma.in  ocm[end], buffer[from], row_bytes, padding, row_bytes, 0
done:   mad     to, row_bytes, BLOCK, to
.endm

; Turns `present` from ATTEND_RESIDENT into how many rows of K the block `requested` has from a
; prefetch, which counts only once.
.macro  claim_prefetch present
        br.ge   present, 0, none
        st.i32  ocm[job + ATTEND_RESIDENT], %zero
        xor     present, present, PREFETCHED
        mad     present, requested, -BLOCK, present
        br.leu  present, BLOCK, done
none:   mov     present, 0
done:
.endm

.macro  request_block
        .sreg   to, keys
        .scope
        .sreg   present
        ld.i32  present, ocm[job + ATTEND_RESIDENT]
        locate  to, keys, requested
        claim_prefetch present
        request_rows to, keys, depth, ATTEND_K_BUFFER, ATTEND_K_OFFSET, present
        .endscope
        .if     ATTEND_SCALED
        .sreg   word
        mov     word, 4
        request_rows to, keys, word, ATTEND_SCALE_BUFFER, ATTEND_K_SCALE_OFFSET
        request_rows to, keys, word, ATTEND_SCALE_BUFFER, ATTEND_V_SCALE_OFFSET
        .endif
        request_rows to, keys, depth, ATTEND_V_BUFFER, ATTEND_V_OFFSET
        add     requested, requested, 1
        sub     to, requested, slots
        max     oldest, oldest, to
.endm

; Waits for the current block, except for its last `but` transfers.
.macro  await_block but
        .sreg   newer
        sub     newer, requested, block
        mul     newer, newer, TRANSFERS
        sub     newer, newer, TRANSFERS
        add     newer, newer, but
        dma.wait.in newer
.endm

; Asks for what is missing of `block` and the next one. The block before stays in the ring if
; `keep_last` is 1; with only two slots, the next must then wait.
.macro  request_ahead keep_last
again:  .scope
        .sreg   ahead
        sub     ahead, requested, block
        br.ge   ahead, 2, done
        .if     keep_last
        add     ahead, ahead, 1
        br.ge   ahead, slots, done
        .endif
        .endscope
        br.ge   requested, end_block, done
        request_block
        br      again
done:
.endm

; The same, and waits for all of `block` but its V.
.macro  await_keys keep_last = 0
        .region "fetch"
        request_ahead keep_last
        locate  block_keys, per_row, block
        .sreg   value_transfers             ; a second brings the padding
        sub     value_transfers, %n, 1
        and     value_transfers, value_transfers, per_row
        min     value_transfers, value_transfers, 1
        add     value_transfers, value_transfers, 1
        divide_by_n per_row, per_row
        await_block but = value_transfers
        .endregion
.endm

; Loads the block's V so that a MAC can run along the keys. Row r of the array takes the r-th N-th
; of the keys, and column c the channels c, c + N, c + 2N...: a run of per_row bytes for each.
.macro  load_value_runs start
        .sreg   from, to, row_stride, one, left
        .preg   exists
        .region "fetch"
        await_block but = 0
        .endregion
        block_values from
        mov     to, start
        mul     row_stride, per_row, depth
        mov     one, 1
        mov     left, depth
        loop    channel_groups
        cmp.lt  exists, %col, left
        sub     left, left, %n
@exists ld.tile.i8 lrm[to], ocm[from], per_row, row_stride, one, depth
        add     from, from, %n
        add     to, to, per_row
        endloop
.endm

; The offset of the last run, and which PEs have it: D need not be a multiple of N.
.macro  last_value_run offset, exists, run_bytes
        .sreg   last, left
        sub     last, channel_groups, 1
        mul     offset, last, run_bytes
        shl     left, last, %log_n
        sub     left, depth, left
        cmp.lt  exists, %col, left
.endm

; Gives every PE the sum of the squares of the values that `load_value_runs start` loaded.
.macro  measure_values energy, start
        .sreg   run
        .preg   exists
        last_value_run run, exists, per_row
        dot.i8.i8 energy, lrm[start], lrm[start], run       ; all the runs before it
        add     run, run, start
@exists mac.i8.i8 energy, lrm[run], lrm[run], per_row
        reduce.add.row energy, energy
        reduce.add.col energy, energy
.endm
