// What follows a move: which core and frame to look at, and which points were hit.
#ifndef TOOLS_DEBUG_CORE_RUN_STOP_H
#define TOOLS_DEBUG_CORE_RUN_STOP_H

#include "tools/debug/core/run/travel.h"

// Selects the core and frame to look at, and counts the hits. After OUTCOME_ARRIVED the frame is
// the one that the move has entered. Until stop_end, the points say which of them fired and why.
void stop_begin(struct debugger *debugger, enum outcome outcome);
// Deletes the temporary breakpoints that fired.
void stop_end(struct debugger *debugger, enum outcome outcome);

// Of the core that has run longest.
uint64_t stop_cycles(const struct debugger *debugger);

// Appends the opening and "3 of 64 PEs on", unless nothing switches any off.
void stop_describe_pes(const struct emu_core *core, const char *opening, struct isa_buffer *text);
// Appends "cycle 12, ready", "cycle 80, halted" and the like.
void stop_describe_core(const struct debugger *debugger, const struct emu_core *core,
                        struct isa_buffer *text);

#endif
