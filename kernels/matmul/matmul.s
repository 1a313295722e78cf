; c = a times b transposed, from int8 to int32, for any shape. The work is done by libc-epu's
; epu_matmul, in libc-epu/src/matmul.s. matmul.c writes the same method out in C.
.include "matrix.inc"

.kernel matmul
        .in     a, i8[R, K]
        .in     b, i8[C, K]
        .out    c, i32[R, C]
        .ocm    job, sizeof(matmul_job)
        .lrm    runs, MATMUL_LRM_BYTES, 256

        .region plan
        matmul_describe job, c, a, b, R, C, K
        .endregion
        .region multiply
        matrix_call epu_matmul, job, runs
        .endregion
        halt
.endkernel
