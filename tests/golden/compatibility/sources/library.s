; Uses every macro and function of the release's libc-epu but the matrix queue, and every kind of
; cost. Each result is folded into `digest`, so a change in any of them shows in y.
.include "libc.inc"

.macro  fold value
        mad     digest, digest, 31, value
.endm

.macro  negate_tiles tiles, live, to, from
        .vreg   value
        .rept   tiles
  @live ld.tile.i32 value, ocm[from]
  @live neg     value, value
  @live st.tile.i32 ocm[to], value
        mad     from, %pes, 4, from
        mad     to, %pes, 4, to
        .endr
.endm

.macro  run function, arguments...
        .rept   len(arguments), i
        mov     sa{i}, arguments[i]
        .endr
        call    function
.endm

.kernel library
        .in     x, i32[2048]
        .out    negated, i32[2048]
        .out    y, i32[1024]
        .ocm    a, 8192
        .ocm    b, 8192
        .ocm    buffers, 4 * 1000
        .lrm    table, 256, 256
        .sreg   first, count, bytes, from, to, inverse[2]
        .vreg   digest, input, value
        .preg   odd

        core_share first, count, 2048
        shl     first, first, 2
        shl     bytes, count, 2
        stream_in source, x, first, bytes, buffers, 1000
        stream_out sink, negated, first, buffers + 2000, 1000
next:   stream_read source, from, bytes
        stream_claim sink, to
        shr     count, bytes, 2
        each_tile negate_tiles, count, 2, to, from
        stream_write sink, bytes
        br.ne   bytes, 0, next
        .free   source, sink
        barrier
        br.ne   %core, 0, done

        mov     to, a
        mov     bytes, 512
        mov     count, 16
        dma_rows in, ocm[to], x[0], bytes, count, bytes, bytes
        dma.wait
        ld.tile.i32 input, ocm[a]
        sra     input, input, 12
        mov     digest, 0
        .irp    f, exp, exp2, log, recip, sqrt, rsqrt, sin, cos, sigmoid
        fx_{f}  value, input
        fold    value
        mov     va0, digest
        call    epu_{f}
        fold    va0
        pick    sa0, input, 3
        call    epu_{f}_scalar
        fold    sa0
        .endr
        fx_atan2 value, input, digest
        fx_sin_turns value, value
        fold    value
        fx_cos_turns value, digest
        fx_polynomial input, value, 16, [0.5, -1.25, 3.0]
        requantise value, input, 0x50000000, 9
        fold    value

        shr     input, digest, 1
        divide_by_constant value, input, 7
        divide_up value, value, 5
        align_up value, value, 16
        mov     count, 1000
        invert  inverse, count
        divide_by value, value, inverse
        array_prefix_sum value, value
        array_transpose value, value, b
        fold    value
        array_reduce max, value, digest
        fold    value

        .irp    f, sum, min, max
        run     epu_{f}, a, 2047
        fold    sa0
        .endr
        .irp    f, i8, i16, i32
        run     epu_dot_{f}, a, a + 4096, 1001
        fold    sa0
        .endr
        run     epu_fill32, b, 0x01020304, 2048
        run     epu_fill, b + 8000, 9, 77
        run     epu_prefix_sum, b, a, 500
        run     epu_copy, b + 2001, a + 2, 333
        run     epu_requantise, b + 2400, a, 300, 0x40000000, 24, 3
        run     epu_transpose8, b + 3000, a, 19, 33
        run     epu_transpose16, b + 4000, a, 19, 21
        run     epu_transpose32, b + 5000, a, 9, 40
        run     epu_format, b + 7000, 64, format, a
        run     epu_dot_i32, a, b, 2048
        fold    sa0

        startup
        allocate from, 100, 64
        push    digest, from
        run     epu_release, from
        pop     value, to
        sub     to, to, from
        add     digest, value, to

        mov     from, a
        bcast.u8 lrm[table], ocm[from], 256
        and     input, digest, 255
        ld.table.u8 value, lrm[table], input, 256
        gather.u8 input, ocm[value + a]
        cmp.lt  odd, input, 128
        br.none odd, 1f
   @odd nbr.north digest, digest, input
1:      mac.i8.i8 digest, lrm[table], ocm[from], 200
        div     value, digest, input
        fold    value
        print_ocm u8, a, 1
        print_lrm u8, table, 1, 5

        run     epu_fill32, b, 0, 1024
        st.tile.i32 ocm[b], digest
        dma.out y[0], ocm[b], 4096
done:   halt
.endkernel

        .data
format: .asciz  "%d %08x %f"
