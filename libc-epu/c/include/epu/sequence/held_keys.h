// What the PEs hold in attention for a few queries, and how a block of K and V gets there.
//
// Floats become integers a block at a time, under an exponent for each channel of each PE. Keys
// are taken from the first, which moves all logits alike and leaves no bits to a large common part.
#ifndef EPU_SEQUENCE_HELD_KEYS_H
#define EPU_SEQUENCE_HELD_KEYS_H

#include <epu/sequence/channels.h>
#include <epu/sequence/visits.h>
#include <epu/tile.h>

enum {
    MOST_GROUPS = 32,
    MOST_ROUNDS = 64,  // but 16 if a side has floats, or a block's sums could overflow
    SIDE_BYTES = 256,  // of a block's integers in a PE
    STATE_WORDS = 384, // three for each query and group, and three more for each query
    VALUE_BITS = 12,   // of a value that was a float
    DIGIT_BITS = 14,   // of a weight
    NO_EXPONENT = -(1 << 24),
    NO_LOGIT = -0x70000000, // below every real logit
    MASKED = -0x50000000,   // as in attention_biased.s
};

// A sum x 2^exponent.
struct total {
    int sum, exponent;
};

// What a query has for a group. After its last group comes one whose total is that of its weights.
struct query_group {
    int query; // a float, times the channel's step if K has one
    struct total total;
};

typedef uint16_t __attribute__((may_alias)) loaded_half; // the low half of a word

// A block's keys or values.
union integers {
    int8_t narrow[SIDE_BYTES];
    int16_t wide[SIDE_BYTES / 2];
    int words[SIDE_BYTES / 4];
};

// What a PE holds. The first four fill whole banks, so that one can load while another is read.
struct held {
    _Alignas(256) union integers keys, values; // [rounds][groups] and [groups][rounds]
    int floats[SIDE_BYTES / 2];                // [groups][rounds]
    int logits[MOST_ROUNDS];
    int16_t digits[MOST_ROUNDS], query[MOST_GROUPS];
    int16_t key_exponents[MOST_GROUPS], value_exponents[MOST_GROUPS];
    int first_key[MOST_GROUPS]; // as it was loaded
    struct query_group state[STATE_WORDS / 3];
};

EPU_INLINE int bits_to_count(int count) {
    return count > 1 ? 32 - __builtin_clz((unsigned)count - 1) : 0;
}

EPU_INLINE int groups_of(const struct few_queries *job) {
    return (job->shape.depth + job->side - 1) / job->side;
}

EPU_INLINE bool has_channel(const struct few_queries *job, int group) {
    return job->shape.depth % job->side == 0 || group * job->side + pe_col() < job->shape.depth;
}

// ---- Loading a block

// One element of each round's key, from `from` on. Strides count elements.
#define LOAD_ROUNDS_(type, to, spacing, from, key_stride, column_stride)                           \
    do {                                                                                           \
        int whole = index_quotient(keys, job->side), step = job->side * (key_stride);              \
        tile_load_spaced((type *)(to), (const type *)(from), whole, key_stride, column_stride,     \
                         step, spacing);                                                           \
        if (pe_row() < index_remainder(keys, job->side))                                           \
            tile_load_2d((type *)(to) + whole * (spacing), (const type *)(from) + whole * step, 1, \
                         key_stride, column_stride, 0);                                            \
    } while (0)

// PEs that lack a key or a channel compute on these.
EPU_INLINE void clear_block(const struct few_queries *job, struct held *held) {
    for (int i = 0; i < SIDE_BYTES / 4; i++)
        held->keys.words[i] = held->values.words[i] = 0;
    for (int i = 0; job->shape.depth % job->side && i < SIDE_BYTES / 2; i++)
        held->floats[i] = 0;
    for (int i = 0; is_present(job->mask.biases.first) && i < job->rounds; i++)
        held->logits[i] = 0;
}

EPU_INLINE void keep_first_key(const struct few_queries *job, struct visit visit,
                               struct held *held) {
    const void *key = block_of_side(&job->shape, &job->k, head_of(job, visit),
                                    box_of_keys(job, &job->k, visit), visit.turn)
                          .at;
    for (int group = 0; job->k.bytes > 1 && group < groups_of(job); group++) {
        int channel = group * job->side + pe_col();
        held->first_key[group] = !has_channel(job, group) ? 0
                                 : job->k.bytes == 2      ? ((const uint16_t *)key)[channel]
                                                          : ((const int *)key)[channel];
    }
}

// Floats go to `held->floats`, and int8 to where the MAC units want it.
EPU_INLINE void load_side(const struct few_queries *job, const struct side *x, struct visit visit,
                          struct held *held) {
    struct block block =
        block_of_side(&job->shape, x, head_of(job, visit), box_of_keys(job, x, visit), visit.turn);
    int keys = keys_of(job, visit), stride = block.stride / x->bytes;
    for (int group = 0; x->bytes > 1 && group < groups_of(job); group++)
        held->floats[group * job->rounds + rounds_of(job, visit) - 1] =
            x == &job->k ? held->first_key[group] : 0;
    for (int group = 0; group < groups_of(job); group++) {
        const char *from = block.at + group * job->side * x->bytes;
        if (!has_channel(job, group))
            continue;
        if (x->bytes == 4)
            LOAD_ROUNDS_(int, held->floats + group * job->rounds, 1, from, stride, 1);
        else if (x->bytes == 2)
            LOAD_ROUNDS_(int16_t, held->floats + group * job->rounds, 2, from, stride, 1);
        else if (x == &job->k)
            LOAD_ROUNDS_(int8_t, held->keys.narrow + group, groups_of(job), from, stride, 1);
        else
            LOAD_ROUNDS_(int8_t, held->values.narrow + group * job->rounds, 1, from, stride, 1);
    }
}

// ---- Rounding it

// The exponent under which a float with that field is an integer of at most 2^bits.
EPU_INLINE int exponent_under(int field, int bits) {
    return GREATER(field, 32) - 126 - bits;
}

// The bits of a key and of a query, whose products over the groups add up to at most 2^30.
EPU_INLINE int key_bits(const struct few_queries *job) {
    return job->k.bytes == 1 ? 7 : LESSER(14, (31 - bits_to_count(groups_of(job))) / 2);
}

EPU_INLINE int query_bits(const struct few_queries *job) {
    return LESSER(14, 30 - bits_to_count(groups_of(job)) - key_bits(job));
}

EPU_INLINE int float_of(const struct side *x, const int *loaded) {
    return x->bytes == 2 ? float_bits(half_to_float(*(const loaded_half *)loaded)) : *loaded;
}

// These two take a group's floats, and return the exponent of its integers.
EPU_INLINE int round_values(const struct few_queries *job, const int *from, int rounds,
                            int16_t *to) {
    int peak = 0;
    for (int round = 0; round < rounds; round++)
        peak = GREATER(peak, float_of(&job->v, from + round) & INT32_MAX);
    epu_assert(peak >> 23 < 255, "attention: a key or a value is infinite or NaN");
    int exponent = exponent_under(peak >> 23, VALUE_BITS);
    for (int round = 0; round < rounds; round++)
        to[round] = (int16_t)under(float_of(&job->v, from + round), exponent);
    return exponent;
}

EPU_INLINE int round_keys(const struct few_queries *job, const int *from, int rounds, int origin,
                          int16_t *to) {
    int least = float_order(origin), most = least;
    for (int round = 0; round < rounds; round++) {
        int order = float_order(float_of(&job->k, from + round));
        least = LESSER(least, order), most = GREATER(most, order);
    }
    least = float_order(least), most = float_order(most);
    int field = GREATER(least & INT32_MAX, most & INT32_MAX) >> 23;
    epu_assert(field < 255, "attention: a key or a value is infinite or NaN");
    int exponent = exponent_under(field, 29);
    origin = under(origin, exponent);
    int reach = GREATER(under(most, exponent) - origin, origin - under(least, exponent));
    int shift = GREATER(30 - headroom(reach) - key_bits(job), 0);
    for (int round = 0; round < rounds; round++)
        to[round * groups_of(job)] =
            (int16_t)halved(under(float_of(&job->k, from + round), exponent) - origin, shift);
    return exponent + shift;
}

EPU_INLINE void round_side(const struct few_queries *job, const struct side *x, int rounds,
                           struct held *held) {
    for (int group = 0; x->bytes > 1 && group < groups_of(job); group++) {
        const int *from = held->floats + group * job->rounds;
        if (x == &job->k)
            held->key_exponents[group] = (int16_t)round_keys(
                job, from, rounds, float_of(x, held->first_key + group), held->keys.wide + group);
        else
            held->value_exponents[group] =
                (int16_t)round_values(job, from, rounds, held->values.wide + group * job->rounds);
    }
}

#endif
