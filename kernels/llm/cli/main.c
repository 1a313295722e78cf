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
    if (options->help) {
        printf("%s%s", llm_options_help(), epu_host_options_help());
        return llm_flush_output(error);
    }
    if (options->version) {
        printf("epu-llm %s\n", epu_version());
        return llm_flush_output(error);
    }
    struct llm_runner runner = {
        .options = options,
        .host = host,
        .model = {.weight_bits = options->weight_bits, .group = options->group},
    };
    bool ok = claim_files(host, options, error) && commands[options->command](&runner, error);
    llm_end_progress();
    llm_runner_free(&runner);
    return ok;
}

int main(int argc, char **argv) {
    epu_error error = {0};
    struct llm_options options;
    epu_host *host = epu_host_new("epu-llm", &argc, argv, &error);
    int status = EPU_EXIT_OK;
    if (!host || !llm_options_parse(&options, argc, argv, &error)) {
        fprintf(stderr, "epu-llm: %s\nTry 'epu-llm --help'.\n", error.message);
        status = EPU_EXIT_USAGE;
    } else if (!run(host, &options, &error)) {
        status = epu_host_report(host, &error);
    }
    epu_host_free(host);
    return status;
}
