// Sampling sorts the tokens by weight, keeps the first top_k, then as many of those as hold top_p
// of their weight, then those above min_p, and draws one.
#include "kernels/llm/text/sampler.h"

#include <math.h>
#include <stdlib.h>

struct candidate {
    double weight;
    int32_t token;
};

static int32_t likeliest(const float *logits, uint32_t count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (logits[i] > logits[best])
            best = i;
    return (int32_t)best;
}

double llm_log_probability(const float *logits, uint32_t count, int32_t token) {
    double greatest = logits[likeliest(logits, count)], total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += exp(logits[i] - greatest);
    return logits[token] - greatest - log(total);
}

static int heaviest_first(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    return a->weight == b->weight ? a->token - b->token : a->weight > b->weight ? -1 : 1;
}

static double total_weight(const struct candidate *candidates, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += candidates[i].weight;
    return total;
}

// The fewest of the first `count`, and at least one, that hold that share of their weight.
static uint32_t holding(const struct candidate *candidates, uint32_t count, double share) {
    double left = share * total_weight(candidates, count) - candidates[0].weight;
    uint32_t taken = 1;
    while (taken < count && left > 0)
        left -= candidates[taken++].weight;
    return taken;
}

bool llm_sample(struct llm_sampler *sampler, const float *logits, uint32_t count, int32_t *token,
                epu_error *error) {
    *token = likeliest(logits, count);
    if (sampler->temperature == 0)
        return true;
    struct candidate *candidates = llm_allocate(count, sizeof *candidates, error);
    if (!candidates)
        return false;
    for (uint32_t i = 0; i < count; i++)
        candidates[i] = (struct candidate){exp((logits[i] - logits[*token]) / sampler->temperature),
                                           (int32_t)i};
    qsort(candidates, count, sizeof *candidates, heaviest_first);
    uint32_t kept = sampler->top_k ? LLM_MIN(sampler->top_k, count) : count;
    kept = holding(candidates, kept, sampler->top_p);
    while (kept > 1 && candidates[kept - 1].weight < sampler->min_p)
        kept--;
    double draw = ldexp((double)(epu_random(&sampler->seed) >> 11), -53);
    *token = candidates[holding(candidates, kept, draw) - 1].token;
    free(candidates);
    return true;
}
