// One query at a time, a block of keys at a time, with the arithmetic of softmax.inc, which gives
// the reasons. Every sum within a block is exact, so the order in which PEs add does not matter.
#include "kernels/attention/model.h"

#include "libc-epu/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HALF_LOG2_E = 1549082005, // fx31
    ONE = 1 << 30,
    WEIGHT_BITS = 23,
    FINE_BITS = 8,
    ENOUGH_STRENGTH = 1 << 19,
};

// What a query has learnt from the blocks so far.
struct running {
    int32_t maximum, denominator;
    int32_t *mean;
};

struct block {
    uint32_t first, count;
    int32_t maximum, mass;
    uint32_t value_shift; // how far the weights were scaled up
    int32_t weights[ATTENTION_BLOCK];
};

// mean = mean * keep + (sum * gain >> shift)
struct blend {
    int32_t keep, gain;
    uint32_t shift;
};

static int32_t fxmul(int32_t a, int32_t b, uint32_t shift) {
    return fx_multiply(a, b, shift < 63 ? (int)shift : 63);
}

// Neither is negative.
static int32_t fxdiv(int32_t a, int32_t b, uint32_t shift) {
    int64_t quotient = b ? ((int64_t)a << shift) / b : INT32_MAX;
    return quotient < INT32_MAX ? (int32_t)quotient : INT32_MAX;
}

static uint32_t drop_between(int32_t higher, int32_t lower) {
    return (uint32_t)higher - (uint32_t)lower;
}

int32_t attention_rate(int32_t scale) {
    return fxmul(scale, HALF_LOG2_E, 31);
}

int32_t attention_logit(int32_t score, int32_t rate) {
    return fxmul(score, rate, 22);
}

int32_t attention_decay(uint32_t drop) {
    if (drop / ATTENTION_STEPS > 30)
        return 0;
    double fraction = (double)(drop % ATTENTION_STEPS) / (double)ATTENTION_STEPS;
    return (int32_t)lround(exp2(30 - fraction)) >> drop / ATTENTION_STEPS;
}

static int32_t logit_of(const struct attention_head *head, const struct attention_query *query,
                        uint32_t key) {
    const int8_t *row = head->keys + (size_t)key * head->depth;
    int32_t score = 0;
    for (uint32_t d = 0; d < head->depth; d++)
        score += query->elements[d] * row[d];
    if (head->key_scales)
        score = fxmul(score, head->key_scales[key], 31);
    return attention_logit(score, attention_rate(query->scale));
}

static void weigh(struct block *block, const struct attention_head *head,
                  const struct attention_query *query) {
    int32_t logits[ATTENTION_BLOCK], greatest = ATTENTION_NO_LOGIT;
    for (uint32_t j = 0; j < block->count; j++) {
        logits[j] = logit_of(head, query, block->first + j);
        greatest = logits[j] > greatest ? logits[j] : greatest;
    }
    block->maximum = greatest + 1;
    for (uint32_t j = 0; j < block->count; j++) {
        uint32_t drop = drop_between(block->maximum, logits[j]);
        block->weights[j] = attention_decay(drop + (30 - WEIGHT_BITS) * ATTENTION_STEPS);
        block->mass += block->weights[j];
    }
}

// Folds each value's scale into its weight, and scales the weights up to fill their bits again.
static void fold_value_scales(struct block *block, const int32_t *scales) {
    int32_t greatest = 1;
    for (uint32_t j = 0; j < block->count; j++) {
        block->weights[j] = fxmul(block->weights[j], scales[block->first + j], WEIGHT_BITS + 1);
        greatest = block->weights[j] > greatest ? block->weights[j] : greatest;
    }
    block->value_shift = (uint32_t)__builtin_clz((uint32_t)(greatest + (greatest >> 9))) - 2;
    for (uint32_t j = 0; j < block->count; j++)
        block->weights[j] = block->weights[j] << block->value_shift >> (30 - WEIGHT_BITS);
}

// The online softmax step.
static struct blend merge(struct running *running, const struct block *block) {
    int32_t maximum = block->maximum > running->maximum ? block->maximum : running->maximum;
    int32_t carried =
        fxmul(running->denominator, attention_decay(drop_between(maximum, running->maximum)), 30);
    uint32_t drop = drop_between(maximum, block->maximum);
    int32_t mantissa = attention_decay(drop % ATTENTION_STEPS);
    uint32_t halvings = drop / ATTENTION_STEPS;
    running->maximum = maximum;
    running->denominator = carried + fxmul(block->mass, mantissa, halvings + 37);
    return (struct blend){.keep = fxdiv(carried, running->denominator, 30),
                          .gain = fxdiv(mantissa, running->denominator, 16),
                          .shift = halvings + 23 + block->value_shift};
}

// Blends in the values under the weights' coarse or fine digits. Returns the size of the sums.
static uint32_t blend_values(int32_t *mean, const struct attention_head *head,
                             const struct block *block, struct blend blend, bool fine) {
    int32_t sums[ATTENTION_MAX_DEPTH] = {0};
    for (uint32_t j = 0; j < block->count; j++) {
        const int8_t *row = head->values + (size_t)(block->first + j) * head->depth;
        int32_t coarse = (int32_t)fx_round_shift(block->weights[j], FINE_BITS);
        int32_t digit = fine ? block->weights[j] - (coarse << FINE_BITS) : coarse;
        for (uint32_t d = 0; d < head->depth; d++)
            sums[d] += digit * row[d];
    }
    uint32_t strength = 0;
    for (uint32_t d = 0; d < head->depth; d++) {
        mean[d] = fxmul(mean[d], blend.keep, 30) + fxmul(sums[d], blend.gain, blend.shift);
        strength += (uint32_t)abs(sums[d] >> 8);
    }
    return strength;
}

// Whether rounding the weights could have turned sums of this strength by over 1/32.
static bool is_faint(const struct attention_head *head, const struct block *block,
                     uint32_t strength) {
    int32_t depth = (int32_t)head->depth, energy = ATTENTION_BLOCK * depth * 128 * 128;
    if (block->count == ATTENTION_BLOCK) {
        const int8_t *values = head->values + (size_t)block->first * head->depth;
        energy = 0;
        for (int32_t i = 0; i < ATTENTION_BLOCK * depth; i++)
            energy += values[i] * values[i];
    }
    int32_t clamped = strength < ENOUGH_STRENGTH ? (int32_t)strength : ENOUGH_STRENGTH;
    return fxmul(clamped, clamped, 8) < fxmul(energy, depth, 8);
}

void attention_model_query(const struct attention_head *head, const struct attention_query *query,
                           int32_t *result) {
    struct running running = {.maximum = ATTENTION_NO_LOGIT, .mean = result};
    memset(result, 0, head->depth * sizeof *result);
    for (uint32_t first = query->first, end; first < query->end; first = end) {
        end = (first / ATTENTION_BLOCK + 1) * ATTENTION_BLOCK;
        end = end < query->end ? end : query->end;
        struct block block = {.first = first, .count = end - first};
        weigh(&block, head, query);
        if (head->value_scales)
            fold_value_scales(&block, head->value_scales);
        struct blend blend = merge(&running, &block);
        uint32_t strength = blend_values(running.mean, head, &block, blend, false);
        if (!head->full_rows && is_faint(head, &block, strength)) {
            struct blend fine = {ONE, blend.gain, blend.shift + FINE_BITS};
            blend_values(running.mean, head, &block, fine, true);
        }
    }
}

void attention_model(const struct attention_problem *problem, int32_t *out) {
    size_t depth = problem->D;
    for (size_t row = 0; row < (size_t)problem->Hq * problem->Sq; row++) {
        size_t start = row / problem->Sq / (problem->Hq / problem->Hkv) * problem->S * depth;
        struct attention_head head = {
            .keys = problem->k + start, .values = problem->v + start, .depth = problem->D};
        int16_t elements[ATTENTION_MAX_DEPTH];
        for (size_t d = 0; d < depth; d++)
            elements[d] = (int16_t)problem->q[row * depth + d];
        struct attention_query query = {elements, problem->scale, 0, problem->S};
        if (problem->causal)
            query.end = problem->S - problem->Sq + (uint32_t)(row % problem->Sq) + 1;
        if (problem->window && problem->window < query.end)
            query.first = query.end - problem->window;
        int32_t *result = out + row * depth;
        attention_model_query(&head, &query, result);
        for (size_t d = 0; d < depth; d++)
            result[d] = (int32_t)fx_round_shift(result[d], ATTENTION_MEAN_BITS - 16);
    }
}
