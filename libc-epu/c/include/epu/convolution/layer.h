// A convolution of a compiled graph, with what follows it. It is not meant for other programs.
//
// Images are channel-last. The cores share out parts: some rows of the result for some filters. A
// part goes a band of rows at a time. It rounds the lines that the band needs into a padded copy,
// and sweeps that past each chunk of filters. docs/internals/graph-compiler.md has the reasons.
#ifndef EPU_CONVOLUTION_LAYER_H
#define EPU_CONVOLUTION_LAYER_H

#include <epu/convolution/rounding.h>
#include <epu/convolution/sweeps.h>

EPU_INLINE void pool_band(const struct epu_convolution *job, const struct conv_band *band, int to) {
    epu_pool_job = job->pool;
    epu_pool_job.from = job->unpooled;
    epu_pool_job.to = to;
    epu_pool_job.lines = band->sum_rows;
    epu_pool_job.top = band->row * job->pool.line_stride - job->pool_top - band->sum_row;
    epu_pool_job.rows = band->rows;
    pe_sync();
    epu_convolution_pool(&epu_pool_job);
}

// Rounds the band, which has been asked for, and sets the fixed point of its results.
EPU_INLINE void prepare_band(const struct epu_convolution *job, struct conv_part *part,
                             const struct conv_band *band, const struct conv_band *next) {
    const struct epu_image *residual = &job->residual;
    fetch_residual(job, part, band);
    if ((next->image == job->images) & (part->number + core_count() >= job->parts) &
        !epu_feed.may_pass) {
        epu_feed.may_pass = true;
        feed_more();
    }
    pad_band(job, band);
    if (lies_in_ddr(job->input.data))
        feed_wait(part->input_number);
    float peak = round_band(job, part, band);
    if (next->image < job->images)
        fetch_input(job, part, next);
    if (residual->bytes && !residual->peak_count) {
        feed_wait(part->residual_number);
        part->residual_peak = measured_peak(residual_address(job, band), residual->bytes, 0,
                                            band->rows * job->row_size, 1);
    }
    choose_fixed_point(peak, float_from_bits(part->residual_peak),
                       job->input.bytes == 1 ? 0 : 1 / (float)job->limit, job->gain, job->offset,
                       job->least, job->greatest, job->output.bytes == 1);
}

// Returns the results' peak.
EPU_INLINE int make_band(const struct epu_convolution *job, struct conv_part *part,
                         const struct conv_band *band, bool is_last) {
    const struct epu_image *y = &job->output;
    int to = result_start(job, y, band);
    if (lies_in_ddr(y->data)) {
        to = y->buffer + (part->bands_sent++ & 1) * job->output_buffer_step;
        dma_wait_out(1);
    }
    int peak = sweep_band(job, part, band, job->unpooled ? job->unpooled : to, is_last);
    if (job->unpooled)
        pool_band(job, band, to);
    if (lies_in_ddr(y->data))
        send_results(job, part, band, to);
    return y->peak_count ? real_peak(peak) : 0;
}

// What is small and needed first is asked for first.
EPU_INLINE void begin_image(const struct epu_convolution *job, struct conv_part *part, int image) {
    int room = job->peak_buffer + 4;
    int input_peaks = fetch_peaks(&job->input, image, room);
    int residual_peaks = fetch_peaks(&job->residual, image, room + 4 * job->input.peak_count);
    int last = epu_feed.transfers;
    if (!image) {
        struct conv_band band = band_at(job, part, 0, part->first_row);
        fetch_input(job, part, &band);
        feed_more();
    }
    if (lies_in_ddr(job->input.peaks) || lies_in_ddr(job->residual.peaks))
        feed_wait(last);
    part->input_peak = peak_of(&job->input, input_peaks);
    part->residual_peak = peak_of(&job->residual, residual_peaks);
}

EPU_INLINE void convolve_part(const struct epu_convolution *job, struct conv_part *part) {
    for (int image = 0; image < job->images; image++) {
        int peak = 0;
        begin_image(job, part, image);
        for (int row = part->first_row; row < part->end_row; row += job->band_rows) {
            bool ends = row + job->band_rows >= part->end_row;
            struct conv_band band = band_at(job, part, image, row);
            struct conv_band next =
                band_at(job, part, image + ends, ends ? part->first_row : row + job->band_rows);
            prepare_band(job, part, &band, &next);
            if (!part->turn && !part->first_slot)
                hold_first_chunk(job->layer);
            int found = make_band(job, part, &band, next.image == job->images);
            peak = GREATER(peak, found);
        }
        if (job->output.peak_count)
            store_peak(job, part, image, peak);
    }
    dma_wait_out(0);
}

EPU_INLINE struct conv_part part_numbered(const struct epu_convolution *job, int number) {
    int row_part = number ? index_quotient(number, job->shares) : 0;
    struct conv_part part = {.number = number};
    part.first_row = row_part * job->part_rows;
    part.end_row = LESSER(part.first_row + job->part_rows, job->rows);
    part.first_block = (number - row_part * job->shares) * job->part_blocks;
    part.end_block = LESSER(part.first_block + job->part_blocks, job->blocks);
    part.loads = part.chunks = (part.end_block - part.first_block) * job->spans * job->cuts;
    if (part.chunks > 2) // else they stay in LRM
        part.loads *=
            job->images *
            index_quotient(part.end_row - part.first_row + job->band_rows - 1, job->band_rows);
    return part;
}

// A core has several parts only if the graph was compiled for more cores than it has.
EPU_INLINE void epu_convolve(const struct epu_convolution *job) {
    epu_assert(job->lanes <= pe_count(), "the graph was compiled for more PEs");
    describe_sweeps(job);
    feed_enter(job->layer);
    for (int number = core_index(); number < job->parts; number += core_count()) {
        struct conv_part part = part_numbered(job, job->parts > 1 ? number : 0);
        part.first_slot = feed_begin_part(number, part.loads);
        convolve_part(job, &part);
        if (job->parts == 1)
            break;
    }
    if (core_index() >= job->parts) {
        epu_feed.may_pass = true;
        feed_more();
    }
}

#define graph_convolve(...) epu_convolve(&(const struct epu_convolution){__VA_ARGS__})

#endif
