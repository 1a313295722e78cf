; A block of floats to int8, with a middle and a step for each channel. A row of PEs takes a
; row of the block, and a column a channel. <epu/sequence/channels.h> gives the job.
.include "record.inc"
.include "sequence/channel.inc"

        .equ    SPACING, 4

; Defines a function that calls the macro `body` for N channels at a time. `size` is that of an
; element of the result.
.macro  channels_function name, body, size
.global name
.func   name
        .compiled                           ; PEs without a channel compute on what LRM held before
        .include "sequence/runs.inc"
        .sreg   from, from_stride, to, to_stride, rows, left, channels, from_step, to_step
        .sreg   word, to_size
        mov     word, 4
        mov     to_size, size
        load_words sa0, from, from_stride, to, to_stride, rows, left, channels
        deal    rows, %log_n, %row
        shl     from_step, from_stride, %log_n
        shl     to_step, to_stride, %log_n
again:  cmp.lt  is_on, %col, left
        {body}
        mad     from, %n, 4, from
        mad     to, %n, size, to
        mad     channels, %n, sizeof(channel), channels
        sub     left, left, %n
        br.gt   left, 0, again
        ret
.endfunc
.endm

.macro  load_field register, field
        add     at, channels, field
        mov     register, 0
 @is_on ld.tile.i32 register, ocm[at], 0, sizeof(channel)
.endm

.macro  store_field field, register
        add     at, channels, field
 @is_on st.tile.i32 ocm[at], register, 0, sizeof(channel)
.endm

; Widens each channel's range. Its ends are kept as integers that sort as the floats do.
.macro  measure
        .vreg   least, most, first
        mov     first, 0
 @is_on ld.tile.i32 first, ocm[from], 0
        load_field least, channel.least
        load_field most, channel.most
        pad     0, first
        move    "ld", i32, 0, from, from_stride, word, from_step
        begin_pass
        each    sra, spare, x, 31
        each    shr, spare, spare, 1
        pairs   xor, x, x, spare
        fold    min, least, x
        fold    max, most, x
        end_pass
        reduce.min.col least, least
        reduce.max.col most, most
        store_field channel.least, least
        store_field channel.most, most
.endm

.macro  round
        .vreg   exponent, middle, inverse, shift
        load_field exponent, channel.exponent
        load_field middle, channel.middle
        load_field inverse, channel.inverse
        load_field shift, channel.shift
        move    "ld", i32, 0, from, from_stride, word, from_step
        begin_pass
        under   x, exponent
        each    sub, x, x, middle
        each    fxmul, x, x, inverse, shift
        each    sra.round, x, x, 22
        put     0, x
        end_pass
        move    "st", i8, 0, to, to_stride, to_size, to_step
.endm

        .allow  unused
        channels_function epu_measure_channels, measure, 0
        channels_function epu_round_channels, round, 1
