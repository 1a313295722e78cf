; The attention functions as C calls them. They need all of LRM, where C keeps its locals, so those
; wait at the end of the job's work area meanwhile.

        .include "attention.inc"

        .equ    KEPT_BYTES, ATTEND_JOB_BYTES    ; one more field: the room that the last call took

; Defines `name` as a call of `function` that leaves the LRM stack as it was.
.macro  keeping_locals name, function
.global name
.func   name
        .compiled                               ; the stack may have gaps that nothing has written
        .alias  stack_bytes, s55
        .sreg   back, job, work_bytes, kept_at, words, word, row_stride, step
        mov     back, lr
        mov     job, sa0
        ld.i32  work_bytes, ocm[job + ATTEND_WORK_BYTES]
        ld.i32  kept_at, ocm[job + ATTEND_WORK]
        .scope
        .sreg   bytes, before, left
        ld.i32  before, ocm[job + KEPT_BYTES]
        add     words, stack_bytes, 3
        shr     words, words, 2
        shl     step, %pes, 2
        mul     bytes, words, step
        assert.geu work_bytes, bytes, "attend: the work area must also hold the caller's locals"
        sub     left, work_bytes, bytes
        andn    left, left, 3
        add     kept_at, kept_at, left
        st.i32  ocm[job + ATTEND_WORK_BYTES], left
        br.eq   before, bytes, ready
        st.i32  ocm[job + KEPT_BYTES], bytes
        st.i32  ocm[job + ATTEND_RESIDENT], %zero       ; the blocks' places have changed
ready:  .endscope

        mov     word, 4
        shl     row_stride, %n, 2
        st.tile.i32 ocm[kept_at], lrm[0], words, row_stride, word, step
        call    function
        ld.tile.i32 lrm[0], ocm[kept_at], words, row_stride, word, step
        st.i32  ocm[job + ATTEND_WORK_BYTES], work_bytes
        mov     lr, back
        ret
.endfunc
.endm

        keeping_locals epu_attend_from_c, epu_attend
        keeping_locals epu_attend_scaled_from_c, epu_attend_scaled
        keeping_locals epu_attend_part_from_c, epu_attend_part
        keeping_locals epu_attend_part_scaled_from_c, epu_attend_part_scaled
        keeping_locals epu_attend_merge_from_c, epu_attend_merge
