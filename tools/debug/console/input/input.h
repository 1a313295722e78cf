// The stream of commands: each -ex and -x in turn, and then standard input unless --batch is given.
// Scripts and the commands of breakpoints are pushed in front of it. Commands are pulled one at a
// time, so a script can run on from one launch into the next.
#ifndef TOOLS_DEBUG_CONSOLE_INPUT_INPUT_H
#define TOOLS_DEBUG_CONSOLE_INPUT_INPUT_H

#include "tools/base/options.h"
#include "tools/debug/console/input/prompt.h"

enum { INPUT_MAX_DEPTH = 32 };

enum script_kind {
    SCRIPT_FILE,
    SCRIPT_COMMANDS, // of a breakpoint, or from a front end
    SCRIPT_CALL,     // the body of a `define` or an `if`
    SCRIPT_LOOP,     // a turn of a `while`
};

struct script {
    char *name; // for messages
    struct isa_buffer text;
    size_t read;
    uint32_t line;
    enum script_kind kind;
};

// Fill in the first three, and leave the rest 0.
struct input {
    const struct host_options *options;
    prompt_completer *complete;
    void *context;

    size_t options_used;
    struct script scripts[INPUT_MAX_DEPTH];
    size_t depth;
    struct prompt *prompt;
    struct isa_buffer line;
    bool was_typed; // the last line came from a terminal
};

enum input_result { INPUT_LINE, INPUT_FAILED, INPUT_ENDED };

// Puts the next command in input->line, with tidy spaces and quotes and perhaps empty.
enum input_result input_next(struct input *input, const char *prompt, epu_error *error);

bool input_push_file(struct input *input, const char *path, epu_error *error);
bool input_push_lines(struct input *input, enum script_kind kind, const char *name,
                      const char *text, epu_error *error);

static inline bool input_push_text(struct input *input, const char *name, const char *text,
                                   epu_error *error) {
    return input_push_lines(input, SCRIPT_COMMANDS, name, text, error);
}

// The script that the last line came from, or NULL.
const struct script *input_script(const struct input *input);
// Leaves all scripts.
void input_abandon_scripts(struct input *input);
// Whether a command of -ex or a script is still to come.
bool input_has_commands(struct input *input);

void input_free(struct input *input);

#endif
