// `epu run`, and `epu debug`, which is the same with the debugger on.
#include "emu/inspect.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/style.h"
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/driver/driver.h"
#include "tools/host/arguments.h"
#include "tools/host/host.h"

#include <stdlib.h>

static const char run_help[] =
    "Usage: epu run PROGRAM [NAME=VALUE]... [OPTION]...\n"
    "Runs a kernel. PROGRAM is a binary, or a .s, .c, .cpp or .onnx file that is built first.\n\n"
    "Examples:\n"
    "  epu run grayscale.s image=photo.png gray=gray.png --target perform --profile\n"
    "  epu run matmul.s a=random:4x64 b=random:8x64:seed=2 c=-\n";

static const char arguments_help[] =
    "Values:\n"
    "  a scalar              a number\n"
    "  an input              a .npy, .png or .ppm file, a list such as [[1,2],[3,4]], or one of\n"
    "                        random:4x8[:seed=S][:min=A][:max=B]  ramp:4x8[:start=A][:step=B]\n"
    "                        fill:4x8:value=V  zeros:4x8\n"
    "  an output             the .npy, .png or .ppm file to write, or - to print it\n"
    "Program:\n"
    "  --kernel NAME         the kernel, if the program has several\n"
    "  -I DIR, -D NAME[=N]   as for `epu as` and `epu cc`\n"
    "  -O0, -O2              for C: keep every variable, or optimise (the default)\n"
    "  --out NAME=FILE       save an .inout there, and not back to its .npy file\n"
    "  --keep-inputs         write no .inout back\n"
    "  -q, --quiet           leave out the summary and the progress line\n"
    "For an ONNX model:\n" MODEL_OPTIONS_HELP
    "  --compare             first compare each layer with --precision f32, which is slow\n";

struct request {
    const char *program, *kernel;
    struct argument_words arguments;
    struct model_options model;
    char **build_options;
    size_t value_count, output_count, build_option_count;
    bool quiet, wants_help, compares;
    const struct run_hook *hook; // or NULL
};

static bool parse_build_option(struct words *words, const char *name, struct request *request) {
    const char *value;
    if (!words_value(words, name, &value))
        return false;
    char *option;
    if (asprintf(&option, "%s%s", name, value) < 0)
        words_fail(words, "out of memory");
    else
        request->build_options[request->build_option_count++] = option;
    return true;
}

static void parse_word(struct words *words, struct request *request) {
    const char *word;
    if (words_help(words))
        request->wants_help = true;
    else if (words_flag(words, "--quiet") || words_flag(words, "-q"))
        request->quiet = true;
    else if (words_switch(words, "--compare", &request->compares))
        request->model.first_given = "--compare";
    else if (words_flag(words, "--keep-inputs"))
        request->arguments.keep_inputs = true;
    else if (words_value(words, "--out", &word))
        request->arguments.outputs[request->output_count++] = word;
    else if (words_value(words, "--kernel", &request->kernel) ||
             model_option(words, &request->model) || parse_build_option(words, "-I", request) ||
             parse_build_option(words, "-D", request) || parse_build_option(words, "-O", request))
        return;
    else if (request->program)
        request->arguments.values[request->value_count++] = words_operand(words);
    else
        request->program = words_operand(words);
}

static bool parse_request(int argc, char **argv, struct request *request, epu_error *error) {
    request->arguments.values = calloc((size_t)argc, sizeof(char *));
    request->arguments.outputs = calloc((size_t)argc, sizeof(char *));
    request->build_options = calloc((size_t)argc, sizeof(char *));
    if (!request->arguments.values || !request->arguments.outputs || !request->build_options)
        return fail_no_memory(error);
    struct words words = {.next = argv + 1, .error = error};
    while (words_left(&words) && !request->wants_help)
        parse_word(&words, request);
    if (!request->program && !request->wants_help)
        words_fail(&words, "no program is given");
    else if (request->model.first_given && !request->wants_help && !path_is_model(request->program))
        words_fail(&words, "%s is not an .onnx file, so %s would have no effect", request->program,
                   request->model.first_given);
    else if (request->build_option_count && !request->wants_help && path_is_model(request->program))
        words_fail(&words, "%s would have no effect on a model", request->build_options[0]);
    return !words.failed;
}

static void free_request(struct request *request) {
    for (size_t i = 0; i < request->build_option_count; i++)
        free(request->build_options[i]);
    free(request->build_options);
    free(request->arguments.values);
    free(request->arguments.outputs);
    model_options_free(&request->model);
    model_forget_inputs(&request->arguments);
}

// Traps and profiles quote the source as it is now, which would then mislead.
static void note_changed_source(const epu_host *host, const epu_program *program,
                                const char *path) {
    const char *file = sources_newer_than(program->binary, path);
    if (file)
        fprintf(stderr, "%s: note: %s is newer than %s\n", host->name, file, path);
}

static epu_kernel *open_kernel(epu_host *host, struct request *request, epu_error *error) {
    epu_device *device = epu_host_open(host, error);
    if (!device || (request->compares && !model_compare(host, request->program, &request->model,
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

static void print_summary(const epu_host *host, const epu_kernel *kernel,
                          const struct bindings *bindings) {
    const epu_stats *stats = epu_last_stats(host->device);
    uint32_t cores = host->options.config.cores;
    fprintf(stderr, "%s: %s cycle%s (%s) and %s instruction%s on %u %s core%s\n",
            epu_kernel_name(kernel), grouped_text(stats->cycles).text, plural(stats->cycles),
            duration_text((double)stats->cycles / (double)stats->clock_hz).text,
            grouped_text(stats->instructions).text, plural(stats->instructions), cores,
            host->options.target, plural(cores));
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

static int run(epu_host *host, struct request *request) {
    epu_error error;
    struct bindings bindings = {0};
    epu_kernel *kernel = open_kernel(host, request, &error);
    int status = EPU_EXIT_OK;
    const struct run_hook *hook = request->hook;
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
    struct request request = {.hook = hook};
    epu_host *host = epu_host_new(name, &argc, argv, &error);
    int status = EPU_EXIT_OK;
    if (!host || !parse_request(argc, argv, &request, &error)) {
        status = usage_error(argv[0], "%s", error.message);
    } else if (request.wants_help) {
        printf("%s\n%s%s", help, arguments_help, epu_host_options_help());
    } else {
        host->options.debug |= debug;
        host->launches_once = true;
        epu_host_show_progress(host, !request.quiet);
        status = run(host, &request);
    }
    free_request(&request);
    epu_host_free(host);
    return status;
}

int command_run(int argc, char **argv) {
    return run_kernel_command(argc, argv, false, run_help, NULL);
}
