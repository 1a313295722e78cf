// How a model expects to be asked, and how it ends an answer.
#ifndef KERNELS_LLM_TEXT_CHAT_H
#define KERNELS_LLM_TEXT_CHAT_H

#include "kernels/llm/text/bpe.h"

// One user's turn in the folder's chat format, up to where the answer starts. `system` may be
// NULL. Sets `*turn`, which the caller frees, or leaves it NULL if the model has no chat template.
bool llm_chat_turn(const char *folder, const char *system, const char *prompt, char **turn,
                   epu_error *error);

// Adds the tokens that end an answer.
bool llm_stop_tokens(const char *folder, struct llm_tokens *stops, epu_error *error);

#endif
