#include "tools/cli/sweep/links.h"

#include "tools/base/error.h"

#include <stdlib.h>
#include <string.h>

struct link_entry {
    struct link_entry *next;
    pthread_mutex_t lock; // held while it is being built
    struct isa_buffer linked;
    char source[];
};

static struct link_entry *entry_for(struct link_cache *cache, const char *source) {
    struct link_entry *entry = cache->entries;
    while (entry && strcmp(entry->source, source) != 0)
        entry = entry->next;
    size_t bytes = strlen(source) + 1;
    if (entry || !(entry = calloc(1, sizeof *entry + bytes)))
        return entry;
    memcpy(entry->source, source, bytes);
    pthread_mutex_init(&entry->lock, NULL);
    entry->next = cache->entries;
    return cache->entries = entry;
}

static void claim_files(struct link_cache *cache, const struct graph_program *program) {
    ISA_EACH (path, &program->data_files)
        cache->has_clash |= !epu_host_claim_input(cache->owner, *path, &cache->clash);
    ISA_EACH (path, &program->operator_files)
        cache->has_clash |= !epu_host_claim_input(cache->owner, *path, &cache->clash);
}

bool link_cache_link(void *context, epu_host *host, const struct graph_program *program,
                     struct isa_buffer *linked, epu_error *error) {
    struct link_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    if (!cache->entries)
        claim_files(cache, program);
    struct link_entry *entry = entry_for(cache, program->source);
    pthread_mutex_unlock(&cache->lock);
    if (!entry)
        return fail_no_memory(error);

    pthread_mutex_lock(&entry->lock);
    bool is_linked = entry->linked.size || model_link(host, program, NULL, &entry->linked, error);
    if (is_linked)
        isa_buffer_append(linked, entry->linked.data, entry->linked.size);
    else
        isa_buffer_free(&entry->linked);
    pthread_mutex_unlock(&entry->lock);
    return is_linked && (!linked->failed || fail_no_memory(error));
}

void link_cache_free(struct link_cache *cache) {
    for (struct link_entry *entry; (entry = cache->entries); free(entry)) {
        cache->entries = entry->next;
        isa_buffer_free(&entry->linked);
    }
}
