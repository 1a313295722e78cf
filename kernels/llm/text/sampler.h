// From logits to a token, or to a token's probability.
#ifndef KERNELS_LLM_TEXT_SAMPLER_H
#define KERNELS_LLM_TEXT_SAMPLER_H

#include "kernels/llm/model/support.h"

struct llm_sampler {
    double temperature; // 0 takes the likeliest token
    uint32_t top_k;     // 0 for no limit
    double top_p;
    uint64_t seed; // advanced by each draw
    double min_p;  // drops tokens that are less likely than this share of the likeliest
};

bool llm_sample(struct llm_sampler *sampler, const float *logits, uint32_t count, int32_t *token,
                epu_error *error);
double llm_log_probability(const float *logits, uint32_t count, int32_t token);

#endif
