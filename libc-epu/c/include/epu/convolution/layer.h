// A convolution of a compiled graph, with what follows it. It is not meant for other programs.
//
// Images are channel-last. The cores share out parts: some rows of the result for some filters. A
// part goes a band of rows at a time. It rounds the lines that the band needs into a padded copy,
// and sweeps that past each chunk of filters. docs/internals/graph-compiler.md has the reasons.
#ifndef EPU_CONVOLUTION_LAYER_H
#define EPU_CONVOLUTION_LAYER_H

#include <epu/convolution/rounding.h>
#include <epu/convolution/sweeps.h>

#define graph_convolve(...)                                                                        \
    do {                                                                                           \
        *CONV = (struct epu_convolution){__VA_ARGS__};                                             \
        epu_convolve();                                                                            \
    } while (0)

EPU_INLINE void pool_band(const struct conv_band *band, int to) {
    CONV->pool.from = CONV->unpooled;
    CONV->pool.to = to;
    CONV->pool.lines = band->sum_rows;
    CONV->pool.top = band->row * CONV->pool.line_stride - CONV->pool_top - band->sum_row;
    CONV->pool.rows = band->rows;
    pe_sync();
    epu_convolution_pool(&CONV->pool);
}

// Rounds the band, which has been asked for, and sets the fixed point of its results.
EPU_INLINE void prepare_band(struct conv_part *part, const struct conv_band *band,
                             const struct conv_band *next) {
    const struct epu_image *residual = &CONV->residual;
    fetch_residual(part, band);
    if ((next->image == CONV->images) & (part->number + core_count() >= CONV->parts) &
        !epu_feed.may_pass) {
        epu_feed.may_pass = true;
        feed_more();
    }
    pad_band(band);
    feed_wait(part->input_number);
    float peak = round_band(part, band);
    if (next->image < CONV->images)
        fetch_input(part, next);
    if (residual->bytes && !residual->peak_count) {
        feed_wait(part->residual_number);
        part->residual_peak = measured_peak(residual_address(band), residual->bytes, 0,
                                            band->rows * CONV->row_size, 1);
    }
    choose_fixed_point(peak, float_from_bits(part->residual_peak));
}

// Returns the results' peak.
EPU_INLINE int make_band(struct conv_part *part, const struct conv_band *band, bool is_last) {
    const struct epu_image *y = &CONV->output;
    int to = result_start(y, band);
    if (lies_in_ddr(y->data)) {
        to = y->buffer + (part->bands_sent++ & 1) * CONV->output_buffer_step;
        dma_wait_out(1);
    }
    int peak = sweep_band(part, band, CONV->unpooled ? CONV->unpooled : to, is_last);
    if (CONV->unpooled)
        pool_band(band, to);
    if (lies_in_ddr(y->data))
        send_results(part, band, to);
    return y->peak_count ? real_peak(pe_max(peak)) : 0;
}

// What is small and needed first is asked for first.
EPU_INLINE void begin_image(struct conv_part *part, const struct conv_band *band) {
    int room = CONV->peak_buffer + 4, before = epu_feed.transfers;
    int input_peaks = fetch_peaks(&CONV->input, band->image, room);
    int residual_peaks =
        fetch_peaks(&CONV->residual, band->image, room + 4 * CONV->input.peak_count);
    int last = epu_feed.transfers;
    if (!band->image) {
        fetch_input(part, band);
        feed_more();
    }
    feed_wait(last > before ? last : 0);
    part->input_peak = greatest_word(input_peaks, CONV->input.peak_count);
    part->residual_peak = greatest_word(residual_peaks, CONV->residual.peak_count);
}

EPU_INLINE void convolve_part(struct conv_part *part) {
    struct conv_band band = band_at(part, 0, part->first_row);
    for (int image = 0; image < CONV->images; image++) {
        int peak = 0;
        begin_image(part, &band);
        while (band.image == image) {
            bool ends = band.row + band.rows == part->end_row;
            struct conv_band next =
                band_at(part, image + ends, ends ? part->first_row : band.row + band.rows);
            prepare_band(part, &band, &next);
            if (!part->turn && !part->first_slot)
                hold_first_chunk();
            int found = make_band(part, &band, next.image == CONV->images);
            peak = GREATER(peak, found);
            band = next;
        }
        if (CONV->output.peak_count)
            store_peak(part, image, peak);
    }
    dma_wait_out(0);
}

EPU_INLINE struct conv_part part_numbered(int number) {
    int row_part = number ? index_quotient(number, CONV->shares) : 0;
    struct conv_part part = {.number = number, .first_slot = epu_feed.held};
    part.first_row = row_part * CONV->part_rows;
    part.end_row = LESSER(part.first_row + CONV->part_rows, CONV->rows);
    part.first_block = (number - row_part * CONV->shares) * CONV->part_blocks;
    part.end_block = LESSER(part.first_block + CONV->part_blocks, CONV->blocks);
    part.loads = part.chunks = (part.end_block - part.first_block) * CONV->spans * CONV->cuts;
    if (part.chunks > 2) // else they stay in LRM
        part.loads *=
            CONV->images *
            index_quotient(part.end_row - part.first_row + CONV->band_rows - 1, CONV->band_rows);
    return part;
}

// A core has several parts only if the graph was compiled for more cores than it has.
static __attribute__((noinline)) void epu_convolve(void) {
    epu_assert(CONV->lanes <= pe_count(), "the graph was compiled for more PEs");
    describe_sweeps();
    feed_enter(CONV->layer);
    for (int number = core_index(); number < CONV->parts; number += core_count()) {
        struct conv_part part = part_numbered(number);
        if (number != core_index())
            feed_open(CONV->layer, number);
        if (epu_feed.layer == CONV->layer)
            epu_feed.total = part.loads;
        epu_feed.may_pass = !epu_fed_layers[CONV->layer].is_fence;
        epu_feed.held = 0;
        convolve_part(&part);
    }
    if (core_index() >= CONV->parts) {
        epu_feed.may_pass = true;
        feed_more();
    }
}

#endif
