// The formatter behind printf and snprintf. It needs no buffer for the whole text: it counts every
// character, and keeps those that fall in a window.
#ifndef LIBC_FORMAT_H
#define LIBC_FORMAT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// Characters `first` up to `first + size` go to `window`.
struct output {
    char *window;
    size_t first, size, count;
};

struct conversion {
    bool left, plus, space, alternate, zeros;
    int width, precision; // the precision is negative if none is given
    char letter;
};

static inline void put(struct output *output, char c) {
    size_t at = output->count++ - output->first;
    if (at < output->size)
        output->window[at] = c;
}

static inline bool is_capital(const struct conversion *conversion) {
    return conversion->letter < 'a';
}

static inline char digit_character(const struct conversion *conversion, unsigned digit) {
    return (char)(digit + (digit < 10 ? '0' : is_capital(conversion) ? 'A' - 10 : 'a' - 10));
}

// 0 if there is none.
static inline char sign_character(const struct conversion *conversion, bool negative) {
    return negative ? '-' : conversion->plus ? '+' : conversion->space ? ' ' : 0;
}

// Returns the length of the whole text.
size_t __epu_format(char *window, size_t first, size_t size, const char *format, va_list arguments);

// Writes what comes before a body of `length` characters: padding, the sign, and "0x" if `hex`.
// Returns the count at which the field ends.
size_t __epu_begin_field(struct output *output, const struct conversion *conversion, char sign,
                         bool hex, size_t length);

// Returns the count at which the field ends.
size_t __epu_format_double(struct output *output, struct conversion *conversion, double value);

// Whether the program ever passes a double to a variadic function. The compiler answers it, so
// that most programs leave the floating conversions out.
bool __epu_passes_doubles(void);

#endif
