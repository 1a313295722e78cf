// A linear layer: out = gate(rows x weights + bias), plus or times another matrix.
//
// Of rows and columns, the lines of one side are held by the PEs, and those of the other are
// broadcast. A tile of the result has some lines of each. It is taken in pieces of the depth, and
// each piece in blocks of held lines, one to a PE. That is a pass, and three are under way at once:
// while one is on the MAC units, the next one's block goes from OCM to LRM, and DMA brings the
// block after that.
#ifndef EPU_SEQUENCE_PRODUCT_H
#define EPU_SEQUENCE_PRODUCT_H

#include <epu/sequence/blocks.h>

enum join { JOIN_NONE, JOIN_ADD, JOIN_MULTIPLY };

enum { GATE_TABLE_BYTES = 512 };

// What a column of weights has besides them. With a row's scale, a sum stands for
//
//     (sum x factor x the row's factor x 2^(exponent + the row's exponent - 63) + bias)
//         x 2^bias_exponent
struct column {
    int factor, exponent, bias, bias_exponent;
};

struct product_results {
    char *at;
    int held_step, broadcast_step;
};

// The job of sequence_product.s. All of it is in OCM, and steps are in bytes. Places in LRM count
// from the first bank above C's stack, and keep their data from one call to the next.
struct product_pass {
    struct block next; // the held lines of the next pass, of which `slice` bytes are loaded at once
    int next_count, next_bytes, next_place, slice, lrm_bytes;
    int held_place, held_count;
    const char *held_scales;
    struct block broadcast;
    int broadcast_count;
    const char *broadcast_scales;
    int depth;
    struct product_results out, other;
    int resumes, finishes; // between the pieces `out` holds the sums
    int join;
    int gate_fraction; // the fraction bits at which the table spans all integers, or 0 for no gate
    const int *gate;
};

EPU_ROUTINE_(epu_product_by_columns_16, struct product_pass);
EPU_ROUTINE_(epu_product_by_columns_8, struct product_pass);
EPU_ROUTINE_(epu_product_by_rows_16, struct product_pass);
EPU_ROUTINE_(epu_product_by_rows_8, struct product_pass);
EPU_ROUTINE_(epu_product_by_columns_f16, struct product_pass);
EPU_ROUTINE_(epu_product_by_rows_f16, struct product_pass);

struct extent {
    int held, broadcast, depth;
};

struct product {
    struct extent whole, pass;
    int blocks; // in a tile
    struct matrix rows, row_scales, weights, columns, other, out;
    // A second layer on the same rows may make the other matrix, a tile at a time.
    struct matrix partner_weights, partner_columns;
    char *partner_results;
    int broadcast_slots, other_slots, out_slots; // buffers; the other matrices have two
    bool keeps_broadcast;                        // its slots hold the whole depth
    int element_bytes;                           // of the rows
    bool has_halves; // rows and weights are FP16; otherwise weights are int8
    bool holds_rows;
    enum join join;
    int gate_fraction;
    const int *gate;
    int cores;
};

// Where a pass is. `chunk` numbers the blocks of the broadcast side as they arrive.
struct product_step {
    struct extent at;
    int tile, block, turn, chunk;
    bool is_partner;
};

// ---- The order of the passes

EPU_INLINE bool is_paired(const struct product *job) {
    return is_present(job->partner_weights);
}

// An array with fewer PEs than were planned for takes smaller blocks.
EPU_INLINE int block_lines(const struct product *job) {
    return LESSER(job->pass.held, pe_count());
}

EPU_INLINE int pieces_of(const struct product *job) {
    return (job->whole.depth + job->pass.depth - 1) / job->pass.depth;
}

EPU_INLINE bool is_last_piece(const struct product *job, struct product_step step) {
    return pieces_of(job) == 1 || step.at.depth + job->pass.depth >= job->whole.depth;
}

EPU_INLINE struct product_step step_after(const struct product *job, struct product_step step) {
    step.turn++;
    if (step.block + 1 < job->blocks && step.at.held + block_lines(job) < job->whole.held) {
        step.block++, step.at.held += block_lines(job);
        return step;
    }
    step.at.held -= step.block * block_lines(job);
    step.block = 0, step.chunk++;
    if (!is_last_piece(job, step)) {
        step.at.depth += job->pass.depth;
        return step;
    }
    step.at.depth = 0;
    if (!step.is_partner)
        step.tile++, step.at.held += job->blocks * block_lines(job);
    step.is_partner = is_paired(job) && !step.is_partner;
    if (step.at.held >= job->whole.held)
        step.at.held = 0, step.at.broadcast += job->pass.broadcast;
    else if (job->keeps_broadcast)
        step.chunk -= pieces_of(job);
    return step;
}

// ---- The blocks of a pass

// A box of a matrix, which has the one buffer that the box passes through.
struct part {
    struct matrix x;
    struct box box;
};

EPU_INLINE struct part part_in(struct matrix x, int number, int slots, struct box box) {
    x.buffers += index_remainder(number, slots) * x.buffer_bytes;
    return (struct part){x, box};
}

EPU_INLINE struct block block_of_part(struct part part) {
    return block_of(part.x, part.box, 0);
}

EPU_INLINE int request_part(struct part part) {
    return request_block(part.x, part.box, 0);
}

// The lines of one side, whole.
EPU_INLINE struct box lines_at(const struct product *job, struct product_step step, bool is_held) {
    int first = is_held ? step.at.held : step.at.broadcast;
    return (struct box){first, is_held ? LESSER(block_lines(job), job->whole.held - first)
                                       : LESSER(job->pass.broadcast, job->whole.broadcast - first)};
}

EPU_INLINE int depth_at(const struct product *job, struct product_step step) {
    return LESSER(job->pass.depth, job->whole.depth - step.at.depth);
}

EPU_INLINE struct matrix either(struct product_step step, struct matrix own,
                                struct matrix partner) {
    own.place = step.is_partner ? partner.place : own.place;
    return own;
}

EPU_INLINE int bytes_of_side(const struct product *job, bool is_rows) {
    return is_rows || job->has_halves ? job->element_bytes : 1;
}

EPU_INLINE struct part side_at(const struct product *job, struct product_step step, bool is_held) {
    bool is_rows = is_held == job->holds_rows;
    int bytes = bytes_of_side(job, is_rows);
    struct box box = lines_at(job, step, is_held);
    box.start = step.at.depth * bytes, box.width = depth_at(job, step) * bytes;
    return part_in(is_rows ? job->rows : either(step, job->weights, job->partner_weights),
                   is_held ? step.turn : step.chunk, is_held ? 2 : job->broadcast_slots, box);
}

EPU_INLINE struct part scales_at(const struct product *job, struct product_step step,
                                 bool is_held) {
    bool is_rows = is_held == job->holds_rows;
    struct box box = lines_at(job, step, is_held);
    box.width = is_rows ? sizeof(struct scale) : sizeof(struct column);
    return part_in(is_rows ? job->row_scales : either(step, job->columns, job->partner_columns),
                   step.turn, 2, box);
}

EPU_INLINE struct box results_box(const struct product *job, struct product_step step) {
    struct box rows = lines_at(job, step, job->holds_rows);
    struct box columns = lines_at(job, step, !job->holds_rows);
    return (struct box){rows.row, rows.rows, 4 * columns.row, 4 * columns.rows};
}

EPU_INLINE struct part other_at(const struct product *job, struct product_step step) {
    return part_in(job->other, step.turn, job->other_slots, results_box(job, step));
}

EPU_INLINE struct block partner_block(const struct product *job, struct product_step step) {
    return (struct block){job->partner_results +
                              step.block * 4 * job->pass.held * job->pass.broadcast,
                          results_box(job, step).width};
}

// Asks for all that a pass lacks but its held lines, and returns the number of transfers.
EPU_INLINE int request_rest(const struct product *job, struct product_step step, int newest_chunk) {
    int transfers = step.chunk > newest_chunk ? request_part(side_at(job, step, false)) : 0;
    if (is_last_piece(job, step))
        transfers += request_part(scales_at(job, step, true)) +
                     request_part(scales_at(job, step, false)) + request_part(other_at(job, step));
    return transfers;
}

// ---- A pass

EPU_INLINE void run_pass(const struct product *job, const struct product_pass *pass) {
    if (job->has_halves)
        job->holds_rows ? epu_product_by_rows_f16(pass) : epu_product_by_columns_f16(pass);
    else if (job->holds_rows)
        job->element_bytes == 2 ? epu_product_by_rows_16(pass) : epu_product_by_rows_8(pass);
    else
        job->element_bytes == 2 ? epu_product_by_columns_16(pass) : epu_product_by_columns_8(pass);
}

// The two pieces in LRM share no bank, if there is room for that.
EPU_INLINE int lrm_place(const struct product *job, int number) {
    int bytes = job->pass.depth * bytes_of_side(job, job->holds_rows);
    return (job->gate ? GATE_TABLE_BYTES : 0) + number * ((bytes + 255) & ~255);
}

EPU_INLINE void describe_next(const struct product *job, struct product_step next, bool is_wanted,
                              struct product_pass *pass) {
    struct part held = side_at(job, next, true);
    pass->next = block_of_part(held);
    pass->next_count = held.box.rows;
    pass->next_bytes = is_wanted ? held.box.width : 0;
    pass->next_place = lrm_place(job, next.turn & 1);
}

// A pass with no lines only loads.
EPU_INLINE void load_first_block(const struct product *job, struct product_step first,
                                 struct product_pass *pass) {
    int groups = GREATER(job->pass.broadcast / 4, 1);
    describe_next(job, first, true, pass);
    pass->slice = 4 * ((side_at(job, first, true).box.width / 4 + groups) / groups);
    pass->lrm_bytes = lrm_place(job, 2);
    pass->broadcast_count = pass->finishes = 0;
    pass->gate = job->gate;
    run_pass(job, pass);
}

EPU_INLINE struct product_results results_in(const struct product *job, struct block block) {
    return (struct product_results){block.at, job->holds_rows ? block.stride : 4,
                                    job->holds_rows ? 4 : block.stride};
}

// `sent` counts the blocks of results that have left, and so tells which buffer is this one's.
EPU_INLINE void take_step(const struct product *job, struct product_step step, int *sent,
                          struct product_pass *pass) {
    int ahead = is_last_piece(job, step) ? 0 : step.block;
    struct part out = part_in(job->out, *sent + ahead, job->out_slots, results_box(job, step));
    pass->held_place = lrm_place(job, step.turn & 1);
    pass->held_count = lines_at(job, step, true).rows;
    pass->held_scales = block_of_part(scales_at(job, step, true)).at;
    pass->broadcast = block_of_part(side_at(job, step, false));
    pass->broadcast_count = lines_at(job, step, false).rows;
    pass->broadcast_scales = block_of_part(scales_at(job, step, false)).at;
    pass->depth = depth_at(job, step);
    pass->out = results_in(job, step.is_partner ? partner_block(job, step) : block_of_part(out));
    pass->other = results_in(job, is_paired(job) ? partner_block(job, step)
                                                 : block_of_part(other_at(job, step)));
    pass->resumes = step.at.depth;
    pass->finishes = is_last_piece(job, step);
    pass->join = step.is_partner ? JOIN_NONE : job->join;
    pass->gate_fraction = step.is_partner ? 0 : job->gate_fraction;
    if (!step.is_partner)
        dma_wait_out(job->out_slots - 1 - ahead);
    run_pass(job, pass);
    if (is_last_piece(job, step) && !step.is_partner) {
        send_block(out.x, out.box, 0);
        ++*sent;
    }
}

EPU_INLINE void sequence_product(const struct product *job) {
    EPU_BUFFER struct product_pass pass;
    int width = job->blocks * block_lines(job), across = (job->whole.held + width - 1) / width;
    int down = (job->whole.broadcast + job->pass.broadcast - 1) / job->pass.broadcast;
    struct share share = own_share(down * across, job->cores);
    if (share.first == share.end)
        return;
    int line = share.first ? share.first / across : 0, sent = 0, newest_chunk = 0;
    struct product_step step = {{(share.first - line * across) * width, line * job->pass.broadcast},
                                .tile = share.first,
                                .is_partner = is_paired(job)};
    struct product_step next = step_after(job, step);
    request_part(side_at(job, step, true));
    int transfers = request_rest(job, step, -1);
    dma_wait_in(transfers + (next.tile < share.end ? request_part(side_at(job, next, true)) : 0));
    load_first_block(job, step, &pass);
    while (step.tile < share.end) {
        struct product_step later = step_after(job, next);
        transfers = next.tile < share.end ? request_rest(job, next, newest_chunk) : 0;
        transfers += later.tile < share.end ? request_part(side_at(job, later, true)) : 0;
        newest_chunk = GREATER(newest_chunk, next.chunk);
        describe_next(job, next, next.tile < share.end, &pass);
        dma_wait_in(transfers);
        take_step(job, step, &sent, &pass);
        step = next, next = later;
    }
    dma_wait();
}

#endif
