// What the calls of compiled code cost, so that a line of C answers for the functions that it
// calls.
#ifndef TOOLS_PROFILE_CALLS_H
#define TOOLS_PROFILE_CALLS_H

#include "tools/profile/totals.h"

// After an instruction has run and the core's `spent` has its cost. `called` has an entry for each
// instruction, to which a finished call adds. False when memory runs out.
bool calls_follow(struct isa_buffer *calls, const struct cost *spent, const struct emu_core *core,
                  uint32_t index, struct cost *called);
// Finishes the calls that are still open when the launch ends.
void calls_finish(struct isa_buffer *calls, const struct cost *spent, struct cost *called);

#endif
