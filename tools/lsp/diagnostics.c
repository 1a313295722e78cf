// Sends the assembler's diagnostics, for the open files and for those that they include.
#include "tools/lsp/server.h"

#include <string.h>

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING, SEVERITY_INFORMATION };

// `lists` has an array for each URI. Two sources may meet the same fault in a file that they share.
static void add(json_t *lists, struct file *file, json_t *diagnostic) {
    if (!json_object_get(lists, file->uri))
        member_set(lists, file->uri, json_array());
    json_t *list = json_object_get(lists, file->uri);
    size_t i = 0;
    while (i < json_array_size(list) && !json_equal(json_array_get(list, i), diagnostic))
        i++;
    if (i == json_array_size(list))
        json_array_append(list, diagnostic);
    json_decref(diagnostic);
}

static json_t *make(struct file *file, const struct asm_span *span, int severity, json_t *message) {
    return json_pack("{so si ss so}", "range", file_range(file, span_start(span), span->length),
                     "severity", severity, "source", "epu", "message", message);
}

static void relate(struct server *server, const struct asm_span *span, const char *text,
                   json_t *related) {
    json_array_append_new(related,
                          json_pack("{so so}", "location", files_location(&server->files, span),
                                    "message", json_text(text)));
}

// Notes with a place become links, and the others more lines of the message.
static void add_at(struct server *server, const struct asm_diagnostic *diagnostic,
                   const struct asm_span *span, json_t *lists) {
    static const int severities[] = {[ASM_ERROR] = SEVERITY_ERROR,
                                     [ASM_WARNING] = SEVERITY_WARNING,
                                     [ASM_REMARK] = SEVERITY_INFORMATION};
    struct file *file = files_at(&server->files, span->path);
    if (!file)
        return;
    struct isa_buffer text = {0};
    json_t *related = json_array();
    if (span != &diagnostic->span && diagnostic->span.path) {
        isa_buffer_printf(&text, "%s:%u: ", basename(diagnostic->span.path), diagnostic->span.line);
        relate(server, &diagnostic->span, "the place itself", related);
    }
    isa_buffer_printf(&text, "%s", diagnostic->text);
    for (size_t i = 0; i < diagnostic->note_count; i++) {
        const struct asm_note *note = &diagnostic->notes[i];
        if (!note->span.path)
            isa_buffer_printf(&text, "\n%s", note->text);
        else if (&note->span != span)
            relate(server, &note->span, note->text, related);
    }
    json_t *json = make(file, span, severities[diagnostic->severity], json_take_text(&text));
    if (json_array_size(related))
        json_object_set(json, "relatedInformation", related);
    json_decref(related);
    add(lists, file, json);
}

// A fault in another file is also marked at the call or `.include` that led there from the root.
// One in libc-epu is marked at the innermost such place that is the user's.
static void add_diagnostic(struct server *server, const struct source_unit *unit,
                           const struct asm_diagnostic *diagnostic, json_t *lists) {
    const struct asm_span *span = &diagnostic->span, *outer = NULL;
    bool is_marked = span->path && !span_is_in_library(span);
    if (is_marked)
        add_at(server, diagnostic, span, lists);
    for (size_t i = 0; i < diagnostic->note_count; i++) {
        const struct asm_note *note = &diagnostic->notes[i];
        if ((note->kind != ASM_NOTE_CALL && note->kind != ASM_NOTE_INCLUDE) || !note->span.path ||
            span_is_in_library(&note->span))
            continue;
        if (!is_marked)
            add_at(server, diagnostic, span = &note->span, lists);
        is_marked = true;
        outer = &note->span;
    }
    if (outer && strcmp(outer->path, span->path) != 0)
        add_at(server, diagnostic, outer, lists);
    if (!is_marked)
        add_at(server, diagnostic, &(struct asm_span){.path = unit->root}, lists);
}

static void add_unit(struct server *server, const struct source_unit *unit, json_t *lists) {
    struct file *root = files_at(&server->files, unit->root);
    if (root && unit->fault.message[0])
        add(lists, root,
            make(root, &(struct asm_span){0}, SEVERITY_WARNING,
                 json_format("in " FLAGS_FILE " or the editor's settings: %s",
                             unit->fault.message)));
    for (size_t i = 0; i < unit->output.diagnostic_count; i++)
        if (!is_about_extern(server, &unit->output.diagnostics[i]))
            add_diagnostic(server, unit, &unit->output.diagnostics[i], lists);
}

// An edited file is always answered, so that the client knows that this version has been read.
static void send_list(struct server *server, const char *uri, json_t *list) {
    struct file *file = files_at_uri(&server->files, uri);
    bool is_open = file && file->is_open;
    if (json_equal(list, json_object_get(server->published, uri)) && !(is_open && file->is_edited))
        return;
    json_t *parameters = json_pack("{ss sO}", "uri", uri, "diagnostics", list);
    if (is_open) {
        member_set(parameters, "version", json_integer(file->version));
        file->is_edited = false;
    }
    server_notify(server, "textDocument/publishDiagnostics", parameters);
}

void publish_diagnostics(struct server *server) {
    json_t *lists = json_object(), *list, *none = json_array();
    const char *uri;
    for (struct file *file = server->files.list; file; file = file->next) {
        if (file->is_open) {
            unit_of_file(server, file);
            member_set(lists, file->uri, json_array());
        }
    }
    units_sweep(server);
    for (const struct source_unit *unit = server->units; unit; unit = unit->next)
        add_unit(server, unit, lists);
    json_object_foreach (server->published, uri, list)
        if (!json_object_get(lists, uri))
            send_list(server, uri, none);
    json_object_foreach (lists, uri, list)
        send_list(server, uri, list);
    json_decref(server->published);
    json_decref(none);
    server->published = lists;
}
