// Runs a child process to its end.
#ifndef TOOLS_GOLDEN_PROCESS_H
#define TOOLS_GOLDEN_PROCESS_H

#include "isa/support/buffer.h"

#include <epu_host.h>

// Runs argv[0] in `folder` with no input, and collects what it prints. A signal, too much time or
// too much output is an error.
bool process_run(char *const *argv, const char *folder, uint64_t timeout_seconds, int *status,
                 struct isa_buffer *out, struct isa_buffer *err, epu_error *error);

#endif
