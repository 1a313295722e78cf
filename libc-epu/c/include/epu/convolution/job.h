// What a compiled graph tells the routine in layer.h about a convolution, and how far that has got.
#ifndef EPU_CONVOLUTION_JOB_H
#define EPU_CONVOLUTION_JOB_H

#include <epu/convolution/feed.h>
#include <epu/convolution/routines.h>

struct epu_image {
    struct epu_place data;
    struct epu_place peaks; // the largest magnitude that each part of its maker saw in each image
    int peak_count;         // for one image; 0 if they are not known
    int bytes;              // in an element; 0 if there is no such image
    int buffer;             // for a band, if it is in DDR
};

// Sizes count elements, and steps bytes.
struct epu_convolution {
    struct epu_image input, residual, output;
    int layer; // in epu_fed_layers

    int images, image_size, height, line, line_pitch;
    int planes; // more than 1 if the input has its channels outermost; a line is then of one
    int padded, padded_line, top, left, zero; // the rounded copy
    enum epu_integers element;
    int stride, reach;  // in lines
    int limit;          // of the rounded input
    float gain, offset; // no result is larger than the input's peak x gain + offset

    int sum_rows, width, filter_count; // before pooling
    int rows, row_size, part_rows, band_rows, output_buffer_step;
    int parts, shares, lanes, lane_bytes;
    int blocks, part_blocks, group_blocks, group_filters, group_step;
    int spans, span_step, cuts, run, whole_run, taps, tap_step, step;
    int slot_bytes, sums, peak_buffer;
    int held_columns, held_lines, column_stride, column_reach; // for a depthwise one

    float least, greatest;
    int adds_last, ties_to_odd;
    int gate_fraction; // the gate's table spans an int with that many fraction bits; 0 for none
    int unpooled, pool_top;
    struct epu_pool pool;
};

EPU_BUFFER struct epu_sweep epu_sweep_job;
EPU_BUFFER struct epu_lines epu_lines_job;
EPU_BUFFER struct epu_pool epu_pool_job;

#define SWEEP (&epu_sweep_job)

struct conv_band {
    int image, row, rows;
    int sum_row, sum_rows;
    int line, lines;           // of the padded copy; the first may be negative
    int real_line, real_lines; // those of them that are in the image
};

struct conv_part {
    int number, first_row, end_row, first_block, end_block;
    int turn, first_slot, bands_sent;
    int input_number, residual_number; // of their transfers
    int input_peak, residual_peak;     // the bits of floats
    int chunks, loads;                 // how many it has, and how often one goes to LRM
};

EPU_INLINE bool lies_in_ddr(struct epu_place place) {
    return place.buffer >= 0;
}

EPU_INLINE int element_bytes(const struct epu_convolution *job) {
    return job->element == EPU_HALVES ? 2 : 1;
}

EPU_INLINE struct conv_band band_at(const struct epu_convolution *job, const struct conv_part *part,
                                    int image, int row) {
    struct conv_band band = {image, row, LESSER(job->band_rows, part->end_row - row)};
    int first = row * job->pool.line_stride - job->pool_top;
    int end = first + (band.rows - 1) * job->pool.line_stride + job->pool.tap_lines;
    band.sum_row = GREATER(first, 0);
    band.sum_rows = LESSER(end, job->sum_rows) - band.sum_row;
    band.line = band.sum_row * job->stride - job->top;
    band.lines = (band.sum_rows - 1) * job->stride + job->reach;
    band.real_line = LESSER(GREATER(band.line, 0), band.line + band.lines);
    band.real_lines = GREATER(LESSER(band.line + band.lines, job->height) - band.real_line, 0);
    return band;
}

EPU_INLINE int first_filter(const struct epu_convolution *job, int block) {
    if (job->group_blocks == job->blocks)
        return LESSER(block * job->lanes, job->filter_count);
    int group = index_quotient(block, job->group_blocks);
    return group * job->group_filters + (block - group * job->group_blocks) * job->lanes;
}

#endif
