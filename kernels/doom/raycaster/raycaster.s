; Draws one frame of a grid world in RGB565: textured walls, floor and ceiling, and sprites.
;
; The screen is cut into strips N pixels wide, and a strip into tiles of N x N, one pixel to a PE.
; Each core draws a run of strips. What depends only on a pixel's column or row is worked out once
; and kept in LRM (prepass.inc). Three passes then go down each strip (tiles.inc): the first queues
; one gather for each tile, the second paints sprites over those texels, and the third turns texels
; into colours. The strip leaves by DMA while the next is drawn. See docs/kernels/raycaster.md.
;
; The macros of those two files are parts of this kernel, and use the names that it declares.

.include "integer.inc"
.include "../../dda/dda.inc"
.include "layout.inc"
.include "prepass.inc"
.include "tiles.inc"

.equ MAX_TILES, MAX_HEIGHT / 8              ; in a strip of the smallest array
.equ MAX_BATCHES, MAX_WIDTH / 64            ; of its rays
.equ MAX_STRIP_BYTES, 32 * align(MAX_HEIGHT, 32) * 2    ; on the largest array, in whole tiles

.macro check_shapes
        .sreg   size
        assert.leu W, MAX_WIDTH, "the frame is more than 320 pixels wide"
        assert.leu H, MAX_HEIGHT, "the frame is more than 200 pixels high"
        and     size, W, 31
        assert.eq size, 0, "the frame's width is not a multiple of 32"
        mul     size, BLOCK_COLUMNS, BLOCK
        assert.eq size, W, "`counts` needs a column for every 8 pixels of the frame's width"
        mul     size, BLOCK_ROWS, BLOCK
        assert.eq size, H, "`counts` needs a row for every 8 pixels of the frame's height"
        shl     size, blocks, log2(BLOCK_SPRITES)
        assert.eq size, SLOTS, "`records` needs four rows for every element of `counts`"
.endm

; Starts a transfer whose numbers are all constants, which are too many for one instruction.
.macro bring to, argument, size, offset = 0
        .sreg   from, bytes
        mov     from, offset
        mov     bytes, size
        dma.in  ocm[to], argument[from], bytes
.endm

; Queues every transfer into OCM, in the order in which they are needed. The prepasses need all but
; the last `later`. The very last are the sprite records, in one transfer for each strip.
.macro queue_input later
        .sreg   from, to, bytes, pitch
        bring   camera_copy, camera, sizeof(camera_copy)
        add     later, strips, 1
        br.ne   resident, 0, every_frame
        bring   grid, map, sizeof(grid)
        bring   palette_copy, sprites, sizeof(palette_copy), offset = SPRITE_TEXELS
        bring   surface_atlas + surface.flats, flats, sizeof(surface.flats)
        bring   surface_atlas + surface.walls, walls, sizeof(surface.walls)
        bring   sprite_atlas, sprites, sizeof(sprite_atlas)
        add     later, later, 3
every_frame:
        shl     bytes, blocks, 2
        dma.in  ocm[block_counts], counts[0], bytes

        shl     bytes, BLOCK_BYTES, log_side
        mul     pitch, BLOCK_COLUMNS, BLOCK_BYTES
        mul     from, first_strip, bytes
        mul     strip_records, bytes, BLOCK_ROWS
        mov     to, block_records
        loop    strips
        dma.in  ocm[to], records[from], bytes, BLOCK_ROWS, bytes, pitch
        add     from, from, bytes
        add     to, to, strip_records
        endloop
.endm

; Gives every PE its own copy of a table of words.
.macro copy_to_lrm table, source
        .sreg   from
        mov     from, source
        bcast.u32 lrm[table], ocm[from], sizeof(table) / 4
.endm

; Sends the strip at `from`, whose rows are dense, to its place in the frame.
.macro send_strip strip, from
        .sreg   to, bytes, pitch
        shl     bytes, %n, 1
        mul     to, strip, bytes
        shl     pitch, W, 1
        dma.out frame[to], ocm[from], bytes, H, pitch, bytes
.endm

.kernel raycaster
        .in     camera, i32[8]
        .in     counts, i32[BLOCK_ROWS, BLOCK_COLUMNS]
        .in     records, i32[SLOTS, 12]
        .in     map, i32[16, 16]
        .in     walls, u8[1024, 512]
        .in     flats, u8[384, 256]
        .in     sprites, u8[576, 256]
        .out    frame, u16[H, W]
        .param  resident, i32 = 0           ; an earlier launch left the map and atlases in OCM

        .ocm    camera_copy, sizeof(view)
        .ocm    block_counts, MAX_BLOCKS * 4
        .ocm    block_records, MAX_BLOCKS * BLOCK_BYTES     ; strip after strip
        .ocm    grid, MAP_CELLS * 4
        .ocm    surface_atlas, sizeof(surface)
        .ocm    sprite_atlas, SPRITE_TEXELS
        .ocm    palette_copy, COLORS * 4
        .ocm    pixels, 2 * MAX_STRIP_BYTES ; one strip leaves while the next is drawn

        .lrm    palette, COLORS * 4, 256
        .lrm    cells, MAP_CELLS * 4
        .lrm    columns, MAX_BATCHES * sizeof(column)
        ; The rest have a word for each tile of a strip.
        .lrm    row_depths, MAX_TILES * 4   ; of the floor or ceiling, with 14 fraction bits
        .lrm    row_glows, MAX_TILES * 4
        .lrm    row_shifts, MAX_TILES * 4   ; turns a cell's floor or ceiling into an atlas offset
        .lrm    lights, MAX_TILES * 4
        .lrm    texels, 256, 256            ; a whole bank, so only its readers wait for the gathers

        .sreg   first_strip, strips, tiles, blocks
        .sreg   log_side                    ; a tile is 1 << log_side blocks wide
        .sreg   strip_records               ; the bytes of one strip's records
        .sreg   half_pixel                  ; its slope, with 24 fraction bits
        .sreg   eye_x, eye_y, eye_z, flash

        .region "load"
        .scope
        .sreg   later
        mul     blocks, BLOCK_ROWS, BLOCK_COLUMNS
        assert.ge %n, BLOCK, "the raycaster needs an array of 8 x 8 to 32 x 32 PEs"
        assert.le %n, 32, "the raycaster needs an array of 8 x 8 to 32 x 32 PEs"
        check_shapes
        shr     strips, W, %log_n
        core_share first_strip, strips, strips
        sub     log_side, %log_n, log2(BLOCK)
        queue_input later
        div     half_pixel, 1.0q24, W
        sub     tiles, H, 1
        sra     tiles, tiles, %log_n
        add     tiles, tiles, 1
        dma.wait.in later
        .endscope
        ld.i32  eye_x, ocm[camera_copy + view.x]
        ld.i32  eye_y, ocm[camera_copy + view.y]
        ld.i32  eye_z, ocm[camera_copy + view.eye]
        ld.i32  flash, ocm[camera_copy + view.flash]
        copy_to_lrm cells, grid
        copy_to_lrm palette, palette_copy
        .endregion

        .region "column prepass"
        cast_columns
        .endregion

        .region "row prepass"
        measure_rows
        .endregion

        .region "load"
        dma.wait.in strips                  ; the atlases
        .endregion

        .sreg   index, strip, records_at, pixels_at, later
        .vreg   wall_depth, waiting
        mov     index, 0
        mov     records_at, block_records
        loop    strips
        .region "tile loop"
        add     strip, first_strip, index

        .region "surfaces"
        fetch_counts waiting, strip
        gather_surfaces wall_depth, index
        .endregion

        .region "sprites"
        add     index, index, 1
        sub     later, strips, index
        dma.wait.in later                   ; this strip's records
        paint_sprites waiting, records_at, strip, wall_depth
        add     records_at, records_at, strip_records
        .endregion

        .region "shading"
        and     pixels_at, index, 1
        mul     pixels_at, pixels_at, MAX_STRIP_BYTES
        dma.wait.out 1                      ; the strip before the last has left this half
        add     pixels_at, pixels_at, pixels
        shade   pixels_at
        .endregion
        .endregion

        .region "output"
        send_strip strip, pixels_at
        .endregion
        endloop

        .region "output"
        dma.wait
        halt
        .endregion
.endkernel
