// The debugger's core. It decides and returns data, and never prints or reads a command, so that
// any front end can drive it. docs/internals/debugger.md tells how it works.
//
//   source/     from instructions to lines, macros and names, and back
//   values/     expressions, the places that they name, and how a value is spelled
//   c/          the same for compiled code: its variables and types, and C expressions
//   run/        breakpoints, watchpoints, and moving through the launch (emu/history/)
#ifndef TOOLS_DEBUG_CORE_DEBUGGER_H
#define TOOLS_DEBUG_CORE_DEBUGGER_H

#include "emu/inspect.h"
#include "tools/base/items.h"
#include "tools/debug/core/values/place.h"
#include "tools/source/sources.h"

// How a move ended.
enum outcome {
    OUTCOME_ARRIVED,
    OUTCOME_FIRED, // see `has_fired` in the points
    OUTCOME_ENDED, // all cores have halted, or one has failed
    OUTCOME_AT_START,
    OUTCOME_INTERRUPTED,
    OUTCOME_FAILED,  // on the way; debugger->error says why
    OUTCOME_REFUSED, // before anything moved; the same
};

// Start from debugger_make.
struct debugger {
    epu_error error; // why the last call failed
    struct sources sources;
    size_t history_budget;

    struct convenience *conveniences;
    struct point *points;
    int last_point, last_hit; // their numbers

    // The launch
    uint64_t launches;
    epu_device *device;
    epu_kernel *kernel;
    const struct emu_code *code;
    struct emu_history history;
    struct tracker *trackers; // see run/tracker.h
    bool is_tracking;
    uint64_t stops; // so far
    enum outcome last_outcome;

    // What the user is looking at
    struct scope scope;    // the selected core, frame and PEs
    int32_t entered;       // the innermost frame's expansion; those inside it have not begun
    uint32_t frame_number; // of the selected frame
    uint64_t selections;   // how often a frame has been selected
    struct place origin;   // of the write last found, if its count is not 0
};

static inline struct debugger debugger_make(void) {
    return (struct debugger){.history_budget = EMU_DEFAULT_HISTORY_BYTES};
}

void debugger_release(struct debugger *debugger);

// Takes over a launch after emu_launch_begin, and stands at its first instruction. The debugger
// must stay where it is until debugger_end_launch, which is due whatever the result.
bool debugger_begin_launch(struct debugger *debugger, epu_kernel *kernel);
void debugger_end_launch(struct debugger *debugger);

void debugger_set_budget(struct debugger *debugger, size_t bytes);

static inline uint32_t current_pc(const struct debugger *debugger) {
    return debugger->scope.core->state.pc;
}

#define debug_fail(debugger, ...) isa_fail(&(debugger)->error, __VA_ARGS__)
#define debug_fail_for_memory(debugger) debug_fail(debugger, "out of memory")

static inline const char *text_in(const struct isa_buffer *buffer) {
    return buffer->data && buffer->size ? buffer->data : "";
}

#endif
