; The job of attention.inc: the queries that are now in the array, and where their results go.

        .equ    MAX_KEYS, 32768
        .equ    MAX_DEPTH, 256
        .equ    QUERY_BYTES, ATTEND_SCALED || ATTEND_BIASED ? 2 : 1
        .equ    QUERY_BITS, 8 * QUERY_BYTES
        .equ    BLOCK, ATTEND_BLOCK
        .equ    BLOCK_BITS, log2(BLOCK)

        .alias  job, sa0
        .alias  options, sa1
        .sreg   depth
        .sreg   channel_groups              ; D / N, rounded up
        .sreg   count                       ; queries that are left; `rows` of them are in the array
        .vreg   rate, first, span           ; a query's view: it sees `span` keys from `first` on

; groups = things / N, rounded up. `things` is at least 1.
.macro  divide_by_n groups, things
        sub     groups, things, 1
        shr     groups, groups, %log_n
        add     groups, groups, 1
.endm

.macro  open_job
        ld.i32  depth, ocm[job + ATTEND_DEPTH]
        ld.i32  count, ocm[job + ATTEND_COUNT]
        assert.geu %lrm_size, 4096, "attend: the PEs need 4 KB of LRM"
        load_decay_table
        assert.leu depth, MAX_DEPTH, "attend: D must be at most 256"
        divide_by_n channel_groups, depth
.endm

; Steps over up to `most` queries, and jumps to `more` if any are left.
.macro  next_queries most, more
        sub     count, count, most
        br.gt   count, 0, more
.endm

; address = where the queries in the array have their items of `bytes` bytes, in the job's `array`.
.macro  locate_items address, array, bytes
        .sreg   passed
        ld.i32  passed, ocm[job + ATTEND_COUNT]
        ld.i32  address, ocm[job + array]
        sub     passed, passed, count
        mad     address, passed, bytes, address
.endm

.macro  locate_queries address
        .sreg   bytes
        mul     bytes, depth, QUERY_BYTES
        locate_items address, ATTEND_QUERIES, bytes
.endm

.macro  locate_results address
        .sreg   bytes
        shl     bytes, depth, 2
        locate_items address, ATTEND_RESULTS, bytes
.endm

; Queries that always have 16 bits have small scales, so theirs have 8 more fraction bits.
.macro  logit_of_score logit, score, its_rate
        .if     ATTEND_BIASED
        fxmul   logit, score, its_rate, 30
        .else
        logit_of logit, score, its_rate
        .endif
.endm

; Gives each busy PE its query's view, and the others an empty one. `index`, the query's number, is
; %pe or %row. Between them the queries see the keys first_key <= j < end_key.
.macro  read_views index, busy, first_key, end_key
        .sreg   views, at, row_stride, column_stride
        .vreg   end, bound
        locate_items views, ATTEND_VIEWS, ATTEND_VIEW_BYTES
        .if     index == %pe
        mov     column_stride, ATTEND_VIEW_BYTES
        mul     row_stride, %n, ATTEND_VIEW_BYTES
        .else
        mov     column_stride, 0
        mov     row_stride, ATTEND_VIEW_BYTES
        .endif
        ld.i32  end_key, ocm[job + ATTEND_LENGTH]
        .irp    field, rate, first, end
        mov     field, 0
        .endr
  @busy ld.tile.i32 rate, ocm[views], row_stride, column_stride
        add     at, views, ATTEND_VIEW_FIRST
  @busy ld.tile.i32 first, ocm[at], row_stride, column_stride
        add     at, views, ATTEND_VIEW_END
  @busy ld.tile.i32 end, ocm[at], row_stride, column_stride
        assert.leu end_key, MAX_KEYS, "attend: S must be at most 32768"
  @busy assert.ltu first, end, "attend: a query must see at least one key"
  @busy assert.leu end, end_key, "attend: a query's keys must end within the length"
        rate_of rate, rate
        sel     bound, busy, first, end_key
        reduce.min.col bound, bound
        sub     span, end, first
        reduce.max.col end, end
        .if     index == %pe
        reduce.min.row bound, bound
        reduce.max.row end, end
        .endif
        pick    first_key, bound, 0
        pick    end_key, end, 0
.endm

.macro  to_fixed_result mean, bits
        .sreg   excess
        sub     excess, ATTEND_MEAN_BITS, bits
        sra.round mean, mean, excess
.endm

.macro  to_float_result mean, bits
        cvt.f32.fx mean, mean, bits
.endm

; Calls `store convert, bits, arguments...`, where `convert mean, bits` makes a result of a mean.
.macro  store_results store, arguments...
        .sreg   bits, is_float
        and     bits, options, ATTEND_FP32 - 1
        and     is_float, options, ATTEND_FP32
        br.ne   is_float, 0, floats
        {store} to_fixed_result, bits, arguments...
        br      done
floats: {store} to_float_result, bits, arguments...
done:
.endm
