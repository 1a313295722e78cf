// Causal attention for one head, by calls to libc-epu. This file is both C and C++.
#include <epu/attention.h>
#include <epu/cores.h>
#include <epu/kernel.h>

enum {
    MOST_QUERIES = 32,
    MOST_DEPTH = 64,
    MOST_BLOCKS = 8,
    DIGEST_BYTES = MOST_QUERIES * ATTEND_DIGEST_BYTES(MOST_DEPTH),
    LOCALS = 50,
    RESULT_BITS = 16,
};

EPU_BUFFER struct attention_job job;
EPU_BUFFER struct attention_view views[MOST_QUERIES];
EPU_BUFFER int16_t queries[MOST_QUERIES * MOST_DEPTH];
EPU_BUFFER char results[DIGEST_BYTES], work[1 << 20];

static void mask_causally(int rows, int length, int scale) {
    pe_for (i, rows) {
        struct attention_view view = {scale, 0, (uint32_t)(length - rows + i + 1)};
        views[i] = view;
    }
}

// With more than one core, the cores share the keys.
EPU_KERNEL void plain(int R, int S, int D, EPU_IN(int8_t, q, [R][D]), EPU_IN(int8_t, k, [S][D]),
                      EPU_IN(int8_t, v, [S][D]), int scale, EPU_OUT(fx16_t, out, [R][D]),
                      EPU_SCRATCH(int8_t, digests, [MOST_BLOCKS * DIGEST_BYTES])) {
    volatile int locals[LOCALS]; // in LRM, which attention borrows
    for (int i = 0; i < LOCALS; i++)
        locals[i] = i * pe_index();

    dma_in(queries, q, R * D);
    mask_causally(R, S, scale);
    job = attention_job_for(results, queries, views, R, k, v, S, D, work, sizeof work);
    dma_wait();

    if (core_count() == 1) {
        epu_attend(&job, RESULT_BITS);
    } else {
        epu_share own = core_share((S + ATTEND_BLOCK - 1) / ATTEND_BLOCK);
        if (own.count)
            epu_attend_part(&job, 0, own.first, epu_buffer(digests), 0, own.first + own.count);
        core_barrier();
        if (core_index() == 0)
            epu_attend_merge(&job, RESULT_BITS, 0, epu_buffer(digests), 0);
    }
    if (core_index() == 0)
        dma_out(out, results, 4 * R * D);
    for (int i = 0; i < LOCALS; i++)
        epu_assert(locals[i] == i * pe_index(), "attention has changed a local");
}

EPU_KERNEL void scaled(int R, int S, int D, EPU_IN(int16_t, q, [R][D]), EPU_IN(int8_t, k, [S][D]),
                       EPU_IN(int8_t, v, [S][D]), EPU_IN(int32_t, scales, [2][S]), int scale,
                       EPU_OUT(float, out, [R][D])) {
    dma_in(queries, q, 2 * R * D);
    mask_causally(R, S, scale);
    job = attention_job_for(results, queries, views, R, k, v, S, D, work, sizeof work);
    attention_set_scales(&job, scales[0], scales[1]);
    dma_wait();
    epu_attend_scaled(&job, ATTEND_FLOATS + ATTEND_FULL_ROWS);
    dma_out(out, results, 4 * R * D);
}
