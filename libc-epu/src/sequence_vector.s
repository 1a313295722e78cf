; The sums of one row with a block of columns of weights, as those arrive from DDR.
; <epu/sequence/vector.h> gives the job.
;
; A group has a column for each row of PEs, and each PE takes a slice of the depth. So a few columns
; load as fast as many, and little is left to do when the last have come. If N equal slices leave
; something, each PE also takes one of the last N weights, and 0 for the row's if a slice has that.
.include "record.inc"

.macro  load_group to
        sub     pending, pending, 1
        dma.wait.in pending
        cmp.lt  live, %row, columns
  @live ld.tile.u8 lrm[to], ocm[weights], slice, depth, slice, one
        add     at, weights, tail
        add     place, to, slice
  @live ld.tile.u8 lrm[place], ocm[at], extra, depth, one, one
        mad     weights, depth, %n, weights
        sub     columns, columns, %n
.endm

; The PEs of column g keep the sums of group g.
.macro  add_up_group from, TYPES
        cmp.lt  live, %row, unsummed
        cmp.eq  is_own, %col, group
        add     group, group, 1
        sub     unsummed, unsummed, %n
  @live dot.{TYPES} part, lrm[row_place], lrm[from], length
        reduce.add.row part, part
@is_own mov     sum, part
.endm

.macro  vector_sums name, TYPE, TYPES
.global name
.func   name
        .compiled
        .sreg   row, depth, weights, columns, pending, sums
        .sreg   slice, tail, extra, length, row_place, first, second
        .sreg   at, place, size, bytes, one, group, count, unsummed
        .vreg   part, sum
        .preg   live, is_own, has_extra
        load_words sa0, row, depth, weights, columns, pending, sums
        shr     slice, depth, %log_n
        shl     at, slice, %log_n
        sub     extra, depth, at
        sub     tail, depth, %n
        sub     at, at, tail
        cmp.ge  has_extra, %col, at
        min     extra, extra, 1
        add     length, slice, extra
        add     row_place, s55, 255
        andn    row_place, row_place, 255
        add     size, length, 255
        andn    size, size, 255
        mad     first, size, sizeof(TYPE), row_place
        add     second, first, size
        add     size, second, size
        assert.le size, %lrm_size, "a linear layer was compiled for more PEs or more LRM"
        mov     size, sizeof(TYPE)
        mul     bytes, slice, size
        mad     at, tail, size, row
        mov     part, 0
@has_extra ld.tile.{TYPE} part, ocm[at], 0, sizeof(TYPE)
        add     place, row_place, bytes
        br.eq   extra, 0, even
        st.{TYPE} lrm[place], part
even:   ld.tile.{TYPE} lrm[row_place], ocm[row], slice, %zero, bytes, size
        mov     one, 1
        mov     group, 0
        mov     sum, 0
        mov     count, columns
        mov     unsummed, columns
        load_group first
again:  br.le   columns, 0, last
        load_group second
        add_up_group first, TYPES
        mov     size, first
        mov     first, second
        mov     second, size
        br      again
last:   add_up_group first, TYPES
        mad     part, %col, %n, %row
        cmp.lt  live, part, count
        shl     bytes, 4, %log_n
  @live st.tile.i32 ocm[sums], sum, 4, bytes
        ret
.endfunc
.endm

        vector_sums epu_vector_sums_16, i16, "i16.i8"
        vector_sums epu_vector_sums_8, i8, "i8.i8"
