// A linear layer: out = gate(rows x weights + bias), plus or times another matrix.
//
// The tiles of the result are taken row by row, and each in pieces of the depth. While one is on
// the MAC units, DMA brings what the next one lacks and takes the last one away.
#ifndef EPU_SEQUENCE_PRODUCT_H
#define EPU_SEQUENCE_PRODUCT_H

#include <epu/sequence/blocks.h>

enum join { JOIN_NONE, JOIN_ADD, JOIN_MULTIPLY };

// What a column of weights has besides them. With a row's scale, a sum stands for
//
//     (sum x factor x the row's factor x 2^(exponent + the row's exponent - 63) + bias)
//         x 2^bias_exponent
struct column {
    int factor, exponent, bias, bias_exponent;
};

struct product_side {
    const char *lines;
    int step;
    const char *scales;
    int count;
};

struct product_results {
    char *at;
    int held_step, broadcast_step;
};

// The job of sequence_product.s. All of it is in OCM, and steps are in bytes.
struct product_tile {
    struct product_side held, broadcast;
    int depth;
    struct product_results out, other;
    int is_first, is_last; // of the pieces; between them `out` holds the sums
    int join;
    int gate_fraction; // the fraction bits at which the table spans all integers, or 0 for no gate
    const int *gate;
};

EPU_ROUTINE_(epu_product_by_columns_16, struct product_tile);
EPU_ROUTINE_(epu_product_by_columns_8, struct product_tile);
EPU_ROUTINE_(epu_product_by_rows_16, struct product_tile);
EPU_ROUTINE_(epu_product_by_rows_8, struct product_tile);

struct extent {
    int rows, columns, depth;
};

struct product {
    struct extent whole, tile;
    struct matrix rows, row_scales, weights, columns, other, out;
    int element_bytes; // of the rows
    bool holds_rows;   // the PEs take a row each, and not a column
    enum join join;
    int gate_fraction;
    const int *gate;
    int cores;
};

// A piece of a tile. Each `turn` counts how often the blocks that depend on it have changed.
struct product_step {
    struct extent at;
    int rows_turn, weights_turn, row_turn, column_turn, tile_turn;
};

struct product_boxes {
    struct extent size;
    struct box rows, row_scales, weights, columns, out;
};

EPU_INLINE struct product_boxes boxes_at(const struct product *job, struct extent at) {
    struct extent size = {LESSER(job->tile.rows, job->whole.rows - at.rows),
                          LESSER(job->tile.columns, job->whole.columns - at.columns),
                          LESSER(job->tile.depth, job->whole.depth - at.depth)};
    int bytes = job->element_bytes;
    return (struct product_boxes){size,
                                  {at.rows, size.rows, at.depth * bytes, size.depth * bytes},
                                  {at.rows, size.rows, 0, sizeof(struct scale)},
                                  {at.columns, size.columns, at.depth, size.depth},
                                  {at.columns, size.columns, 0, sizeof(struct column)},
                                  {at.rows, size.rows, 4 * at.columns, 4 * size.columns}};
}

EPU_INLINE bool is_last_piece(const struct product *job, struct extent at) {
    return at.depth + job->tile.depth >= job->whole.depth;
}

EPU_INLINE struct product_step step_after(const struct product *job, struct product_step step) {
    bool has_pieces = job->tile.depth < job->whole.depth, is_new_tile = is_last_piece(job, step.at);
    bool is_new_row = is_new_tile && step.at.columns + job->tile.columns >= job->whole.columns;
    bool is_new_column = is_new_tile && job->tile.columns < job->whole.columns;
    step.at.depth = is_new_tile ? 0 : step.at.depth + job->tile.depth;
    step.at.columns = is_new_row ? 0 : step.at.columns + is_new_tile * job->tile.columns;
    step.at.rows += is_new_row * job->tile.rows;
    step.rows_turn += is_new_row | has_pieces;
    step.weights_turn += is_new_column | has_pieces;
    step.row_turn += is_new_row;
    step.column_turn += is_new_column;
    step.tile_turn += is_new_tile;
    return step;
}

// Asks for the blocks that differ from those of `last`, and returns the number of transfers.
EPU_INLINE int request_step(const struct product *job, struct product_step step,
                            struct product_step last) {
    struct product_boxes boxes = boxes_at(job, step.at);
    int transfers = 0;
    if (step.weights_turn != last.weights_turn)
        transfers += request_block(job->weights, boxes.weights, step.weights_turn);
    if (step.column_turn != last.column_turn)
        transfers += request_block(job->columns, boxes.columns, step.column_turn);
    if (step.rows_turn != last.rows_turn)
        transfers += request_block(job->rows, boxes.rows, step.rows_turn);
    if (step.row_turn != last.row_turn)
        transfers += request_block(job->row_scales, boxes.row_scales, step.row_turn);
    if (is_last_piece(job, step.at))
        transfers += request_block(job->other, boxes.out, step.tile_turn);
    return transfers;
}

EPU_INLINE struct product_side side_of(struct block lines, struct block scales, int count) {
    return (struct product_side){lines.at, lines.stride, scales.at, count};
}

EPU_INLINE struct product_results results_in(const struct product *job, struct block block) {
    return (struct product_results){block.at, job->holds_rows ? block.stride : 4,
                                    job->holds_rows ? 4 : block.stride};
}

EPU_INLINE void compute_step(const struct product *job, struct product_step step) {
    EPU_BUFFER struct product_tile tile;
    struct product_boxes boxes = boxes_at(job, step.at);
    struct product_side rows =
        side_of(block_of(job->rows, boxes.rows, step.rows_turn),
                block_of(job->row_scales, boxes.row_scales, step.row_turn), boxes.size.rows);
    struct product_side weights =
        side_of(block_of(job->weights, boxes.weights, step.weights_turn),
                block_of(job->columns, boxes.columns, step.column_turn), boxes.size.columns);
    tile = (struct product_tile){job->holds_rows ? rows : weights,
                                 job->holds_rows ? weights : rows,
                                 boxes.size.depth,
                                 results_in(job, block_of(job->out, boxes.out, step.tile_turn)),
                                 results_in(job, block_of(job->other, boxes.out, step.tile_turn)),
                                 step.at.depth == 0,
                                 is_last_piece(job, step.at),
                                 job->join,
                                 job->gate_fraction,
                                 job->gate};
    dma_wait_out(1);
    if (job->holds_rows)
        job->element_bytes == 2 ? epu_product_by_rows_16(&tile) : epu_product_by_rows_8(&tile);
    else
        job->element_bytes == 2 ? epu_product_by_columns_16(&tile)
                                : epu_product_by_columns_8(&tile);
    if (is_last_piece(job, step.at))
        send_block(job->out, boxes.out, step.tile_turn);
}

EPU_INLINE void sequence_product(const struct product *job) {
    int across = (job->whole.columns + job->tile.columns - 1) / job->tile.columns;
    int down = (job->whole.rows + job->tile.rows - 1) / job->tile.rows;
    struct share share = own_share(down * across, job->cores);
    struct product_step step = {
        {share.first / across * job->tile.rows, share.first % across * job->tile.columns, 0},
        .tile_turn = share.first};
    if (share.first < share.end)
        request_step(job, step, (struct product_step){{0}, -1, -1, -1, -1, -1});
    while (step.tile_turn < share.end) {
        struct product_step next = step_after(job, step);
        dma_wait_in(next.tile_turn < share.end ? request_step(job, next, step) : 0);
        compute_step(job, step);
        step = next;
    }
    dma_wait();
}

#endif
