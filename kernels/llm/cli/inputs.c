// Opens the files that the command line names.
#include "kernels/llm/cli/runner.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool claim_model_files(epu_host *host, const char *model, epu_error *error) {
    static const char *const patterns[] = {"*config.json", "*token*.json", "*.safetensors*",
                                           "*.jinja"};
    bool ok = epu_host_claim_input(host, model, error);
    DIR *folder = opendir(model);
    char path[PATH_MAX];
    for (const struct dirent *entry; ok && folder && (entry = readdir(folder));)
        for (size_t i = 0; ok && i < LLM_COUNT(patterns); i++)
            if (fnmatch(patterns[i], entry->d_name, 0) == 0 &&
                llm_find_file(path, model, entry->d_name))
                ok = epu_host_claim_input(host, path, error);
    if (folder)
        closedir(folder);
    return ok;
}

bool llm_claim_files(const struct llm_runner *runner, epu_error *error) {
    const struct llm_options *options = runner->options;
    epu_host *host = runner->host;
    return claim_model_files(host, options->model, error) &&
           epu_host_claim_input(host, options->text, error) &&
           epu_host_claim_output(host, options->logits, error) &&
           epu_host_claim_output(host, options->tokens, error) &&
           epu_host_claim_output(host, options->output, error);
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
    runner->model.checkpoint =
        llm_checkpoint_open_named(runner->options->model, runner->model.config.weights, error);
    return runner->model.checkpoint && check_matrices(&runner->model, error);
}

bool llm_open_tokenizer(struct llm_runner *runner, epu_error *error) {
    char path[PATH_MAX];
    if (find_in_model(runner, "tokenizer.json", path, error))
        runner->tokenizer = llm_tokenizer_open(runner->options->model, error);
    return runner->tokenizer != NULL;
}

bool llm_read_text(struct llm_runner *runner, epu_error *error) {
    const char *path = runner->options->text;
    size_t size;
    char *text = epu_read_text(path, LLM_MAX_TEXT_BYTES, &size, error);
    if (!text)
        return false;
    bool ok = llm_tokenize(runner->tokenizer, path, text, size, true, &runner->tokens, error);
    free(text);
    return ok;
}
