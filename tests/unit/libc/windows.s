; For stream2d.c: sends each window of `image` to `windows`, and its tile to `copy`. A second stream,
; whose transfers fall between the first's, gives the tile. The test defines the constants.
.include "stream2d.inc"

.kernel windows
        .in     image, u8[H, W, SIZE]
        .out    copy, u8[H, W, SIZE]
        .inout  windows, u8[DOWN, ACROSS, ROWS + 2 * HALO, COLUMNS + 2 * SIDES, SIZE]
        .sreg   window, from, to, y, x, rows, columns, at, bytes, count, pitch

        stream2d_in source, image, H, W, SIZE, ROWS, COLUMNS, HALO, EDGE, streams = 2, \
                    halo_columns = SIDES
        stream2d_in plain, image, H, W, SIZE, ROWS, COLUMNS, streams = 2
        stream2d_out sink, copy, H, W, SIZE, ROWS, COLUMNS
next:   stream2d_read source, window, y, x, rows, columns
        br.eq   rows, 0, done
        divu    y, y, ROWS
        divu    x, x, COLUMNS
        mad     at, y, ACROSS, x
        mul     at, at, sizeof(source_buffers) / 2
        add     bytes, columns, 2 * SIDES
        mul     bytes, bytes, SIZE
        add     count, rows, 2 * HALO
        mov     pitch, source_pitch
        dma.out windows[at], ocm[window], bytes, count, pitch, pitch
        dma.wait.out 0

        stream2d_read plain, from
        stream2d_claim sink, to
        loop    rows
        mov     sa0, to
        mov     sa1, from
        mul     sa2, columns, SIZE
        call    epu_copy
        add     to, to, sink_pitch
        add     from, from, plain_pitch
        endloop
        stream2d_write sink
        br      next
done:   halt
.endkernel
