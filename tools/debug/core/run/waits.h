// What a core's next instruction has to wait for, and when its transfers will end.
#ifndef TOOLS_DEBUG_CORE_RUN_WAITS_H
#define TOOLS_DEBUG_CORE_RUN_WAITS_H

#include "tools/debug/core/source/names.h"

// Appends "ready", or such as "waits 19 cycles for texel (load)".
void waits_describe(const struct scope *scope, struct isa_buffer *text);

// Appends the name of a slot of the scoreboard.
void waits_name_slot(const struct scope *scope, unsigned slot, struct isa_buffer *text);

// Appends the pending transfers (struct emu_transfer), timed as if no more were to be issued.
void waits_list_transfers(const struct emu_core *core, struct isa_buffer *transfers);

#endif
