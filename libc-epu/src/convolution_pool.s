; A max pool over a channel-last image, for the convolutions of compiled graphs.
; <epu/convolution/routines.h> gives the job. Elements are compared as integers.
;
; Each row of PEs takes a pixel and each column a channel, and they go down the image a line at a
; time. Several runs of channels take turns, and each value is used one tap after its load, so no
; load is waited for. Lines that two windows share are loaded once.
.include "record.inc"

.equ    NOTHING, -0x80000000

.macro  take_tap type, WAYS
        cmp.ltu inside, tap_column, line_width
        add     tap_column, tap_column, 1
        .rept   WAYS, i
        add     at, tap, offset[i]
@loaded max     best[i], best[i], value[i]
@inside ld.tile.{type} value[i], ocm[at], stride_bytes
        .endr
        add     tap, tap, pixel_bytes
        mov     loaded, inside
.endm

; The line before is now wholly in `best`.
.macro  close_line type, WAYS
        cmp.eq  flag, tap_line, last_own
        loop    flag
        .rept   WAYS, i
        mov     own[i], best[i]
        mov     best[i], NOTHING
        .endr
        endloop
        add     tap_line, tap_line, 1
        cmp.eq  flag, tap_line, tap_lines
        loop    flag
        .rept   WAYS, i
        add     at, result, offset[i]
        max     own[i], own[i], best[i]
  @live st.tile.{type} ocm[at], own[i], pixel_bytes
        .endr
        mad     result, outputs, pixel_bytes, result
        mov     tap_line, shared
        endloop
.endm

.macro  pool type, KIND, WAYS
        br.ne   kind, 2 * KIND + (WAYS > 4), other
pixels: mad     column, %row, stride, left
        cmp.lt  live, %row, outputs_left
  @live cmp.lt  live, %col, channels
        sel     column, live, column, NOTHING
        mov     channel, 0
runs:   .rept   WAYS, i
        min     offset[i], channel, last        ; the last run may repeat some channels
        mul     offset[i], offset[i], sizeof(type)
        add     channel, channel, %n
        mov     best[i], NOTHING
        .endr
        mov     loaded, 0
        mov     line, top
        mov     tap_line, -1
        mov     result, to
        mov     lines_left, all_lines

next:   cmp.ltu line_width, line, lines
        sel     line_width, lines_left, line_width, 0
        mad     tap, line, width, left
        mul     line_width, line_width, width
        mad     tap, tap, pixel_bytes, from
        mov     tap_column, column
        take_tap type, WAYS
        close_line type, WAYS
        br.eq   lines_left, 0, done
        loop    more_columns
        take_tap type, WAYS
        endloop
        cmp.eq  flag, tap_line, last_line
        sel     flag, flag, jump, 1
        add     line, line, flag
        sub     lines_left, lines_left, 1
        br      next

done:   br.lt   channel, channels, runs
        mad     left, stride, %n, left
        mad     to, pixel_bytes, %n, to
        sub     outputs_left, outputs_left, %n
        br.gt   outputs_left, 0, pixels
        ret
other:
.endm

.global epu_convolution_pool
.func   epu_convolution_pool
        .sreg   from, to, lines, top, rows, tap_lines, line_stride
        .sreg   kind, pixel_bytes, channels, width, outputs, more_columns, stride, left
        .sreg   shared, last_own, last_line, jump, all_lines, stride_bytes, last
        .sreg   outputs_left, channel, line, lines_left, line_width, tap_line, result
        .sreg   tap, at, flag, offset[8]
        .vreg   own[8], best[8], value[8], column, tap_column
        .preg   live, inside, loaded
        .allow  unwritten                       ; a value is used only where it was loaded

        load_words sa0, from, to, lines, top, rows, tap_lines, line_stride, \
                   kind, pixel_bytes, channels, width, outputs, more_columns, stride, left
        sub     more_columns, more_columns, 1
        subu.sat shared, tap_lines, line_stride
        cmp.lt  flag, shared, line_stride       ; else three windows would share a line
        mul     shared, shared, flag
        sub     last_line, tap_lines, 1
        sub     last_own, last_line, shared
        sub     jump, line_stride, last_own
        sub     all_lines, tap_lines, shared
        mad     all_lines, all_lines, rows, shared
        mul     stride_bytes, pixel_bytes, stride
        subu.sat last, channels, %n
        mov     outputs_left, outputs
        shl     flag, %n, 2
        cmp.gt  flag, channels, flag
        mad     kind, kind, 2, flag
        .irp    WAYS, 4, 8
        pool    u16, 2, WAYS
        pool    i32, 3, WAYS
        pool    u8, 0, WAYS
        pool    i8, 1, WAYS
        .endr
        ret
.endfunc
