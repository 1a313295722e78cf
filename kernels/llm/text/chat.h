// How a model expects to be asked.
#ifndef KERNELS_LLM_TEXT_CHAT_H
#define KERNELS_LLM_TEXT_CHAT_H

#include "kernels/llm/text/folder.h"

// What the folder's chat template makes of one user's turn, up to where the answer starts. The
// texts are valid UTF-8, and `system` may be NULL. Sets `*turn` to a JSON string, which the caller
// releases, or to NULL if the model has no chat template.
bool llm_chat_turn(const char *folder, const struct llm_tokenizer_folder *files, const char *system,
                   const char *prompt, json_t **turn, epu_error *error);

#endif
