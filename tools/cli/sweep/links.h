// Most of a model's build is compiling the C that it becomes, and many machines give the same C.
// This keeps each source's linked code, for the threads of a sweep to share.
#ifndef TOOLS_CLI_SWEEP_LINKS_H
#define TOOLS_CLI_SWEEP_LINKS_H

#include "tools/driver/model.h"

#include <pthread.h>

// Start with `lock` initialised, and `owner` set.
struct link_cache {
    pthread_mutex_t lock;
    epu_host *owner; // which claims the files that builds read
    struct link_entry *entries;
    bool has_clash; // one of those files is an output
    epu_error clash;
};

// A model_watcher's `link`, whose context is the cache.
bool link_cache_link(void *context, epu_host *host, const struct graph_program *program,
                     struct isa_buffer *linked, epu_error *error);
void link_cache_free(struct link_cache *cache);

#endif
