; The steps that each start value from 1 up takes to reach 1.
.kernel collatz                             ; one start value on each processing element
        .vreg   n, half, low_bit, steps
        .preg   busy, odd
        add     n, %pe, 1
        mov     steps, 0
again:  cmp.ne  busy, n, 1
        br.none busy, done                  ; one branch for the whole array
        and     low_bit, n, 1
        cmp.ne  odd, low_bit, 0
        shr     half, n, 1
  @busy mul     n, n, 3                     ; only where `busy` is true
  @busy add     n, n, 1
  @!odd mov     n, half
  @busy add     steps, steps, 1
        br      again
done:   print   steps
        halt
.endkernel
