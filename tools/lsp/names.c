// Definitions, references and the outline, from the assembler's index.
#include "tools/lsp/server.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_USERS = 256 };

static bool lies_in(const struct query *query, const struct asm_span *span) {
    return span->path && files_at(&query->server->files, span->path) == query->file;
}

// ---- Definitions

bool definition_is_visible(const struct query *query, const struct asm_definition *definition) {
    const struct asm_definition *body = definition->parent;
    return !body || body->kind == ASM_NAME_STRUCT ||
           (query->position.line >= body->span.line && query->position.line <= body->last_line &&
            lies_in(query, &body->span));
}

// For text that was not assembled: the last that it could mean.
static const struct asm_definition *guess_definition(const struct query *query) {
    const struct asm_index *index = &query->unit->output.index;
    const struct asm_definition *found = NULL;
    struct word word = word_at(query->file, query->position);
    for (size_t i = 0; i < index->definition_count; i++) {
        const struct asm_definition *each = &index->definitions[i];
        if (word_is(word, each->name) && (!word.is_head || each->kind == ASM_NAME_MACRO) &&
            definition_is_visible(query, each) && (!found || each->parent))
            found = each;
    }
    return found;
}

// The assembler may have come to the file by several paths.
const struct asm_definition *definition_at(const struct query *query) {
    const struct isa_buffer *paths = &query->unit->output.dependencies;
    const struct asm_definition *found = NULL;
    for (size_t at = 0; at < paths->size && !found; at += strlen(paths->data + at) + 1)
        if (files_at(&query->server->files, paths->data + at) == query->file)
            found = asm_definition_at(&query->unit->output.index, paths->data + at,
                                      query->position.line, query->position.column);
    return found ? found : guess_definition(query);
}

// The file that the line's `.include` names, or NULL.
static const char *included_path(const struct query *query) {
    const struct isa_buffer *paths = &query->unit->output.dependencies;
    struct line_words words = line_words(query->file, query->position.line);
    for (struct word word; line_next_word(&words, &word);)
        continue;
    const char *name = memchr(words.line.text, '"', words.line.length);
    if (!name || !word_is_any_case(words.head, ".include"))
        return NULL;
    for (name++; strncmp(name, "./", 2) == 0;)
        name += 2;
    size_t length = strcspn(name, "\"\n");
    for (size_t at = 0, size; at < paths->size; at += size + 1) {
        const char *path = paths->data + at, *end = path + (size = strlen(path));
        if (size >= length && memcmp(end - length, name, length) == 0 &&
            (size == length || *(end - length - 1) == '/'))
            return path;
    }
    return NULL;
}

json_t *find_definition(const struct query *query) {
    const struct asm_definition *definition = definition_at(query);
    struct asm_span start = {
        .path = definition ? NULL : included_path(query), .line = 1, .column = 1};
    if (!definition && !start.path)
        return json_null();
    return json_pack(
        "[o]", files_location(&query->server->files, definition ? &definition->span : &start));
}

// ---- Occurrences

static void add_user(struct isa_buffer *units, struct source_unit *unit, const struct file *file) {
    EACH_ITEM (struct source_unit *, each, units)
        if (*each == unit)
            return;
    if (unit_reads(unit, file))
        isa_buffer_append(units, &unit, sizeof(struct source_unit *));
}

void list_users(const struct query *query, const struct asm_definition *definition,
                struct isa_buffer *units) {
    struct server *server = query->server;
    const struct file *file = files_at(&server->files, definition->span.path);
    add_user(units, query->unit, query->file);
    if (!file)
        return;
    for (struct source_unit *unit = server->units; unit; unit = unit->next)
        add_user(units, unit_of_root(server, unit->root), file);
    if (span_is_in_library(&definition->span))
        return;
    json_t *roots = project_includers(server, file);
    for (size_t i = 0; i < json_array_size(roots) && i < MOST_USERS; i++)
        add_user(units, unit_of_root(server, json_string_value(json_array_get(roots, i))), file);
    json_decref(roots);
}

struct gathering {
    struct server *server;
    json_t *places; // that are in the list
    struct isa_buffer *occurrences;
};

struct place_name {
    char text[80];
};

static struct place_name name_place(const struct gathering *gathering,
                                    const struct asm_span *span) {
    struct place_name name;
    snprintf(name.text, sizeof name.text, "%p %u %u %u",
             (void *)files_at(&gathering->server->files, span->path), span->line, span->column,
             span->length);
    return name;
}

static bool is_gathered(const struct gathering *gathering, const struct asm_span *span) {
    return json_object_get(gathering->places, name_place(gathering, span).text);
}

static void gather(struct gathering *gathering, const struct asm_span *span, bool is_definition,
                   bool is_pasted) {
    struct occurrence occurrence = {files_at(&gathering->server->files, span->path),
                                    span_start(span),
                                    span->length,
                                    is_definition,
                                    is_pasted,
                                    span_is_in_library(span)};
    if (!occurrence.file || is_gathered(gathering, span))
        return;
    member_set(gathering->places, name_place(gathering, span).text, json_true());
    isa_buffer_append(gathering->occurrences, &occurrence, sizeof occurrence);
}

// A name in a macro's body may mean each caller's own, and those then stand or fall together.
static void gather_unit(struct gathering *gathering, const struct asm_index *index,
                        const char *name) {
    for (size_t i = 0; i < index->reference_count; i++) {
        const struct asm_reference *use = &index->references[i];
        const struct asm_definition *meant = use->definition;
        if (strcmp(meant->name, name) == 0 &&
            (is_gathered(gathering, &meant->span) || is_gathered(gathering, &use->span))) {
            gather(gathering, &meant->span, true, meant->is_pasted);
            gather(gathering, &use->span, false, use->is_pasted);
        }
    }
}

void list_occurrences(struct server *server, const struct isa_buffer *units,
                      const struct asm_definition *definition, struct isa_buffer *occurrences) {
    struct gathering gathering = {server, json_object(), occurrences};
    gather(&gathering, &definition->span, true, definition->is_pasted);
    for (size_t known = 0; known < json_object_size(gathering.places);) {
        known = json_object_size(gathering.places);
        EACH_ITEM (struct source_unit *, unit, units)
            gather_unit(&gathering, &(*unit)->output.index, definition->name);
    }
    json_decref(gathering.places);
}

static json_t *list_places(const struct query *query, bool is_for_highlights) {
    const struct asm_definition *definition = definition_at(query);
    bool with_definitions =
        is_for_highlights ||
        member_is_true(json_object_get(query->parameters, "context"), "includeDeclaration");
    struct isa_buffer units = {0}, occurrences = {0};
    json_t *places = json_array();
    if (!definition)
        return places;
    if (is_for_highlights)
        add_user(&units, query->unit, query->file);
    else
        list_users(query, definition, &units);
    list_occurrences(query->server, &units, definition, &occurrences);
    EACH_ITEM (const struct occurrence, each, &occurrences)
        if ((with_definitions || !each->is_definition) &&
            (!is_for_highlights || each->file == query->file))
            json_array_append_new(
                places, json_pack("{ss* so}", "uri", is_for_highlights ? NULL : each->file->uri,
                                  "range", file_range(each->file, each->start, each->length)));
    isa_buffer_free(&units);
    isa_buffer_free(&occurrences);
    return places;
}

json_t *find_references(const struct query *query) {
    return list_places(query, false);
}

json_t *find_highlights(const struct query *query) {
    return list_places(query, true);
}

// ---- The outline

static json_t *extent_of(struct file *file, const struct asm_definition *definition) {
    return json_pack(
        "{so so}", "start", file_json_position(file, (struct position){definition->span.line, 1}),
        "end", file_json_position(file, (struct position){definition->last_line, UINT32_MAX}));
}

static json_t *make_symbol(const struct query *query, const struct asm_definition *definition) {
    enum {
        METHOD = 6,
        FIELD = 8,
        FUNCTION = 12,
        VARIABLE,
        CONSTANT,
        ARRAY = 18,
        KEY = 20,
        STRUCT = 23
    };
    static const struct {
        int number;
        const char *detail;
    } kinds[] = {[ASM_NAME_KERNEL] = {FUNCTION, "kernel"},
                 [ASM_NAME_FUNCTION] = {FUNCTION, "function"},
                 [ASM_NAME_MACRO] = {METHOD, "macro"},
                 [ASM_NAME_STRUCT] = {STRUCT, "struct"},
                 [ASM_NAME_LABEL] = {KEY, "label"},
                 [ASM_NAME_BUFFER] = {ARRAY, "buffer"},
                 [ASM_NAME_TENSOR] = {ARRAY, "tensor"},
                 [ASM_NAME_REGISTER] = {VARIABLE, "register"},
                 [ASM_NAME_CONSTANT] = {CONSTANT, "constant"},
                 [ASM_NAME_VARIABLE] = {VARIABLE, "variable"},
                 [ASM_NAME_PARAMETER] = {VARIABLE, "parameter"},
                 [ASM_NAME_FIELD] = {FIELD, "field"}};
    json_t *symbol = json_pack("{so si}", "name", json_text(definition->name), "kind",
                               kinds[definition->kind].number);
    if (query->server->takes_nested_symbols) {
        member_set(symbol, "detail", json_string(kinds[definition->kind].detail));
        member_set(symbol, "range", extent_of(query->file, definition));
        member_set(symbol, "selectionRange",
                   file_range(query->file, span_start(&definition->span), definition->span.length));
        member_set(symbol, "children", json_array());
        return symbol;
    }
    member_set(
        symbol, "location",
        json_pack("{ss so}", "uri", query->file->uri, "range", extent_of(query->file, definition)));
    if (definition->parent)
        member_set(symbol, "containerName", json_text(definition->parent->name));
    return symbol;
}

// A parent comes before what it holds.
json_t *list_symbols(const struct query *query) {
    const struct asm_index *index = &query->unit->output.index;
    json_t **made = calloc(index->definition_count + 1, sizeof(json_t *));
    json_t *symbols = made ? json_array() : NULL;
    for (size_t i = 0; made && i < index->definition_count; i++) {
        const struct asm_definition *each = &index->definitions[i];
        if (each->kind == ASM_NAME_PARAMETER || each->is_pasted || !lies_in(query, &each->span))
            continue;
        json_t *siblings =
            each->parent ? json_object_get(made[each->parent - index->definitions], "children")
                         : NULL;
        json_t *symbol = make_symbol(query, each);
        made[i] = json_array_append_new(siblings ? siblings : symbols, symbol) == 0 ? symbol : NULL;
    }
    free((void *)made);
    return symbols;
}
