// Attention for one KV head, with K and V in DDR and the queries and results in OCM. For each
// query,
//
//     result = sum of softmax(scale * q . k_j) v_j   over its keys, first <= j < end
//
//     EPU_BUFFER struct attention_job job;
//     job = attention_job_for(results, queries, views, count, k, v, S, D, work, sizeof work);
//     epu_attend(&job, 16);
//
// Every PE must make the call. attention.inc has the rest of the contract.
#ifndef EPU_ATTENTION_H
#define EPU_ATTENTION_H

#include <epu/dma.h>

// The options are the results' fraction bits, up to ATTEND_MEAN_BITS, or ATTEND_FLOATS.
enum {
    ATTEND_MEAN_BITS = 22,
    ATTEND_FLOATS = 256 + ATTEND_MEAN_BITS,
    ATTEND_FULL_ROWS = 512, // may be added if every row of V has been scaled to fill int8
    ATTEND_BLOCK = 256,     // keys
};

// The least work area. Add the bytes of the callers' locals for each PE; a third block is faster.
#define ATTEND_WORK_BYTES(depth) (2 * 2 * ATTEND_BLOCK * ((depth) + 4))
// What a query needs for one block: at the job's results to share keys, and for each block in DDR.
#define ATTEND_DIGEST_BYTES(depth) (12 + 8 * (depth))

struct attention_view {
    int32_t scale; // with 31 fraction bits, and not negative
    uint32_t first, end;
};

// It lies in OCM, as does all that it points to, aligned to 4.
struct attention_job {
    int key_tensor;
    uint32_t key_offset; // of int8_t[length][depth]
    int value_tensor;
    uint32_t value_offset;
    int scale_tensor; // for the scaled functions: int32_t[length] for each, with 31 fraction bits
    uint32_t key_scale_offset, value_scale_offset;
    int length, depth, count;
    const void *queries; // int8_t[count][depth], or int16_t for the scaled functions
    const struct attention_view *views;
    void *results; // int32_t or float [count][depth]
    void *work;
    uint32_t work_bytes;
    uint32_t resident, kept_bytes; // start as 0; later calls then reuse the keys that are in `work`
};

EPU_INTRINSIC struct attention_job attention_job_for(void *results, const void *queries,
                                                     const struct attention_view *views, int count,
                                                     const void *keys, const void *values,
                                                     int length, int depth, void *work,
                                                     uint32_t work_bytes) {
    struct attention_job job = {epu_buffer(keys),
                                epu_offset(keys),
                                epu_buffer(values),
                                epu_offset(values),
                                0,
                                0,
                                0,
                                length,
                                depth,
                                count,
                                queries,
                                views,
                                results,
                                work,
                                work_bytes,
                                0,
                                0};
    return job;
}

// Gives a job the scales of its rows, which are in one tensor.
EPU_INTRINSIC void attention_set_scales(struct attention_job *job, const void *key_scales,
                                        const void *value_scales) {
    job->scale_tensor = epu_buffer(key_scales);
    job->key_scale_offset = epu_offset(key_scales);
    job->value_scale_offset = epu_offset(value_scales);
}

EPU_EXTERN void epu_attend(struct attention_job *job, int options)
    EPU_ASSEMBLY(epu_attend_from_c, ":ss");
EPU_EXTERN void epu_attend_scaled(struct attention_job *job, int options)
    EPU_ASSEMBLY(epu_attend_scaled_from_c, ":ss");

// To share the keys, each core writes the digests of its own blocks to a tensor, given by its
// epu_buffer and epu_offset. After core_barrier one core merges them, and gets epu_attend's bits.
EPU_EXTERN void epu_attend_part(struct attention_job *job, int options, int first_block, int tensor,
                                uint32_t offset, int end_block)
    EPU_ASSEMBLY(epu_attend_part_from_c, ":ssssss");
EPU_EXTERN void epu_attend_part_scaled(struct attention_job *job, int options, int first_block,
                                       int tensor, uint32_t offset, int end_block)
    EPU_ASSEMBLY(epu_attend_part_scaled_from_c, ":ssssss");
EPU_EXTERN void epu_attend_merge(struct attention_job *job, int options, int first_block,
                                 int tensor, uint32_t offset)
    EPU_ASSEMBLY(epu_attend_merge_from_c, ":sssss");

#endif
