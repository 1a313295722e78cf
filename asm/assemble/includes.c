// Finds the files that source text names, and includes them.
#include "asm/assemble/assembler.h"

#include <string.h>

enum { STEPS_FOR_AN_INCLUDE = 200 }; // about what opening a file costs

const struct asm_name *as_file_identity(struct assembler *as, const char *path) {
    struct asm_file_info info;
    if (!asm_find_file(as->session, path, &info))
        return NULL;
    return asm_intern_format(as->session, "%jx:%jx", (uintmax_t)info.identity[0],
                             (uintmax_t)info.identity[1]);
}

static const char *join(struct assembler *as, const char *folder, size_t length, const char *file) {
    const char *separator = length && folder[length - 1] != '/' ? "/" : "";
    const char *path =
        asm_intern_format(as->session, "%.*s%s%s", (int)length, folder, separator, file)->text;
    while (path[0] == '.' && path[1] == '/' && path[2] != '/')
        path += 2;
    return path;
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool try_path(struct assembler *as, const char *name, const char *path,
                     struct found_file *found) {
    *found = (struct found_file){name, path, as_file_identity(as, path)};
    if (found->identity)
        asm_depend(as->session, path);
    return found->identity;
}

// Only libc-epu's first files do, so that a later one cannot hide a program's own of that name.
static bool outranks_current_folder(const char *file) {
    static const char *const first_files[] = {"array.inc",   "dots.inc",    "generic.inc",
                                              "integer.inc", "libc.inc",    "math.inc",
                                              "print.inc",   "runtime.inc", "stream.inc"};
    for (size_t i = 0; i < ISA_COUNT(first_files); i++)
        if (strcmp(file, first_files[i]) == 0)
            return true;
    return false;
}

static bool search(struct assembler *as, const struct asm_source *from, const char *file,
                   struct found_file *found) {
    struct asm_session *session = as->session;
    if (file[0] == '/')
        return try_path(as, file, file, found);
    if (try_path(as, join(as, from->name, folder_length(from->name), file),
                 join(as, from->path, folder_length(from->path), file), found))
        return true;
    for (const char *const *folder = session->options.include_folders; folder && *folder;
         folder++) {
        const char *path = join(as, *folder, strlen(*folder), file);
        if (try_path(as, path, path, found))
            return true;
    }
    const char *libc = session->libc_includes;
    if (!outranks_current_folder(file) && try_path(as, file, file, found))
        return true;
    return (libc && try_path(as, join(as, ASM_LIBC_FOLDER, strlen(ASM_LIBC_FOLDER), file),
                             join(as, libc, strlen(libc), file), found)) ||
           try_path(as, file, file, found);
}

bool as_find_file(struct assembler *as, const struct asm_expression *node,
                  struct found_file *found) {
    struct asm_session *session = as->session;
    struct asm_value value = value_of(as, node);
    if (value.kind == ASM_VALUE_ERROR)
        return false;
    if (value.kind != ASM_VALUE_STRING || strlen(value.string->text) != value.string->length)
        return asm_fail(session, node->location, "expected a file's name in double quotes");
    const struct asm_source *from = session->sources.items[node->location.source];
    if (search(as, from, value.string->text, found))
        return true;
    asm_error(session, node->location, "cannot find the file '%s'", value.string->text);
    if (value.string->text[0] != '/')
        asm_note(session, ASM_NOWHERE,
                 "it is not beside %s, in a -I folder, in libc-epu or in the current folder",
                 from->name);
    return false;
}

// A file is included once for as long as the scope that it was included in lasts.
static bool is_spent(struct assembler *as, const struct asm_name *identity) {
    uint32_t serial = asm_map_get(&as->once, identity);
    for (uint16_t depth = 0; serial && depth <= as->depth; depth++)
        if (as->scopes[depth].serial == serial)
            return true;
    return false;
}

void as_once(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)statement;
    (void)unused;
    const struct asm_name *identity = as->inclusions.items[as->inclusions.count - 1].identity;
    if (identity)
        *asm_map_at(as->session, &as->once, identity) = current_scope(as)->serial;
}

// A cycle that passes through an .if may be guarded, and is left to the limit on depth.
static void check_cycle(struct assembler *as, const struct found_file *file,
                        struct asm_location location) {
    struct asm_session *session = as->session;
    bool too_deep = as->inclusions.count > ASM_MAX_INCLUDE_DEPTH;
    for (size_t first = as->inclusions.count; first--;) {
        const struct inclusion *entry = &as->inclusions.items[first];
        if (entry->identity != file->identity ||
            (entry->conditionals < as->conditionals.count && !too_deep))
            continue;
        for (; first < as->inclusions.count; first++)
            isa_buffer_printf(&session->scratch, "%s -> ",
                              session->sources.items[as->inclusions.items[first].source]->name);
        asm_fatal(session, location, "include cycle: %s%s",
                  asm_intern_buffer(session, &session->scratch)->text, file->name);
    }
    if (too_deep)
        asm_fatal(session, location, "includes are nested deeper than the limit of %d",
                  ASM_MAX_INCLUDE_DEPTH);
}

void as_include(struct assembler *as, const struct asm_statement *statement, int unused) {
    (void)unused;
    struct asm_session *session = as->session;
    struct asm_location location = statement->operands->location;
    struct found_file file;
    as_spend(as, STEPS_FOR_AN_INCLUDE, location);
    // Without the file, every use of what it declares would be another error.
    if (!as_find_file(as, statement->operands, &file))
        isa_pool_abandon(as->pool);
    if (is_spent(as, file.identity))
        return;
    check_cycle(as, &file, location);
    uint16_t source = asm_source_add(session, file.name, file.path);
    isa_push(as->pool, &as->inclusions, {file.identity, source, as->conditionals.count});
    isa_push(as->pool, &session->frames, {NULL, location, session->frame});
    session->frame = (uint32_t)session->frames.count - 1;
    struct scope *scope = current_scope(as);
    enum author author = scope->author;
    if (strncmp(file.name, ASM_LIBC_FOLDER, strlen(ASM_LIBC_FOLDER)) == 0)
        scope->author = BY_LIBRARY_FILE;
    as_run_file(as, source);
    scope->author = author;
    session->frame = session->frames.items[session->frame].parent;
    as->inclusions.count--;
}
