// Writes several files so that a failure changes none of them: each is staged beside its target,
// and all are renamed at the end. Devices, pipes and "-" cannot be staged, and are written at once.
#ifndef TOOLS_BASE_FILES_OUTPUT_H
#define TOOLS_BASE_FILES_OUTPUT_H

#include <epu_host.h>

// Start from {0}.
struct output_batch {
    struct staged_file *files;
};

bool output_stage(struct output_batch *batch, const char *path, const void *bytes, size_t size,
                  epu_error *error);
// A file's bytes, in two pieces.
struct output_parts {
    const void *bytes[2];
    size_t sizes[2];
};

bool output_stage_parts(struct output_batch *batch, const char *path, struct output_parts parts,
                        epu_error *error);
// Either of these empties the batch.
bool output_commit(struct output_batch *batch, epu_error *error);
void output_discard(struct output_batch *batch);

#endif
