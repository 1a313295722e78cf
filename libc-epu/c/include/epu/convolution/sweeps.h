// Sweeps a rounded band past each chunk of filters. LRM has two slots for chunks, so that one is
// loaded while the other is in use, and after them the gate's table and a depthwise image.
#ifndef EPU_CONVOLUTION_SWEEPS_H
#define EPU_CONVOLUTION_SWEEPS_H

#include <epu/convolution/transfers.h>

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

CONV_SHARED void hold_first_chunk(int layer) {
    const struct epu_filters *filters = &epu_fed_layers[layer];
    int bytes = filters->lane_bytes, lanes = filters->lanes, from = feed_take();
    if (pe_index() < lanes)
        __asm__ volatile("ld.tile.u32 lrm[%s0], ocm[%s1], %s2, %s3"
                         :
                         : "r"(graph_lrm), "r"(from), "r"(bytes / 4), "r"(bytes)
                         : "memory");
    hold_gate(filters, from);
    feed_release();
}

// Gives each PE some columns of its own channel. A column's taps are adjacent, so any window is one
// run of LRM.
EPU_INLINE void hold_columns(const struct epu_convolution *job, int to, int from, int columns,
                             int lines) {
    int bytes = element_bytes(job), taps = job->taps, tap_step = job->tap_step;
    int pixel = job->filter_count * bytes, line_step = job->stride * job->padded_line * bytes;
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
EPU_INLINE int sweep_depthwise(const struct epu_convolution *job, int rows) {
    int held = graph_lrm + 2 * job->slot_bytes + (job->gate_fraction ? EPU_GATE_BYTES : 0);
    int image = SWEEP->image, output = SWEEP->output, residual = SWEEP->residual, peak = 0;
    int bytes = element_bytes(job);
    SWEEP->image = held;
    for (int row = 0; row < rows; row += job->held_lines)
        for (int x = 0; x < job->width; x += job->held_columns) {
            int lines = LESSER(job->held_lines, rows - row);
            int width = LESSER(job->held_columns, job->width - x), item = row * job->width + x;
            int columns = (width - 1) * job->column_stride + job->column_reach;
            int corner =
                row * job->stride * job->padded_line + x * job->column_stride * job->filter_count;
            hold_columns(job, held, image + corner * bytes, columns, lines);
            SWEEP->items = lines * width;
            SWEEP->width = width;
            SWEEP->line_step = columns * job->taps * bytes;
            SWEEP->output = output + item * SWEEP->output_pitch;
            SWEEP->residual = residual + item * SWEEP->residual_pitch;
            pe_sync();
            int found = epu_convolution_sweep(SWEEP);
            peak = GREATER(peak, found);
            SWEEP->next_words = 0;
        }
    return peak;
}

// Gives the sweep its slot, and the chunk to load into the other. After a layer's last chunk, that
// is the first of the next layer, if it is on its way and has like slots. Returns that chunk's
// layer, or -1.
CONV_SHARED int begin_sweep(int layer, int slot, int slot_bytes, bool loads, bool is_last) {
    const struct epu_filters *next = &epu_fed_layers[layer + is_last];
    if (is_last && epu_feed.asked > epu_feed.used) {
        loads = (core_index() < next->parts) & (next->slot_bytes == slot_bytes);
        epu_feed.held = loads ? 2 + (~slot & 1) : 0;
    }
    SWEEP->weights = graph_lrm + (slot & 1) * slot_bytes;
    SWEEP->next_to = graph_lrm + (~slot & 1) * slot_bytes;
    SWEEP->next_words = SWEEP->next_lanes = SWEEP->next_bytes = SWEEP->next_from = 0;
    if (!loads)
        return -1;
    SWEEP->next_words = next->lane_bytes / 4;
    SWEEP->next_lanes = next->lanes;
    SWEEP->next_bytes = next->lane_bytes;
    SWEEP->next_from = feed_take();
    return layer + is_last;
}

CONV_SHARED void end_sweep(int layer, int loaded) {
    if (loaded > layer)
        hold_gate(&epu_fed_layers[loaded], SWEEP->next_from);
    if (loaded >= 0)
        feed_release();
}

// Returns each PE's peak, in fixed point.
EPU_INLINE int sweep_chunk(const struct epu_convolution *job, struct conv_part *part,
                           const struct conv_band *band, int chunk, bool is_last) {
    int slot = part->first_slot + (part->chunks > 2 ? part->turn : chunk);
    int loaded =
        begin_sweep(job->layer, slot, job->slot_bytes, ++part->turn < part->loads, is_last);
    pe_sync();
    int peak =
        job->held_lines ? sweep_depthwise(job, band->sum_rows) : epu_convolution_sweep(SWEEP);
    end_sweep(job->layer, loaded);
    return peak;
}

// Returns each PE's peak, in fixed point.
EPU_INLINE int sweep_band(const struct epu_convolution *job, struct conv_part *part,
                          const struct conv_band *band, int output, bool is_last) {
    int peak = 0, chunk = 0, bytes = element_bytes(job);
    SWEEP->items = band->sum_rows * job->width;
    for (int block = part->first_block; block < part->end_block; block++) {
        int filter = first_filter(job, block), image = job->padded;
        if (job->held_lines)
            image += filter * bytes;
        else if (job->group_step)
            image += index_quotient(block, job->group_blocks) * job->group_step;
        SWEEP->live_lanes = first_filter(job, block + 1) - filter;
        SWEEP->output = output + filter * job->output.bytes;
        SWEEP->residual = residual_address(job, band) + filter * job->residual.bytes;
        for (int span = 0; span < job->spans; span++)
            for (int cut = 0; cut < job->cuts; cut++) {
                bool finishes = (span + 1 == job->spans) & (cut + 1 == job->cuts);
                SWEEP->image = image + span * job->span_step + cut * job->run * bytes;
                SWEEP->run = LESSER(job->run, job->whole_run - cut * job->run);
                SWEEP->resumes = span + cut > 0;
                SWEEP->finishes = finishes;
                if (finishes && lies_in_ddr(job->residual.data))
                    feed_wait(part->residual_number);
                int found =
                    sweep_chunk(job, part, band, chunk, is_last && chunk + 1 == part->chunks);
                chunk++;
                peak = GREATER(peak, found);
            }
    }
    return peak;
}

EPU_INLINE void describe_sweeps(const struct epu_convolution *job) {
    *SWEEP =
        (struct epu_sweep){.width = job->width,
                           .kind = (int)job->element + (job->held_lines ? EPU_IMAGE_IN_LRM : 0),
                           .taps = job->held_lines ? 1 : job->taps,
                           .tap_step = job->tap_step,
                           .step = job->step,
                           .line_step = job->stride * job->padded_line * element_bytes(job),
                           .trailer = job->lane_bytes - 8,
                           .sums = job->sums,
                           .sums_pitch = 4 * job->lanes,
                           .residual_bytes = job->residual.bytes,
                           .residual_pitch = job->filter_count * job->residual.bytes,
                           .adds_last = job->adds_last,
                           .gate = job->gate_fraction ? graph_lrm + 2 * job->slot_bytes : 0,
                           .gate_fraction = job->gate_fraction,
                           .ties_to_odd = job->ties_to_odd,
                           .output_bytes = job->output.bytes,
                           .output_pitch = job->filter_count * job->output.bytes};
}

#endif
