; Work along the rows of a matrix of floats: LayerNorm and RMSNorm, and rounding each row for the MAC
; units. <epu/sequence/rows.h> gives the job, and sequence/rows.inc has the body.
.include "float.inc"
.include "record.inc"

.macro  rows_function name, SPACING, NORMALISES
.global name
.func   name
        .compiled                           ; PEs without a row compute on what LRM held before
        .include "sequence/rows.inc"
.endfunc
.endm

        rows_function epu_round_rows, SPACING = 4, NORMALISES = 0
        rows_function epu_normalise_rows, SPACING = 16, NORMALISES = 1
