// Tiny random models, written to the scratch folder as Hugging Face ships them.
#ifndef TESTS_LLM_TINY_H
#define TESTS_LLM_TINY_H

#include "kernels/llm/model/files.h"
#include "kernels/llm/model/model.h"
#include "tests/support/support.h"

enum { TINY_VOCABULARY = 301, TINY_FAMILIES = 3 };

extern const char *const tiny_families[TINY_FAMILIES];

// All but the family may be left out. The weights depend on the family and config alone, and every
// element type holds them exactly.
struct tiny {
    const char *family;
    const char *config;   // a JSON object whose keys replace the usual ones
    const char *dtype;    // F32 unless given
    const char *metadata; // JSON
    const char *left_out; // a tensor's name
    int shards;           // 0 for a single file with no index
    bool unaligned;
    bool outliers; // in the feed-forward, and in the keys' bias or gain
};

// Returns the folder's path.
const char *tiny_write(const char *folder, struct tiny tiny);
// The caller closes its checkpoint.
struct llm_model tiny_open(const char *path, uint32_t weight_bits, uint32_t group);
void tiny_tokens(int32_t *tokens, uint32_t count);

// The logits of every position, from the C model and from double precision. The caller frees them.
float *reference_logits(const struct llm_model *model, const int32_t *tokens, uint32_t count);
float *float_logits(const struct llm_model *model, const int32_t *tokens, uint32_t count);

#endif
