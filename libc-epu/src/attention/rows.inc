; A query for each row of the array. The PEs of row g all hold query g's m and d, and between them
; its means: column c has the channels c, c + N, c + 2N and so on. One `merge_block` therefore
; serves all the queries.

        .equ    ROW_MEANS, DECAY_TABLE_END  ; i32[channel_groups]
        .equ    ROW_SUMS, ROW_MEANS + 128   ; the same: one block's sums of digit x value
        .equ    ROWS_END, ROW_SUMS + 128

.macro  start_rows
        clear_words ROW_MEANS, channel_groups
        clear_words ROW_SUMS, channel_groups
        start_softmax
.endm

; Blends ROW_SUMS into ROW_MEANS.
.macro  blend_row_sums
        .sreg   at
        .vreg   sum
        mov     at, 0
        loop    channel_groups
        ld.i32  sum, lrm[at + ROW_SUMS]
        blend_channel sum, at, ROW_MEANS, measure = 0
        add     at, at, 4
        endloop
.endm

; Sets `faint` in the rows whose ROW_SUMS are too weak for coarse digits alone.
.macro  find_faint_rows faint
        .sreg   at
        .vreg   sum
        mov     at, ROW_SUMS
        loop    channel_groups
        ld.i32  sum, lrm[at]
        add_strength sum, sum
        add     at, at, 4
        endloop
        reduce.add.row strength, strength
        find_faint faint
.endm

; Calls `step exists, ocm_at, lrm_at, arguments...` for each N channels of the `chosen` rows, with
; both addresses moving along from `in_ocm` and `in_lrm`. PEs past the last channel do not exist.
.macro  each_channel_group step, chosen, in_ocm, in_lrm, arguments...
        .sreg   ocm_at, lrm_at, channels
        .preg   exists
        mov     ocm_at, in_ocm
        mov     lrm_at, in_lrm
        mov     channels, depth
        loop    channel_groups
        cmp.lt  exists, %col, channels
        sub     channels, channels, %n
        and     exists, exists, chosen
        {step}  exists, ocm_at, lrm_at, arguments...
        mad     ocm_at, %n, 4, ocm_at
        add     lrm_at, lrm_at, 4
        endloop
.endm

.macro  ld_sums exists, from, to, row_stride, one, word
@exists ld.tile.i32 lrm[to], ocm[from], one, row_stride, word, word
.endm

.macro  st_sums exists, to, from, row_stride, one, word
@exists st.tile.i32 ocm[to], lrm[from], one, row_stride, word, word
.endm

; Loads (ld) or stores (st) the ROW_SUMS of the `chosen` rows, which are `stride` apart in OCM.
.macro  move_row_sums direction, address, stride, chosen
        .sreg   one, word
        mov     one, 1
        mov     word, 4
        each_channel_group {direction}_sums, chosen, address, ROW_SUMS, stride, one, word
.endm

.macro  store_mean exists, to, from, convert, bits, row_stride
        .vreg   mean
        ld.i32  mean, lrm[from]
        {convert} mean, bits
@exists st.tile.i32 ocm[to], mean, row_stride
.endm

.macro  store_converted_rows convert, bits, busy
        .sreg   results, row_stride
        locate_results results
        shl     row_stride, depth, 2
        each_channel_group store_mean, busy, results, ROW_MEANS, convert, bits, row_stride
.endm

.macro  store_row_means busy
        store_results store_converted_rows, busy
.endm
