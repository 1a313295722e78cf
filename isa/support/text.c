#include "isa/support/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

struct isa_encoding {
    const char *name;  // iconv's; NULL for UTF-8
    const char *start; // of a file, with ? for any byte but zero
    size_t start_size;
    size_t mark_size;
};

static const struct isa_encoding encodings[] = {
    {NULL, "\xef\xbb\xbf", 3, 3},       {"UTF-32LE", "\xff\xfe\0\0", 4, 4},
    {"UTF-32BE", "\0\0\xfe\xff", 4, 4}, {"UTF-16LE", "\xff\xfe", 2, 2},
    {"UTF-16BE", "\xfe\xff", 2, 2},     {"UTF-16LE", "?\0?\0", 4, 0},
    {"UTF-16BE", "\0?\0?", 4, 0},
};

static bool starts_as(const struct isa_encoding *encoding, const char *bytes, size_t size) {
    for (size_t i = 0; i < encoding->start_size; i++)
        if (i == size || (encoding->start[i] == '?' ? !bytes[i] : bytes[i] != encoding->start[i]))
            return false;
    return true;
}

const struct isa_encoding *isa_text_encoding(const void *bytes, size_t size) {
    for (size_t i = 0; i < ISA_COUNT(encodings); i++)
        if (starts_as(&encodings[i], bytes, size))
            return &encodings[i];
    return NULL;
}

// Appends to `out`. Returns 0, or the errno value of the failure.
static int convert(const char *from, const char *to, char *bytes, size_t size,
                   struct isa_buffer *out) {
    iconv_t converter = iconv_open(to, from);
    if (converter == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr): iconv's own sign of failure
        return errno;
    int cause;
    do {
        char block[16384], *end = block;
        size_t room = sizeof block;
        cause = iconv(converter, &bytes, &size, &end, &room) == (size_t)-1 ? errno : 0;
        isa_buffer_append(out, block, sizeof block - room);
    } while (cause == E2BIG);
    iconv_close(converter);
    return out->failed ? ENOMEM : cause;
}

bool isa_text_decode(struct isa_buffer *text, const char *name, epu_error *error) {
    const struct isa_encoding *encoding = isa_text_encoding(text->data, text->size);
    if (!encoding)
        return true;
    text->size -= encoding->mark_size;
    memmove(text->data, text->data + encoding->mark_size, text->size + 1);
    if (!encoding->name)
        return true;
    struct isa_buffer plain = {0};
    int cause = convert(encoding->name, "UTF-8", text->data, text->size, &plain);
    isa_buffer_free(text);
    *text = plain;
    return !cause || isa_fail(error, "%s: cannot read it as %s: %s", name, encoding->name,
                              cause == EINVAL ? "it is cut short" : strerror(cause));
}

bool isa_text_read(struct isa_buffer *text, const char *path, size_t size_limit, epu_error *error) {
    return isa_buffer_read_file(text, path, size_limit, error) &&
           isa_text_decode(text, path, error);
}

void isa_text_encode(struct isa_buffer *text, const struct isa_encoding *encoding) {
    if (!encoding || text->failed)
        return;
    struct isa_buffer saved = {0};
    isa_buffer_append(&saved, encoding->start, encoding->mark_size);
    if (!encoding->name)
        isa_buffer_append(&saved, text->data, text->size);
    else if (convert("UTF-8", encoding->name, text->data, text->size, &saved))
        saved.failed = true;
    isa_buffer_free(text);
    *text = saved;
}
