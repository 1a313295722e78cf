; Combines an array of words across the cores, element by element, as cores.s exchanges them.
;
; If all the cores' arrays fit in `rows`, each core fetches and combines the whole of them. Otherwise
; that would move too much, so each combines only its share of the elements, a piece at a time, and
; leaves the result in the first row. After one more barrier they all fetch that row.
.include "integer.inc"
.include "stream.inc"

.equ    ROOM, 2048                              ; words
.ocm    rows, 4 * ROOM

; The `count` words at `to` = `op` over the %cores rows of `bytes` bytes that are in `rows`.
.macro  combine op, to, count, bytes
        .sreg   done, at, others
        .vreg   total, value
        .preg   live
        sub     others, %cores, 1
        mov     done, 0
tile:   sub     at, count, done
        cmp.lt  live, %pe, at
        shl     at, done, 2
  @live ld.tile.i32 total, ocm[at + rows]
        loop    others
        add     at, at, bytes
  @live ld.tile.i32 value, ocm[at + rows]
  @live {op}    total, total, value
        endloop
        shl     at, done, 2
  @live st.tile.i32 ocm[at + to], total
        add     done, done, %pes
        br.lt   done, count, tile
.endm

; The sa1 words at sa0 become `op` over those of all the cores. The scratch tensor is sa2, from
; offset sa3.
.macro  reduction name, op
.global name
.func   name
        .alias  array, sa0
        .alias  words, sa1
        .alias  buffer, sa2
        .alias  offset, sa3
        .sreg   pitch, most, first, share, left, count, bytes, from, to
        br.eq   %cores, 1, done
        shl     pitch, words, 2
        mad     from, pitch, %core, offset
        dma.out buffer[from], ocm[array], pitch
        divu    most, ROOM, %cores
        mov     first, 0
        mov     share, words
        br.leu  words, most, 1f
        core_share first, share, words
1:      barrier

        mad     from, first, 4, offset
        mad     to, first, 4, array
        mov     left, share
piece:  minu    count, left, most
        shl     bytes, count, 2
        .scope
        .sreg   at
        mov     at, rows
        dma_rows in, ocm[at], buffer[from], bytes, %cores, bytes, pitch
        .endscope
        dma.wait.in 0
        combine op, to, count, bytes
        add     from, from, bytes
        add     to, to, bytes
        sub     left, left, count
        br.ne   left, 0, piece
        br.leu  words, most, last

        mad     from, first, 4, array
        mad     to, first, 4, offset
        shl     bytes, share, 2
        dma.out buffer[to], ocm[from], bytes
        barrier
        dma.in  ocm[array], buffer[offset], pitch
last:   barrier
done:   ret
.endfunc
.endm

        reduction epu_cores_sum, add
        reduction epu_cores_min, min
        reduction epu_cores_max, max
