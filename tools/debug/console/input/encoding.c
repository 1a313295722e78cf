#include "tools/debug/console/input/encoding.h"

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
