.equ SIZE, (last - first) / 4 + (last > first ? 1 : 2)
.section .data
first: .word f32(0.25), round(sqrt(2) * 100), floor(2.5), -first, last & 0xff
last: .string "z"
.previous
.allow unpaired
.rept 2, i
.ocm row{i}, 16
.endr
.func leaf
.vreg kept
mov kept, va0
add va0, kept, SIZE
ret
.endfunc
.kernel k
.vreg x
.sreg to
.print "size ", 2 + 2
mov x, row1 + sizeof(row0)
mov to, leaf
call to
br.eq to, 0, 1f
loop 3
loop to
add x, x, 1.25 * 2
endloop
endloop
1: print "%x %.2f", to, to
halt
.endkernel
