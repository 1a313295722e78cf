// The operands of attention, which have a matrix for each head.
#ifndef EPU_SEQUENCE_HEADS_H
#define EPU_SEQUENCE_HEADS_H

#include <epu/sequence/blocks.h>

// A head of K and V serves a group of members in Q. Their queries are numbered across the group.
struct attention_shape {
    int batches, heads, members, queries, keys, depth;
};

// Steps are in bytes.
struct heads {
    struct matrix first;
    int batch_step, head_step, member_step;
};

// `head` counts across the batches.
EPU_INLINE struct matrix matrix_of(const struct attention_shape *shape, struct heads x, int head,
                                   int member) {
    return moved_on(x.first, index_quotient(head, shape->heads) * x.batch_step +
                                 index_remainder(head, shape->heads) * x.head_step +
                                 member * x.member_step);
}

// Unlike request_block, this repeats a row whose stride is 0. It returns how many transfers it
// started.
EPU_INLINE int request_rows(char *to, struct matrix x, struct box box) {
    if (!is_in_ddr(x))
        return 0;
    bool is_one_run = box.width == x.stride;
    dma_in_2d_at(to, x.place.buffer, offset_of_box(x, box),
                 is_one_run ? box.width * box.rows : box.width, is_one_run ? 1 : box.rows,
                 box.width, x.stride);
    return 1;
}

// ---- Keys and values

// K or V. If it is a concatenation, both parts are in DDR and pass through the buffers of `rows`.
struct side {
    struct heads rows, later_rows;
    int split; // the first key of `later_rows`
    int bytes; // of an element: FP32, FP16 or int8
    struct heads
        scales; // of int8: for each channel a float, or with `has_channels` a struct channel
    bool has_channels;
};

EPU_INLINE struct block block_of_side(const struct attention_shape *shape, const struct side *x,
                                      int head, struct box box, int turn) {
    struct block block = block_of(matrix_of(shape, x->rows, head, 0), box, turn);
    return (struct block){block.at, is_in_ddr(x->rows.first) ? box.width : block.stride};
}

EPU_INLINE int request_side(const struct attention_shape *shape, const struct side *x, int head,
                            struct box box, int turn) {
    struct block to = block_of_side(shape, x, head, box, turn);
    struct box early = box, late = box;
    if (!is_present(x->later_rows.first))
        return request_rows(to.at, matrix_of(shape, x->rows, head, 0), box);
    early.rows = GREATER(LESSER(x->split - box.row, box.rows), 0);
    late.row += early.rows - x->split;
    late.rows -= early.rows;
    int transfers = 0;
    if (early.rows)
        transfers += request_rows(to.at, matrix_of(shape, x->rows, head, 0), early);
    if (late.rows)
        transfers += request_rows(rows_from(to, early.rows).at,
                                  matrix_of(shape, x->later_rows, head, 0), late);
    return transfers;
}

// ---- Masks

// The keys that a query may see: at least one, even if its result is to be 0.
struct key_range {
    int has_result, first, end;
};

// Within their ranges, all the queries of a mask have no biases, or share a row of them, or
// neither.
enum { NO_BIASES, SHARED_BIASES, OWN_BIASES };

// The keys that any query of a head sees. The others, such as a cache's unused end, are not read.
struct key_extent {
    int biases, first, end;
};

// A bias is a logit: a logarithm to base 2, in steps of 1/256. Any of these may be left out.
struct mask {
    struct heads extents; // its stride is the size of them all
    struct heads ranges, shared, biases;
};

EPU_INLINE void fetch_extents(const struct mask *mask) {
    if (request_block(mask->extents.first, (struct box){0, 1, 0, mask->extents.first.stride}, 0))
        dma_wait_in(0);
}

EPU_INLINE struct key_extent extent_of(const struct attention_shape *shape, const struct mask *mask,
                                       int head) {
    struct heads all = mask->extents;
    if (!is_present(all.first))
        return (struct key_extent){NO_BIASES, 0, shape->keys};
    all.first.place.at = (int)block_of(all.first, (struct box){0}, 0).at;
    return *(const struct key_extent *)matrix_of(shape, all, head, 0).place.at;
}

#endif
