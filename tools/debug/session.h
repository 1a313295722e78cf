// What the debugger's parts share.
//
//   input/      lines from -ex, scripts and the terminal
//   commands/   the table of commands, and the commands
//   source/     from instructions to lines, macros and names, and back
//   values/     expressions, the places that they name, and how values are shown
//   run/        breakpoints, watchpoints, and moving through the launch (emu/history/)
#ifndef TOOLS_DEBUG_SESSION_H
#define TOOLS_DEBUG_SESSION_H

#include "emu/history/history.h"
#include "tools/base/interrupt.h"
#include "tools/base/items.h"
#include "tools/debug/debug.h"
#include "tools/debug/input/input.h"
#include "tools/debug/values/place.h"
#include "tools/source/sources.h"

enum session_state {
    SESSION_ASKING,
    SESSION_TO_NEXT_LAUNCH, // to its first instruction
    SESSION_CONTINUING,     // through later launches, until something stops them
    SESSION_DETACHED,
    SESSION_QUITTING,
};

struct display {
    struct display *next;
    int number;
    char arguments[]; // as for `print`
};

struct debugger {
    const struct host_options *options;
    const struct claims *claims; // the files that `save` must leave alone
    bool launches_once;
    enum session_state state;
    bool has_failed, has_quit;
    int exit_status;
    struct isa_error error; // why the command failed
    struct input input;
    struct sources sources;
    bool has_ctrl_c;
    struct sigaction programs_ctrl_c;
    struct interrupt_guard guard;

    // Settings
    size_t history_budget;
    bool traces_commands, shows_heat;

    struct point *points;
    struct display *displays;
    int last_point, last_display, last_hit; // their numbers

    // The launch
    uint64_t launches;
    epu_device *device;
    epu_kernel *kernel;
    const struct emu_code *code;
    struct emu_history history;

    // What the user is looking at
    struct scope scope;    // the selected core, frame and PEs
    int32_t entered;       // the innermost frame's expansion; those inside it have not begun
    uint32_t frame_number; // of the selected frame
    const char *listed_file;
    uint32_t listed_first, listed_end;
    struct place origin; // of the write last reported, if its count is not 0
};

#define debug_fail(debugger, ...) isa_fail(&(debugger)->error, __VA_ARGS__)
#define debug_fail_for_memory(debugger) debug_fail(debugger, "out of memory")

static inline const char *text_in(const struct isa_buffer *buffer) {
    return buffer->data && buffer->size ? buffer->data : "";
}

#endif
