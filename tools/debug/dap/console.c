// `evaluate`: expressions for watches and hovers, and in the client's console also the commands of
// `epu debug`.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/text.h"
#include "tools/debug/dap/values.h"
#include "tools/protocol/utf8.h"

#include <stdlib.h>
#include <string.h>

static bool evaluate_expression(struct adapter *adapter, const json_t *arguments, json_t *body) {
    if (!value_describe(adapter, member_text(arguments, "expression"),
                        value_format_asked(arguments, (struct format){0}), body))
        return false;
    json_object_set(body, "result", json_object_get(body, "value"));
    json_object_del(body, "value");
    return true;
}

// The command that the text's first word stands for, or NULL.
static const struct command *command_in(struct debugger *debugger, const char *text) {
    char word[32] = "", *rest = word;
    sscanf(text, " %31[A-Za-z0-9_-]", word);
    const struct command *command = command_find(debugger, debugger_commands, "command", &rest);
    return command && !*rest ? command : NULL;
}

// A variable may be called `n` or `x`, so only a command's whole, longer name wins over one.
static bool is_surely_command(struct debugger *debugger, const char *text) {
    const struct command *command = command_in(debugger, text);
    size_t length = command ? strlen(command->name) : 0;
    return length > 1 && strncmp(text + strspn(text, " \t"), command->name, length) == 0;
}

static void announce_move(struct adapter *adapter) {
    link_send_event(adapter->link, "continued",
                    json_pack("{si sb}", "threadId", (int)adapter->core->index + 1,
                              "allThreadsContinued", true));
    running_announce(adapter);
}

// `up` and `core` last until the user picks another frame in the editor.
static bool select_frame(struct adapter *adapter, int64_t id) {
    if (id != adapter->console_frame && id != stack_selected_frame(adapter) &&
        !stack_select_frame(adapter, id))
        return false;
    adapter->console_frame = id;
    return true;
}

static bool run_commands(struct adapter *adapter, const char *commands, json_t *body) {
    struct debugger *debugger = adapter->debugger;
    const struct debugger before = *debugger;
    uint32_t pc = current_pc(debugger);
    json_t *text;
    if (!input_push_text(&console_of(debugger)->input, "console", commands, adapter->error))
        return false;
    bool is_sound = running_commands(adapter, &text);
    if (!is_sound)
        adapter_say(adapter, "console", json_incref(text));
    json_object_clear(body);
    member_set(body, "result", text);
    member_set(body, "variablesReference", json_integer(0));
    bool has_moved = adapter->seems_to_run || debugger->stops != before.stops ||
                     debugger->scope.core != before.scope.core ||
                     debugger->history.position != before.history.position ||
                     current_pc(debugger) != pc;
    if (debugger->stops == before.stops)
        debugger->last_outcome = OUTCOME_ARRIVED;
    if (!adapter->is_leaving)
        adapter->sequel = has_moved ? announce_move : value_invalidate;
    return is_sound;
}

bool request_evaluate(struct adapter *adapter, const json_t *arguments, json_t *body) {
    struct debugger *debugger = adapter->debugger;
    const char *text = member_text(arguments, "expression");
    if (strcmp(member_text(arguments, "context"), "repl") != 0)
        return stack_look(adapter, evaluate_expression, arguments, body);
    if (!select_frame(adapter, member_integer(arguments, "frameId", 0)))
        return false;
    if (is_surely_command(debugger, text))
        return run_commands(adapter, text, body);
    if (evaluate_expression(adapter, arguments, body))
        return true;
    // Text that starts with a known value was meant as an expression.
    epu_error fault = *adapter->error;
    char first[256] = "";
    text += strspn(text, " \t");
    snprintf(first, sizeof first, "%.*s", (int)text_name_length(text), text);
    if (command_in(debugger, text) ||
        (*first && !value_describe(adapter, first, (struct format){0}, body)))
        return run_commands(adapter, text, body);
    *adapter->error = fault;
    return false;
}

bool request_completions(struct adapter *adapter, const json_t *arguments, json_t *body) {
    const char *text = member_text(arguments, "text");
    uint32_t column = member_count(arguments, "column", INT32_MAX);
    size_t end = utf8_offset(text, strlen(text), column - (column && adapter->first_column));
    size_t start = end;
    while (start && !strchr(" \t,([+*=<>!&|", text[start - 1]))
        start--;
    char *before = strndup(text, start);
    struct isa_buffer words = {0};
    json_t *targets = json_array(), *seen = json_object();
    if (before)
        command_complete(adapter->debugger, before, &words);
    if (!start)
        command_complete(adapter->debugger, (char[]){"print"}, &words);
    EACH_ITEM (const char *, word, &words) {
        if (strncmp(*word, text + start, end - start) != 0 || json_object_get(seen, *word))
            continue;
        member_set(seen, *word, json_true());
        json_array_append_new(targets,
                              json_pack("{so sI}", "label", json_text(*word), "length",
                                        (json_int_t)utf8_units(text + start, end - start)));
    }
    member_set(body, "targets", targets);
    json_decref(seen);
    isa_buffer_free(&words);
    free(before);
    return true;
}
