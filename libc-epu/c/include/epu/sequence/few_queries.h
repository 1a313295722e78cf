// Attention for a few queries, as a decoder has, which reads K and V once and as they are.
//
// The array takes N keys in a round: one for each row. Column c has the channels c, c + N and so
// on, one from each group. So a score is a sum along a row, which leaves the key's weight in every
// PE that has a part of its value. Each row keeps a softmax of its own keys, and only at the end
// are the rows added up.
//
// Floats become integers a block at a time, under an exponent for each channel of each PE.
#ifndef EPU_SEQUENCE_FEW_QUERIES_H
#define EPU_SEQUENCE_FEW_QUERIES_H

#include <epu/sequence/channels.h>
#include <epu/tile.h>

struct few_queries {
    struct attention_shape shape;
    int side;     // of the array
    int together; // the queries that share a pass over K and V
    int rounds;   // in a block
    struct scale scale;
    struct heads q, out;
    struct side k, v;
    struct mask mask; // its `shared` is left out, and any biases are in `biases`
    int cores;
};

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
    struct query_group state[STATE_WORDS / 3];
};

// A block of keys, for some of a head's queries. A pass is all the blocks for those.
struct visit {
    int pass, first_key, turn;
    struct key_extent extent;
};

EPU_INSTRUCTION_(saturating_sum, "add.sat %0, %1, %2")
EPU_INSTRUCTION_(halved_unsigned, "shr.round %0, %1, %2")

EPU_INTRINSIC int shifted_product(int a, int b, int shift) {
    int result;
    __asm__("fxmul %0, %1, %2, %3" : "=r"(result) : "r"(a), "r"(b), "r"(shift));
    return result;
}

EPU_INLINE int bits_to_count(int count) {
    return count > 1 ? 32 - __builtin_clz((unsigned)count - 1) : 0;
}

EPU_INLINE int groups_of(const struct few_queries *job) {
    return (job->shape.depth + job->side - 1) / job->side;
}

EPU_INLINE bool has_channel(const struct few_queries *job, int group) {
    return job->shape.depth % job->side == 0 || group * job->side + pe_col() < job->shape.depth;
}

// ---- Where things are

EPU_INLINE int passes_in_head(const struct few_queries *job) {
    return (job->shape.members * job->shape.queries + job->together - 1) / job->together;
}

EPU_INLINE int head_of(const struct few_queries *job, struct visit visit) {
    return index_quotient(visit.pass, passes_in_head(job));
}

EPU_INLINE int first_query_of(const struct few_queries *job, struct visit visit) {
    return index_remainder(visit.pass, passes_in_head(job)) * job->together;
}

EPU_INLINE int queries_of(const struct few_queries *job, struct visit visit) {
    return LESSER(job->together,
                  job->shape.members * job->shape.queries - first_query_of(job, visit));
}

EPU_INLINE int keys_of(const struct few_queries *job, struct visit visit) {
    return LESSER(job->rounds * job->side, visit.extent.end - visit.first_key);
}

EPU_INLINE int rounds_of(const struct few_queries *job, struct visit visit) {
    return index_quotient(keys_of(job, visit) + job->side - 1, job->side);
}

EPU_INLINE bool is_biased(const struct few_queries *job, struct visit visit) {
    return is_present(job->mask.biases.first) && visit.extent.biases != NO_BIASES;
}

EPU_INLINE struct visit start_pass(const struct few_queries *job, int pass, int turn) {
    struct visit visit = {pass, .turn = turn};
    visit.extent = extent_of(&job->shape, &job->mask, head_of(job, visit));
    visit.first_key = visit.extent.first;
    return visit;
}

// The row of one of the pass's queries. In a buffer each has `room` bytes.
EPU_INLINE struct matrix row_of(const struct few_queries *job, struct heads x, struct visit visit,
                                int query, int room) {
    int number = first_query_of(job, visit) + query, queries = job->shape.queries;
    struct matrix row =
        matrix_of(&job->shape, x, head_of(job, visit), index_quotient(number, queries));
    row.buffers += query * room;
    return moved_on(row, index_remainder(number, queries) * row.stride);
}

EPU_INLINE struct box first_bytes(int bytes) {
    return (struct box){0, 1, 0, bytes};
}

// Of a matrix that comes once for each pass.
EPU_INLINE void *address_of(struct matrix row, struct visit visit) {
    return block_of(row, first_bytes(0), visit.pass).at;
}

EPU_INLINE struct matrix scales_of(const struct few_queries *job, const struct side *x,
                                   struct visit visit) {
    return matrix_of(&job->shape, x->scales, head_of(job, visit), 0);
}

EPU_INLINE struct matrix range_of(const struct few_queries *job, struct visit visit, int query) {
    return row_of(job, job->mask.ranges, visit, query, sizeof(struct key_range));
}

EPU_INLINE struct matrix biases_of(const struct few_queries *job, struct visit visit, int query) {
    return moved_on(row_of(job, job->mask.biases, visit, query, 4 * job->rounds * job->side),
                    4 * visit.first_key);
}

EPU_INLINE struct box box_of_keys(const struct few_queries *job, const struct side *x,
                                  struct visit visit) {
    return (struct box){visit.first_key, keys_of(job, visit), 0, job->shape.depth * x->bytes};
}

// Returns how many transfers it started.
EPU_INLINE int request_visit(const struct few_queries *job, struct visit visit) {
    int transfers = 0, head = head_of(job, visit), bytes = 4 * job->shape.depth;
    if (visit.first_key == visit.extent.first) {
        transfers += request_block(scales_of(job, &job->k, visit), first_bytes(bytes), visit.pass);
        transfers += request_block(scales_of(job, &job->v, visit), first_bytes(bytes), visit.pass);
        for (int query = 0; query < queries_of(job, visit); query++)
            transfers += request_block(row_of(job, job->q, visit, query, bytes), first_bytes(bytes),
                                       visit.pass) +
                         request_block(range_of(job, visit, query),
                                       first_bytes(sizeof(struct key_range)), visit.pass);
    }
    for (int query = 0; is_biased(job, visit) && query < queries_of(job, visit); query++)
        transfers += request_block(biases_of(job, visit, query),
                                   first_bytes(4 * keys_of(job, visit)), visit.turn);
    transfers +=
        request_side(&job->shape, &job->k, head, box_of_keys(job, &job->k, visit), visit.turn);
    return transfers +
           request_side(&job->shape, &job->v, head, box_of_keys(job, &job->v, visit), visit.turn);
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

// Floats go to `held->floats`, and int8 to where the MAC units want it.
EPU_INLINE void load_side(const struct few_queries *job, const struct side *x, struct visit visit,
                          struct held *held) {
    struct block block =
        block_of_side(&job->shape, x, head_of(job, visit), box_of_keys(job, x, visit), visit.turn);
    int keys = keys_of(job, visit), stride = block.stride / x->bytes;
    for (int group = 0; x->bytes > 1 && group < groups_of(job); group++)
        held->floats[group * job->rounds + rounds_of(job, visit) - 1] = 0;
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

EPU_INLINE void round_side(const struct few_queries *job, const struct side *x, int rounds,
                           struct held *held) {
    bool is_keys = x == &job->k;
    for (int group = 0; x->bytes > 1 && group < groups_of(job); group++) {
        const int *from = held->floats + group * job->rounds;
        int16_t *to = is_keys ? held->keys.wide + group : held->values.wide + group * job->rounds;
        int peak = 0;
        for (int round = 0; round < rounds; round++)
            peak = GREATER(peak, float_of(x, from + round) & INT32_MAX);
        int field = peak >> 23;
        epu_assert(field < 255, "attention: a key or a value is infinite or NaN");
        int exponent = exponent_under(field, is_keys ? key_bits(job) : VALUE_BITS);
        for (int round = 0; round < rounds; round++)
            to[round * (is_keys ? groups_of(job) : 1)] =
                (int16_t)under(float_of(x, from + round), exponent);
        (is_keys ? held->key_exponents : held->value_exponents)[group] = (int16_t)exponent;
    }
}

// ---- A query and a block

EPU_INLINE struct query_group *state_of(const struct few_queries *job, struct held *held,
                                        int query) {
    return held->state + query * (groups_of(job) + 1);
}

// The keys' exponents go into the query. It returns the exponent of a PE's part of a score.
EPU_INLINE int round_query(const struct few_queries *job, const struct query_group *state,
                           struct held *held) {
    int top = NO_EXPONENT;
    for (int group = 0; group < groups_of(job); group++)
        top = GREATER(top, exponent_under(state[group].query >> 23 & 0xff, query_bits(job)) +
                               (job->k.bytes > 1 ? held->key_exponents[group] : 0));
    for (int group = 0; group < groups_of(job); group++)
        held->query[group] = (int16_t)under(
            state[group].query, top - (job->k.bytes > 1 ? held->key_exponents[group] : 0));
    return top;
}

// It is 0 past the last round.
EPU_INLINE int part_of_score(const struct few_queries *job, const struct held *held, int round,
                             int rounds) {
    int start = round * groups_of(job), count = round < rounds ? groups_of(job) : 0;
    if (job->k.bytes == 1)
        return mac_dot(i8.i16, held->keys.narrow + start, held->query, count);
    return mac_dot(i16.i16, held->keys.wide + start, held->query, count);
}

// Fills the logits, which with `has_biases` hold those, and returns the greatest. The loop is
// skewed, so that it finishes one round and starts another while a third goes along the rows.
EPU_INLINE int score_keys(const struct few_queries *job, struct visit visit, struct key_range range,
                          int exponent, bool has_biases, struct held *held) {
    int factor = upper_product(job->scale.factor, (int)(0x1p30 / M_LN2));
    int shift = -(exponent + job->scale.exponent + 2 + 8);
    int bits = key_bits(job) + query_bits(job) + bits_to_count(groups_of(job) * job->side);
    int finer = LESSER(row_min(shift) - bits, 8); // fraction bits, beyond a logit's
    epu_assert(finer >= 0, "attention: a query times a key is too large; use --precision f16");
    shift -= finer;
    unsigned place = (unsigned)(visit.first_key + pe_row() - range.first);
    int greatest = NO_LOGIT, rounds = rounds_of(job, visit);
    int sum = row_sum(shifted_product(part_of_score(job, held, 0, rounds), factor, shift));
    int part = part_of_score(job, held, 1, rounds);
    for (int round = 0; round < rounds; round++, place += (unsigned)job->side) {
        part = shifted_product(part, factor, shift);
        int logit = halved(sum, finer);
        sum = row_sum(part);
        part = part_of_score(job, held, round + 2, rounds);
        if (has_biases)
            logit = GREATER(saturating_sum(logit, held->logits[round]), MASKED);
        logit = place < (unsigned)(range.end - range.first) ? logit : INT32_MIN;
        held->logits[round] = logit;
        greatest = GREATER(greatest, logit);
    }
    return greatest;
}

// Fills the digits: 2^(logit / 256 - top), where a parabola gives the fraction within 0.2%.
EPU_INLINE int weigh_keys(int top, int rounds, struct held *held) {
    unsigned reference = (unsigned)(top + 30 - DIGIT_BITS) << 8;
    int mass = 0;
    for (int round = 0; round < rounds; round++) {
        unsigned drop = reference - (unsigned)held->logits[round];
        int x = drop & 255;
        int digit = halved_unsigned((2766 * x - 2794279) * x + 1071913417, (int)(drop >> 8));
        held->digits[round] = (int16_t)digit;
        mass += digit;
    }
    return mass;
}

// The bits that the sum of all the keys' values must lose, to fit.
EPU_INLINE int excess_bits(const struct few_queries *job) {
    int bits = DIGIT_BITS + (job->v.bytes == 1 ? 7 : VALUE_BITS) + bits_to_count(job->shape.keys);
    return GREATER(bits - 30, 0);
}

EPU_INLINE void add_to(struct total *total, int sum, int exponent, int excess) {
    int top = GREATER(total->exponent, exponent);
    *total = (struct total){
        halved(total->sum, top - total->exponent) + halved(sum, top - exponent + excess), top};
}

EPU_INLINE void blend_values(const struct few_queries *job, struct query_group *state, int top,
                             int rounds, const struct held *held) {
    for (int group = 0; group < groups_of(job); group++) {
        int start = group * job->rounds;
        int sum = job->v.bytes == 1
                      ? mac_dot(i8.i16, held->values.narrow + start, held->digits, rounds)
                      : mac_dot(i16.i16, held->values.wide + start, held->digits, rounds);
        int exponent = top + (job->v.bytes > 1 ? held->value_exponents[group] : 0);
        add_to(&state[group].total, sum, exponent, excess_bits(job));
    }
}

EPU_INLINE struct key_range own_range(const struct few_queries *job, struct visit visit,
                                      int query) {
    if (!is_present(job->mask.ranges.first))
        return (struct key_range){1, 0, job->shape.keys};
    return *(const struct key_range *)address_of(range_of(job, visit, query), visit);
}

// The values load during the first query's scores.
EPU_INLINE void take_block(const struct few_queries *job, struct visit visit, struct held *held) {
    int rounds = rounds_of(job, visit), keys = keys_of(job, visit);
    load_side(job, &job->k, visit, held);
    round_side(job, &job->k, rounds, held);
    for (int query = 0; query < queries_of(job, visit); query++) {
        struct query_group *state = state_of(job, held, query);
        struct key_range range = own_range(job, visit, query);
        const char *biases = block_of(biases_of(job, visit, query), first_bytes(0), visit.turn).at;
        if (is_biased(job, visit))
            LOAD_ROUNDS_(int, held->logits, 1, biases, 1, 0);
        if (query == 0)
            load_side(job, &job->v, visit, held);
        int exponent = round_query(job, state, held);
        int greatest = is_biased(job, visit) ? score_keys(job, visit, range, exponent, true, held)
                                             : score_keys(job, visit, range, exponent, false, held);
        int top = (greatest >> 8) + 1;
        add_to(&state[groups_of(job)].total, weigh_keys(top, rounds, held), top, 0);
        if (query == 0)
            round_side(job, &job->v, rounds, held);
        blend_values(job, state, top, rounds, held);
    }
}

// ---- The ends of a pass

// A PE's element of a row of floats.
EPU_INLINE float own_channel(const struct few_queries *job, const float *row, int group) {
    return has_channel(job, group) ? row[group * job->side + pe_col()] : 0;
}

EPU_INLINE void start_queries(const struct few_queries *job, struct visit visit,
                              struct held *held) {
    const float *steps = address_of(scales_of(job, &job->k, visit), visit);
    for (int query = 0; query < queries_of(job, visit); query++) {
        struct query_group *state = state_of(job, held, query);
        const float *q = address_of(row_of(job, job->q, visit, query, 4 * job->shape.depth), visit);
        for (int group = 0; group < groups_of(job); group++) {
            float x = own_channel(job, q, group);
            x = job->k.bytes == 1 ? x * own_channel(job, steps, group) : x;
            epu_assert(exponent_field(x) < 255, "attention: a query is infinite or NaN");
            state[group] = (struct query_group){float_bits(x), {0, NO_EXPONENT}};
        }
        state[groups_of(job)].total = (struct total){0, NO_EXPONENT};
    }
}

EPU_INLINE struct total over_rows(struct total own) {
    int top = col_max(own.exponent);
    return (struct total){col_sum(halved(own.sum, top - own.exponent)), top};
}

EPU_INLINE void give_result(const struct few_queries *job, struct visit visit, int query,
                            const struct query_group *state) {
    struct matrix out = row_of(job, job->out, visit, query, 4 * job->shape.depth);
    const float *steps = address_of(scales_of(job, &job->v, visit), visit);
    float *results = address_of(out, visit);
    struct total mass = over_rows(state[groups_of(job)].total);
    int rise = headroom(mass.sum), has_result = own_range(job, visit, query).has_result;
    int inverse = float_bits((float)fraction_of(1 << 29, mass.sum << rise));
    inverse += (rise + excess_bits(job) - 59) * (1 << 23);
    for (int group = 0; group < groups_of(job); group++) {
        struct total total = over_rows(state[group].total);
        int field = GREATER(total.exponent - mass.exponent + 127, 0);
        float step =
            job->v.bytes == 1 ? own_channel(job, steps, group) : float_from_bits(field << 23);
        float result = dequantise(has_result ? total.sum : 0, float_from_bits(inverse), step);
        if (pe_row() == 0 && has_channel(job, group))
            results[group * job->side + pe_col()] = result;
    }
    pe_sync();
    send_block(out, first_bytes(4 * job->shape.depth), visit.pass);
}

// Cores share the passes. Each block comes during the one before, even if that is another head's.
EPU_INLINE void sequence_few_queries(const struct few_queries *job) {
    struct held held;
    epu_assert(pe_side() == job->side, "the graph was compiled for an array of another size");
    struct share share =
        own_share(job->shape.batches * job->shape.heads * passes_in_head(job), job->cores);
    if (share.first == share.end)
        return;
    fetch_extents(&job->mask);
    struct visit next = start_pass(job, share.first, 0);
    request_visit(job, next);
    clear_block(job, &held);
    while (next.pass < share.end) {
        struct visit visit = next;
        next.first_key += job->rounds * job->side;
        next.turn++;
        bool is_last = next.first_key >= visit.extent.end;
        if (is_last && ++next.pass < share.end)
            next = start_pass(job, next.pass, next.turn);
        dma_wait_in(next.pass < share.end ? request_visit(job, next) : 0);
        if (visit.first_key == visit.extent.first)
            start_queries(job, visit, &held);
        take_block(job, visit, &held);
        if (is_last)
            dma_wait_out(0);
        for (int query = 0; is_last && query < queries_of(job, visit); query++)
            give_result(job, visit, query, state_of(job, &held, query));
    }
    dma_wait();
}

#endif
