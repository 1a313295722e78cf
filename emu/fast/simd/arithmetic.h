// A lane function for a whole group of PEs.
#ifndef EMU_FAST_SIMD_ARITHMETIC_H
#define EMU_FAST_SIMD_ARITHMETIC_H

#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/operands.h"

typedef void group_function(uint32_t *results, const uint32_t *a, const uint32_t *b,
                            const uint32_t *c);

// Those of the divides, where the host has something better than a loop over the lanes.
extern group_function *const VARIANT(dividers)[ISA_FUNCTIONS];

#endif
