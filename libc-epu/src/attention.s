; Fused attention:  out = softmax(scale * q k^T) v,  in integers and in one pass over K and V.
;
; Written plainly, attention stores a score for every query and key, reads the scores back to find
; their maximum and sum, and reads them again to weigh the values. The online softmax of Milakov and
; Gimelshein needs none of that. A query keeps just three things about the keys that it has met,
;
;       m    the greatest logit
;       d    the denominator: the sum of exp(logit - m)
;       o    the answer so far: the mean of the values under those weights
;
; and takes in the next block of 256 keys in four steps.
;
;       score   x_j = scale * (q . k_j)                           int8 x int8, on the MAC units
;       weigh   b = max x_j,   p_j = exp(x_j - b)                 a table and a shift
;       merge   m' = max(m, b),   d' = d exp(m - m') + exp(b - m') sum p_j
;       blend   o' = (d exp(m - m') o + exp(b - m') sum p_j v_j) / d'      int16 x int8, MAC units
;
; After the last block, o is the result. Scores and weights never leave the PEs, and K and V pass
; through OCM a block at a time, so S is not limited by memory. include/attention.inc says how to
; call these functions, and include/decay.inc has exp. Read on under attention/, in this order:
;
;       job.inc             the queries at hand, and their results
;       softmax.inc         merge and blend, and how a long tail survives beside a sink
;       many_queries.inc    prefill: a query in each PE, and the keys are broadcast
;       few_queries.inc     decode: a key in each PE, and the queries are broadcast
;       blocks.inc          K and V on their way from DDR
;       digests.inc         how cores share the keys
;       rows.inc            a query for each row of PEs, as decode and the digests have them
;
; whole.inc, part.inc and prefetch.inc are the bodies of the functions.

        .equ    ATTEND_SCALED, 0
        .equ    ATTEND_BIASED, 0
        .include "attention.inc"
        .include "decay.inc"

.global epu_attend
.func   epu_attend
        .include "attention/whole.inc"
.endfunc

.global epu_attend_part
.func   epu_attend_part
        .include "attention/part.inc"
.endfunc

.global epu_attend_prefetch
.func   epu_attend_prefetch
        .include "attention/prefetch.inc"
.endfunc
