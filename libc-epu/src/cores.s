; Sums and exchanges between cores. Cores meet only in DDR, so each leaves its data in its own row of
; a scratch tensor, waits at a barrier, and fetches what it needs of the others'. A last barrier
; keeps a fast core from writing the tensor again while a slow one is still reading it.
;
; Every core must make the same call. The tensor is given as a buffer number and a byte offset.

; Leaves `bytes` bytes in this core's row, for all to see.
.macro  publish from, bytes, buffer, offset
        .sreg   row
        mad     row, bytes, %core, offset
        dma.out buffer[row], ocm[from], bytes
        barrier
.endm

; Each core gives the sa2 bytes at sa1, and gets those of all the cores in order at sa0, which may
; overlap them. The scratch tensor is sa3, from offset sa4.
.global epu_cores_gather
.func   epu_cores_gather
        .alias  bytes, sa2
        .alias  buffer, sa3
        publish sa1, bytes, buffer, sa4
        mul     bytes, bytes, %cores
        dma.in  ocm[sa0], buffer[sa4], bytes
        barrier
        ret
.endfunc

; Each core gives the sa2 bytes at sa1, and gets those of core sa3 at sa0, which may overlap them. If
; there is no such core it gets nothing. The scratch tensor is sa4, from offset sa5.
.global epu_cores_exchange
.func   epu_cores_exchange
        .alias  bytes, sa2
        .alias  source, sa3
        .alias  buffer, sa4
        .alias  offset, sa5
        publish sa1, bytes, buffer, offset
        br.geu  source, %cores, done
        mad     offset, bytes, source, offset
        dma.in  ocm[sa0], buffer[offset], bytes
done:   barrier
        ret
.endfunc
