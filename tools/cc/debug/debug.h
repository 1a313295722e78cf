// What the emitter tells the debugger. Nothing here changes the code.
#ifndef TOOLS_CC_DEBUG_DEBUG_H
#define TOOLS_CC_DEBUG_DEBUG_H

#include "tools/cc/back/back.h"

// After the function's declarations, and before its first instruction.
void debug_begin_function(struct function *f);
// Before the text of an instruction, which may be several of the machine's.
void debug_instruction(struct function *f, const struct inst *inst);
void debug_note(struct function *f, const struct inst *note);
// Before a global's definition.
void debug_global(struct compiler *compiler, const struct symbol *symbol);
// At the end of the file.
void debug_finish(struct compiler *compiler);

#endif
