// The values of variables that have no home in memory, recovered from the history.
//
// Optimised code says only, at each marker, "this variable now has the value in that register". A
// variable's value in a PE is the one that it got at the last marker which that PE passed while it
// was on. So it stays known after its register has been reused, and is right in PEs that took
// another branch.
#ifndef TOOLS_DEBUG_CORE_RUN_TRACKER_H
#define TOOLS_DEBUG_CORE_RUN_TRACKER_H

#include "tools/debug/core/debugger.h"

// A byte of a variable in one PE: from 0 to 255, or one of these.
typedef uint16_t tracked_byte;
enum { BYTE_LOST = 256, BYTE_UNSEEN };

enum { TRACKER_MAX_BYTES = 1024 };

// What the markers of the next instruction do.
struct tracker_change {
    tracked_byte *before;
    tracked_byte *assigned; // BYTE_UNSEEN where they assign nothing
};

// Fills in all of the variable's bytes in PE 0, then in PE 1, and so on. `change` may be NULL.
// False when memory runs out.
bool tracker_read(const struct scope *scope, int32_t variable, const struct tracker_change *change,
                  tracked_byte *now);

// The first marker of that variable at `pc` which comes after `previous`, which may be NULL.
const struct isa_marker *tracker_next_marker(const struct emu_code *code, uint32_t pc,
                                             int32_t variable, const struct isa_marker *previous);

// Between these, the machine only runs forwards and tracker_pass precedes each marked instruction.
// A variable that has been read is then followed, so that a condition need not search at every hit.
void tracker_begin(struct debugger *debugger);
void tracker_pass(struct debugger *debugger);
void tracker_end(struct debugger *debugger);

#endif
