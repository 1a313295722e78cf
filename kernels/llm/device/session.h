// A model loaded on a device, with its KV cache.
#ifndef KERNELS_LLM_DEVICE_SESSION_H
#define KERNELS_LLM_DEVICE_SESSION_H

#include "kernels/llm/device/plan.h"

struct llm_session_options {
    uint32_t capacity;   // positions in the cache
    uint32_t batch;      // the most tokens to a launch; it gets fewer if OCM is short
    uint64_t bank_limit; // the most bytes of weights to a DDR buffer; 0 for all that one holds
    llm_progress *progress;
};

// The device owns everything here but the model, which must outlive the session.
struct llm_session {
    const struct llm_model *model;
    epu_kernel *kernel;
    uint32_t batch, capacity;
    int32_t embedding_fraction;
    struct llm_plan *plan;
    int32_t *tokens;
    const float *logits; // a row for each token that was wanted
};

// A model without a checkpoint gets random weights and a cache full of random rows.
bool llm_session_open(struct llm_session *session, epu_device *device,
                      const struct llm_model *model, struct llm_session_options options,
                      epu_error *error);

// Sets the kernel's arguments for up to `batch` tokens, of which the last `wanted` get logits.
bool llm_session_prepare(struct llm_session *session, const int32_t *tokens, uint32_t count,
                         uint32_t position, uint32_t wanted, epu_error *error);

#endif
