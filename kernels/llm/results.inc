; A tile's totals become FP32 results, which go to DDR. Each PE has one channel, and takes the
; tokens in turn; the store of one token's results hides much of the next one's arithmetic.

        .equ    SIGMOIDS, 2 * MAX_GROUP         ; in LRM, after the weights
        .equ    TOTALS, SIGMOIDS + 4 * SIGMOID_STEPS
        .equ    PARTNERS, TOTALS + 4 * MAX_BATCH        ; the totals of up, or the residual
        .equ    RESULT_BITS, PARTNERS + 4 * MAX_BATCH   ; i8 for each token

        .equ    SENT_TOGETHER, 32                       ; tokens

        .sreg   channels, lanes, ending
        .sreg   channel                         ; the tile's first
        .sreg   staged, staged_bytes            ; in OCM: the tile's results, and those of one token

.macro  open_results tiles
        .sreg   from
        mul     channel, tiles, lanes
        mul     channel, channel, %core
        mov     from, result_bits
        bcast.i8 lrm[RESULT_BITS], ocm[from], count
        fill_places TOTALS, fresh_total
        fill_places PARTNERS, fresh_total
        br.eq   ending, ADDED, added
        ld.i32  staged, ocm[the_plan + plan.outputs]
        shl     staged_bytes, lanes, 2
        br.ne   ending, GATED, done
        mov     from, sigmoids
        bcast.i32 lrm[SIGMOIDS], ocm[from], SIGMOID_STEPS
        br      done
added:  ld.i32  staged, ocm[the_plan + plan.residual]
        ld.i32  staged_bytes, ocm[the_plan + plan.residual_bytes]
done:
.endm

; real = the tile's channels, without the padding past the matrix's last.
.macro  count_channels real
        subu.sat real, channels, channel
        min     real, real, lanes
.endm

; Starts the tile's residual on its way to PARTNERS, if it is to be added.
.macro  fetch_residual
        .sreg   real, to, row_stride, word
        .preg   exists
        br.ne   ending, ADDED, done
        count_channels real
        cmp.lt  exists, %pe, real
        shl     to, padding, 2
        add     to, to, PARTNERS
        shl     row_stride, %n, 2
        mov     word, 4
@exists ld.tile.i32 lrm[to], ocm[staged], count, row_stride, word, staged_bytes
done:
.endm

; The three endings. Each turns `total`, with `bits` of fraction, into the result, and starts the
; token's totals afresh for the next tile.
.macro  end_posted total, bits, at
        odd_float total, total
        st.i32  lrm[at + TOTALS], fresh_total
        lower_exponent total, bits
.endm

.macro  end_added total, bits, at
        .vreg   old
        end_posted total, bits, at
        ld.i32  old, lrm[at + PARTNERS]
        add_floats total, old
.endm

; SwiGLU: gate * sigmoid(gate) * up. The gate is first given all 31 bits, for the product's sake.
.macro  end_gated gate, bits, at
        .vreg   real, sigmoid, zeros, up
        odd_float real, gate
        abs     zeros, gate
        lower_exponent real, bits
        clz     zeros, zeros
        cvt.fx.f32 real, real, SIGMOID_BITS
        sub     zeros, zeros, 1
        look_up_sigmoid sigmoid, real, SIGMOIDS
        shl     gate, gate, zeros
        fxmul   gate, gate, sigmoid, 30
        ld.i32  up, lrm[at + PARTNERS]
        mad     bits, bits, 2, zeros
        fxmul   gate, gate, up, 31
        sub     bits, bits, 31
        min     bits, bits, MOST_BITS
        odd_float gate, gate
        st.i32  lrm[at + TOTALS], fresh_total
        lower_exponent gate, bits
        st.i32  lrm[at + PARTNERS], fresh_total
.endm

; Stores the results of `tokens` tokens from the `first` on at ocm[start], made by the macro `end`.
.macro  stage_results end, first, tokens, start
        .sreg   at, bits_at, to
        .vreg   result, bits
        add     at, first, padding
        shl     at, at, 2
        add     bits_at, first, RESULT_BITS
        mov     to, start
        loop    tokens
        ld.i32  result, lrm[at + TOTALS]
        ld.i8   bits, lrm[bits_at]
        {end}   result, bits, at
        add     at, at, 4
        add     bits_at, bits_at, 1
  @live st.tile.i32 ocm[to], result
        add     to, to, staged_bytes
        endloop
.endm

; Makes the tile's results, and sends them a few tokens at a time, so that DMA keeps pace.
.macro  post_results end, destination, stride
        .sreg   first, tokens, start, bytes, to
        count_channels bytes
        br.eq   bytes, 0, done
        shl     bytes, bytes, 2
        mov     first, 0
again:  sub     tokens, count, first
        min     tokens, tokens, SENT_TOGETHER
        mad     start, first, staged_bytes, staged
        stage_results end, first, tokens, start
        shl     to, channel, 2
        mad     to, first, stride, to
        dma.out destination[to], ocm[start], bytes, tokens, stride, staged_bytes
        add     first, first, tokens
        br.lt   first, count, again
done:
.endm

; Sends each token's results to buffer `destination`, `stride` apart, and goes on to the next tile.
.macro  post_tile destination, stride
        dma.wait.out 0
        br.eq   ending, ADDED, added
        br.eq   ending, GATED, gated
        post_results end_posted, destination, stride
        br      done
gated:  post_results end_gated, destination, stride
        br      done
added:  post_results end_added, destination, stride
        mad     staged, lanes, 4, staged
done:   add     channel, channel, lanes
.endm
