// epu-llm generate: the prompt in batches, then one launch for each new token.
#include "kernels/llm/cli/runner.h"

#include "kernels/llm/text/chat.h"
#include "kernels/llm/text/utf8.h"

#include <stdlib.h>
#include <string.h>

static bool tokenize_prompt(struct llm_runner *runner, bool *chat, epu_error *error) {
    const struct llm_options *options = runner->options;
    char *turn = NULL;
    if (!options->raw &&
        !llm_chat_turn(options->model, options->system, options->prompt, &turn, error))
        return false;
    *chat = turn != NULL;
    const char *text = turn ? turn : options->prompt;
    bool ok = llm_tokenize(runner->tokenizer, "--prompt", text, strlen(text), !*chat,
                           &runner->tokens, error);
    free(turn);
    return ok && (runner->tokens.count || epu_fail(error, "the prompt has no tokens"));
}

// The logits after the prompt.
static const float *prefill(struct llm_runner *runner, epu_error *error) {
    uint32_t total = (uint32_t)runner->tokens.count;
    const float *logits;
    do {
        uint32_t left = total - runner->position, count = LLM_MIN(left, runner->batch);
        logits = llm_runner_step(runner, runner->tokens.ids + runner->position, count,
                                 count == left, &runner->prefill, error);
        if (logits)
            epu_cli_log_progress(runner->host, "prompt", runner->position, total);
    } while (logits && runner->position < total);
    return logits;
}

static bool is_among(const struct llm_tokens *tokens, int32_t token) {
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->ids[i] == token)
            return true;
    return false;
}

static bool print_token(const struct llm_runner *runner, struct llm_utf8_writer *writer,
                        int32_t token, bool trim, epu_error *error) {
    char bytes[LLM_MAX_TOKEN_BYTES];
    size_t length = llm_token_bytes(runner->tokenizer, token, bytes);
    size_t skip = trim && length && bytes[0] == ' ';
    llm_utf8_write(writer, bytes + skip, length - skip);
    return epu_cli_flush_output(error);
}

// Prints at most `limit` tokens, and counts them in `*made`.
static bool decode(struct llm_runner *runner, const struct llm_tokens *stops, uint32_t limit,
                   bool chat, uint32_t *made, epu_error *error) {
    struct llm_sampler sampler = runner->options->sampler;
    struct llm_utf8_writer writer = {.out = stdout};
    const float *logits = prefill(runner, error);
    int32_t token;
    while (logits && llm_sample(&sampler, logits, runner->model.config.vocabulary, &token, error)) {
        bool stopped = is_among(stops, token);
        if (!stopped && !print_token(runner, &writer, token, ++*made == 1 && chat, error))
            return false;
        if (stopped || *made == limit) {
            llm_utf8_write(&writer, "\n", 1);
            return epu_cli_flush_output(error);
        }
        logits = llm_runner_step(runner, &token, 1, 1, &runner->decode, error);
    }
    return false;
}

bool llm_generate(struct llm_runner *runner, epu_error *error) {
    bool chat;
    if (!llm_open_model(runner, error) || !llm_open_tokenizer(runner, error) ||
        !tokenize_prompt(runner, &chat, error))
        return false;
    // The last token made is never taken in, so it needs no position.
    uint32_t prompt = (uint32_t)runner->tokens.count;
    uint32_t capacity =
        LLM_MIN(prompt + runner->options->new_tokens - 1, llm_context_limit(runner));
    uint32_t limit = capacity - prompt + 1, made = 0;
    struct llm_tokens stops = {0};
    bool ok = llm_stop_tokens(runner->options->model, &stops, error) &&
              llm_runner_load(runner, capacity, error) &&
              decode(runner, &stops, limit, chat, &made, error);
    free(stops.ids);
    if (!ok)
        return false;
    if (made == limit && limit < runner->options->new_tokens)
        fprintf(stderr, "stopped at the model's limit of %u positions\n", capacity);
    llm_print_summary(runner, stderr);
    return true;
}
