// Threads, frames and source files. Core N is thread N + 1, and a frame's id holds its core and its
// number, since clients take an id of 0 for none.
#include "tools/base/files/claims.h"
#include "tools/debug/dap/values.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 1 << 16 };

// ---- Files

// A path through a link is kept as the user gave it, so that the editor opens no second copy.
static json_t *absolute_path(const char *file) {
    struct isa_buffer given = {0}, whole = {0};
    char folder[PATH_MAX], real[PATH_MAX];
    if (!sources_locate(file, &given)) {
        given.size = 0;
        isa_buffer_printf(&given, "%s", file);
    }
    if (*text_in(&given) != '/' && getcwd(folder, sizeof folder))
        isa_buffer_printf(&whole, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
    isa_buffer_printf(&whole, "%s", text_in(&given));
    bool is_roundabout = strstr(text_in(&whole), "/.") && realpath(text_in(&whole), real);
    json_t *path = json_text(is_roundabout ? real : text_in(&whole));
    isa_buffer_free(&given);
    isa_buffer_free(&whole);
    return path;
}

static bool lies_at(const char *file, const char *path) {
    struct isa_buffer own = {0};
    bool is_same = sources_locate(file, &own) && is_same_file(text_in(&own), path);
    isa_buffer_free(&own);
    return is_same;
}

const char *stack_find_file(struct adapter *adapter, const char *path) {
    const struct isa_program *program = adapter->debugger->code->program;
    json_t *tried = json_object();
    const char *found = NULL;
    for (size_t i = 0; i < program->line_count + program->expansion_count && !found; i++) {
        const char *file = i < program->line_count
                               ? program->lines[i].file
                               : program->expansions[i - program->line_count].file;
        if (!json_object_get(tried, file) && lies_at(file, path))
            found = file;
        json_object_set_new_nocheck(tried, file, json_true());
    }
    json_decref(tried);
    if (found && *path == '/')
        json_object_set_new_nocheck(adapter->paths, found, json_text(path));
    return found;
}

void stack_set_place(struct adapter *adapter, json_t *object, const char *key,
                     struct statement statement) {
    if (!statement.file || !statement.line)
        return;
    if (!json_object_get(adapter->paths, statement.file))
        json_object_set_new_nocheck(adapter->paths, statement.file, absolute_path(statement.file));
    json_t *path = json_object_get(adapter->paths, statement.file);
    member_set(object, key,
               json_pack("{so sO}", "name", json_text(basename(statement.file)), "path", path));
    if (!json_is_string(path) || access(json_string_value(path), R_OK) != 0)
        member_set(json_object_get(object, key), "presentationHint", json_string("deemphasize"));
    member_set(object, "line", json_integer(statement.line - 1 + (uint32_t)adapter->first_line));
}

// ---- Selecting

void stack_reset(struct adapter *adapter) {
    adapter->core = adapter->debugger->scope.core;
    adapter->entered = adapter->debugger->entered;
    adapter->console_frame = 0;
    for (size_t i = 0; i < EMU_MAX_CORES; i++)
        isa_buffer_free(&adapter->frames[i]);
    nodes_free(adapter);
}

bool stack_select_thread(struct adapter *adapter, int64_t id) {
    struct debugger *debugger = adapter->debugger;
    if (id < 0)
        return adapter_fail(adapter, "there is no thread %" PRId64, id);
    if (id && !frames_select_core(debugger, id - 1))
        return false;
    const struct emu_core *core = debugger->scope.core;
    frames_enter(debugger, core, core == adapter->core ? adapter->entered : debugger->entered);
    return true;
}

// Of the selected core. Finding calls takes a search of the history, so the list is kept.
static const struct isa_buffer *listed_frames(struct adapter *adapter) {
    struct isa_buffer *frames = &adapter->frames[adapter->debugger->scope.core->index];
    if (frames->size || frames_list(adapter->debugger, MOST_FRAMES - 1, frames))
        return frames;
    isa_buffer_free(frames);
    return NULL;
}

static int64_t frame_id(const struct emu_core *core, size_t number) {
    return (int64_t)number * EMU_MAX_CORES + core->index + 1;
}

int64_t stack_selected_frame(const struct adapter *adapter) {
    return frame_id(adapter->debugger->scope.core, adapter->debugger->frame_number);
}

bool stack_select_frame(struct adapter *adapter, int64_t id) {
    if (id <= 0)
        return !id || adapter_fail(adapter, "there is no frame %" PRId64, id);
    uint64_t number = (uint64_t)(id - 1) / EMU_MAX_CORES;
    if (!stack_select_thread(adapter, (id - 1) % EMU_MAX_CORES + 1))
        return false;
    if (!number)
        return true;
    const struct isa_buffer *frames = listed_frames(adapter);
    if (!frames || number >= frames->size / sizeof(struct frame))
        return frames && adapter_fail(adapter, "there is no frame %" PRId64, id);
    frames_select(adapter->debugger, (uint32_t)number, ((struct frame *)frames->data)[number]);
    return true;
}

bool stack_look(struct adapter *adapter, request_handler *handle, const json_t *arguments,
                json_t *body) {
    struct debugger *debugger = adapter->debugger;
    const struct debugger before = *debugger;
    bool is_sound = stack_select_frame(adapter, member_integer(arguments, "frameId", 0)) &&
                    handle(adapter, arguments, body);
    debugger->scope = before.scope;
    debugger->entered = before.entered;
    debugger->frame_number = before.frame_number;
    debugger->selections = before.selections;
    debugger->origin = before.origin;
    return is_sound;
}

// ---- Requests

bool request_threads(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments;
    json_t *threads = json_array();
    link_list_threads(adapter->link, threads);
    member_set(body, "threads", threads);
    return true;
}

static json_t *describe_frame(struct adapter *adapter, const struct frame *frame, size_t number) {
    const struct emu_code *code = adapter->debugger->code;
    json_t *json = json_pack(
        "{sI so si si so}", "id", (json_int_t)frame_id(adapter->debugger->scope.core, number),
        "name", json_text(map_frame_name(code, frame->pc, frame->expansion)), "line", 0, "column",
        0, "instructionPointerReference", memory_reference_to_code(frame->pc));
    stack_set_place(adapter, json, "source", map_statement(code, frame->pc, frame->expansion));
    if (json_object_get(json, "source"))
        member_set(json, "column", json_integer(adapter->first_column));
    return json;
}

bool request_stack_trace(struct adapter *adapter, const json_t *arguments, json_t *body) {
    const struct isa_buffer *frames =
        stack_select_thread(adapter, member_integer(arguments, "threadId", 0))
            ? listed_frames(adapter)
            : NULL;
    if (!frames)
        return false;
    size_t total = frames->size / sizeof(struct frame);
    size_t first = member_count(arguments, "startFrame", MOST_FRAMES);
    size_t levels = member_count(arguments, "levels", MOST_FRAMES);
    json_t *list = json_array();
    for (size_t i = first; i < total && (!levels || i < first + levels); i++)
        json_array_append_new(list, describe_frame(adapter, (struct frame *)frames->data + i, i));
    member_set(body, "stackFrames", list);
    member_set(body, "totalFrames", json_integer((json_int_t)total));
    return true;
}
