; Draws a view of a DOOM level with the game's algorithm, as palette indices.
;
; Nothing fetches a texel until the last phase. Before that the screen is a word for each pixel, a
; cell, that holds the address of its texel and its row of COLORMAP. Painting a wall is then
; arithmetic and a tile store, and the two gathers that a pixel needs run once, on a full array.
;
;   phase     a PE has                                       file
;   project   a seg or a node                                project.inc
;   walk      32 columns of the bitmap of open ones          tree.inc
;             a column of a wall, then a pixel of it         walls.inc, paint.inc
;   planes    a row of the screen                            planes.inc
;   sprites   a wall that may clip, then a column, a pixel   sprites.inc, paint.inc
;   shade     a pixel                                        here
.include "project.inc"
.include "tree.inc"

; Clearing and shading cover the screen and a few cells more, in whole batches: CELL_BATCH cells, or
; this many tiles if that is more.
.equ    TILES, 4

.func   start_frame
        .sreg   back_to, at, left, batch_mask, rounding
        .preg   live
        mov     back_to, lr
        ld.u32  art, ocm[LEVEL + header.art]
        ld.u32  textures, ocm[LEVEL + header.textures]
        ld.u32  sectors, ocm[LEVEL + header.sectors]
        ld.u32  sprites_end, ocm[LEVEL + header.sprites]
        ld.u32  openings_end, ocm[LEVEL + header.heap]
        mov     occluders, %ocm_size
        mov     at, TABLES + tables.scale_glow
        bcast.u8 lrm[scale_glow], ocm[at], sizeof(scale_glow)
        shl     batch_mask, %pes, log2(TILES)
        max     batch_mask, batch_mask, CELL_BATCH
        add     rounding, batch_mask, 1
        sub     batch_mask, batch_mask, 1
        mov     at, TABLES + tables.distance_glow
        bcast.u8 lrm[distance_glow], ocm[at], sizeof(distance_glow)

        mov     sa0, cells
        mov     sa1, art                    ; where nothing is drawn: the art's first byte, 0
        mad     sa2, width, height, rounding
        andn    sa2, sa2, batch_mask
        call    epu_fill32
        mov     sa0, open_rows
        mul     sa1, height, 0x01000100     ; rows 0 to `height`, for two columns
        mov     sa2, sizeof(open_rows) / 4
        call    epu_fill32
        ld.u32  sa0, ocm[LEVEL + header.plane_bits]
        mov     sa1, 0
        sub     sa2, sprites_end, sa0       ; the sprites follow them
        shr     sa2, sa2, 2
        call    epu_fill32

        mov     at, sectors
        ld.u32  left, ocm[LEVEL + header.sector_count]
again:  cmp.lt  live, %pe, left
        store_field u16, %zero, at, sector.seen, sizeof(sector), live
        next_records at, left, sizeof(sector), again
        mov     lr, back_to
        ret
.endfunc

; Replaces the cells by their colours, a byte each, from the start of the same buffer. Four tiles
; go at once, which keeps the queue busy while each waits for its gather.
.func   shade_cells
        .sreg   from, to, batches
        .vreg   cell[TILES], color[TILES]
        mad     batches, width, height, 1
        mov     from, cells
        or      batches, batches, CELL_BATCH - 1    ; the last cell
        shr     batches, batches, %log_pes
        shr     batches, batches, log2(TILES)
        add     batches, batches, 1
        mov     to, cells
        loop    batches
        .rept   TILES, i
        ld.tile.u32 cell[i], ocm[from]
        mad     from, %pes, 4, from
        .endr
        .rept   TILES, i
        extu    color[i], cell[i], 0, SHADE_BIT
        gather.u8 color[i], ocm[color[i]]
        .endr
        .rept   TILES, i
        shr     cell[i], cell[i], SHADE_BIT
        pack8   color[i], color[i], cell[i]
        gather.u8 color[i], ocm[color[i] + TABLES + tables.colormap]
        .endr
        .rept   TILES, i
        st.tile.u8 ocm[to], color[i]
        add     to, to, %pes
        .endr
        endloop
        ret
.endfunc

.kernel level
        .in     image, u8[IMAGE_BYTES]      ; see image.h
        .out    frame, u8[height, width]
        .param  eye_x, i32                  ; 16.16
        .param  eye_y, i32
        .param  eye_z, i32
        .param  eye_angle, u32
        .param  resident, i32 = 0           ; an earlier launch has left the image in OCM
        .assert __ocm_end <= LEVEL, "the kernel's buffers overlap the level"

        br.ne   %core, 0, done              ; one core draws the frame
        br.ne   resident, 0, loaded
        .region load
        dma.in  ocm[LEVEL], image[0], IMAGE_BYTES
        dma.wait
        .endregion
loaded: .free   IMAGE_BYTES, resident

        .region clear
        call    start_frame
        .endregion
        .region project
        call    aim_rays
        call    project_segs
        call    project_nodes
        .endregion
        .region walk
        call    walk_tree
        .endregion
        .region planes
        call    resolve_planes
        .endregion
        .region sprites
        call    draw_sprites
        .endregion
        .region shade
        call    shade_cells
        .endregion
        .region output
        mul     sa0, width, height
        mov     sa1, cells
        dma.out frame[0], ocm[sa1], sa0
        dma.wait
        .endregion
done:   halt
.endkernel
