// The keys or the values of a head as int8, with a middle and a step for each channel.
#ifndef EPU_SEQUENCE_CHANNELS_H
#define EPU_SEQUENCE_CHANNELS_H

#include <epu/sequence/blocks.h>

// real = (middle + integer x step / 2^8) x 2^exponent
struct channel {
    int least, most; // in float_order, while they are being measured
    int exponent, middle, step;
    int inverse, shift; // the way back
};

// The job of sequence_channels.s, in OCM.
struct channel_block {
    struct block from, to;
    int rows, depth;
    struct channel *channels;
};

EPU_ROUTINE_(epu_measure_channels, struct channel_block);
EPU_ROUTINE_(epu_round_channels, struct channel_block);
EPU_ROUTINE_(epu_restore_channels, struct channel_block);

EPU_INLINE const struct channel_block *in_ocm(struct channel_block job) {
    EPU_BUFFER struct channel_block kept;
    kept = job;
    pe_sync();
    return &kept;
}

#define EPU_INSTRUCTION_(name, text)                                                               \
    EPU_INTRINSIC int name(int a, int b) {                                                         \
        int result;                                                                                \
        __asm__(text : "=r"(result) : "r"(a), "r"(b));                                             \
        return result;                                                                             \
    }

EPU_INSTRUCTION_(upper_product, "mulh %0, %1, %2")
EPU_INSTRUCTION_(halved, "sra.round %0, %1, %2")      // b times, to nearest
EPU_INSTRUCTION_(doubled, "shl.sat %0, %1, %2")       // b times, saturating
EPU_INSTRUCTION_(fraction_of, "fxdiv %0, %1, %2, 30") // a / b, with 30 fraction bits

// How far a number can move left and stay below 2^30.
EPU_INTRINSIC int headroom(int x) {
    return __builtin_clz((unsigned)int_abs(x) | 1) - 2;
}

// The integer nearest to a float over 2^exponent.
EPU_INTRINSIC int under(int bits, int exponent) {
    int lowered = wrapping_subtract(bits, shift_left(LESSER(bits >> 23 & 0xff, exponent), 23));
    return nearest_int(float_from_bits(lowered));
}

// The exponent makes a channel's values integers below 2^29.
GRAPH_STEP choose_steps(struct channel *channels, int depth) {
    pe_for (at, depth) {
        int least = float_order(channels[at].least), most = float_order(channels[at].most);
        int field = GREATER(least & INT32_MAX, most & INT32_MAX) >> 23;
        epu_assert(field < 255, "attention: a key or a value is infinite or NaN");
        int exponent = GREATER(field, 32) - 155;
        int low = under(least, exponent), high = under(most, exponent);
        int reach = ((high - low) >> 1) + 1, rise = headroom(reach);
        channels[at] = (struct channel){.exponent = exponent,
                                        .middle = (low + high) >> 1,
                                        .step = fraction_of(reach, INT8_MAX << 22),
                                        .inverse = fraction_of(INT8_MAX << 22, reach << rise),
                                        .shift = 30 - rise};
    }
    pe_sync();
}

// For integers that come with a scale for each channel.
GRAPH_STEP adopt_scales(struct channel *channels, const int *scales, int depth) {
    pe_for (at, depth) {
        int field = scales[at] >> 23 & 0xff, exponent = GREATER(field, 32) - 155;
        epu_assert(exponent <= 88, "attention: the scale of a key or a value is too large, or NaN");
        channels[at] =
            (struct channel){.exponent = exponent + 8, .step = under(scales[at], exponent)};
    }
    pe_sync();
}

// The rows of a matrix, and how many are taken at once.
struct batches {
    int length, depth, batch;
};

EPU_INLINE struct box box_of_batch(struct batches rows, int number, int element_bytes) {
    int first = number * rows.batch;
    return (struct box){first, LESSER(rows.batch, rows.length - first), 0,
                        rows.depth * element_bytes};
}

// The batches go by twice: forwards to be measured, and backwards to be rounded, which starts with
// the two that are still in OCM.
EPU_INLINE void round_channels(struct batches rows, struct matrix x, struct matrix to,
                               struct channel *channels) {
    int count = (rows.length + rows.batch - 1) / rows.batch;
    request_block(x, box_of_batch(rows, 0, 4), 0);
    pe_for (at, rows.depth)
        channels[at].least = INT32_MAX, channels[at].most = INT32_MIN;
    for (int i = 0; i < count; i++) {
        struct box box = box_of_batch(rows, i, 4);
        dma_wait_in(i + 1 < count ? request_block(x, box_of_batch(rows, i + 1, 4), i + 1) : 0);
        epu_measure_channels(in_ocm(
            (struct channel_block){block_of(x, box, i), {0}, box.rows, rows.depth, channels}));
    }
    choose_steps(channels, rows.depth);
    for (int i = count - 1; i >= 0; i--) {
        struct box box = box_of_batch(rows, i, 4), narrow = box_of_batch(rows, i, 1);
        bool needs_more = i > 0 && i < count - 1;
        dma_wait_in(needs_more ? request_block(x, box_of_batch(rows, i - 1, 4), i - 1) : 0);
        dma_wait_out(i < count - 1);
        epu_round_channels(in_ocm((struct channel_block){
            block_of(x, box, i), block_of(to, narrow, i), box.rows, rows.depth, channels}));
        send_block(to, narrow, i);
    }
}

// Where `x` is as int8: where it lies if it has scales, and otherwise at `to`.
EPU_INLINE struct epu_place as_int8(struct batches rows, struct matrix x, struct matrix scales,
                                    struct matrix to, struct channel *channels) {
    struct box row = {0, 1, 0, 4 * rows.depth};
    if (!is_present(scales)) {
        round_channels(rows, x, to, channels);
        return to.place;
    }
    request_block(scales, row, 0);
    dma_wait_in(0);
    adopt_scales(channels, (const int *)block_of(scales, row, 0).at, rows.depth);
    return x.place;
}

#endif
