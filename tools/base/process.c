#include "tools/base/process.h"

#include "isa/support/seconds.h"
#include "tools/base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 2, READ_END = 0, WRITE_END = 1 };

enum { POLL_MILLISECONDS = 100 }; // between looks at the time and at Ctrl-C

// Returns 0, or the errno value of the failure.
static int spawn(const struct process *process, int pipes[STREAMS][2], pid_t *child) {
    const char *folder = process->folder;
    if (pipe2(pipes[0], O_CLOEXEC) != 0 || (process->err && pipe2(pipes[1], O_CLOEXEC) != 0))
        return errno;
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    if (posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
        posix_spawn_file_actions_adddup2(&actions, pipes[0][WRITE_END], STDOUT_FILENO) ||
        (process->err &&
         posix_spawn_file_actions_adddup2(&actions, pipes[1][WRITE_END], STDERR_FILENO)) ||
        posix_spawn_file_actions_addchdir_np(&actions, folder && *folder ? folder : "."))
        cause = ENOMEM;
    else
        cause = posix_spawn(child, process->argv[0], &actions, NULL, process->argv,
                            process->environment ? process->environment : environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static void read_ready(struct pollfd *stream, struct isa_buffer *text) {
    if (stream->fd < 0 || !stream->revents)
        return;
    char block[16384];
    ssize_t got = read(stream->fd, block, sizeof block);
    if (got > 0)
        isa_buffer_append(text, block, (size_t)got);
    else if (got == 0 || errno != EINTR)
        stream->fd = -1;
}

static bool collect(const struct process *process, int pipes[STREAMS][2], epu_error *error) {
    struct isa_buffer *texts[STREAMS] = {process->out, process->err};
    uint64_t timeout_seconds = process->timeout_seconds;
    struct pollfd streams[STREAMS] = {{pipes[0][READ_END], POLLIN, 0},
                                      {pipes[1][READ_END], POLLIN, 0}};
    double deadline = isa_seconds(CLOCK_MONOTONIC) + (double)timeout_seconds;
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        if (timeout_seconds && isa_seconds(CLOCK_MONOTONIC) >= deadline)
            return epu_fail(error, "it was stopped after %u s; see --timeout",
                            (unsigned)timeout_seconds);
        if (interrupt_has_come())
            return epu_fail(error, "it was interrupted");
        if (poll(streams, STREAMS, POLL_MILLISECONDS) <= 0)
            continue;
        for (int i = 0; i < STREAMS && texts[i]; i++) {
            read_ready(&streams[i], texts[i]);
            if (texts[i]->failed || texts[i]->size > process->output_limit)
                return epu_fail(error, "it printed more than %zu MiB", process->output_limit >> 20);
        }
    }
    return true;
}

static void close_ends(int pipes[STREAMS][2], int end) {
    for (int i = 0; i < STREAMS; i++)
        if (pipes[i][end] >= 0)
            close(pipes[i][end]);
}

static bool await(pid_t child, bool has_ended, int *status, epu_error *error) {
    if (!has_ended)
        kill(child, SIGKILL);
    int how = 0;
    while (waitpid(child, &how, 0) < 0 && errno == EINTR)
        continue;
    *status = WEXITSTATUS(how);
    if (has_ended && WIFSIGNALED(how))
        return epu_fail(error, "it was killed: %s", strsignal(WTERMSIG(how)));
    return has_ended;
}

bool process_run(const struct process *process, int *status, epu_error *error) {
    isa_buffer_append(process->out, "", 0);
    if (process->err)
        isa_buffer_append(process->err, "", 0);
    int pipes[STREAMS][2] = {{-1, -1}, {-1, -1}};
    pid_t child = 0;
    bool has_memory = !process->out->failed && !(process->err && process->err->failed);
    int cause = has_memory ? spawn(process, pipes, &child) : ENOMEM;
    close_ends(pipes, WRITE_END);
    bool has_ended = !cause && collect(process, pipes, error);
    close_ends(pipes, READ_END);
    if (cause)
        return epu_fail(error, "cannot run %s: %s", process->argv[0], strerror(cause));
    return await(child, has_ended, status, error);
}
