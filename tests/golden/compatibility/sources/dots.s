; The queue of dots.inc: each PE multiplies its row of b by 11 rows of a.
.include "dots.inc"

.kernel dots
        .in     a, i8[11, 40]
        .in     b, i8[64, 40]
        .out    c, i32[11, 64]
        .ocm    rows, 11 * 40
        .ocm    columns, 64 * 40
        .ocm    sums, 11 * 256
        .lrm    run, 40
        .sreg   count, length, need, at
        .preg   live

        mov     count, 11
        mov     length, 40
fit:    mul     need, count, length
        dots_fit need, count, length, again = fit
        dma.in  ocm[rows], a[0], sizeof(rows)
        dma.in  ocm[columns], b[0], sizeof(columns)
        dots_open products, step = 256, pe_stride = 4
        cmp.lt  live, %pe, 64
        mov     at, columns
        dma.wait
  @live ld.tile.i8 lrm[run], ocm[at], length, length
        dots_begin products, live, run, rows, length, count, sums, resume = 0
1:      dots_turn products
        br.ne   products_unstored, 0, 1b
        dma.out c[0], ocm[sums], sizeof(sums)
        halt
.endkernel
