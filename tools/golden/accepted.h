// What --update has accepted so far. Runs that share a golden result must agree, so only the first
// may replace it.
#ifndef TOOLS_GOLDEN_ACCEPTED_H
#define TOOLS_GOLDEN_ACCEPTED_H

#include "isa/support/buffer.h"

#include <pthread.h>

struct accepted {
    struct isa_buffer keys; // each ended by a zero byte
};

// Any test may name any golden file, so all threads share one of these.
struct golden_files {
    pthread_mutex_t lock;
    struct accepted accepted;
};

#endif
