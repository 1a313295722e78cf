// Frames: the macro expansions and calls that the selected core is inside, innermost first.
#ifndef TOOLS_DEBUG_CORE_RUN_FRAMES_H
#define TOOLS_DEBUG_CORE_RUN_FRAMES_H

#include "tools/debug/core/debugger.h"

struct frame {
    uint32_t pc;
    int32_t expansion;
    uint32_t depth;        // how many calls lie inside it
    struct call_site call; // the outermost of those
};

// Appends the frames up to that number, or as many as there are.
bool frames_list(struct debugger *debugger, uint32_t last_number, struct isa_buffer *frames);
// False, with a message, if there are fewer.
bool frames_find(struct debugger *debugger, uint32_t number, struct frame *frame);

void frames_select(struct debugger *debugger, uint32_t number, struct frame frame);
// Selects a core, and its innermost frame, which is that of the expansion.
void frames_enter(struct debugger *debugger, const struct emu_core *core, int32_t expansion);
bool frames_select_core(struct debugger *debugger, int64_t index);

#endif
