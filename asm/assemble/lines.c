// The object's table of files, and the line that it gives each instruction: the statement's own,
// or the one that `.loc` says the code was generated from.
#include "asm/assemble/assembler.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// The folder that the build runs in must not show in its output.
static const char *recorded_name(const char *name) {
    char folder[4096];
    if (name[0] != '/' || !getcwd(folder, sizeof folder))
        return name;
    size_t length = strlen(folder);
    return strncmp(name, folder, length) == 0 && name[length] == '/' ? name + length + 1 : name;
}

uint32_t as_file_index(struct assembler *as, uint16_t source) {
    if (source == as->last_source)
        return as->last_file;
    const char *name = as->session->sources.items[source]->name;
    uint32_t *index =
        asm_map_at(as->session, &as->file_indices, asm_intern_text(as->session, name));
    if (!*index) {
        const char *recorded = recorded_name(name);
        *asm_map_at(as->session, &as->session->source_indices,
                    asm_intern_text(as->session, recorded)) = source;
        isa_push(as->pool, &as->object->files, recorded);
        *index = (uint32_t)as->object->files.count;
    }
    as->last_source = source;
    return as->last_file = *index - 1;
}

// The body of a macro keeps its own lines, and only its call takes the `.loc`.
struct isa_object_line as_line_of(struct assembler *as, struct asm_location location) {
    const struct asm_session *session = as->session;
    if (session->origin && current_scope(as)->expansion == as->origin_expansion)
        location = session->origins.items[session->origin];
    else
        location.column = 0;
    return (struct isa_object_line){location.line, as_file_index(as, location.source),
                                    location.column};
}

static bool number_of(struct assembler *as, const struct asm_expression *node, const char *what,
                      uint32_t *number) {
    int64_t value = 0;
    bool ok = asm_bounded_of(&as->evaluator, node, what, 0, INT32_MAX, &value);
    *number = (uint32_t)value;
    return ok;
}

static struct asm_name *file_key(struct assembler *as, const struct asm_expression *node) {
    uint32_t number;
    return number_of(as, node, "the file's number", &number)
               ? asm_intern_format(as->session, "%" PRIu32, number)
               : NULL;
}

void as_file(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct asm_session *session = as->session;
    const struct asm_expression *node = statement->operands;
    const struct asm_name *key = file_key(as, node), *path = as_string_of(as, node->next);
    if (!key || !path)
        return;
    if (!path->length || strlen(path->text) != path->length) {
        asm_error(session, node->next->location, "this is not a file's name");
        return;
    }
    size_t sources_before = session->sources.count;
    uint16_t source = asm_source_of_file(session, path->text);
    session->sources.items[source]->is_origin |= source == sources_before;
    uint32_t *known = asm_map_at(session, &as->numbered_files, key);
    if (*known && *known != source)
        asm_error(session, node->location, "file %s is already '%s'", key->text,
                  session->sources.items[*known]->name);
    else
        *known = source;
}

uint16_t as_numbered_file(struct assembler *as, const struct asm_expression *node) {
    const struct asm_name *key = file_key(as, node);
    uint16_t source = key ? (uint16_t)asm_map_get(&as->numbered_files, key) : 0;
    if (key && !source)
        asm_error(as->session, node->location, "no .file has the number %s", key->text);
    return source;
}

void as_loc(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct asm_session *session = as->session;
    const struct asm_expression *file = statement->operands, *column = file->next->next;
    struct asm_location origin = {.source = as_numbered_file(as, file)};
    if (!origin.source || !number_of(as, file->next, "the line", &origin.line) ||
        (column && !number_of(as, column, "the column", &origin.column)))
        return;
    origin.column = origin.line ? origin.column : 0;
    session->origin = (uint32_t)session->origins.count;
    isa_push(as->pool, &session->origins, origin);
    as->origin_expansion = current_scope(as)->expansion;
}
