// epu-llm: language models on the emulated EPU. docs/kernels/llm.md is its manual.
#include "kernels/llm/cli/runner.h"

static bool (*const commands[LLM_COMMANDS])(struct llm_runner *, epu_error *) = {
    [LLM_GENERATE] = llm_generate,     [LLM_SCORE] = llm_score,   [LLM_BENCH] = llm_bench,
    [LLM_TOKENIZE] = llm_print_tokens, [LLM_EXPORT] = llm_export, [LLM_PROMPT] = llm_print_prompt,
};

static bool run(epu_host *host, const struct llm_options *options, epu_error *error) {
    struct llm_runner runner = {
        .options = options,
        .host = host,
        .device = epu_host_open(host, error),
        .model = {.weight_bits = options->weight_bits,
                  .group = options->group,
                  .head_bits = options->head_bits},
    };
    bool ok = runner.device && llm_claim_files(&runner, error) &&
              commands[options->line.command](&runner, error) && epu_cli_flush_output(error) &&
              epu_host_finish(host, error);
    llm_runner_free(&runner);
    return ok;
}

int main(int argc, char **argv) {
    epu_error error = {0};
    struct llm_options options;
    epu_host *host = epu_cli_host_new("epu-llm", &argc, argv, &error);
    bool ok = host && llm_options_parse(&options, argv, &error) &&
              (options.line.is_answered || run(host, &options, &error));
    return epu_cli_finish("epu-llm", host, ok, &error);
}
