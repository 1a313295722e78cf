; The functions of attention.s, for int16 queries and a scale on each row of K and V.

        .equ    ATTEND_SCALED, 1
        .equ    ATTEND_BIASED, 0
        .include "attention.inc"
        .include "decay.inc"

.global epu_attend_scaled
.func   epu_attend_scaled
        .include "attention/whole.inc"
.endfunc

.global epu_attend_part_scaled
.func   epu_attend_part_scaled
        .include "attention/part.inc"
.endfunc

.global epu_attend_prefetch_scaled
.func   epu_attend_prefetch_scaled
        .include "attention/prefetch.inc"
.endfunc
