// Prints values: one, a grid of them, or a run of memory.
#ifndef TOOLS_DEBUG_CONSOLE_SHOW_H
#define TOOLS_DEBUG_CONSOLE_SHOW_H

#include "tools/debug/core/values/expression.h"
#include "tools/debug/core/values/format.h"

// The selected PEs' values as rows and columns, with those that the next instruction switches off
// in parentheses. `is_coloured` shades each by its size, on a terminal.
void show_grid(const struct scope *scope, const struct format *format, const struct values *values,
               bool is_coloured);

// The same with one shade for each PE and no numbers, so that 32 x 32 fits in 80 columns.
void show_heat_map(const struct scope *scope, const struct format *format,
                   const struct values *values);

// One line that sums up a place of one element.
void show_summary(const struct scope *scope, const struct place *place, struct format format);

// "1 to 7", over the PEs that are on.
void show_range(const struct scope *scope, const struct format *format,
                const struct values *values);

// All the elements of a place in memory, several to a line, for each selected PE that has it.
void show_memory(const struct scope *scope, const struct place *place, const struct format *format);

#endif
