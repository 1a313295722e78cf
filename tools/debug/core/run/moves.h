// The moves that a user can make, forwards and backwards. Each stops before an instruction, and is
// to be followed by stop_begin unless it is refused.
#ifndef TOOLS_DEBUG_CORE_RUN_MOVES_H
#define TOOLS_DEBUG_CORE_RUN_MOVES_H

#include "tools/debug/core/run/frames.h"
#include "tools/debug/core/run/travel.h"

enum stride {
    STRIDE_LINE,        // into macros and calls
    STRIDE_WHOLE_LINE,  // over them
    STRIDE_INSTRUCTION, // into calls
    STRIDE_WHOLE_INSTRUCTION,
};

enum outcome move_forward(struct debugger *debugger, enum stride stride, uint64_t count);
enum outcome move_back(struct debugger *debugger, enum stride stride, uint64_t count);

// As in gdb, a count of 3 passes the point that was last hit twice.
enum outcome move_continue(struct debugger *debugger, uint64_t count);
enum outcome move_continue_back(struct debugger *debugger, uint64_t count);

// To the end of the selected frame, or back to its call.
enum outcome move_finish(struct debugger *debugger);
enum outcome move_finish_back(struct debugger *debugger);

// To a location, or with "" to a later line.
enum outcome move_until(struct debugger *debugger, const char *location);
// Begins the launch again, and continues if `runs`.
enum outcome move_restart(struct debugger *debugger, bool runs);

// These pass breakpoints.
enum outcome move_to_start(struct debugger *debugger);
enum outcome move_to_end(struct debugger *debugger);
enum outcome move_to_cycle(struct debugger *debugger, int64_t cycle);

// Whether the launch has ended well.
bool move_has_halted(const struct debugger *debugger);

// ---- For the moves themselves

// Makes one move. If it arrives, it has entered the frame to show.
typedef enum outcome move_function(struct debugger *debugger);

// Makes the move that many times, or until it stops short.
enum outcome move_repeatedly(struct debugger *debugger, uint64_t count, move_function *move);

// Enters the frame in which to show the selected core, which came from the expansion `from`.
void move_arrive(struct debugger *debugger, int32_t from);
// Enters the innermost frame of its instruction.
void move_arrive_at_instruction(struct debugger *debugger);

// Whether the selected frame is an inlined call.
bool move_is_inlined(const struct debugger *debugger);
// The goal of leaving the selected frame. `caller` gets the frame around it.
bool move_goal_to_finish(struct debugger *debugger, struct goal *goal, struct frame *caller);

#endif
