// A client's messages, for the debug adapter and the language server. Each line is the body of one,
// so that a mutation need not mend a length. Input that opens with a header is passed as it is.
#include "tests/fuzz/fuzz.h"
#include "tools/debug/dap/dap.h"
#include "tools/lsp/lsp.h"
#include "tools/protocol/messages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int make_input(const char *text, size_t size) {
    int file = memfd_create("requests", MFD_CLOEXEC);
    bool is_framed = size && *text == 'C';
    for (size_t at = 0, length; at < size; at += length + 1) {
        const char *end = is_framed ? NULL : memchr(text + at, '\n', size - at);
        length = end ? (size_t)(end - text) - at : size - at;
        if (!is_framed)
            dprintf(file, "Content-Length: %zu\r\n\r\n", length);
        fuzz_require(write(file, text + at, length) == (ssize_t)length, "cannot write the input");
    }
    lseek(file, 0, SEEK_SET);
    return file;
}

static void check_answer(const json_t *message) {
    const json_t *error = json_object_get(message, "error");
    fuzz_require(!error || *member_text(error, "message"), "an error has no message");
    fuzz_require(!json_is_false(json_object_get(message, "success")) ||
                     *member_text(message, "message"),
                 "a failure has no message");
}

static void check_answers(int output) {
    struct message_reader reader = {.file = output};
    epu_error error;
    lseek(output, 0, SEEK_SET);
    while (message_fill(&reader)) {
        json_t *message;
        for (enum message_result result;
             (result = message_take(&reader, &message, &error)) != MESSAGE_INCOMPLETE;) {
            fuzz_require(result == MESSAGE_READY, "in the answers, %s", error.message);
            check_answer(message);
            json_decref(message);
        }
    }
    fuzz_require(reader.used == reader.bytes.size, "the last answer is not whole");
    message_reader_free(&reader);
}

static void converse(const uint8_t *bytes, size_t size,
                     bool (*serve)(int input, int output, epu_error *error)) {
    int input = make_input((const char *)bytes, size),
        output = memfd_create("answers", MFD_CLOEXEC);
    epu_error error = {0};
    fuzz_explained(serve(input, output, &error), &error);
    check_answers(output);
    close(input);
    close(output);
}

// ---- The debug adapter

static void adopt(void *adapter, struct debugger *debugger) {
    dap_adopt(adapter, debugger);
}

// The program "c" is the sample with lines of C, and any argument gives a second core.
static int launch(struct adapter *adapter, const struct dap_launch *launch) {
    epu_device *device = fuzz_take_device(*launch->arguments ? 2 : 1);
    struct host_options options = {
        .target = "nano", .config = *epu_device_config(device), .debug = true, .batch = true};
    fuzz_debug(device, &options, strcmp(launch->program, "c") == 0, adopt, adapter);
    fuzz_return_device(device);
    return EPU_EXIT_OK;
}

static bool serve_dap(int input, int output, epu_error *error) {
    return dap_serve(input, output, &(struct dap_host){launch, NULL}, error);
}

static void run_dap(const uint8_t *bytes, size_t size) {
    converse(bytes, size, serve_dap);
}

const struct fuzz_target fuzz_dap = {"dap", run_dap, fuzz_mutate_text};

// ---- The language server

static bool serve_lsp(int input, int output, epu_error *error) {
    return lsp_serve(input, output, "root/" EPU_BUILD_DIR, error);
}

static void run_lsp(const uint8_t *bytes, size_t size) {
    converse(bytes, size, serve_lsp);
}

const struct fuzz_target fuzz_lsp = {"lsp", run_lsp, fuzz_mutate_text};
