#include "tools/lsp/words.h"

#include <ctype.h>
#include <string.h>

bool is_name_character(char character) {
    return isalnum((uint8_t)character) || (character && strchr("_$.", character));
}

struct line_words line_words(struct file *file, uint32_t line) {
    struct line before = file_line(file, line - 1);
    return (struct line_words){file_line(file, line),
                               .is_in_operands =
                                   before.length && before.text[before.length - 1] == '\\'};
}

static size_t quoted_length(const char *text, size_t size) {
    size_t length = 1;
    while (length < size && text[length] != *text)
        length += text[length] == '\\' ? 2 : 1;
    return length < size ? length + 1 : size;
}

static size_t word_length(const char *text, size_t size) {
    size_t length = *text == '%' && size > 1 && isalpha((uint8_t)text[1]);
    while (length < size && is_name_character(text[length]))
        length++;
    return length;
}

// Labels, a guard and the name in `NAME = value` are not the head.
static bool could_be_head(struct line line, size_t start, size_t end) {
    size_t first = start;
    while (first && line.text[first - 1] != ' ' && line.text[first - 1] != '\t' &&
           line.text[first - 1] != ':')
        first--;
    while (end < line.length && (is_name_character(line.text[end]) || strchr("{}", line.text[end])))
        end++;
    while (end < line.length && (line.text[end] == ' ' || line.text[end] == '\t'))
        end++;
    return line.text[first] != '@' && (end == line.length || line.text[end] != ':');
}

bool line_next_word(struct line_words *words, struct word *word) {
    const struct line line = words->line;
    while (words->next < line.length) {
        size_t start = words->next, left = line.length - start;
        const char *text = line.text + start;
        if (*text == ';' || (left > 1 && text[0] == '/' && text[1] == '/'))
            return false;
        size_t length = word_length(text, left);
        words->next += length                          ? length
                       : *text == '"' || *text == '\'' ? quoted_length(text, left)
                                                       : 1;
        if (!length)
            continue;
        bool is_first = !words->is_in_operands && could_be_head(line, start, words->next);
        bool is_assigned = text[length + strspn(text + length, " \t")] == '=';
        *word =
            (struct word){text, (uint32_t)start + 1, (uint32_t)length, is_first && !is_assigned};
        words->is_in_operands |= is_first;
        words->head = word->is_head ? *word : words->head;
        return true;
    }
    return false;
}

struct word word_at(struct file *file, struct position position) {
    struct line_words words = line_words(file, position.line);
    for (struct word word; line_next_word(&words, &word);)
        if (position.column - word.column <= word.length)
            return word;
    return (struct word){"", position.column, .length = 0};
}

bool word_is(struct word word, const char *text) {
    return strlen(text) == word.length &&
           (!word.length || memcmp(word.text, text, word.length) == 0);
}

bool word_is_any_case(struct word word, const char *text) {
    return strlen(text) == word.length &&
           (!word.length || strncasecmp(word.text, text, word.length) == 0);
}
