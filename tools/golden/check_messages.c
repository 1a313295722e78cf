// Checks diagnostics, traps and findings. A message is a line "PLACE: KIND: TEXT" together with the
// excerpts and notes that follow it. Each directive needs a message, and each message a directive.
#include "tools/golden/run.h"

#include <string.h>

struct message {
    enum directive_kind kind;
    const char *start, *end;
    const char *text; // after the kind
};

static const enum directive_kind message_kinds[] = {DIRECTIVE_ERROR, DIRECTIVE_WARNING,
                                                    DIRECTIVE_TRAP, DIRECTIVE_FINDING};

static const char *line_end(const char *line) {
    return strchrnul(line, '\n');
}

static const char *line_after(const char *line) {
    const char *end = line_end(line);
    return *end ? end + 1 : end;
}

static const char *find_in_line(const char *line, const char *part) {
    return memmem(line, (size_t)(line_end(line) - line), part, strlen(part));
}

// An excerpt of source, "12 | text", may hold anything, the directive itself included, so it is
// never searched.
static bool is_excerpt(const char *line) {
    return line[strspn(line, " 0123456789")] == '|';
}

static bool starts_message(const char *line, struct message *message) {
    const char *earliest = find_in_line(line, ": note: ");
    bool found = false;
    for (size_t i = 0; i < ISA_COUNT(message_kinds) && !is_excerpt(line); i++) {
        char mark[16];
        snprintf(mark, sizeof mark, ": %s: ", directive_keyword(message_kinds[i]));
        const char *at = find_in_line(line, mark);
        if (at && (!earliest || at < earliest)) {
            *message = (struct message){message_kinds[i], line, NULL, at + strlen(mark)};
            earliest = at;
            found = true;
        }
    }
    return found;
}

// Moves to the message after this one, whose `end` must be set.
static bool next_message(struct message *message) {
    const char *line = message->end;
    while (*line && !starts_message(line, message))
        line = line_after(line);
    if (!*line)
        return false;
    for (message->end = line_after(line);
         *message->end && !starts_message(message->end, &(struct message){0});)
        message->end = line_after(message->end);
    return true;
}

static bool mentions_line(const struct message *message, const char *file, uint32_t number) {
    struct path place = path_of("%s:%u:", file, number);
    for (const char *line = message->start; line < message->end; line = line_after(line))
        if (strncmp(line, place.text, strlen(place.text)) == 0)
            return true;
    return false;
}

static bool mentions_text(const struct message *message, const char *text) {
    for (const char *line = message->start; line < message->end; line = line_after(line))
        if (!is_excerpt(line) && find_in_line(line == message->start ? message->text : line, text))
            return true;
    return false;
}

static bool matches(const struct run *run, const struct directive *directive,
                    const struct message *message) {
    return directive->kind == message->kind && mentions_text(message, directive->words[0]) &&
           (!directive->follows_code ||
            mentions_line(message, run->script->file_name, directive->line));
}

static void check_is_present(struct run *run, const struct directive *directive) {
    for (struct message message = {.end = run->err.data}; next_message(&message);)
        if (matches(run, directive, &message))
            return;
    run_fail(run, directive, "no %s%s says `%s`", directive_keyword(directive->kind),
             directive->follows_code ? " on this line" : "", directive->words[0]);
}

static void check_is_expected(struct run *run, const struct message *message) {
    FOR_EACH_DIRECTIVE(directive, run, message->kind) {
        if (matches(run, directive, message))
            return;
    }
    run_fail(run, NULL, "unexpected %s:", directive_keyword(message->kind));
    run_detail(run, "%.*s", (int)(line_end(message->start) - message->start), message->start);
}

// `cycles` asks for --stats, which warns of a region whose figures are wrong. A test that does not
// speak of regions reads none of those figures.
static void drop_region_warnings(struct run *run) {
    FOR_EACH_DIRECTIVE(warning, run, DIRECTIVE_WARNING) {
        if (strstr(warning->words[0], "region"))
            return;
    }
    char *kept = run->err.data;
    for (const char *line = kept, *next; *line; line = next) {
        next = line_after(line);
        if (is_excerpt(line) || !find_in_line(line, ": warning: the region `"))
            kept = (char *)memmove(kept, line, (size_t)(next - line)) + (next - line);
    }
    *kept = '\0';
    run->err.size = (size_t)(kept - run->err.data);
}

void check_messages(struct run *run) {
    drop_region_warnings(run);
    for (size_t i = 0; i < ISA_COUNT(message_kinds); i++) {
        FOR_EACH_DIRECTIVE(directive, run, message_kinds[i]) {
            check_is_present(run, directive);
        }
    }
    const struct directive *file = run_find(run, DIRECTIVE_STDERR);
    if (file) {
        check_text_file(run, file, &run->err);
        return;
    }
    for (struct message message = {.end = run->err.data}; next_message(&message);)
        check_is_expected(run, &message);
    // A sanitizer ends the program with status 1, as an expected error would.
    if (strstr(run->err.data, "Sanitizer: ") || strstr(run->err.data, ": runtime error: "))
        run_fail(run, NULL, "a sanitizer found a fault:\n%s", run->err.data);
}
