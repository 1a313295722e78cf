; The layout for decode. A few queries cannot fill the array, so the keys are spread over it and the
; queries are broadcast. A block is loaded into LRM once, and serves up to N queries.
;
; Row r of the array takes the r-th N-th of the block. With N = 8 that is 32 keys, in four rounds:
;
;                   column 0         column 1         ...   column 7
;       K           keys 0, 8...     keys 1, 9...           keys 7, 15...     whole keys
;       V           channels 0, 8... channels 1, 9...       channels 7, 15... of all 32 keys
;
; So a PE scores its own keys, but needs the weights of its whole row to sum its channels. They go
; round the row from neighbour to neighbour. The rows' sums are then added down the columns.
;
; Row g also looks after query g, as rows.inc describes.

        .equ    VALUE_RUNS, ROWS_END        ; i8[channel_groups][per_row]
        .equ    OWN_KEYS, VALUE_RUNS + 1024 ; i8[rounds][D]
        .equ    OWN_LOGITS, OWN_KEYS + 1024 ; i32[rows][rounds]; the weights replace them
        .equ    OWN_SCALES, OWN_LOGITS + 256        ; i32[rounds][2]: the key's and the value's
        .equ    ROW_DIGITS, OWN_SCALES + 256        ; i16[per_row]
        .equ    MOST_PER_ROW, 64

; These step through the queries. `home` is the query's row, and `lead` that row's first PE.
.macro  first_query home, lead
        mov     lead, 0
        cmp.eq  home, %row, 0
.endm

.macro  next_query home, lead
        .sreg   row
        add     lead, lead, %n
        shr     row, lead, %log_n
        cmp.eq  home, %row, row
.endm

; Combines `values` down the columns into the query's own row of `kept`. Reducing `kept` along the
; rows then finishes the job for all the queries at once.
.macro  send_home operation, kept, values, home
        reduce.{operation}.col values, values
  @home mov     kept, values
.endm

.macro  load_own_keys rounds
        .sreg   from, to, words, row_stride, word, left
        .preg   holds
        mov     from, block_keys
        mov     to, OWN_KEYS
        shr     words, depth, 2
        mul     row_stride, per_row, depth
        mov     word, 4
        mov     left, per_row
        loop    rounds
        cmp.lt  holds, %col, left
        sub     left, left, %n
 @holds ld.tile.i32 lrm[to], ocm[from], words, row_stride, depth, word
        mad     from, %n, depth, from
        add     to, to, depth
        endloop
.endm

.macro  load_own_scales rounds
        .sreg   key_scales, value_scales, to, last
        .vreg   place, offset
        block_scales key_scales
        add     value_scales, key_scales, SCALES_BYTES
        mov     to, OWN_SCALES
        mov     place, %col
        sub     last, per_row, 1
        loop    rounds
        min     offset, place, last         ; a PE with no key takes any scale
        mad     offset, %row, per_row, offset
        add     place, place, %n
        shl     offset, offset, 2
        gather.i32 lrm[to], ocm[offset + key_scales]
        gather.i32 lrm[to + 4], ocm[offset + value_scales]
        add     to, to, 8
        endloop
.endm

.macro  start_block rounds
        assert.leu channel_groups, %pes, "attend: an array of 4 x 4 takes few queries only if D is at most 64"
        await_keys
        divide_by_n rounds, per_row
        load_own_keys rounds
        .if     ATTEND_SCALED
        load_own_scales rounds
        .endif
.endm

; Fills OWN_LOGITS and block_max.
.macro  score_own_keys queries, rounds
        .sreg   lead, query, at, key, its_rate, its_first, its_span
        .vreg   row_start, column, place, score, logit, greatest
        .preg   home, holds, seen
        .region "score"
        mul     row_start, %row, per_row
        mov     query, queries
        mad     row_start, block, BLOCK, row_start
        mov     at, OWN_LOGITS
        mov     block_max, NO_LOGIT
        first_query home, lead
        loop    rows
        pick    its_rate, rate, lead
        pick    its_first, first, lead
        pick    its_span, span, lead
        mov     key, OWN_KEYS
        mov     column, %col
        mov     greatest, NO_LOGIT
        .if     ATTEND_SCALED
        .sreg   scale_at
        .vreg   key_scale
        mov     scale_at, OWN_SCALES
        .endif
        loop    rounds
        cmp.lt  holds, column, per_row
        add     place, row_start, column
 @holds dot.i8.i{QUERY_BITS} score, lrm[key], ocm[query], depth
        .if     ATTEND_SCALED
        ld.i32  key_scale, lrm[scale_at]
        add     scale_at, scale_at, 8
        .endif
        sub     place, place, its_first
        cmp.ltu seen, place, its_span
        add     key, key, depth
        add     column, column, %n
        and     seen, seen, holds
 @!holds mov    score, 0
        .if     ATTEND_SCALED
        fxmul   score, score, key_scale, 31
        .endif
        logit_of_score logit, score, its_rate
        add     at, at, 4
        sel     logit, seen, logit, HIDDEN
        st.i32  lrm[at - 4], logit
        max     greatest, greatest, logit
        endloop
        send_home max, block_max, greatest, home
        mad     query, depth, QUERY_BYTES, query
        next_query home, lead
        endloop
        reduce.max.row block_max, block_max
        .endregion
.endm

; Replaces the logits by weights, and fills block_mass.
.macro  weigh_own_keys rounds
        .sreg   lead, at, its_reference
        .vreg   reference, weight, mass
        .preg   home
        .region "weigh"
        .if     ATTEND_SCALED
        .sreg   scale_at
        .vreg   value_scale, greatest, block_greatest
        mov     block_greatest, 1
        .endif
        choose_reference reference
        mov     block_mass, 0
        mov     at, OWN_LOGITS
        first_query home, lead
        loop    rows
        pick    its_reference, reference, lead
        mov     mass, 0
        .if     ATTEND_SCALED
        mov     scale_at, OWN_SCALES
        mov     greatest, 1
        .endif
        loop    rounds
        ld.i32  weight, lrm[at]
        weigh_logits mass, its_reference, weight
        .if     ATTEND_SCALED
        ld.i32  value_scale, lrm[scale_at + 4]
        fold_value_scale weight, value_scale
        add     scale_at, scale_at, 8
        max     greatest, greatest, weight
        .endif
        st.i32  lrm[at], weight
        add     at, at, 4
        endloop
        send_home add, block_mass, mass, home
        .if     ATTEND_SCALED
        send_home max, block_greatest, greatest, home
        .endif
        next_query home, lead
        endloop
        reduce.add.row block_mass, block_mass
        .if     ATTEND_SCALED
        reduce.max.row block_greatest, block_greatest
        choose_boost block_greatest
        .endif
        .endregion
.endm

; Gives every PE the digits of its whole row, in ROW_DIGITS, from the weights at lrm[at] on.
; A digit travels with its place in the row, so it is filed correctly wherever it arrives.
.macro  share_digits type, at, rounds, its_boost
        .vreg   column, packets[2], place
        .sreg   pairs
        mov     column, %col
        shr     pairs, %n, 1
        loop    rounds
        ld.i32  packets[0], lrm[at]
        take_digit packets[0], type, its_boost
        pack16  packets[0], packets[0], column
        loop    pairs
        .rept   2, i
        wrap.east packets[1 - i], packets[i]
        shr     place, packets[i], 16
        st.table.{type} lrm[ROW_DIGITS], place, MOST_PER_ROW, packets[i]
        .endr
        endloop
        add     column, column, %n
        add     at, at, 4
        endloop
.endm

; Fills ROW_SUMS in the query's row. Each MAC runs while the sum before it goes down the columns.
; The last group of channels goes first, because only it can have PEs without a channel.
.macro  sum_values type, run_bytes, home
        .sreg   group, run, at
        .vreg   partial, sum
        .preg   exists
        sub     group, channel_groups, 1
        last_value_run run, exists, run_bytes
        add     run, run, VALUE_RUNS
        shl     at, group, 2
        mov     partial, 0
@exists dot.i8.{type} partial, lrm[run], lrm[ROW_DIGITS], run_bytes
        loop    group
        reduce.add.col sum, partial
        sub     run, run, run_bytes
        dot.i8.{type} partial, lrm[run], lrm[ROW_DIGITS], run_bytes
        sub     at, at, 4
  @home st.i32  lrm[at + ROW_SUMS + 4], sum
        endloop
        reduce.add.col sum, partial
  @home st.i32  lrm[ROW_SUMS], sum
.endm

; Fills ROW_SUMS for every query, under the weights' coarse or fine digits.
.macro  sum_rows type, run_bytes, rounds
        .sreg   lead, at, its_boost
        .preg   home
        mov     at, OWN_LOGITS
        first_query home, lead
        loop    rows
        .if     ATTEND_SCALED
        pick    its_boost, boost, lead
        .endif
        share_digits type, at, rounds, its_boost
        sum_values type, run_bytes, home
        next_query home, lead
        endloop
.endm

; Takes a weighed block into the queries' running means.
.macro  blend_block busy, run_bytes, rounds
        .preg   faint
        .region "blend"
        merge_block
        sum_rows i16, run_bytes, rounds
        find_faint_rows faint
        blend_row_sums
        .endregion
        br.none faint, done
        .region "fine blend"
        turn_to_fine_digits faint
        sum_rows i8, run_bytes, rounds
        blend_row_sums
        .endregion
done:
.endm

; Sets the faint limit, without measuring the values if they are known to be full.
.macro  limit_faintness
        .vreg   energy
        branch_if_full_rows done
        measure_values energy, VALUE_RUNS
        set_faint_limit energy
done:
.endm

; Scores and weighs each block from `block` to `end_block`, and then calls the macro
;
;       take busy, run_bytes, rounds
;
; with that block's per_row and rounds; by then `block` has moved on to the next. Loads hide behind
; arithmetic: V's behind the scoring, and the next K's behind `take`.
.macro  visit_blocks take, busy
        .sreg   rounds                      ; keys in a PE, at most
        .sreg   taken_run_bytes, taken_rounds, queries
        locate_queries queries
        clear_faint_limit
        start_block rounds
next:   load_value_runs VALUE_RUNS
        score_own_keys queries, rounds
        weigh_own_keys rounds
        limit_faintness
        mov     taken_run_bytes, per_row
        mov     taken_rounds, rounds
        add     block, block, 1
        br.ge   block, end_block, last
        start_block rounds
last:   {take}  busy, taken_run_bytes, taken_rounds
        br.lt   block, end_block, next
        empty_ring                          ; the other layout expects V to be transposed
.endm

; Attends with `rows` queries, at most one for each row of PEs.
.macro  few_queries
        .preg   busy
        cmp.lt  busy, %row, rows
        empty_ring                          ; the other layout leaves V transposed
        .scope
        .sreg   first_key, end_key
        read_views %row, busy, first_key, end_key
        seek_keys first_key, end_key
        .endscope
        start_rows
        visit_blocks blend_block, busy
        store_row_means busy
.endm
