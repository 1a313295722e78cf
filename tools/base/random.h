// SplitMix64. Golden files depend on this sequence, so it never changes.
#ifndef TOOLS_BASE_RANDOM_H
#define TOOLS_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t splitmix_next(uint64_t *state) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

// Both ends are included.
static inline int64_t splitmix_between(uint64_t *state, int64_t least, int64_t greatest) {
    uint64_t span = (uint64_t)greatest - (uint64_t)least + 1, number = splitmix_next(state);
    return (int64_t)((uint64_t)least + (span ? number % span : number));
}

// In [0, 1).
static inline double splitmix_unit(uint64_t *state) {
    return (double)(splitmix_next(state) >> 11) * 0x1p-53;
}

#endif
