// `epu run`, and `epu debug`, which is the same with the debugger on.
#include "emu/inspect.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/style.h"
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/cli/run_request.h"
#include "tools/host/arguments.h"
#include "tools/host/host.h"

#include <epu_cli.h>

static const char run_help[] =
    "Usage: epu run PROGRAM [NAME=VALUE]... [OPTION]...\n"
    "Runs a kernel. PROGRAM is a binary, or a .s, .c, .cpp or .onnx file that is built first.\n\n"
    "Examples:\n"
    "  epu run grayscale.s image=photo.png gray=gray.png --target perform --profile\n"
    "  epu run matmul.s a=random:4x64 b=random:8x64:seed=2 c=-\n";

static const char arguments_help[] = RUN_VALUES_HELP
    "  an output             the .npy, .png or .ppm file to write, or - to print "
    "it\n" RUN_PROGRAM_HELP
    "  --out NAME=FILE       save an .inout there, and not back to its .npy file\n"
    "  --keep-inputs         write no .inout back\n"
    "  -q, --quiet           leave out the summary and the progress line\n"
    "For an ONNX model:\n" MODEL_OPTIONS_HELP
    "  --compare             first compare each layer with --precision f32, which is slow\n";

struct run_command {
    struct run_request request;
    bool compares;
    const struct run_hook *hook; // or NULL
};

static bool parse_option(struct words *words, struct run_request *request, void *context) {
    struct run_command *command = context;
    const char *word;
    if (words_switch(words, "--compare", &command->compares))
        request->model.first_given = "--compare";
    else if (words_flag(words, "--keep-inputs"))
        request->arguments.keep_inputs = true;
    else if (words_value(words, "--out", &word))
        request->arguments.outputs[request->output_count++] = word;
    else
        return false;
    return true;
}

// Traps and profiles quote the source as it is now, which would then mislead.
static void note_changed_source(const epu_host *host, const epu_program *program,
                                const char *path) {
    const char *file = sources_newer_than(program->binary, path);
    if (file)
        fprintf(stderr, "%s: note: %s is newer than %s\n", host->name, file, path);
}

static epu_kernel *open_kernel(epu_host *host, struct run_command *command, epu_error *error) {
    struct run_request *request = &command->request;
    epu_device *device = epu_host_open(host, error);
    if (!device || (command->compares && !model_compare(host, request->program, &request->model,
                                                        &request->arguments, error)))
        return NULL;
    struct driver_request wanted = {request->program, (const char *const *)request->build_options,
                                    &request->model, &request->arguments};
    epu_program *program = driver_load(host, &wanted, error);
    if (!program)
        return NULL;
    if (!request->quiet && path_ends_with(request->program, ".epu"))
        note_changed_source(host, program, request->program);
    epu_kernel *kernel = epu_find_kernel(program, request->kernel, error);
    if (!kernel)
        error_prefix(error, "%s", request->program);
    return kernel;
}

static void print_machine(const epu_machine *machine) {
    char text[EPU_MACHINE_TEXT_BYTES];
    if (epu_machine_is_preset(machine))
        fprintf(stderr, "%u %s core%s\n", machine->cores, machine->base, plural(machine->cores));
    else
        fprintf(stderr, "%u core%s of a custom machine: %s\n", machine->cores,
                plural(machine->cores), epu_machine_text(machine, text, sizeof text));
}

static void print_summary(const epu_host *host, const epu_kernel *kernel,
                          const struct bindings *bindings) {
    const epu_stats *stats = epu_last_stats(host->device);
    fprintf(stderr, "%s: %s cycle%s (%s) and %s instruction%s on ", epu_kernel_name(kernel),
            grouped_text(stats->cycles).text, plural(stats->cycles),
            duration_text((double)stats->cycles / (double)stats->clock_hz).text,
            grouped_text(stats->instructions).text, plural(stats->instructions));
    print_machine(epu_device_machine(host->device));
    if (kernel->declared->has_random_weights)
        fputs(RANDOM_WEIGHTS_NOTE "\n", stderr);
    for (size_t i = 0; i < bindings->count; i++) {
        const struct binding *each = &bindings->list[i];
        const char *name = each->argument->name;
        const char *option = each->argument->kind == EPU_INOUT ? "--out " : "";
        if (argument_is_result(each->argument) && !each->output_path)
            fprintf(stderr, "`%s` was not saved; add %s%s=FILE.npy, or %s%s=- to print it\n", name,
                    option, name, option, name);
        else if (each->output_path && each->output_path == each->value)
            fprintf(stderr, "`%s` was written back to %s\n", name, each->value);
    }
}

static bool save_results(epu_host *host, const struct bindings *bindings, epu_error *error) {
    struct output_batch batch = {0};
    bool saved = bindings_stage(bindings, &batch, error) && host_stage_stats(host, &batch, error) &&
                 host_stage_profile(host, &batch, error) && output_commit(&batch, error);
    output_discard(&batch);
    return saved;
}

// A run that stopped early has no results, but its profile shows what it was doing.
static void save_partial_profile(epu_host *host) {
    epu_error error;
    struct output_batch batch = {0};
    if (!host_stage_profile(host, &batch, &error) || !output_commit(&batch, &error))
        epu_host_report(host, &error);
    output_discard(&batch);
}

static int run(epu_host *host, struct run_command *command) {
    struct run_request *request = &command->request;
    epu_error error;
    struct bindings bindings = {0};
    epu_kernel *kernel = open_kernel(host, command, &error);
    int status = EPU_EXIT_OK;
    const struct run_hook *hook = command->hook;
    if (!kernel ||
        (hook && !hook->prepare(hook->context, host, kernel, &request->arguments, &error)) ||
        !bindings_make(&bindings, kernel, &request->arguments, &host->claims, &error) ||
        !epu_host_launch(host, kernel, &error) || !save_results(host, &bindings, &error))
        status = epu_host_report(host, &error);
    else if (!request->quiet && !host->options.debug)
        print_summary(host, kernel, &bindings);
    if (status == EPU_EXIT_TRAP || status == EPU_EXIT_INTERRUPTED)
        save_partial_profile(host);
    bindings_free(&bindings);
    return status;
}

int run_kernel_command(int argc, char **argv, bool debug, const char *help,
                       const struct run_hook *hook) {
    const char *name = debug ? "epu debug" : "epu run";
    epu_error error;
    struct run_command command = {.hook = hook};
    epu_host *host = epu_cli_host_new(name, &argc, argv, &error);
    int status = EPU_EXIT_OK;
    if (!host || !run_request_parse(&command.request, argc, argv, parse_option, &command, &error)) {
        status = command_line_error(argv[0], &error);
    } else if (command.request.wants_help) {
        printf("%s\n%s%s", help, arguments_help, host_all_options_help());
    } else {
        host->options.debug |= debug;
        host->launches_once = true;
        epu_host_show_progress(host, !command.request.quiet);
        status = run(host, &command);
    }
    run_request_free(&command.request);
    epu_host_free(host);
    return status;
}

int command_run(int argc, char **argv) {
    return run_kernel_command(argc, argv, false, run_help, NULL);
}
