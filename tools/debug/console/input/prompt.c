#include "tools/debug/console/input/prompt.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_LINES = 1000, SCREEN_COLUMNS = 80 };

struct prompt {
    locale_t locale; // the user's characters; 0 if that locale is not installed
    EditLine *editor;
    History *history;
    char text[16];
    prompt_completer *complete;
    void *context;
};

static struct prompt *prompt_of(EditLine *editor) {
    void *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static char *prompt_text(EditLine *editor) {
    return prompt_of(editor)->text;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Sorts the words, keeps one of each that starts with the stem, and returns how many that is.
static size_t keep_matches(const char **words, size_t count, const char *stem, size_t length) {
    size_t kept = 0;
    qsort(words, count, sizeof *words, compare_words);
    for (size_t i = 0; i < count; i++)
        if (strncmp(words[i], stem, length) == 0 &&
            (!kept || strcmp(words[kept - 1], words[i]) != 0))
            words[kept++] = words[i];
    return kept;
}

static void list_words(const char *const *words, size_t count) {
    size_t column = SCREEN_COLUMNS;
    for (size_t i = 0; i < count; i++) {
        if (column + strlen(words[i]) + 2 > SCREEN_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        column += (size_t)printf("%s  ", words[i]);
    }
    putchar('\n');
}

// Types as much as all the words have in common, or else shows them.
static unsigned char offer(EditLine *editor, const char *const *words, size_t count, size_t typed) {
    size_t shared = typed;
    while (words[0][shared] && words[0][shared] == words[count - 1][shared])
        shared++;
    if (count > 1 && shared == typed) {
        list_words(words, count);
        return CC_REDISPLAY;
    }
    char addition[256];
    snprintf(addition, sizeof addition, "%.*s%s", (int)(shared - typed), words[0] + typed,
             count == 1 ? " " : "");
    return el_insertstr(editor, addition) == 0 ? CC_REFRESH : CC_ERROR;
}

static unsigned char complete_word(EditLine *editor, int key) {
    (void)key;
    const struct prompt *prompt = prompt_of(editor);
    const LineInfo *line = el_line(editor);
    // A dash is part of a command's name, and otherwise a minus.
    const char *stem = line->cursor;
    while (stem > line->buffer && !strchr(" \t([,+*/&|^!~<>=?:@", stem[-1]))
        stem--;
    size_t typed = (size_t)(line->cursor - stem);
    char *before = strndup(line->buffer, (size_t)(stem - line->buffer));
    struct isa_buffer list = {0};
    if (before)
        prompt->complete(prompt->context, before, &list);
    const char **words = (const char **)list.data;
    size_t count = words ? keep_matches(words, list.size / sizeof *words, stem, typed) : 0;
    unsigned char result = count ? offer(editor, words, count, typed) : CC_ERROR;
    free(before);
    isa_buffer_free(&list);
    return result;
}

struct prompt *prompt_open(prompt_completer *complete, void *context) {
    struct prompt *prompt = calloc(1, sizeof *prompt);
    if (!prompt)
        return NULL;
    // libedit drops characters that the locale does not know.
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0), outer = uselocale(locale);
    *prompt = (struct prompt){.editor = el_init("epu", stdin, stdout, stderr),
                              .history = history_init(),
                              .complete = complete,
                              .context = context,
                              .locale = locale};
    uselocale(outer);
    if (!prompt->editor || !prompt->history) {
        prompt_close(prompt);
        return NULL;
    }
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, REMEMBERED_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    EditLine *editor = prompt->editor;
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, prompt->history);
    // The narrow el_set never frees its copies of these names.
    el_wset(editor, EL_ADDFN, L"complete", L"Complete a command or a name", complete_word);
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor, NULL);
    return prompt;
}

void prompt_close(struct prompt *prompt) {
    if (!prompt)
        return;
    if (prompt->editor)
        el_end(prompt->editor);
    if (prompt->history)
        history_end(prompt->history);
    if (prompt->locale)
        freelocale(prompt->locale);
    free(prompt);
}

static const char *edit_line(struct prompt *prompt, int *length) {
    locale_t outer = uselocale(prompt->locale);
    const char *line = el_gets(prompt->editor, length);
    uselocale(outer);
    return line;
}

const char *prompt_read(struct prompt *prompt, const char *text) {
    snprintf(prompt->text, sizeof prompt->text, "%s", text);
    const char *line;
    int length;
    // libedit catches Ctrl-C for long enough to end its read, and then passes it on.
    for (errno = 0; !(line = edit_line(prompt, &length)); errno = 0) {
        bool was_interrupted = length < 0 && errno == EINTR;
        puts(was_interrupted ? "^C" : "quit");
        if (!was_interrupted)
            return NULL;
    }
    HistEvent event;
    if (line[strspn(line, " \t\r\n")])
        history(prompt->history, &event, H_ENTER, line);
    return line;
}
