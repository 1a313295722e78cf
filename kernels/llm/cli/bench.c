// epu-llm bench: one whole decode step of a shape, with the kernel and layout that `generate` uses.
#include "kernels/llm/cli/runner.h"

bool llm_bench(struct llm_runner *runner, epu_error *error) {
    const struct llm_options *options = runner->options;
    char inside[PATH_MAX];
    bool folder = llm_find_file(inside, options->model, "config.json");
    if (!llm_config_read(&runner->model.config, folder ? inside : options->model, error) ||
        !llm_check_context(runner, "--context, with the step's own token,", options->context + 1,
                           error) ||
        !llm_runner_load(runner, options->context + 1, error))
        return false;
    int32_t token = (int32_t)runner->model.config.vocabulary / 2;
    runner->position = options->context;
    epu_host_show_progress(runner->host, true);
    double wall = epu_cli_wall_seconds(), cpu = epu_cli_cpu_seconds();
    if (!llm_runner_step(runner, &token, 1, 1, &runner->decode, error))
        return false;
    wall = epu_cli_wall_seconds() - wall;
    cpu = epu_cli_cpu_seconds() - cpu;
    llm_print_summary(runner, stdout);
    printf("\nemulated in %.3f s (%.3f s of CPU)\n", wall, cpu);
    return true;
}
