// What the calls of compiled code cost, so that a line of C answers for the functions that it
// calls.
#ifndef TOOLS_PROFILE_CALLS_H
#define TOOLS_PROFILE_CALLS_H

#include "tools/profile/ledger.h"

// When `spent` has the cost of an instruction, which goes on to `next`. A call that finishes is
// added to the ledger. False when memory runs out.
bool calls_follow(struct isa_buffer *calls, const struct cost *spent, struct ledger *ledger,
                  uint32_t index, uint32_t next);
// Finishes the calls that are still open when the launch ends.
void calls_finish(struct isa_buffer *calls, const struct cost *spent, struct ledger *ledger);

#endif
