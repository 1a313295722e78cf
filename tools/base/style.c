#include "tools/base/style.h"

#include "isa/support/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool style_is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(fileno(stream));
}

bool style_has_colour(FILE *stream) {
    const char *no_color = getenv("NO_COLOR");
    return !(no_color && *no_color) && style_is_terminal(stream);
}

const char *style_code(FILE *stream, enum style style) {
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m", "\033[1;31m",
                                        "\033[32m", "\033[33m", "\033[36m"};
    return style_has_colour(stream) ? codes[style] : "";
}

void style_print(FILE *stream, enum style style, const char *format, ...) {
    fputs(style_code(stream, style), stream);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fputs(style_code(stream, STYLE_PLAIN), stream);
}

struct number_text grouped_text(uint64_t number) {
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct number_text grouped = {""};
    char *next = grouped.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return grouped;
}

static struct number_text scaled_text(double value, double ratio, const char *const *units,
                                      size_t unit_count) {
    size_t unit = 0;
    for (; value >= ratio && unit + 1 < unit_count; unit++)
        value /= ratio;
    int decimals = unit == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    struct number_text scaled;
    snprintf(scaled.text, sizeof scaled.text, "%.*f %s", decimals, value, units[unit]);
    return scaled;
}

struct number_text duration_text(double seconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return scaled_text(seconds * 1e9, 1000, units, ISA_COUNT(units));
}

struct number_text bytes_text(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return scaled_text((double)bytes, 1024, units, ISA_COUNT(units));
}
