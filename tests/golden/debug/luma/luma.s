; The brightness of each pixel of an 8 x 8 image, less its row's brightest. A PE has one pixel.
.kernel luma
        .in     image, u8[8, 8, 3]
        .in     weights, u8[3]
        .out    below, i32[8, 8]
        .ocm    pixels, 192
        .ocm    shares, 4
        .ocm    result, 256
        .lrm    pixel, 4
        .sreg   at, turn
        .vreg   light, top
        dma.in  ocm[pixels], image[0], 192
        dma.in  ocm[shares], weights[0], 3
        dma.wait
        mov     at, pixels
        ld.tile.u8 lrm[pixel], ocm[at], 3, 3
        mov     at, shares
        dot.u8.u8 light, lrm[pixel], ocm[at], 3
        mac.u8.u8 light, lrm[pixel], ocm[at], 2
        mov     turn, 0
        loop    3
again:  sra     light, light, 1
        add     turn, turn, 1
        endloop
        reduce.max.row top, light
        sub     light, light, top
        st.tile.i32 ocm[result], light
        dma.out below[0], ocm[result], 256
        halt
.endkernel
