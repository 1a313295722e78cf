#include "kernels/llm/cli/runner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void show_loading(uint64_t done, uint64_t total) {
    cli_show_progress("loading", done, total);
}

static bool find_in_model(const struct llm_runner *runner, const char *name, char path[PATH_MAX],
                          epu_error *error) {
    const char *folder = runner->options->model;
    struct stat status;
    if (stat(folder, &status) != 0)
        return epu_fail(error, "%s: %s; expected a model's folder", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return epu_fail(error, "%s: expected a model's folder, not a file", folder);
    return llm_find_file(path, folder, name) || epu_fail(error, "%s: there is no %s", folder, name);
}

// So that a missing or misshapen tensor is found before the slow work starts.
static bool check_matrices(const struct llm_model *model, epu_error *error) {
    for (uint32_t index = 0; index <= llm_embedding_index(&model->config); index++) {
        struct llm_matrix shape = llm_matrix_shape(model, index);
        struct llm_parts parts;
        if (!llm_parts_find(model, &shape, &parts, error))
            return false;
    }
    return true;
}

bool llm_open_model(struct llm_runner *runner, epu_error *error) {
    char path[PATH_MAX];
    if (!find_in_model(runner, "config.json", path, error) ||
        !llm_config_read(&runner->model.config, path, error))
        return false;
    runner->model.checkpoint = llm_checkpoint_open(runner->options->model, error);
    return runner->model.checkpoint && check_matrices(&runner->model, error);
}

bool llm_open_tokenizer(struct llm_runner *runner, epu_error *error) {
    char path[PATH_MAX];
    if (find_in_model(runner, "tokenizer.json", path, error))
        runner->tokenizer = llm_tokenizer_open(path, error);
    return runner->tokenizer != NULL;
}

bool llm_read_text(struct llm_runner *runner, epu_error *error) {
    const char *path = runner->options->text;
    size_t size;
    char *text = llm_read_text_file(path, LLM_MAX_TEXT_BYTES, &size, error);
    if (!text)
        return false;
    bool ok = llm_tokenize(runner->tokenizer, path, text, size, true, &runner->tokens, error);
    free(text);
    return ok;
}

uint32_t llm_context_limit(const struct llm_runner *runner) {
    return LLM_MIN(runner->model.config.max_positions, LLM_MAX_CONTEXT);
}

static bool check_tokens(const struct llm_runner *runner, epu_error *error) {
    uint32_t vocabulary = runner->model.config.vocabulary;
    if (runner->tokens.count > llm_context_limit(runner))
        return epu_fail(error, "the text has %zu tokens, and the limit for this model is %u",
                        runner->tokens.count, llm_context_limit(runner));
    for (size_t i = 0; i < runner->tokens.count; i++)
        if ((uint32_t)runner->tokens.ids[i] >= vocabulary)
            return epu_fail(error,
                            "%s: tokenizer.json gives the token %d, but \"vocab_size\" is %u",
                            runner->options->model, runner->tokens.ids[i], vocabulary);
    return true;
}

bool llm_runner_load(struct llm_runner *runner, uint32_t capacity, epu_error *error) {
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

void llm_print_summary(const struct llm_runner *runner, FILE *out) {
    if (runner->reference)
        return;
    const epu_config *machine = epu_device_config(runner->device);
    llm_print_setup(out, &runner->model, machine);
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
