#include "asm/common/index.h"

#include <stdlib.h>
#include <string.h>

// A map's key for a place and one thing there.
static const struct asm_name *key_of(struct asm_session *session, struct asm_location location,
                                     uintptr_t thing) {
    const uint64_t words[] = {(uint64_t)location.line << 32 | location.column, location.source,
                              thing};
    return asm_intern(session, (const char *)words, sizeof words);
}

// Whether the text at a place is the name, or for a field the end of it.
static bool is_spelled(struct asm_session *session, const struct asm_name *name,
                       struct asm_location at) {
    size_t length;
    const char *line = asm_source_line(session, at.source, at.line, &length);
    return line && at.column && at.column - 1 + at.length <= length && at.length <= name->length &&
           memcmp(line + at.column - 1, name->text + name->length - at.length, at.length) == 0;
}

uint32_t asm_index_declare(struct asm_session *session, const struct asm_name *name,
                           struct asm_location location, enum asm_name_kind kind) {
    struct asm_indexer *indexer = session->indexer;
    uint32_t *number = asm_map_at(session, &indexer->known_declarations,
                                  key_of(session, location, (uintptr_t)name));
    if (!*number) {
        *number = (uint32_t)indexer->declarations.count + 1;
        isa_push(&session->pool, &indexer->declarations,
                 {name, location, kind, location.line, *number,
                  .is_pasted = !is_spelled(session, name, location)});
    }
    return *number;
}

void asm_index_use(struct asm_session *session, struct asm_use use) {
    struct asm_indexer *indexer = session->indexer;
    if (!use.definition)
        return;
    if (!use.location.source) {
        asm_declaration(session, use.definition)->is_global = true;
        uint32_t *first = asm_map_at(session, &indexer->globals, use.name);
        *first = *first ? *first : use.definition;
        return;
    }
    if ((*asm_map_at(session, &indexer->known_uses,
                     key_of(session, use.location, use.definition)))++)
        return;
    use.is_pasted =
        !is_spelled(session, asm_declaration(session, use.definition)->name, use.location);
    isa_push(&session->pool, &indexer->uses, use);
}

static int compare_places(struct asm_location a, struct asm_location b, uint32_t a_number,
                          uint32_t b_number) {
    const uint32_t keys[][2] = {
        {a.source, b.source}, {a.line, b.line}, {a.column, b.column}, {a_number, b_number}};
    for (size_t i = 0; i < ISA_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static int compare_declarations(const void *left, const void *right) {
    const struct asm_declaration *a = left, *b = right;
    return compare_places(a->location, b->location, a->number, b->number);
}

static int compare_uses(const void *left, const void *right) {
    const struct asm_use *a = left, *b = right;
    return compare_places(a->location, b->location, a->definition, b->definition);
}

// A name is looked up on the way to being declared, which is no use of it.
static void drop_declaring_uses(struct asm_session *session) {
    struct asm_indexer *indexer = session->indexer;
    size_t kept = 0;
    struct asm_map declares = {0};
    ISA_EACH (each, &indexer->declarations)
        *asm_map_at(session, &declares, key_of(session, each->location, each->location.length)) = 1;
    ISA_EACH (use, &indexer->uses)
        if (!asm_map_get(&declares, key_of(session, use->location, use->location.length)))
            indexer->uses.items[kept++] = *use;
    indexer->uses.count = kept;
}

static void find_parents(struct asm_session *session) {
    ISA_VECTOR(const struct asm_declaration *) open = {0};
    ISA_EACH (each, &session->indexer->declarations) {
        for (; open.count; open.count--) {
            const struct asm_declaration *body = open.items[open.count - 1];
            if (body->location.source == each->location.source &&
                body->last_line >= each->location.line) {
                each->parent = body->number;
                break;
            }
        }
        if (each->last_line > each->location.line)
            isa_push(&session->pool, &open, each);
    }
}

void asm_index_finish(struct asm_session *session) {
    struct asm_indexer *indexer = session->indexer;
    ISA_EACH (use, &indexer->foreign) {
        use->definition = use->location.source ? asm_map_get(&indexer->globals, use->name) : 0;
        asm_index_use(session, *use);
    }
    drop_declaring_uses(session);
    if (indexer->declarations.count)
        qsort(indexer->declarations.items, indexer->declarations.count,
              sizeof(struct asm_declaration), compare_declarations);
    if (indexer->uses.count)
        qsort(indexer->uses.items, indexer->uses.count, sizeof(struct asm_use), compare_uses);
    find_parents(session);
}

// The place just after a name counts, as an editor's cursor often stands there.
static bool covers(const struct asm_span *span, const char *path, uint32_t line, uint32_t column) {
    return span->line == line && column - span->column <= span->length &&
           strcmp(span->path, path) == 0;
}

const struct asm_definition *asm_definition_at(const struct asm_index *index, const char *path,
                                               uint32_t line, uint32_t column) {
    // The shortest span wins, so that `i` in `row_{i}` is the counter.
    const struct asm_definition *found = NULL;
    uint32_t shortest = UINT32_MAX;
    for (size_t i = 0; i < index->definition_count + index->reference_count; i++) {
        const struct asm_reference *use =
            i < index->definition_count ? NULL : &index->references[i - index->definition_count];
        const struct asm_span *span = use ? &use->span : &index->definitions[i].span;
        if (span->length < shortest && covers(span, path, line, column)) {
            found = use ? use->definition : &index->definitions[i];
            shortest = span->length;
        }
    }
    return found;
}
