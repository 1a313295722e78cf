// What the back end tells the debugger (docs/reference/debug-information.md). Nothing here changes
// optimised code.
#ifndef TOOLS_CC_DEBUG_DEBUG_H
#define TOOLS_CC_DEBUG_DEBUG_H

#include "tools/cc/back/back.h"

// Puts notes back into a stretch that has been scheduled. `code` is its instructions in their old
// order, each with its new rank, and each note followed as many of those as its own rank says.
void place_notes(struct function *f, const insts *code, const insts *notes, struct inst *end);

// After the function's declarations, and before its first instruction.
void debug_begin_function(struct function *f);
// Before the text of an instruction, which may be several of the machine's.
void debug_instruction(struct function *f, const struct inst *inst);
// At the end of a block that needs no jump.
void debug_fall_through(struct function *f, const struct inst *end);
// After a return has moved a stack pointer.
void debug_frame_closed(struct function *f);
void debug_note(struct function *f, const struct inst *note);
// At the start of a block, for a note on just one of the ways to it.
void debug_bypassed_note(struct function *f, const struct inst *note, const struct block *block);
// At the end of the file.
void debug_finish(struct compiler *compiler);

#endif
