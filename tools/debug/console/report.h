// What the console says about frames, and when the machine stops.
#ifndef TOOLS_DEBUG_CONSOLE_REPORT_H
#define TOOLS_DEBUG_CONSOLE_REPORT_H

#include "tools/debug/core/run/stop.h"

// Prints why a move stopped and where. False if it failed or was refused.
bool report_stop(struct debugger *debugger, enum outcome outcome);

// Prints the selected core's innermost frame, its source, its cycle and what it waits for.
void report_position(struct debugger *debugger);

// Prints "macro NAME at FILE:LINE" without a newline.
void report_frame(const struct debugger *debugger, uint32_t pc, int32_t expansion);
// Prints the frame's source line, or else its instruction.
void report_source(struct debugger *debugger, uint32_t pc, int32_t expansion);
// False if the file or the line is missing.
bool report_line(struct debugger *debugger, const char *file, uint32_t line);

// Prints who made the accesses that a watchpoint has noted, with the old and new values.
void report_accesses(const struct debugger *debugger, const struct point *point);

// Prints "PE 29 (row 3, column 5)".
void report_pe(const struct debugger *debugger, int32_t pe);

#endif
