// How text for people looks: colour, and numbers that are easy to read.
#ifndef TOOLS_BASE_STYLE_H
#define TOOLS_BASE_STYLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

// True for a terminal that takes escape sequences.
bool style_is_terminal(FILE *stream);
// The same, unless NO_COLOR is set.
bool style_has_colour(FILE *stream);
// The escape sequence, or "" if the stream has no colour.
const char *style_code(FILE *stream, enum style style);
void style_print(FILE *stream, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct number_text {
    char text[32];
};

struct number_text grouped_text(uint64_t number); // "1,234,567"
struct number_text duration_text(double seconds); // "12.3 us"
struct number_text bytes_text(uint64_t bytes);    // "1.50 MiB"

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
