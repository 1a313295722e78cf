; A matrix's weights on their way from DDR to the MAC units. Three stages work at once:
;
;       DDR --DMA--> a ring of slots in OCM --tile load--> one of two LRM buffers --MAC--> totals
;
; A unit, which fills a slot, is one group of weights for every channel of a tile, word by word
; across the PEs, and then their 16-bit scales. The host lays out each core's units in the order of
; use.

        .equ    MAX_SLOTS, 32
        .equ    MAX_GROUP, 512                  ; the LRM buffers are at 0 and here

        .sreg   bank, offset                    ; of the next unit to ask for
        .sreg   ring, ring_end, slot            ; `slot` holds the oldest unit, once that has come
        .sreg   newer_units                     ; transfers that are behind the oldest
        .sreg   weight_bytes, unit_bytes
        .sreg   unfetched, unstaged             ; bytes not yet asked for, and units not yet in LRM

; Asks for the next unit in `slot`, and moves on to the next slot. Past the end it asks for no
; bytes, so that the unit to wait for always has `newer_units` behind it.
.macro  request_unit
        .sreg   bytes, wrapped
        minu    bytes, unit_bytes, unfetched
        dma.in  ocm[slot], bank[offset], bytes
        add     offset, offset, bytes
        sub     unfetched, unfetched, bytes
        add     slot, slot, unit_bytes
        cmp.eq  wrapped, slot, ring_end
        sel     slot, wrapped, ring, slot
.endm

; Asks for what the first `early_bytes` leave of the unit in each slot.
.macro  request_rest slots, early_bytes
        .sreg   present, bytes, to, from
        loop    slots
        min     present, early_bytes, unit_bytes
        sub     early_bytes, early_bytes, present
        add     to, slot, present
        add     from, offset, present
        sub     bytes, unit_bytes, present
        dma.in  ocm[to], bank[from], bytes
        add     slot, slot, unit_bytes
        add     offset, offset, unit_bytes
        endloop
.endm

; Asks for a unit in every slot, and gives their number. If the first weights were read early, the
; matrix stays in the ring that they are in.
.macro  fill_ring slots
        .sreg   ring_bytes, early_bytes, bits, group, groups, passes, tiles, lanes
        recall_matrix early_bytes, group, bits, lanes, tiles, passes, groups, offset, bank
        recall  ring, ring_bytes
        br.eq   early_bytes, 0, sized
        ld.i32  ring_bytes, ocm[the_plan + plan.spare_ring_bytes]
        ld.i32  ring, ocm[record + matrix.early_ring]
sized:  mul     weight_bytes, group, bits
        shr     weight_bytes, weight_bytes, 3
        mul     weight_bytes, weight_bytes, lanes
        mad     unit_bytes, lanes, 2, weight_bytes
        divu    slots, ring_bytes, unit_bytes
        mul     unstaged, tiles, passes
        mul     unstaged, unstaged, groups
        .free   ring_bytes, bits, group, groups, passes, tiles, lanes
        mul     unfetched, unstaged, unit_bytes
        mad     offset, unfetched, %core, offset
        add     bank, bank, FIRST_BANK
        min     slots, slots, MAX_SLOTS
        min     slots, slots, unstaged
        mad     ring_end, slots, unit_bytes, ring
        mov     slot, ring
        request_rest slots, early_bytes
        mov     slot, ring
        sub     unfetched, unfetched, ring_end
        add     unfetched, unfetched, ring
        sub     newer_units, slots, 1
.endm

; Fills `shape` with the last four operands of a unit's tile load.
.macro  describe_unit shape, group, bits, lanes
        mul     shape[0], group, bits
        shl     shape[1], %n, 2
        mov     shape[2], 4
        shl     shape[3], lanes, 2
        shr     shape[0], shape[0], 5
.endm

; Starts the oldest unit, if any is left, on its way to lrm[buffer] and `scale` in the `live` PEs.
.macro  stage_unit buffer, scale, live, shape
        .sreg   scales
        br.eq   unstaged, 0, done
        sub     unstaged, unstaged, 1
        add     scales, slot, weight_bytes
        dma.wait.in newer_units
  @live ld.tile.i16 scale, ocm[scales]
  @live ld.tile.i32 lrm[buffer], ocm[slot], shape...
        request_unit
done:
.endm
