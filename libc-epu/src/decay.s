; The table of decay.inc: 2^-x over one halving, with 30 fraction bits.
        .include "decay.inc"

        .data
        .align  4
.global epu_decay_table
epu_decay_table:
        .rept   STEPS, i
        .word   fx(exp2(-i / STEPS), 30)
        .endr
