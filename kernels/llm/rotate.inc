; A KV head's inputs become int8 keys and values for the cache, and int16 queries.
;
; Each row of PEs takes one key, value or query, so N are made at once. Rotation turns element i and
; its partner, half a head away, as a point in a plane. So those two are a pair of vector.inc:
; column c holds the pairs c, c + N, c + 2N and so on, and rotating needs nothing from another PE.
.once
.include "attention.inc"
.include "floats.inc"
.include "math.inc"
.include "plan.inc"

; A scale must be under 1, so a key's is divided by 2^KEY_SHIFT and a query's multiplied by as much.
; A value's shift comes from the host, which can bound it.
.equ    KEY_SHIFT, 5

; A head's constants are the values' shift, then these vectors, then a bias for each query, the key
; and the value. Each vector is a word that gives its fraction bits, and then its elements.
; model/constants.c says what the offset and the balances are for.
.equ    KEY_BALANCE, 0
.equ    QUERY_BALANCE, 1
.equ    QUERY_GAIN, 2                           ; these two only count with qk_norm
.equ    KEY_GAIN, 3
.equ    KEY_OFFSET, 4                           ; and the rest only in a biased model
.equ    FIRST_BIAS, 5

; How many transfers are newer than each of a head's inputs. The last is the start of its cache.
.equ    AFTER_CONSTANTS, 4
.equ    AFTER_KEYS, 3
.equ    AFTER_VALUES, 2
.equ    AFTER_QUERIES, 1

.ocm    new_scales, 2 * 4 * MAX_BATCH           ; the keys', then the values'

; Fills the plan's new_rows, and new_scales.
.func   make_rows
        .include "pairs.inc"
        .sreg   new_rows, value_shift

; Stores the rows at lrm[VECTOR] as int8, and their steps among the scales at ocm[scales].
.macro  store_rows first, step, scales
        .sreg   to
        .preg   leader
        cmp.eq  leader, %col, 0
        shl     to, first, 2
        and     leader, leader, busy
        add     to, to, scales
@leader st.tile.i32 ocm[to], step, 4, 0
        mad     to, first, length, new_rows
        store_pairs i8, to
.endm

.macro  make_keys first
        .vreg   place, step
        add_bias sharers
        add     place, first, %row
        norm_and_rotate place
        br.eq   biased, 0, balance
        add_vector OFFSETS, offset_bits
balance:
        multiply_vector BALANCES, balance_bits
        to_int8 step, -KEY_SHIFT
        add     place, step, 1                  ; wraps if the step has saturated
  @busy assert.gt place, 0, "a key is too large for the cache: the limit is 4,064"
        store_rows first, step, new_scales
.endm

.macro  make_values first
        .sreg   member
        .vreg   step
        add     member, sharers, 1
        add_bias member
        find_peak
        to_int8 step, value_shift
        store_rows first, step, new_scales + 4 * MAX_BATCH
.endm

        .sreg   offset_bits
        recall  new_rows
        open_pairs
        dma.wait.in AFTER_CONSTANTS
        ld.i32  value_shift, ocm[vectors]
        load_gains_and_balances KEY_GAIN, KEY_BALANCE
        br.eq   biased, 0, keys
        load_constants OFFSETS, offset_bits, KEY_OFFSET
keys:   dma.wait.in AFTER_KEYS
        each_row_of make_keys, count, 0
        dma.wait.in AFTER_VALUES
        mad     new_rows, count, length, new_rows
        each_row_of make_values, count, 1
        ret
.endfunc

; Fills the plan's queries and views. A token's queries are adjacent.
.func   make_queries
        .include "pairs.inc"
        .sreg   queries, views, total

; Stores each busy row's view, a word from each of its first columns.
.macro  store_views first, scale, end
        .sreg   to
        .vreg   word
        .preg   chosen
        cmp.eq  chosen, %col, ATTEND_VIEW_SCALE / 4
        mad     to, first, ATTEND_VIEW_BYTES, views
        sel     word, chosen, scale, 0          ; every query sees from key 0 on
        cmp.eq  chosen, %col, ATTEND_VIEW_END / 4
        sel     word, chosen, end, word
        cmp.lt  chosen, %col, ATTEND_VIEW_BYTES / 4
        and     chosen, chosen, busy
@chosen st.tile.i32 ocm[to], word, ATTEND_VIEW_BYTES
.endm

.macro  make_some_queries first
        .sreg   to
        .vreg   member, place, scale
        add     member, first, %row
        divu    place, member, sharers
        mul     scale, place, sharers
        sub     member, member, scale
        add_bias member
        norm_and_rotate place
        multiply_vector BALANCES, balance_bits
        to_int16
        sub     scale, 31 + KEY_SHIFT, fraction
  @busy assert.lt scale, 31, "a query is too large: the limit is 512 x sqrt(head size)"
        shl     scale, 1, scale
        add     place, place, 1
        store_views first, scale, place
        mul     to, first, length
        mad     to, to, 2, queries
        store_pairs i16, to
.endm

        recall  queries, views
        open_pairs
        mul     total, count, sharers
        dma.wait.in AFTER_CONSTANTS
        load_gains_and_balances QUERY_GAIN, QUERY_BALANCE
        dma.wait.in AFTER_QUERIES
        each_row_of make_some_queries, total, 2
        ret
.endfunc
