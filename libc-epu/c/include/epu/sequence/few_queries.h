// Attention for a few queries, as a decoder has, which reads K and V once and as they are.
//
// The array takes N keys in a round: one for each row. Column c has the channels c, c + N and so
// on, one from each group. So a score is a sum along a row, which leaves the key's weight in every
// PE that has a part of its value. Each row keeps a softmax of its own keys, and only at the end
// are the rows added up.
#ifndef EPU_SEQUENCE_FEW_QUERIES_H
#define EPU_SEQUENCE_FEW_QUERIES_H

#include <epu/sequence/held_keys.h>

EPU_INSTRUCTION_(saturating_sum, "add.sat %0, %1, %2")
EPU_INSTRUCTION_(halved_unsigned, "shr.round %0, %1, %2")

EPU_INTRINSIC int shifted_product(int a, int b, int shift) {
    int result;
    __asm__("fxmul %0, %1, %2, %3" : "=r"(result) : "r"(a), "r"(b), "r"(shift));
    return result;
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
    // A PE's part always fits an int, and its row's sum nearly always, with `finer` more bits.
    int spare = row_min(shift) - key_bits(job) - query_bits(job) - bits_to_count(groups_of(job));
    int finer = LESSER(GREATER(spare - bits_to_count(job->side), 0), 8);
    shift -= finer;
    unsigned place = (unsigned)(visit.first_key + pe_row() - range.first);
    int greatest = NO_LOGIT, rounds = rounds_of(job, visit);
    int part = shifted_product(part_of_score(job, held, 0, rounds), factor, shift);
    int widest = int_abs(part), sum = row_sum(part);
    part = part_of_score(job, held, 1, rounds);
    for (int round = 0; round < rounds; round++, place += (unsigned)job->side) {
        part = shifted_product(part, factor, shift);
        int logit = halved(sum, finer);
        sum = row_sum(part);
        widest = GREATER(widest, int_abs(part));
        part = part_of_score(job, held, round + 2, rounds);
        if (has_biases)
            logit = GREATER(saturating_sum(logit, held->logits[round]), MASKED);
        logit = place < (unsigned)(range.end - range.first) ? logit : INT32_MIN;
        held->logits[round] = logit;
        greatest = GREATER(greatest, logit);
    }
    epu_assert(spare >= 0 && widest < 3 * (1 << 28) / job->side,
               "attention: a query times a key is too large; use --precision f16");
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
        if (visit.first_key == visit.extent.first) {
            keep_first_key(job, visit, &held);
            start_queries(job, visit, &held);
        }
        take_block(job, visit, &held);
        if (is_last)
            dma_wait_out(0);
        for (int query = 0; is_last && query < queries_of(job, visit); query++)
            give_result(job, visit, query, state_of(job, &held, query));
    }
    dma_wait();
}

#endif
