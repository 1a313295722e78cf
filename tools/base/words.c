#include "tools/base/words.h"

#include "isa/support/buffer.h"
#include "tools/base/style.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void words_fail(struct words *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!words->failed)
        isa_error_vset(words->error, EPU_WRONG_USAGE, format, arguments);
    va_end(arguments);
    words->failed = true;
}

static bool may_be_option(const struct words *words) {
    return words_left(words) && !words->options_ended;
}

bool words_flag(struct words *words, const char *name) {
    size_t length = strlen(name);
    if (!may_be_option(words) || strncmp(*words->next, name, length) != 0)
        return false;
    const char *rest = *words->next + length;
    if (*rest == '=' && length > 2 && name[1] == '-')
        words_fail(words, "%s takes no value", name);
    else if (*rest)
        return false;
    words->next++;
    return true;
}

bool words_help(struct words *words) {
    return words_flag(words, "--help") || words_flag(words, "-h");
}

bool words_switch(struct words *words, const char *name, bool *setting) {
    bool is_next = words_flag(words, name);
    *setting |= is_next;
    return is_next;
}

bool words_text(struct words *words, const char *name, const char **value) {
    size_t length = strlen(name);
    if (!may_be_option(words) || strncmp(*words->next, name, length) != 0)
        return false;
    const char *rest = *words->next + length;
    bool is_letter = length == 2;
    if (*rest && *rest != '=' && !is_letter)
        return false;
    words->next++;
    if (!*rest && !*words->next)
        words_fail(words, "%s needs a value", name);
    *value = *rest ? rest + !is_letter : *words->next ? *words->next++ : "";
    return true;
}

bool words_value(struct words *words, const char *name, const char **value) {
    if (!words_text(words, name, value))
        return false;
    if (!**value)
        words_fail(words, "%s needs a value", name);
    return true;
}

static long double scale_of(const char *suffix, const struct unit *units) {
    if (!*suffix)
        return 1;
    suffix += strspn(suffix, " ");
    for (; units && units->suffix; units++)
        if (strcasecmp(suffix, units->suffix) == 0)
            return units->scale;
    return NAN;
}

bool whole_number_parse(const char *text, const struct unit *units, uint64_t *number) {
    char *suffix;
    long double value = strtold(text, &suffix), whole;
    value *= scale_of(suffix, units);
    whole = rintl(value); // 1.7 has no exact binary form
    bool is_whole =
        isdigit((unsigned char)*text) && fabsl(value - whole) < 1e-6L && whole < 0x1p63L;
    *number = is_whole ? (uint64_t)whole : 0;
    return is_whole;
}

bool words_number(struct words *words, const char *name, const struct unit *units, uint64_t least,
                  uint64_t greatest, uint64_t *number) {
    const char *text;
    if (!words_value(words, name, &text))
        return false;
    if (!whole_number_parse(text, units, number) || *number < least || *number > greatest)
        words_fail(words, "%s takes a whole number from %s to %s%s%s, not `%s`", name,
                   grouped_text(least).text, grouped_text(greatest).text,
                   units ? ", which may have a unit such as " : "", units ? units->suffix : "",
                   text);
    return true;
}

bool words_choice(struct words *words, const char *name, const char *const *choices, int *choice) {
    const char *text;
    if (!words_value(words, name, &text))
        return false;
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcmp(text, choices[*choice]) == 0)
            return true;
    *choice = 0;
    struct isa_buffer list = {0};
    for (size_t i = 0; choices[i]; i++)
        isa_buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    words_fail(words, "%s takes %s, not `%s`", name, list.data ? list.data : "a name", text);
    isa_buffer_free(&list);
    return true;
}

const char *words_operand(struct words *words) {
    words_switch(words, "--", &words->options_ended);
    if (!words_left(words)) {
        words_fail(words, "nothing follows `--`");
        return NULL;
    }
    const char *word = *words->next++;
    if (words->options_ended || word[0] != '-' || !word[1])
        return word;
    words_fail(words, "unknown option `%s`", word);
    return NULL;
}
