; The layout for prefill: each PE is one query, and runs the whole algorithm by itself.
;
; A key is broadcast, and one MAC instruction scores it against every query. The block's weights
; then lie in a run in each PE's LRM, so a channel of PV is one MAC too: that run against the
; channel's 256 values. Those must be adjacent, so V is transposed in its slot when it arrives.
; No PE ever needs anything from another.
;
; Making digits of logits is all ALU work, and blending nearly all MAC work. So the two run side by
; side: one block is blended while the next gets its digits. LRM has no room for a block of logits
; and two of digits, so digits overwrite their own logits, from one end and then from the other:
;
;                           512 bytes       512 bytes       512 bytes
;       upwards             logits, then ---------------->  the digits
;                           their digits                    being blended
;       downwards           the digits      <---------------- logits, then
;                           being blended                   their digits

        .equ    LOW_END, DECAY_TABLE_END
        .equ    MIDDLE, LOW_END + 2 * BLOCK
        .equ    HIGH_END, MIDDLE + 2 * BLOCK
        .equ    MEANS, HIGH_END + 2 * BLOCK ; i32[D]
        .equ    QUERY, MEANS + 4 * MAX_DEPTH        ; i8[D] or i16[D]
        .equ    UNROLL, 4                   ; MACs in flight, which hide the broadcast's latency
        ; So many groups of UNROLL keys get their digits in the time of UNROLL channels' MACs.
        .equ    GROUPS_A_TURN, ATTEND_SCALED ? 4 : 2

        .ocm    block_energies, 4 * MAX_KEYS / BLOCK

; The macros below share these registers, which their callers declare.
;
;       logits, digits      where the block being weighed has them: i32 and i16 for each key
;       skipped, groups     its keys that some query sees: groups x UNROLL, from key `skipped` on
;       reference           the logit that its drops are taken from
;       logit_at, digit_at  the cursor: the next group to get digits, with groups_left to go
;       step                1 if the cursor goes upwards, or -1

; V[256][D] becomes V[D][256], by way of LRM, where its energy is measured too.
.macro  transpose_values
        load_value_runs logits
        .region "transpose"
        .sreg   to, from, channel_stride, one, left
        .preg   exists
        block_values to
        mov     from, logits
        mov     channel_stride, BLOCK
        mov     one, 1
        mov     left, depth
        loop    channel_groups
        cmp.lt  exists, %col, left
        sub     left, left, %n
@exists st.tile.i8 ocm[to], lrm[from], per_row, per_row, channel_stride, one
        mad     to, %n, BLOCK, to
        add     from, from, per_row
        endloop
        .free   channel_stride, one, left
        .vreg   energy
        measure_values energy, logits
        pick    from, energy, 0
        shl     to, block, 2
        st.i32  ocm[to + block_energies], from
        .endregion
.endm

; Fills the logits and block_max. Unless `masked`, every query must see every key. The ALU turns one
; score into a logit while the MAC units work on the next three.
.macro  score_keys masked, biased = 0
        .sreg   key, at, turns
        .vreg   scores[UNROLL]
        .if     masked
        .vreg   place                       ; the key's, in the query's range; unsigned
        mad     at, block, BLOCK, skipped
        sub     place, at, first
        .endif
        .if     ATTEND_SCALED
        .sreg   scale_at, key_scales[UNROLL]
        block_scales scale_at
        mad     scale_at, skipped, 4, scale_at
        .endif
        .if     biased
        .sreg   bias_at, bias_step, bias_row_step
        .vreg   biases[UNROLL]
        .preg   exists
        locate_biases bias_at, bias_step
        mad     bias_at, at, 4, bias_at     ; `at` is still the first key
        shl     bias_row_step, bias_step, %log_n
        cmp.ne  exists, span, 0
        .irp    bias, biases
        mov     bias, 0
        .endr
        .endif

  .macro start_score i
        dot.i{QUERY_BITS}.i8 scores[i], lrm[QUERY], ocm[key], depth
        .if     ATTEND_SCALED
        ld.i32  key_scales[i], ocm[scale_at + 4 * i]
        .endif
  .endm

  .macro load_bias i
@exists ld.tile.i32 biases[i], ocm[bias_at], bias_row_step, bias_step
        add     bias_at, bias_at, 4
  .endm

  ; Makes a logit of score i, and if `restart` begins the score that takes its place.
  .macro finish_score i, restart
        .vreg   logit
        .if     ATTEND_SCALED
        fxmul   logit, scores[i], key_scales[i], 31
        .else
        logit_of_score logit, scores[i], rate
        .endif
        .if     restart
        start_score i
        .endif
        .if     ATTEND_SCALED
        logit_of logit, logit, rate
        .endif
        add     key, key, depth
        .if     biased
        add_bias logit, biases[i]
        .if     restart
        load_bias i
        .endif
        .endif
        .if     masked
        .preg   seen
        cmp.ltu seen, place, span
        add     place, place, 1
        sel     logit, seen, logit, HIDDEN
        .endif
        st.i32  lrm[at + 4 * i], logit
        max     block_max, block_max, logit
  .endm

        mad     key, skipped, depth, block_keys
        mov     at, logits
        mov     block_max, NO_LOGIT
        .rept   UNROLL, i
        start_score i
        add     key, key, depth
        .if     biased
        load_bias i
        .endif
        .endr
        sub     turns, groups, 1
        loop    turns
        .if     ATTEND_SCALED
        add     scale_at, scale_at, 4 * UNROLL
        .endif
        .rept   UNROLL, i
        finish_score i, restart = 1
        .endr
        add     at, at, 4 * UNROLL
        endloop
        .rept   UNROLL, i
        finish_score i, restart = 0
        .endr
.endm

; Jumps to `label` if some query does not see all the keys that are to be scored.
.macro  branch_if_masked label
        .sreg   start, end
        .vreg   after
        .preg   masked, test
        mad     start, block, BLOCK, skipped
        mad     end, groups, UNROLL, start
        add     after, first, span
        cmp.gt  masked, first, start
        cmp.lt  test, after, end
        or      masked, masked, test
        cmp.ne  test, span, 0
        and     masked, masked, test
        br.any  masked, label
.endm

; With scales on V, digits must wait for the greatest product of a weight and a scale. This replaces
; the logits by those products, and fills block_mass and the boost.
.macro  weigh_scaled_keys
        .sreg   at, scale_at, value_scales[UNROLL]
        .vreg   weights[UNROLL], greatest
        block_scales scale_at
        mad     scale_at, skipped, 4, scale_at
        mov     greatest, 1
        mov     at, logits
        loop    groups
        .rept   UNROLL, i
        ld.i32  value_scales[i], ocm[scale_at + SCALES_BYTES + 4 * i]
        ld.i32  weights[i], lrm[at + 4 * i]
        .endr
        weigh_logits block_mass, reference, weights...
        .rept   UNROLL, i
        fold_value_scale weights[i], value_scales[i]
        .endr
        .rept   UNROLL, i
        st.i32  lrm[at + 4 * i], weights[i]
        max     greatest, greatest, weights[i]
        .endr
        add     scale_at, scale_at, 4 * UNROLL
        add     at, at, 4 * UNROLL
        endloop
        choose_boost greatest
.endm

; Finds the part of the current block that lies between the two keys.
.macro  clip_block first_key, end_key
        mad     skipped, block, -BLOCK, first_key
        mad     groups, block, -BLOCK, end_key
        max     skipped, skipped, 0
        andn    skipped, skipped, UNROLL - 1
        min     groups, groups, BLOCK
        sub     groups, groups, skipped
        add     groups, groups, UNROLL - 1
        shr     groups, groups, log2(UNROLL)
.endm

; Does all that must be done to the current block before its digits can be made.
.macro  score_block
        .region "score"
        .if     ATTEND_BIASED
        branch_if_unbiased unbiased
        score_keys masked = 1, biased = 1
        br      scored
        .endif
unbiased:
        branch_if_masked masked
        score_keys masked = 0
        br      scored
masked: score_keys masked = 1
scored: .endregion
        choose_reference reference
        mov     block_mass, 0
        .if     ATTEND_SCALED
        .region "weigh"
        weigh_scaled_keys
        .endregion
        .endif
.endm

; Puts the cursor at the end from which the digits are to be made.
.macro  start_digits type
        .alias  upwards, step
        .alias  start, groups_left
        cmp.eq  upwards, logits, digits
        sub     start, groups, 1
        sel     start, upwards, 0, start
        mad     logit_at, start, 4 * UNROLL, logits
        mad     digit_at, start, sizeof(type) * UNROLL, digits
        shl     step, upwards, 1
        sub     step, step, 1
        mov     groups_left, groups
.endm

; Makes the digits of the group at the cursor, and moves it on.
.macro  make_digits type
        .vreg   weights[UNROLL]
        .rept   UNROLL, i
        ld.i32  weights[i], lrm[logit_at + 4 * i]
        .endr
        .if     !ATTEND_SCALED
        weigh_logits block_mass, reference, weights...
        .endif
        .rept   UNROLL, i
        take_digit weights[i], type, boost
        st.{type} lrm[digit_at + sizeof(type) * i], weights[i]
        .endr
        mad     logit_at, step, 4 * UNROLL, logit_at
        mad     digit_at, step, sizeof(type) * UNROLL, digit_at
.endm

.macro  finish_digits type
        .region "weigh"
        loop    groups_left
        make_digits type
        endloop
        .endregion
.endm

; Blends `keys` values of each channel, from `channel` on, into MEANS under the digits at `under`.
; With `meanwhile`, the ALU's spare time goes into making the coarse digits at the cursor.
.macro  blend_values type, under, channel, keys, meanwhile
        .sreg   at, turns
        .vreg   sums[UNROLL]

  .macro start_sum i
        dot.{type}.i8 sums[i], lrm[under], ocm[channel], keys
        add     channel, channel, BLOCK
  .endm

  .macro take_turn
        .rept   UNROLL, i
        blend_channel sums[i], at, 4 * i
        start_sum i
        .endr
        add     at, at, 4 * UNROLL
  .endm

        .rept   UNROLL, i
        start_sum i
        .endr
        mov     at, MEANS
        shr     turns, depth, log2(UNROLL)
        sub     turns, turns, 1
        .if     meanwhile
        .sreg   shared_turns
        shr     shared_turns, groups_left, log2(GROUPS_A_TURN)
        min     shared_turns, shared_turns, turns
        sub     turns, turns, shared_turns
        mad     groups_left, shared_turns, -GROUPS_A_TURN, groups_left
        loop    shared_turns
        .rept   GROUPS_A_TURN
        make_digits i16
        .endr
        take_turn
        endloop
        .endif
        loop    turns
        take_turn
        endloop
        .rept   UNROLL, i
        blend_channel sums[i], at, 4 * i
        .endr
.endm

; Gives the operands with which `blend_values` takes the current block.
.macro  describe_values channel, keys, first_key, end_key
        .sreg   skipped
        .alias  groups, keys
        clip_block first_key, end_key
        block_values channel
        mul     keys, groups, UNROLL
        add     channel, channel, skipped
.endm

.macro  weigh_upwards
        mov     logits, LOW_END
        mov     digits, LOW_END
.endm

; Makes the next block's digits go to the other end.
.macro  change_direction
        xor     logits, logits, LOW_END ^ MIDDLE
        xor     digits, digits, LOW_END ^ HIGH_END
.endm

; Blends the current block again with its fine digits. Its logits are gone by now, so it is scored
; afresh, which in turn destroys the digits of the block after it.
.macro  blend_fine_digits faint, first_key, end_key, channel, keys
        await_keys keep_last = 1
        .region "fine blend"
        turn_to_fine_digits faint
        weigh_upwards
        .sreg   skipped, groups
        clip_block first_key, end_key
        score_block
        .sreg   logit_at, digit_at, step, groups_left
        start_digits i8
        finish_digits i8
        .free   skipped, groups, logit_at, digit_at, step, groups_left
        describe_values channel, keys, first_key, end_key
        blend_values i8, digits, channel, keys, meanwhile = 0
        .endregion
.endm

; Merges the current block, whose digits are made, and notes what would make it faint.
.macro  merge_weighed_block
        .sreg   energy
        shl     energy, block, 2
        ld.i32  energy, ocm[energy + block_energies]
        sub     block_max, reference, REFERENCE_RISE
        merge_block
        branch_if_full_rows done
        set_faint_limit energy
done:
.endm

.macro  load_queries busy
        .sreg   queries, words, stride
        locate_queries queries
        mul     stride, depth, QUERY_BYTES
        shr     words, stride, 2
        bcast.i32 lrm[QUERY], ocm[queries], words           ; for idle PEs to compute on
  @busy ld.tile.i32 lrm[QUERY], ocm[queries], words, stride
.endm

; A channel's store takes N cycles, which hide its conversion.
.macro  store_converted_means convert, bits, busy
        .sreg   to, at, row_stride, column_stride
        .vreg   mean
        locate_results to
        mov     at, MEANS
        shl     column_stride, depth, 2
        shl     row_stride, column_stride, %log_n
        loop    depth
        ld.i32  mean, lrm[at]
        {convert} mean, bits
        add     at, at, 4
  @busy st.tile.i32 ocm[to], mean, row_stride, column_stride
        add     to, to, 4
        endloop
.endm

.macro  store_means busy
        store_results store_converted_means, busy
.endm

; Attends with the next queries, at most one for each PE. The macro `load busy` puts them at QUERY,
; and `store busy` takes the results from MEANS.
.macro  many_queries load = load_queries, store = store_means
        .sreg   logits, digits
        .sreg   first_key, end_key
        .sreg   transposed                  ; blocks before this one have been
        .sreg   blended_digits, blended_channel, blended_keys
        .alias  reference, block_max        ; until the block is merged
        .preg   busy, faint
        cmp.lt  busy, %pe, count
        read_views %pe, busy, first_key, end_key
        seek_keys first_key, end_key
        mov     transposed, requested
        request_ahead keep_last = 1         ; the first keys come while the queries go to LRM
        {load}  busy
        clear_words MEANS, depth
        start_softmax
        clear_faint_limit

afresh: weigh_upwards
        mov     blended_keys, 0             ; no block is waiting to be blended
next:   await_keys keep_last = 1
        br.lt   block, transposed, score
        transpose_values
        add     transposed, block, 1
score:  .sreg   skipped, groups
        clip_block first_key, end_key
        score_block
        .sreg   logit_at, digit_at, step, groups_left
        start_digits i16
        .free   skipped, groups
        br.ne   blended_keys, 0, blend

weigh:  finish_digits i16
        merge_weighed_block
        describe_values blended_channel, blended_keys, first_key, end_key
        mov     blended_digits, digits
        change_direction
        add     block, block, 1
        br.lt   block, end_block, next
        mov     groups_left, 0

blend:  .region "blend"                     ; of the block before `block`
        blend_values i16, blended_digits, blended_channel, blended_keys, meanwhile = 1
        find_faint faint
        .endregion
        br.any  faint, refine
        br.lt   block, end_block, weigh
        br      done
        .free   logit_at, digit_at, step, groups_left

refine: sub     block, block, 1
        blend_fine_digits faint, first_key, end_key, blended_channel, blended_keys
        add     block, block, 1
        br.lt   block, end_block, afresh
        .free   logits, digits, first_key, end_key
done:   {store} busy
.endm
