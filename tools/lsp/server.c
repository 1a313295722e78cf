// The server's life: JSON-RPC, the table of methods, and the notices about files.
#include "tools/lsp/server.h"

#include "tools/lsp/lsp.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMETERS = -32602,
    NOT_INITIALIZED = -32002,
    REQUEST_FAILED = -32803,
};

enum { SYNC_WHOLE_TEXT = 1, PARENT_CHECK_MILLISECONDS = 1000 };

// ---- Sending

static void send_message(struct server *server, json_t *message) {
    member_set(message, "jsonrpc", json_string("2.0"));
    server->has_ended |= !message_write(server->output, message);
}

void server_notify(struct server *server, const char *method, json_t *parameters) {
    send_message(server, json_pack("{ss so*}", "method", method, "params", parameters));
}

static void refuse(struct server *server, json_t *id, int code, const char *message) {
    send_message(server, json_pack("{sO? s{si so}}", "id", id, "error", "code", code, "message",
                                   json_text(message)));
}

// An edit to one file may change the hints in another.
static void catch_up(struct server *server) {
    if (!server->has_changes || server->state != SERVER_RUNNING)
        return;
    server->has_changes = false;
    publish_diagnostics(server);
    if (server->takes_hint_refresh)
        send_message(server, json_pack("{sI ss}", "id", ++server->requests_sent, "method",
                                       "workspace/inlayHint/refresh"));
}

// ---- Beginning

static void add_folder(struct server *server, const char *uri) {
    char *path = path_of_uri(uri);
    if (path)
        json_array_append_new(server->folders, json_string_nocheck(path));
    free(path);
}

static const json_t *member_at(const json_t *object, const char *first, const char *second) {
    return json_object_get(json_object_get(object, first), second);
}

static void take_flags(struct server *server, const json_t *settings) {
    json_decref(server->flags);
    server->flags = json_deep_copy(json_object_get(settings, "flags"));
    units_spoil(server, NULL);
}

static json_t *initialize(struct server *server, const json_t *parameters) {
    const json_t *abilities = json_object_get(parameters, "capabilities");
    const json_t *folders = json_object_get(parameters, "workspaceFolders");
    server->state = SERVER_RUNNING;
    server->takes_nested_symbols =
        member_is_true(member_at(abilities, "textDocument", "documentSymbol"),
                       "hierarchicalDocumentSymbolSupport");
    server->takes_hint_refresh =
        member_is_true(member_at(abilities, "workspace", "inlayHint"), "refreshSupport");
    for (size_t i = 0; i < json_array_size(folders); i++)
        add_folder(server, member_text(json_array_get(folders, i), "uri"));
    if (!json_array_size(folders))
        add_folder(server, member_text(parameters, "rootUri"));
    take_flags(server, json_object_get(parameters, "initializationOptions"));
    // From inside a container the client's process cannot be seen, and is then not watched.
    pid_t parent = (pid_t)member_count(parameters, "processId", INT32_MAX);
    server->parent = parent && kill(parent, 0) == 0 ? parent : 0;
    return json_pack("{s{ss s{sb si sb} sb sb sb s{sb} s{s[sss]} sb sb sb} s{ss ss}}",
                     "capabilities", "positionEncoding", "utf-16", "textDocumentSync", "openClose",
                     true, "change", SYNC_WHOLE_TEXT, "save", true, "definitionProvider", true,
                     "referencesProvider", true, "documentHighlightProvider", true,
                     "renameProvider", "prepareProvider", true, "completionProvider",
                     "triggerCharacters", ".", "%", "\"", "hoverProvider", true,
                     "documentSymbolProvider", true, "inlayHintProvider", true, "serverInfo",
                     "name", "epu", "version", EPU_VERSION);
}

// ---- Requests

// Beyond the protocol: the source to run for a file, which may be an include.
static json_t *find_root(const struct query *query) {
    return json_text(query->unit->root);
}

static const struct method {
    const char *name;
    query_handler *answer;
} methods[] = {
    {"textDocument/definition", find_definition},
    {"textDocument/references", find_references},
    {"textDocument/documentHighlight", find_highlights},
    {"textDocument/documentSymbol", list_symbols},
    {"textDocument/prepareRename", prepare_rename},
    {"textDocument/rename", rename_name},
    {"textDocument/completion", complete},
    {"textDocument/hover", hover},
    {"textDocument/inlayHint", list_hints},
    {"epu/root", find_root},
};

static struct file *file_of(struct server *server, const json_t *parameters) {
    return files_at_uri(&server->files,
                        member_text(json_object_get(parameters, "textDocument"), "uri"));
}

// These two give the result, or else the error's code and server->error.
static json_t *answer_query(struct server *server, const struct method *method,
                            const json_t *parameters, int *code) {
    struct query query = {server, parameters, file_of(server, parameters), .unit = NULL};
    *code = query.file ? REQUEST_FAILED : INVALID_PARAMETERS;
    isa_error_set(&server->error, query.file ? "out of memory" : "the request names no document");
    if (!query.file || !(query.unit = unit_of_file(server, query.file)))
        return NULL;
    query.position = file_position(query.file, json_object_get(parameters, "position"));
    return method->answer(&query);
}

static json_t *answer(struct server *server, const char *name, const json_t *parameters,
                      int *code) {
    bool is_first = strcmp(name, "initialize") == 0;
    if (is_first && server->state == SERVER_NEW)
        return initialize(server, parameters);
    if (is_first || server->state != SERVER_RUNNING) {
        *code = server->state == SERVER_NEW ? NOT_INITIALIZED : INVALID_REQUEST;
        isa_error_set(&server->error, "`%.100s` cannot come at this point of a session", name);
        return NULL;
    }
    if (strcmp(name, "shutdown") == 0) {
        server->state = SERVER_SHUT_DOWN;
        return json_null();
    }
    for (const struct method *each = methods; each < methods + ISA_COUNT(methods); each++)
        if (strcmp(each->name, name) == 0)
            return answer_query(server, each, parameters, code);
    *code = METHOD_NOT_FOUND;
    isa_error_set(&server->error, "there is no method `%.100s`", name);
    return NULL;
}

// ---- Notices

static void change_text(struct file *file, const json_t *parameters) {
    const json_t *changes = json_object_get(parameters, "contentChanges");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i),
                     *range = json_object_get(change, "range");
        const json_t *text = json_object_get(change, "text");
        if (json_is_string(text) && file->text.size <= LARGEST_FILE_BYTES)
            file_edit(file, json_is_object(range) ? range : NULL, text);
    }
}

static void note_file(struct server *server, const char *name, const json_t *parameters) {
    const json_t *document = json_object_get(parameters, "textDocument");
    struct file *file = file_of(server, parameters);
    if (file && strcmp(name, "didOpen") == 0) {
        file->is_open = true;
        file_edit(file, NULL, json_object_get(document, "text"));
    }
    if (!file || !file->is_open)
        return;
    if (strcmp(name, "didChange") == 0)
        change_text(file, parameters);
    else if (strcmp(name, "didClose") == 0)
        file->is_open = false;
    file->version = member_integer(document, "version", file->version);
    file->is_edited = true;
    units_spoil(server, strcmp(name, "didSave") == 0 ? NULL : file);
}

static void take_notice(struct server *server, const char *name, const json_t *parameters) {
    static const char of_documents[] = "textDocument/";
    if (strcmp(name, "exit") == 0)
        server->has_ended = true;
    else if (server->state != SERVER_RUNNING)
        return;
    else if (strncmp(name, of_documents, strlen(of_documents)) == 0)
        note_file(server, name + strlen(of_documents), parameters);
    else if (strcmp(name, "workspace/didChangeWatchedFiles") == 0)
        units_spoil(server, NULL);
    else if (strcmp(name, "workspace/didChangeConfiguration") == 0 &&
             member_at(parameters, "settings", "epu"))
        take_flags(server, member_at(parameters, "settings", "epu"));
}

// ---- Messages

// A run of edits is assembled once, when something else comes or nothing does.
static void handle(struct server *server, json_t *message) {
    const char *name = member_text(message, "method");
    const json_t *parameters = json_object_get(message, "params");
    json_t *id = json_object_get(message, "id"), *result;
    bool is_response =
        !*name && (json_object_get(message, "result") || json_object_get(message, "error"));
    bool has_id = json_is_string(id) || json_is_number(id);
    int code = REQUEST_FAILED;
    if (is_response)
        return;
    if (strcmp(name, "textDocument/didChange") != 0)
        catch_up(server);
    if (!*name || (id && !has_id))
        refuse(server, has_id ? id : NULL, INVALID_REQUEST, "a message has no valid method and id");
    else if (!id)
        take_notice(server, name, parameters);
    else if ((result = answer(server, name, parameters, &code)))
        send_message(server, json_pack("{sO so}", "id", id, "result", result));
    else
        refuse(server, id, code, server->error.message);
    if (strcmp(name, "textDocument/didOpen") == 0)
        catch_up(server);
}

static void sweep(struct server *server) {
    units_sweep(server);
    files_sweep(&server->files);
}

// False if the client has gone.
static bool await_input(struct server *server, int input) {
    struct pollfd files[] = {{input, POLLIN, 0}, {server->output, 0, 0}};
    if (poll(files, 1, 0) <= 0) {
        catch_up(server);
        sweep(server);
    }
    while (poll(files, ISA_COUNT(files), server->parent ? PARENT_CHECK_MILLISECONDS : -1) <= 0)
        if (server->parent && kill(server->parent, 0) != 0 && errno == ESRCH)
            return false;
    return files[0].revents;
}

static bool serve(struct server *server, struct message_reader *reader, epu_error *error) {
    while (!server->has_ended) {
        json_t *message;
        enum message_result result = message_take(reader, &message, error);
        if (result == MESSAGE_INCOMPLETE) {
            if (!await_input(server, reader->file) || !message_fill(reader))
                break;
        } else if (result == MESSAGE_READY) {
            handle(server, message);
            json_decref(message);
            sweep(server);
        } else {
            refuse(server, NULL, PARSE_ERROR, error->message);
        }
        if (result == MESSAGE_BROKEN)
            return false;
    }
    catch_up(server);
    return server->state == SERVER_SHUT_DOWN ||
           isa_fail(error, "the client left without `shutdown`");
}

bool lsp_serve(int input, int output, const char *prefix, epu_error *error) {
    struct server server = {output, prefix, .folders = json_array(), .published = json_object()};
    struct message_reader reader = {.file = input};
    bool is_sound = serve(&server, &reader, error);
    message_reader_free(&reader);
    files_free(&server.files);
    server.files = (struct files){0};
    units_sweep(&server);
    json_decref(server.folders);
    json_decref(server.flags);
    json_decref(server.published);
    return is_sound;
}
