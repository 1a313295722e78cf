// Changes to the machine. Each becomes part of the history, in place of all that came after it.
#ifndef TOOLS_DEBUG_CORE_RUN_CHANGE_H
#define TOOLS_DEBUG_CORE_RUN_CHANGE_H

#include "tools/debug/core/debugger.h"

// Sends the selected core to a location.
bool change_pc(struct debugger *debugger, const char *text);
// Gives the place that `target` names the value of the expression `text`, in the selected PEs.
bool change_place(struct debugger *debugger, const char *target, const char *text);
// Overwrites a run of bytes in memory, in one PE if each has its own.
bool change_bytes(struct debugger *debugger, const struct place *place, const uint8_t *bytes);

#endif
