; What the functions of rotate.inc share: moving heads between OCM and LRM, and rotating them.

        .include "vector.inc"

        .equ    TURNS, 256                      ; in LRM, each in a bank of its own
        .equ    GAINS, 512
        .equ    BALANCES, 768
        .equ    BIASES, 1024
        .equ    OFFSETS, 1280

        .sreg   sharers, qk_norm, biased, vectors, head_inputs
        .sreg   half                            ; pairs in a head
        .sreg   gain_bits, balance_bits
        .preg   busy                            ; the rows that have a head

; Calls `step live, at, arguments...` for each pair from lrm[base] on. In the `live` PEs, which are
; among the `chosen`, that pair exists.
.macro  each_pair step, chosen, base, arguments...
        .sreg   at, left
        .preg   live
        mov     at, base
        mov     left, half
        loop    pairs
        cmp.lt  live, %col, left
        sub     left, left, %n
        and     live, live, chosen
        {step}  live, at, arguments...
        add     at, at, 8
        endloop
.endm

.macro  ld_pair live, at, type, address, shape
  @live ld.tile.{type} lrm[at], ocm[address], shape...
        mad     address, %n, sizeof(type), address
.endm

.macro  st_pair live, at, type, address, shape
  @live st.tile.{type} ocm[address], lrm[at], shape...
        mad     address, %n, sizeof(type), address
.endm

; Loads (ld) or stores (st) the `chosen` rows' heads at lrm[base]. In OCM they are dense arrays of
; `type`, `apart` elements from each other. `address` is destroyed.
.macro  move_pairs direction, type, chosen, base, address, apart
        .sreg   shape[5]
        mov     shape[0], 2
        mul     shape[1], apart, sizeof(type)
        mul     shape[3], half, sizeof(type)
        mov     shape[2], sizeof(type)
        mov     shape[4], 4
        each_pair {direction}_pair, chosen, base, type, address, shape
.endm

.macro  store_pairs type, to
        move_pairs st, type, busy, VECTOR, to, length
.endm

; Gives every row the words at `from`, which is destroyed.
.macro  load_for_all base, from
        .preg   all
        mov     all, 1
        clear_pairs base
        move_pairs ld, i32, all, base, from, %zero
.endm

.macro  open_pairs
        .sreg   from
        ld.i32  length, ocm[the_plan + plan.head_size]
        recall  sharers, qk_norm, biased, vectors, head_inputs, finest, epsilon
        mov     together, %n
        shr     half, length, 1
        sub     pairs, half, 1
        shr     pairs, pairs, %log_n
        add     pairs, pairs, 1
        mov     from, frequencies
        load_for_all TURNS, from
        clear_pairs VECTOR
.endm

; address = that of the head's constant vector `index`.
.macro  locate_constants address, index
        mad     address, index, length, index
        mad     address, address, 4, vectors
        add     address, address, 4
.endm

; Loads the constant vector `index` into lrm[base], and its fraction bits into `bits`.
.macro  load_constants base, bits, index
        .sreg   from
        mov     from, index
        locate_constants from, from
        ld.i32  bits, ocm[from]
        add     from, from, 4
        load_for_all base, from
.endm

.macro  load_gains_and_balances gain, balance
        br.eq   qk_norm, 0, plain
        load_constants GAINS, gain_bits, gain
plain:  load_constants BALANCES, balance_bits, balance
.endm

.macro  gather_pair live, at, address, half_bytes
  @live gather.i32 lrm[at], ocm[address]
  @live gather.i32 lrm[at + 4], ocm[address + half_bytes]
        mad     address, %n, 4, address
.endm

; If the model has biases, adds that of each row's `member` of the KV head.
.macro  add_bias member
        .sreg   half_bytes
        .vreg   address, bits
        br.eq   biased, 0, done
        clear_pairs BIASES
        add     address, member, FIRST_BIAS
        locate_constants address, address
        gather.i32 bits, ocm[address]
        mad     address, %col, 4, address
        shl     half_bytes, half, 2
        add     address, address, 4
        each_pair gather_pair, busy, BIASES, address, half_bytes
        add_vector BIASES, bits
done:
.endm

; Angles are in 2^-32 turns, so whole turns fall off the product.
.macro  rotate_pair xs, at, place
        .vreg   angle, sine, cosine, crossed[2]
        ld.i32  angle, lrm[at + TURNS + 4]
        mul     angle, angle, place
        fx_cos_turns cosine, angle
        fx_sin_turns sine, angle
        fxmul   crossed[0], xs[1], sine, 17
        fxmul   crossed[1], xs[0], sine, 17
        both    fxmul, xs, cosine, 17
        sub     xs[0], xs[0], crossed[0]
        add     xs[1], xs[1], crossed[1]
.endm

; Normalises the heads if the model does, and rotates them. `place` comes as each one's token in the
; launch, and becomes its position.
.macro  norm_and_rotate place
        br.eq   qk_norm, 0, plain
        rms_norm GAINS, gain_bits
plain:  add     place, place, position
        transform rotate_pair, place
        sub     fraction, fraction, 1
.endm

; Takes `total` heads from the inputs, after `skipped` for each token. It puts N at a time in fixed
; point, and calls `step first` with the number of the first.
.macro  each_row_of step, total, skipped
        .sreg   first
        mov     first, 0
again:  .scope
        .sreg   left, from
        sub     left, total, first
        cmp.lt  busy, %row, left
        mad     from, count, skipped, first
        mul     from, from, length
        mad     from, from, 4, head_inputs
        move_pairs ld, i32, busy, VECTOR, from, length
        .endscope
        fix_floats
        {step}  first
        add     first, first, %n
        br.lt   first, total, again
.endm
