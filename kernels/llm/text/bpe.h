// Byte-pair encoding: the "model" part of tokenizer.json.
#ifndef KERNELS_LLM_TEXT_BPE_H
#define KERNELS_LLM_TEXT_BPE_H

#include "kernels/llm/model/files.h"

enum { LLM_MAX_TOKEN_ID = (1 << 20) - 1 };

// A growing list. Start from {0}, and free `ids`.
struct llm_tokens {
    int32_t *ids;
    size_t count, capacity;
};

bool llm_tokens_add(struct llm_tokens *tokens, int32_t id, epu_error *error);

struct llm_bpe {
    json_t *vocabulary; // borrowed: a token's spelling to its id
    struct llm_merge *merges;
    size_t merge_count;
    const char *unknown_text; // "" to drop what has no token
    int32_t unknown;          // its id, or -1
    bool byte_fallback, fuse_unknown, ignore_merges;
};

bool llm_bpe_read(struct llm_bpe *bpe, json_t *model, const char *path, epu_error *error);
void llm_bpe_free(struct llm_bpe *bpe);

// Adds the tokens of one word of valid UTF-8, in the vocabulary's spelling.
bool llm_bpe_encode(const struct llm_bpe *bpe, const char *word, size_t length,
                    struct llm_tokens *tokens, epu_error *error);

#endif
