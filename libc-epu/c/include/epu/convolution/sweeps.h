// Sweeps a rounded band past each chunk of filters. LRM has two slots for chunks, so that one is
// loaded while the other is in use, and after them the gate's table and a depthwise image.
#ifndef EPU_CONVOLUTION_SWEEPS_H
#define EPU_CONVOLUTION_SWEEPS_H

#include <epu/convolution/transfers.h>

EPU_INLINE int slot_at(int slot) {
    return graph_lrm + (slot & 1) * CONV->slot_bytes;
}

// A gate's table comes after the lanes of any chunk.
EPU_INLINE void hold_gate(const struct epu_filters *filters, int chunk) {
    if (filters->has_gate)
        __asm__ volatile("bcast.u32 lrm[%s0], ocm[%s1], %s2"
                         :
                         : "r"(graph_lrm + 2 * filters->slot_bytes),
                           "r"(chunk + filters->lanes * filters->lane_bytes),
                           "r"(EPU_GATE_BYTES / 4)
                         : "memory");
}

EPU_INLINE void hold_first_chunk(void) {
    int from = feed_take(), bytes = CONV->lane_bytes;
    if (pe_index() < CONV->lanes)
        __asm__ volatile("ld.tile.u32 lrm[%s0], ocm[%s1], %s2, %s3"
                         :
                         : "r"(graph_lrm), "r"(from), "r"(bytes / 4), "r"(bytes)
                         : "memory");
    hold_gate(&epu_fed_layers[CONV->layer], from);
    feed_release();
}

// Gives each PE some columns of its own channel. A column's taps are adjacent, so any window is one
// run of LRM.
EPU_INLINE void hold_columns(int to, int from, int columns, int lines) {
    int bytes = element_bytes(), taps = CONV->taps, tap_step = CONV->tap_step;
    int pixel = CONV->filter_count * bytes, line_step = CONV->stride * CONV->padded_line * bytes;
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
    for (int row = 0; row < rows; row += CONV->held_lines)
        for (int x = 0; x < CONV->width; x += CONV->held_columns) {
            int lines = LESSER(CONV->held_lines, rows - row);
            int width = LESSER(CONV->held_columns, CONV->width - x), item = row * CONV->width + x;
            int columns = (width - 1) * CONV->column_stride + CONV->column_reach;
            int corner = row * CONV->stride * CONV->padded_line +
                         x * CONV->column_stride * CONV->filter_count;
            hold_columns(held, image + corner * bytes, columns, lines);
            SWEEP->items = lines * width;
            SWEEP->width = width;
            SWEEP->line_step = columns * CONV->taps * bytes;
            SWEEP->output = output + item * SWEEP->output_pitch;
            SWEEP->residual = residual + item * SWEEP->residual_pitch;
            pe_sync();
            int found = epu_convolution_sweep(SWEEP);
            peak = GREATER(peak, found);
            SWEEP->next_words = 0;
        }
    return peak;
}

// A layer's last sweep loads the first chunk of the next, if that is on its way and has like slots.
EPU_INLINE bool can_hold_next_layer(void) {
    const struct epu_filters *next = &epu_fed_layers[CONV->layer + 1];
    return epu_feed.asked > epu_feed.used && core_index() < next->parts &&
           next->slot_bytes == CONV->slot_bytes;
}

// Returns each PE's peak, in fixed point.
EPU_INLINE int sweep_chunk(struct conv_part *part, const struct conv_band *band, int chunk,
                           bool is_last) {
    int slot = part->first_slot + (part->chunks > 2 ? part->turn : chunk);
    bool holds_next = is_last && can_hold_next_layer();
    bool loads = ++part->turn < part->loads || holds_next;
    const struct epu_filters *next = &epu_fed_layers[CONV->layer + holds_next];
    SWEEP->weights = slot_at(slot);
    SWEEP->next_to = slot_at(slot + 1);
    SWEEP->next_words = loads ? next->lane_bytes / 4 : 0;
    SWEEP->next_lanes = next->lanes;
    SWEEP->next_bytes = next->lane_bytes;
    int from = SWEEP->next_from = loads ? feed_take() : 0;
    int held = graph_lrm + 2 * CONV->slot_bytes + (CONV->gate_fraction ? EPU_GATE_BYTES : 0);
    pe_sync();
    int peak =
        CONV->held_lines ? sweep_depthwise(held, band->sum_rows) : epu_convolution_sweep(SWEEP);
    if (holds_next) {
        hold_gate(next, from);
        epu_feed.held = 2 + ((slot + 1) & 1);
    }
    if (loads)
        feed_release();
    return peak;
}

// Returns each PE's peak, in fixed point.
EPU_INLINE int sweep_band(struct conv_part *part, const struct conv_band *band, int output,
                          bool is_last) {
    int peak = 0, chunk = 0, bytes = element_bytes();
    SWEEP->items = band->sum_rows * CONV->width;
    for (int block = part->first_block; block < part->end_block; block++) {
        int filter = first_filter(block), image = CONV->padded;
        if (CONV->held_lines)
            image += filter * bytes;
        else if (CONV->group_step)
            image += index_quotient(block, CONV->group_blocks) * CONV->group_step;
        SWEEP->live_lanes = first_filter(block + 1) - filter;
        SWEEP->output = output + filter * CONV->output.bytes;
        SWEEP->residual = residual_address(band) + filter * CONV->residual.bytes;
        for (int span = 0; span < CONV->spans; span++)
            for (int cut = 0; cut < CONV->cuts; cut++) {
                bool finishes = (span + 1 == CONV->spans) & (cut + 1 == CONV->cuts);
                SWEEP->image = image + span * CONV->span_step + cut * CONV->run * bytes;
                SWEEP->run = LESSER(CONV->run, CONV->whole_run - cut * CONV->run);
                SWEEP->resumes = span + cut > 0;
                SWEEP->finishes = finishes;
                if (finishes)
                    feed_wait(part->residual_number);
                int found = sweep_chunk(part, band, chunk, is_last && chunk + 1 == part->chunks);
                chunk++;
                peak = GREATER(peak, found);
            }
    }
    return peak;
}

EPU_INLINE void describe_sweeps(void) {
    *SWEEP =
        (struct epu_sweep){.width = CONV->width,
                           .kind = (int)CONV->element + (CONV->held_lines ? EPU_IMAGE_IN_LRM : 0),
                           .taps = CONV->held_lines ? 1 : CONV->taps,
                           .tap_step = CONV->tap_step,
                           .step = CONV->step,
                           .line_step = CONV->stride * CONV->padded_line * element_bytes(),
                           .trailer = CONV->lane_bytes - 8,
                           .sums = CONV->sums,
                           .sums_pitch = 4 * CONV->lanes,
                           .residual_bytes = CONV->residual.bytes,
                           .residual_pitch = CONV->filter_count * CONV->residual.bytes,
                           .adds_last = CONV->adds_last,
                           .gate = CONV->gate_fraction ? graph_lrm + 2 * CONV->slot_bytes : 0,
                           .gate_fraction = CONV->gate_fraction,
                           .output_bytes = CONV->output.bytes,
                           .output_pitch = CONV->filter_count * CONV->output.bytes};
}

#endif
