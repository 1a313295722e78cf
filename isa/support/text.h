// Text as editors save it. Every text file is read through here, and is then UTF-8 with no byte
// order mark. Bytes that are not valid UTF-8 are left as they are.
#ifndef ISA_SUPPORT_TEXT_H
#define ISA_SUPPORT_TEXT_H

#include "isa/support/buffer.h"

struct isa_encoding;

// Fills an empty buffer, which the caller frees whatever the result.
bool isa_text_read(struct isa_buffer *text, const char *path, size_t size_limit, epu_error *error);

// How these bytes, which start a file, say that it is encoded. NULL for plain UTF-8.
const struct isa_encoding *isa_text_encoding(const void *bytes, size_t size);
// Converts a file's bytes that are already in memory. `name` is for the message.
bool isa_text_decode(struct isa_buffer *text, const char *name, epu_error *error);
// The reverse, to write a file back as it was found. A failure makes the buffer fail.
void isa_text_encode(struct isa_buffer *text, const struct isa_encoding *encoding);

#endif
