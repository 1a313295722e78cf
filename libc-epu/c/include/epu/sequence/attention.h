// Attention for many queries, from FP32 to FP32, on the routine of <epu/attention.h>.
//
// K and V are int8 by now, with a middle and a step for each channel. None of those costs anything
// in the routine: the middle of K moves all of a query's logits alike, its steps go into the
// queries, and as the weights add up to 1, those of V can be applied to the results.
#ifndef EPU_SEQUENCE_ATTENTION_H
#define EPU_SEQUENCE_ATTENTION_H

#include <epu/attention.h>
#include <epu/sequence/channels.h>

// The job of attention_biased.s. It takes a query for each PE at most. Its queries and results are
// floats, and each view is a struct key_range.
struct biased_job {
    struct attention_job plain;
    int query_stride, result_stride; // in bytes
    const int *gains;                // of each channel of the queries, in 2^-31
    struct scale scale;              // of the scores, after those
    const struct channel *channels;  // of V
    struct block biases;             // NULL, or rows of `length` rounded up to 4
    void *stack;                     // room for every PE's LRM stack
    int stack_bytes;
};

void epu_attend_biased(struct biased_job *job) EPU_ASSEMBLY(epu_attend_biased, ":s");

// K, V and the mask are in DDR. So are Q and the results, if a chunk can span several members.
struct attention {
    struct attention_shape shape;
    int chunk, biased_chunk; // the queries that are taken at once; the same with OWN_BIASES
    struct scale scale;
    struct heads q, out;
    struct side k, v;
    struct mask mask;
    struct key_range *ranges; // for queries that have no mask
    struct channel *channels; // for K and then V, if they come with floats
    int *gains;
    char *stack, *ring;
    int stack_bytes, ring_bytes, cores;
};

// Some queries of a head.
struct chunk {
    int head, first, count, turn;
};

EPU_INLINE int chunks_in_head(const struct attention *job, int size) {
    return (job->shape.members * job->shape.queries + size - 1) / size;
}

EPU_INLINE struct chunk chunk_at(const struct attention *job, int size, int number) {
    int chunks = chunks_in_head(job, size), first = number % chunks * size;
    return (struct chunk){number / chunks, first,
                          LESSER(size, job->shape.members * job->shape.queries - first), number};
}

// Starts a transfer for each member's part of the chunk, and returns how many.
EPU_INLINE int move_chunk(const struct attention *job, struct heads x, struct chunk chunk,
                          int width, bool is_inward) {
    int transfers = 0, queries = job->shape.queries;
    for (int at = 0; is_in_ddr(x.first) && at < chunk.count; transfers++) {
        int query = index_remainder(chunk.first + at, queries);
        struct box box = {query, LESSER(chunk.count - at, queries - query), 0, width};
        struct matrix part =
            matrix_of(&job->shape, x, chunk.head, index_quotient(chunk.first + at, queries));
        part.buffers += at * width;
        if (is_inward)
            request_rows(block_of(part, box, chunk.turn).at, part, box);
        else
            send_block(part, box, chunk.turn);
        at += box.rows;
    }
    return transfers;
}

EPU_INLINE struct block block_of_chunk(const struct attention *job, struct heads x,
                                       struct chunk chunk, int width) {
    struct block block = block_of(matrix_of(&job->shape, x, chunk.head, 0),
                                  (struct box){chunk.first, chunk.count, 0, width}, chunk.turn);
    return (struct block){block.at, is_in_ddr(x.first) ? width : block.stride};
}

EPU_INLINE struct box scales_box(const struct attention *job, const struct side *x) {
    return (struct box){0, 1, 0,
                        job->shape.depth * (x->has_channels ? (int)sizeof(struct channel) : 4)};
}

EPU_INLINE int request_scales(const struct attention *job, const struct side *x,
                              struct chunk chunk) {
    return request_block(matrix_of(&job->shape, x->scales, chunk.head, 0), scales_box(job, x),
                         chunk.turn);
}

EPU_INLINE int request_chunk(const struct attention *job, struct chunk chunk) {
    int transfers = request_scales(job, &job->k, chunk) + request_scales(job, &job->v, chunk);
    transfers += move_chunk(job, job->mask.ranges, chunk, sizeof(struct key_range), true);
    return transfers + move_chunk(job, job->q, chunk, 4 * job->shape.depth, true);
}

// Own biases have room for only one chunk, so none are asked for ahead.
EPU_INLINE struct block request_biases(const struct attention *job, struct chunk chunk, int kind) {
    int width = 4 * ((job->shape.keys + 3) & ~3);
    struct matrix shared = matrix_of(&job->shape, job->mask.shared, chunk.head, 0);
    chunk.turn = 0;
    if (is_present(job->mask.biases.first) && kind == OWN_BIASES) {
        move_chunk(job, job->mask.biases, chunk, width, true);
        return block_of_chunk(job, job->mask.biases, chunk, width);
    }
    if (kind == NO_BIASES)
        return (struct block){0};
    request_block(shared, (struct box){0, 1, 0, width}, 0);
    return (struct block){shared.buffers, 0};
}

EPU_INLINE const struct channel *channels_of(const struct attention *job, const struct side *x,
                                             struct chunk chunk, struct channel *room) {
    struct matrix scales = matrix_of(&job->shape, x->scales, chunk.head, 0);
    const void *at = block_of(scales, scales_box(job, x), chunk.turn).at;
    if (x->has_channels)
        return at;
    adopt_scales(room, at, job->shape.depth);
    return room;
}

// Gives each channel of K its step as a share of 2^(the result + 22), in 2^-31.
EPU_INLINE int choose_gains(const struct attention *job, const struct channel *channels) {
    int top = INT32_MIN;
    pe_for (at, job->shape.depth)
        top = GREATER(top, channels[at].exponent - headroom(channels[at].step));
    top = pe_max(top);
    pe_for (at, job->shape.depth) {
        int step = channels[at].step, spare = headroom(step);
        job->gains[at] = halved(shift_left(step, spare + 1), top - channels[at].exponent + spare);
    }
    pe_sync();
    return top;
}

EPU_INLINE void start_head(const struct attention *job, int head, struct attention_job *plain) {
    struct epu_place keys = matrix_of(&job->shape, job->k.rows, head, 0).place;
    struct epu_place values = matrix_of(&job->shape, job->v.rows, head, 0).place;
    *plain = (struct attention_job){.key_tensor = keys.buffer,
                                    .key_offset = keys.at,
                                    .value_tensor = values.buffer,
                                    .value_offset = values.at,
                                    .length = extent_of(&job->shape, &job->mask, head).end,
                                    .depth = job->shape.depth,
                                    .work = job->ring,
                                    .work_bytes = job->ring_bytes};
}

EPU_INLINE void attend_chunk(const struct attention *job, struct chunk chunk,
                             struct biased_job *call) {
    int depth = job->shape.depth;
    int top = choose_gains(job, channels_of(job, &job->k, chunk, job->channels));
    struct block queries = block_of_chunk(job, job->q, chunk, 4 * depth);
    struct chunk unturned = {chunk.head, chunk.first, chunk.count}; // results have one buffer
    struct block results = block_of_chunk(job, job->out, unturned, 4 * depth);
    struct block ranges = block_of_chunk(job, job->mask.ranges, chunk, sizeof(struct key_range));
    call->plain.count = chunk.count;
    call->plain.queries = queries.at;
    call->plain.views = is_present(job->mask.ranges.first) ? (void *)ranges.at : job->ranges;
    call->plain.results = (void *)results.at;
    call->query_stride = queries.stride;
    call->result_stride = results.stride;
    call->scale = (struct scale){job->scale.factor, job->scale.exponent + top + 22};
    call->channels = channels_of(job, &job->v, chunk, job->channels + depth);
    epu_attend_biased(call);
    move_chunk(job, job->out, unturned, 4 * depth, false);
}

// Cores share the chunks of all the heads. Each chunk's queries come during the one before.
EPU_INLINE void sequence_attention(const struct attention *job) {
    EPU_BUFFER struct biased_job call;
    fetch_extents(&job->mask);
    int kind = extent_of(&job->shape, &job->mask, 0).biases;
    int size = LESSER(kind == OWN_BIASES ? job->biased_chunk : job->chunk, pe_count());
    struct share share =
        own_share(job->shape.batches * job->shape.heads * chunks_in_head(job, size), job->cores);
    if (share.first == share.end)
        return;
    request_chunk(job, chunk_at(job, size, share.first));
    if (!is_present(job->mask.ranges.first))
        pe_for (query, size)
            job->ranges[query] = (struct key_range){1, 0, job->shape.keys};
    call = (struct biased_job){
        .gains = job->gains, .stack = job->stack, .stack_bytes = job->stack_bytes};
    for (int number = share.first; number < share.end; number++) {
        struct chunk chunk = chunk_at(job, size, number);
        if (number == share.first || chunk.first == 0)
            start_head(job, chunk.head, &call.plain);
        call.biases = request_biases(job, chunk, kind);
        bool has_next = number + 1 < share.end;
        dma_wait_in(has_next ? request_chunk(job, chunk_at(job, size, number + 1)) : 0);
        attend_chunk(job, chunk, &call);
    }
    dma_wait();
}

#endif
