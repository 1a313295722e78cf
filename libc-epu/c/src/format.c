// printf's format, and its conversions of integers and text.
#include "format.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DIGITS = 22 };

__attribute__((noinline)) size_t __epu_begin_field(struct output *output,
                                                   const struct conversion *conversion, char sign,
                                                   bool hex, size_t length) {
    size_t needed = (size_t)(sign != 0) + (hex ? 2 : 0) + length, width = (size_t)conversion->width;
    size_t end = output->count + (width > needed ? width : needed);
    while (!conversion->left && !conversion->zeros && output->count < end - needed)
        put(output, ' ');
    if (sign)
        put(output, sign);
    if (hex) {
        put(output, '0');
        put(output, is_capital(conversion) ? 'X' : 'x');
    }
    while (!conversion->left && output->count < end - length)
        put(output, '0');
    return end;
}

// Divides in three short steps, which is far less code than a 64-bit division.
static unsigned take_digit(uint64_t *value, uint32_t base) {
    uint32_t high = (uint32_t)(*value >> 32), low = (uint32_t)*value;
    uint32_t top = high / base, middle = (high - top * base) << 16 | low >> 16;
    uint32_t upper = middle / base, bottom = (middle - upper * base) << 16 | (low & 0xffff);
    uint32_t lower = bottom / base;
    *value = (uint64_t)top << 32 | upper << 16 | lower;
    return bottom - lower * base;
}

// The characters of a field, after any zeros that its precision asks for.
struct body {
    const char *text;
    size_t length, zeros;
    char sign;
    bool hex;
};

// The digits go just before `end`.
static struct body integer_body(struct conversion *conversion, uint64_t value, char *end) {
    char letter = conversion->letter, *text = end;
    bool is_signed = letter == 'd' || letter == 'i', negative = is_signed && (int64_t)value < 0;
    unsigned base = is_signed || letter == 'u' ? 10 : letter == 'o' ? 8 : 16;
    for (uint64_t rest = negative ? -value : value; rest;)
        *--text = digit_character(conversion, take_digit(&rest, base));
    size_t length = (size_t)(end - text);
    size_t least = conversion->precision < 0 ? 1 : (size_t)conversion->precision;
    conversion->zeros &= conversion->precision < 0;
    return (struct body){.text = text,
                         .length = length,
                         .zeros =
                             least > length ? least - length : base == 8 && conversion->alternate,
                         .sign = is_signed ? sign_character(conversion, negative) : 0,
                         .hex = value && base == 16 && (conversion->alternate || letter == 'p')};
}

static struct body text_body(struct conversion *conversion, const char *text) {
    size_t most = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
    conversion->zeros = false;
    if (!text)
        text = most < 6 ? "" : "(null)";
    return (struct body){.text = text, .length = strnlen(text, most)};
}

static int read_number(const char **format, va_list *arguments) {
    int number = 0;
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = 10 * number + **format - '0';
    return number;
}

static void read_flags(const char **format, struct conversion *conversion) {
    for (char c; (c = **format) == '-' || c == '+' || c == ' ' || c == '#' || c == '0'; ++*format) {
        conversion->left |= c == '-';
        conversion->plus |= c == '+';
        conversion->space |= c == ' ';
        conversion->alternate |= c == '#';
        conversion->zeros |= c == '0';
    }
}

// The bytes in an integer argument.
static size_t read_size(const char **format) {
    size_t bytes = sizeof(int);
    for (char c, last = 0;
         (c = **format) == 'h' || c == 'l' || c == 'j' || c == 'z' || c == 't' || c == 'L';
         last = c, ++*format)
        bytes = c == 'h' ? bytes / 2 : c == 'j' || c == last ? sizeof(long long) : sizeof(long);
    return bytes;
}

static uint64_t integer_argument(va_list *arguments, size_t bytes, bool is_signed) {
    if (bytes == sizeof(uint64_t))
        return va_arg(*arguments, uint64_t);
    unsigned spare = 32 - 8 * (unsigned)bytes, raised = va_arg(*arguments, unsigned) << spare;
    return is_signed ? (uint64_t)((int32_t)raised >> spare) : raised >> spare;
}

static void store_count(char *to, size_t bytes, uint64_t count) {
    for (size_t i = 0; i < bytes; i++, count >>= 8)
        to[i] = (char)count;
}

// Returns the count at which the field ends.
static size_t convert(struct output *output, struct conversion *conversion, size_t bytes,
                      va_list *arguments) {
    char letter = conversion->letter, small = letter | 32, digits[MOST_DIGITS];
    bool is_signed = letter == 'd' || letter == 'i';
    struct body body = {.text = digits, .length = 1};
    if (is_signed || letter == 'u' || letter == 'o' || small == 'x' || letter == 'p') {
        uint64_t value =
            integer_argument(arguments, letter == 'p' ? sizeof(void *) : bytes, is_signed);
        body = integer_body(conversion, value, digits + MOST_DIGITS);
        if (letter == 'p' && !value)
            body = (struct body){.text = "(nil)", .length = 5};
    } else if (letter == 's') {
        body = text_body(conversion, va_arg(*arguments, const char *));
    } else if (letter == 'n') {
        store_count(va_arg(*arguments, char *), bytes, output->count);
        return 0;
    } else if (__epu_passes_doubles() && (small == 'a' || (small >= 'e' && small <= 'g'))) {
        return __epu_format_double(output, conversion, va_arg(*arguments, double));
    } else {
        digits[0] = letter == 'c' ? (char)va_arg(*arguments, int) : letter;
        conversion->zeros = false;
    }
    size_t end =
        __epu_begin_field(output, conversion, body.sign, body.hex, body.zeros + body.length);
    for (size_t i = 0; i < body.zeros + body.length; i++)
        put(output, i < body.zeros ? '0' : body.text[i - body.zeros]);
    return end;
}

// Handles what follows a '%', and returns the rest of the format.
static const char *put_field(struct output *output, const char *format, va_list *arguments) {
    struct conversion conversion = {.precision = -1};
    read_flags(&format, &conversion);
    int width = read_number(&format, arguments);
    conversion.left |= width < 0;
    conversion.width = width < 0 ? -width : width;
    if (*format == '.') {
        format++;
        conversion.precision = read_number(&format, arguments);
    }
    size_t bytes = read_size(&format);
    conversion.letter = *format;
    if (!conversion.letter)
        return format;
    for (size_t end = convert(output, &conversion, bytes, arguments); output->count < end;)
        put(output, ' ');
    return format + 1;
}

__attribute__((noinline)) size_t __epu_format(char *window, size_t first, size_t size,
                                              const char *format, va_list arguments) {
    struct output output = {window, first, size, 0};
    va_list rest;
    va_copy(rest, arguments);
    for (char c; (c = *format++);) {
        if (c == '%')
            format = put_field(&output, format, &rest);
        else
            put(&output, c);
    }
    va_end(rest);
    return output.count;
}

int vsnprintf(char *restrict to, size_t size, const char *restrict format, va_list arguments) {
    size_t room = size ? size - 1 : 0, length = __epu_format(to, 0, room, format, arguments);
    if (size)
        to[length < room ? length : room] = 0;
    return (int)length;
}

int vsprintf(char *restrict to, const char *restrict format, va_list arguments) {
    return vsnprintf(to, INT32_MAX, format, arguments);
}

int snprintf(char *restrict to, size_t size, const char *restrict format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf(char *restrict to, const char *restrict format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf(to, format, arguments);
    va_end(arguments);
    return length;
}
