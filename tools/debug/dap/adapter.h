// The adapter's state, and the requests that it answers.
#ifndef TOOLS_DEBUG_DAP_ADAPTER_H
#define TOOLS_DEBUG_DAP_ADAPTER_H

#include "tools/debug/core/run/moves.h"
#include "tools/debug/dap/dap.h"
#include "tools/debug/dap/link.h"

struct adapter {
    const struct dap_host *host;
    struct link *link;
    epu_error *error;          // the debugger's while there is one
    struct debugger *debugger; // NULL unless a launch is under way

    // The client
    int first_line, first_column; // 0 or 1
    bool takes_invalidation;
    json_t *paths; // the client's path for each of the program's files, once it has been needed

    // The session
    const json_t *request; // in hand
    json_t *launch;        // the request, from when it comes
    json_t *farewell;      // a `disconnect` that is still to be answered
    struct debugger *adopted;
    bool is_configured, has_begun, has_started, is_leaving;
    bool seems_to_run; // to the client, since the last commands took a while
    // If it is not NULL, it runs when the request in hand has been answered.
    void (*sequel)(struct adapter *adapter);

    // Breakpoints: see points.c
    json_t *groups;
    json_int_t last_wish;

    // The stop
    const struct emu_core *core; // that stopped
    int32_t entered;             // its innermost frame
    struct isa_buffer frames[EMU_MAX_CORES];
    int64_t console_frame;   // the id that the last command came with
    struct isa_buffer nodes; // see values.h
};

#define adapter_fail(adapter, ...) isa_fail((adapter)->error, __VA_ARGS__)

// Fills in the response's body, or fails with a message.
typedef bool request_handler(struct adapter *adapter, const json_t *arguments, json_t *body);

// session.c
// Answers it, and takes it over.
void adapter_handle(struct adapter *adapter, json_t *request);
// Shows a line of text in the client's console, and takes it over. Nothing for "".
void adapter_say(struct adapter *adapter, const char *category, json_t *text);

// running.c
request_handler request_move, request_pause, request_exception_info;
// Makes the launch's first move.
void running_start(struct adapter *adapter);
// Runs the console's waiting commands, and gives what they print.
bool running_commands(struct adapter *adapter, json_t **text);
// Tells the client where the machine stands now.
void running_announce(struct adapter *adapter);

// points.c
request_handler request_line_breakpoints, request_function_breakpoints,
    request_instruction_breakpoints, request_data_breakpoints;
// Sets those that were asked for before there was a program.
void wishes_grant_all(struct adapter *adapter);
// The client's ids of those that were hit at the last stop. `reason` may be made more exact.
json_t *wishes_hit(const struct adapter *adapter, const char **reason);

// stack.c
request_handler request_threads, request_stack_trace;
// Forgets what was known of the last stop, and takes the selected core for the one that stopped.
void stack_reset(struct adapter *adapter);
// These select a core's innermost frame, and a frame. An id of 0 leaves the selection as it is.
bool stack_select_thread(struct adapter *adapter, int64_t id);
bool stack_select_frame(struct adapter *adapter, int64_t id);
int64_t stack_selected_frame(const struct adapter *adapter);
// Calls the handler, and then selects what was selected before.
bool stack_look(struct adapter *adapter, request_handler *handle, const json_t *arguments,
                json_t *body);
// Sets `line`, and a Source under `key`, unless the statement has no file.
void stack_set_place(struct adapter *adapter, json_t *object, const char *key,
                     struct statement statement);
// The program's name for the file at a path, or NULL.
const char *stack_find_file(struct adapter *adapter, const char *path);

// scopes.c
request_handler request_scopes, request_variables, request_set_variable, request_set_expression,
    request_data_breakpoint_info, request_views;
// console.c
request_handler request_evaluate, request_completions;
// pictures.c
request_handler request_grid, request_picture;

// memory.c
request_handler request_read_memory, request_write_memory, request_disassemble;
json_t *memory_reference(const struct scope *scope, const struct place *place);
json_t *memory_reference_to_code(uint32_t pc);
json_t *memory_encode(const void *bytes, size_t size); // in base 64

#endif
