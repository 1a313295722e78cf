// Both protocols carry UTF-8, and count the positions in it as UTF-16 would.
#ifndef TOOLS_PROTOCOL_UTF8_H
#define TOOLS_PROTOCOL_UTF8_H

#include <stddef.h>

// The bytes of the character that the text starts with, or 0 if that is not valid or not whole.
size_t utf8_length(const char *text, size_t size);
// Turns each byte that is part of no character into a question mark.
void utf8_mend(char *text, size_t size);

// A byte that is part of no character counts as one unit.
size_t utf8_units(const char *text, size_t size);
// The bytes before that unit, or `size` if there are fewer.
size_t utf8_offset(const char *text, size_t size, size_t units);

#endif
