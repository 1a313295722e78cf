#include "tools/debug/console/input/input.h"

#include "isa/support/text.h"
#include "tools/debug/console/input/encoding.h"
#include "tools/debug/core/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 64 << 20 };

// ---- Scripts

static bool is_finished(const struct script *script) {
    return script->read >= script->text.size;
}

static void pop(struct input *input) {
    struct script *script = &input->scripts[--input->depth];
    free(script->name);
    isa_buffer_free(&script->text);
}

// A breakpoint's commands usually end in `continue`, and a loop's turn in the next, any number of
// times. Other finished scripts stay, so that an endless recursion comes to the limit.
static bool gives_way(const struct script *script, enum script_kind next) {
    return is_finished(script) && script->kind != SCRIPT_FILE &&
           (next == SCRIPT_COMMANDS || (next == SCRIPT_LOOP && script->kind == SCRIPT_LOOP));
}

// Takes over the text.
static bool push(struct input *input, const char *name, struct isa_buffer *text,
                 enum script_kind kind, epu_error *error) {
    while (input->depth && gives_way(input_script(input), kind))
        pop(input);
    char *copy = input->depth < INPUT_MAX_DEPTH && !text->failed ? strdup(name) : NULL;
    if (copy) {
        input->scripts[input->depth++] = (struct script){copy, *text, .kind = kind};
        return true;
    }
    isa_buffer_free(text);
    if (input->depth < INPUT_MAX_DEPTH)
        return isa_fail(error, "out of memory");
    return isa_fail(error, "scripts nest more than %d deep", INPUT_MAX_DEPTH);
}

static bool read_script(const char *path, struct isa_buffer *text, epu_error *error) {
    if (!isa_text_read(text, path, MAX_SCRIPT_BYTES, error))
        return false;
    return !text->size || !memchr(text->data, 0, text->size) ||
           isa_fail(error, "%s: this is not a text file of commands", path);
}

bool input_push_file(struct input *input, const char *path, epu_error *error) {
    struct isa_buffer text = {0};
    if (read_script(path, &text, error))
        return push(input, path, &text, SCRIPT_FILE, error);
    isa_buffer_free(&text);
    return false;
}

bool input_push_lines(struct input *input, enum script_kind kind, const char *name,
                      const char *text, epu_error *error) {
    struct isa_buffer copy = {0};
    isa_buffer_printf(&copy, "%s", text);
    return push(input, name, &copy, kind, error);
}

const struct script *input_script(const struct input *input) {
    return input->depth ? &input->scripts[input->depth - 1] : NULL;
}

void input_abandon_scripts(struct input *input) {
    while (input->depth)
        pop(input);
}

// A line ends in LF, CRLF or CR, and goes on after a backslash.
static void read_script_line(struct script *script, struct isa_buffer *line) {
    for (bool goes_on = true; goes_on && !is_finished(script);) {
        const char *start = script->text.data + script->read;
        size_t length = strcspn(start, "\r\n");
        script->read += length + 1 + (strncmp(start + length, "\r\n", 2) == 0);
        script->line++;
        goes_on = length && start[length - 1] == '\\' && start[strspn(start, " \t")] != '#' &&
                  (length == 1 || start[length - 2] != '\\');
        encoding_append_plain(line, start, length - goes_on);
    }
}

// ---- The stream

static enum input_result read_standard_input(struct input *input, const char *prompt) {
    char *piped = NULL;
    size_t capacity = 0;
    const char *text = NULL;
    if (!input->prompt && isatty(STDIN_FILENO))
        input->prompt = prompt_open(input->complete, input->context);
    fflush(stdout);
    if (input->prompt)
        text = prompt_read(input->prompt, prompt);
    else if (getline(&piped, &capacity, stdin) >= 0)
        text = piped;
    enum input_result result = text ? INPUT_LINE : INPUT_ENDED;
    if (text)
        encoding_append_plain(&input->line, text, strcspn(text, "\n"));
    input->was_typed = input->prompt;
    free(piped);
    return result;
}

static enum input_result read_line(struct input *input, const char *prompt, epu_error *error) {
    for (;;) {
        while (input->depth && is_finished(input_script(input)))
            pop(input);
        if (input->depth) {
            read_script_line(&input->scripts[input->depth - 1], &input->line);
            return INPUT_LINE;
        }
        if (input->options_used == input->options->debugger_input_count)
            return input->options->batch ? INPUT_ENDED : read_standard_input(input, prompt);
        const struct debugger_input *next = &input->options->debugger_inputs[input->options_used++];
        if (!next->is_script) {
            encoding_append_plain(&input->line, next->text, strlen(next->text));
            return INPUT_LINE;
        }
        if (!input_push_file(input, next->text, error))
            return INPUT_FAILED;
    }
}

enum input_result input_next(struct input *input, const char *prompt, epu_error *error) {
    isa_buffer_free(&input->line);
    input->was_typed = false;
    enum input_result result = read_line(input, prompt, error);
    if (!input->line.failed)
        return result;
    isa_error_set(error, "out of memory");
    return INPUT_FAILED;
}

static bool is_blank_or_final(char *line) {
    line = text_trim(line);
    char *word = text_take_word(&line);
    return !*word || text_starts_comment(word) || text_abbreviates(word, "quit");
}

bool input_has_commands(struct input *input) {
    while (input->depth || input->options_used < input->options->debugger_input_count) {
        if (input->depth && is_finished(input_script(input))) {
            pop(input);
            continue;
        }
        enum input_result result = input_next(input, "", NULL);
        if (result == INPUT_FAILED ||
            (result == INPUT_LINE && !is_blank_or_final(input->line.data)))
            return true;
    }
    return false;
}

void input_free(struct input *input) {
    input_abandon_scripts(input);
    prompt_close(input->prompt);
    isa_buffer_free(&input->line);
}
