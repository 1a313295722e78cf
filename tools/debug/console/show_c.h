// Prints the values and variables of C.
#ifndef TOOLS_DEBUG_CONSOLE_SHOW_C_H
#define TOOLS_DEBUG_CONSOLE_SHOW_C_H

#include "tools/debug/console/console.h"
#include "tools/debug/core/values/format.h"

// What `print` shows: one line if the selected PEs agree, and otherwise a grid for each number.
// `number` is that of a display, or 0.
bool show_c_value(struct debugger *debugger, int number, const char *text, struct format format);
bool show_c_type(struct debugger *debugger, const char *text);

enum variable_class { VARIABLES_LOCAL, VARIABLES_PARAMETER, VARIABLES_GLOBAL };

// One line for each that the selected frame can see.
void show_c_variables(struct debugger *debugger, enum variable_class wanted);
// "  with x = 1, y = 2" for the variables that the selected frame's line names, in one PE.
void show_c_operands(struct debugger *debugger, uint32_t pe);

#endif
