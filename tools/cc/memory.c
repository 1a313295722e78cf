// Allocation, formatted text and hash tables, all from the compiler's pool.
#include "tools/cc/compiler.h"

#include <stdarg.h>
#include <string.h>

struct map_entry {
    uintptr_t first, second;
    void *value;
    bool used;
};

void *allocate(struct compiler *compiler, size_t count, size_t size) {
    size_t bytes = count && size ? count * size : 1;
    return memset(isa_arena_take(&compiler->pool, &compiler->arena, bytes), 0, bytes);
}

char *format(struct compiler *compiler, const char *text, ...) {
    va_list arguments, again;
    va_start(arguments, text);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, text, arguments) + 1;
    char *result = allocate(compiler, size, 1);
    vsnprintf(result, size, text, again);
    va_end(again);
    va_end(arguments);
    return result;
}

static struct map_entry *probe(const struct map *map, uintptr_t first, uintptr_t second) {
    uint64_t hash = (first * 0x9e3779b97f4a7c15u + second) * 0xbf58476d1ce4e5b9u;
    for (size_t at = hash >> 32;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->used || (entry->first == first && entry->second == second))
            return entry;
    }
}

static void grow(struct compiler *compiler, struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->entries = isa_pool_array(&compiler->pool, struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *probe(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    map_clear(compiler, &old);
}

void **map_slot(struct compiler *compiler, struct map *map, uintptr_t first, uintptr_t second) {
    if (2 * map->count >= map->capacity)
        grow(compiler, map);
    struct map_entry *entry = probe(map, first, second);
    if (!entry->used) {
        *entry = (struct map_entry){first, second, NULL, true};
        map->count++;
    }
    return &entry->value;
}

void *map_find(const struct map *map, uintptr_t first, uintptr_t second) {
    return map->capacity ? probe(map, first, second)->value : NULL;
}

void **map_text_slot(struct compiler *compiler, struct map *map, const char *text) {
    uintptr_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = hash * 1000003 + (unsigned char)*at;
    // The texts of one hash are numbered. Even keys hold a text, and odd keys its value.
    for (uintptr_t key = 0;; key += 2) {
        void **held = map_slot(compiler, map, hash, key);
        if (!*held)
            *held = (void *)text;
        if (strcmp(*held, text) == 0)
            return map_slot(compiler, map, hash, key + 1);
    }
}

void map_clear(struct compiler *compiler, struct map *map) {
    isa_pool_release(&compiler->pool, map->entries);
    *map = (struct map){0};
}
