// Frames: the macro expansions and calls that the selected core is inside, innermost first.
#ifndef TOOLS_DEBUG_RUN_FRAMES_H
#define TOOLS_DEBUG_RUN_FRAMES_H

#include "tools/debug/session.h"

struct frame {
    uint32_t pc;
    int32_t expansion;
    uint32_t depth; // how many calls lie inside it
};

// Appends the frames up to that number, or as many as there are.
bool frames_list(struct debugger *debugger, uint32_t last_number, struct isa_buffer *frames);
// False, with a message, if there are fewer.
bool frames_find(struct debugger *debugger, uint32_t number, struct frame *frame);

void frames_select(struct debugger *debugger, uint32_t number, struct frame frame);
// Selects a core, and its innermost frame, which is that of the expansion.
void frames_enter(struct debugger *debugger, const struct emu_core *core, int32_t expansion);

// Prints "macro NAME at FILE:LINE" without a newline.
void frames_print(const struct debugger *debugger, uint32_t pc, int32_t expansion);
// Prints the frame's source line, or else its instruction.
void frames_print_source(struct debugger *debugger, uint32_t pc, int32_t expansion);
// False if the file or the line is missing.
bool frames_print_line(struct debugger *debugger, const char *file, uint32_t line);

#endif
