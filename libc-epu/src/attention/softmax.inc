; The online softmax, as both layouts use it. Each PE register below belongs to one query.
;
; Real models have a "sink": one key that scores far above a long tail, which together still
; matters. Rounded against the running maximum, every weight of that tail would be 0. Three things
; keep it.
;
; 1. Weights are measured against the maximum of their own block, so only the sink's block is
;    coarse. The MAC units get 15 bits of each, and the block's sums are exact: 256 x 2^15 x 128 is
;    2^30. How much the block counts, exp(b - m'), is applied afterwards as a mantissa and a shift.
; 2. What is carried from block to block is the mean of the values, not their sum. A mean stays
;    within int8 however many keys there are, so it can have 22 fraction bits.
; 3. A weight has 8 more bits, its fine digit, that normally goes unused. But if a few keys hold a
;    block's weight and their values are far smaller than the rest, as a sink's can be, the rounding
;    of the rest is a large part of the sums. Such a faint block is blended again, with fine digits.
;
; Blocks start at multiples of 256 and their sums are exact, so results have the same bits however
; the keys are spread over PEs. kernels/attention/model.c is the same arithmetic in C.

        .equ    WEIGHT_BITS, 23             ; fraction bits of a weight
        .equ    FINE_BITS, 8
        .equ    COARSE_BITS, WEIGHT_BITS - FINE_BITS
        .equ    DENOMINATOR_BITS, 16        ; it reaches S, at most 2^15
        .equ    MEAN_BITS, ATTEND_MEAN_BITS
        .equ    REFERENCE_RISE, (30 - WEIGHT_BITS) * STEPS  ; see choose_reference

        .vreg   maximum, denominator        ; m and d
        .vreg   block_max, block_mass       ; b, and the sum of the block's weights
        .vreg   keep, gain, gain_shift      ; mean = mean * keep + (sum * gain >> gain_shift)
        .vreg   strength, faint_limit       ; how large the block's sums are, and should be
        .if     ATTEND_SCALED
        .vreg   boost                       ; the shift that fills the weights' bits again
        .else
        .equ    boost, 0
        .endif

.macro  start_softmax
        mov     maximum, NO_LOGIT
        mov     denominator, 0
.endm

; Turns block_max, the greatest logit, into b, and gives the logit to take drops from. b is one step
; higher, so that a weight is less than 1 and its coarse digit fits int16. The reference is higher
; again by 7 halvings, which takes `decay` from 30 fraction bits to a weight's 23 for free.
.macro  choose_reference reference
        add     block_max, block_max, 1
        add     reference, block_max, REFERENCE_RISE
.endm

; Replaces logits by their weights, and adds those to `mass`.
.macro  weigh_logits mass, reference, logits...
        .irp    x, logits
        sub     x, reference, x
        .endr
        decay   logits...
        .irp    x, logits
        add     mass, mass, x
        .endr
.endm

; With a scale on each row of V, the scale joins the weight, now with 30 fraction bits...
.macro  fold_value_scale weight, value_scale
        fxmul   weight, weight, value_scale, WEIGHT_BITS + 1
.endm

; ...and the block's greatest product sets the boost, with room left for rounding up.
.macro  choose_boost greatest
        shr     boost, greatest, 9
        add     boost, boost, greatest
        clz     boost, boost
        sub     boost, boost, 2
.endm

; Replaces a weight by its coarse digit (type i16) or by the signed rest, its fine digit (i8).
.macro  take_digit weight, type, boost_by
        .if     ATTEND_SCALED
        shl     weight, weight, boost_by
        shr     weight, weight, 30 - WEIGHT_BITS
        .endif
        .if     sizeof(type) == 2
        shr.round weight, weight, FINE_BITS
        .else
        ext     weight, weight, 0, FINE_BITS
        .endif
.endm

; The online step: takes the block into m and d, and works out how to blend it into the mean.
; A block that the query cannot see has no mass, and changes nothing.
.macro  merge_block
        .vreg   carried, mantissa, halvings, added
        mov     carried, maximum
        max     maximum, maximum, block_max
        sub     carried, maximum, carried
        decay   carried
        fxmul   carried, denominator, carried, 30           ; d exp(m - m')

        sub     mantissa, maximum, block_max
        split_decay mantissa, halvings, mantissa            ; exp(b - m')
        add     added, halvings, 30 + WEIGHT_BITS - DENOMINATOR_BITS
        fxmul   added, block_mass, mantissa, added
        add     denominator, carried, added

        fxdiv   keep, carried, denominator, 30
        fxdiv   gain, mantissa, denominator, DENOMINATOR_BITS
        add     gain_shift, halvings, 30 + COARSE_BITS - MEAN_BITS
        .if     ATTEND_SCALED
        add     gain_shift, gain_shift, boost
        .endif
.endm

; Blends one channel's sum of digit x value into its mean, which is at lrm[base + offset]. With
; `measure` it also adds the sum to the strength.
.macro  blend_channel sum, base, offset, measure = 1
        .vreg   mean, part, size
        ld.i32  mean, lrm[base + offset]
        fxmul   mean, mean, keep, 30
        fxmul   part, sum, gain, gain_shift
        .if     measure
        add_strength size, sum
        .endif
        add     mean, mean, part
        st.i32  lrm[base + offset], mean
.endm

; Adds one channel's sum to the strength. `size` is a spare register, or the sum's own.
.macro  add_strength size, sum
        sra     size, sum, 8
        abs     size, size
        add     strength, strength, size
.endm

; Let the squares of a block's values add up to `energy`. Rounding 256 digits by 1/2 each
; moves the sums by an RMS of at most 8 sqrt(energy / D). Sums whose magnitudes average 32 times
; that turn by at most 1/32, which is a cosine of 0.9995. With strength = the sum of |sum| / 256,
;
;       faint  =  strength^2 < energy * D           both sides are kept divided by 256
;
; A query that sees only part of the block assumes the greatest energy, so that a hidden key has no
; effect at all on its result. The block is number `block`.
.macro  set_faint_limit energy
        .sreg   block_start
        .vreg   assumed, after
        .preg   from_start, to_end
        shl     block_start, block, BLOCK_BITS
        cmp.le  from_start, first, block_start
        add     after, first, span
        sub     after, after, block_start
        cmp.ge  to_end, after, BLOCK
        mul     assumed, depth, BLOCK * 128 * 128
        and     to_end, to_end, from_start
        sel     assumed, to_end, energy, assumed
        fxmul   faint_limit, assumed, depth, 8
        .free   from_start, to_end
        .preg   sees, exists
        cmp.ne  sees, block_mass, 0         ; no block is faint for a query that cannot see it
        cmp.ne  exists, span, 0
        mov     strength, 0
        and     sees, sees, exists
        sel     faint_limit, sees, faint_limit, 0
.endm

; Until the limit is set, no block is faint.
.macro  clear_faint_limit
        mov     faint_limit, 0
        mov     strength, 0
.endm

.macro  branch_if_full_rows label
        .sreg   full
        and     full, options, ATTEND_FULL_ROWS
        br.ne   full, 0, label
.endm

; Sets `faint` for the queries that need the block's fine digits. Destroys the strength.
.macro  find_faint faint
        minu    strength, strength, 1 << 19 ; enough for any limit, and its square fits
        fxmul   strength, strength, strength, 8
        cmp.lt  faint, strength, faint_limit
.endm

; Sets up the blend of the fine digits, which leaves the queries that are not `faint` as they are.
.macro  turn_to_fine_digits faint
        mov     keep, ONE
        sel     gain, faint, gain, 0
        add     gain_shift, gain_shift, FINE_BITS
.endm

; Clears `words` words of LRM.
.macro  clear_words start, words
        .sreg   at
        mov     at, start
        loop    words
        st.i32  lrm[at], 0
        add     at, at, 4
        endloop
.endm
