#include "isa/format.h"

#include "isa/floats.h"
#include "isa/support/locale.h"

#include <inttypes.h>

enum { GREATEST_WIDTH = 64, DEFAULT_PRECISION = 6 };

// Stops growing past the greatest width, which every caller refuses.
static int read_number(const char **cursor) {
    int number = 0;
    for (; **cursor >= '0' && **cursor <= '9'; ++*cursor)
        if (number <= GREATEST_WIDTH)
            number = number * 10 + **cursor - '0';
    return number;
}

static bool read_fraction_bits(const char **cursor, struct isa_conversion *conversion,
                               epu_error *error) {
    const char *digits = *cursor;
    conversion->fraction_bits = (unsigned)read_number(cursor);
    return (*cursor != digits && conversion->fraction_bits <= 31) ||
           isa_fail(error, "%%q needs a number of fraction bits from 0 to 31, as in %%q24");
}

bool isa_conversion_parse(const char **cursor, struct isa_conversion *conversion,
                          epu_error *error) {
    const char *start = (*cursor)++;
    *conversion = (struct isa_conversion){.precision = -1, .fraction_bits = 16};
    for (; **cursor == '-' || **cursor == '0'; ++*cursor)
        *(**cursor == '-' ? &conversion->left_aligned : &conversion->zero_padded) = true;
    conversion->width = read_number(cursor);
    if (**cursor == '.') {
        ++*cursor;
        conversion->precision = read_number(cursor);
    }
    if (conversion->width > GREATEST_WIDTH || conversion->precision > GREATEST_WIDTH)
        return isa_fail(error, "a width or precision in a format is at most %d", GREATEST_WIDTH);
    char letter = **cursor;
    if (!letter || !strchr("duxcfqgh%", letter))
        return isa_fail(error,
                        "unknown conversion '%.*s'; use %%d %%u %%x %%c %%f %%qN %%g %%h or %%%%",
                        (int)(*cursor - start) + (letter > ' ' && letter <= '~'), start);
    ++*cursor;
    conversion->letter = letter == 'f' ? 'q' : letter;
    return letter != 'q' || read_fraction_bits(cursor, conversion, error);
}

static void spell(const struct isa_conversion *conversion, uint32_t value, char *digits,
                  size_t capacity) {
    ISA_USE_C_LOCALE;
    int precision = conversion->precision < 0 ? DEFAULT_PRECISION : conversion->precision;
    switch (conversion->letter) {
    case 'd':
        snprintf(digits, capacity, "%.*" PRId32, conversion->precision, (int32_t)value);
        return;
    case 'u':
        snprintf(digits, capacity, "%.*" PRIu32, conversion->precision, value);
        return;
    case 'x':
        snprintf(digits, capacity, "%.*" PRIx32, conversion->precision, value);
        return;
    case 'c':
    case '%':
        snprintf(digits, capacity, "%c", conversion->letter == 'c' ? (int)(value & 0xff) : '%');
        return;
    case 'q':
        snprintf(digits, capacity, "%.*f", precision,
                 ldexp((int32_t)value, -(int)conversion->fraction_bits));
        break;
    default: {
        float real =
            conversion->letter == 'g' ? isa_f32_value(value) : isa_f16_value((uint16_t)value);
        snprintf(digits, capacity, "%.*g", precision, isnan(real) ? NAN : real);
    }
    }
}

void isa_conversion_print(const struct isa_conversion *conversion, uint32_t value,
                          struct isa_buffer *text) {
    char digits[2 * GREATEST_WIDTH];
    spell(conversion, value, digits, sizeof digits);
    int padding = conversion->width - (int)strlen(digits);
    if (conversion->zero_padded && !conversion->left_aligned && padding > 0) {
        int sign = digits[0] == '-';
        isa_buffer_printf(text, "%.*s%0*d%s", sign, "-", padding, 0, digits + sign);
    } else {
        isa_buffer_printf(
            text, "%*s", conversion->left_aligned ? -conversion->width : conversion->width, digits);
    }
}

bool isa_format_check(const char *format, unsigned values, epu_error *error) {
    unsigned wanted = 0;
    for (const char *cursor = format; (cursor = strchr(cursor, '%'));) {
        struct isa_conversion conversion;
        if (!isa_conversion_parse(&cursor, &conversion, error))
            return false;
        wanted += conversion.letter != '%';
    }
    return wanted == values || isa_fail(error, "the format takes %u value%s, but has %u", wanted,
                                        wanted == 1 ? "" : "s", values);
}
