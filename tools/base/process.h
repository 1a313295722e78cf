// Runs a child process to its end.
#ifndef TOOLS_BASE_PROCESS_H
#define TOOLS_BASE_PROCESS_H

#include "isa/support/buffer.h"

#include <epu_host.h>

struct process {
    char *const *argv;            // argv[0] is a path
    const char *folder;           // to run in; NULL or empty for this one
    char *const *environment;     // NULL for this process's
    uint64_t timeout_seconds;     // 0 for no limit
    size_t output_limit;          // of each stream
    struct isa_buffer *out, *err; // `err` may be NULL, and the child then shares standard error
};

// Runs it with no input, and collects what it prints. A signal, too much time or too much output is
// an error.
bool process_run(const struct process *process, int *status, epu_error *error);

#endif
