#include "tools/cli/run_request.h"

#include "tools/base/error.h"

#include <stdlib.h>

static bool parse_build_option(struct words *words, const char *name, struct run_request *request) {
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

static void parse_word(struct words *words, struct run_request *request) {
    if (words_help(words))
        request->wants_help = true;
    else if (words_flag(words, "--quiet") || words_flag(words, "-q"))
        request->quiet = true;
    else if (words_value(words, "--kernel", &request->kernel) ||
             model_option(words, &request->model) || parse_build_option(words, "-I", request) ||
             parse_build_option(words, "-D", request) || parse_build_option(words, "-O", request))
        return;
    else if (request->program)
        request->arguments.values[request->value_count++] = words_operand(words);
    else
        request->program = words_operand(words);
}

bool run_request_parse(struct run_request *request, int argc, char **argv, own_option_parser *own,
                       void *context, epu_error *error) {
    request->arguments.values = calloc((size_t)argc, sizeof(char *));
    request->arguments.outputs = calloc((size_t)argc, sizeof(char *));
    request->build_options = calloc((size_t)argc, sizeof(char *));
    if (!request->arguments.values || !request->arguments.outputs || !request->build_options)
        return fail_no_memory(error);
    struct words words = {.next = argv + 1, .error = error};
    while (words_left(&words) && !request->wants_help)
        if (!own(&words, request, context))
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

void run_request_free(struct run_request *request) {
    for (size_t i = 0; i < request->build_option_count; i++)
        free(request->build_options[i]);
    free(request->build_options);
    free(request->arguments.values);
    free(request->arguments.outputs);
    model_options_free(&request->model);
    model_forget_inputs(&request->arguments);
}
