// The integer model of libc-epu's attention and of attention.s. It gives the same bits as the
// device, on every target and core count, and whether a query is computed alone or among many.
#ifndef KERNELS_ATTENTION_MODEL_H
#define KERNELS_ATTENTION_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    ATTENTION_MAX_DEPTH = 256,
    ATTENTION_BLOCK = 256,            // keys whose weights share one reference
    ATTENTION_MEAN_BITS = 22,         // fraction bits of attention_model_query's results
    ATTENTION_STEPS = 256,            // logits count in these steps to a factor of 2
    ATTENTION_NO_LOGIT = -0x70000000, // below every real one
};

// The keys and values of one head.
struct attention_head {
    const int8_t *keys, *values; // [length][depth]
    uint32_t depth;
    // An fx31 factor, not negative, for each row. Both are NULL without ATTEND_SCALED.
    const int32_t *key_scales, *value_scales;
    bool full_rows; // ATTEND_FULL_ROWS
};

struct attention_query {
    const int16_t *elements; // [depth]; int8 queries are widened
    int32_t scale;           // fx31, not negative
    uint32_t first, end;     // it sees the keys first <= j < end
};

// softmax(scale * q k^T) v for one query: `depth` results with ATTENTION_MEAN_BITS of fraction.
void attention_model_query(const struct attention_head *head, const struct attention_query *query,
                           int32_t *result);

// The arguments of attention.s, under their names there.
struct attention_problem {
    uint32_t Hq, Hkv, Sq, S, D;
    const int8_t *q, *k, *v;
    int32_t scale; // fx31
    bool causal;
    uint32_t window;
};

// What attention.s writes: out[Hq][Sq][D] in 16.16.
void attention_model(const struct attention_problem *problem, int32_t *out);

// The steps that other models share. A logit is a base-2 logarithm with 8 fraction bits.
int32_t attention_rate(int32_t scale);
int32_t attention_logit(int32_t score, int32_t rate);
// 2^(-drop / ATTENTION_STEPS), with 30 fraction bits.
int32_t attention_decay(uint32_t drop);

#endif
