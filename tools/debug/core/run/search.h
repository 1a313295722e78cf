// Searches the past for an instruction, from the present backwards.
#ifndef TOOLS_DEBUG_CORE_RUN_SEARCH_H
#define TOOLS_DEBUG_CORE_RUN_SEARCH_H

#include "tools/debug/core/run/travel.h"

// A marked instruction that ran.
struct note {
    struct call_site at; // whether it is a call or not
    bool is_selected;    // the core that ran it
    bool fired;
};

// Reads the notes, and returns true to end the search at one.
typedef bool note_reader(void *context, const struct note *note);

struct search {
    struct point *points;
    uint64_t from, floor; // positions
    note_reader *read;
    void *context;
};

// Reads the instructions that the goal `marks`. It leaves the history anywhere.
enum outcome search_back(struct debugger *debugger, const struct goal *marks,
                         const struct search *search, struct note *found);

// The position of the machine's state, which running into a trap does not change.
uint64_t search_position(const struct debugger *debugger);

#endif
