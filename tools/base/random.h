// Seeded numbers in a range.
#ifndef TOOLS_BASE_RANDOM_H
#define TOOLS_BASE_RANDOM_H

#include <epu_host.h>

// Both ends are included.
static inline int64_t splitmix_between(uint64_t *state, int64_t least, int64_t greatest) {
    uint64_t span = (uint64_t)greatest - (uint64_t)least + 1, number = epu_random(state);
    return (int64_t)((uint64_t)least + (span ? number % span : number));
}

// In [0, 1).
static inline double splitmix_unit(uint64_t *state) {
    return (double)(epu_random(state) >> 11) * 0x1p-53;
}

#endif
