// The matrix product and the 3x3 convolution of libc-epu, from int8 to int32, on tensors in DDR.
//
//     EPU_BUFFER char work[512 << 10];
//     epu_matmul(c, a, b, R, C, K, work, sizeof work);
//
// They work in an area of OCM, aligned to 4, and shrink their tiles to fit it. The cores share the
// work and there is no barrier, so call core_barrier before reading what other cores computed.
#ifndef EPU_MATRIX_H
#define EPU_MATRIX_H

#include <epu/dma.h>
#include <epu/pe.h>

struct matrix_place {
    int tensor;
    uint32_t offset;
};

struct matrix_share {
    void *work;
    uint32_t work_bytes;
    int part, parts; // 0 and 1 for this core to do it all
};

struct matmul_job {
    struct matrix_share share;
    struct matrix_place a, b, c;
    int rows, columns, depth;
    int a_pitch, b_pitch, c_pitch; // bytes from one row to the next
};

struct conv3x3_job {
    struct matrix_share share;
    struct matrix_place image, filters, result;
    int height, width, channels, count;
};

// The job is in OCM. `local` is an array that holds at least two whole banks of 256 bytes.
EPU_EXTERN void epu_matmul_in(const struct matmul_job *job, void *local, int local_bytes)
    EPU_ASSEMBLY(epu_matmul, ":sls");
EPU_EXTERN void epu_conv3x3_in(const struct conv3x3_job *job, void *local, int local_bytes)
    EPU_ASSEMBLY(epu_conv3x3, ":sls");

// The LRM that the functions below take as a local. Less only cuts long sums into more pieces.
#ifndef EPU_MATRIX_LRM_BYTES
#define EPU_MATRIX_LRM_BYTES 2816
#endif

EPU_INTRINSIC struct matrix_place matrix_place_of(const void *place) {
    struct matrix_place result = {epu_buffer(place), epu_offset(place)};
    return result;
}

// c[rows][columns] = a[rows][depth] times b[columns][depth] transposed. Change the job for parts of
// larger matrices, or for a product that is this core's alone.
EPU_INTRINSIC struct matmul_job matmul_job_for(void *c, const void *a, const void *b, int rows,
                                               int columns, int depth, void *work,
                                               uint32_t work_bytes) {
    struct matmul_job job = {{work, work_bytes, core_index(), core_count()},
                             matrix_place_of(a),
                             matrix_place_of(b),
                             matrix_place_of(c),
                             rows,
                             columns,
                             depth,
                             depth,
                             depth,
                             4 * columns};
    return job;
}

// result[height][width][count] = image[height][width][channels], padded with zeros and
// cross-correlated with filters[count][3][3][channels].
EPU_INTRINSIC struct conv3x3_job conv3x3_job_for(void *result, const void *image,
                                                 const void *filters, int height, int width,
                                                 int channels, int count, void *work,
                                                 uint32_t work_bytes) {
    struct conv3x3_job job = {{work, work_bytes, core_index(), core_count()},
                              matrix_place_of(image),
                              matrix_place_of(filters),
                              matrix_place_of(result),
                              height,
                              width,
                              channels,
                              count};
    return job;
}

// epu_matmul_run(job) and epu_conv3x3_run(job) do a job. The local is in a function that is not
// inlined, so that several calls in one kernel share its room.
#define EPU_MATRIX_RUN_(name)                                                                      \
    __attribute__((noinline)) static inline void epu_##name##_here_(                               \
        const struct name##_job *job) {                                                            \
        int8_t local[EPU_MATRIX_LRM_BYTES];                                                        \
        epu_##name##_in(job, local, sizeof local);                                                 \
    }                                                                                              \
    EPU_INTRINSIC void epu_##name##_run(struct name##_job job) {                                   \
        EPU_BUFFER struct name##_job shared;                                                       \
        shared = job;                                                                              \
        epu_##name##_here_(&shared);                                                               \
    }

EPU_MATRIX_RUN_(matmul)
EPU_MATRIX_RUN_(conv3x3)

// These take the arguments of matmul_job_for and conv3x3_job_for.
#define epu_matmul(...) epu_matmul_run(matmul_job_for(__VA_ARGS__))
#define epu_conv3x3(...) epu_conv3x3_run(conv3x3_job_for(__VA_ARGS__))

#endif
