#include "tools/debug/console/input/encoding.h"

#include <stdint.h>
#include <string.h>

// What word processors and web pages put in place of plain characters.
static const struct {
    const char *fancy, *plain;
} plain_spellings[] = {
    {"\ufeff", ""},   {"\u200b", ""},   {"\x1a", ""},    {"\u00a0", " "}, {"\u202f", " "},
    {"\u201c", "\""}, {"\u201d", "\""}, {"\u2018", "'"}, {"\u2019", "'"}, {"\u2013", "-"},
    {"\u2212", "-"},  {"\r", ""},       {"\n", " "},     {"\f", " "},
};

void encoding_append_plain(struct isa_buffer *line, const char *text, size_t length) {
    isa_buffer_append(line, "", 0);
    for (size_t at = 0; at < length;) {
        size_t i = 0;
        while (i < ISA_COUNT(plain_spellings) &&
               strncmp(text + at, plain_spellings[i].fancy, strlen(plain_spellings[i].fancy)) != 0)
            i++;
        if (i < ISA_COUNT(plain_spellings)) {
            isa_buffer_printf(line, "%s", plain_spellings[i].plain);
            at += strlen(plain_spellings[i].fancy);
        } else {
            isa_buffer_append(line, text + at++, 1);
        }
    }
}

static void append_utf8(struct isa_buffer *text, uint32_t point) {
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    isa_buffer_append(text, &(uint8_t){(uint8_t)(first_bits[more] | point >> 6 * more)}, 1);
    while (more--)
        isa_buffer_append(text, &(uint8_t){0x80 | (point >> 6 * more & 0x3f)}, 1);
}

// PowerShell's `>` and Notepad's "Unicode" write UTF-16.
void encoding_convert_utf16(struct isa_buffer *text) {
    const uint8_t *bytes = (const uint8_t *)text->data;
    if (text->size < 2 || text->size % 2)
        return;
    bool is_big_endian = (bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]);
    if (!is_big_endian && !(bytes[0] == 0xff && bytes[1] == 0xfe) && !(bytes[0] && !bytes[1]))
        return;
    struct isa_buffer converted = {0};
    uint32_t high_half = 0;
    for (size_t i = 0; i < text->size; i += 2) {
        uint32_t unit = bytes[i + is_big_endian] | (uint32_t)bytes[i + !is_big_endian] << 8;
        if (unit >> 10 == 0xd800 >> 10)
            high_half = 0x10000 + ((unit & 0x3ff) << 10);
        else
            append_utf8(&converted, unit >> 10 == 0xdc00 >> 10 ? high_half + (unit & 0x3ff) : unit);
    }
    isa_buffer_free(text);
    *text = converted;
}
