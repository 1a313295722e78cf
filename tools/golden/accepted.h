// What --update has accepted so far, and what it may not touch. Runs that share a golden result
// must agree, so only the first may replace it.
#ifndef TOOLS_GOLDEN_ACCEPTED_H
#define TOOLS_GOLDEN_ACCEPTED_H

#include "isa/support/buffer.h"

#include <pthread.h>

struct keys {
    struct isa_buffer text; // each ended by a zero byte
};

bool keys_have(const struct keys *keys, const char *key);
// False if it was there already.
bool keys_add(struct keys *keys, const char *key);

// Any test may name any golden file, so all threads share one of these.
struct golden_files {
    pthread_mutex_t mutex;
    struct keys accepted;
    struct keys locked; // complete before any test runs
};

#endif
