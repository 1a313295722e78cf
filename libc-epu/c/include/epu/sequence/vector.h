// Linear layers of one row, whose time is that of reading their weights.
//
// Every core normalises and rounds the row for itself, while its first weights are on their way. It
// then takes its share of each layer's columns, a block at a time, and asks for each block before
// it starts on the last. sequence_vector.s makes the sums, and a pass of no depth finishes them.
#ifndef EPU_SEQUENCE_VECTOR_H
#define EPU_SEQUENCE_VECTOR_H

#include <epu/sequence/product.h>
#include <epu/sequence/rows.h>

enum { MOST_VECTOR_LAYERS = 3 };

// The job of sequence_vector.s.
struct vector_sums {
    const char *row;
    int depth;
    const char *weights;
    int columns;
    int pending; // transfers in, of which the oldest are those of the groups
    char *sums;
};

EPU_ROUTINE_(epu_vector_sums_16, struct vector_sums);
EPU_ROUTINE_(epu_vector_sums_8, struct vector_sums);

struct vector_layer {
    struct epu_place weights, columns, out; // with no `out`, it makes the next layer's `other`
    int count;
};

struct vector {
    struct matrix x, terms;
    int depth, limit;
    bool centres;
    float epsilon;
    char *rounded;
    struct vector_layer layers[MOST_VECTOR_LAYERS];
    int layer_count, block; // the most columns in a block
    char *slots, *results;
    int slot_bytes;
    struct matrix other; // these are for the last layer
    enum join join;
    int gate_fraction;
    const int *gate;
    int cores;
};

// Some columns of one layer. The layers take turns.
struct vector_block {
    struct vector_layer layer;
    int number, start; // of the layer; within this core's share
    int first, count;  // a count of 0 ends them
    int turn;
};

EPU_INLINE int block_columns(const struct vector *job) {
    return LESSER(job->block, pe_count());
}

// This core's columns of a layer.
EPU_INLINE struct share share_of_layer(const struct vector *job, int number) {
    return number < job->layer_count ? own_share(job->layers[number].count, job->cores)
                                     : (struct share){0, 0};
}

// Makes `next` that block, if there is one and it is the first after `last`.
EPU_INLINE void try_block(const struct vector *job, const struct share *shares, int number,
                          int start, struct vector_block last, struct vector_block *next) {
    int first = shares[number].first + start;
    int count = LESSER(shares[number].end - first, block_columns(job));
    bool is_later = (start > last.start) | (number > last.number);
    if (number < job->layer_count && (!next->count & (count > 0) & is_later))
        *next = (struct vector_block){job->layers[number], number, start, first, count, next->turn};
}

// A loop over the layers would put the job in LRM, and leave its numbers unknown while compiling.
EPU_INLINE struct vector_block block_after(const struct vector *job, const struct share *shares,
                                           struct vector_block last) {
    struct vector_block next = {.turn = last.turn + 1};
    try_block(job, shares, 0, last.start, last, &next);
    try_block(job, shares, 1, last.start, last, &next);
    try_block(job, shares, 2, last.start, last, &next);
    try_block(job, shares, 0, last.start + block_columns(job), last, &next);
    try_block(job, shares, 1, last.start + block_columns(job), last, &next);
    try_block(job, shares, 2, last.start + block_columns(job), last, &next);
    return next;
}

// A slot has a block's columns, then its part of the other matrix, and then its weights.
EPU_INLINE char *slot_of(const struct vector *job, struct vector_block block) {
    return job->slots + (block.turn & 1) * job->slot_bytes;
}

EPU_INLINE char *others_in(const struct vector *job, char *slot) {
    return slot + job->block * sizeof(struct column);
}

EPU_INLINE char *weights_in(const struct vector *job, char *slot) {
    return others_in(job, slot) + 4 * job->block;
}

EPU_INLINE int groups_in(struct vector_block block) {
    return (block.count + pe_side() - 1) >> __builtin_ctz(pe_side());
}

// Returns the number of transfers.
EPU_INLINE int request_columns(const struct vector *job, struct vector_block block) {
    if (!block.count)
        return 0;
    struct vector_layer layer = block.layer;
    char *slot = slot_of(job, block), *to = weights_in(job, slot);
    dma_in_at(slot, layer.columns.buffer, layer.columns.at + block.first * sizeof(struct column),
              block.count * sizeof(struct column));
    if (is_in_ddr(job->other))
        dma_in_at(others_in(job, slot), job->other.place.buffer,
                  job->other.place.at + 4 * block.first, 4 * block.count);
    for (int done = 0; done < block.count; done += pe_side())
        dma_in_at(to + done * job->depth, layer.weights.buffer,
                  layer.weights.at + (block.first + done) * job->depth,
                  LESSER(pe_side(), block.count - done) * job->depth);
    return 1 + is_in_ddr(job->other) + groups_in(block);
}

EPU_INLINE void round_vector(const struct vector *job, struct scale *scale) {
    EPU_BUFFER struct row_batch batch;
    struct box box = {0, 1, 0, 4 * job->depth};
    batch = (struct row_batch){.x = block_of(job->x, box, 0),
                               .rows = 1,
                               .length = job->depth,
                               .spread = 2,
                               .rounded = job->rounded,
                               .limit = job->limit,
                               .scales = {(char *)scale, sizeof *scale},
                               .terms = job->terms.buffers,
                               .centres = job->centres,
                               .epsilon = job->epsilon};
    is_present(job->terms) ? epu_normalise_rows(&batch) : epu_round_rows(&batch);
}

EPU_INLINE void sum_columns(const struct vector *job, struct vector_block block, int later,
                            char *results) {
    EPU_BUFFER struct vector_sums sums;
    sums = (struct vector_sums){job->rounded,
                                job->depth,
                                weights_in(job, slot_of(job, block)),
                                block.count,
                                groups_in(block) + later,
                                results};
    job->limit > INT8_MAX ? epu_vector_sums_16(&sums) : epu_vector_sums_8(&sums);
}

// `later` counts the transfers that have been started after the block's own.
EPU_INLINE void take_columns(const struct vector *job, struct vector_block block, int later,
                             struct product_pass *pass) {
    struct epu_place out = block.layer.out;
    bool is_last = block.number == job->layer_count - 1;
    char *slot = slot_of(job, block), *kept = job->results + 4 * job->block;
    char *results = out.buffer == EPU_PLACE_OCM    ? (char *)out.at + 4 * block.first
                    : out.buffer == EPU_PLACE_NONE ? kept
                                                   : job->results;
    pass->held_count = block.count;
    pass->held_scales = slot;
    pass->out.at = results;
    pass->other.at = is_in_ddr(job->other)    ? others_in(job, slot)
                     : is_present(job->other) ? (char *)job->other.place.at + 4 * block.first
                                              : kept;
    pass->join = is_last ? job->join : JOIN_NONE;
    pass->gate_fraction = is_last ? job->gate_fraction : 0;
    dma_wait_out(0);
    sum_columns(job, block, later, results);
    epu_product_by_columns_16(pass);
    if (out.buffer >= 0)
        dma_out_at(out.buffer, out.at + 4 * block.first, results, 4 * block.count);
}

EPU_INLINE void sequence_vector(const struct vector *job) {
    EPU_BUFFER struct scale scale;
    EPU_BUFFER struct product_pass pass;
    request_block(job->x, (struct box){0, 1, 0, 4 * job->depth}, 0);
    request_block(job->terms, (struct box){0, 1, 0, job->terms.stride}, 0);
    struct share shares[] = {share_of_layer(job, 0), share_of_layer(job, 1),
                             share_of_layer(job, 2)};
    struct vector_block block = block_after(job, shares, (struct vector_block){.number = -1});
    int transfers = request_columns(job, block);
    struct vector_block next = block_after(job, shares, block);
    int later = request_columns(job, next);
    pass = (struct product_pass){.lrm_bytes = job->gate ? GATE_TABLE_BYTES : 0,
                                 .broadcast_count = 1,
                                 .broadcast_scales = (char *)&scale,
                                 .out.held_step = 4,
                                 .other.held_step = 4,
                                 .resumes = 1,
                                 .finishes = 1,
                                 .gate = job->gate};
    dma_wait_in(transfers + later);
    round_vector(job, &scale);
    while (block.count) {
        take_columns(job, block, later, &pass);
        block = next;
        next = block.count ? block_after(job, shares, block) : block;
        later = request_columns(job, next);
    }
    dma_wait();
}

#endif
