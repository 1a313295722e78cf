#include "tools/base/markup.h"

#include <stdint.h>
#include <string.h>

// The bytes of the character at `text`, or 0 if XML does not allow it.
static size_t character_length(const unsigned char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= ' ' || *text == '\t' || *text == '\n';
    size_t length = *text >= 0xf8   ? 0
                    : *text >= 0xf0 ? 4
                    : *text >= 0xe0 ? 3
                    : *text >= 0xc0 ? 2
                                    : 0;
    uint32_t code = *text & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_excluded = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || is_excluded ? 0 : length;
}

void markup_append(struct isa_buffer *markup, const char *text) {
    static const char specials[] = "<>&\"'";
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    while (*text) {
        const char *special = strchr(specials, *text);
        size_t length = character_length((const unsigned char *)text);
        if (special)
            isa_buffer_printf(markup, "%s", entities[special - specials]);
        else if (length)
            isa_buffer_append(markup, text, length);
        else
            isa_buffer_printf(markup, "\xef\xbf\xbd");
        text += length ? length : 1;
    }
}
