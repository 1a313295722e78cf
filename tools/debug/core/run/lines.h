// Moving by lines of C. A line is any set of instructions, which need not lie together, and one
// that none of the selected PEs comes to is passed.
#ifndef TOOLS_DEBUG_CORE_RUN_LINES_H
#define TOOLS_DEBUG_CORE_RUN_LINES_H

#include "tools/debug/core/run/moves.h"

// Whether the selected core is in a compiled function that has lines.
bool lines_apply(const struct debugger *debugger);

move_function lines_step, lines_next, lines_until, lines_reverse_step, lines_reverse_next;

// To the end of an inlined call, or back to its start.
enum outcome lines_leave(struct debugger *debugger, struct frame caller, int32_t expansion,
                         bool goes_back);

#endif
