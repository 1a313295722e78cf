// A session's life, its messages, and the programs that it builds.
#include "tools/python/bridge/session.h"

#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/driver/driver.h"

#include <epu_cli.h>

#include <stdlib.h>
#include <string.h>

struct epu_binary {
    struct isa_buffer built;
};

static bool open_host(epu_session *session, int argc, char **argv, epu_error *error) {
    if (!(session->messages = open_memstream(&session->text, &session->size)))
        return fail_no_memory(error);
    if (!(session->host = epu_cli_host_new("epu", &argc, argv, error)))
        return false;
    session->host->messages = session->messages;
    return epu_host_open(session->host, error);
}

epu_session *epu_session_open(int argc, char **argv, epu_error *error) {
    ISA_USE_C_LOCALE;
    epu_session *session = calloc(1, sizeof *session);
    if (session ? open_host(session, argc, argv, error) : fail_no_memory(error))
        return session;
    epu_session_close(session);
    return NULL;
}

void epu_session_close(epu_session *session) {
    if (!session)
        return;
    epu_host_free(session->host);
    if (session->messages)
        fclose(session->messages);
    free(session->text);
    free(session);
}

epu_device *epu_session_device(const epu_session *session) {
    return session->host->device;
}

void epu_session_report(epu_session *session, const epu_error *error) {
    ISA_USE_C_LOCALE;
    epu_host_report(session->host, error);
}

const char *epu_session_take_messages(epu_session *session) {
    if (fflush(session->messages) != 0 || !session->size)
        return NULL;
    session->text[session->size] = '\0';
    return fseek(session->messages, 0, SEEK_SET) == 0 ? session->text : NULL;
}

static bool read_model_options(char **options, struct model_options *model, epu_error *error) {
    struct words words = {.next = options, .error = error};
    while (words_left(&words))
        if (!model_option(&words, model))
            words_fail(&words, "%s would have no effect on a model", *words.next);
    return !words.failed;
}

epu_binary *epu_session_build(epu_session *session, const char *path, char **options,
                              epu_input_source *inputs, epu_build_watcher *watcher,
                              epu_error *error) {
    ISA_USE_C_LOCALE;
    struct model_options model = {.watcher = {.given_input = inputs, .progress = watcher}};
    struct driver_request request = {path, (const char *const *)options, &model, NULL};
    epu_binary *binary = calloc(1, sizeof *binary);
    bool is_built = (binary || fail_no_memory(error)) &&
                    (!path_is_model(path) || read_model_options(options, &model, error)) &&
                    driver_build(session->host, &request, &binary->built, error);
    model_options_free(&model);
    // Claims guard one command's files, and a session builds many times.
    claims_free(&session->host->claims);
    session->host->claims = (struct claims){0};
    if (is_built)
        return binary;
    epu_binary_free(binary);
    return NULL;
}

const void *epu_binary_bytes(const epu_binary *binary, size_t *size) {
    *size = binary->built.size;
    return binary->built.data;
}

epu_program *epu_session_load(epu_session *session, epu_binary *binary, const char *name,
                              epu_error *error) {
    return emu_take_binary(session->host->device, &binary->built, name, error);
}

void epu_binary_free(epu_binary *binary) {
    if (binary)
        isa_buffer_free(&binary->built);
    free(binary);
}

void epu_forget_tensors(epu_kernel *kernel) {
    enum { MOST_PADDING = 64 };
    struct emu_core *core = kernel->program->device->cores;
    size_t start = kernel->program->binary->ocm_bytes, end = start + MOST_PADDING;
    for (size_t i = 0; i < kernel->declared->argument_count; i++)
        if (kernel->settings[i].buffer)
            end += kernel->settings[i].buffer->bytes + MOST_PADDING;
    memset(core->ocm + start, 0, (end < core->ocm_bytes ? end : core->ocm_bytes) - start);
}

void epu_session_free_result(void *result) {
    free(result);
}
