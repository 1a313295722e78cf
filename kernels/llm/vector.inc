; Arithmetic on vectors in LRM: tokens' activations, or their heads. Include it in a function.
;
; A vector has a row of PEs to itself, so that N vectors are worked on at once; or one vector has
; the whole array. Each of its PEs holds `pairs` pairs of words, with zeros where the elements run
; out. So the loops need no predicates, and a pair's two instructions hide each other's latency.
; Which element is where does not matter here.
;
; A vector's elements share one binary point, and stay within 2^30. What belongs to a vector as a
; whole is in a PE register, and the same in all its PEs.

        .equ    VECTOR, 0                       ; in LRM

        .sreg   length, pairs
        .sreg   together                        ; vectors in the array: N or 1
        .sreg   finest, epsilon                 ; the plan's, for rms_norm
        .vreg   fraction                        ; the elements' fraction bits
        .vreg   peak                            ; their greatest magnitude, where a macro says so

; Combines x over the PEs of each vector.
.macro  across operation, x
        reduce.{operation}.row x, x
        br.ne   together, 1, done
        reduce.{operation}.col x, x
done:
.endm

; Applies an instruction to both registers of a pair, in place.
.macro  both operation, xs, operands...
        .irp    x, xs
        {operation} x, x, operands...
        .endr
.endm

.macro  load_pair xs, at, base
        ld.i32  xs[0], lrm[at + base]
        ld.i32  xs[1], lrm[at + base + 4]
.endm

; Calls the macro `step xs, at, arguments...` with each pair of the vector and its offset.
.macro  sweep step, arguments...
        .sreg   at
        .vreg   xs[2]
        mov     at, 0
        loop    pairs
        load_pair xs, at, VECTOR
        {step}  xs, at, arguments...
        add     at, at, 8
        endloop
.endm

.macro  step_and_store xs, at, step, arguments...
        {step}  xs, at, arguments...
        st.i32  lrm[at + VECTOR], xs[0]
        st.i32  lrm[at + VECTOR + 4], xs[1]
.endm

; As `sweep`, and the pair that `step` leaves replaces the old one.
.macro  transform step, arguments...
        sweep   step_and_store, step, arguments...
.endm

.macro  clear_pairs base
        .sreg   at
        mov     at, base
        loop    pairs
        st.i32  lrm[at], 0
        st.i32  lrm[at + 4], 0
        add     at, at, 8
        endloop
.endm

; Raises the peak to `magnitude x, operands...` of both elements.
.macro  raise_peak xs, at, magnitude = abs, operands...
        .vreg   size
        .irp    x, xs
        {magnitude} size, x, operands...
        max     peak, peak, size
        .endr
.endm

.macro  find_peak magnitude = abs, operands...
        mov     peak, 0
        sweep   raise_peak, magnitude, operands...
        across  max, peak
.endm

; Chooses the binary point for a vector of FP32 numbers. Their magnitudes compare as integers do.
.macro  measure_floats
        find_peak and, 0x7fffffff
        fraction_for fraction, peak
.endm

.macro  fix_pair xs, at
        both    cvt.fx.f32, xs, fraction
.endm

; Turns a vector of FP32 numbers into fixed point.
.macro  fix_floats
        measure_floats
        transform fix_pair
.endm

.macro  add_pair xs, at, base, own_shift, other_shift
        .vreg   ys[2]
        load_pair ys, at, base
        both    sra.round, xs, own_shift
        both    sra.round, ys, other_shift
        add     xs[0], xs[0], ys[0]
        add     xs[1], xs[1], ys[1]
.endm

; Adds the vector at lrm[base], which has `bits` of fraction.
.macro  add_vector base, bits
        .vreg   common, own_shift, other_shift
        min     common, fraction, bits
        sub     common, common, 1               ; room for the carry
        sub     own_shift, fraction, common
        sub     other_shift, bits, common
        mov     fraction, common
        transform add_pair, base, own_shift, other_shift
.endm

.macro  multiply_pair xs, at, base, factor...
        .vreg   ys[2]
        .if     len(factor)
        both    fxmul, xs, factor[0], 16
        .endif
        load_pair ys, at, base
        fxmul   xs[0], xs[0], ys[0], 30
        fxmul   xs[1], xs[1], ys[1], 30
        raise_peak xs, at
.endm

; Multiplies by a 16.16 `factor` of at most 1, if one is given, and then element by element by the
; vector at lrm[base], which has `bits` of fraction. Finds the peak.
.macro  multiply_vector base, bits, factor...
        mov     peak, 0
        transform multiply_pair, base, factor...
        across  max, peak
        add     fraction, fraction, bits
        sub     fraction, fraction, 30
.endm

; `low` holds the lowest 32 bits of the sum of squares, and `high` all above 15 but for the carries.
.macro  add_squares xs, at, shift, high, low
        .vreg   parts[2]
        both    sra.round, xs, shift
        .rept   2, i
        mad     low, xs[i], xs[i], low
        fxmul   parts[i], xs[i], xs[i], 15
        .endr
        add     high, high, parts[0]
        add     high, high, parts[1]
.endm

; mean = the mean square of the elements, each shifted right by `shift` to 15 bits or fewer, over 4.
; The sum is exact, so it does not depend on how the elements are spread.
.macro  mean_square mean, shift
        .vreg   low, counted
        mov     mean, 0
        mov     low, 0
        sweep   add_squares, shift, mean, low
        across  add, mean
        across  add, low
        shl     counted, mean, 15
        sub     low, low, counted
        shr     low, low, 15
        add     mean, mean, low
        fxdiv   mean, mean, length, 13
.endm

; The vector = the vector / sqrt(its mean square + epsilon) * the gains at lrm[base], which have
; `bits` of fraction. Finds the peak. Epsilon is given for a vector of `finest` fraction bits. A
; fainter vector is measured as if it had only so many, or epsilon would overflow.
.macro  rms_norm base, bits
        .vreg   excess, shift, mean, inverse
        sub     excess, fraction, finest
        max     excess, excess, 0
        add     shift, excess, 15
        mean_square mean, shift

        subu.sat shift, finest, fraction
        shl     shift, shift, 1
        shr.round shift, epsilon, shift
        add     mean, mean, shift
        max     mean, mean, 1
        clz     shift, mean                     ; an even shift brings it into [1, 4)
        sub     shift, shift, 2
        and     shift, shift, ~1
        shl     mean, mean, shift
        shr     mean, mean, 12
        fx_rsqrt inverse, mean
        shr     shift, shift, 1
        sub     fraction, 30, shift
        add     fraction, fraction, excess
        multiply_vector base, bits, inverse
.endm

; room = the shift that gives the peak 31 bits. The fraction counts it as done.
.macro  claim_room room
        clz     room, peak
        sub     room, room, 1
        add     fraction, fraction, room
.endm

.macro  narrow_pair xs, at, room
        both    shl, xs, room
        both    sra.round, xs, 16
        both    sat, xs, 16
.endm

; Rounds the elements to int16, given the peak.
.macro  to_int16
        .vreg   room
        claim_room room
        transform narrow_pair, room
        sub     fraction, fraction, 16
.endm

.macro  narrow_floats xs, at
        fix_pair xs, at
        both    sra.round, xs, 15
        both    sat, xs, 16
.endm

; Rounds a vector of FP32 numbers to int16.
.macro  floats_to_int16
        measure_floats
        transform narrow_floats
        sub     fraction, fraction, 15
.endm

.macro  scale_pair xs, at, room, inverse
        both    shl, xs, room
        both    fxmul, xs, inverse, 17
        both    sra.round, xs, 22
.endm

; Rounds the elements to int8, given the peak, which becomes 127. step = what 1 is then worth, times
; 2^power, as fx31. It saturates.
.macro  to_int8 step, power
        .vreg   room, inverse, up, down
        claim_room room
        shl     peak, peak, room
        shr     peak, peak, 16
        add     peak, peak, 1
        divu    inverse, 127 << 23, peak
        mul     step, peak, (1 << 22) / 127
        sub     down, fraction, power
        sub     up, 25, down
        neg     down, up
        max     up, up, 0
        max     down, down, 0
        shl.sat step, step, up
        sra     step, step, down
        transform scale_pair, room, inverse
.endm
