// Text to tokens and back, as a model's folder describes it.
#ifndef KERNELS_LLM_TEXT_TOKENIZER_H
#define KERNELS_LLM_TEXT_TOKENIZER_H

#include "kernels/llm/text/bpe.h"
#include "kernels/llm/text/folder.h"

enum { LLM_MAX_TEXT_BYTES = 64 << 20, LLM_MAX_TOKEN_BYTES = 1024 };

struct llm_tokenizer;

struct llm_tokenizer *llm_tokenizer_open(const char *folder, epu_error *error);
void llm_tokenizer_close(struct llm_tokenizer *tokenizer);
const struct llm_tokenizer_folder *llm_tokenizer_folder(const struct llm_tokenizer *tokenizer);
// Whether the first word of a text gets a space before it, which an answer should lose again.
bool llm_tokenizer_adds_space(const struct llm_tokenizer *tokenizer);

// Adds the tokens of UTF-8 text. `framed` puts the tokenizer's own marks around them, such as a
// beginning-of-text token. `name` is for messages.
bool llm_tokenize(const struct llm_tokenizer *tokenizer, const char *name, const char *text,
                  size_t length, bool framed, struct llm_tokens *tokens, epu_error *error);

// Writes the bytes that a token stands for, which may be part of a character, and returns how
// many. A special token or an unused id has none.
size_t llm_token_bytes(const struct llm_tokenizer *tokenizer, int32_t id,
                       char bytes[LLM_MAX_TOKEN_BYTES]);

#endif
