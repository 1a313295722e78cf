; Streams that carry a two-dimensional tensor through OCM a tile at a time, row by row, with the
; tiles shared among the cores. A tile that is read comes with a halo of the elements around it.
;
;       stream2d_in  source, image, H, W, 1, 32, 256, halo = 1, edge = STREAM2D_CLAMP
;       stream2d_out sink, blurred, H, W, 1, 32, 256
; next: stream2d_read source, from, y, x, rows, columns
;       br.eq   rows, 0, done
;       stream2d_claim sink, to
;       ...                     ; image[y][x] is at `from` + halo * source_pitch + halo
;       stream2d_write sink
;       br      next
;
; As in stream.inc there are two buffers, and a kernel that takes turns among several streams in one
; direction passes their number as `streams`. The macros call functions.
.once
.include "record.inc"

; An `edge` that repeats the nearest element. One from 0 to 255 is a byte to pad with.
.equ    STREAM2D_CLAMP, -1

.struct stream2d
        .field  buffer, offset, u32             ; of the tensor in DDR
        .field  height, width, element_bytes, u32
        .field  tile_rows, tile_columns, halo_rows, halo_columns, edge, u32
        .field  buffers, streams, u32
        ; The functions keep the rest. First the current tile, and which buffer it is in:
        .field  y, x, rows, columns, half, u32
        .field  next_y, next_x, tiles_left, pitch, half_bytes, u32
.endstruct

; Declares `stream` and its buffers, to read the tensor, and starts on this core's first tile. The
; sizes of an element, a tile and the halo are constants. `{stream}_pitch` is the bytes from one row
; of a buffer to the next.
.macro  stream2d_in stream, tensor, height, width, element_bytes, tile_rows, tile_columns, \
                    halo = 0, edge = 0, offset = 0, streams = 1, halo_columns = halo
        .equ    {stream}_pitch, (tile_columns + 2 * halo_columns) * element_bytes
        .ocm    {stream}_buffers, 2 * (tile_rows + 2 * halo) * {stream}_pitch
        .ocm    stream, sizeof(stream2d)
        store_words stream, tensor, offset, height, width, element_bytes, tile_rows, tile_columns, \
                    halo, halo_columns, edge, {stream}_buffers, streams
        stream2d_open epu_stream2d_in, stream
.endm

; The same, to write the tensor.
.macro  stream2d_out stream, tensor, height, width, element_bytes, tile_rows, tile_columns, \
                     offset = 0, streams = 1
        .equ    {stream}_pitch, tile_columns * element_bytes
        .ocm    {stream}_buffers, 2 * tile_rows * {stream}_pitch
        .ocm    stream, sizeof(stream2d)
        store_words stream, tensor, offset, height, width, element_bytes, tile_rows, tile_columns, \
                    0, 0, 0, {stream}_buffers, streams
        stream2d_open epu_stream2d_out, stream
.endm

; The results, of which later ones may be left out, are the address of the next tile's buffer, where
; its halo starts; the tile's y and x in the tensor; and its rows and columns, which are fewer at
; the tensor's edges. Past the last tile there are 0 rows. The tile stays until the next read.
.macro  stream2d_read stream, results...
        stream2d_call epu_stream2d_read, stream, results...
.endm

; The same for a free buffer, and the tile that is to be written there.
.macro  stream2d_claim stream, results...
        stream2d_call epu_stream2d_claim, stream, results...
.endm

; Sends the claimed tile. `halt` and `barrier` wait for it.
.macro  stream2d_write stream
        stream2d_call epu_stream2d_write, stream
.endm

.macro  stream2d_open function, stream
        mov     sa1, %core
        mov     sa2, %cores
        stream2d_call function, stream
.endm

.macro  stream2d_call function, stream, results...
        mov     sa0, stream
        call    function
        .rept   len(results), i
        mov     results[i], sa{i}
        .endr
.endm
