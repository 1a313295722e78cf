// Normalises the rows of a matrix, rounds them for the MAC units, or both, a batch at a time.
#ifndef EPU_SEQUENCE_ROWS_H
#define EPU_SEQUENCE_ROWS_H

#include <epu/sequence/blocks.h>

// The job of sequence_rows.s. All of it is in OCM, and the rows of each result are adjacent.
struct row_batch {
    struct block x;
    int rows, length;
    int spread;          // a row takes N^spread PEs: one, a row of them, or all
    char *rounded;       // int8 for a limit of 127, and int16 above it
    int limit;           // 0 for a norm that does not round
    struct block scales; // a struct scale for each row
    // For a norm: gains and offsets below 2^29, and then the exponent of each.
    const char *terms;

    // y = (x - mean) / sqrt(variance + epsilon) x gain + offset
    char *normalised; // it may be NULL
    int centres;
    float epsilon;

    int has_halves; // the rounded integers are stored as FP16
};

EPU_ROUTINE_(epu_round_rows, struct row_batch);
EPU_ROUTINE_(epu_normalise_rows, struct row_batch);
EPU_ROUTINE_(epu_softmax_rows, struct row_batch); // from x to `normalised`

// It normalises if it has `terms`, and rounds if it has a limit. With neither it is a softmax.
struct rows {
    int count, length, batch;
    int spread;
    bool centres, has_halves;
    struct matrix x, terms, normalised, rounded, scales;
    struct matrix gains, offsets; // floats that are known only at run time, to fill the terms with
    float epsilon;
    int limit, cores;
};

EPU_INLINE struct box batch_box(const struct rows *job, int number, int width) {
    int first = number * job->batch;
    return (struct box){first, LESSER(job->batch, job->count - first), 0, width};
}

EPU_INLINE struct block batch_block(const struct rows *job, struct matrix x, int number) {
    return block_of(x, batch_box(job, number, x.stride), number);
}

EPU_INLINE void take_batch(const struct rows *job, int number) {
    EPU_BUFFER struct row_batch batch;
    struct box box = batch_box(job, number, 4 * job->length);
    batch = (struct row_batch){block_of(job->x, box, number),
                               box.rows,
                               job->length,
                               job->spread,
                               batch_block(job, job->rounded, number).at,
                               job->limit,
                               batch_block(job, job->scales, number),
                               block_of(job->terms, (struct box){0}, 0).at,
                               batch_block(job, job->normalised, number).at,
                               job->centres,
                               job->epsilon,
                               job->has_halves};
    dma_wait_out(is_in_ddr(job->normalised) + is_in_ddr(job->rounded) + is_in_ddr(job->scales));
    if (is_present(job->terms))
        epu_normalise_rows(&batch);
    else
        job->limit ? epu_round_rows(&batch) : epu_softmax_rows(&batch);
    send_block(job->normalised, batch_box(job, number, job->normalised.stride), number);
    send_block(job->rounded, batch_box(job, number, job->rounded.stride), number);
    send_block(job->scales, batch_box(job, number, job->scales.stride), number);
}

// Returns the exponent.
EPU_INLINE int make_terms(struct matrix x, int length, int *terms) {
    const int *floats = (const int *)block_of(x, (struct box){0}, 0).at;
    int peak = 0;
    if (is_present(x))
        pe_for (at, length)
            peak = GREATER(peak, floats[at] & INT32_MAX);
    int field = pe_max(peak) >> 23, exponent = GREATER(field, 32) - 155;
    pe_for (at, length)
        terms[at] = is_present(x) ? under(floats[at], exponent) : 0;
    pe_sync();
    return field == 255 ? NOT_FINITE : exponent;
}

// The first batch is on its way meanwhile.
EPU_INLINE void start_rows(const struct rows *job, int first) {
    struct box row = {0, 1, 0, 4 * job->length};
    request_block(job->gains, row, 0);
    request_block(job->offsets, row, 0);
    request_block(job->terms, (struct box){0, 1, 0, job->terms.stride}, 0);
    int transfers = request_block(job->x, batch_box(job, first, row.width), first);
    if (!is_present(job->gains))
        return;
    dma_wait_in(transfers);
    int *terms = (int *)block_of(job->terms, (struct box){0}, 0).at;
    terms[2 * job->length] = make_terms(job->gains, job->length, terms);
    terms[2 * job->length + 1] = make_terms(job->offsets, job->length, terms + job->length);
}

EPU_INLINE void sequence_rows(const struct rows *job) {
    struct share share = own_share((job->count + job->batch - 1) / job->batch, job->cores);
    if (share.first == share.end)
        return;
    start_rows(job, share.first);
    for (int number = share.first; number < share.end; number++) {
        struct box next = batch_box(job, number + 1, 4 * job->length);
        dma_wait_in(number + 1 < share.end ? request_block(job->x, next, number + 1) : 0);
        take_batch(job, number);
    }
    dma_wait();
}

#endif
