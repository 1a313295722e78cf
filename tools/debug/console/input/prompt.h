// The terminal: line editing, history and completion, from libedit.
#ifndef TOOLS_DEBUG_CONSOLE_INPUT_PROMPT_H
#define TOOLS_DEBUG_CONSOLE_INPUT_PROMPT_H

#include "isa/support/buffer.h"

// Appends to `words` (as const char *) all that may follow the text `before`.
typedef void prompt_completer(void *context, char *before, struct isa_buffer *words);

// NULL if the terminal cannot be set up.
struct prompt *prompt_open(prompt_completer *complete, void *context);
void prompt_close(struct prompt *prompt);

// NULL at Ctrl-D. Ctrl-C discards the line and asks again.
const char *prompt_read(struct prompt *prompt, const char *text);

#endif
