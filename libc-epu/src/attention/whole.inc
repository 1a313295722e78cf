; The body of epu_attend: takes an array of queries at a time, in the layout that suits them.

        .include "job.inc"
        .include "softmax.inc"
        .include "blocks.inc"
        .include "many_queries.inc"
        .include "rows.inc"
        .include "few_queries.inc"

        open_job
        open_stream
more:   br.le   count, ATTEND_FEW, few
        min     rows, count, %pes
        many_queries
        br      advance
few:    min     rows, count, %n
        few_queries
advance:
        next_queries more
        close_stream
        ret
