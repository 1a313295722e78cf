// The inside of epu_session.
#ifndef TOOLS_PYTHON_BRIDGE_SESSION_H
#define TOOLS_PYTHON_BRIDGE_SESSION_H

#include "tools/host/host.h"
#include "tools/python/bridge/bridge.h"

struct epu_session {
    epu_host *host;
    FILE *messages; // which writes the two below
    char *text;
    size_t size;
};

#endif
