; The greatest words of an OCM array. PE p owns elements p, p + %pes and so on, and keeps the best
; of them and its index. Among equal values the lowest index is the best.
.include "tiles.inc"

.equ    NONE, 0xffffffff                        ; the index in a PE that has no element

.macro  scan_tiles tiles, live, best, where, from, first
        .vreg   values[tiles]
        .preg   better
        .if     tiles == 1
        mov     values[0], 0x80000000           ; only a single tile can be ragged
        .endif
        load_tiles values, live, 32, from
        .irp    value, values
        cmp.gt  better, value, best
        max     best, best, value
@better add     where, %pe, first
        add     first, first, %pes
        .endr
.endm

; Finds each PE's best among `count` words. Moves `from` on.
.macro  scan best, where, from, count
        .sreg   first
        .preg   owns
        cmp.lt  owns, %pe, count
        mov     best, 0x80000000
        mov     first, 0
        sel     where, owns, %pe, NONE
        each_tile scan_tiles, count, BATCH, best, where, from, first
.endm

; The best of all PEs, in scalars.
.macro  winner value, index, best, where
        .vreg   candidate
        .preg   equal
        array_reduce max, value, best
        cmp.eq  equal, best, value
        sel     candidate, equal, where, NONE
        array_reduce minu, index, candidate
.endm

; sa0 = the index of the first greatest of the sa1 words at sa0, or -1 if there are none.
.weak   epu_argmax
.func   epu_argmax
        .vreg   best, where
        scan    best, where, sa0, sa1
        winner  sa1, sa0, best, where
        ret
.endfunc

; Looks at tiles of one PE's elements, which lie %pes apart, for those ranked below the last taken.
.macro  rescan_tiles tiles, live, best, where, at, indices, last_value, last_index
        .sreg   row_stride, column_stride, step
        .vreg   values[tiles]
        .preg   open, better
        shl     column_stride, %pes, 2
        shl     row_stride, column_stride, %log_n
        shl     step, %pes, %log_pes
        .irp    value, values
        mov     value, 0
  @live ld.tile.i32 value, ocm[at], row_stride, column_stride
        mad     at, step, 4, at
        .endr
        .irp    value, values
        cmp.gt  better, indices, last_index
        cmp.lt  open, value, last_value
@better cmp.le  open, value, last_value
        cmp.eq  better, where, NONE
        and     open, open, live
@!better cmp.gt better, value, best
        and     better, better, open
@better mov     best, value
@better mov     where, indices
        add     indices, indices, step
        .endr
.endm

; Gives the PE that owned the winner its next best. All PEs search its elements together.
.macro  replace_winner best, where, from, count, value, index
        .sreg   owner, owned, at
        .vreg   next, next_where, indices
        sub     owner, %pes, 1
        add     owned, count, owner
        and     owner, owner, index
        sub     owned, owned, owner
        shr     owned, owned, %log_pes
        mad     at, owner, 4, from
        mad     indices, %pe, %pes, owner
        mov     next, 0x80000000
        mov     next_where, NONE
        each_tile rescan_tiles, owned, BATCH, next, next_where, at, indices, value, index
        .preg   owns
        cmp.eq  owns, %pe, owner
        winner  value, index, next, next_where
  @owns mov     best, value
  @owns mov     where, index
.endm

; Writes the sa4 greatest of the sa3 words at sa2 to sa0, greatest first, and their indices to sa1.
; sa0 = how many that is, which is less if there are too few.
.weak   epu_top_k
.func   epu_top_k
        .alias  values, sa0
        .alias  indices, sa1
        .alias  from, sa2
        .alias  count, sa3
        .alias  wanted, sa4
        .sreg   at, value, index
        .vreg   best, where
        mov     at, from
        scan    best, where, at, count
        min     wanted, wanted, count
        max     wanted, wanted, 0
        mov     at, 0
        br.eq   wanted, 0, done
        shl     sa5, wanted, 2
again:  winner  value, index, best, where
        st.i32  ocm[values + at], value
        st.i32  ocm[indices + at], index
        add     at, at, 4
        br.eq   at, sa5, done
        replace_winner best, where, from, count, value, index
        br      again
done:   mov     sa0, wanted
        ret
.endfunc
