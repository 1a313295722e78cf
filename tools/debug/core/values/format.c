#include "tools/debug/core/values/format.h"

#include "isa/floats.h"
#include "tools/debug/core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool parse_letter(char **cursor, struct format *format, epu_error *error) {
    static const char sizes[] = "bhw";
    char letter = *(*cursor)++;
    if (strchr(sizes, letter)) {
        format->bytes = 1u << (strchr(sizes, letter) - sizes);
    } else if (letter == 'm') {
        format->is_heat_map = true;
    } else if (letter == 'f' || letter == 'q') {
        unsigned long bits = letter == 'f'        ? 16
                             : is_digit(**cursor) ? strtoul(*cursor, cursor, 10)
                                                  : 32;
        if (bits > 31)
            return isa_fail(error, "/q needs a number of fraction bits from 0 to 31, as in /q24");
        format->letter = 'q';
        format->fraction_bits = (uint32_t)bits;
    } else if (strchr("duxotcgasi", letter)) {
        format->letter = letter;
    } else {
        return isa_fail(error, "there is no format /%c; `help formats` lists them",
                        letter > ' ' && letter <= '~' ? letter : '?');
    }
    return true;
}

bool format_parse(char **text, struct format *format, epu_error *error) {
    *format = (struct format){0};
    if (**text != '/')
        return true;
    char *cursor = *text + 1;
    if (is_digit(*cursor)) {
        format->count = strtoull(cursor, &cursor, 10);
        if (format->count == 0 || format->count > UINT32_MAX)
            return isa_fail(error, "a format's count is from 1 to %u", UINT32_MAX);
    }
    while (*cursor && !strchr(" \t($%", *cursor))
        if (!parse_letter(&cursor, format, error))
            return false;
    *text = text_trim(cursor);
    return true;
}

struct format format_for(struct format format, struct value_type type) {
    if (!format.bytes)
        format.bytes = (uint32_t)epu_type_bytes(type.type) << type.is_wide;
    if (format.letter)
        return format;
    format.letter = type.type == EPU_FX ? 'q' : type.type >= EPU_F16 ? 'g' : 'n';
    if (type.is_wide && type.type == EPU_U32)
        format.letter = 'u';
    format.fraction_bits = type.fraction_bits;
    return format;
}

// A value that needs more bits than the format has keeps all 64.
static bool fits(const struct format *format, int64_t value) {
    if (format->bytes == sizeof value)
        return false;
    int64_t span = INT64_C(1) << 8 * format->bytes;
    return value >= -span / 2 && value < span;
}

static uint64_t as_unsigned(const struct format *format, int64_t value) {
    return (uint64_t)(fits(format, value) ? value & ((INT64_C(1) << 8 * format->bytes) - 1)
                                          : value);
}

static int64_t as_signed(const struct format *format, int64_t value) {
    if (!fits(format, value))
        return value;
    int64_t span = INT64_C(1) << 8 * format->bytes;
    return value >= span / 2 ? value - span : value;
}

double format_magnitude(const struct format *format, int64_t value) {
    double real;
    memcpy(&real, &value, sizeof real);
    switch (format->letter) {
    case 'n':
        return (double)value;
    case 'd':
        return (double)as_signed(format, value);
    case 'q':
        return ldexp((double)as_signed(format, value), -(int)format->fraction_bits);
    case 'g':
        if (format->bytes == sizeof real)
            return real;
        return format->bytes == 2 ? isa_f16_value((uint16_t)value) : isa_f32_value((uint32_t)value);
    default:
        return (double)as_unsigned(format, value);
    }
}

// With enough decimals to tell any two values apart.
static void spell_fixed(const struct format *format, int64_t value, bool is_in_table,
                        struct value_text *out) {
    int decimals = (int)(format->fraction_bits * 30103 / 100000) + 1;
    int length =
        snprintf(out->text, sizeof out->text, "%.*f", decimals, format_magnitude(format, value));
    while (!is_in_table && out->text[length - 1] == '0' && out->text[length - 2] != '.')
        out->text[--length] = '\0';
}

static void spell_binary(uint64_t bits, struct value_text *out) {
    int count = bits ? 64 - __builtin_clzll(bits) : 1;
    for (int i = 0; i < count; i++)
        out->text[i] = (char)('0' + (bits >> (count - 1 - i) & 1));
}

struct value_text format_value(const struct format *format, int64_t value, bool is_in_table) {
    struct value_text out = {""};
    uint64_t bits = as_unsigned(format, value);
    switch (format->letter) {
    case 'u':
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
        break;
    case 'a':
    case 'x':
        snprintf(out.text, sizeof out.text, "0x%0*" PRIx64,
                 is_in_table ? 2 * (int)format->bytes : 1, bits);
        break;
    case 'o':
        snprintf(out.text, sizeof out.text, "0o%" PRIo64, bits);
        break;
    case 't':
        spell_binary(bits, &out);
        break;
    case 'c':
        snprintf(out.text, sizeof out.text,
                 (uint8_t)bits >= ' ' && (uint8_t)bits <= '~' ? "'%c'" : "'\\x%02x'",
                 (uint8_t)bits);
        break;
    case 'q':
        spell_fixed(format, value, is_in_table, &out);
        break;
    case 'g':
        snprintf(out.text, sizeof out.text, "%.*g", format->bytes == 8 ? 16 : 7,
                 format_magnitude(format, value));
        break;
    default:
        snprintf(out.text, sizeof out.text, "%" PRId64,
                 format->letter == 'd' ? as_signed(format, value) : value);
    }
    return out;
}
