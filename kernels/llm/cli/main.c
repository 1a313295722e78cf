// epu-llm: language models on the emulated EPU. docs/llm.md is its manual.
#include "kernels/llm/cli/runner.h"

#include <dirent.h>
#include <fnmatch.h>

static bool (*const commands[LLM_COMMANDS])(struct llm_runner *, epu_error *) = {
    [LLM_GENERATE] = llm_generate,     [LLM_SCORE] = llm_score,   [LLM_BENCH] = llm_bench,
    [LLM_TOKENIZE] = llm_print_tokens, [LLM_EXPORT] = llm_export,
};

static bool claim_model_files(epu_host *host, const char *model, epu_error *error) {
    static const char *const patterns[] = {"*config.json", "tokenizer.json", "*.safetensors*",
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

static bool claim_files(epu_host *host, const struct llm_options *options, epu_error *error) {
    return claim_model_files(host, options->model, error) &&
           epu_host_claim_input(host, options->text, error) &&
           epu_host_claim_output(host, options->logits, error) &&
           epu_host_claim_output(host, options->tokens, error) &&
           epu_host_claim_output(host, options->output, error);
}

static bool run(epu_host *host, const struct llm_options *options, epu_error *error) {
    struct llm_runner runner = {
        .options = options,
        .host = host,
        .device = epu_host_open(host, error),
        .model = {.weight_bits = options->weight_bits, .group = options->group},
    };
    bool ok = runner.device && claim_files(host, options, error) &&
              commands[options->line.command](&runner, error) && cli_flush_output(error) &&
              epu_host_finish(host, error);
    cli_end_progress();
    llm_runner_free(&runner);
    return ok;
}

int main(int argc, char **argv) {
    epu_error error = {0};
    struct llm_options options;
    epu_host *host = epu_host_new("epu-llm", &argc, argv, &error);
    bool ok = host && llm_options_parse(&options, argv, &error) &&
              (options.line.is_answered || run(host, &options, &error));
    return cli_finish("epu-llm", host, ok, &error);
}
