// Text as editors save it.
#ifndef TOOLS_DEBUG_CONSOLE_INPUT_ENCODING_H
#define TOOLS_DEBUG_CONSOLE_INPUT_ENCODING_H

#include "isa/support/buffer.h"

// Appends the text with plain spaces, quotes and dashes in place of fancy ones.
void encoding_append_plain(struct isa_buffer *line, const char *text, size_t length);

#endif
