// The keys or the values of a head as int8, with a middle and a step for each channel.
#ifndef EPU_SEQUENCE_CHANNELS_H
#define EPU_SEQUENCE_CHANNELS_H

#include <epu/sequence/heads.h>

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

// The exponent makes a channel's values integers below 2^29.
EPU_INLINE void choose_steps(struct channel *channels, int depth) {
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
EPU_INLINE void adopt_scales(struct channel *channels, const int *scales, int depth) {
    pe_for (at, depth) {
        int field = scales[at] >> 23 & 0xff, exponent = GREATER(field, 32) - 155;
        epu_assert(exponent <= 88, "attention: the scale of a key or a value is too large, or NaN");
        channels[at] =
            (struct channel){.exponent = exponent + 8, .step = under(scales[at], exponent)};
    }
    pe_sync();
}

// ---- The step that rounds K or V

// Channels have nothing to do with each other, so the cores share slabs of them: `width` channels
// of a head. A slab comes `batch` keys at a time.
struct channel_rounding {
    struct attention_shape shape;
    int width, batch;
    struct side x;
    struct mask mask;
    struct heads rounded, channels; // in DDR
    int cores;
};

// A slab's batches go by twice, to be measured and then rounded, unless it has only one.
struct slab_visit {
    int slab, number, batches, turn;
    int head;
    struct box box; // in elements
};

EPU_INLINE int slabs_in_head(const struct channel_rounding *job) {
    return (job->shape.depth + job->width - 1) / job->width;
}

EPU_INLINE struct slab_visit visit_slab(const struct channel_rounding *job, int slab, int number,
                                        int turn) {
    int head = index_quotient(slab, slabs_in_head(job));
    int start = index_remainder(slab, slabs_in_head(job)) * job->width;
    int keys = extent_of(&job->shape, &job->mask, head).end;
    int batches = index_quotient(keys + job->batch - 1, job->batch);
    int first = (number < batches ? number : number - batches) * job->batch;
    struct box box = {first, LESSER(job->batch, keys - first), start,
                      LESSER(job->width, job->shape.depth - start)};
    return (struct slab_visit){slab, number, batches, turn, head, box};
}

EPU_INLINE bool ends_slab(struct slab_visit visit) {
    return visit.batches == 1 || visit.number == 2 * visit.batches - 1;
}

EPU_INLINE struct box in_bytes(struct box box, int size) {
    return (struct box){box.row, box.rows, box.start * size, box.width * size};
}

EPU_INLINE void take_slab(const struct channel_rounding *job, struct slab_visit visit) {
    struct matrix rounded = matrix_of(&job->shape, job->rounded, visit.head, 0);
    struct matrix records = matrix_of(&job->shape, job->channels, visit.head, 0);
    struct box box = visit.box;
    struct box own = in_bytes((struct box){0, 1, box.start, box.width}, sizeof(struct channel));
    struct channel *channels = (struct channel *)block_of(records, own, visit.slab).at;
    const struct channel_block *block = in_ocm((struct channel_block){
        block_of_side(&job->shape, &job->x, visit.head, in_bytes(box, 4), visit.turn),
        block_of(rounded, box, visit.turn), box.rows, box.width, channels});
    if (visit.number == 0)
        pe_for (at, box.width)
            channels[at].least = INT32_MAX, channels[at].most = INT32_MIN;
    if (visit.number < visit.batches)
        epu_measure_channels(block);
    dma_wait_out(0);
    if (visit.number == visit.batches - 1) {
        choose_steps(channels, box.width);
        send_block(records, own, visit.slab);
    }
    if (visit.number >= visit.batches || visit.batches == 1) {
        epu_round_channels(block);
        send_block(rounded, box, visit.turn);
    }
}

EPU_INLINE int request_slab(const struct channel_rounding *job, struct slab_visit visit) {
    return request_side(&job->shape, &job->x, visit.head, in_bytes(visit.box, 4), visit.turn);
}

EPU_INLINE void sequence_channels(const struct channel_rounding *job) {
    struct share share =
        own_share(job->shape.batches * job->shape.heads * slabs_in_head(job), job->cores);
    if (share.first == share.end)
        return;
    fetch_extents(&job->mask);
    struct slab_visit visit = visit_slab(job, share.first, 0, 0);
    request_slab(job, visit);
    for (bool has_next = true; has_next;) {
        int slab = visit.slab + ends_slab(visit);
        has_next = slab < share.end;
        struct slab_visit next =
            visit_slab(job, has_next ? slab : visit.slab, ends_slab(visit) ? 0 : visit.number + 1,
                       visit.turn + 1);
        dma_wait_in(has_next ? request_slab(job, next) : 0);
        take_slab(job, visit);
        visit = next;
    }
    dma_wait();
}

#endif
