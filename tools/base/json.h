// Writing JSON with Jansson.
#ifndef TOOLS_BASE_JSON_H
#define TOOLS_BASE_JSON_H

#include "isa/support/buffer.h"

#include <jansson.h>

// A JSON string from any bytes; those that are not UTF-8 become question marks.
json_t *json_text(const char *text);
// `flags` are Jansson's. A NULL value makes the buffer fail.
void json_append(struct isa_buffer *text, const json_t *value, size_t flags);

#endif
