// Attention from FP32 to FP32, around the routine of <epu/attention.h>.
//
// A head's K and V are rounded to int8 with a middle and a step for each channel. None of those
// costs anything in the routine: the middle of K moves all of a query's logits alike, its steps go
// into the queries, and as the weights add up to 1, those of V can be applied to the results.
#ifndef EPU_SEQUENCE_ATTENTION_H
#define EPU_SEQUENCE_ATTENTION_H

#include <epu/attention.h>
#include <epu/sequence/channels.h>
#include <epu/sequence/rows.h>

// A view's scale has 39 fraction bits. A bias is a logit: a logarithm to base 2, in steps of 1/256.
struct biased_job {
    struct attention_job plain;
    int has_biases;
    const void *biases; // int32_t[count][length, rounded up to 4]
    int bias_step;      // in bytes; it may be 0
    void *stack;        // room for every PE's LRM stack
    int stack_bytes;
};

void epu_attend_biased(struct biased_job *job, int options) EPU_ASSEMBLY(epu_attend_biased, ":ss");

// A matrix for each head. Steps are in bytes.
struct heads {
    struct matrix first;
    int batch_step, head_step, member_step; // a head of K has a group of members in Q
};

// The keys that a query may see. If there are none, its result is 0.
struct key_range {
    int first, end;
};

struct attention {
    int batches, heads, members, queries, keys, depth;
    int chunk, batch; // the queries, and the keys, that are taken at once
    struct scale scale;
    struct heads q, k, v, out, ranges, biases; // the last two have a row for each query of a group
    struct heads k_scales, v_scales; // if it has one, that side is int8 already, and in DDR
    struct matrix rounded;           // in DDR: K and then V, for each core
    struct channel *channels;        // K's and then V's
    int *gains, *means;
    int16_t *rounded_queries;
    struct attention_view *views;
    char *ring;
    int ring_bytes, cores;
};

EPU_INLINE struct matrix matrix_of(const struct attention *job, struct heads x, int head,
                                   int member) {
    return moved_on(x.first, head / job->heads * x.batch_step + head % job->heads * x.head_step +
                                 member * x.member_step);
}

// Gives each channel of K its step as a share of 2^(the result + 22), in 2^-31.
EPU_INLINE int choose_gains(const struct attention *job) {
    int top = INT32_MIN;
    pe_for (at, job->depth)
        top = GREATER(top, job->channels[at].exponent - headroom(job->channels[at].step));
    top = pe_max(top);
    pe_for (at, job->depth) {
        int step = job->channels[at].step, spare = headroom(step);
        job->gains[at] =
            halved(shift_left(step, spare + 1), top - job->channels[at].exponent + spare);
    }
    pe_sync();
    return top;
}

// ---- Queries and results

// A chunk's queries that belong to one member, from number `at` in the chunk on.
struct segment {
    int member, at;
    struct box box;
};

EPU_INLINE struct segment segment_at(const struct attention *job, int first, int at, int count) {
    int query = (first + at) % job->queries;
    return (struct segment){(first + at) / job->queries,
                            at,
                            {query, LESSER(count - at, job->queries - query), 0, 4 * job->depth}};
}

EPU_INLINE struct key_range range_of(const struct attention *job, struct block ranges, int query) {
    return is_present(job->ranges.first) ? *(struct key_range *)rows_from(ranges, query).at
                                         : (struct key_range){0, job->keys};
}

EPU_INLINE int view_scale(const struct attention *job, struct scale query, int top) {
    int scale = upper_product(query.factor, job->scale.factor);
    int power = query.exponent + job->scale.exponent + top + 22 + 32 + 39;
    return power > 0 ? doubled(scale, power) : halved(scale, -power);
}

// Leaves each query's scale where its view will be.
EPU_INLINE void round_queries(const struct attention *job, int head, struct segment segment) {
    EPU_BUFFER struct row_batch batch;
    struct matrix q = matrix_of(job, job->q, head, segment.member);
    request_block(q, segment.box, 0);
    batch = (struct row_batch){block_of(q, segment.box, 0),
                               segment.box.rows,
                               job->depth,
                               .rounded = (char *)(job->rounded_queries + segment.at * job->depth),
                               .limit = INT16_MAX,
                               .spread = 2 * segment.box.rows <= pe_count(),
                               .scales = {(char *)(job->views + segment.at), sizeof *job->views},
                               .terms = (const char *)job->gains};
    dma_wait_in(0);
    epu_round_rows_with_gains(&batch);
}

EPU_INLINE void make_views(const struct attention *job, int count, struct block ranges, int top) {
    pe_for (query, count) {
        struct key_range range = range_of(job, ranges, query);
        struct scale own = {job->views[query].scale, (int)job->views[query].first};
        epu_assert(own.exponent != NOT_FINITE, "attention: a query is infinite or NaN");
        job->views[query] =
            (struct attention_view){view_scale(job, own, top), range.first, GREATER(range.end, 1)};
    }
}

EPU_INLINE void give_results(const struct attention *job, int head, struct segment segment,
                             struct block ranges) {
    struct matrix out = matrix_of(job, job->out, head, segment.member);
    struct block to = block_of(out, segment.box, 0);
    dma_wait_out(0);
    struct block means = rows_from((struct block){(char *)job->means, 4 * job->depth}, segment.at);
    epu_restore_channels(in_ocm((struct channel_block){means, to, segment.box.rows, job->depth,
                                                       job->channels + job->depth}));
    pe_for (row, segment.box.rows)
        if (range_of(job, ranges, segment.at + row).end == 0)
            for (int k = 0; k < job->depth; k++)
                ((int *)rows_from(to, row).at)[k] = 0;
    send_block(out, segment.box, 0);
}

// ---- The step

struct head {
    int number, top;
    struct block ranges;
};

// Keys that no query sees, such as the unused end of a cache, are not even read.
EPU_INLINE int keys_seen(const struct attention *job, struct block ranges) {
    int end = 1;
    if (!is_present(job->ranges.first))
        return job->keys;
    pe_for (query, ranges.stride ? job->members * job->queries : 1)
        end = GREATER(end, range_of(job, ranges, query).end);
    return pe_max(end);
}

EPU_INLINE struct head start_head(const struct attention *job, int number,
                                  struct attention_job *plain) {
    struct matrix ranges = matrix_of(job, job->ranges, number, 0);
    struct box all = {0, job->members * job->queries, 0, sizeof(struct key_range)};
    int bytes = job->keys * job->depth, own = 2 * bytes * (job->cores > 1 ? core_index() : 0);
    request_block(ranges, all, 0);
    dma_wait();
    int length = keys_seen(job, block_of(ranges, all, 0));
    struct batches rows = {length, job->depth, job->batch};
    struct epu_place keys =
        as_int8(rows, matrix_of(job, job->k, number, 0), matrix_of(job, job->k_scales, number, 0),
                moved_on(job->rounded, own), job->channels);
    struct epu_place values =
        as_int8(rows, matrix_of(job, job->v, number, 0), matrix_of(job, job->v_scales, number, 0),
                moved_on(job->rounded, own + bytes), job->channels + job->depth);
    *plain = (struct attention_job){.key_tensor = keys.buffer,
                                    .key_offset = keys.at,
                                    .value_tensor = values.buffer,
                                    .value_offset = values.at,
                                    .length = length,
                                    .depth = job->depth,
                                    .queries = job->rounded_queries,
                                    .views = job->views,
                                    .results = job->means,
                                    .work = job->ring,
                                    .work_bytes = job->ring_bytes};
    struct head head = {number, choose_gains(job), block_of(ranges, all, 0)};
    dma_wait();
    return head;
}

EPU_INLINE void attend_chunk(const struct attention *job, struct head head, int first,
                             struct biased_job *call) {
    int count = LESSER(job->chunk, job->members * job->queries - first);
    struct matrix biases = matrix_of(job, job->biases, head.number, 0);
    struct box box = {first, count, 0, 4 * ((job->keys + 3) & ~3)};
    struct block ranges = rows_from(head.ranges, first);
    for (int at = 0; at < count; at += segment_at(job, first, at, count).box.rows)
        round_queries(job, head.number, segment_at(job, first, at, count));
    make_views(job, count, ranges, head.top);
    request_block(biases, box, 0);
    call->plain.count = count;
    call->stack = job->rounded.buffers; // idle by now
    call->stack_bytes = 2 * job->rounded.buffer_bytes;
    call->has_biases = is_present(biases);
    call->biases = block_of(biases, box, 0).at;
    call->bias_step = block_of(biases, box, 0).stride;
    dma_wait_in(0);
    epu_attend_biased(call, ATTEND_MEAN_BITS + ATTEND_FULL_ROWS);
    for (int at = 0; at < count; at += segment_at(job, first, at, count).box.rows)
        give_results(job, head.number, segment_at(job, first, at, count), ranges);
}

// Cores share the chunks of all the heads. Two that share a head both round its K and V.
EPU_INLINE void sequence_attention(const struct attention *job) {
    EPU_BUFFER struct biased_job call;
    int chunks = (job->members * job->queries + job->chunk - 1) / job->chunk;
    struct share share = own_share(job->batches * job->heads * chunks, job->cores);
    for (int at = share.first; at < share.end;) {
        struct head head = start_head(job, at / chunks, &call.plain);
        do
            attend_chunk(job, head, at % chunks * job->chunk, &call);
        while (++at < share.end && at % chunks);
    }
    dma_wait();
}

#endif
