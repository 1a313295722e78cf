; One line of a max pool over a channel-last image, for the convolutions of compiled graphs.
; <epu/graph_routines.h> gives the job.
;
; Each row of PEs takes a pixel, and each column a channel. Several runs of channels take turns, so
; that their loads hide each other's latency. Elements are compared as integers.
.include "record.inc"

.macro  pool type, KIND, WAYS
        br.ne   kind, 2 * KIND + (WAYS > 4), other
pixels: mad     column, %row, stride, left
        cmp.lt  live, %row, outputs
  @live cmp.lt  live, %col, channels
        mov     channel, 0
runs:   .rept   WAYS, i
        min     offset[i], channel, last        ; the last run may repeat some channels
        mul     offset[i], offset[i], sizeof(type)
        add     channel, channel, %n
        mov     best[i], -0x80000000
        mov     value[i], -0x80000000
        .endr
        mad     corner, left, pixel_bytes, from
        mov     tap_column, column
        loop    tap_columns
        cmp.ltu inside, tap_column, width
        add     tap_column, tap_column, 1
        mov     tap, corner
        add     corner, corner, pixel_bytes
        and     inside, inside, live
        loop    tap_lines
        .rept   WAYS, i
        add     at, tap, offset[i]
        max     best[i], best[i], value[i]
@inside ld.tile.{type} value[i], ocm[at], stride_bytes
        .endr
        add     tap, tap, line_bytes
        endloop
        endloop
        .rept   WAYS, i
        add     at, to, offset[i]
        max     best[i], best[i], value[i]
  @live st.tile.{type} ocm[at], best[i], pixel_bytes
        .endr
        br.lt   channel, channels, runs
        mad     left, stride, %n, left
        mad     to, pixel_bytes, %n, to
        sub     outputs, outputs, %n
        br.gt   outputs, 0, pixels
        ret
other:
.endm

.global epu_graph_pool
.func   epu_graph_pool
        .sreg   from, to, tap_lines, kind, pixel_bytes, channels, width, outputs
        .sreg   tap_columns, stride, left
        .sreg   line_bytes, stride_bytes, last, channel, corner, tap, at, offset[8]
        .vreg   best[8], value[8], column, tap_column
        .preg   live, inside

        load_words sa0, from, to, tap_lines, kind, pixel_bytes, channels, width, outputs, \
                   tap_columns, stride, left
        mul     line_bytes, pixel_bytes, width
        mul     stride_bytes, pixel_bytes, stride
        subu.sat last, channels, %n
        shl     at, %n, 2
        cmp.gt  at, channels, at
        mad     kind, kind, 2, at
        .irp    WAYS, 4, 8
        pool    u16, 2, WAYS
        pool    i32, 3, WAYS
        pool    u8, 0, WAYS
        pool    i8, 1, WAYS
        .endr
        ret
.endfunc
