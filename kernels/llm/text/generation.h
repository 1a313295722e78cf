// What a model's folder says about making an answer: where it ends, and which tokens to avoid.
#ifndef KERNELS_LLM_TEXT_GENERATION_H
#define KERNELS_LLM_TEXT_GENERATION_H

#include "kernels/llm/text/bpe.h"

struct llm_generation {
    char path[PATH_MAX];
    json_t *settings;
    json_t *stops, *suppressed, *suppressed_first; // each is absent, one id or a list
    json_t *bad_words;                             // lists of ids
    double repetition_penalty;
    uint32_t no_repeat;               // no run of so many tokens comes twice; 0 for no rule
    uint32_t least_new, least_in_all; // tokens before the answer may stop
    uint32_t most_new, most_in_all;   // 0 for no limit
    bool samples;                     // the rest is how it would
    double temperature, top_p, min_p;
    uint32_t top_k;
};

// Refuses by name what it cannot follow, which is more when `sampling`. Call llm_generation_free
// after a failure too.
bool llm_generation_read(struct llm_generation *generation, const char *folder, bool sampling,
                         epu_error *error);
void llm_generation_free(struct llm_generation *generation);

bool llm_generation_stops_at(const struct llm_generation *generation, int32_t token);
// The most tokens that the folder allows after a prompt, or UINT32_MAX.
uint32_t llm_generation_limit(const struct llm_generation *generation, uint32_t prompt);

// Writes the logits for choosing what follows `text`, whose first `prompt` tokens are the prompt.
void llm_generation_adjust(const struct llm_generation *generation, const struct llm_tokens *text,
                           size_t prompt, const float *logits, uint32_t count, float *adjusted);

#endif
