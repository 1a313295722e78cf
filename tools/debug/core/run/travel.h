// Moving through a launch until a goal is reached or a point fires.
//
// Nothing here looks at every instruction. The ones that could end a journey are marked, and the
// emulator runs at full speed between them.
#ifndef TOOLS_DEBUG_CORE_RUN_TRAVEL_H
#define TOOLS_DEBUG_CORE_RUN_TRAVEL_H

#include "tools/debug/core/run/points.h"

// A goal is about the selected core. The other cores take their turns meanwhile.
struct goal {
    struct point *points; // that may stop the journey
    uint64_t steps;       // it ends after that many; 0 for no limit

    // With `follows_calls`, it ends when the frame's function returns or its pc leaves `range`.
    bool follows_calls;
    int64_t depth; // how many calls deep in that frame the core is
    struct range range;
    struct range routine;           // that holds the range
    const struct isa_buffer *sites; // it also ends at these, if it is not NULL
    const bool *stays;  // if it is not NULL, the range holds only the instructions that it marks
    bool *has_returned; // if it is not NULL, learns whether the journey left the function
};

static inline bool goal_holds(const struct goal *goal, uint32_t pc) {
    return range_holds(goal->range, pc) && (!goal->stays || goal->stays[pc - goal->range.first]);
}

// The goal of leaving a range of instructions around `pc`, `depth` calls out from the core.
struct goal travel_goal_to_leave(struct debugger *debugger, uint32_t pc, struct range range,
                                 int64_t depth);

// Marks the instructions at which the goal could be reached, and no others.
void travel_mark(struct debugger *debugger, const struct goal *goal);
// Leaves only the marks of the user's points.
void travel_unmark(struct debugger *debugger);

static inline bool travel_is_interrupted(const struct debugger *debugger) {
    return atomic_load(&debugger->device->interrupted);
}

// Breakpoints on the first instruction are passed.
enum outcome travel_forward(struct debugger *debugger, struct goal goal);

// Continues from position 0, where a breakpoint counts.
enum outcome travel_from_start(struct debugger *debugger);

// Goes back to before the last instruction that ends the goal or fires a point. For a goal that
// follows calls, that is the last one that the frame ran outside the range, or else its call.
enum outcome travel_back(struct debugger *debugger, struct goal goal);

// Appends each call (struct call_site) that the selected core is inside, innermost first.
bool travel_find_calls(struct debugger *debugger, struct isa_buffer *calls);

// Goes from a trap to just before it, where the machine is the same but can run.
void travel_leave_trap(struct debugger *debugger);

#endif
