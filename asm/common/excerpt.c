#include "asm/common/excerpt.h"

#include <stdio.h>

enum { TAB_WIDTH = 8, WIDEST_LINE = 160 };

// The bytes in the UTF-8 character at `text`, or 0 if it is malformed or a control character.
static size_t printable_length(const char *text, size_t left) {
    uint8_t first = (uint8_t)text[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    size_t length = first < 0xc2 || first > 0xf4 ? 0 : 2u + (first >= 0xe0) + (first >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if (i >= left || (text[i] & 0xc0) != 0x80)
            return 0;
    return length && first == 0xc2 && (uint8_t)text[1] < 0xa0 ? 0 : length;
}

size_t asm_append_visible(struct isa_buffer *out, const char *text, size_t size, size_t column) {
    for (size_t i = 0; i < size; column++) {
        size_t length = printable_length(text + i, size - i);
        if (text[i] == '\t') {
            size_t spaces = TAB_WIDTH - column % TAB_WIDTH;
            isa_buffer_printf(out, "%*s", (int)spaces, "");
            column += spaces - 1;
        } else {
            isa_buffer_append(out, length ? text + i : "?", length ? length : 1);
        }
        i += length ? length : 1;
    }
    return column;
}

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

void asm_append_excerpt(struct isa_buffer *out, const struct asm_excerpt *excerpt, bool colour) {
    const char *line = excerpt->text;
    size_t length = excerpt->length;
    size_t start = at_most(excerpt->column ? excerpt->column - 1 : 0, length);
    size_t first = length > WIDEST_LINE && start > WIDEST_LINE / 2 ? start - WIDEST_LINE / 2 : 0;
    size_t last = at_most(first + WIDEST_LINE, length);
    size_t end = at_most(start + excerpt->marked, last);
    char number[16];
    int margin = snprintf(number, sizeof number, "%5u", excerpt->line);
    isa_buffer_printf(out, "%s | %s", number, first ? "..." : "");
    size_t caret = asm_append_visible(out, line + first, start - first, first ? 3 : 0);
    size_t after = asm_append_visible(out, line + start, end - start, caret);
    asm_append_visible(out, line + end, last - end, after);
    isa_buffer_printf(out, "%s\n", last < length ? "..." : "");
    if (!excerpt->column)
        return;
    isa_buffer_printf(out, "%*s | %*s%s^", margin, "", (int)caret, "", colour ? "\033[1;32m" : "");
    while (++caret < after)
        isa_buffer_append(out, "~", 1);
    isa_buffer_printf(out, "%s\n", colour ? "\033[0m" : "");
}
