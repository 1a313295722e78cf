// Renaming. The index knows only the text that was assembled, so skipped branches and macros that
// are never called are searched by their words. The result is then assembled on trial, and is
// refused unless it means the same.
#include "isa/program.h"
#include "tools/base/files/contents.h"
#include "tools/lsp/server.h"

#include <stdlib.h>
#include <string.h>

struct renaming {
    const struct query *query;
    const struct asm_definition *definition;
    const char *new_name;
    struct isa_buffer units, occurrences;
};

#define refuse(query, ...) isa_fail(&(query)->server->error, __VA_ARGS__)

static bool can_rename(const struct query *query, const struct asm_definition *definition) {
    if (!definition)
        return refuse(query, "there is no declared name here");
    return !span_is_in_library(&definition->span) ||
           refuse(query, "`%s` belongs to libc-epu", definition->name);
}

// In `sprite.x`, only the struct's part or the field's.
static struct word part_to_rename(struct word word, const struct asm_definition *definition) {
    uint32_t length = definition->span.length;
    if (word.length > length) {
        word.column += definition->kind == ASM_NAME_FIELD ? word.length - length : 0;
        word.length = length;
    }
    return word;
}

json_t *prepare_rename(const struct query *query) {
    const struct asm_definition *definition = definition_at(query);
    if (!definition)
        return json_null();
    struct word word = part_to_rename(word_at(query->file, query->position), definition);
    return can_rename(query, definition)
               ? file_range(query->file, (struct position){query->position.line, word.column},
                            word.length)
               : NULL;
}

// ---- Text that was not assembled

static bool could_mean(const struct line_words *words, struct word word,
                       const struct asm_definition *definition) {
    size_t length = strlen(definition->name);
    bool is_member =
        definition->kind == ASM_NAME_STRUCT && word.length > length && word.text[length] == '.';
    char next = word.text[word.length];
    bool is_memory =
        next == '[' && (word_is_any_case(word, "ocm") || word_is_any_case(word, "lrm"));
    bool is_no_name =
        word_is_any_case(words->head, ".allow") || word_is_any_case(words->head, ".region");
    return (word.length == length || is_member) &&
           memcmp(word.text, definition->name, length) == 0 &&
           (!word.is_head || definition->kind == ASM_NAME_MACRO) && next != '(' && next != '{' &&
           (word.column == 1 || word.text[-1] != '}') && !is_memory && !is_no_name;
}

static bool is_indexed(const struct renaming *renaming, struct file *file,
                       struct position position) {
    EACH_ITEM (struct source_unit *, unit, &renaming->units) {
        const struct isa_buffer *paths = &(*unit)->output.dependencies;
        for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
            if (files_at(&renaming->query->server->files, paths->data + at) == file &&
                asm_definition_at(&(*unit)->output.index, paths->data + at, position.line,
                                  position.column))
                return true;
    }
    return false;
}

static void search_lines(struct renaming *renaming, struct file *file, uint32_t first,
                         uint32_t last) {
    for (uint32_t line = first; file && line <= last && line <= file_line_count(file); line++) {
        struct line_words words = line_words(file, line);
        for (struct word word; line_next_word(&words, &word);) {
            struct word part = part_to_rename(word, renaming->definition);
            struct occurrence found = {file, {line, part.column}, part.length, .is_pasted = false};
            if (could_mean(&words, word, renaming->definition) &&
                !is_indexed(renaming, file, found.start))
                isa_buffer_append(&renaming->occurrences, &found, sizeof found);
        }
    }
}

static bool is_users_source(const struct renaming *renaming, const struct file *file) {
    struct isa_buffer library = {0};
    asm_source_path("<libc-epu>/", &library);
    char *folder = library.data ? realpath(library.data, NULL) : NULL;
    bool is_own = !folder || strncmp(file->key, folder, strlen(folder)) != 0;
    bool is_read = false;
    EACH_ITEM (struct source_unit *, unit, &renaming->units)
        is_read |= unit_reads(*unit, file);
    isa_buffer_free(&library);
    free(folder);
    return is_read && is_own &&
           (file->is_open || path_ends_with(file->path, ".s") ||
            path_ends_with(file->path, ".inc"));
}

static void search_unassembled(struct renaming *renaming) {
    struct files *files = &renaming->query->server->files;
    const struct asm_definition *body = renaming->definition->parent;
    if (body && body->kind != ASM_NAME_STRUCT) {
        search_lines(renaming, files_at(files, body->span.path), body->span.line, body->last_line);
        return;
    }
    EACH_ITEM (struct source_unit *, unit, &renaming->units) {
        const struct isa_buffer *paths = &(*unit)->output.dependencies;
        for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
            files_at(files, paths->data + at);
    }
    for (struct file *file = files->list; file; file = file->next)
        if (is_users_source(renaming, file))
            search_lines(renaming, file, 1, UINT32_MAX);
}

// ---- The trial

static int compare_occurrences(const void *left, const void *right) {
    const struct occurrence *a = left, *b = right;
    if (a->file != b->file)
        return strcmp(a->file->key, b->file->key);
    if (a->start.line != b->start.line)
        return a->start.line < b->start.line ? -1 : 1;
    return (a->start.column > b->start.column) - (a->start.column < b->start.column);
}

// Gives each file a draft with the new name. The occurrences are in order.
static bool write_drafts(struct renaming *renaming) {
    size_t copied = 0;
    EACH_ITEM (const struct occurrence, each, &renaming->occurrences) {
        struct file *file = each->file;
        struct line line = file_line(file, each->start.line);
        if (each->is_pasted || each->is_in_library)
            return refuse(renaming->query, "`%s` is %s at %s:%u", renaming->definition->name,
                          each->is_pasted ? "pasted together" : "used by libc-epu",
                          basename(file->path), each->start.line);
        size_t start = (size_t)(line.text - file->text.data) + each->start.column - 1;
        if (each->start.column - 1 + each->length > line.length || start < copied)
            return refuse(renaming->query, "%s has changed; save it and try again",
                          basename(file->path));
        isa_buffer_append(&file->draft, file->text.data + copied, start - copied);
        isa_buffer_printf(&file->draft, "%s", renaming->new_name);
        copied = start + each->length;
        if (each + 1 == items_end(&renaming->occurrences) || each[1].file != file) {
            isa_buffer_append(&file->draft, file->text.data + copied, file->text.size - copied);
            copied = 0;
        }
    }
    return true;
}

// Of objects, which are not laid out yet, only the errors can be compared.
static bool does_the_same(const struct isa_buffer *old, const struct isa_buffer *new) {
    struct isa_program *a = old->size ? isa_program_read(old->data, old->size, "", NULL) : NULL;
    struct isa_program *b = new->size ? isa_program_read(new->data, new->size, "", NULL) : NULL;
    bool is_same =
        !a || !b ||
        (a->code_words == b->code_words && a->data_bytes == b->data_bytes &&
         (!a->code_words || memcmp(a->code, b->code, a->code_words * sizeof *a->code) == 0) &&
         (!a->data_bytes || memcmp(a->data, b->data, a->data_bytes) == 0));
    isa_program_free(a);
    isa_program_free(b);
    return is_same;
}

static const char *first_error(const struct asm_output *output) {
    for (size_t i = 0; i < output->diagnostic_count; i++)
        if (output->diagnostics[i].severity == ASM_ERROR)
            return output->diagnostics[i].text;
    return "";
}

static bool try_unit(const struct renaming *renaming, struct source_unit *unit) {
    const struct query *query = renaming->query;
    struct asm_output trial;
    unit_assemble(query->server, unit, &trial);
    bool is_sound = (trial.errors <= unit->output.errors ||
                     refuse(query, "`%s` would break %s: %s", renaming->new_name,
                            basename(unit->root), first_error(&trial))) &&
                    (does_the_same(&unit->output.binary, &trial.binary) ||
                     refuse(query, "`%s` would change what %s does, since the name is in use",
                            renaming->new_name, basename(unit->root)));
    asm_output_free(&trial);
    return is_sound;
}

static bool try_out(struct renaming *renaming) {
    bool is_sound = write_drafts(renaming);
    EACH_ITEM (struct source_unit *, unit, &renaming->units)
        is_sound = is_sound && try_unit(renaming, *unit);
    EACH_ITEM (const struct occurrence, each, &renaming->occurrences)
        isa_buffer_free(&each->file->draft);
    return is_sound;
}

// ---- The request

static bool is_name(const char *text) {
    bool is_sound = *text && !strchr("0123456789.", *text);
    while (is_sound && *text)
        is_sound = is_name_character(*text++);
    return is_sound;
}

static json_t *list_edits(const struct renaming *renaming) {
    json_t *changes = json_object();
    EACH_ITEM (const struct occurrence, each, &renaming->occurrences) {
        if (!json_object_get(changes, each->file->uri))
            member_set(changes, each->file->uri, json_array());
        json_array_append_new(json_object_get(changes, each->file->uri),
                              json_pack("{so ss}", "range",
                                        file_range(each->file, each->start, each->length),
                                        "newText", renaming->new_name));
    }
    return json_pack("{so}", "changes", changes);
}

static json_t *rename_in_fresh_units(const struct query *query) {
    struct renaming renaming = {query, definition_at(query),
                                member_text(query->parameters, "newName"), .units = {0}};
    struct isa_buffer *occurrences = &renaming.occurrences;
    if (!can_rename(query, renaming.definition) ||
        !(is_name(renaming.new_name) || refuse(query, "`%.100s` is not a name", renaming.new_name)))
        return NULL;
    list_users(query, renaming.definition, &renaming.units);
    list_occurrences(query->server, &renaming.units, renaming.definition, occurrences);
    search_unassembled(&renaming);
    if (occurrences->size)
        qsort(occurrences->data, occurrences->size / sizeof(struct occurrence),
              sizeof(struct occurrence), compare_occurrences);
    json_t *edits = !occurrences->failed && try_out(&renaming) ? list_edits(&renaming) : NULL;
    isa_buffer_free(&renaming.units);
    isa_buffer_free(occurrences);
    return edits;
}

// A file may have changed on disk without a notice, and edits to its old text would spoil it.
json_t *rename_name(const struct query *query) {
    struct query fresh = *query;
    units_spoil(query->server, NULL);
    fresh.unit = unit_of_file(query->server, query->file);
    return fresh.unit ? rename_in_fresh_units(&fresh) : NULL;
}
