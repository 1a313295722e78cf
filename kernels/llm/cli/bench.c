// epu-llm bench: one whole decode step of a shape, or a whole prompt, with the kernel and layout
// that `generate` uses.
#include "kernels/llm/cli/runner.h"

enum { USUAL_CONTEXT = 128 };

static bool read_shape(struct llm_runner *runner, epu_error *error) {
    char inside[PATH_MAX];
    bool folder = llm_find_file(inside, runner->options->model, "config.json");
    return llm_config_read(&runner->model.config, folder ? inside : runner->options->model, error);
}

static bool make_up_tokens(struct llm_runner *runner, uint32_t count, epu_error *error) {
    uint32_t vocabulary = runner->model.config.vocabulary;
    runner->tokens.ids = llm_allocate(count, sizeof *runner->tokens.ids, error);
    if (!runner->tokens.ids)
        return false;
    runner->tokens.count = count;
    for (uint32_t i = 0; i < count; i++)
        runner->tokens.ids[i] = (int32_t)((vocabulary / 2 + i) % vocabulary);
    return true;
}

// The cache starts with `position` made-up rows.
static bool prepare(struct llm_runner *runner, epu_error *error) {
    const struct llm_options *options = runner->options;
    uint32_t count = options->prefill ? options->prefill : 1;
    runner->position = options->prefill ? 0 : USUAL_CONTEXT;
    if (options->context != LLM_COUNT_NOT_GIVEN)
        runner->position = options->context;
    const char *what = options->prefill ? "--prefill, with any --context,"
                                        : "--context, with the step's own token,";
    return read_shape(runner, error) &&
           llm_check_context(runner, what, runner->position + count, error) &&
           make_up_tokens(runner, count, error) &&
           llm_runner_load(runner, runner->position + count, error);
}

static bool run(struct llm_runner *runner, epu_error *error) {
    if (runner->options->prefill)
        return llm_prefill(runner, error);
    epu_host_show_progress(runner->host, true);
    return llm_runner_step(runner, runner->tokens.ids, 1, 1, &runner->decode, error);
}

bool llm_bench(struct llm_runner *runner, epu_error *error) {
    if (!prepare(runner, error))
        return false;
    double wall = epu_cli_wall_seconds(), cpu = epu_cli_cpu_seconds();
    if (!run(runner, error))
        return false;
    wall = epu_cli_wall_seconds() - wall;
    cpu = epu_cli_cpu_seconds() - cpu;
    llm_print_summary(runner, stdout);
    printf("\nemulated in %.3f s (%.3f s of CPU)\n", wall, cpu);
    return true;
}
