// A session: the table of requests, and the life of its one launch.
#include "tools/debug/console/console.h"
#include "tools/debug/dap/values.h"

#include <stdlib.h>
#include <string.h>

void adapter_say(struct adapter *adapter, const char *category, json_t *text) {
    if (json_string_length(text))
        link_send_event(
            adapter->link, "output",
            json_pack("{ss ss+}", "category", category, "output", json_string_value(text), "\n"));
    json_decref(text);
}

static void send_initialized(struct adapter *adapter) {
    link_send_event(adapter->link, "initialized", NULL);
}

static bool request_initialize(struct adapter *adapter, const json_t *arguments, json_t *body) {
    static const char *const capabilities[] = {"supportsConfigurationDoneRequest",
                                               "supportsFunctionBreakpoints",
                                               "supportsConditionalBreakpoints",
                                               "supportsHitConditionalBreakpoints",
                                               "supportsLogPoints",
                                               "supportsDataBreakpoints",
                                               "supportsInstructionBreakpoints",
                                               "supportsStepBack",
                                               "supportsSteppingGranularity",
                                               "supportsEvaluateForHovers",
                                               "supportsValueFormattingOptions",
                                               "supportsSetVariable",
                                               "supportsSetExpression",
                                               "supportsCompletionsRequest",
                                               "supportsExceptionInfoRequest",
                                               "supportsReadMemoryRequest",
                                               "supportsWriteMemoryRequest",
                                               "supportsDisassembleRequest",
                                               "supportsTerminateRequest"};
    if (strcmp(member_text(arguments, "pathFormat"), "uri") == 0)
        return adapter_fail(adapter, "sources must be given as paths, and not as URIs");
    for (size_t i = 0; i < ISA_COUNT(capabilities); i++)
        member_set(body, capabilities[i], json_true());
    adapter->first_line = !json_is_false(json_object_get(arguments, "linesStartAt1"));
    adapter->first_column = !json_is_false(json_object_get(arguments, "columnsStartAt1"));
    adapter->takes_invalidation = member_is_true(arguments, "supportsInvalidatedEvent");
    adapter->sequel = send_initialized;
    return true;
}

// ---- The launch

static void serve(struct adapter *adapter) {
    for (json_t *request; !adapter->is_leaving && (request = link_next(adapter->link));)
        adapter_handle(adapter, request);
}

static void start_if_ready(struct adapter *adapter) {
    if (!adapter->debugger || !adapter->is_configured || adapter->has_started)
        return;
    adapter->has_started = true;
    running_start(adapter);
}

// The console calls this when the kernel stands at its first instruction.
static void drive(void *context) {
    struct adapter *adapter = context;
    epu_error *own_error = adapter->error;
    adapter->debugger = adapter->adopted;
    adapter->error = &adapter->debugger->error;
    adapter->has_begun = true;
    link_set_device(adapter->link, adapter->debugger->device);
    adapter_say(adapter, "stderr", link_collected(adapter->link));
    link_respond(adapter->link, adapter->launch, NULL, NULL);
    stack_reset(adapter);
    wishes_grant_all(adapter);
    start_if_ready(adapter);
    serve(adapter);
    stack_reset(adapter);
    link_set_activity(adapter->link, ACTIVITY_ANSWERING);
    link_set_device(adapter->link, NULL);
    adapter->debugger = NULL;
    adapter->error = own_error;
}

void dap_adopt(struct adapter *adapter, struct debugger *debugger) {
    adapter->adopted = debugger;
    console_of(debugger)->front_end = drive;
    console_of(debugger)->front_end_context = adapter;
}

static void respond_with_failure(struct adapter *adapter, const json_t *request,
                                 const char *message, bool is_shown) {
    // Braces in `format` would be taken for variables.
    link_respond(adapter->link, request,
                 json_pack("{s{si ss s{so} sb}}", "error", "id", 1, "format", "{cause}",
                           "variables", "cause", json_text(message), "showUser", is_shown),
                 message);
}

static void conclude(struct adapter *adapter, int status) {
    if (adapter->has_begun) {
        link_send_event(adapter->link, "exited", json_pack("{si}", "exitCode", status));
        link_send_event(adapter->link, "terminated", NULL);
        adapter->is_leaving = adapter->farewell;
        return;
    }
    json_t *text = link_collected(adapter->link);
    adapter_say(adapter, "stderr", json_incref(text));
    respond_with_failure(adapter, adapter->launch,
                         json_string_length(text) ? json_string_value(text) : "no kernel was run",
                         true);
    json_decref(text);
    json_decref(adapter->launch);
    adapter->launch = NULL;
}

// The whole launch passes inside this call, which answers the request on the way.
static bool request_launch(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)body;
    const json_t *words = json_object_get(arguments, "args");
    struct dap_launch launch = {member_text(arguments, "program"), member_text(arguments, "cwd"),
                                .makes_up_inputs = member_is_true(arguments, "makeUpInputs")};
    if (adapter->launch)
        return adapter_fail(adapter, "a session has only one launch");
    if (!*launch.program)
        return adapter_fail(adapter, "`program` must name the kernel's file");
    bool are_words = !words || json_is_null(words) || json_is_array(words);
    for (size_t i = 0; i < json_array_size(words); i++)
        are_words &= json_is_string(json_array_get(words, i));
    if (!are_words)
        return adapter_fail(adapter, "`args` must be a list of strings");
    const char **list = calloc(json_array_size(words) + 1, sizeof *list);
    if (!(launch.arguments = list))
        return adapter_fail(adapter, "out of memory");
    for (size_t i = 0; i < json_array_size(words); i++)
        list[i] = json_string_value(json_array_get(words, i));
    adapter->launch = json_deep_copy(adapter->request);
    link_collect(adapter->link);
    conclude(adapter, adapter->host->run(adapter, &launch));
    free(list);
    adapter->request = NULL;
    return true;
}

static bool request_configuration_done(struct adapter *adapter, const json_t *arguments,
                                       json_t *body) {
    (void)arguments, (void)body;
    adapter->is_configured = true;
    adapter->sequel = start_if_ready;
    return true;
}

static bool request_terminate(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments, (void)body;
    adapter->is_leaving = adapter->debugger;
    return true;
}

// A client may kill the adapter when it has the answer, so that waits until outputs are written.
static bool request_disconnect(struct adapter *adapter, const json_t *arguments, json_t *body) {
    (void)arguments, (void)body;
    adapter->farewell = json_deep_copy(adapter->request);
    adapter->is_leaving = true;
    adapter->request = NULL;
    return true;
}

// A trap always stops the launch, so there is nothing to choose.
static bool request_exception_breakpoints(struct adapter *adapter, const json_t *arguments,
                                          json_t *body) {
    (void)adapter, (void)arguments, (void)body;
    return true;
}

// ---- Requests

enum need {
    NEEDS_NOTHING,
    LOOKS, // at a launch. It may select any frame, and the console's selection is then put back.
    MOVES,
};

static const struct request {
    const char *command;
    request_handler *handle;
    enum need need;
} requests[] = {
    {"initialize", request_initialize, NEEDS_NOTHING},
    {"launch", request_launch, NEEDS_NOTHING},
    {"configurationDone", request_configuration_done, NEEDS_NOTHING},
    {"terminate", request_terminate, NEEDS_NOTHING},
    {"disconnect", request_disconnect, NEEDS_NOTHING},
    {"threads", request_threads, NEEDS_NOTHING},
    {"setBreakpoints", request_line_breakpoints, NEEDS_NOTHING},
    {"setFunctionBreakpoints", request_function_breakpoints, NEEDS_NOTHING},
    {"setInstructionBreakpoints", request_instruction_breakpoints, NEEDS_NOTHING},
    {"setDataBreakpoints", request_data_breakpoints, NEEDS_NOTHING},
    {"setExceptionBreakpoints", request_exception_breakpoints, NEEDS_NOTHING},
    {"continue", request_move, MOVES},
    {"next", request_move, MOVES},
    {"stepIn", request_move, MOVES},
    {"stepOut", request_move, MOVES},
    {"stepBack", request_move, MOVES},
    {"reverseContinue", request_move, MOVES},
    {"pause", request_pause, MOVES},
    {"evaluate", request_evaluate, MOVES},
    {"exceptionInfo", request_exception_info, LOOKS},
    {"stackTrace", request_stack_trace, LOOKS},
    {"scopes", request_scopes, LOOKS},
    {"variables", request_variables, LOOKS},
    {"setVariable", request_set_variable, LOOKS},
    {"setExpression", request_set_expression, LOOKS},
    {"dataBreakpointInfo", request_data_breakpoint_info, LOOKS},
    {"completions", request_completions, LOOKS},
    {"readMemory", request_read_memory, LOOKS},
    {"writeMemory", request_write_memory, LOOKS},
    {"disassemble", request_disassemble, LOOKS},
    {"epu/views", request_views, LOOKS},
    {"epu/grid", request_grid, LOOKS},
    {"epu/picture", request_picture, LOOKS},
};

static bool dispatch(struct adapter *adapter, const json_t *request, json_t *body) {
    const char *command = member_text(request, "command");
    const json_t *arguments = json_object_get(request, "arguments");
    for (const struct request *each = requests; each < requests + ISA_COUNT(requests); each++) {
        if (strcmp(each->command, command) != 0)
            continue;
        if (each->need != NEEDS_NOTHING && !adapter->debugger)
            return adapter_fail(adapter, "no kernel is running");
        return each->need == LOOKS ? stack_look(adapter, each->handle, arguments, body)
                                   : each->handle(adapter, arguments, body);
    }
    return adapter_fail(adapter, "there is no request `%.100s`", command);
}

// A handler that answers for itself clears adapter->request.
void adapter_handle(struct adapter *adapter, json_t *request) {
    json_t *body = json_object();
    adapter->request = request;
    bool is_sound = dispatch(adapter, request, body);
    if (adapter->request && is_sound)
        link_respond(adapter->link, request, json_incref(body), NULL);
    else if (adapter->request)
        respond_with_failure(adapter, request, adapter->error->message, false);
    void (*sequel)(struct adapter *) = adapter->sequel;
    adapter->sequel = NULL;
    if (sequel)
        sequel(adapter);
    json_decref(body);
    json_decref(request);
}

bool dap_serve(int input, int output, const struct dap_host *host, epu_error *error) {
    struct adapter adapter = {host, link_open(input, output, host->on_desertion, error), error,
                              .first_line = 1, .first_column = 1};
    if (!adapter.link)
        return false;
    adapter.paths = json_object();
    adapter.groups = json_object();
    serve(&adapter);
    if (adapter.farewell)
        link_respond(adapter.link, adapter.farewell, NULL, NULL);
    json_decref(adapter.farewell);
    json_decref(adapter.launch);
    json_decref(adapter.groups);
    json_decref(adapter.paths);
    return link_close(adapter.link, error);
}
