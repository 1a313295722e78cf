; Runs the macro `use` on `count` cases, in the argument registers of the PEs or the scalar unit.
.include "double.inc"

; Each half of a division as an operation of its own, through the function and as a macro.
.macro  halves_of type
        half_function epu_{type}_div, epu_{type}_divmod, [va0, va1], [va0, va1]
        half_function epu_{type}_rem, epu_{type}_divmod, [va0, va1], [va2, va3]
        half_function epu_{type}_div_scalar, epu_{type}_divmod_scalar, [sa0, sa1], [sa0, sa1]
        half_function epu_{type}_rem_scalar, epu_{type}_divmod_scalar, [sa0, sa1], [sa2, sa3]
.endm

.macro  half_function name, whole, to, from
.func   name
        .sreg   back
        mov     back, lr
        call    whole
        mov     to[0], from[0]
        mov     to[1], from[1]
        mov     lr, back
        ret
.endfunc
.endm

        halves_of u64
        halves_of i64

.macro  u64_div y, a, b
        u64_divmod y, b, a, b
.endm

.macro  u64_rem y, a, b
        u64_divmod b, y, a, b
.endm

.macro  i64_div y, a, b
        i64_divmod y, b, a, b
.endm

.macro  i64_rem y, a, b
        i64_divmod b, y, a, b
.endm

.macro  rotate_by_constants y, a
        pair_like y[0], sum
        pair_like y[0], part
        i64_shl sum, a, 40
        u64_shr part, a, 24
        i64_add sum, sum, part
        i64_shl part, a, 7
        i64_add sum, sum, part
        u64_shr y, a, 57
        i64_add y, y, sum
.endm

.macro  relations y, a, b
        pair_like y, holds
        i64_cmp gtu, holds[0], a, b
        i64_cmp le, holds[1], a, b
        mad     holds[0], holds[0], 2, holds[1]
        i64_cmp eq, y, a, b
        mad     y, holds[0], 2, y
.endm

.kernel cases
        .inout  words, u32[4, BATCH]
        .param  count, u32
        .sreg   at, bytes
        mov     bytes, 16 * BATCH
        dma.in  ocm[0], words[0], bytes
        dma.wait
        mov     at, 0
        shl     count, count, 2
again:  .if     ON_PES
        .rept   4, i
        ld.tile.u32 va{i}, ocm[at + 4 * BATCH * i]
        .endr
        use
        st.tile.u32 ocm[at], va0
        st.tile.u32 ocm[at + 4 * BATCH], va1
        mad     at, %pes, 4, at
        .else
        .rept   4, i
        ld.u32  sa{i}, ocm[at + 4 * BATCH * i]
        .endr
        use
        st.u32  ocm[at], sa0
        st.u32  ocm[at + 4 * BATCH], sa1
        add     at, at, 4
        .endif
        br.lt   at, count, again
        mov     bytes, 8 * BATCH
        dma.out words[0], ocm[0], bytes
        halt
.endkernel
