// The debugger, as the host library sees it. One debugger serves all of a program's launches, so
// breakpoints and scripts carry over from one to the next. docs/guide/debugger.md is its manual.
#ifndef TOOLS_DEBUG_DEBUG_H
#define TOOLS_DEBUG_DEBUG_H

#include "tools/base/files/claims.h"
#include "tools/base/options.h"

struct debugger;

// The options and claims must outlast it. NULL when memory runs out.
struct debugger *debugger_new(const struct host_options *options, const struct claims *claims,
                              bool launches_once);
void debugger_free(struct debugger *debugger); // before its device is closed

// False once the user has left it, and launches should run without it.
bool debugger_is_attached(const struct debugger *debugger);

// In place of epu_launch. It also fails, with EPU_INTERRUPTED, when the session ends without a
// result; debugger_has_quit then says so.
bool debugger_launch(struct debugger *debugger, epu_kernel *kernel, epu_error *error);

// Whether the session has ended the program. Everything has been said by then, and the program
// should exit with `status`, which may be 0.
bool debugger_has_quit(const struct debugger *debugger, int *status);

// After the last launch. Fails if commands of a batch are left over.
bool debugger_finish(struct debugger *debugger, epu_error *error);

#endif
