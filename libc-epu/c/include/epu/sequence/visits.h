// The job of attention for a few queries, and how its operands come to OCM, a block at a time.
#ifndef EPU_SEQUENCE_VISITS_H
#define EPU_SEQUENCE_VISITS_H

#include <epu/sequence/heads.h>

struct few_queries {
    struct attention_shape shape;
    int side;     // of the array
    int together; // the queries that share a pass over K and V
    int rounds;   // in a block
    struct scale scale;
    struct heads q, out;
    struct side k, v;
    struct mask mask; // its `shared` is left out, and any biases are in `biases`
    int cores;
};

// A block of keys, for some of a head's queries. A pass is all the blocks for those.
struct visit {
    int pass, first_key, turn;
    struct key_extent extent;
};

EPU_INLINE int passes_in_head(const struct few_queries *job) {
    return (job->shape.members * job->shape.queries + job->together - 1) / job->together;
}

EPU_INLINE int head_of(const struct few_queries *job, struct visit visit) {
    return index_quotient(visit.pass, passes_in_head(job));
}

EPU_INLINE int first_query_of(const struct few_queries *job, struct visit visit) {
    return index_remainder(visit.pass, passes_in_head(job)) * job->together;
}

EPU_INLINE int queries_of(const struct few_queries *job, struct visit visit) {
    return LESSER(job->together,
                  job->shape.members * job->shape.queries - first_query_of(job, visit));
}

EPU_INLINE int keys_of(const struct few_queries *job, struct visit visit) {
    return LESSER(job->rounds * job->side, visit.extent.end - visit.first_key);
}

EPU_INLINE int rounds_of(const struct few_queries *job, struct visit visit) {
    return index_quotient(keys_of(job, visit) + job->side - 1, job->side);
}

EPU_INLINE bool is_biased(const struct few_queries *job, struct visit visit) {
    return is_present(job->mask.biases.first) && visit.extent.biases != NO_BIASES;
}

EPU_INLINE struct visit start_pass(const struct few_queries *job, int pass, int turn) {
    struct visit visit = {pass, .turn = turn};
    visit.extent = extent_of(&job->shape, &job->mask, head_of(job, visit));
    visit.first_key = visit.extent.first;
    return visit;
}

// The row of one of the pass's queries. In a buffer each has `room` bytes.
EPU_INLINE struct matrix row_of(const struct few_queries *job, struct heads x, struct visit visit,
                                int query, int room) {
    int number = first_query_of(job, visit) + query, queries = job->shape.queries;
    struct matrix row =
        matrix_of(&job->shape, x, head_of(job, visit), index_quotient(number, queries));
    row.buffers += query * room;
    return moved_on(row, index_remainder(number, queries) * row.stride);
}

EPU_INLINE struct box first_bytes(int bytes) {
    return (struct box){0, 1, 0, bytes};
}

// Of a matrix that comes once for each pass.
EPU_INLINE void *address_of(struct matrix row, struct visit visit) {
    return block_of(row, first_bytes(0), visit.pass).at;
}

EPU_INLINE struct matrix scales_of(const struct few_queries *job, const struct side *x,
                                   struct visit visit) {
    return matrix_of(&job->shape, x->scales, head_of(job, visit), 0);
}

EPU_INLINE struct matrix range_of(const struct few_queries *job, struct visit visit, int query) {
    return row_of(job, job->mask.ranges, visit, query, sizeof(struct key_range));
}

EPU_INLINE struct matrix biases_of(const struct few_queries *job, struct visit visit, int query) {
    return moved_on(row_of(job, job->mask.biases, visit, query, 4 * job->rounds * job->side),
                    4 * visit.first_key);
}

EPU_INLINE struct box box_of_keys(const struct few_queries *job, const struct side *x,
                                  struct visit visit) {
    return (struct box){visit.first_key, keys_of(job, visit), 0, job->shape.depth * x->bytes};
}

// Returns how many transfers it started.
EPU_INLINE int request_visit(const struct few_queries *job, struct visit visit) {
    int transfers = 0, head = head_of(job, visit), bytes = 4 * job->shape.depth;
    if (visit.first_key == visit.extent.first) {
        transfers += request_block(scales_of(job, &job->k, visit), first_bytes(bytes), visit.pass);
        transfers += request_block(scales_of(job, &job->v, visit), first_bytes(bytes), visit.pass);
        for (int query = 0; query < queries_of(job, visit); query++)
            transfers += request_block(row_of(job, job->q, visit, query, bytes), first_bytes(bytes),
                                       visit.pass) +
                         request_block(range_of(job, visit, query),
                                       first_bytes(sizeof(struct key_range)), visit.pass);
    }
    for (int query = 0; is_biased(job, visit) && query < queries_of(job, visit); query++)
        transfers += request_block(biases_of(job, visit, query),
                                   first_bytes(4 * keys_of(job, visit)), visit.turn);
    transfers +=
        request_side(&job->shape, &job->k, head, box_of_keys(job, &job->k, visit), visit.turn);
    return transfers +
           request_side(&job->shape, &job->v, head, box_of_keys(job, &job->v, visit), visit.turn);
}

#endif
