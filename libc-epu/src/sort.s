; Sorts words in OCM, in place, with a bitonic network whose comparators all point upwards, so that
; places past the end can be taken to hold the greatest value.
;
; Merging blocks of 2^k compares places whose indices differ in bit k - 1, then k - 2 and so on; the
; first of those steps mirrors the upper half. A pass does several steps at once: each PE gathers the
; elements that differ only in a window of adjacent bits, orders them in registers and scatters them.

; Puts the lesser of elements i and j in i. `values` is empty, or goes with the keys and breaks ties.
.macro  order keys, values, i, j
        .vreg   kept
        .if     len(values) == 0
        min     kept, keys[i], keys[j]
        max     keys[j], keys[i], keys[j]
        mov     keys[i], kept
        .else
        .preg   tie, swap
        cmp.eq  tie, keys[i], keys[j]
        cmp.gt  swap, keys[i], keys[j]
        min     kept, keys[i], keys[j]
   @tie cmp.gt  swap, values[i], values[j]
        max     keys[j], keys[i], keys[j]
        mov     keys[i], kept
        sel     kept, swap, values[j], values[i]
  @swap mov     values[j], values[i]
        mov     values[i], kept
        .endif
.endm

; Orders each element with the one whose number differs in the bits of `mask`.
.macro  order_all keys, values, mask
        .rept   len(keys), i
        .if     i < (i ^ mask)
        order   keys, values, i, i ^ mask
        .endif
        .endr
.endm

; The steps of a merge for the lowest `bits` bits of the window.
.macro  finish_merge keys, values, bits
        .rept   bits, i
        order_all keys, values, 1 << (bits - 1 - i)
        .endr
.endm

; Gathers or scatters a PE's elements, which lie `stride` bytes apart in each half.
.macro  move_elements inwards, keys, values, arrays, halves, stride, bytes
        .vreg   at
        .preg   live
        .rept   len(keys), i
        mad     at, stride, i, halves[2 * i / len(keys)]
        cmp.ltu live, at, bytes
        .rept   len(arrays), which
        .alias  element, [keys, values][which * len(keys) + i]
        .if     inwards
        mov     element, 0x7fffffff
  @live gather.i32 element, ocm[at + arrays[which]]
        .else
  @live scatter.i32 ocm[at + arrays[which]], element
        .endif
        .endr
        .endr
.endm

.macro  sort_network keys, values, arrays, count
        .equ    WINDOW, log2(len(keys))
        .sreg   bytes, widest, stride, below, mirror, first, reach
        .vreg   halves[2]
        br.le   count, 1, done
        shl     bytes, count, 2
        mov     widest, 4                       ; the stride of a merge's first pass
merge:  mov     stride, widest
        sub     mirror, stride, 4
pass:   sub     below, stride, 1
        mov     first, 0
tile:   mad     halves[0], %pe, 4, first        ; the window's bits are put into this number
        andn    halves[1], halves[0], below
        mad     halves[0], halves[1], len(keys) - 1, halves[0]
        xor     halves[1], halves[0], mirror
        move_elements 1, keys, values, arrays, halves, stride, bytes
        br.eq   stride, widest, mirrored
        order_all keys, values, len(keys) / 2
        br      rest
mirrored:
        br.ne   widest, 4, halved
        .rept   WINDOW - 1, i                   ; the very first pass sorts each half
        order_all keys, values, (2 << i) - 1
        finish_merge keys, values, i
        .endr
halved: order_all keys, values, len(keys) - 1
rest:   finish_merge keys, values, WINDOW - 1
        move_elements 0, keys, values, arrays, halves, stride, bytes
        mad     first, %pes, 4, first
        andn    reach, first, below
        mad     reach, reach, len(keys) - 1, first
        br.ltu  reach, bytes, tile
        mov     mirror, 0
        shr     stride, stride, WINDOW          ; windows may overlap: a step done twice is harmless
        max     stride, stride, 4
        br.ne   below, 3, pass
        shl     reach, widest, WINDOW
        shl     widest, widest, 1
        br.ltu  reach, bytes, merge
done:
.endm

; Sorts the sa1 signed words at sa0, least first.
.weak   epu_sort
.func   epu_sort
        .vreg   keys[16]
        sort_network keys, [], [sa0], sa1
        ret
.endfunc

; Sorts the sa2 words at sa0, and moves those at sa1 with them. Equal keys are in order of value.
.weak   epu_sort_pairs
.func   epu_sort_pairs
        .vreg   keys[8], values[8]
        sort_network keys, values, [sa0, sa1], sa2
        ret
.endfunc
