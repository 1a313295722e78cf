; The short way to call libc-epu's attention: `attend job`, with these options defined beforehand.
;
;       ATTEND_SCALED = 1       call epu_attend_scaled
;       ATTEND_RESULT_BITS      fraction bits of the results, up to the default of 22
        .once
        .include "attention.inc"

        .ifndef ATTEND_SCALED
        .equ    ATTEND_SCALED, 0
        .endif
        .ifndef ATTEND_RESULT_BITS
        .equ    ATTEND_RESULT_BITS, ATTEND_MEAN_BITS
        .endif

.macro  attend job
        mov     sa0, job
        mov     sa1, ATTEND_RESULT_BITS
        .if     ATTEND_SCALED
        call    epu_attend_scaled
        .else
        call    epu_attend
        .endif
.endm
