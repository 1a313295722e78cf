#include "tools/base/files/contents.h"

#include "isa/support/text.h"
#include "tools/base/error.h"

#include <string.h>
#include <strings.h>

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, BLOCK_BYTES = 1 << 15, MAX_FEED_BYTES = 1 << 30 };

static bool ends_at(const char *path, size_t end, const char *ending) {
    size_t length = strlen(ending);
    return end >= length && strncasecmp(path + end - length, ending, length) == 0;
}

bool path_ends_with(const char *path, const char *ending) {
    return ends_at(path, strlen(path), ending);
}

bool path_has_format(const char *path, const char *ending) {
    return ends_at(path, strlen(path) - (path_ends_with(path, ".gz") ? 3 : 0), ending);
}

static bool read_raw(const char *path, size_t size_limit, struct isa_buffer *contents,
                     epu_error *error) {
    if (isa_buffer_read_file(contents, path, size_limit, error))
        return true;
    isa_buffer_free(contents);
    return false;
}

void *epu_read_file(const char *path, size_t size_limit, size_t *size, epu_error *error) {
    struct isa_buffer contents = {0};
    if (read_raw(path, size_limit, &contents, error) && size)
        *size = contents.size;
    return contents.data;
}

char *epu_read_text(const char *path, size_t size_limit, size_t *size, epu_error *error) {
    struct isa_buffer text = {0};
    if (!isa_text_read(&text, path, size_limit, error))
        isa_buffer_free(&text);
    else if (size)
        *size = text.size;
    return text.data;
}

// Runs inflate or deflate over the rest of `from`, and returns zlib's last status.
static int pump(z_stream *stream, int (*step)(z_stream *, int), int last_flush,
                const struct isa_buffer *from, struct isa_buffer *to, size_t size_limit) {
    int status = Z_OK;
    while (status == Z_OK && !to->failed && to->size <= size_limit) {
        unsigned char block[BLOCK_BYTES];
        size_t left = from->size - (size_t)((const char *)stream->next_in - from->data);
        stream->avail_in = left < MAX_FEED_BYTES ? (uInt)left : MAX_FEED_BYTES;
        stream->next_out = block;
        stream->avail_out = sizeof block;
        status = step(stream, left < MAX_FEED_BYTES ? last_flush : Z_NO_FLUSH);
        isa_buffer_append(to, block, sizeof block - stream->avail_out);
        stream->next_out = NULL;
    }
    return status;
}

static bool unpack(const struct isa_buffer *packed, size_t size_limit, struct isa_buffer *contents,
                   epu_error *error) {
    z_stream stream = {.next_in = (const Bytef *)packed->data};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return fail_no_memory(error);
    int status;
    do // a gzip file may be several joined together
        status = pump(&stream, inflate, Z_NO_FLUSH, packed, contents, size_limit);
    while (status == Z_STREAM_END && stream.avail_in > 0 && inflateReset(&stream) == Z_OK);
    inflateEnd(&stream);
    if (contents->failed || status == Z_MEM_ERROR)
        return fail_no_memory(error);
    if (contents->size > size_limit)
        return epu_fail(error, "unpacks to more than the limit of %zu bytes", size_limit);
    return status == Z_STREAM_END || epu_fail(error, "the gzip data is truncated or damaged");
}

bool contents_read(const char *path, size_t size_limit, struct isa_buffer *contents,
                   epu_error *error) {
    if (!read_raw(path, size_limit, contents, error))
        return false;
    if (contents->size < 2 || memcmp(contents->data, "\x1f\x8b", 2) != 0)
        return true;
    struct isa_buffer packed = *contents;
    *contents = (struct isa_buffer){0};
    bool unpacked = unpack(&packed, size_limit, contents, error);
    isa_buffer_free(&packed);
    if (!unpacked)
        isa_buffer_free(contents);
    return unpacked || fail_in(error, "%s", path);
}

static bool pack(const struct isa_buffer *contents, struct isa_buffer *packed) {
    z_stream stream = {.next_in = (const Bytef *)contents->data};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    int status = pump(&stream, deflate, Z_FINISH, contents, packed, SIZE_MAX);
    deflateEnd(&stream);
    return status == Z_STREAM_END && !packed->failed;
}

bool contents_stage(struct output_batch *batch, const char *path, const struct isa_buffer *contents,
                    epu_error *error) {
    if (contents->failed)
        return fail_no_memory(error);
    if (!path_ends_with(path, ".gz"))
        return output_stage(batch, path, contents->data, contents->size, error);
    struct isa_buffer packed = {0};
    bool staged = pack(contents, &packed)
                      ? output_stage(batch, path, packed.data, packed.size, error)
                      : fail_no_memory(error);
    isa_buffer_free(&packed);
    return staged;
}

bool contents_write(const char *path, const struct isa_buffer *contents, epu_error *error) {
    struct output_batch batch = {0};
    return contents_stage(&batch, path, contents, error) && output_commit(&batch, error);
}
