; The body of epu_attend: takes an array of queries at a time, in the layout that suits them.
;
; Registers are scarce here. Callers may hold 35 scalar registers (32 around the scaled function),
; 11 PE registers and 3 predicates.

        .include "job.inc"
        .include "softmax.inc"
        .include "blocks.inc"
        .include "many_queries.inc"
        .include "rows.inc"
        .include "few_queries.inc"

        open_job
        open_stream
more:   br.le   count, ATTEND_FEW, few
        many_queries
        next_queries %pes, more
        br      done
few:    .sreg   rows
        min     rows, count, %n
        few_queries
        next_queries %n, more
done:   close_stream
        ret
