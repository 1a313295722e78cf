// Finds the instructions that a LOCATION names: LABEL, MACRO, LINE, FILE:LINE, +LINES or *ADDRESS.
#ifndef TOOLS_DEBUG_CORE_SOURCE_LOCATION_H
#define TOOLS_DEBUG_CORE_SOURCE_LOCATION_H

#include "tools/debug/core/debugger.h"

// An instruction, and the frame in which to show a stop there.
struct site {
    uint32_t pc;
    int32_t expansion;
};

// Appends at least one site, in the order of the code: a line in a macro has one for each
// expansion. No text means the selected frame's statement.
bool location_find(struct debugger *debugger, const char *text, struct isa_buffer *sites);
// The same for a line of a file that is named as the program names it.
bool location_find_line(struct debugger *debugger, struct statement line, struct isa_buffer *sites);
// The first of them.
bool location_find_one(struct debugger *debugger, const char *text, struct site *site);

// Appends the line (struct statement) that a location names, which need not have code. FILE:LINE
// gives one in each file of that name.
bool location_find_lines(struct debugger *debugger, const char *text, struct isa_buffer *lines);

const struct site *location_site_at(const struct isa_buffer *sites, uint32_t pc);

#endif
