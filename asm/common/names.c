// Interned names, maps keyed by them, and the search behind "did you mean". Both tables use open
// addressing and stay at most half full.
#include "asm/common/session.h"
#include "isa/registers.h"
#include "isa/support/spelling.h"

#include <stdarg.h>
#include <string.h>

struct asm_map_entry {
    const struct asm_name *key;
    uint32_t value;
};

// FNV-1a, with the high bits folded into the low ones that choose a slot.
static uint32_t hash_of(const char *text, size_t length) {
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619u;
    return hash ^ hash >> 15;
}

static void grow_names(struct asm_session *session) {
    size_t capacity = session->name_capacity ? session->name_capacity * 4 : 4096;
    struct asm_name **names = isa_pool_array(&session->pool, struct asm_name *, capacity);
    for (size_t i = 0; i < session->name_capacity; i++) {
        if (!session->names[i])
            continue;
        size_t slot = session->names[i]->hash;
        while (names[slot &= capacity - 1])
            slot++;
        names[slot] = session->names[i];
    }
    isa_pool_release(&session->pool, session->names);
    session->names = names;
    session->name_capacity = capacity;
}

struct asm_name *asm_intern(struct asm_session *session, const char *text, size_t length) {
    if (session->name_count * 2 >= session->name_capacity)
        grow_names(session);
    uint32_t hash = hash_of(text, length);
    size_t slot = hash;
    struct asm_name *name;
    for (; (name = session->names[slot &= session->name_capacity - 1]); slot++)
        if (name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0)
            return name;
    name = isa_arena_take(&session->pool, &session->arena, sizeof *name + length + 1);
    *name = (struct asm_name){.hash = hash,
                              .length = (uint32_t)length,
                              .reg = (int16_t)isa_register_parse(text, length),
                              .pasted = memchr(text, '{', length) || memchr(text, '}', length)};
    memcpy(name->text, text, length);
    name->text[length] = '\0';
    session->name_count++;
    return session->names[slot] = name;
}

struct asm_name *asm_intern_text(struct asm_session *session, const char *text) {
    return asm_intern(session, text, strlen(text));
}

struct asm_name *asm_intern_buffer(struct asm_session *session, struct isa_buffer *buffer) {
    if (buffer->failed)
        isa_pool_exhausted(&session->pool);
    size_t size = buffer->size;
    buffer->size = 0;
    return asm_intern(session, size ? buffer->data : "", size);
}

struct asm_name *asm_intern_format(struct asm_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = isa_pool_resize(&session->pool, NULL, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    struct asm_name *name = asm_intern(session, text, length);
    isa_pool_release(&session->pool, text);
    return name;
}

// tolower would depend on the locale.
static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

struct asm_name *asm_intern_lower(struct asm_session *session, const struct asm_name *name) {
    char *text = isa_buffer_extend(&session->scratch, name->length);
    for (size_t i = 0; text && i < name->length; i++)
        text[i] = lower(name->text[i]);
    return asm_intern_buffer(session, &session->scratch);
}

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

const struct asm_name *asm_nearest_name(struct asm_session *session, const char *text,
                                        bool (*accept)(const struct asm_name *)) {
    // Hints stop once they have taken this much work, so that many errors in a huge file stay
    // quick.
    enum { BUDGET = 1 << 25, COMPARISON = 32 };
    if (session->hint_work > BUDGET)
        return NULL;
    session->hint_work += session->name_count;
    unsigned length = (unsigned)strnlen(text, ISA_LONGEST_COMPARED + 1);
    unsigned best_distance = least((length + 1) / 3, 3);
    const struct asm_name *best = NULL;
    for (size_t i = 0; i < session->name_capacity && length <= ISA_LONGEST_COMPARED; i++) {
        const struct asm_name *name = session->names[i];
        if (!name || name->length > ISA_LONGEST_COMPARED || name->length > length + best_distance ||
            length > name->length + best_distance || !accept(name) || !strcmp(name->text, text))
            continue;
        session->hint_work += COMPARISON;
        unsigned distance = isa_edit_distance(text, length, name->text, name->length);
        if (distance < best_distance ||
            (distance == best_distance && (!best || strcmp(name->text, best->text) < 0))) {
            best = name;
            best_distance = distance;
        }
    }
    return best;
}

static struct asm_map_entry *find_entry(const struct asm_map *map, const struct asm_name *key) {
    for (size_t slot = key->hash;; slot++) {
        struct asm_map_entry *entry = &map->entries[slot & (map->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

uint32_t *asm_map_at(struct asm_session *session, struct asm_map *map, const struct asm_name *key) {
    if (map->count * 2 >= map->capacity) {
        struct asm_map old = *map;
        map->capacity = old.capacity ? old.capacity * 2 : 16;
        map->entries = isa_pool_array(&session->pool, struct asm_map_entry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *find_entry(map, old.entries[i].key) = old.entries[i];
        isa_pool_release(&session->pool, old.entries);
    }
    struct asm_map_entry *entry = find_entry(map, key);
    map->count += !entry->key;
    entry->key = key;
    return &entry->value;
}

uint32_t asm_map_get(const struct asm_map *map, const struct asm_name *key) {
    return map->capacity ? find_entry(map, key)->value : 0;
}
