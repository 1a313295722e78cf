// `epu sweep`: its options, and the files that it writes. sweep/ does the rest.
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/cli/commands.h"
#include "tools/cli/sweep/sweep.h"
#include "tools/host/host.h"

#include <epu_cli.h>

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: epu sweep PROGRAM [NAME=VALUE]... --vary KEY=A,B,C... [OPTION]...\n"
    "Runs a kernel once for each combination of the values, and gives a row of counts for each.\n\n"
    "Example:\n"
    "  epu sweep grayscale.s image=photo.png --vary side=8,16,32 --vary dma_port=16,64 \\\n"
    "      -o gray.csv --plot gray.svg\n\n"
    "  --vary KEY=A,B,C      KEY is one that `epu machine` prints (such as ocm_size or\n"
    "                        costs.divide), target, machine (files), or one of the kernel's\n"
    "                        arguments (arg.NAME, if its name is one of those)\n"
    "  -o OUT.csv            without it, standard output gets the CSV, and a terminal a table\n"
    "  --plot OUT.svg        the first key of numbers goes along x, and the next gives the lines\n"
    "  --column NAME         the column to plot, such as seconds; cycles by default\n"
    "  --title TEXT          the plot's title, which may be empty\n"
    "  -j N                  points at a time (one to each processor)\n"
    "  -q, --quiet           leave out the progress\n"
    "  --engine NAME, --threads N, --max-cycles N   as for `epu run`, at each "
    "point\n" RUN_VALUES_HELP RUN_PROGRAM_HELP "For an ONNX model: --precision, --shape, --dim, "
    "--op and --random-weights, as for `epu run`\n" MACHINE_OPTIONS_HELP;

struct sweep_command {
    struct run_request request;
    struct sweep sweep;
    const char *csv_path, *plot_path, *column, *title;
    uint64_t jobs;
};

static bool parse_option(struct words *words, struct run_request *request, void *context) {
    (void)request;
    struct sweep_command *command = context;
    const char *word;
    epu_error error;
    if (words_value(words, "--vary", &word)) {
        if (!sweep_add_key(&command->sweep, word, &error))
            words_fail(words, "%s", error.message);
        return true;
    }
    return words_value(words, "-o", &command->csv_path) ||
           words_value(words, "--plot", &command->plot_path) ||
           words_value(words, "--column", &command->column) ||
           words_text(words, "--title", &command->title) ||
           words_number(words, "-j", NULL, 1, 1024, &command->jobs);
}

static bool check_usage(const struct sweep_command *command, const struct host_options *common,
                        epu_error *error) {
    if (!command->sweep.key_count)
        return epu_fail(error, "nothing is varied; add --vary KEY=A,B,C, such as cores=1,2,4");
    if (host_options_watch(common) || command->request.model.emit_folder)
        return epu_fail(error, "it only counts; to check, profile or debug a point, or keep its "
                               "source, use `epu run`");
    if (!command->plot_path && (command->column || command->title))
        return epu_fail(error, "%s needs --plot", command->column ? "--column" : "--title");
    if (command->plot_path && strchr(basename(command->plot_path), '.') &&
        !path_has_format(command->plot_path, ".svg"))
        return epu_fail(error, "a plot is SVG, so its name ends in .svg, unlike `%s`",
                        command->plot_path);
    if (command->plot_path && strcmp(command->plot_path, "-") == 0 &&
        (!command->csv_path || strcmp(command->csv_path, "-") == 0))
        return epu_fail(error,
                        "standard output cannot take both the plot and the CSV; add -o OUT.csv");
    return !command->column || sweep_has_column(command->column, error);
}

// A value that names no file is passed over.
static bool claim_files(const struct sweep_command *command, epu_host *host, epu_error *error) {
    const struct sweep *sweep = &command->sweep;
    bool is_clear = epu_host_claim_input(host, host->options.request.path, error);
    for (const char **word = command->request.arguments.values; is_clear && *word; word++)
        is_clear = !strchr(*word, '=') || epu_host_claim_input(host, strchr(*word, '=') + 1, error);
    for (const struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++)
        for (size_t i = 0; is_clear && i < key->count && key->kind >= SWEEP_MACHINE; i++)
            is_clear = epu_host_claim_input(host, key->values[i], error);
    return is_clear && epu_host_claim_output(host, command->csv_path, error) &&
           epu_host_claim_output(host, command->plot_path, error);
}

// Names the kernel, and the machine as far as it is the same at every point.
static void write_title(const struct sweep_command *command, const epu_host *host,
                        struct isa_buffer *title) {
    const struct sweep *sweep = &command->sweep;
    struct isa_machine fixed = host->options.machine;
    const struct isa_machine *base = isa_machine_preset(fixed.base);
    isa_buffer_printf(title, "%s",
                      path_is_model(command->request.program) || !sweep->kernel_name
                          ? basename(command->request.program)
                          : sweep->kernel_name);
    for (const struct sweep_key *key = sweep->keys; key < sweep->keys + sweep->key_count; key++) {
        if (key->kind == SWEEP_TARGET || key->kind == SWEEP_MACHINE)
            return;
        if (key->kind == SWEEP_FIGURE)
            epu_machine_set(&fixed, key->name, epu_machine_get(base, key->name), NULL);
    }
    char machine[72];
    isa_buffer_printf(title, " on %s", epu_machine_text(&fixed, machine, sizeof machine));
    if (fixed.cores > 1)
        isa_buffer_printf(title, ", %u cores", fixed.cores);
}

static bool stage_plot(const struct sweep_command *command, const epu_host *host,
                       struct output_batch *batch, epu_error *error) {
    struct isa_buffer title = {0};
    if (command->title)
        isa_buffer_printf(&title, "%s", command->title);
    else
        write_title(command, host, &title);
    char *svg = sweep_plot(&command->sweep, command->column ? command->column : "cycles",
                           title.size ? title.data : NULL, error);
    bool is_staged =
        svg && contents_stage(batch, command->plot_path,
                              &(struct isa_buffer){.data = svg, .size = strlen(svg)}, error);
    free(svg);
    isa_buffer_free(&title);
    return is_staged;
}

// An unfinished sweep changes no file, and gives the points that it has to standard output.
static bool write_results(const struct sweep_command *command, const epu_host *host, bool is_whole,
                          epu_error *error) {
    const char *path = is_whole ? command->csv_path : NULL;
    bool has_table =
        isatty(STDOUT_FILENO) && !(path && (command->request.quiet || !strcmp(path, "-")));
    if (has_table)
        sweep_print_table(&command->sweep, stdout);
    else if (!path)
        path = "-";
    struct isa_buffer csv = {0};
    struct output_batch batch = {0};
    sweep_append_csv(&command->sweep, &csv);
    bool is_written =
        (!path || contents_stage(&batch, path, &csv, error)) &&
        (!is_whole || !command->plot_path || stage_plot(command, host, &batch, error)) &&
        output_commit(&batch, error);
    output_discard(&batch);
    isa_buffer_free(&csv);
    return is_written;
}

// Then the fault is not the points', but such as a missing input.
static bool all_fail_alike(const struct sweep *sweep) {
    for (const struct sweep_point *point = sweep->points;
         point < sweep->points + sweep->point_count; point++)
        if (!point->failure || strcmp(point->failure, sweep->points->failure) != 0)
            return false;
    return sweep->point_count > 1;
}

static bool sweep(struct sweep_command *command, epu_host *host, epu_error *error) {
    struct sweep *sweep = &command->sweep;
    if (!claim_files(command, host, error) || !sweep_prepare(sweep, error))
        return false;
    bool is_whole = sweep_run(sweep, host, &command->request, command->jobs, error);
    size_t done = 0, failed = 0;
    for (size_t i = 0; i < sweep->point_count; i++) {
        done += sweep->points[i].is_done;
        failed += sweep->points[i].failure != NULL;
    }
    if (!is_whole && error->status == EPU_INTERRUPTED && done &&
        write_results(command, host, false, NULL)) {
        epu_error_set(error,
                      "interrupted after %zu of %zu points, which are on standard output; no file "
                      "has changed",
                      done, sweep->point_count);
        return fail_as(EPU_INTERRUPTED, error);
    }
    if (is_whole && all_fail_alike(sweep))
        return epu_fail(error, "%s", sweep->points->failure);
    if (!is_whole || !write_results(command, host, true, error))
        return false;
    if (failed == done)
        return epu_fail(error, "every point failed; the first with: %s", sweep->points->failure);
    if (failed)
        fprintf(stderr, "%s: %zu of %zu points failed\n", host->name, failed, done);
    return true;
}

int command_sweep(int argc, char **argv) {
    cpu_set_t allowed;
    struct sweep_command command = {
        .jobs = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint64_t)CPU_COUNT(&allowed)};
    epu_error error;
    epu_host *host = epu_cli_host_new("epu sweep", &argc, argv, &error);
    int status = EPU_EXIT_OK;
    if (!host || !run_request_parse(&command.request, argc, argv, parse_option, &command, &error))
        status = command_line_error(argv[0], &error);
    else if (command.request.wants_help)
        fputs(help, stdout);
    else if (!check_usage(&command, &host->options, &error))
        status = usage_error(argv[0], "%s", error.message);
    else if (!sweep(&command, host, &error))
        status = epu_host_report(host, &error);
    sweep_free(&command.sweep);
    run_request_free(&command.request);
    epu_host_free(host);
    return status;
}
