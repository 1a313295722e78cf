; A 3x3 int8 convolution (cross-correlation, stride 1, padded with zeros), for any shape.
;
; The array lies on an N x N tile of the image, one pixel to a PE. A PE loads only its own pixel,
; and gets the eight around it from its neighbours. Those on the rim of the array fetch the pixels
; just outside it, and feed them into the exchange. That leaves each PE with its 3 x 3 x C patch in
; LRM, in the same order as a filter, so that each filter broadcast past it gives one dot product.
;
; A step is one tile, one block of filters and one chunk of channels; the chunks' sums gather in
; OCM. The cores share out the tiles of each block. While the MAC units work on a step, the next
; one's pixels are fetched and exchanged and the last one's results go out, so the patch, the
; filters and the results each have two buffers.
.include "products.inc"
.include "record.inc"

.equ    TAPS, 9
.equ    MOST_FILTERS, 64                        ; in a block
.equ    MOST_DEPTH, 128                         ; channels in a chunk

; The pixels that a PE may fetch: its own, and on the rim the one beyond it to the north or south,
; to the west or east, and diagonally.
.equ    OWN, 0
.equ    CAP, 1
.equ    SIDE, 2
.equ    CORNER, 3

; step = -1 in the first row or column, 1 in the last, and 0 between.
.macro  outwards step, position
        .vreg   first
        cmp.eq  first, position, 0
        add     step, position, 1
        shr     step, step, %log_n
        sub     step, step, first
.endm

; Starts DMA for the part of the tile and its border that is inside the image. `window` has N + 2
; rows of N + 2 pixels, each of `channels` bytes.
.macro  fetch_window window, y, x, channel, channels
        .sreg   top, left, rows, columns, to, offset, pitch, image_pitch
        subu.sat top, y, 1
        subu.sat left, x, 1
        add     pitch, %n, 1
        addu.sat rows, y, pitch
        addu.sat columns, x, pitch
        minu    rows, rows, H
        minu    columns, columns, W
        sub     rows, rows, top
        sub     columns, columns, left
        mad     pitch, pitch, channels, channels
        mad     offset, top, W, left
        mad     offset, offset, C, channel
        mul     image_pitch, W, C
        add     offset, offset, image_start
        cmp.eq  top, y, 0                       ; at the image's edge, skip the border
        cmp.eq  left, x, 0
        mad     to, top, pitch, window
        mad     to, left, channels, to
        loop    rows
        dma_rows in, ocm[to], image[offset], channels, columns, channels, C
        add     to, to, pitch
        add     offset, offset, image_pitch
        endloop
.endm

; For each kind of pixel, finds the PEs that fetch one, and its address in the window. The others'
; values are zero, which pads the image.
.macro  locate_pixels fetches, addresses, values, window, y, x, channels
        .vreg   down, right, row, column
        .sreg   side, origin
        outwards down, %row
        outwards right, %col
        add     side, %n, 2
        add     origin, %n, 3
        mad     origin, origin, channels, window
        .rept   4, kind
        .alias  fetch, fetches[kind]
        mov     fetch, 1
        mov     row, %row
        mov     column, %col
        .if     kind & CAP
        cmp.ne  fetch, down, 0
        add     row, row, down
        .endif
        .if     kind & SIDE
 @fetch cmp.ne  fetch, right, 0
        add     column, column, right
        .endif
        mad     addresses[kind], row, side, column
        add     row, row, y
 @fetch cmp.ltu fetch, row, H
        add     column, column, x
 @fetch cmp.ltu fetch, column, W
        mad     addresses[kind], addresses[kind], channels, origin
        mov     values[kind], 0
        .endr
.endm

; Builds one `type` of each of the patch's nine pixels: the channels from `at` on.
.macro  exchange type, fetches, addresses, values, at, patch, own_at, pitch, channels
        .vreg   taps[TAPS], cap_west, cap_east
        .sreg   to
        add     to, own_at, at
        @fetches[OWN] ld.tile.{type} values[OWN], ocm[to], pitch, channels
        .irp    kind, SIDE, CAP, CORNER
        @fetches[kind] gather.{type} values[kind], ocm[addresses[kind] + at]
        .endr

        .alias  middle, [taps[3], values[OWN], taps[5]]
        .alias  caps, [cap_west, values[CAP], cap_east]
        nbr.west middle[0], values[OWN], values[SIDE]
        nbr.east middle[2], values[OWN], values[SIDE]
        nbr.west cap_west, values[CAP], values[CORNER]
        nbr.east cap_east, values[CAP], values[CORNER]
        .rept   3, i
        nbr.north taps[i], middle[i], caps[i]
        nbr.south taps[6 + i], middle[i], caps[i]
        .endr

        add     to, patch, at
        .irp    tap, slice(taps, 0, 3), middle, slice(taps, 6, 3)
        st.{type} lrm[to], tap
        add     to, to, channels
        .endr
.endm

; Builds the whole patch, a quarter at a time, with a turn before each to keep the MAC units fed.
.macro  build_patch type, fetches, addresses, values, patch, window, channels
        .sreg   at, left, quarter, own_at, pitch
        add     pitch, %n, 2
        mul     pitch, pitch, channels
        add     own_at, window, channels
        add     own_at, own_at, pitch
        mov     at, 0
        shr     left, channels, log2(sizeof(type))
        add     quarter, left, 3
        shr     quarter, quarter, 2
again:  call    turn
        min     quarter, quarter, left
        loop    quarter
        exchange type, fetches, addresses, values, at, patch, own_at, pitch, channels
        add     at, at, sizeof(type)
        endloop
        sub     left, left, quarter
        br.gt   left, 0, again
.endm

; matrix.inc says how to call it.
.global epu_conv3x3
.func   epu_conv3x3
        .alias  back, sa0                       ; the arguments' registers are soon free
        .alias  send_rows, sa1
        .alias  filters_loaded, sa2             ; the offset last brought
        .sreg   image, filters, result, image_start, filters_start, result_start, H, W, C, K
        .sreg   block, depth, tiles_left
        .sreg   y, x, filter, channel           ; where the step starts,
        .sreg   count, channels                 ; and how many filters and channels it has
        .sreg   filters_at[2], result_at[2], patch_at[2]    ; [0] is this step's buffer
        .sreg   window, pixel_pitch, send_offset, send_bytes, send_columns
        .preg   fetches[4]

        .scope
        .sreg   work, work_bytes, part, parts, across, tiles, first, window_pixels, need
        load_words sa0, work, work_bytes, part, parts, image, image_start, filters, filters_start, \
                   result, result_start, H, W, C, K
        mov     back, lr
        halve_lrm patch_at, sa1, sa2
        divide_by_constant depth, sa2, 4 * TAPS ; whole words of channels are faster
        shl     depth, depth, 2
        minu    depth, depth, MOST_DEPTH
        assert.ltu part, parts, "epu_conv3x3: the job's part must be less than its parts"
        divide_up across, W, %n
        divide_up tiles, H, %n
        mul     tiles, tiles, across
        minu    need, tiles, K
        br.eq   need, 0, done
        divide_up block, parts, tiles           ; smaller blocks, if a core would be left idle
        divide_up block, K, block
        minu    block, block, MOST_FILTERS
        minu    depth, depth, C
        add     window_pixels, %n, 2
        mul     window_pixels, window_pixels, window_pixels

fit:    shl     need, %pes, 3
        mad     need, depth, 2 * TAPS, need
        mul     need, need, block
        mad     need, depth, window_pixels, need
        dots_fit_in work_bytes, need, block, depth, again = fit

        shl     pixel_pitch, block, 2
        mov     result_at[0], work
        mad     result_at[1], pixel_pitch, %pes, result_at[0]
        mad     window, pixel_pitch, %pes, result_at[1]
        mad     filters_at[0], depth, window_pixels, window
        mul     need, depth, TAPS
        mad     filters_at[1], need, block, filters_at[0]

        divide_up tiles_left, K, block
        mul     tiles_left, tiles_left, tiles
        core_share first, tiles_left, tiles_left, part, parts
        divu    filter, first, tiles
        remu    first, first, tiles
        divu    y, first, across
        remu    x, first, across
        mul     filter, filter, block
        mul     y, y, %n
        mul     x, x, %n
        .endscope
        mov     channel, 0
        mov     filters_loaded, -1
        mov     send_rows, 0
        dots_open products, step = 4, pe_stride = pixel_pitch
        br.eq   tiles_left, 0, done

step:   sub     count, K, filter
        minu    count, count, block
        sub     channels, C, channel
        minu    channels, channels, depth

        ; Fetch this step's operands and build its patches, while the last step's products run.
        fetch_window window, y, x, channel, channels
        .scope
        .sreg   offset, new_filters, rows
        mul     offset, filter, TAPS
        mad     offset, offset, C, channel
        cmp.ne  new_filters, offset, filters_loaded
        br.eq   new_filters, 0, 1f
        mov     filters_loaded, offset
        swap_scalars filters_at[0], filters_at[1]
        mul     rows, count, TAPS
        add     offset, offset, filters_start
        dma_rows in, ocm[filters_at[0]], filters[offset], channels, rows, channels, C
1:      call    turn
        .vreg   addresses[4], values[4]
        locate_pixels fetches, addresses, values, window, y, x, channels
        call    turn
        dma.wait.in new_filters                 ; only the window is needed yet
        and     rows, channels, 3
        br.ne   rows, 0, bytewise
        build_patch u32, fetches, addresses, values, patch_at[0], window, channels
        br      built
bytewise:
        build_patch u8, fetches, addresses, values, patch_at[0], window, channels
built:
        .endscope
        br      2f
1:      call    turn
2:      br.ne   products_left, 0, 1b
        dma.wait.in 0

        .scope
        .sreg   length
        mul     length, channels, TAPS
        dots_begin products, fetches[OWN], patch_at[0], filters_at[0], length, count, \
                   result_at[0], resume = channel
        .endscope
        call    turn
        call    send
        swap_scalars patch_at[0], patch_at[1]
        add     channel, channel, channels
        br.ltu  channel, C, step

        ; That was the tile's last chunk. The next step sends it, when its last sums are stored.
        mad     send_offset, y, W, x
        mad     send_offset, send_offset, K, filter
        mad     send_offset, send_offset, 4, result_start
        shl     send_bytes, count, 2
        sub     send_rows, H, y
        minu    send_rows, send_rows, %n
        sub     send_columns, W, x
        minu    send_columns, send_columns, %n
        swap_scalars result_at[0], result_at[1]

        mov     channel, 0
        add     x, x, %n
        br.ltu  x, W, 1f
        mov     x, 0
        add     y, y, %n
        br.ltu  y, H, 1f
        mov     y, 0
        add     filter, filter, block
1:      sub     tiles_left, tiles_left, 1
        br.ne   tiles_left, 0, step

1:      call    turn
        br.ne   products_unstored, 0, 1b
        call    send
        dma.wait.out 0
done:   mov     lr, back
        ret

turn:   dots_turn products
        ret

; Sends the finished tile, if there is one, a row of pixels at a time.
send:   br.eq   send_rows, 0, 1f
        dma.wait.out 0                          ; the tile before, whose buffer is needed next
        .sreg   from, result_pitch
        mov     from, result_at[1]
        shl     result_pitch, K, 2
        loop    send_rows
        dma_rows out, result[send_offset], ocm[from], send_bytes, send_columns, result_pitch, \
                 pixel_pitch
        mad     from, pixel_pitch, %n, from
        mad     send_offset, result_pitch, W, send_offset
        endloop
        mov     send_rows, 0
1:      ret
.endfunc
