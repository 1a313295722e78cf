// Commands made of commands: `define`, `if` and `while`. Each reads its lines up to `end`, and runs
// them by pushing them in front of the input, so they may move the machine like any others.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/expression.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 10 };

// ---- Blocks

static bool opens_block(struct debugger *debugger, const char *line) {
    char start[32], *text = start;
    snprintf(start, sizeof start, "%s", line);
    epu_error earlier = debugger->error;
    const struct command *command = definition_find(debugger, line)
                                        ? NULL
                                        : command_find(debugger, debugger_commands, "", &text);
    debugger->error = earlier;
    return command && (command->run == command_commands || command->run == command_define ||
                       command->run == command_if || command->run == command_while);
}

bool command_read_block(struct debugger *debugger, const char *name, struct isa_buffer *body,
                        struct isa_buffer *otherwise) {
    struct input *input = &console_of(debugger)->input;
    if (input->was_typed)
        printf("Type the commands, one to a line, and then `end`.\n");
    for (unsigned depth = 0;;) {
        enum input_result result = input_next(input, "> ", &debugger->error);
        if (result != INPUT_LINE)
            return result == INPUT_ENDED && debug_fail(debugger, "`%s` has no `end`", name);
        char *line = text_trim(input->line.data), *rest = line;
        if (text_take(&rest, "end") && depth-- == 0)
            return !body->failed || debug_fail_for_memory(debugger);
        depth += opens_block(debugger, line);
        if (otherwise && !depth && !body->failed && text_take(&rest, "else"))
            body = otherwise;
        else if (*line)
            isa_buffer_printf(body, "%s\n", line);
    }
}

static bool holds(struct debugger *debugger, const char *condition, bool *is_true) {
    struct verdict verdict = {0};
    bool is_sound = expression_test(&debugger->scope, condition, NULL, &verdict, &debugger->error);
    *is_true = verdict.holds;
    return is_sound;
}

static bool run(struct debugger *debugger, enum script_kind kind, const char *name,
                const struct isa_buffer *text) {
    if (text->failed)
        return debug_fail_for_memory(debugger);
    return input_push_lines(&console_of(debugger)->input, kind, name, text_in(text),
                            &debugger->error);
}

bool command_if(struct debugger *debugger, char *arguments) {
    struct isa_buffer body = {0}, otherwise = {0};
    bool is_true, is_sound = command_read_block(debugger, "if", &body, &otherwise) &&
                             holds(debugger, arguments, &is_true) &&
                             run(debugger, SCRIPT_CALL, "if", is_true ? &body : &otherwise);
    isa_buffer_free(&body);
    isa_buffer_free(&otherwise);
    return is_sound;
}

// A turn is the body, and then the whole loop again.
bool command_while(struct debugger *debugger, char *arguments) {
    struct isa_buffer body = {0}, turn = {0};
    bool is_true, is_sound = command_read_block(debugger, "while", &body, NULL) &&
                             holds(debugger, arguments, &is_true);
    if (is_sound && is_true) {
        isa_buffer_printf(&turn, "%swhile %s\n%send\n", text_in(&body), arguments, text_in(&body));
        is_sound = run(debugger, SCRIPT_LOOP, "while", &turn);
    }
    isa_buffer_free(&body);
    isa_buffer_free(&turn);
    return is_sound;
}

// ---- The user's commands

static size_t name_length(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
}

struct definition *definition_find(const struct debugger *debugger, const char *line) {
    size_t length = name_length(line);
    struct definition *each = console_of(debugger)->definitions;
    while (each && (strlen(each->name) != length || strncmp(each->name, line, length) != 0))
        each = each->next;
    return each;
}

static bool check_name(struct debugger *debugger, const char *name) {
    if (!*name || name[name_length(name)])
        return debug_fail(debugger, "give the command one name, of letters, digits, - and _");
    return !command_is_built_in(name) ||
           debug_fail(debugger, "`%s` is one of the debugger's own commands", name);
}

static bool define(struct debugger *debugger, const char *name, struct isa_buffer *body) {
    struct definition *definition = definition_find(debugger, name);
    if (!definition) {
        struct definition **end = &console_of(debugger)->definitions;
        while (*end)
            end = &(*end)->next;
        size_t bytes = strlen(name) + 1;
        if (!(definition = *end = calloc(1, sizeof *definition + bytes)))
            return debug_fail_for_memory(debugger);
        memcpy(definition->name, name, bytes);
    }
    isa_buffer_free(&definition->body);
    definition->body = *body;
    *body = (struct isa_buffer){0};
    return true;
}

// The body is read first, so that after a mistake its lines are not run.
bool command_define(struct debugger *debugger, char *arguments) {
    struct isa_buffer body = {0};
    bool is_sound = command_read_block(debugger, "define", &body, NULL) &&
                    check_name(debugger, arguments) && define(debugger, arguments, &body);
    isa_buffer_free(&body);
    return is_sound;
}

// An argument that was not given is left as it is, since an `if $argc` may pass over it.
static void substitute(const char *body, char *const *words, unsigned count,
                       struct isa_buffer *text) {
    for (size_t length; *body; body += length) {
        length = strlen("$argc");
        bool is_argument = strncmp(body, "$arg", length - 1) == 0 && body[length - 1] &&
                           (!name_length(body + length) || body[length] == '-');
        unsigned index = is_argument ? (unsigned)(body[length - 1] - '0') : MOST_ARGUMENTS;
        if (is_argument && body[length - 1] == 'c')
            isa_buffer_printf(text, "%u", count);
        else if (index < count)
            isa_buffer_printf(text, "%s", words[index]);
        else
            isa_buffer_append(text, body, length = 1);
    }
}

bool definition_run(struct debugger *debugger, const struct definition *definition, char *line) {
    char *words[MOST_ARGUMENTS], *rest = text_trim(line + name_length(line));
    unsigned count = 0;
    for (text_cut_comment(rest); rest && *rest; rest = text_split(rest, " \t")) {
        if (count == MOST_ARGUMENTS)
            return debug_fail(debugger, "a command takes at most %d arguments", MOST_ARGUMENTS);
        words[count++] = rest;
    }
    struct isa_buffer text = {0};
    substitute(text_in(&definition->body), words, count, &text);
    bool is_sound = run(debugger, SCRIPT_CALL, definition->name, &text);
    isa_buffer_free(&text);
    return is_sound;
}

void definitions_free(struct console *console) {
    for (struct definition *each; (each = console->definitions); free(each)) {
        console->definitions = each->next;
        isa_buffer_free(&each->body);
    }
}
