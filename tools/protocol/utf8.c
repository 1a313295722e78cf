#include "tools/protocol/utf8.h"

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST = 4 }; // and only such a character takes two units

size_t utf8_length(const char *text, size_t size) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (*bytes < 0x80)
        return 1;
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes >= 0xf8 || length > size)
        return 0;
    uint32_t code = *bytes & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void utf8_mend(char *text, size_t size) {
    for (size_t at = 0, length; at < size; at += length ? length : 1)
        if (!(length = utf8_length(text + at, size - at)))
            text[at] = '?';
}

size_t utf8_units(const char *text, size_t size) {
    size_t units = 0;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        length = utf8_length(text + at, size - at);
        units += length == LONGEST ? 2 : 1;
    }
    return units;
}

size_t utf8_offset(const char *text, size_t size, size_t units) {
    size_t at = 0;
    for (size_t passed = 0, length; at < size && passed < units; at += length ? length : 1) {
        length = utf8_length(text + at, size - at);
        passed += length == LONGEST ? 2 : 1;
    }
    return at;
}
