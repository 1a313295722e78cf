// The integer model of llm.s. It gives the bits that the kernel gives on every target and core
// count, however the tokens are divided among launches.
#ifndef KERNELS_LLM_REFERENCE_REFERENCE_H
#define KERNELS_LLM_REFERENCE_REFERENCE_H

#include "kernels/llm/model/model.h"

struct llm_reference;

// `capacity` is the most tokens that it will be given. The model must outlive it.
struct llm_reference *llm_reference_open(const struct llm_model *model, uint32_t capacity,
                                         llm_progress *progress, epu_error *error);
void llm_reference_close(struct llm_reference *reference);

// Takes the token at that position. `logits` may be NULL.
void llm_reference_step(struct llm_reference *reference, int32_t token, uint32_t position,
                        float *logits);

#endif
