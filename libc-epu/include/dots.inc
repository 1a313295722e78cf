; A queue of int8 dot products that keeps the MAC units busy: the inner loop of a matrix product.
;
; Each PE holds one run in LRM. A job multiplies it by `count` runs that lie end to end in OCM, and
; stores each PE's sums in OCM. A store must wait for its sum, and the next broadcast for the store,
; so storing each sum at once would empty the MAC queue every time. Instead a turn stores the sums
; that the turn before started, and starts a new one in each register that this frees. After a turn
; the MAC units have a queue's worth of work, and whatever the kernel does meanwhile is free.
;
; A job's last sums are stored by the next turn, whether or not another job has begun.
.once
.include "integer.inc"

.equ    DOTS_IN_FLIGHT, 8

; For choosing the size of jobs. If `need` bytes do not fit in OCM after `__ocm_end`, aligned to a
; word, halves the runs' `count` and `length` and goes back to `again`. Traps if neither can shrink.
.macro  dots_fit need, count, length, again
        .sreg   room
        subu.sat room, %ocm_size, align(__ocm_end, 4)
        dots_fit_in room, need, count, length, again
.endm

; The same, for a work area of `room` bytes.
.macro  dots_fit_in room, need, count, length, again
        .sreg   either
        br.leu  need, room, fits
        or      either, count, length
        assert.gt either, 1, "OCM is too small for even one product at a time"
        divide_up count, count, 2
        divide_up length, length, 2
        br      again
fits:
.endm

; Declares the queue `dots`, with no job. `{dots}_left` counts the runs that are still to start.
; Sum i of the PE in row r and column c goes to the job's `to` + i * step + (r * N + c) * pe_stride.
.macro  dots_open dots, step, pe_stride
        .vreg   {dots}_sums[DOTS_IN_FLIGHT]
        .preg   {dots}_live, {dots}_storing
        .sreg   {dots}_left, {dots}_run, {dots}_length, {dots}_from, {dots}_to, {dots}_resume
        .sreg   {dots}_unstored, {dots}_store_at, {dots}_step, {dots}_strides[2]
        mov     {dots}_step, step
        mov     {dots}_strides[1], pe_stride
        shl     {dots}_strides[0], {dots}_strides[1], %log_n
        mov     {dots}_live, 0
        mov     {dots}_storing, 0
        .irp    register, {dots}_left, {dots}_run, {dots}_length, {dots}_from, {dots}_to, \
                {dots}_resume, {dots}_unstored, {dots}_store_at
        mov     register, 0
        .endr
.endm

; Begins a job in the `live` PEs, once the last has no runs left. `run` is the LRM address. If
; `resume` is not zero, the sums are added to those already at `to`.
.macro  dots_begin dots, live, run, from, length, count, to, resume
        mov     {dots}_live, live
        mov     {dots}_run, run
        mov     {dots}_from, from
        mov     {dots}_length, length
        mov     {dots}_left, count
        mov     {dots}_to, to
        mov     {dots}_resume, resume
.endm

; Takes a turn. It is long and declares no registers, so make it a subroutine to use it twice.
.macro  dots_turn dots
        br.ne   {dots}_resume, 0, resume
        dots_slots dots, 0
        br      done
resume: dots_slots dots, 1
done:   min     {dots}_unstored, {dots}_left, DOTS_IN_FLIGHT
        sub     {dots}_left, {dots}_left, {dots}_unstored
        mul     {dots}_store_at, {dots}_unstored, {dots}_step
        mov     {dots}_storing, {dots}_live
        sub     {dots}_store_at, {dots}_to, {dots}_store_at
.endm

; The body of a turn.
.macro  dots_slots dots, resume
        .alias  live, {dots}_live
        .alias  storing, {dots}_storing
        .alias  strides, {dots}_strides
        .allow  unwritten                       ; a sum is only stored after a turn has started it
        .rept   DOTS_IN_FLIGHT, i
        .alias  sum, {dots}_sums[i]
        br.le   {dots}_unstored, i, stored
 @storing st.tile.i32 ocm[{dots}_store_at], sum, strides[0], strides[1]
        add     {dots}_store_at, {dots}_store_at, {dots}_step
stored: br.le   {dots}_left, i, started
        .if     resume
  @live ld.tile.i32 sum, ocm[{dots}_to], strides[0], strides[1]
  @live mac.i8.i8 sum, lrm[{dots}_run], ocm[{dots}_from], {dots}_length
        .else
  @live dot.i8.i8 sum, lrm[{dots}_run], ocm[{dots}_from], {dots}_length
        .endif
        add     {dots}_from, {dots}_from, {dots}_length
        add     {dots}_to, {dots}_to, {dots}_step
started:
        .endr
.endm
