; The attention of compiled graphs: epu_attend, for int16 queries and a bias on every logit. A bias
; can be any mask, or a term for relative positions. <epu/sequence/attention.h> gives the job.

        .equ    ATTEND_SCALED, 0
        .equ    ATTEND_BIASED, 1
        .include "attention.inc"
        .include "decay.inc"

        .equ    ATTEND_HAS_BIASES, ATTEND_JOB_BYTES + 4
        .equ    ATTEND_BIASES, ATTEND_JOB_BYTES + 8
        .equ    ATTEND_BIAS_STEP, ATTEND_JOB_BYTES + 12
        .equ    ATTEND_STACK, ATTEND_JOB_BYTES + 16
        .equ    ATTEND_STACK_BYTES, ATTEND_JOB_BYTES + 20
        ; In FP32 a mask of -3.4e38 swallows the score, and a query with no other keys weighs those
        ; alike. So it is here, where they all stop at this logit.
        .equ    MASKED, -0x50000000

.macro  branch_if_unbiased label
        .sreg   has_biases
        ld.i32  has_biases, ocm[job + ATTEND_HAS_BIASES]
        br.eq   has_biases, 0, label
.endm

; Gives the biases of the first query in the array, and the bytes from one query's to the next's.
.macro  locate_biases address, step
        ld.i32  step, ocm[job + ATTEND_BIAS_STEP]
        locate_items address, ATTEND_BIASES, step
.endm

.macro  add_bias logit, bias
        add.sat logit, logit, bias
        max     logit, logit, MASKED
.endm

.func   attend
        .include "attention/whole.inc"
.endfunc

; C's stack waits in OCM meanwhile. It passes through a register, since a slot for a spill may not
; have been written yet, and only there does --check let that be copied.
.global epu_attend_biased
.func   epu_attend_biased
        .compiled
        .sreg   back, stack, at, words
        .vreg   word
        mov     back, lr
        ld.i32  stack, ocm[sa0 + ATTEND_STACK]
        ld.i32  words, ocm[sa0 + ATTEND_STACK_BYTES]
        mul     at, s55, %pes
        assert.leu at, words, "attention has too little room for the LRM stacks; compile for this machine"
        shr     words, s55, 2
        mov     at, 0
        loop    words
        ld.i32  word, lrm[at]
        st.tile.i32 ocm[stack], word
        mad     stack, %pes, 4, stack
        add     at, at, 4
        endloop
        call    attend
        loop    words
        mad     stack, %pes, -4, stack
        sub     at, at, 4
        ld.tile.i32 word, ocm[stack]
        st.i32  lrm[at], word
        endloop
        mov     lr, back
        ret
.endfunc
