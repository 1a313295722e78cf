; A matrix times each token's vector. Cores split the output channels, and a core's channels are cut
; into tiles, with one channel on each PE. The parts, in the order in which data meets them:
;
;       operands.inc    the tokens' vectors, from the mailbox to int16 in OCM
;       ring.inc        the weights, from DDR to LRM
;       totals.inc      their products
;       results.inc     the residual sum or SwiGLU, and the way back to DDR
.once
.include "floats.inc"
.include "math.inc"
.include "plan.inc"
.include "sigmoid.inc"
.include "stream.inc"

.ocm    result_bits, MAX_BATCH                  ; i8: the fraction bits of each token's totals

; Multiplies by the next matrix, and writes each token's results to buffer sa0, sa1 bytes apart. The
; first sa2 tokens of the launch are passed over.
.func   project
        .include "ring.inc"
        .scope
        .include "operands.inc"
        make_operands sa2, fill_ring            ; the ring fills while the last ones are made
        .endscope

        .include "totals.inc"
        .include "results.inc"
        .sreg   tiles, passes, totals
        recall_matrix lanes, tiles, passes, channels, ending
        open_totals lanes
        open_results tiles
        loop    tiles
        fetch_residual
        mov     totals, TOTALS
        loop    passes
        sum_pass totals
        mov     totals, PARTNERS
        endloop
        post_tile sa0, sa1
        endloop
        add     record, record, sizeof(matrix)
        ret
.endfunc

; Multiplies by the next matrix, and hands the result to all cores.
.macro  project_to_mailbox
        ld.i32  sa1, ocm[the_plan + plan.row_bytes]
        mov     sa0, outbox
        mov     sa2, 0
        call    project
        exchange
.endm
