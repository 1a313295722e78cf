// Goes back to the write that made a value, and finds where that came from.
#ifndef TOOLS_DEBUG_CORE_RUN_LAST_WRITE_H
#define TOOLS_DEBUG_CORE_RUN_LAST_WRITE_H

#include "tools/debug/core/run/travel.h"

struct last_write {
    struct point watch;  // its place, and the accesses that were found
    int32_t pe;          // whose write counted
    bool is_of_products; // its origin is a term of a `dot` or `mac`
    bool searched_all;   // of the launch, and not only what the history still holds
};

// `place` may be "" for debugger->origin. OUTCOME_FIRED leaves the machine before the write, with
// its frame entered and debugger->origin set. OUTCOME_AT_START means that there was no write, and
// nothing has moved. Free `found` whatever the outcome.
enum outcome last_write_find(struct debugger *debugger, const char *place,
                             struct last_write *found);
void last_write_free(struct last_write *found);

#endif
