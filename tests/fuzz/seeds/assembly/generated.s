.file 1 "a.c"
.weak helper, absent
.kernel k
        .compiled
        .in     x, u8[N]
        .scratch t, i32[%cores, N]
        .loc    1 3 5
        .alias  i, s1
        mov     i, __lrm_end + absent
        .alias  i, s2
        sub     i, %lrm_size, s1
        call    helper
        halt
.endkernel
.func   helper
        print.char 'a'
        ret
.endfunc
