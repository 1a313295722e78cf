// Steps a model on the device or on the C model.
#include "kernels/llm/cli/runner.h"

#include <stdlib.h>

static epu_host *loading_host; // the loaders' callback takes no context

static void show_loading(uint64_t done, uint64_t total) {
    epu_cli_log_progress(loading_host, "loading", done, total);
}

uint32_t llm_context_limit(const struct llm_runner *runner) {
    return LLM_MIN(runner->model.config.max_positions, LLM_MAX_CONTEXT);
}

bool llm_check_context(const struct llm_runner *runner, const char *what, size_t count,
                       epu_error *error) {
    const struct llm_config *config = &runner->model.config;
    if (count <= llm_context_limit(runner))
        return true;
    if (config->max_positions > LLM_MAX_CONTEXT)
        return epu_fail(error, "%s has %zu tokens, and the limit is %d", what, count,
                        LLM_MAX_CONTEXT);
    return epu_fail(error, "%s has %zu tokens, and the limit for this model is %u (\"%s\")", what,
                    count, config->max_positions, config->limiting_key);
}

static bool check_tokens(const struct llm_runner *runner, epu_error *error) {
    uint32_t vocabulary = runner->model.config.vocabulary;
    if (!llm_check_context(runner, "the text", runner->tokens.count, error))
        return false;
    for (size_t i = 0; i < runner->tokens.count; i++)
        if ((uint32_t)runner->tokens.ids[i] >= vocabulary)
            return epu_fail(error, "%s: the tokenizer gives the token %d, but \"vocab_size\" is %u",
                            runner->options->model, runner->tokens.ids[i], vocabulary);
    return true;
}

bool llm_runner_load(struct llm_runner *runner, uint32_t capacity, epu_error *error) {
    loading_host = runner->host;
    if (!check_tokens(runner, error))
        return false;
    if (runner->options->reference) {
        runner->batch = 1;
        runner->reference = llm_reference_open(&runner->model, capacity, show_loading, error);
        runner->reference_logits =
            llm_allocate(runner->model.config.vocabulary, sizeof(float), error);
        return runner->reference && runner->reference_logits;
    }
    uint32_t batch = LLM_MIN(runner->options->batch, LLM_MAX((uint32_t)runner->tokens.count, 1));
    struct llm_session_options options = {capacity, batch, 0, show_loading};
    if (!llm_session_open(&runner->session, runner->device, &runner->model, options, error))
        return false;
    runner->batch = runner->session.batch;
    return true;
}

const float *llm_runner_step(struct llm_runner *runner, const int32_t *tokens, uint32_t count,
                             uint32_t wanted, struct llm_tally *tally, epu_error *error) {
    uint32_t position = runner->position;
    runner->position += count;
    if (runner->reference) {
        llm_reference_step(runner->reference, *tokens, position,
                           wanted ? runner->reference_logits : NULL);
        return runner->reference_logits;
    }
    if (!llm_session_prepare(&runner->session, tokens, count, position, wanted, error) ||
        !epu_host_launch(runner->host, runner->session.kernel, error))
        return NULL;
    llm_tally_add(tally, runner->device, count, llm_step_bytes(&runner->model, runner->position));
    return runner->session.logits;
}

uint32_t llm_next_batch(const struct llm_runner *runner, uint32_t left) {
    uint32_t even = llm_divide_up(left, llm_divide_up(left, runner->batch));
    return LLM_MIN(llm_round_up(even, LLM_TURN), LLM_MIN(left, runner->batch));
}

const float *llm_prefill(struct llm_runner *runner, epu_error *error) {
    uint32_t total = (uint32_t)runner->tokens.count, taken = 0;
    const float *logits;
    do {
        uint32_t count = llm_next_batch(runner, total - taken);
        logits = llm_runner_step(runner, runner->tokens.ids + taken, count, taken + count == total,
                                 &runner->prefill, error);
        taken += count;
        if (logits)
            epu_cli_log_progress(runner->host, "prompt", taken, total);
    } while (logits && taken < total);
    return logits;
}

void llm_print_summary(const struct llm_runner *runner, FILE *out) {
    if (runner->reference)
        return;
    const epu_config *machine = epu_device_config(runner->device);
    llm_print_setup(out, &runner->model, machine);
    char text[EPU_MACHINE_TEXT_BYTES];
    const epu_machine *whole = epu_device_machine(runner->device);
    if (!epu_machine_is_preset(whole))
        fprintf(out, "         a custom machine: %s\n", epu_machine_text(whole, text, sizeof text));
    llm_print_prefill(out, &runner->prefill, machine);
    llm_print_decode(out, &runner->decode, machine);
    llm_print_operators(out, runner->decode.launches ? &runner->decode : &runner->prefill);
}

void llm_runner_free(struct llm_runner *runner) {
    llm_reference_close(runner->reference);
    llm_tokenizer_close(runner->tokenizer);
    llm_checkpoint_close(runner->model.checkpoint);
    free(runner->reference_logits);
    free(runner->tokens.ids);
}
