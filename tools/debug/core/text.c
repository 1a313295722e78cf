#include "tools/debug/core/text.h"

#include <string.h>

static bool is_space(char c) {
    return c == ' ' || c == '\t';
}

static bool is_name_character(char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
           c == '.';
}

char *text_trim(char *text) {
    size_t length = strlen(text);
    while (length && is_space(text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

size_t text_name_length(const char *text) {
    size_t length = *text == '%' || *text == '$';
    while (is_name_character(text[length]))
        length++;
    return length;
}

// A quote that is never closed is just a character.
static size_t quoted_length(const char *text) {
    if (*text != '"' && *text != '\'')
        return 1;
    for (size_t length = 1; text[length]; length++) {
        if (text[length] == *text)
            return length + 1;
        length += text[length] == '\\' && text[length + 1];
    }
    return 1;
}

size_t text_piece_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (length == 0 || depth > 0);) {
        char c = text[length];
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        length += quoted_length(text + length);
    }
    return length;
}

static char *cut(char *text, char *at, size_t length) {
    *at = '\0';
    text_trim(text);
    return text_trim(at + length);
}

char *text_split(char *text, const char *marks) {
    for (char *at = text; *at; at += text_piece_length(at))
        if (strchr(marks, *at))
            return cut(text, at, 1);
    return NULL;
}

bool text_starts_comment(const char *text) {
    return *text == '#' || *text == ';' || strncmp(text, "//", 2) == 0;
}

void text_cut_comment(char *text) {
    char *at = text;
    while (*at && !((at == text || is_space(at[-1])) && text_starts_comment(at)))
        at += text_piece_length(at);
    cut(text, at, 0);
}

static bool starts_with_word(const char *text, const char *word) {
    size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 &&
           (!text[length] || is_space(text[length]) || text[length] == '(');
}

char *text_split_at_word(char *text, const char *word) {
    for (char *at = text; *at; at += text_piece_length(at))
        if ((at == text || is_space(at[-1])) && starts_with_word(at, word))
            return cut(text, at, strlen(word));
    return NULL;
}

char *text_take_word(char **text) {
    char *word = *text, *rest = text_split(word, " \t");
    size_t length = strlen(word);
    *text = rest ? rest : word + length;
    if (length < 2 || quoted_length(word) != length)
        return word;
    word[length - 1] = '\0';
    return word + 1;
}

bool text_take(char **text, const char *word) {
    if (!starts_with_word(*text, word))
        return false;
    *text = text_trim(*text + strlen(word));
    return true;
}

bool text_abbreviates(const char *word, const char *name) {
    return *word && strncasecmp(word, name, strlen(word)) == 0;
}

size_t text_reference_length(const char *text) {
    size_t name = text_name_length(text), spaces = strspn(text + name, " \t");
    if (!name || (*text >= '0' && *text <= '9'))
        return 0;
    return name + spaces +
           (text[name + spaces] == '[' ? text_piece_length(text + name + spaces) : 0);
}
