// The console: gdb's commands and their output, on the debugger's core.
//
//   input/      lines from -ex, scripts and the terminal
//   commands/   the table of commands, and the commands
#ifndef TOOLS_DEBUG_CONSOLE_CONSOLE_H
#define TOOLS_DEBUG_CONSOLE_CONSOLE_H

#include "tools/base/interrupt.h"
#include "tools/debug/console/input/input.h"
#include "tools/debug/core/debugger.h"
#include "tools/debug/debug.h"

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

// A command made by `define`.
struct definition {
    struct definition *next;
    struct isa_buffer body;
    char name[];
};

// What `list` showed last. It goes on from there until a frame is selected.
struct listing {
    const char *file;
    uint32_t first, end;
    uint64_t selections; // the debugger's count at the time
};

struct console {
    struct debugger debugger; // first, so that each leads to the other
    const struct host_options *options;
    const struct claims *claims; // the files that `save` must leave alone
    bool launches_once;
    enum session_state state;
    bool has_failed, has_quit;
    int exit_status;
    struct input input;
    bool has_ctrl_c;
    struct sigaction programs_ctrl_c;
    struct interrupt_guard guard;

    // If it is not NULL, it takes each launch in place of the prompt.
    void (*front_end)(void *context);
    void *front_end_context;

    bool traces_commands, shows_heat, hides_cycles;
    struct definition *definitions;
    struct display *displays;
    int last_display; // its number
    struct listing listing;
};

static inline struct console *console_of(const struct debugger *debugger) {
    return (struct console *)debugger;
}

// For a front end: runs the commands that are waiting in `input`. False at the first that fails.
bool console_run_pending(struct console *console);

#endif
