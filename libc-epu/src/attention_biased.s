; The attention of compiled graphs: epu_attend's layout for many queries, from floats to floats, with
; a bias on every logit. A bias can be any mask, or a term for relative positions.
; <epu/sequence/attention.h> gives the job.

        .equ    ATTEND_SCALED, 0
        .equ    ATTEND_BIASED, 1
        .include "attention.inc"
        .include "decay.inc"
        .include "sequence/channel.inc"

        .equ    ATTEND_QUERY_STRIDE, ATTEND_JOB_BYTES + 4
        .equ    ATTEND_RESULT_STRIDE, ATTEND_JOB_BYTES + 8
        .equ    ATTEND_GAINS, ATTEND_JOB_BYTES + 12
        .equ    ATTEND_FACTOR, ATTEND_JOB_BYTES + 16
        .equ    ATTEND_EXPONENT, ATTEND_JOB_BYTES + 20
        .equ    ATTEND_CHANNELS, ATTEND_JOB_BYTES + 24
        .equ    ATTEND_BIASES, ATTEND_JOB_BYTES + 28
        .equ    ATTEND_BIAS_STEP, ATTEND_JOB_BYTES + 32
        .equ    ATTEND_STACK, ATTEND_JOB_BYTES + 36
        .equ    ATTEND_STACK_BYTES, ATTEND_JOB_BYTES + 40
        .equ    RECORDS_AT_ONCE, 64         ; of channels, which lie in LRM below the means
        ; In FP32 a mask of -3.4e38 swallows the score, and a query with no other keys weighs those
        ; alike. So it is here, where they all stop at this logit.
        .equ    MASKED, -0x50000000

.macro  branch_if_unbiased label
        .sreg   biases
        ld.i32  biases, ocm[job + ATTEND_BIASES]
        br.eq   biases, 0, label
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

; Makes int16 of each query times the gains, under the exponent of its peak, and sets its rate.
.macro  round_queries busy
        .sreg   at, to, turns, shift
        .vreg   exponent, x[UNROLL], spare[UNROLL]
        .scope
        .sreg   from, stride
        ld.i32  from, ocm[job + ATTEND_QUERIES]
        ld.i32  stride, ocm[job + ATTEND_QUERY_STRIDE]
        ld.i32  at, ocm[job + ATTEND_GAINS]
        bcast.i32 lrm[LOW_END], ocm[at], depth
        bcast.i32 lrm[MEANS], ocm[from], depth      ; for idle PEs to compute on
  @busy ld.tile.i32 lrm[MEANS], ocm[from], depth, stride
        .endscope
        shr     turns, depth, log2(UNROLL)
        mov     at, 0
        mov     exponent, 0
        loop    turns
        .rept   UNROLL, i
        ld.i32  x[i], lrm[at + MEANS + 4 * i]
        and     x[i], x[i], 0x7fffffff
        max     exponent, exponent, x[i]
        .endr
        add     at, at, 4 * UNROLL
        endloop
        shr     exponent, exponent, 23
  @busy assert.lt exponent, 255, "attention: a query is infinite or NaN"
        max     exponent, exponent, 32
        sub     exponent, exponent, 155     ; under it the query is below 2^29

        mov     at, 0
        mov     to, QUERY
        mov     shift, 31 + 14
        loop    turns
        .rept   UNROLL, i
        ld.i32  x[i], lrm[at + MEANS + 4 * i]
        extu    spare[i], x[i], 23, 8
        min     spare[i], spare[i], exponent
        mad     x[i], spare[i], -(1 << 23), x[i]
        .endr
        .rept   UNROLL, i
        cvt.fx.f32 x[i], x[i], 0
        ld.i32  spare[i], lrm[at + LOW_END + 4 * i]
        .endr
        .rept   UNROLL, i
        fxmul   x[i], x[i], spare[i], shift
        .endr
        .rept   UNROLL, i
        st.i16  lrm[to + 2 * i], x[i]
        .endr
        add     at, at, 4 * UNROLL
        add     to, to, 2 * UNROLL
        endloop

        ld.i32  at, ocm[job + ATTEND_FACTOR]
        ld.i32  to, ocm[job + ATTEND_EXPONENT]
        add     exponent, exponent, 14 + 39 ; a scale has 39 fraction bits
        add     exponent, exponent, to
        max     x[0], exponent, 0
        shl.sat rate, at, x[0]
        sub     x[0], x[0], exponent
        sra.round rate, rate, x[0]
        rate_of rate, rate
.endm

; Gives each mean the step and the middle of its channel. A store takes N cycles, which hide that.
.macro  restore_results busy
        .sreg   to, at, records, record, left, row_stride, column_stride
        .vreg   mean, term
        .preg   has_result, is_zero
        ld.i32  at, ocm[job + ATTEND_VIEWS]
        ld.i32  to, ocm[job + ATTEND_RESULTS]
        ld.i32  records, ocm[job + ATTEND_CHANNELS]
        ld.i32  column_stride, ocm[job + ATTEND_RESULT_STRIDE]
        mul     row_stride, %n, ATTEND_VIEW_BYTES
        mov     term, 0
  @busy ld.tile.i32 term, ocm[at], row_stride, ATTEND_VIEW_BYTES
        cmp.ne  has_result, term, 0
        shl     row_stride, column_stride, %log_n
        mov     at, MEANS
        mov     left, depth
        dma.wait.out 0                      ; for the results before
more:   .sreg   channels
        min     channels, left, RECORDS_AT_ONCE
        mul     record, channels, sizeof(channel) / 4
        bcast.i32 lrm[0], ocm[records], record
        mov     record, 0
        loop    channels
        ld.i32  mean, lrm[at]
        ld.i32  term, lrm[record + channel.step]
        fxmul   mean, mean, term, 30
        ld.i32  term, lrm[record + channel.middle]
        add     mean, mean, term
        sel     mean, has_result, mean, 0
        cmp.eq  is_zero, mean, 0
        cvt.f32.fx mean, mean, 0
        ld.i32  term, lrm[record + channel.exponent]
@!is_zero mad   mean, term, 1 << 23, mean
        add     record, record, sizeof(channel)
  @busy st.tile.i32 ocm[to], mean, row_stride, column_stride
        add     at, at, 4
        add     to, to, 4
        endloop
        add     records, records, record
        sub     left, left, RECORDS_AT_ONCE
        br.gt   left, 0, more
.endm

.func   attend
        .include "attention/job.inc"
        .include "attention/softmax.inc"
        .include "attention/blocks.inc"
        .include "attention/many_queries.inc"
        mov     options, ATTEND_FULL_ROWS
        open_job
        open_stream
        many_queries round_queries, restore_results
        close_stream
        ret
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
