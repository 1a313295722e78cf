// `epu compile`.
#include "tools/cli/commands.h"
#include "tools/driver/model.h"
#include "tools/host/host.h"

#include <epu_cli.h>

static const char help[] =
    "Usage: epu compile MODEL.onnx -o OUT.epu [OPTION]...\n"
    "Compiles an ONNX model to one kernel, in a binary that holds its weights.\n\n"
    "Example:\n"
    "  epu compile resnet18.onnx -o resnet18.epu --dim batch=1 --target perform --cores 4\n\n"
    "  -o FILE               the binary\n" MODEL_OPTIONS_HELP
    "  --operators           print the operators that the compiler has\n"
    "  -q, --quiet           leave out the progress line\n"
    "It takes the machine options of `epu run`, such as --target, --machine and --cores.\n";

struct compile_request {
    const char *model, *output;
    struct model_options options;
    bool wants_help, wants_operators, quiet;
};

static void parse_word(struct words *words, struct compile_request *request) {
    if (words_help(words))
        request->wants_help = true;
    else if (words_switch(words, "--operators", &request->wants_operators) ||
             words_switch(words, "--quiet", &request->quiet) ||
             words_switch(words, "-q", &request->quiet) ||
             words_value(words, "-o", &request->output) || model_option(words, &request->options))
        return;
    else if (!request->model)
        request->model = words_operand(words);
    else if (words_operand(words))
        words_fail(words, "it takes one model; `epu run` takes the inputs");
}

static bool parse_request(char **argv, const struct host_options *common,
                          struct compile_request *request, epu_error *error) {
    struct words words = {.next = argv + 1, .error = error};
    while (words_left(&words) && !request->wants_help)
        parse_word(&words, request);
    if (request->wants_help || request->wants_operators)
        return !words.failed;
    if (!request->model || !request->output)
        words_fail(&words,
                   request->model ? "no output is given; add -o OUT.epu" : "no model is given");
    if (host_options_watch(common))
        words_fail(&words, "it runs nothing; give the options that watch a kernel to `epu run`");
    return !words.failed;
}

static bool print_operators(epu_error *error) {
    struct isa_buffer page = {0};
    bool is_made = graph_describe_operators(&page, error);
    if (is_made)
        fputs(page.data, stdout);
    isa_buffer_free(&page);
    return is_made;
}

static bool compile(epu_host *host, const struct compile_request *request, epu_error *error) {
    struct graph_program program = {0};
    struct isa_buffer binary = {0};
    epu_host_show_progress(host, !request->quiet);
    bool compiled =
        epu_host_open(host, error) && epu_host_claim_input(host, request->model, error) &&
        epu_host_claim_output(host, request->output, error) &&
        model_build(host, request->model, &request->options, NULL, &program, &binary, error) &&
        epu_write_file(request->output, binary.data, binary.size, error);
    if (compiled && program.has_random_weights && !request->quiet)
        fprintf(stderr, "%s: note: " RANDOM_WEIGHTS_NOTE "\n", host->name);
    isa_buffer_free(&binary);
    graph_program_free(&program);
    return compiled;
}

int command_compile(int argc, char **argv) {
    epu_error error;
    struct compile_request request = {0};
    epu_host *host = epu_cli_host_new("epu compile", &argc, argv, &error);
    int status = EPU_EXIT_OK;
    if (!host || !parse_request(argv, &host->options, &request, &error))
        status = command_line_error(argv[0], &error);
    else if (request.wants_help)
        fputs(help, stdout);
    else if (!(request.wants_operators ? print_operators(&error) : compile(host, &request, &error)))
        status = epu_host_report(host, &error);
    model_options_free(&request.options);
    epu_host_free(host);
    return status;
}
