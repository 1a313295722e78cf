// Escapes text for HTML and XML, in content or in a quoted attribute.
#ifndef TOOLS_BASE_MARKUP_H
#define TOOLS_BASE_MARKUP_H

#include "isa/support/buffer.h"

// Control characters and bytes that are not UTF-8, which XML cannot hold, become U+FFFD.
void markup_append(struct isa_buffer *markup, const char *text);

#endif
