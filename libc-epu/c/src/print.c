// Printing. Each PE formats its text into a small window of its own, again for each window of a
// long text. The windows are compared, and then printed for the first PE or for each in turn.
#include "format.h"
#include "turns.h"

#include <stdio.h>
#include <string.h>

enum { WINDOW = 128 };

EPU_INLINE void print_character(uint32_t c) {
    __asm__ volatile("print.char %s0" : : "r"(c));
}

EPU_INLINE bool differs(uint32_t value) {
    return !__epu_serial() && pe_any(value != (uint32_t)pe_first((int)value));
}

// A text that is either formatted, or is `plain` with perhaps a new line after it.
struct text {
    const char *format, *plain;
    va_list arguments;
    bool ends_line;
    size_t length, first;
    char *window;
};

EPU_INLINE char character_at(struct text *text, size_t at, bool formatted) {
    if (!formatted)
        return at + text->ends_line < text->length ? text->plain[at] : '\n';
    if (at - text->first >= WINDOW) {
        text->first = at;
        __epu_format(text->window, at, WINDOW, text->format, text->arguments);
    }
    return text->window[at - text->first];
}

EPU_INLINE int print_text(struct text *text, bool formatted) {
    bool each = differs(text->length);
    size_t shared = __epu_serial() || each ? 0 : (size_t)pe_first((int)text->length);
    for (size_t at = 0; at < shared && !each; at++)
        each = differs((uint8_t)character_at(text, at, formatted));
    for (int pe = pe_after(-1); pe != NO_PE; pe = each ? pe_after(pe) : NO_PE)
        for (size_t at = 0, length = value_in(pe, text->length); at < length; at++) {
            char c = has_turn(pe) ? character_at(text, at, formatted) : 0;
            print_character(value_in(pe, (uint8_t)c));
        }
    return (int)text->length;
}

__attribute__((noinline)) int vprintf(const char *restrict format, va_list arguments) {
    char window[WINDOW];
    struct text text = {.format = format, .arguments = arguments, .window = window};
    text.length = __epu_format(window, 0, WINDOW, format, arguments);
    return print_text(&text, true);
}

int vfprintf(FILE *restrict file, const char *restrict format, va_list arguments) {
    (void)file;
    return vprintf(format, arguments);
}

int printf(const char *restrict format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vprintf(format, arguments);
    va_end(arguments);
    return length;
}

int fprintf(FILE *restrict file, const char *restrict format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}

__attribute__((noinline)) static int print_plain(const char *plain, bool ends_line) {
    struct text text = {.plain = plain, .ends_line = ends_line};
    text.length = strlen(plain) + ends_line;
    return print_text(&text, false);
}

int puts(const char *line) {
    return print_plain(line, true);
}

int fputs(const char *restrict plain, FILE *restrict file) {
    (void)file;
    return print_plain(plain, false);
}

int putchar(int c) {
    bool each = differs((uint8_t)c);
    for (int pe = pe_after(-1); pe != NO_PE; pe = each ? pe_after(pe) : NO_PE)
        print_character(value_in(pe, (uint8_t)c));
    return (uint8_t)c;
}

int fputc(int c, FILE *file) {
    (void)file;
    return putchar(c);
}

int putc(int c, FILE *file) {
    return fputc(c, file);
}

int fflush(FILE *file) {
    (void)file;
    return 0;
}
