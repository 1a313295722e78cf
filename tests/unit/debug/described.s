; The C source at the top of described.c, translated by hand as an optimising compiler might.
        .file   1 "source.c"
        .data
table:  .word   10, 20, 30, 40
        .text

.func   depth                           ; uniform: n in sa0
        .compiled
        .loc    1 3
        add     s55, s55, 8
        .debug_scope 4
        .debug_value 7, sa0
        .loc    1 4
        br.eq   sa0, 0, done
        .loc    1 5
        sub     sp, sp, 4
        st.i32  ocm[sp], lr
        mov     v0, sa0
        st.i32  lrm[s55 - 8], v0
        sub     sa0, sa0, 1
        call    depth
        ld.i32  lr, ocm[sp]
        add     sp, sp, 4
done:   .loc    1 6
        mov     sa0, 0
        .debug_scope 0
        sub     s55, s55, 8
        ret
.endfunc

.kernel described
        .compiled
        .ocm    stack, 64
        .loc    1 7
        mov     sp, stack + 64
        mov     s55, 0
        .debug_scope 1
        .loc    1 8
        mov     v0, %pe
        .debug_value 2, v0
        .debug_value 4, 1.5f32, 4
        .debug_value 4, v0
        .loc    1 9
        cmp.lt  p0, v0, 3
        .debug_mask p0
        .debug_scope 3
        .loc    1 2
        add     v1, v0, v0
        .debug_scope 1
        .debug_value 2, v1
        .debug_mask !p0
        .loc    1 11
        mov     v1, -1
        .debug_value 2, v1
        .debug_mask all
        .loc    1 12
        mov     s0, 0
        .debug_scope 2
        .debug_value 3, 0
again:  .loc    1 13
        mov     v0, 0
        .loc    1 12
        add     s0, s0, 1
        .debug_value 3, s0
        br.lt   s0, 3000, again
        .debug_scope 1
        .loc    1 14
        mov     sa0, 3
        call    depth
        .debug_mask unknown
        .debug_value 2, 5
        .debug_mask all
        .loc    1 15
        halt
.endkernel

        .debug_type 1, signed, "int", 4
        .debug_type 2, array, "", 16, 1
        .debug_type 3, float, "float", 4
        .debug_type 4, struct, "pair", 8
        .debug_member "key", 1, 0
        .debug_member "weight", 3, 4
        .debug_function 1, "described"
        .debug_block 2, 1
        .debug_inlined 3, 1, "twice", 1, 10
        .debug_function 4, "depth"
        .debug_variable 1, 0, "table", 2, ocm[table]
        .debug_variable 2, 1, "x", 1
        .debug_variable 3, 2, "i", 1
        .debug_variable 4, 1, "p", 4
        .debug_variable 5, 1, "unused", 1
        .debug_variable 6, 4, "kept", 1, lrm[s55 - 8]
        .debug_parameter 7, 4, "n", 1
