// The terms of a `dot` or `mac`, in one PE, before the instruction runs.
#ifndef TOOLS_DEBUG_CORE_RUN_PRODUCTS_H
#define TOOLS_DEBUG_CORE_RUN_PRODUCTS_H

#include "tools/debug/core/run/access.h"

struct products {
    uint32_t count;
    struct place runs[2];    // those of int4 are runs of bytes
    struct place largest[2]; // the factors of the product of greatest magnitude, if there is one
    bool adds;               // to a sum, as `mac` does
    bool is_mostly_sum;      // which is of greater magnitude than all that is added to it
};

struct products products_find(const struct emu_core *core, uint32_t pe);

#endif
