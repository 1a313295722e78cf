// The Debug Adapter Protocol, on the debugger's core. docs/internals/editors.md tells how it works.
#ifndef TOOLS_DEBUG_DAP_DAP_H
#define TOOLS_DEBUG_DAP_DAP_H

#include "tools/debug/debug.h"

struct adapter;

struct dap_launch {
    const char *program;
    const char *folder;           // to run in; empty for this one
    const char *const *arguments; // ended by NULL
    bool makes_up_inputs;
};

struct dap_host {
    // Does all that `epu run` would, with a debugger that it has given to dap_adopt, and returns
    // the exit status. What it prints goes to the client.
    int (*run)(struct adapter *adapter, const struct dap_launch *launch);
    // If it is not NULL, it is called from another thread once the client has gone.
    void (*on_desertion)(void);
};

// Serves one session. Meanwhile, the process's standard output and error lead to the client, so
// `output` must be another descriptor. False if the client's messages could not be told apart.
bool dap_serve(int input, int output, const struct dap_host *host, epu_error *error);

void dap_adopt(struct adapter *adapter, struct debugger *debugger);

#endif
