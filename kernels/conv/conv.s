; A 3x3 int8 convolution (cross-correlation, stride 1, padded with zeros), for any shape. The work
; is done by libc-epu's epu_conv3x3, in libc-epu/src/conv3x3.s.
.include "matrix.inc"

.kernel conv
        .in     image, i8[H, W, C]
        .in     filters, i8[K, 3, 3, C]
        .out    result, i32[H, W, K]
        .ocm    job, sizeof(conv3x3_job)
        .lrm    patches, CONV3X3_LRM_BYTES, 256

        .region plan
        conv3x3_describe job, result, image, filters, H, W, C, K
        .endregion
        .region convolve
        matrix_call epu_conv3x3, job, patches
        .endregion
        halt
.endkernel
