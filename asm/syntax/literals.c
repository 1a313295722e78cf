// Names, numbers and strings, and words for the characters that have no place in source text.
#include "asm/syntax/syntax.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400, NOT_A_DIGIT = 99 };

static bool has_matched_braces(const char *text) {
    for (; (text = strpbrk(text, "{}")); text++) {
        size_t inside = strcspn(text + 1, "{}");
        if (*text == '}' || !inside || text[inside + 1] != '}')
            return false;
        text += inside + 1;
    }
    return true;
}

struct asm_name *asm_read_name(struct asm_parser *parser, const char *text, size_t length,
                               struct asm_location location) {
    if (length >= ASM_MAX_TOKEN_BYTES) {
        asm_parser_fault(parser, location, "a name is longer than the limit of %d bytes",
                         ASM_MAX_TOKEN_BYTES - 1);
        return NULL;
    }
    struct asm_name *name = asm_intern(parser->session, text, length);
    if (!name->pasted || has_matched_braces(text))
        return name;
    asm_parser_fault(parser, location, "braces in a name must hold a parameter, as in ld.{type}");
    return NULL;
}

static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    char letter = (char)(digit | 0x20);
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : NOT_A_DIGIT;
}

static unsigned base_of(const char *text, size_t length) {
    if (length < 3 || text[0] != '0')
        return 10;
    char letter = (char)(text[1] | 0x20);
    return letter == 'x' ? 16 : letter == 'b' ? 2 : letter == 'o' ? 8 : 10;
}

// False if a character is no digit of the base.
static bool read_digits(const char *text, size_t length, unsigned base, uint64_t *value,
                        bool *overflow) {
    bool any = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '_')
            continue;
        if (digit_value(text[i]) >= base)
            return false;
        any = true;
        *overflow |= __builtin_mul_overflow(*value, base, value);
        *overflow |= __builtin_add_overflow(*value, digit_value(text[i]), value);
    }
    return any;
}

static bool read_format(const char *suffix, struct asm_expression *number) {
    uint64_t bits = 0;
    bool overflow = false;
    number->detail = 16;
    if (!*suffix)
        return true;
    if (!read_digits(suffix + 1, strlen(suffix + 1), 10, &bits, &overflow) || overflow)
        return false;
    number->detail = (uint8_t)bits;
    if ((*suffix | 0x20) == 'q')
        return bits <= 32;
    number->kind = ASM_EXPRESSION_FLOAT;
    return (*suffix | 0x20) == 'f' && (bits == 16 || bits == 32);
}

static bool read_real(const char *text, size_t length, struct asm_expression *number) {
    char plain[LONGEST_NUMBER + 1], *suffix;
    size_t used = 0;
    if (length > LONGEST_NUMBER)
        return false;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '_')
            plain[used++] = text[i];
    plain[used] = '\0';
    number->kind = ASM_EXPRESSION_FIXED;
    number->real = strtod(plain, &suffix);
    return read_format(suffix, number);
}

static bool is_local_label(const char *text, size_t length) {
    return (text[length - 1] == 'f' || text[length - 1] == 'b') &&
           strspn(text, "0123456789") == length - 1;
}

struct asm_expression *asm_read_number(struct asm_parser *parser, const char *text, size_t length,
                                       struct asm_location location) {
    struct asm_expression *number = asm_leaf(parser, ASM_EXPRESSION_INTEGER, location);
    unsigned base = base_of(text, length), prefix = base == 10 ? 0 : 2;
    uint64_t value = 0;
    bool overflow = false;
    if (read_digits(text + prefix, length - prefix, base, &value, &overflow)) {
        number->integer = (int64_t)value;
        number->kind = value > INT64_MAX ? ASM_EXPRESSION_HUGE : ASM_EXPRESSION_INTEGER;
        if (overflow)
            asm_parser_fault(parser, location, "this number does not fit in 64 bits");
        else if (base == 10 && text[0] == '0' && value > 7)
            asm_parser_fault(parser, location,
                             "a leading zero is ambiguous; drop it, or write 0o for octal");
        else
            return number;
    } else if (is_local_label(text, length)) {
        number->kind = ASM_EXPRESSION_LOCAL;
        number->name = asm_intern(parser->session, text, length);
        return number;
    } else if (base != 10 || !read_real(text, length, number)) {
        asm_parser_fault(parser, location, "'%.40s' is not a number", text);
    } else if (isinf(number->real)) {
        asm_parser_fault(parser, location, "this number is too large");
    } else {
        return number;
    }
    return NULL;
}

// Reads the escape after a backslash. -1 if there is none such.
static int read_escape(const char **cursor) {
    static const char letters[] = "abefnrtv\\\"'?", bytes[] = "\a\b\033\f\n\r\t\v\\\"'?";
    const char *letter = **cursor ? strchr(letters, **cursor) : NULL;
    if (letter) {
        ++*cursor;
        return bytes[letter - letters];
    }
    unsigned base = **cursor == 'x' ? 16 : 8, digits = 0, value = 0;
    *cursor += base == 16;
    for (; digits < (base == 16 ? 2u : 3u) && digit_value(**cursor) < base; digits++)
        value = value * base + digit_value(*(*cursor)++);
    return digits && value <= UINT8_MAX ? (int)value : -1;
}

struct asm_expression *asm_read_quoted(struct asm_parser *parser, const char *text, size_t length,
                                       struct asm_location location) {
    struct isa_buffer *bytes = &parser->session->scratch;
    for (const char *cursor = text + 1; cursor < text + length - 1;) {
        const char *start = cursor++;
        int byte = *start == '\\' ? read_escape(&cursor) : (uint8_t)*start;
        if (byte < 0) {
            location.column += (uint32_t)(start - text);
            location.length = 2;
            asm_parser_fault(parser, location, "unknown escape '%.2s'", start);
            bytes->size = 0;
            return NULL;
        }
        isa_buffer_append(bytes, &(uint8_t){(uint8_t)byte}, 1);
    }
    struct asm_name *string = asm_intern_buffer(parser->session, bytes);
    struct asm_expression *literal = asm_leaf(parser, ASM_EXPRESSION_STRING, location);
    literal->name = string;
    if (text[0] == '"')
        return literal;
    if (string->length != 1) {
        asm_parser_fault(parser, location, "single quotes hold one byte; a string takes \"");
        return NULL;
    }
    literal->kind = ASM_EXPRESSION_INTEGER;
    literal->integer = (uint8_t)string->text[0];
    return literal;
}

// What word processors and web pages put in place of ASCII.
static const struct {
    uint32_t first, last;
    const char *what, *remedy;
} look_alikes[] = {
    {0x001b, 0x001b, "a terminal's colour code", "save the text without colour"},
    {0x00a0, 0x00a0, "a no-break space", "use a plain space"},
    {0x202f, 0x202f, "a narrow no-break space", "use a plain space"},
    {0x2000, 0x200a, "a typographic space", "use a plain space"},
    {0x3000, 0x3000, "a full-width space", "use a plain space"},
    {0x200b, 0x200f, "an invisible character", "delete it"},
    {0x2018, 0x201b, "a curly quote", "use a straight '"},
    {0x201c, 0x201f, "a curly quote", "use a straight \""},
    {0x2010, 0x2015, "a typographic dash", "use -"},
    {0x2212, 0x2212, "a typographic minus sign", "use -"},
    {0x00d7, 0x00d7, "a multiplication sign", "use *"},
    {0x2026, 0x2026, "an ellipsis character", "use three dots"},
    {0xff01, 0xff5e, "a full-width character", "use its ASCII form"},
};

// A lone byte is taken as Windows-1252, whose quotes and dashes lie where Latin-1 has none.
static uint32_t code_point(const char *text, size_t length) {
    static const uint16_t windows[] = {0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014};
    uint32_t code = (uint8_t)text[0];
    if (length == 1)
        return code - 0x91 < ISA_COUNT(windows) ? windows[code - 0x91] : code;
    code &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fu);
    return code;
}

void asm_reject_character(struct asm_parser *parser, const char *text, size_t length,
                          struct asm_location location) {
    uint32_t code = code_point(text, length);
    for (size_t i = 0; i < ISA_COUNT(look_alikes); i++)
        if (code >= look_alikes[i].first && code <= look_alikes[i].last)
            asm_parser_fault(parser, location, "%s (U+%04X); %s", look_alikes[i].what, code,
                             look_alikes[i].remedy);
    if (code == '#')
        asm_parser_fault(
            parser, location,
            "unexpected '#'; comments start with ';' or '//', and constants stand bare");
    else if (code > ' ' && code < 0x7f)
        asm_parser_fault(parser, location, "unexpected '%c'", (char)code);
    else if (length == 1)
        asm_parser_fault(parser, location, "unexpected byte 0x%02x", (uint8_t)text[0]);
    else
        asm_parser_fault(
            parser, location,
            "unexpected character U+%04X; only strings and comments may go beyond ASCII", code);
}
