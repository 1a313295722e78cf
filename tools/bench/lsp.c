// Times `epu lsp` from an edit to its diagnostics, as a client sees it.
// Usage: bench-lsp EPU SOURCE...
#include "isa/support/seconds.h"
#include "tools/bench/command.h"
#include "tools/protocol/messages.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EDITS = 21 };

struct server {
    pid_t process;
    clockid_t clock;
    int input;
    struct message_reader reader;
};

static struct server start(char *epu) {
    int requests[2], answers[2];
    struct server server = {0};
    posix_spawn_file_actions_t actions;
    if (pipe2(requests, O_CLOEXEC) || pipe2(answers, O_CLOEXEC) ||
        posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO) ||
        posix_spawn(&server.process, epu, &actions, NULL, (char *[]){epu, "lsp", NULL}, environ) ||
        clock_getcpuclockid(server.process, &server.clock))
        stop(epu);
    posix_spawn_file_actions_destroy(&actions);
    close(requests[0]);
    close(answers[1]);
    server.input = requests[1];
    server.reader.file = answers[0];
    return server;
}

// Returns the number of diagnostics in the answer.
static size_t exchange(struct server *server, json_t *message) {
    epu_error error;
    enum message_result result;
    message_write(server->input, message);
    while ((result = message_take(&server->reader, &message, &error)) != MESSAGE_READY)
        if (result != MESSAGE_INCOMPLETE || !message_fill(&server->reader))
            stop("epu lsp");
    size_t count =
        json_array_size(json_object_get(json_object_get(message, "params"), "diagnostics"));
    json_decref(message);
    return count;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Each edit leaves the source sound, so that it is linked too.
static void measure_edits(struct server *server, const char *uri, const char *text, double *wall,
                          double *cpu) {
    for (int i = 0; i < EDITS; i++) {
        json_t *change =
            json_pack("{ss s{s{ss si} s[{so}]}}", "method", "textDocument/didChange", "params",
                      "textDocument", "uri", uri, "version", i + 2, "contentChanges", "text",
                      json_format("%s\n.print %d\n", text, i));
        wall[i] = -isa_seconds(CLOCK_MONOTONIC);
        cpu[i] = -isa_seconds(server->clock);
        if (exchange(server, change) != 1)
            stop("an edit");
        wall[i] += isa_seconds(CLOCK_MONOTONIC);
        cpu[i] += isa_seconds(server->clock);
    }
    qsort(wall, EDITS, sizeof *wall, compare);
    qsort(cpu, EDITS, sizeof *cpu, compare);
}

static void time_source(char *epu, const char *path) {
    struct server server = start(epu);
    struct isa_buffer text = {0}, uri = {0};
    char *whole = realpath(path, NULL);
    double wall[EDITS], cpu[EDITS];
    if (!whole || !isa_buffer_read_file(&text, path, MESSAGE_MAX_BYTES, NULL))
        stop(path);
    isa_buffer_printf(&uri, "file://%s", whole);
    exchange(&server, json_pack("{si ss}", "id", 1, "method", "initialize"));
    exchange(&server, json_pack("{ss s{s{ss ss}}}", "method", "textDocument/didOpen", "params",
                                "textDocument", "uri", uri.data, "text", text.data));
    measure_edits(&server, uri.data, text.data, wall, cpu);
    printf("%-48s %8.1f %8.1f %8.1f\n", path, wall[EDITS / 2] * 1e3, wall[EDITS - 1] * 1e3,
           cpu[EDITS / 2] * 1e3);
    exchange(&server, json_pack("{si ss}", "id", 2, "method", "shutdown"));
    close(server.input);
    waitpid(server.process, NULL, 0);
    close(server.reader.file);
    message_reader_free(&server.reader);
    isa_buffer_free(&text);
    isa_buffer_free(&uri);
    free(whole);
}

int main(int argc, char **argv) {
    printf("%-48s %8s %8s %8s\n", "From an edit to its diagnostics, in ms", "median", "worst",
           "CPU");
    for (int i = 2; i < argc; i++)
        time_source(argv[1], argv[i]);
    return 0;
}
