; The job of attention.inc: the queries that are now in the array, and where their results go.

        .equ    MAX_KEYS, 32768
        .equ    MAX_DEPTH, 256
        .equ    QUERY_BYTES, ATTEND_SCALED ? 2 : 1
        .equ    BLOCK, ATTEND_BLOCK
        .equ    BLOCK_BITS, log2(BLOCK)

        .sreg   job, depth
        .sreg   channel_groups              ; D / N, rounded up
        .sreg   count, rows                 ; queries that are left, and those now in the array
        .sreg   queries, views, results     ; theirs
        .vreg   rate, first, span           ; a query's view: it sees `span` keys from `first` on

; groups = things / N, rounded up. `things` is at least 1.
.macro  divide_by_n groups, things
        sub     groups, things, 1
        shr     groups, groups, %log_n
        add     groups, groups, 1
.endm

.macro  open_job address
        mov     job, address
        ld.i32  depth, ocm[job + ATTEND_DEPTH]
        ld.i32  count, ocm[job + ATTEND_COUNT]
        ld.i32  queries, ocm[job + ATTEND_QUERIES]
        ld.i32  views, ocm[job + ATTEND_VIEWS]
        ld.i32  results, ocm[job + ATTEND_RESULTS]
        load_decay_table
        assert.leu depth, MAX_DEPTH, "attend: D must be at most 256"
        divide_by_n channel_groups, depth
.endm

; Steps over the queries in the array, and jumps to `more` if any are left.
.macro  next_queries more
        .sreg   elements
        mul     elements, rows, depth
        mad     views, rows, ATTEND_VIEW_BYTES, views
        mad     queries, elements, QUERY_BYTES, queries
        mad     results, elements, 4, results
        sub     count, count, rows
        br.gt   count, 0, more
.endm

; Gives each busy PE its query's view, and the others an empty one. `index`, the query's number, is
; %pe or %row. Between them the queries see the keys first_key <= j < end_key.
.macro  read_views index, busy, first_key, end_key
        .sreg   at, row_stride, column_stride
        .vreg   end, bound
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

.macro  to_fixed_result mean, format
        .sreg   excess
        sub     excess, ATTEND_MEAN_BITS, format
        sra.round mean, mean, excess
.endm

.macro  to_float_result mean, format
        .sreg   bits
        sub     bits, format, ATTEND_FP32
        cvt.f32.fx mean, mean, bits
.endm

; Calls `store convert, format, arguments...`, where `convert mean, format` puts a mean in the format.
.macro  store_results store, format, arguments...
        br.ge   format, ATTEND_FP32, floats
        {store} to_fixed_result, format, arguments...
        br      done
floats: {store} to_float_result, format, arguments...
done:
.endm
