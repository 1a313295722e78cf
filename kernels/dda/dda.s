; Casts rays through a grid, and gives for each the first cell after its start that is not 0.
;
; The map stays in OCM, and the cores share the rays. They stream through in batches of one ray to a
; PE, so that one batch arrives and one leaves while a third is cast.

.include "integer.inc"
.include "stream.inc"
.include "dda.inc"

.equ RECORD, 16                             ; bytes in a ray, and in a hit

.kernel dda
        .in     map, i32[H, W]
        .in     rays, fx16[R, 4]            ; x, y, dx, dy
        .out    hits, i32[R, 4]             ; x, y, side, t

        .ocm    grid, DDA_MAX_SIDE * DDA_MAX_SIDE * 4

        .sreg   grid_at, offset, bytes, batch_bytes, row_bytes, at, hit_buffers, spare
        .vreg   x, y, dx, dy, cell_x, cell_y, side, t, own_offset
        .preg   has_ray

        assert.leu H, DDA_MAX_SIDE, "the map has more than 256 rows"
        assert.leu W, DDA_MAX_SIDE, "the map has more than 256 columns"
        mov     grid_at, grid
        mul     bytes, H, W
        shl     bytes, bytes, 2
        dma.in  ocm[grid_at], map[0], bytes

        core_share offset, bytes, R
        mul     offset, offset, RECORD
        mul     bytes, bytes, RECORD
        mul     batch_bytes, %pes, RECORD
        mul     row_bytes, %n, RECORD
        mul     own_offset, %pe, RECORD

        ; Two batches of rays and two of hits follow the grid, as their size depends on the machine.
        stream_in source, rays, offset, bytes, __ocm_end, batch_bytes
        shl     hit_buffers, batch_bytes, 1
        sub     spare, %ocm_size, hit_buffers
        add     hit_buffers, hit_buffers, __ocm_end
        assert.leu hit_buffers, spare, "OCM must hold the grid and 64 bytes for each PE"
        stream_out sink, hits, offset, hit_buffers, batch_bytes

batch:  stream_read source, at, bytes
        br.eq   bytes, 0, done
        cmp.lt  has_ray, own_offset, bytes
        .irp    field, x, y, dx, dy
        mov     field, 0                    ; a PE past the last ray gets one with no direction
@has_ray ld.tile.i32 field, ocm[at], row_bytes, RECORD
        add     at, at, 4
        .endr

        dda_cast cell_x, cell_y, side, t, x, y, dx, dy, grid_at, W, H, -1

        stream_claim sink, at
        .irp    field, cell_x, cell_y, side, t
        st.tile.i32 ocm[at], field, row_bytes, RECORD
        add     at, at, 4
        .endr
        stream_write sink, bytes
        br      batch
done:   halt
.endkernel
