// A convolution of a compiled graph, with what follows it. It is not meant for other programs.
//
// Images are channel-last. The cores share out parts: some rows of the result for some filters. A
// part goes a band of rows at a time. It rounds the lines that the band needs into a padded copy,
// and sweeps that past each chunk of filters. docs/internals/graph-compiler.md has the reasons.
#ifndef EPU_GRAPH_CONVOLUTION_H
#define EPU_GRAPH_CONVOLUTION_H

#include <epu/graph_filters.h>
#include <epu/graph_routines.h>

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
    struct epu_filters filters, next_filters;
    int is_fed;     // the layer before has started its filters
    int holds_next; // the last sweep brings the next layer's first chunk to LRM

    int images, image_size, height, line, line_pitch;
    int planes; // more than 1 if the input has its channels outermost; a line is then of one
    int padded, padded_line, top, left, zero; // the rounded copy
    enum epu_integers element;
    int stride, reach;  // in lines
    int limit;          // of the rounded input
    float gain, offset; // no result is larger than the input's peak x gain + offset

    int sum_rows, width, filter_count; // before pooling
    int rows, row_size, part_rows, band_rows, output_buffer_step;
    int blocks, part_blocks, group_blocks, group_filters, group_step;
    int spans, span_step, cuts, run, whole_run, taps, tap_step, step;
    int slot_bytes, sums, peak_buffer;
    int held_columns, held_lines, column_stride, column_reach; // for a depthwise one

    float least, greatest;
    int adds_last;
    int gate_fraction; // the gate's table spans an int with that many fraction bits; 0 for none
    int unpooled, pool_lines, pool_stride, pool_top;
    struct epu_pool pool;
};

EPU_BUFFER struct epu_convolution epu_convolution_job;
EPU_BUFFER struct epu_sweep epu_sweep_job;
EPU_BUFFER struct epu_lines epu_lines_job;

#define graph_convolve(...)                                                                        \
    do {                                                                                           \
        epu_convolution_job = (struct epu_convolution){__VA_ARGS__};                               \
        epu_convolve();                                                                            \
    } while (0)

#define JOB (&epu_convolution_job)
#define SWEEP (&epu_sweep_job)

struct band {
    int image, row, rows;
    int sum_row, sum_rows;
    int line, lines;           // of the padded copy; the first may be negative
    int real_line, real_lines; // those of them that are in the image
};

struct part {
    int number, first_row, end_row, first_block, end_block;
    int turn, first_slot, bands_sent;
    int input_number, residual_number; // of their transfers
    int input_peak, residual_peak;     // the bits of floats
    bool owes_next;                    // it has yet to start the next layer's filters
    int next_number;                   // of the first of those transfers, or 0
    struct epu_feed feed;
};

EPU_INLINE bool lies_in_ddr(struct epu_place place) {
    return place.buffer >= 0;
}

EPU_INLINE int element_bytes(void) {
    return JOB->element == EPU_HALVES ? 2 : 1;
}

EPU_INLINE struct band band_at(const struct part *part, int image, int row) {
    struct band band = {image, row, LESSER(JOB->band_rows, part->end_row - row)};
    int first = row * JOB->pool_stride - JOB->pool_top;
    int end = first + (band.rows - 1) * JOB->pool_stride + JOB->pool_lines;
    band.sum_row = GREATER(first, 0);
    band.sum_rows = LESSER(end, JOB->sum_rows) - band.sum_row;
    band.line = band.sum_row * JOB->stride - JOB->top;
    band.lines = (band.sum_rows - 1) * JOB->stride + JOB->reach;
    band.real_line = LESSER(GREATER(band.line, 0), band.line + band.lines);
    band.real_lines = GREATER(LESSER(band.line + band.lines, JOB->height) - band.real_line, 0);
    return band;
}

EPU_INLINE int first_filter(int block) {
    if (JOB->group_blocks == JOB->blocks)
        return LESSER(block * JOB->filters.lanes, JOB->filter_count);
    int group = index_quotient(block, JOB->group_blocks);
    return group * JOB->group_filters + (block - group * JOB->group_blocks) * JOB->filters.lanes;
}

// ---- Bringing a band in

EPU_INLINE int input_start(const struct band *band) {
    return JOB->input.data.at +
           (band->image * JOB->image_size + band->real_line * JOB->line_pitch) * JOB->input.bytes;
}

EPU_INLINE int result_start(const struct epu_image *image, const struct band *band) {
    return image->data.at + (band->image * JOB->rows + band->row) * JOB->row_size * image->bytes;
}

EPU_INLINE void fetch_input(struct part *part, const struct band *band) {
    if (!lies_in_ddr(JOB->input.data) || !band->real_lines)
        return;
    int bytes = JOB->line * JOB->input.bytes;
    bool is_dense = JOB->line == JOB->line_pitch;
    int rows = is_dense ? JOB->planes : band->real_lines;
    int pitch = (is_dense ? JOB->height : 1) * JOB->line_pitch * JOB->input.bytes;
    bytes *= is_dense ? band->real_lines : 1;
    dma_in_2d_at((void *)JOB->input.buffer, JOB->input.data.buffer, input_start(band), bytes, rows,
                 bytes, pitch);
    part->input_number = ++part->feed.transfers;
}

// A band of results, as rows of a transfer: all of it, or the part's filters of each pixel.
struct strip {
    int skip, bytes, rows, pitch;
};

EPU_INLINE struct strip strip_of(const struct part *part, const struct band *band, int bytes,
                                 bool is_whole) {
    if (is_whole || JOB->part_blocks == JOB->blocks)
        return (struct strip){0, band->rows * JOB->row_size * bytes, 1, 0};
    int first = first_filter(part->first_block);
    return (struct strip){first * bytes, (first_filter(part->end_block) - first) * bytes,
                          band->rows * JOB->width, JOB->filter_count * bytes};
}

EPU_INLINE void fetch_residual(struct part *part, const struct band *band) {
    const struct epu_image *x = &JOB->residual;
    if (!x->bytes || !lies_in_ddr(x->data))
        return;
    struct strip strip = strip_of(part, band, x->bytes, !x->peak_count);
    dma_in_2d_at((void *)(x->buffer + strip.skip), x->data.buffer,
                 result_start(x, band) + strip.skip, strip.bytes, strip.rows, strip.pitch,
                 strip.pitch);
    part->residual_number = ++part->feed.transfers;
}

EPU_INLINE int residual_address(const struct band *band) {
    return lies_in_ddr(JOB->residual.data) ? JOB->residual.buffer
                                           : result_start(&JOB->residual, band);
}

EPU_INLINE void feed_next_layer(struct part *part, bool is_last_band) {
    if (!part->owes_next || !is_last_band || part->feed.fetched < part->feed.total)
        return;
    int count = feed_ahead(&JOB->next_filters);
    part->next_number = count ? part->feed.transfers + 1 : 0;
    part->feed.transfers += count;
    part->owes_next = false;
}

// ---- Scales

// Returns where the image's peaks will be. `buffer` is room for them.
EPU_INLINE int fetch_peaks(struct part *part, const struct epu_image *x, int image, int buffer) {
    int at = x->peaks.at + 4 * image * x->peak_count;
    if (!x->peak_count || !lies_in_ddr(x->peaks))
        return at;
    dma_in_at((void *)buffer, x->peaks.buffer, at, 4 * x->peak_count);
    part->feed.transfers++;
    return buffer;
}

static __attribute__((noinline)) int greatest_word(int at, int count) {
    int greatest = 0;
    for (int i = 0, word; i < count; i++) {
        __asm__ volatile("ld.i32 %s0, ocm[%s1]" : "=r"(word) : "r"(at + 4 * i) : "memory");
        greatest = GREATER(greatest, word);
    }
    return greatest;
}

static __attribute__((noinline)) int measured_peak(int at, int bytes, int pitch, int length,
                                                   int lines) {
    epu_lines_job = (struct epu_lines){at, bytes, pitch, .length = length, .lines = lines};
    pe_sync();
    return pe_max(epu_graph_lines(&epu_lines_job)) << (bytes == 2 ? 16 : 0);
}

// The exponent that takes a float, given by its bits, to between 2^29 and 2^30.
EPU_INLINE int exponent_for(int bits) {
    return 156 - (bits >> 23);
}

EPU_INLINE int fixed_point(float x, int exponent) {
    int bits = float_bits(x), field = exponent_field(x) + exponent;
    if (exponent_field(x) == 255 || field > 157)
        return bits < 0 ? INT32_MIN : INT32_MAX;
    return exponent_field(x) && field > 0
               ? nearest_int(float_from_bits(bits + (int)((unsigned)exponent << 23)))
               : 0;
}

// No result can reach the bound, so fixed point with that range is safe. If the bound is not
// finite, every result is a NaN.
static __attribute__((noinline)) void choose_fixed_point(float peak, float residual_peak) {
    float scale = JOB->input.bytes == 1 ? 1 : peak / (float)JOB->limit;
    int bound = float_bits(peak * JOB->gain + JOB->offset + residual_peak) & INT32_MAX;
    int exponent = exponent_for(GREATER(bound, float_bits(0x1p-126f)));
    int of_limits = JOB->output.bytes == 1 ? 0 : exponent;
    SWEEP->exponent = exponent;
    SWEEP->mantissa = (int)(mantissa_of(scale) >> 1);
    SWEEP->shift = 283 - exponent_field(scale) - exponent;
    SWEEP->poison = bound >= float_bits(INFINITY) ? float_bits(NAN) : 0;
    SWEEP->least = fixed_point(JOB->least, of_limits);
    SWEEP->greatest = fixed_point(JOB->greatest, of_limits);
}

// The bits of a result's magnitude, rounded as the result itself was.
EPU_INLINE int real_peak(int fixed) {
    int bits;
    __asm__("cvt.f32.fx %0, %1, 0" : "=r"(bits) : "r"(fixed));
    int field = (bits >> 23) - SWEEP->exponent;
    bits = fixed && field > 0 ? LESSER(field, 255) << 23 | (bits & 0x7fffff) : 0;
    bits = JOB->output.bytes == 2 ? (LESSER(bits, 0x7f800000) + 0x8000) & ~0xffff : bits;
    return bits | SWEEP->poison;
}

// ---- The rounded copy

static __attribute__((noinline)) void pad(int at, int bytes, int count, int pitch) {
    int zero = JOB->zero;
    pe_for (i, bytes)
        for (int k = 0, to = at + i_first; k < count; k++, to += pitch)
            __asm__ volatile("st.tile.u8 ocm[%s0], %1" : : "r"(to), "r"(zero) : "memory");
}

EPU_INLINE void pad_band(const struct band *band) {
    int pitch = JOB->padded_line * element_bytes(),
        line = JOB->line * JOB->planes * element_bytes();
    int first = (band->real_line - band->line) * pitch + JOB->left * element_bytes();
    int end = band->real_lines ? first + (band->real_lines - 1) * pitch + line : 0;
    if (band->real_lines && first)
        pad(JOB->padded, first, 1, 0);
    if (pitch > line && band->real_lines > 1)
        pad(JOB->padded + first + line, pitch - line, band->real_lines - 1, pitch);
    if (band->lines * pitch > end)
        pad(JOB->padded + end, band->lines * pitch - end, 1, 0);
}

// Returns the peak that stands for the limit.
EPU_INLINE float round_band(const struct part *part, const struct band *band) {
    const struct epu_image *x = &JOB->input;
    int from = lies_in_ddr(x->data) ? x->buffer : input_start(band), peak = part->input_peak;
    int pitch = lies_in_ddr(x->data) ? JOB->line : JOB->line_pitch;
    int length = JOB->line, lines = band->real_lines;
    if (x->bytes > 1 && !x->peak_count && lines)
        peak = pitch == length ? measured_peak(from, x->bytes, 0, length * lines * JOB->planes, 1)
                               : measured_peak(from, x->bytes, pitch * x->bytes, length, lines);
    peak = x->bytes == 1 ? float_bits(255.0f) : GREATER(peak, float_bits(0x1p-100f));
    if (!lines)
        return float_from_bits(peak);
    if (pitch == length && JOB->padded_line == length * JOB->planes) {
        length *= lines;
        lines = 1;
    }
    int multiplier, top_bits = (int)(mantissa_of(float_from_bits(peak)) >> 2);
    __asm__("fxdiv %0, %1, %2, 29" : "=r"(multiplier) : "r"(JOB->limit << 15), "r"(top_bits));
    int to = (band->real_line - band->line) * JOB->padded_line + JOB->left;
    epu_lines_job = (struct epu_lines){.from = from,
                                       .from_bytes = x->bytes,
                                       .from_pitch = pitch * x->bytes,
                                       .to = JOB->padded + to * element_bytes(),
                                       .to_bytes = element_bytes(),
                                       .to_step = JOB->planes * element_bytes(),
                                       .to_pitch = JOB->padded_line * element_bytes(),
                                       .length = length,
                                       .lines = lines,
                                       .exponent = exponent_for(peak),
                                       .multiplier = multiplier};
    for (int plane = 0; plane < JOB->planes; plane++) {
        pe_sync();
        epu_graph_lines(&epu_lines_job);
        epu_lines_job.from = from += length * lines * x->bytes;
        epu_lines_job.to += element_bytes();
    }
    return float_from_bits(peak);
}

// ---- Products

EPU_INLINE int slot_of(const struct part *part, int turn) {
    return graph_lrm + ((part->first_slot + turn) & 1) * JOB->slot_bytes;
}

EPU_INLINE void hold_first_chunk(struct part *part, bool is_held) {
    int from = feed_take(&part->feed, 0), bytes = JOB->filters.lane_bytes;
    if (!is_held && pe_index() < JOB->filters.lanes)
        __asm__ volatile("ld.tile.u32 lrm[%s0], ocm[%s1], %s2, %s3"
                         :
                         : "r"(graph_lrm), "r"(from), "r"(bytes / 4), "r"(bytes)
                         : "memory");
    if (JOB->gate_fraction)
        __asm__ volatile("bcast.u32 lrm[%s0], ocm[%s1], %s2"
                         :
                         : "r"(SWEEP->gate), "r"(from + JOB->filters.lanes * bytes),
                           "r"(EPU_GATE_BYTES / 4)
                         : "memory");
    feed_fetch(&part->feed, false);
}

// Gives each PE some columns of its own channel. A column's taps are adjacent, so any window is one
// run of LRM.
EPU_INLINE void hold_columns(int to, int from, int columns, int lines) {
    int bytes = element_bytes(), taps = JOB->taps, tap_step = JOB->tap_step;
    int pixel = JOB->filter_count * bytes, line_step = JOB->stride * JOB->padded_line * bytes;
    if (pe_index() < SWEEP->live_lanes)
        for (int line = 0; line < lines; line++, to += columns * taps * bytes, from += line_step)
            for (int tap = 0; tap < taps; tap++) {
#define HOLD_COLUMNS(type)                                                                         \
    __asm__ volatile("ld.tile." type " lrm[%s0], ocm[%s1], %s2, %s3, %s4, %s5, %s6"                \
                     :                                                                             \
                     : "r"(to + tap * bytes), "r"(from + tap * tap_step), "r"(columns),            \
                       "r"(pe_side() * bytes), "r"(bytes), "r"(pixel), "r"(taps * bytes)           \
                     : "memory")
                if (bytes == 2)
                    HOLD_COLUMNS("u16");
                else
                    HOLD_COLUMNS("u8");
#undef HOLD_COLUMNS
            }
}

// No PE of a depthwise convolution shares its image with another, so a broadcast is of no use.
static __attribute__((noinline)) int sweep_depthwise(int held, int rows) {
    int image = SWEEP->image, output = SWEEP->output, residual = SWEEP->residual, peak = 0;
    int bytes = element_bytes();
    SWEEP->image = held;
    for (int row = 0; row < rows; row += JOB->held_lines)
        for (int x = 0; x < JOB->width; x += JOB->held_columns) {
            int lines = LESSER(JOB->held_lines, rows - row);
            int width = LESSER(JOB->held_columns, JOB->width - x), item = row * JOB->width + x;
            int columns = (width - 1) * JOB->column_stride + JOB->column_reach;
            int corner =
                row * JOB->stride * JOB->padded_line + x * JOB->column_stride * JOB->filter_count;
            hold_columns(held, image + corner * bytes, columns, lines);
            SWEEP->items = lines * width;
            SWEEP->width = width;
            SWEEP->line_step = columns * JOB->taps * bytes;
            SWEEP->output = output + item * SWEEP->output_pitch;
            SWEEP->residual = residual + item * SWEEP->residual_pitch;
            pe_sync();
            int found = epu_graph_sweep(SWEEP);
            peak = GREATER(peak, found);
            SWEEP->next_words = 0;
        }
    return peak;
}

EPU_INLINE void load_next_layer(const struct part *part, int slot) {
    const struct epu_filters *next = &JOB->next_filters;
    SWEEP->next_from = next->buffers;
    SWEEP->next_words = next->lane_bytes / 4;
    SWEEP->next_lanes = next->lanes;
    SWEEP->next_bytes = next->lane_bytes;
    graph_lrm_contents = 2 + (slot & 1);
    feed_wait(&part->feed, part->next_number);
}

// Sweeps the band past the next chunk, and keeps the stream of chunks going.
EPU_INLINE int sweep_chunk(struct part *part, const struct band *band, int chunk, bool is_last) {
    struct epu_feed *feed = &part->feed;
    bool loads = part->turn + 1 < feed->total;
    int slot = feed->count > 2 ? part->turn : chunk;
    SWEEP->weights = slot_of(part, slot);
    SWEEP->next_to = slot_of(part, slot + 1);
    SWEEP->next_words = loads ? JOB->filters.lane_bytes / 4 : 0;
    part->turn++;
    if (loads)
        SWEEP->next_from = feed_take(feed, part->turn);
    else if (is_last && JOB->holds_next && part->next_number)
        load_next_layer(part, part->first_slot + slot + 1);
    pe_sync();
    int peak = JOB->held_lines ? sweep_depthwise(graph_lrm + 2 * JOB->slot_bytes +
                                                     (JOB->gate_fraction ? EPU_GATE_BYTES : 0),
                                                 band->sum_rows)
                               : epu_graph_sweep(SWEEP);
    feed_fetch(feed, false);
    return peak;
}

// Returns each PE's peak, in fixed point.
EPU_INLINE int sweep_band(struct part *part, const struct band *band, int output, bool is_last) {
    int peak = 0, chunk = 0, bytes = element_bytes();
    SWEEP->items = band->sum_rows * JOB->width;
    for (int block = part->first_block; block < part->end_block; block++) {
        int filter = first_filter(block), image = JOB->padded;
        if (JOB->held_lines)
            image += filter * bytes;
        else if (JOB->group_step)
            image += index_quotient(block, JOB->group_blocks) * JOB->group_step;
        SWEEP->live_lanes = first_filter(block + 1) - filter;
        SWEEP->output = output + filter * JOB->output.bytes;
        SWEEP->residual = residual_address(band) + filter * JOB->residual.bytes;
        for (int span = 0; span < JOB->spans; span++)
            for (int cut = 0; cut < JOB->cuts; cut++) {
                bool finishes = (span + 1 == JOB->spans) & (cut + 1 == JOB->cuts);
                SWEEP->image = image + span * JOB->span_step + cut * JOB->run * bytes;
                SWEEP->run = LESSER(JOB->run, JOB->whole_run - cut * JOB->run);
                SWEEP->resumes = span + cut > 0;
                SWEEP->finishes = finishes;
                if (finishes)
                    feed_wait(&part->feed, part->residual_number);
                feed_next_layer(part, is_last);
                int found =
                    sweep_chunk(part, band, chunk, is_last && chunk + 1 == part->feed.count);
                chunk++;
                peak = GREATER(peak, found);
            }
    }
    return peak;
}

// ---- Results

EPU_INLINE void pool_band(const struct band *band, int to) {
    int line_bytes = JOB->pool.width * JOB->pool.pixel_bytes;
    for (int row = 0; row < band->rows; row++) {
        int first = (band->row + row) * JOB->pool_stride - JOB->pool_top;
        int end = LESSER(first + JOB->pool_lines, JOB->sum_rows);
        first = GREATER(first, 0);
        JOB->pool.from = JOB->unpooled + (first - band->sum_row) * line_bytes;
        JOB->pool.to = to + row * JOB->row_size * JOB->output.bytes;
        JOB->pool.tap_lines = end - first;
        pe_sync();
        epu_graph_pool(&JOB->pool);
    }
}

// Returns the bits of the results' peak.
EPU_INLINE int make_band(struct part *part, const struct band *band, bool is_last) {
    const struct epu_image *y = &JOB->output;
    int to = result_start(y, band);
    if (lies_in_ddr(y->data)) {
        to = y->buffer + (part->bands_sent++ & 1) * JOB->output_buffer_step;
        dma_wait_out(1);
    }
    int peak = sweep_band(part, band, JOB->unpooled ? JOB->unpooled : to, is_last);
    if (JOB->unpooled)
        pool_band(band, to);
    if (lies_in_ddr(y->data)) {
        struct strip strip = strip_of(part, band, y->bytes, false);
        dma_out_2d_at(y->data.buffer, result_start(y, band) + strip.skip, (void *)(to + strip.skip),
                      strip.bytes, strip.rows, strip.pitch, strip.pitch);
    }
    return y->peak_count ? real_peak(pe_max(peak)) : 0;
}

EPU_INLINE void store_peak(const struct part *part, int image, int peak) {
    const struct epu_image *y = &JOB->output;
    int at = y->peaks.at + 4 * (image * y->peak_count + part->number);
    int to = lies_in_ddr(y->peaks) ? JOB->peak_buffer : at;
    if (image && lies_in_ddr(y->peaks))
        dma_wait_out(0);
    __asm__ volatile("st.i32 ocm[%s0], %s1" : : "r"(to), "r"(peak) : "memory");
    if (lies_in_ddr(y->peaks))
        dma_out_at(y->peaks.buffer, at, (void *)to, 4);
}

// ---- The whole

// Rounds the band, which has been asked for, and sets the fixed point of its results.
EPU_INLINE void prepare_band(struct part *part, const struct band *band, const struct band *next) {
    const struct epu_image *residual = &JOB->residual;
    fetch_residual(part, band);
    if (JOB->holds_next)
        feed_next_layer(part, next->image == JOB->images);
    pad_band(band);
    feed_wait(&part->feed, part->input_number);
    float peak = round_band(part, band);
    if (next->image < JOB->images)
        fetch_input(part, next);
    if (residual->bytes && !residual->peak_count) {
        feed_wait(&part->feed, part->residual_number);
        part->residual_peak = measured_peak(residual_address(band), residual->bytes, 0,
                                            band->rows * JOB->row_size, 1);
    }
    choose_fixed_point(peak, float_from_bits(part->residual_peak));
}

EPU_INLINE void convolve_part(struct part *part, bool is_fed) {
    struct band band = band_at(part, 0, part->first_row);
    bool is_held = graph_lrm_contents;
    part->first_slot = graph_lrm_contents;
    graph_lrm_contents = 0;
    if (is_fed)
        feed_start(&part->feed, true);
    for (int image = 0; image < JOB->images; image++) {
        int room = JOB->peak_buffer + 4, peak = 0;
        int input_peaks = fetch_peaks(part, &JOB->input, image, room);
        int residual_peaks =
            fetch_peaks(part, &JOB->residual, image, room + 4 * JOB->input.peak_count);
        int peaks_number =
            room == input_peaks || lies_in_ddr(JOB->residual.peaks) ? part->feed.transfers : 0;
        if (!image)
            fetch_input(part, &band);
        if (!image && !is_fed)
            feed_start(&part->feed, false);
        if (!image && is_held)
            hold_first_chunk(part, true);
        feed_wait(&part->feed, peaks_number);
        part->input_peak = greatest_word(input_peaks, JOB->input.peak_count);
        part->residual_peak = greatest_word(residual_peaks, JOB->residual.peak_count);
        while (band.image == image) {
            bool ends = band.row + band.rows == part->end_row;
            struct band next =
                band_at(part, image + ends, ends ? part->first_row : band.row + band.rows);
            prepare_band(part, &band, &next);
            if (!part->turn && !is_held)
                hold_first_chunk(part, false);
            int found = make_band(part, &band, next.image == JOB->images);
            peak = GREATER(peak, found);
            band = next;
        }
        if (JOB->output.peak_count)
            store_peak(part, image, peak);
    }
    dma_wait_out(0);
}

EPU_INLINE struct part part_numbered(int number) {
    int shares = JOB->filters.shares, row_part = number ? index_quotient(number, shares) : 0;
    struct part part = {.number = number};
    part.first_row = row_part * JOB->part_rows;
    part.end_row = LESSER(part.first_row + JOB->part_rows, JOB->rows);
    part.first_block = (number - row_part * shares) * JOB->part_blocks;
    part.end_block = LESSER(part.first_block + JOB->part_blocks, JOB->blocks);
    int bands = index_quotient(part.end_row - part.first_row + JOB->band_rows - 1, JOB->band_rows);
    part.feed = feed_of(&JOB->filters, number, JOB->images * bands);
    part.owes_next = number + core_count() >= JOB->filters.parts;
    return part;
}

static __attribute__((noinline)) void epu_convolve(void) {
    int bytes = element_bytes();
    epu_assert(JOB->filters.lanes <= pe_count(), "the graph was compiled for more PEs");
    *SWEEP =
        (struct epu_sweep){.width = JOB->width,
                           .kind = (int)JOB->element + (JOB->held_lines ? EPU_IMAGE_IN_LRM : 0),
                           .taps = JOB->held_lines ? 1 : JOB->taps,
                           .tap_step = JOB->tap_step,
                           .step = JOB->step,
                           .line_step = JOB->stride * JOB->padded_line * bytes,
                           .next_lanes = JOB->filters.lanes,
                           .next_bytes = JOB->filters.lane_bytes,
                           .trailer = JOB->filters.lane_bytes - 8,
                           .sums = JOB->sums,
                           .sums_pitch = 4 * JOB->filters.lanes,
                           .residual_bytes = JOB->residual.bytes,
                           .residual_pitch = JOB->filter_count * JOB->residual.bytes,
                           .adds_last = JOB->adds_last,
                           .gate = JOB->gate_fraction ? graph_lrm + 2 * JOB->slot_bytes : 0,
                           .gate_fraction = JOB->gate_fraction,
                           .output_bytes = JOB->output.bytes,
                           .output_pitch = JOB->filter_count * JOB->output.bytes};
    for (int number = core_index(); number < JOB->filters.parts; number += core_count()) {
        struct part part = part_numbered(number);
        convolve_part(&part, JOB->is_fed && number == core_index());
    }
    if (core_index() >= JOB->filters.parts)
        feed_ahead(&JOB->next_filters);
}

#undef JOB
#undef SWEEP

#endif
