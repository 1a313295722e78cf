// Assembles what the open files belong to. An included file means nothing alone, so it is read as
// part of a source that includes it.
#include "tools/base/files/contents.h"
#include "tools/lsp/server.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROOTS_TRIED = 16 };

// ---- Building

bool is_about_extern(struct server *server, const struct asm_diagnostic *diagnostic) {
    static const char opening[] = "undefined name '";
    if (!diagnostic->span.path || strncmp(diagnostic->text, opening, strlen(opening)) != 0)
        return false;
    const char *name = diagnostic->text + strlen(opening);
    struct file *file = files_at(&server->files, diagnostic->span.path);
    if (!file || !file_line_count(file) || !file->text.size ||
        !strcasestr(file->text.data, ".extern"))
        return false;
    for (uint32_t line = 1; line <= file_line_count(file); line++) {
        struct line_words words = line_words(file, line);
        for (struct word word; line_next_word(&words, &word);)
            if (word_is_any_case(words.head, ".extern") && word.length == strcspn(name, "'") &&
                strncmp(word.text, name, word.length) == 0)
                return true;
    }
    return false;
}

// Such a source is meant to be linked with others, so a name that it lacks is no mistake.
static bool is_only_a_part(struct server *server, const struct asm_output *output) {
    bool has_kernel = false, has_own_errors = false;
    for (size_t i = 0; i < output->index.definition_count; i++)
        has_kernel |= output->index.definitions[i].kind == ASM_NAME_KERNEL;
    for (size_t i = 0; i < output->diagnostic_count && has_kernel && !has_own_errors; i++)
        has_own_errors = output->diagnostics[i].severity == ASM_ERROR &&
                         !is_about_extern(server, &output->diagnostics[i]);
    return !has_own_errors;
}

static void build(struct server *server, struct source_unit *unit, bool for_stalls,
                  struct asm_output *output) {
    struct flags flags;
    if (flags_find(server, unit->root, &flags, &unit->fault))
        unit->fault.message[0] = '\0';
    unit->machine = flags.machine;
    struct asm_provider provider = files_provider(&server->files);
    struct asm_options options = {.include_folders = (const char **)flags.folders.data,
                                  .defines = (const char **)flags.defines.data,
                                  .prefix = server->prefix,
                                  .provider = &provider,
                                  .want_index = true,
                                  .want_stalls = for_stalls,
                                  .machine = &unit->machine};
    size_t count = flags.inputs.size / sizeof(struct asm_input);
    struct asm_input alone = {.name = unit->root};
    if (!asm_build(count ? (struct asm_input *)flags.inputs.data : &alone, count ? count : 1,
                   &options, output) &&
        !count && is_only_a_part(server, output)) {
        options.object_only = true;
        asm_output_free(output);
        asm_build(&alone, 1, &options, output);
    }
    flags_free(&flags);
}

void unit_assemble(struct server *server, struct source_unit *unit, struct asm_output *output) {
    build(server, unit, false, output);
}

const struct asm_output *unit_timed(struct server *server, struct source_unit *unit) {
    if (!unit->is_timed && !unit->output.errors)
        build(server, unit, true, &unit->timed);
    unit->is_timed = true;
    return &unit->timed;
}

static void refresh(struct server *server, struct source_unit *unit) {
    const struct isa_buffer *paths = &unit->output.dependencies;
    asm_output_free(&unit->output);
    asm_output_free(&unit->timed);
    unit_assemble(server, unit, &unit->output);
    unit->is_stale = unit->is_timed = false;
    json_object_clear(unit->reads);
    for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1) {
        const struct file *file = files_at(&server->files, paths->data + at);
        if (file)
            json_object_set_new_nocheck(unit->reads, file->key, json_true());
    }
}

// ---- The list

static void free_unit(struct source_unit *unit) {
    asm_output_free(&unit->output);
    asm_output_free(&unit->timed);
    json_decref(unit->reads);
    free(unit->root);
    free(unit);
}

struct source_unit *unit_of_root(struct server *server, const char *root) {
    struct source_unit *unit = server->units;
    while (unit && strcmp(unit->root, root) != 0)
        unit = unit->next;
    if (!unit) {
        if (!(unit = malloc(sizeof *unit)))
            return NULL;
        *unit = (struct source_unit){server->units, strdup(root), true, .reads = json_object()};
        if (!unit->root) {
            free_unit(unit);
            return NULL;
        }
        server->units = unit;
    }
    if (unit->is_stale)
        refresh(server, unit);
    return unit;
}

bool unit_reads(const struct source_unit *unit, const struct file *file) {
    return unit && json_object_get(unit->reads, file->key);
}

// One that failed may have been missing that very file.
void units_spoil(struct server *server, const struct file *file) {
    server->has_changes = true;
    for (struct source_unit *unit = server->units; unit; unit = unit->next)
        unit->is_stale |= !file || unit_reads(unit, file) || unit->output.errors;
    for (struct file *each = server->files.list; each && !file; each = each->next)
        each->has_sought_root = false;
}

void units_sweep(struct server *server) {
    for (struct source_unit **link = &server->units, *unit; (unit = *link);) {
        const struct file *file = server->files.list;
        while (file && !(file->is_open && file->root && strcmp(file->root, unit->root) == 0))
            file = file->next;
        if (file) {
            link = &unit->next;
        } else {
            *link = unit->next;
            free_unit(unit);
        }
    }
}

// ---- Roots

static bool is_include(const struct file *file) {
    return path_ends_with(file->path, ".inc");
}

// NULL if it is out of memory or does not read the file.
static struct source_unit *try_root(struct server *server, const char *root,
                                    const struct file *file) {
    struct source_unit *unit =
        root && strcmp(root, file->path) != 0 ? unit_of_root(server, root) : NULL;
    return unit_reads(unit, file) ? unit : NULL;
}

static struct source_unit *find_includer(struct server *server, struct file *file) {
    struct source_unit *unit = NULL;
    for (const struct file *each = server->files.list; each && !unit; each = each->next)
        if (each->is_open && !is_include(each))
            unit = try_root(server, each->path, file);
    // An error further up may keep its root from reaching it for a while.
    if (!unit && file->has_sought_root && file->root)
        return unit_of_root(server, file->root);
    if (unit || (unit = try_root(server, file->root, file)))
        return unit;
    json_t *roots = project_includers(server, file);
    for (size_t i = 0; i < json_array_size(roots) && i < MOST_ROOTS_TRIED && !unit; i++)
        unit = try_root(server, json_string_value(json_array_get(roots, i)), file);
    json_decref(roots);
    return unit;
}

struct source_unit *unit_of_file(struct server *server, struct file *file) {
    struct source_unit *unit = is_include(file) ? find_includer(server, file) : NULL;
    if (!unit && !(unit = unit_of_root(server, file->path)))
        return NULL;
    free(file->root);
    file->root = strdup(unit->root);
    file->has_sought_root = true;
    return unit;
}
