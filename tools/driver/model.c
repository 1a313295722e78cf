#include "tools/driver/model.h"

#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/host/host.h"

#include <epu_cli.h>

#include <stdlib.h>
#include <string.h>

bool path_is_model(const char *path) {
    return path_ends_with(path, ".onnx");
}

// The list stays ended by NULL.
static bool list_option(struct words *words, const char *name, struct isa_buffer *list) {
    const char *value[2] = {NULL, NULL};
    if (!words_value(words, name, value))
        return false;
    list->size -= list->size ? sizeof *value : 0;
    isa_buffer_append(list, value, sizeof value);
    if (list->failed)
        words_fail(words, "out of memory");
    else if (value[0] && !strchr(value[0], '='))
        words_fail(words, "%s needs NAME=VALUE, not `%s`", name, value[0]);
    return true;
}

bool model_option(struct words *words, struct model_options *options) {
    static const char *const precisions[] = GRAPH_PRECISION_NAMES;
    const char *word = *words->next;
    bool is_taken = words_choice(words, "--precision", precisions, &options->precision) ||
                    words_value(words, "--emit", &options->emit_folder) ||
                    words_switch(words, "--random-weights", &options->allows_random_weights) ||
                    list_option(words, "--shape", &options->shapes) ||
                    list_option(words, "--dim", &options->dimensions) ||
                    list_option(words, "--in-place", &options->in_place) ||
                    list_option(words, "--op", &options->operators);
    if (is_taken && !options->first_given)
        options->first_given = word;
    return is_taken;
}

void model_options_free(struct model_options *options) {
    isa_buffer_free(&options->shapes);
    isa_buffer_free(&options->dimensions);
    isa_buffer_free(&options->operators);
    isa_buffer_free(&options->in_place);
}

struct listener {
    epu_host *host;
    struct argument_words *given;
    const struct model_watcher *watcher;
};

static const char *value_of(const struct argument_words *given, const char *name) {
    size_t length = strlen(name);
    for (const char **word = given->values; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=' && (*word)[length + 1])
            return *word + length + 1;
    return NULL;
}

static bool read_input(void *context, const epu_argument *argument, epu_layout *layout,
                       const void **data, epu_error *error) {
    struct argument_words *given = ((struct listener *)context)->given;
    const struct read_tensor *earlier = argument_already_read(given, argument->name);
    if (earlier) {
        *layout = earlier->layout;
        *data = earlier->data;
        return true;
    }
    const char *value = value_of(given, argument->name);
    if (!value) {
        epu_error_set(error, "the input `%s` needs a value, as in %s=FILE.npy", argument->name,
                      argument->name);
        return fail_as(EPU_WRONG_USAGE, error);
    }
    struct read_tensor *list = reallocarray(given->read, given->read_count + 1, sizeof *list);
    if (!list)
        return fail_no_memory(error);
    given->read = list;
    struct read_tensor *read = &list[given->read_count++];
    *read = (struct read_tensor){.name = strdup(argument->name)};
    if (!read->name)
        return fail_no_memory(error);
    *data = read->data = argument_tensor(argument, value, &read->layout, error);
    *layout = read->layout;
    return read->data || fail_in(error, "%s", argument->name);
}

void model_forget_inputs(struct argument_words *given) {
    for (size_t i = 0; i < given->read_count; i++) {
        free(given->read[i].name);
        free(given->read[i].data);
    }
    free(given->read);
}

static void show_progress(void *context, const char *step, size_t done, size_t total) {
    const struct listener *listener = context;
    if (listener->watcher->progress)
        listener->watcher->progress(listener->watcher->context, step, done, total);
    else if (listener->host->shows_progress)
        epu_cli_show_progress(listener->host, step, done, total);
}

static bool ask_for_input(void *context, const epu_argument *argument, epu_layout *layout,
                          const void **data, epu_error *error) {
    const struct model_watcher *watcher = ((struct listener *)context)->watcher;
    return watcher->given_input(watcher->context, argument, layout, data, error);
}

static bool claim_data(epu_host *host, const struct graph_program *program, epu_error *error) {
    ISA_EACH (path, &program->data_files)
        if (!epu_host_claim_input(host, *path, error))
            return false;
    return true;
}

bool model_build(epu_host *host, const char *path, const struct model_options *options,
                 struct argument_words *given, struct graph_program *program,
                 struct isa_buffer *binary, epu_error *error) {
    struct listener listener = {host, given, &options->watcher};
    struct graph_request request = {.path = path,
                                    .precision = (enum graph_precision)options->precision,
                                    .machine = *epu_device_config(host->device),
                                    .lrm_bytes = epu_device_machine(host->device)->lrm_bytes,
                                    .samples_layers = options->samples_layers,
                                    .allows_random_weights = options->allows_random_weights,
                                    .shapes = (const char **)options->shapes.data,
                                    .dimensions = (const char **)options->dimensions.data,
                                    .operators = (const char **)options->operators.data,
                                    .in_place = (const char **)options->in_place.data,
                                    .given_input = options->watcher.given_input ? ask_for_input
                                                   : given                      ? read_input
                                                                                : NULL,
                                    .progress = show_progress,
                                    .context = &listener};
    struct isa_buffer linked = {0};
    *binary = (struct isa_buffer){0};
    bool built = graph_compile(&request, program, error) &&
                 epu_host_claim_input(host, path, error) && claim_data(host, program, error);
    if (built)
        show_progress(&listener, "compiling C", 0, 1);
    built = built &&
            (options->watcher.link
                 ? options->watcher.link(options->watcher.context, host, program, &linked, error)
                 : model_link(host, program, options->emit_folder, &linked, error)) &&
            graph_finish_binary(program, &linked, binary, error);
    host_end_task(host);
    isa_buffer_free(&linked);
    return built;
}
