// The host's clocks, for timing and deadlines.
#ifndef ISA_SUPPORT_SECONDS_H
#define ISA_SUPPORT_SECONDS_H

#include <time.h>

static inline double isa_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
