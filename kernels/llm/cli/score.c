// epu-llm score: a text's perplexity.
#include "kernels/llm/cli/runner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Adds up the log probability of each token after the first. `kept` gets every row, if not NULL.
static bool score_tokens(struct llm_runner *runner, float *kept, double *sum, epu_error *error) {
    uint32_t total = (uint32_t)runner->tokens.count, vocabulary = runner->model.config.vocabulary;
    while (runner->position < total) {
        uint32_t first = runner->position, count = llm_next_batch(runner, total - first);
        const int32_t *tokens = runner->tokens.ids + first;
        const float *logits =
            llm_runner_step(runner, tokens, count, count, &runner->prefill, error);
        if (!logits)
            return false;
        for (size_t i = 0; i < count && first + i + 1 < total; i++)
            *sum += llm_log_probability(logits + i * vocabulary, vocabulary, tokens[i + 1]);
        if (kept)
            memcpy(kept + (size_t)first * vocabulary, logits, sizeof *kept * count * vocabulary);
        epu_cli_log_progress(runner->host, "scoring", runner->position, total);
    }
    return true;
}

static epu_layout logits_layout(const struct llm_runner *runner) {
    return (epu_layout){
        EPU_F32, 0, 2, {(uint32_t)runner->tokens.count, runner->model.config.vocabulary}};
}

static epu_layout tokens_layout(const struct llm_runner *runner) {
    return (epu_layout){EPU_I32, 0, 1, {(uint32_t)runner->tokens.count}};
}

// So that a long run is not lost to a misspelt name.
static bool check_paths(const struct llm_runner *runner, epu_error *error) {
    const struct llm_options *options = runner->options;
    epu_layout rows = logits_layout(runner), ids = tokens_layout(runner);
    return (!options->logits || epu_check_tensor_path(options->logits, &rows, error)) &&
           (!options->tokens || epu_check_tensor_path(options->tokens, &ids, error));
}

static bool write_results(const struct llm_runner *runner, const float *logits, epu_error *error) {
    const struct llm_options *options = runner->options;
    epu_layout rows = logits_layout(runner), ids = tokens_layout(runner);
    return (!options->logits || epu_write_tensor(options->logits, &rows, logits, error)) &&
           (!options->tokens || epu_write_tensor(options->tokens, &ids, runner->tokens.ids, error));
}

bool llm_score(struct llm_runner *runner, epu_error *error) {
    if (!llm_open_model(runner, error) || !llm_open_tokenizer(runner, error) ||
        !llm_read_text(runner, error))
        return false;
    size_t total = runner->tokens.count;
    if (total < 2)
        return epu_fail(error, "%s: perplexity needs two tokens or more, and the text has %zu",
                        runner->options->text, total);
    if (!check_paths(runner, error) || !llm_runner_load(runner, (uint32_t)total, error))
        return false;
    float *kept = NULL;
    if (runner->options->logits)
        kept = llm_allocate(total, runner->model.config.vocabulary * sizeof *kept, error);
    double sum = 0;
    bool ok = (kept || !runner->options->logits) && score_tokens(runner, kept, &sum, error) &&
              write_results(runner, kept, error);
    free(kept);
    if (!ok)
        return false;
    printf("perplexity %.4f over %zu tokens\n", exp(-sum / (double)(total - 1)), total);
    if (!epu_cli_flush_output(error))
        return false;
    llm_print_summary(runner, stderr);
    return true;
}
