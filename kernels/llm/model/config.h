// A model's shape, from its config.json.
#ifndef KERNELS_LLM_MODEL_CONFIG_H
#define KERNELS_LLM_MODEL_CONFIG_H

#include "kernels/llm/model/support.h"

enum {
    LLM_MAX_WIDTH = 32768, // a vector must fit in half of the smallest array's LRM
    LLM_MAX_HEAD = 256,
    LLM_MAX_CONTEXT = 32768,
};

struct llm_config {
    const char *family; // "Llama", "Qwen2" or "Qwen3"
    uint32_t layers, width, feed_forward, vocabulary;
    uint32_t query_heads, kv_heads, head_size;
    uint32_t max_positions;
    const char *limiting_key; // the one that gave `max_positions`
    char weights[256];        // the file to read them from, or "" for the usual ones
    bool qkv_bias, qk_norm, tied_embedding;
    double epsilon;
    double frequencies[LLM_MAX_HEAD / 2]; // radians that each rotary pair turns in one position
};

bool llm_config_read(struct llm_config *config, const char *path, epu_error *error);

// Query heads that share one KV head.
static inline uint32_t llm_sharers(const struct llm_config *config) {
    return config->query_heads / config->kv_heads;
}

#endif
