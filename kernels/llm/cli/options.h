// The command line of epu-llm, after libepu-host has taken the options that it knows.
#ifndef KERNELS_LLM_CLI_OPTIONS_H
#define KERNELS_LLM_CLI_OPTIONS_H

#include "kernels/llm/text/sampler.h"

#include <epu_cli.h>

enum llm_command {
    LLM_GENERATE,
    LLM_SCORE,
    LLM_BENCH,
    LLM_TOKENIZE,
    LLM_EXPORT,
    LLM_PROMPT,
    LLM_COMMANDS
};

// An option whose default depends on the model's folder or on others is this, or -1 if it is real,
// unless it is given.
#define LLM_COUNT_NOT_GIVEN UINT32_MAX

struct llm_options {
    struct epu_cli_line line;
    bool raw, reference;
    const char *model; // a folder, or for `bench` a config.json too
    const char *prompt, *system, *text, *logits, *tokens, *output;
    uint32_t new_tokens, context, prefill, batch, weight_bits, head_bits, group;
    struct llm_sampler sampler;
    double repetition_penalty;
};

bool llm_options_parse(struct llm_options *options, char **argv, epu_error *error);

#endif
