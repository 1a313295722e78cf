// Transfers between a kernel's tensors in DDR and OCM. A tensor that is only transferred stays in
// DDR, so it may have any size, and the kernel runs on every core. A transfer is unfinished until
// it has been waited for. All arguments must be the same in every PE that is on.
#ifndef EPU_DMA_H
#define EPU_DMA_H

#include <epu/base.h>

// The buffer number and byte offset of a place in a tensor, such as &image[y][0]. They work in the
// kernel and in EPU_INLINE functions; pass their results to any other function.
#define epu_buffer(place) __epu_buffer(place)
#define epu_offset(place) __epu_offset(place)

EPU_INTRINSIC void dma_in_at(void *to, int buffer, uint32_t offset, uint32_t bytes) {
    __asm__ volatile("dma.in ocm[%s0], %s1[%s2], %s3"
                     :
                     : "r"(to), "r"(buffer), "r"(offset), "r"(bytes)
                     : "memory");
}

EPU_INTRINSIC void dma_out_at(int buffer, uint32_t offset, const void *from, uint32_t bytes) {
    __asm__ volatile("dma.out %s0[%s1], ocm[%s2], %s3"
                     :
                     : "r"(buffer), "r"(offset), "r"(from), "r"(bytes)
                     : "memory");
}

EPU_INTRINSIC void dma_in_2d_at(void *to, int buffer, uint32_t offset, uint32_t row_bytes,
                                uint32_t rows, uint32_t to_stride, uint32_t from_stride) {
    __asm__ volatile("dma.in ocm[%s0], %s1[%s2], %s3, %s4, %s5, %s6"
                     :
                     : "r"(to), "r"(buffer), "r"(offset), "r"(row_bytes), "r"(rows), "r"(to_stride),
                       "r"(from_stride)
                     : "memory");
}

EPU_INTRINSIC void dma_out_2d_at(int buffer, uint32_t offset, const void *from, uint32_t row_bytes,
                                 uint32_t rows, uint32_t to_stride, uint32_t from_stride) {
    __asm__ volatile("dma.out %s0[%s1], ocm[%s2], %s3, %s4, %s5, %s6"
                     :
                     : "r"(buffer), "r"(offset), "r"(from), "r"(row_bytes), "r"(rows),
                       "r"(to_stride), "r"(from_stride)
                     : "memory");
}

EPU_INTRINSIC void dma_in(void *to, const void *place, uint32_t bytes) {
    dma_in_at(to, epu_buffer(place), epu_offset(place), bytes);
}

EPU_INTRINSIC void dma_out(void *place, const void *from, uint32_t bytes) {
    dma_out_at(epu_buffer(place), epu_offset(place), from, bytes);
}

// Strides are the bytes from the start of one row to the start of the next.
EPU_INTRINSIC void dma_in_2d(void *to, const void *place, uint32_t row_bytes, uint32_t rows,
                             uint32_t to_stride, uint32_t from_stride) {
    dma_in_2d_at(to, epu_buffer(place), epu_offset(place), row_bytes, rows, to_stride, from_stride);
}

EPU_INTRINSIC void dma_out_2d(void *place, const void *from, uint32_t row_bytes, uint32_t rows,
                              uint32_t to_stride, uint32_t from_stride) {
    dma_out_2d_at(epu_buffer(place), epu_offset(place), from, row_bytes, rows, to_stride,
                  from_stride);
}

EPU_INTRINSIC void dma_wait(void) {
    __asm__ volatile("dma.wait" : : : "memory");
}

// These wait for one channel's transfers, except the newest `pending`.
EPU_INTRINSIC void dma_wait_in(int pending) {
    __asm__ volatile("dma.wait.in %s0" : : "r"(pending) : "memory");
}

EPU_INTRINSIC void dma_wait_out(int pending) {
    __asm__ volatile("dma.wait.out %s0" : : "r"(pending) : "memory");
}

#endif
