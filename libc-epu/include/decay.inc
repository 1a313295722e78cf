; Logits and exp in fixed point, for a softmax.
;
; A logit is kept as a logarithm to base 2, in steps of 1/256: the factor log2(e) goes into the
; scale. Softmax then needs only 2^-x for an x that is not negative, a "drop" below some maximum.
; The drop's low 8 bits choose an entry of a table, and the rest are a shift.
;
; Eight fraction bits are enough, because a logit is rounded once, by under 0.3% of its weight, and
; every later difference is exact: nothing builds up however often the maximum moves. They are also
; the most that fit. A score reaches 256 x 128 x 128 = 2^22, so with a scale near 1 a logit reaches
; 2^30.6, and a drop, which is unsigned, 2^31.6. So no score can overflow, and none needs clamping.

        .equ    STEP_BITS, 8
        .equ    STEPS, 1 << STEP_BITS
        .equ    ONE, 1 << 30                ; factors have 30 fraction bits
        .equ    NO_LOGIT, -0x70000000       ; where a maximum starts: below every real logit
        .equ    HIDDEN, -0x80000000         ; a masked key: so far below even that, it weighs 0
        .equ    DECAY_TABLE, 0              ; in LRM
        .equ    DECAY_TABLE_END, DECAY_TABLE + 4 * STEPS

.macro  load_decay_table
        .sreg   from
        mov     from, epu_decay_table
        bcast.i32 lrm[DECAY_TABLE], ocm[from], STEPS
.endm

; rate = scale * log2(e), from fx31 to 30 fraction bits.
.macro  rate_of rate, scale
        fxmul   rate, scale, fx(0.5 / log(2), 31), 31
.endm

.macro  logit_of logit, score, rate
        fxmul   logit, score, rate, 30 - STEP_BITS
.endm

; 2^-drop = mantissa >> halvings. `mantissa` may be `drop`.
.macro  split_decay mantissa, halvings, drop
        shr     halvings, drop, STEP_BITS
        and     mantissa, drop, STEPS - 1
        ld.table.i32 mantissa, lrm[DECAY_TABLE], mantissa, STEPS
.endm

; Replaces each drop by 2^-drop, with 30 fraction bits.
.macro  decay drops...
        .vreg   mantissa
        .irp    drop, drops
        and     mantissa, drop, STEPS - 1
        ld.table.i32 mantissa, lrm[DECAY_TABLE], mantissa, STEPS
        shr     drop, drop, STEP_BITS       ; in the table's latency
        shr     drop, mantissa, drop
        .endr
.endm
