; The functions behind include/stream2d.inc. Each takes the stream's record in sa0.
;
; A window is a tile with its halo. The part of it that is inside the tensor comes in one transfer.
; The rest is either filled with a byte, or repeats the nearest element, which DMA does too: a stride
; of 0 repeats a row, and a column is a transfer of rows that are one element long.
.include "integer.inc"
.include "stream.inc"
.include "stream2d.inc"

; Declares a register for each of these fields, and loads it.
.macro  fields names...
        .irp    name, names
        .sreg   name
        ld.u32  name, ocm[sa0 + stream2d.{name}]
        .endr
.endm

.macro  keep names...
        .irp    name, names
        st.u32  ocm[sa0 + stream2d.{name}], name
        .endr
.endm

; Readies a stream for writing, with part sa1 of sa2 even shares of the tiles.
.global epu_stream2d_out
.func   epu_stream2d_out
        fields  height, width, element_bytes, tile_rows, tile_columns, halo_rows, halo_columns
        .sreg   across, first, tiles_left, next_y, next_x, pitch, half_bytes, half
        assert.ltu sa1, sa2, "a 2-D stream's part must be less than its parts"
        min     across, tile_rows, tile_columns
        assert.gt across, 0, "a 2-D stream's tiles must have a row and a column"
        divide_up across, width, tile_columns
        mad     pitch, halo_columns, 2, tile_columns
        mad     half_bytes, halo_rows, 2, tile_rows
        mul     pitch, pitch, element_bytes
        mul     half_bytes, half_bytes, pitch
        divide_up tiles_left, height, tile_rows
        mul     tiles_left, tiles_left, across
        core_share first, tiles_left, tiles_left, sa1, sa2
        divu    next_y, first, across
        mul     next_x, next_y, across
        sub     next_x, first, next_x
        mul     next_y, next_y, tile_rows
        mul     next_x, next_x, tile_columns
        mov     half, 1
        keep    half, tiles_left, pitch, half_bytes, next_y, next_x
        ret
.endfunc

; The same for reading, and starts on the first tile.
.global epu_stream2d_in
.func   epu_stream2d_in
        .sreg   back
        mov     back, lr
        call    epu_stream2d_out
        mov     lr, back
        br      fetch_next
.endfunc

; Makes the next tile the current one. Past the last, it has no rows.
.macro  advance at, y, x, rows, columns
        fields  next_y, next_x, tiles_left, half, height, width, tile_rows, tile_columns
        fields  buffers, half_bytes
        .sreg   wraps
        mov     y, next_y
        mov     x, next_x
        xor     half, half, 1
        sub     rows, height, y
        sub     columns, width, x
        minu    rows, rows, tile_rows
        minu    columns, columns, tile_columns
        sel     rows, tiles_left, rows, 0
        subu.sat tiles_left, tiles_left, 1
        add     next_x, x, columns
        cmp.geu wraps, next_x, width
        mad     next_y, wraps, rows, y
        sel     next_x, wraps, 0, next_x
        mad     at, half, half_bytes, buffers
        keep    y, x, rows, columns, half, next_y, next_x, tiles_left
.endm

.macro  give results...
        .rept   len(results), i
        mov     sa{i}, results[i]
        .endr
.endm

; sa0 to sa4 = the next tile's window, y, x, rows and columns.
.global epu_stream2d_read
.func   epu_stream2d_read
        .sreg   back, at, y, x, rows, columns
        fields  streams
        mov     back, lr
        advance at, y, x, rows, columns
        call    fetch_next
        ; Each of the other streams has started at least one transfer since this tile's last.
        add     sa1, sa1, streams
        sub     sa1, sa1, 1
        dma.wait.in sa1
        give    at, y, x, rows, columns
        mov     lr, back
        ret
.endfunc

; sa0 to sa4 = a free buffer, and the y, x, rows and columns of the tile that belongs there.
.global epu_stream2d_claim
.func   epu_stream2d_claim
        .sreg   at, y, x, rows, columns
        fields  streams
        advance at, y, x, rows, columns
        dma.wait.out streams
        give    at, y, x, rows, columns
        ret
.endfunc

.global epu_stream2d_write
.func   epu_stream2d_write
        fields  y, width, x, element_bytes, offset, half, half_bytes, buffers, columns, rows
        fields  buffer, pitch
        .sreg   to, from, bytes, tensor_pitch
        mad     to, y, width, x
        mul     tensor_pitch, width, element_bytes
        mad     to, to, element_bytes, offset
        mad     from, half, half_bytes, buffers
        mul     bytes, columns, element_bytes
        dma_rows out, buffer[to], ocm[from], bytes, rows, tensor_pitch, pitch
        ret
.endfunc

; Along one axis: of the window around the tile at `start`, `before` elements lie before the tensor,
; `inside` within it from `first` on, and `after` past its end.
.macro  clip first, before, inside, after, start, tile, halo, size
        subu.sat first, start, halo
        subu.sat before, halo, start
        sub     inside, size, start
        minu    after, inside, tile
        add     after, after, halo
        minu    inside, inside, after
        sub     after, after, inside
        add     inside, inside, start
        sub     inside, inside, first
.endm

; Fills `rows` rows of `bytes` bytes at `at` with the stream's edge, in blocks of N x N.
.macro  pad at, rows, bytes
        .sreg   y, x, block
        .vreg   row, column
        .preg   in_rows, inside
        minu    x, rows, bytes
        br.eq   x, 0, done
        mov     y, 0
down:   add     row, %row, y
        cmp.lt  in_rows, row, rows
        mov     x, 0
across: add     column, %col, x
        cmp.lt  inside, column, bytes
        mad     block, y, pitch, at
        and     inside, inside, in_rows
        add     block, block, x
@inside st.tile.u8 ocm[block], edge, pitch
        add     x, x, %n
        br.lt   x, bytes, across
        add     y, y, %n
        br.lt   y, rows, down
done:
.endm

; Fetches the band's column at `source` that many times, and moves `to` past them.
.macro  repeat_column source, times
        loop    times
        dma.in  ocm[to], buffer[source], element_bytes, count, pitch, stride
        add     to, to, element_bytes
        endloop
.endm

; Starts the next tile on its way to the buffer that is not current. sa1 = the transfers started,
; which is 1 even if there is no tile, so that the other streams' counts hold. It keeps sa0.
.func   fetch_next
        .alias  transfers, sa1
        fields  tiles_left, buffer, next_y, halo_rows, height, tile_rows, next_x, halo_columns, width
        fields  tile_columns, element_bytes, offset, half, half_bytes, buffers, pitch, edge
        .sreg   top, above, rows, below, left, before, columns, after
        .sreg   back, window, from, to, bytes, tensor_pitch, count, stride
        mov     transfers, 1
        br.ne   tiles_left, 0, 1f
        dma.in  ocm[0], buffer[0], 0
        ret

1:      clip    top, above, rows, below, next_y, tile_rows, halo_rows, height
        clip    left, before, columns, after, next_x, tile_columns, halo_columns, width
        mad     from, top, width, left
        xor     half, half, 1
        mad     from, from, element_bytes, offset
        mad     window, half, half_bytes, buffers
        .free   tiles_left, next_y, halo_rows, height, tile_rows, next_x, halo_columns, tile_columns
        .free   top, left, offset, half, half_bytes, buffers
        mul     tensor_pitch, width, element_bytes
        mul     bytes, columns, element_bytes
        mov     back, lr
        br.lt   edge, 0, repeat

        .scope
        .sreg   whole, margin, middle
        add     whole, before, after
        mad     whole, whole, element_bytes, bytes
        mad     middle, above, pitch, window
        mul     margin, before, element_bytes
        or      count, above, below
        or      count, count, before
        or      count, count, after
        br.eq   count, 0, padded
        pad     window, above, whole
        mad     to, rows, pitch, middle
        pad     to, below, whole
        pad     middle, rows, margin
        add     to, middle, margin
        add     to, to, bytes
        mul     whole, after, element_bytes
        pad     to, rows, whole
padded: add     to, middle, margin
        dma_rows in, ocm[to], buffer[from], bytes, rows, pitch, tensor_pitch
        ret
        .endscope

repeat: mov     transfers, 0
        mov     stride, 0
        mov     count, above
        call    band
        mov     stride, tensor_pitch
        mov     count, rows
        call    band
        sub     count, rows, 1
        mad     from, count, tensor_pitch, from
        mov     stride, 0
        mov     count, below
        mov     lr, back

; Fetches the window's next `count` rows, which are `stride` apart in the tensor.
band:   br.eq   count, 0, 1f
        .sreg   last
        mov     to, window
        repeat_column from, before
        dma_rows in, ocm[to], buffer[from], bytes, count, pitch, stride
        add     to, to, bytes
        add     last, from, bytes
        sub     last, last, element_bytes
        repeat_column last, after
        mad     window, count, pitch, window
        add     transfers, transfers, before
        add     transfers, transfers, after
        add     transfers, transfers, 1
1:      ret
.endfunc
