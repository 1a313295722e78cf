// Whole files in memory, with gzip undone on the way in and applied on the way out.
#ifndef TOOLS_BASE_FILES_CONTENTS_H
#define TOOLS_BASE_FILES_CONTENTS_H

#include "isa/support/buffer.h"
#include "tools/base/files/output.h"

// Whatever the case.
bool path_ends_with(const char *path, const char *ending);
// The same, but also true when ".gz" follows.
bool path_has_format(const char *path, const char *ending);

// Fills an empty buffer, whose `data` is then never NULL. The limit is on the unpacked size.
bool contents_read(const char *path, size_t size_limit, struct isa_buffer *contents,
                   epu_error *error);
// Compresses if the name ends in ".gz". Fails if the buffer has.
bool contents_stage(struct output_batch *batch, const char *path, const struct isa_buffer *contents,
                    epu_error *error);
bool contents_write(const char *path, const struct isa_buffer *contents, epu_error *error);

#endif
