// The files that a command reads and writes, so that no output replaces an input or another output,
// by whatever path or link. They may be claimed in any order. Devices and pipes never clash.
#ifndef TOOLS_BASE_FILES_CLAIMS_H
#define TOOLS_BASE_FILES_CLAIMS_H

#include "isa/support/buffer.h"

#include <epu_host.h>

// Start from {0}.
struct claims {
    struct claim *inputs, *outputs;
};

// A missing file is left for its reader to report.
bool claim_input(struct claims *claims, const char *path, epu_error *error);
// The same for a list of paths that each end in a zero byte.
bool claim_inputs(struct claims *claims, const struct isa_buffer *paths, epu_error *error);
// Also tests that it can be written. `path` may be NULL, for an output that is not wanted.
bool claim_output(struct claims *claims, const char *path, epu_error *error);
// The same tests with no claim, for a file that may be written again and again.
bool claims_allow_output(const struct claims *claims, const char *path, epu_error *error);
void claims_free(struct claims *claims);

// Whether both lead to one file that exists.
bool is_same_file(const char *a, const char *b);

#endif
