// What the commands share: a model's folder, and something to run it on.
#ifndef KERNELS_LLM_CLI_RUNNER_H
#define KERNELS_LLM_CLI_RUNNER_H

#include "kernels/llm/cli/options.h"
#include "kernels/llm/cli/summary.h"
#include "kernels/llm/device/session.h"
#include "kernels/llm/reference/reference.h"
#include "kernels/llm/text/tokenizer.h"

#include <epu_cli.h>

// Start with `options`, `host` and `device`, and the rest zero.
struct llm_runner {
    const struct llm_options *options;
    epu_host *host;
    epu_device *device;
    struct llm_model model;
    struct llm_tokenizer *tokenizer;
    struct llm_tokens tokens;

    // The kernel, or the C model with room for one token's logits.
    struct llm_session session;
    struct llm_reference *reference;
    float *reference_logits;

    uint32_t batch, position;
    struct llm_tally prefill, decode;
};

// ---- inputs.c

// Fails if an output would replace an input or another output.
bool llm_claim_files(const struct llm_runner *runner, epu_error *error);
bool llm_open_model(struct llm_runner *runner, epu_error *error);
bool llm_open_tokenizer(struct llm_runner *runner, epu_error *error);
// Tokenizes the file that --text names.
bool llm_read_text(struct llm_runner *runner, epu_error *error);

// ---- prompt.c

// Tokenizes --prompt, and says whether a chat template framed it.
bool llm_read_prompt(struct llm_runner *runner, bool *chat, epu_error *error);

// ---- runner.c

// The most tokens that the model can see.
uint32_t llm_context_limit(const struct llm_runner *runner);
// Fails, naming the limit, if `count` of `what` do not fit it.
bool llm_check_context(const struct llm_runner *runner, const char *what, size_t count,
                       epu_error *error);
// Checks the tokens so far, and loads the weights with room for `capacity` of them.
bool llm_runner_load(struct llm_runner *runner, uint32_t capacity, epu_error *error);
// Takes up to `batch` more tokens, and returns the logits of the last `wanted`, or NULL on failure.
const float *llm_runner_step(struct llm_runner *runner, const int32_t *tokens, uint32_t count,
                             uint32_t wanted, struct llm_tally *tally, epu_error *error);
// How many of `left` tokens to take next, so that the launches come out about equal.
uint32_t llm_next_batch(const struct llm_runner *runner, uint32_t left);
// Takes all the runner's tokens, and returns the logits of the last, or NULL on failure.
const float *llm_prefill(struct llm_runner *runner, epu_error *error);
// Prints what the launches cost. The C model has none.
void llm_print_summary(const struct llm_runner *runner, FILE *out);
void llm_runner_free(struct llm_runner *runner);

// ---- The commands, a file each

bool llm_generate(struct llm_runner *runner, epu_error *error);
bool llm_score(struct llm_runner *runner, epu_error *error);
bool llm_bench(struct llm_runner *runner, epu_error *error);
bool llm_print_tokens(struct llm_runner *runner, epu_error *error);
bool llm_print_prompt(struct llm_runner *runner, epu_error *error);
bool llm_export(struct llm_runner *runner, epu_error *error);

#endif
