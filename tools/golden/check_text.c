// Checks what a run printed, against a golden file or the `prints` directives.
#include "isa/support/text.h"
#include "tools/base/files/contents.h"
#include "tools/golden/run.h"

#include <string.h>

enum { MAX_TEXT_BYTES = 256 << 20, MAX_SHOWN_LINES = 5, MAX_SHOWN_BYTES = 300 };

struct line {
    const char *text; // NULL past the end
    size_t length;
};

// Leaves out the ending, which Git on Windows may have changed in a golden file.
static struct line next_line(const struct isa_buffer *text, size_t *at) {
    if (*at >= text->size)
        return (struct line){0};
    const char *start = text->data + *at, *newline = memchr(start, '\n', text->size - *at);
    size_t length = newline ? (size_t)(newline - start) : text->size - *at;
    *at += length + 1;
    return (struct line){start, length - (length && start[length - 1] == '\r')};
}

static bool lines_equal(struct line a, struct line b) {
    return a.text && b.text && a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static void show_line(struct run *run, const char *label, size_t number, struct line line) {
    if (line.text)
        run_detail(run, "%s %4zu | %.*s", label, number,
                   (int)(line.length < MAX_SHOWN_BYTES ? line.length : MAX_SHOWN_BYTES), line.text);
    else
        run_detail(run, "%s %4zu   (the end)", label, number);
}

// Counts the lines that differ, and shows the first few if `run` is given.
static size_t compare_lines(struct run *run, const struct isa_buffer *expected,
                            const struct isa_buffer *actual) {
    size_t differing = 0, actual_at = 0, expected_at = 0;
    for (size_t number = 1; expected_at < expected->size || actual_at < actual->size; number++) {
        struct line wanted = next_line(expected, &expected_at), got = next_line(actual, &actual_at);
        if (!lines_equal(wanted, got) && differing++ < MAX_SHOWN_LINES && run) {
            show_line(run, "expected", number, wanted);
            show_line(run, "actual  ", number, got);
        }
    }
    return differing;
}

void check_text_file(struct run *run, const struct directive *directive,
                     const struct isa_buffer *actual) {
    struct path path = run_golden_path(run, directive->words[0]);
    bool may_accept = run_claim_file(run, directive, path.text);
    epu_error error;
    struct isa_buffer expected = {0};
    bool is_read = contents_read(path.text, MAX_TEXT_BYTES, &expected, &error) &&
                   isa_text_decode(&expected, path.text, &error);
    if (is_read && compare_lines(NULL, &expected, actual) == 0) {
        // It passes.
    } else if (may_accept) {
        run_accept_file(run, directive, path.text, actual);
    } else if (is_read) {
        run_fail(run, directive, "%s differs from %s", directive_keyword(directive->kind),
                 path.text);
        compare_lines(run, &expected, actual);
        run_explain_kept(run, directive, path.text);
    } else {
        run_fail_unread(run, directive, &error);
    }
    run_release_file(run);
    isa_buffer_free(&expected);
}

// The next run of characters that are not spaces; empty at the end.
static struct line next_word(struct line *line) {
    while (line->length && (*line->text == ' ' || *line->text == '\t'))
        line->text++, line->length--;
    struct line word = {line->text, 0};
    while (line->length && *line->text != ' ' && *line->text != '\t')
        line->text++, line->length--, word.length++;
    return word;
}

static bool words_equal(struct line a, struct line b) {
    for (;;) {
        struct line word = next_word(&a);
        if (!lines_equal(word, next_word(&b)))
            return false;
        if (!word.length)
            return true;
    }
}

void check_printed_text(struct run *run) {
    const struct directive *file = run_find(run, DIRECTIVE_STDOUT);
    if (file)
        check_text_file(run, file, &run->out);
    size_t at = 0, number = 0, failures = 0;
    FOR_EACH_DIRECTIVE(prints, run, DIRECTIVE_PRINTS) {
        struct line wanted = {prints->words[0], strlen(prints->words[0])};
        struct line got = next_line(&run->out, &at);
        number++;
        if (words_equal(wanted, got) || failures++ >= MAX_SHOWN_LINES)
            continue;
        run_fail(run, prints, "the printed output differs");
        show_line(run, "expected", number, wanted);
        show_line(run, "actual  ", number, got);
    }
    if (!file && at < run->out.size) {
        run_fail(run, NULL, "it printed more than `prints` or `stdout` expects");
        show_line(run, "actual  ", number + 1, next_line(&run->out, &at));
    }
}
