// Shows source text safely on a terminal. asm.h declares asm_append_excerpt.
#ifndef ASM_COMMON_EXCERPT_H
#define ASM_COMMON_EXCERPT_H

#include "asm/asm.h"

// Expands tabs and puts `?` for what cannot be printed. Returns the column after the text.
size_t asm_append_visible(struct isa_buffer *out, const char *text, size_t size, size_t column);

#endif
