; c[R][C] = a[R][K] times b[C][K] transposed, from int8 to int32, for any shape.
;
; Each PE owns one column of c: it keeps that row of b in LRM, and the rows of a are broadcast past
; it, each giving one dot product. So a tile of c is %pes columns wide and `height` rows high. The
; cores share out the tiles, and take them downwards, so that b is loaded once for all the tiles of
; a column. Rows longer than half of the LRM are cut into chunks, whose sums gather in OCM.
;
; A step is one chunk of one tile. While the MAC units work on it, DMA brings in the next step's
; operands and takes out the last tile, so a, c and the run in LRM each have two buffers.
.include "products.inc"
.include "record.inc"

.equ    MOST_ROWS, 128                          ; in a tile

; matrix.inc says how to call it.
.global epu_matmul
.func   epu_matmul
        .alias  back, sa0                       ; the arguments' registers are soon free
        .alias  send_rows, sa1
        .alias  b_loaded, sa2                   ; the column last brought
        .sreg   a, b, c, a_start, b_start, c_start, R, C, K, a_pitch, b_pitch, c_pitch
        .sreg   height, depth, tiles_left
        .sreg   row, column, k                  ; where the step starts,
        .sreg   rows, columns, length           ; and its size, which is less at the edges
        .sreg   a_at[2], c_at[2], run_at[2]     ; [0] is this step's buffer
        .sreg   b_at                            ; b on its way to LRM
        .sreg   tile_pitch, send_offset, send_bytes
        .preg   live

        .scope
        .sreg   work, work_bytes, part, parts, across, down, first, need
        load_words sa0, work, work_bytes, part, parts, a, a_start, b, b_start, c, c_start, R, C, K, \
                   a_pitch, b_pitch, c_pitch
        mov     back, lr
        halve_lrm run_at, sa1, sa2
        assert.ltu part, parts, "epu_matmul: the job's part must be less than its parts"
        minu    need, R, C
        br.eq   need, 0, done
        shl     tile_pitch, %pes, 2
        divide_up across, C, %pes
        divide_up down, parts, across           ; lower tiles, if a core would be left without one
        divide_up height, R, down
        minu    height, height, MOST_ROWS
        minu    depth, K, sa2

fit:    add     need, depth, tile_pitch
        mul     need, need, height
        add     need, need, need
        mad     need, depth, %pes, need
        dots_fit_in work_bytes, need, height, depth, again = fit

        mov     c_at[0], work
        mad     c_at[1], height, tile_pitch, c_at[0]
        mad     b_at, height, tile_pitch, c_at[1]
        mad     a_at[0], depth, %pes, b_at
        mad     a_at[1], depth, height, a_at[0]

        divide_up down, R, height
        mul     tiles_left, down, across
        core_share first, tiles_left, tiles_left, part, parts
        remu    row, first, down
        divu    column, first, down
        mul     row, row, height
        mul     column, column, %pes
        .endscope
        mov     k, 0
        mov     b_loaded, -1
        mov     send_rows, 0
        dots_open products, step = tile_pitch, pe_stride = 4
        br.eq   tiles_left, 0, done

step:   sub     rows, R, row
        minu    rows, rows, height
        sub     columns, C, column
        minu    columns, columns, %pes
        sub     length, K, k
        minu    length, length, depth
        cmp.lt  live, %pe, columns

        ; Fetch this step's operands while the last step's products run.
        .scope
        .sreg   offset, same_b, one_chunk
        mad     offset, row, a_pitch, a_start
        add     offset, offset, k
        dma_rows in, ocm[a_at[0]], a[offset], length, rows, length, a_pitch
        mad     offset, column, b_pitch, b_start
        add     offset, offset, k
        cmp.eq  same_b, column, b_loaded
        cmp.leu one_chunk, K, depth
        and     same_b, same_b, one_chunk
        mov     b_loaded, column
        br.ne   same_b, 0, 1f
        dma_rows in, ocm[b_at], b[offset], length, columns, length, b_pitch
1:      call    finish_job
        dma.wait.in 0
        br.ne   same_b, 0, 1f
        swap_scalars run_at[0], run_at[1]
  @live ld.tile.i8 lrm[run_at[0]], ocm[b_at], length, length
1:
        .endscope

        dots_begin products, live, run_at[0], a_at[0], length, rows, c_at[0], resume = k
        call    turn_and_send
        swap_scalars a_at[0], a_at[1]
        add     k, k, length
        br.ltu  k, K, step

        ; That was the tile's last chunk. The next step sends it, when its last sums are stored.
        mad     send_offset, row, c_pitch, c_start
        shl     send_bytes, columns, 2
        mad     send_offset, column, 4, send_offset
        mov     send_rows, rows
        swap_scalars c_at[0], c_at[1]

        mov     k, 0
        add     row, row, rows
        br.ltu  row, R, 1f
        mov     row, 0
        add     column, column, %pes
1:      sub     tiles_left, tiles_left, 1
        br.ne   tiles_left, 0, step

        call    finish_job
        call    turn_and_send
        dma.wait.out 0
done:   mov     lr, back
        ret

; Takes turns until all of the job's products have started.
finish_job:
        br.eq   products_left, 0, 1f
        dots_turn products
        br      finish_job
1:      ret

; Takes the turn that stores the last job's last sums, and sends its tile if that is complete.
turn_and_send:
        dots_turn products
        br.eq   send_rows, 0, 1f
        dma.wait.out 0                          ; the tile before, whose buffer is needed next
        dma_rows out, c[send_offset], ocm[c_at[1]], send_bytes, send_rows, c_pitch, tile_pitch
        mov     send_rows, 0
1:      ret
.endfunc
