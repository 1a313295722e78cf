// Where what an instruction writes comes from.
#ifndef TOOLS_DEBUG_CORE_RUN_ORIGIN_H
#define TOOLS_DEBUG_CORE_RUN_ORIGIN_H

#include "tools/debug/core/run/access.h"

// Before the instruction runs: the one place that the written value is copied or computed from.
// For a dot product or a reduction it is the weightiest term. False if there are several, or none.
bool origin_find(const struct emu_core *core, const struct place *place, const struct access *write,
                 struct place *origin);

#endif
