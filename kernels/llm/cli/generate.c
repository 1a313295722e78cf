// epu-llm generate: the prompt in batches, then one launch for each new token.
#include "kernels/llm/cli/runner.h"

#include "kernels/llm/text/generation.h"
#include "kernels/llm/text/utf8.h"

#include <stdlib.h>

enum { USUAL_NEW_TOKENS = 128 };

struct answer {
    struct llm_generation rules;
    struct llm_sampler sampler;
    bool trims; // the first token's space
    uint32_t limit, made;
    float *scores; // the logits once the rules have been applied
};

// The logits after the prompt.
static bool print_token(const struct llm_runner *runner, struct llm_utf8_writer *writer,
                        int32_t token, bool trim, epu_error *error) {
    char bytes[LLM_MAX_TOKEN_BYTES];
    size_t length = llm_token_bytes(runner->tokenizer, token, bytes);
    size_t skip = trim && length && bytes[0] == ' ';
    llm_utf8_write(writer, bytes + skip, length - skip);
    return epu_cli_flush_output(error);
}

static bool choose(const struct llm_runner *runner, struct answer *answer, const float *logits,
                   int32_t *token, epu_error *error) {
    uint32_t vocabulary = runner->model.config.vocabulary;
    llm_generation_adjust(&answer->rules, &runner->tokens, runner->tokens.count - answer->made,
                          logits, vocabulary, answer->scores);
    return llm_sample(&answer->sampler, answer->scores, vocabulary, token, error);
}

// Prints the answer, and adds its tokens to the prompt's.
static bool decode(struct llm_runner *runner, struct answer *answer, epu_error *error) {
    struct llm_utf8_writer writer = {.out = stdout};
    const float *logits = llm_prefill(runner, error);
    int32_t token;
    while (logits && choose(runner, answer, logits, &token, error)) {
        bool stopped = llm_generation_stops_at(&answer->rules, token);
        if (!stopped &&
            !(llm_tokens_add(&runner->tokens, token, error) &&
              print_token(runner, &writer, token, ++answer->made == 1 && answer->trims, error)))
            return false;
        if (stopped || answer->made == answer->limit) {
            llm_utf8_write(&writer, "\n", 1);
            return epu_cli_flush_output(error);
        }
        logits = llm_runner_step(runner, &token, 1, 1, &runner->decode, error);
    }
    return false;
}

// An option that is given takes the place of the folder's setting.
static bool read_rules(const struct llm_options *options, struct answer *answer, epu_error *error) {
    struct llm_generation *rules = &answer->rules;
    struct llm_sampler *sampler = &answer->sampler;
    if (!llm_generation_read(rules, options->model, options->sampler.temperature > 0, error))
        return false;
    *sampler = options->sampler;
    if (sampler->temperature < 0 && rules->samples)
        fprintf(stderr,
                "taking the likeliest tokens; to sample as \"do_sample\" in %s asks, add "
                "--temperature %g\n",
                rules->path, rules->temperature);
    sampler->temperature = LLM_MAX(sampler->temperature, 0);
    sampler->top_k = sampler->top_k == LLM_COUNT_NOT_GIVEN ? rules->top_k : sampler->top_k;
    sampler->top_p = sampler->top_p < 0 ? rules->top_p : sampler->top_p;
    sampler->min_p = rules->min_p;
    if (options->repetition_penalty > 0)
        rules->repetition_penalty = options->repetition_penalty;
    return true;
}

static bool run(struct llm_runner *runner, struct answer *answer, epu_error *error) {
    uint32_t prompt = (uint32_t)runner->tokens.count, wanted = runner->options->new_tokens;
    if (wanted == LLM_COUNT_NOT_GIVEN)
        wanted = LLM_MIN(USUAL_NEW_TOKENS, llm_generation_limit(&answer->rules, prompt));
    // The last token made is never taken in, so it needs no position.
    uint32_t capacity = LLM_MIN(prompt + wanted - 1, llm_context_limit(runner));
    answer->limit = capacity - prompt + 1;
    answer->scores = llm_allocate(runner->model.config.vocabulary, sizeof(float), error);
    if (!answer->scores || !llm_runner_load(runner, capacity, error) ||
        !decode(runner, answer, error))
        return false;
    if (answer->made == answer->limit && answer->limit < wanted)
        fprintf(stderr, "stopped at the model's limit of %u positions\n", capacity);
    llm_print_summary(runner, stderr);
    return true;
}

bool llm_generate(struct llm_runner *runner, epu_error *error) {
    bool chat;
    if (!llm_open_model(runner, error) || !llm_open_tokenizer(runner, error) ||
        !llm_read_prompt(runner, &chat, error))
        return false;
    if (!runner->tokens.count)
        return epu_fail(error, "the prompt has no tokens");
    struct answer answer = {.trims = chat && llm_tokenizer_adds_space(runner->tokenizer)};
    bool ok = read_rules(runner->options, &answer, error) && run(runner, &answer, error);
    llm_generation_free(&answer.rules);
    free(answer.scores);
    return ok;
}
