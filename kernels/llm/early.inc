; In decode, cores that have no KV head use attention's time to read weights early.
;
; A core's share of DDR's bandwidth is lost while it waits, and with many cores and few heads most
; of them wait. But a matrix ends sooner only if every core has a head start on it. So two teams of
; cores take turns, and a core that is idle reads the start of gate and up for two layers:
;
;                       cores 0 to heads - 1        the next `heads` cores
;       layer 1         attend                      read for layers 1 and 2
;       layer 2         read for layers 2 and 3     attend
;
; Any other cores are always idle. The weights wait in one of two spare rings, which the host
; provides only if there are cores for two teams. Where cores share the keys, the turns are at
; merging. Layers are known by `left`: how many there are from that one on.
.once
.include "plan.inc"

.equ    LAYER_MATRICES, 4
.equ    LEAST_EARLY_BYTES, 24 << 10             ; about the time of the shortest head or merge

; head = the first KV head that this core attends to or merges, or `kv_heads` or more if it is idle.
.macro  choose_team head, kv_heads, left
        .sreg   spare_ring_bytes, odd
        recall  spare_ring_bytes
        mov     head, %core
        and     odd, left, 1
        br.ne   odd, 0, done
        br.eq   spare_ring_bytes, 0, done
        sub     head, head, kv_heads
        minu    head, head, kv_heads
done:
.endm

; Starts reading the first `bytes` of this core's share of a matrix, unless it has done so before.
.macro  read_start its_record, bytes, left
        .sreg   spare_rings, spare_ring_bytes, ring, share
        .sreg   early_bytes, bank, offset, bits, group, groups, passes, tiles, lanes
        .irp    field, early_bytes, group, bits, lanes, tiles, passes, groups, offset, bank
        ld.i32  field, ocm[its_record + matrix.{field}]
        .endr
        recall  spare_rings, spare_ring_bytes
        br.ne   early_bytes, 0, done
        mul     share, group, bits
        shr     share, share, 3
        add     share, share, 2                 ; a group's scale
        .irp    factor, lanes, tiles, passes, groups
        mul     share, share, factor
        .endr
        mad     offset, share, %core, offset
        add     bank, bank, FIRST_BANK
        and     ring, left, 1
        mad     ring, ring, spare_ring_bytes, spare_rings
        min     early_bytes, bytes, spare_ring_bytes
        dma.in  ocm[ring], bank[offset], early_bytes
        st.i32  ocm[its_record + matrix.early_ring], ring
        st.i32  ocm[its_record + matrix.early_bytes], early_bytes
done:
.endm

; Reads LEAST_EARLY_BYTES + `bytes` in all, and changes both arguments. The next matrix is `out`.
.macro  read_early bytes, left
        .sreg   its_record, layers
        add     bytes, bytes, LEAST_EARLY_BYTES
        shr     bytes, bytes, 1
        add     its_record, record, sizeof(matrix)
        min     layers, left, 2
        loop    layers
        read_start its_record, bytes, left
        add     its_record, its_record, LAYER_MATRICES * sizeof(matrix)
        sub     left, left, 1
        endloop
.endm
