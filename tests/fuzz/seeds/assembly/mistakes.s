.extern far
.macro two a, b
mov a, b
.endm
.kernel k
.preg p[9]
.sreg x, x
mvo s0, 1
.wrod 1
two s0
add s0, v0
mov s0, nwhere + sqr(2)
mov %pe, 1 / 0
mov s0, “1”
ld.i32 s0, ocm[far + (
br far
.endr
.endkernel
