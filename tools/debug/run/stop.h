// What the debugger says when the machine stops.
#ifndef TOOLS_DEBUG_RUN_STOP_H
#define TOOLS_DEBUG_RUN_STOP_H

#include "tools/debug/run/travel.h"

// Selects the core and frame to look at, and prints why it stopped and where. After
// OUTCOME_ARRIVED the frame is the one that the caller has entered. False for OUTCOME_FAILED.
bool stop_report(struct debugger *debugger, enum outcome outcome);

// Prints the selected core's innermost frame, its source, its cycle and what it waits for.
void stop_print_position(struct debugger *debugger);

// Appends "cycle 12, ready", "cycle 80, halted" and the like.
void stop_describe_core(const struct debugger *debugger, const struct emu_core *core,
                        struct isa_buffer *text);

// Prints who made the accesses that a watchpoint has noted, with the old and new values.
void stop_print_accesses(const struct debugger *debugger, const struct point *point);

// Prints "PE 29 (row 3, column 5)".
void stop_print_pe(const struct debugger *debugger, int32_t pe);

#endif
