; Darkens each 8 x 8 tile of an image towards its corners, one pixel to a PE.
; It has a bug, which docs/guide/debugger.md tracks down.
        .equ    SIDE, 16
        .equ    RINGS, 8

        .data
gains:  .byte   255, 240, 224, 208, 192, 176, 160, 144
        .text

; ring = the steps from the middle of the tile, as an index into `gains`.
.macro  find_ring ring
        .vreg   across, down
        sub     across, %col, 3
        abs     across, across
        sub     down, %row, 3
        abs     down, down
        add     ring, across, down
        min     ring, ring, RINGS
.endm

.kernel vignette
        .in     image, u8[SIDE, SIDE]
        .out    shaded, u8[SIDE, SIDE]
        .ocm    result, SIDE * SIDE
        .ocm    source, SIDE * SIDE
        .sreg   bytes, from, to
        .vreg   ring, gain, pixel

        mov     bytes, SIDE * SIDE
        dma.in  ocm[source], image[0], bytes
        find_ring ring
        gather.u8 gain, ocm[ring + gains]
        dma.wait
        mov     from, source
        loop    SIDE / 8
        loop    SIDE / 8
        ld.tile.u8 pixel, ocm[from], SIDE
        fxmul   pixel, pixel, gain, 8
        add     to, from, result - source
        st.tile.u8 ocm[to], pixel, SIDE
        add     from, from, 8
        endloop
        add     from, from, 7 * SIDE
        endloop
        dma.out shaded[0], ocm[result], bytes
        halt
.endkernel
