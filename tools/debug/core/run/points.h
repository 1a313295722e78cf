// Breakpoints and watchpoints.
//
// Both work through the emulator's marks, which cost nothing until they are met. A watchpoint marks
// every instruction that could touch its place, and looks at the addresses when one is met.
#ifndef TOOLS_DEBUG_CORE_RUN_POINTS_H
#define TOOLS_DEBUG_CORE_RUN_POINTS_H

#include "tools/debug/core/run/access.h"
#include "tools/debug/core/source/location.h"

struct point {
    struct point *next;
    int number;
    bool is_enabled, is_temporary;
    char *text, *condition, *commands; // the last two may be NULL
    uint64_t hits, to_ignore;
    const epu_kernel *kernel; // that was running when it was set
    const epu_program *program;
    struct scope scope; // in which it was set

    struct isa_buffer sites; // of a breakpoint
    // A breakpoint with `log` stops no move. Going forwards, each hit calls it instead.
    bool (*log)(struct debugger *debugger, const struct point *point, const struct scope *scope);
    char *message; // for `log`; it is freed with the point

    unsigned kinds; // the accesses that a watchpoint waits for; 0 for a breakpoint
    bool needs_change;
    struct place place;
    const struct isa_type *type; // of its first element, if that is a number in C

    // About the last instruction that was examined
    bool has_fired;
    bool was_hit; // at the last stop
    struct verdict verdict;
    struct isa_buffer accesses;
    struct scope accessor;
    uint64_t accessor_steps;
};

// These add an enabled point, or return NULL. `condition` may be NULL.
struct point *points_add_break(struct debugger *debugger, const char *location,
                               const char *condition);
// In just that one of the program's files.
struct point *points_add_line_break(struct debugger *debugger, struct statement line,
                                    const char *condition);
struct point *points_add_watch(struct debugger *debugger, const char *place, unsigned kinds,
                               const char *condition);
bool points_set_condition(struct debugger *debugger, struct point *point, const char *condition);
void points_delete(struct debugger *debugger, struct point *point);

// A watchpoint that is in no list, for a search.
struct point points_make_watch(const struct debugger *debugger, struct place place, unsigned kinds);

// The rest take a list of points.

// Whether one of them has to look at that instruction.
bool points_want(const struct debugger *debugger, const struct point *list, uint32_t pc);

// Each sets `has_fired` in the points of its kind, and adds to `fired`. A condition may fail.

// For the instruction that the history will run next.
bool points_test_breaks(struct debugger *debugger, struct point *list, bool *fired);
// Runs that instruction.
bool points_test_watches(struct debugger *debugger, struct point *list, bool *fired);

// Calls `log` for the hits at the instruction that the history will run next.
bool points_write_logs(struct debugger *debugger, struct point *list);

// Takes back the hits that are to be ignored. True if any is left.
bool points_ignore_hits(struct point *list);
void points_forget_hits(struct point *list);

#endif
