#include "tools/protocol/messages.h"

#include "tools/protocol/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, ESCAPE_BYTES = sizeof "\\ud800" - 1 };

// A client may have left the file non-blocking.
static bool should_retry(int file, short event) {
    if (errno == EAGAIN)
        poll(&(struct pollfd){file, event, 0}, 1, -1);
    return errno == EAGAIN || errno == EINTR;
}

bool message_fill(struct message_reader *reader) {
    struct isa_buffer *bytes = &reader->bytes;
    char block[BLOCK_BYTES];
    ssize_t got;
    while ((got = read(reader->file, block, sizeof block)) < 0 &&
           should_retry(reader->file, POLLIN))
        continue;
    if (got <= 0)
        return false;
    if (reader->used)
        memmove(bytes->data, bytes->data + reader->used, bytes->size - reader->used);
    bytes->size -= reader->used;
    reader->used = 0;
    isa_buffer_append(bytes, block, (size_t)got);
    return !bytes->failed;
}

// ---- Headers

struct header {
    size_t bytes;
    uint64_t length;
    bool has_length;
};

static bool parse_field(const char *line, const char *end, struct header *header) {
    static const char name[] = "Content-Length:";
    if ((size_t)(end - line) < strlen(name) || strncasecmp(line, name, strlen(name)) != 0)
        return memchr(line, ':', (size_t)(end - line));
    const char *digits = line + strlen(name) + strspn(line + strlen(name), " \t");
    char *after;
    if (header->has_length || *digits < '0' || *digits > '9')
        return false;
    header->length = strtoull(digits, &after, 10);
    header->has_length = true;
    return after + strspn(after, " \t\r") == end;
}

// A bare LF may end a line, and empty lines may come first, as when a shell script is the client.
static enum message_result parse_header(const char *text, size_t size, struct header *header) {
    size_t room = size < MESSAGE_MAX_HEADER_BYTES ? size : MESSAGE_MAX_HEADER_BYTES;
    bool has_fields = false;
    for (const char *line = text, *end; (end = memchr(line, '\n', room - header->bytes));
         line = end + 1) {
        bool is_empty = end == line || (end == line + 1 && *line == '\r');
        header->bytes = (size_t)(end + 1 - text);
        if (is_empty && has_fields)
            return header->has_length ? MESSAGE_READY : MESSAGE_BROKEN;
        if (!is_empty && !parse_field(line, end, header))
            return MESSAGE_BROKEN;
        has_fields |= !is_empty;
    }
    return size > room ? MESSAGE_BROKEN : MESSAGE_INCOMPLETE;
}

// ---- Bodies

// `thirds` are the possible digits after "\ud".
static bool is_surrogate(const char *text, const char *end, const char *thirds) {
    return end - text >= ESCAPE_BYTES && text[0] == '\\' && text[1] == 'u' &&
           (text[2] | 0x20) == 'd' && strchr(thirds, text[3] | 0x20);
}

// An editor's buffer may hold half of a UTF-16 pair, which Jansson would refuse.
static void mend_surrogates(char *text, const char *end) {
    for (; text < end; text++) {
        if (is_surrogate(text, end, "89ab") && is_surrogate(text + ESCAPE_BYTES, end, "cdef"))
            text += ESCAPE_BYTES;
        else if (is_surrogate(text, end, "89abcdef"))
            memcpy(text, (char[]){'\\', 'u', 'f', 'f', 'f', 'd'}, ESCAPE_BYTES);
        else if (*text == '\\' && text + 1 < end)
            text++;
    }
}

static bool parse_body(char *text, size_t size, json_t **message, epu_error *error) {
    json_error_t fault;
    utf8_mend(text, size);
    mend_surrogates(text, text + size);
    if (!(*message = json_loadb(text, size, JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault)))
        return isa_fail(error, "a message is not JSON: %s", fault.text);
    if (json_is_object(*message))
        return true;
    json_decref(*message);
    return isa_fail(error, "a message is not a JSON object");
}

enum message_result message_take(struct message_reader *reader, json_t **message,
                                 epu_error *error) {
    size_t size = reader->bytes.size - reader->used;
    size_t skipped = reader->to_skip < size ? (size_t)reader->to_skip : size;
    reader->to_skip -= skipped;
    reader->used += skipped;
    if (!(size -= skipped))
        return MESSAGE_INCOMPLETE;
    char *text = reader->bytes.data + reader->used;
    struct header header = {0};
    enum message_result result = parse_header(text, size, &header);
    if (result == MESSAGE_BROKEN)
        isa_error_set(error, "a message does not start with a valid Content-Length header");
    if (result != MESSAGE_READY)
        return result;
    if (header.length > MESSAGE_MAX_BYTES) {
        reader->used += header.bytes;
        reader->to_skip = header.length;
        isa_error_set(error, "a message of %" PRIu64 " bytes is over the limit of %d MiB",
                      header.length, MESSAGE_MAX_BYTES >> 20);
        return MESSAGE_REFUSED;
    }
    if (header.length > size - header.bytes)
        return MESSAGE_INCOMPLETE;
    reader->used += header.bytes + header.length;
    return parse_body(text + header.bytes, header.length, message, error) ? MESSAGE_READY
                                                                          : MESSAGE_REFUSED;
}

void message_reader_free(struct message_reader *reader) {
    isa_buffer_free(&reader->bytes);
}

// ---- Writing

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && !should_retry(file, POLLOUT))
            return false;
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool message_write(int file, json_t *message) {
    struct isa_buffer body = {0}, whole = {0};
    json_append(&body, message, JSON_COMPACT);
    isa_buffer_printf(&whole, "Content-Length: %zu\r\n\r\n", body.size);
    isa_buffer_append(&whole, body.data, body.size);
    bool is_written = !body.failed && !whole.failed && write_all(file, whole.data, whole.size);
    isa_buffer_free(&body);
    isa_buffer_free(&whole);
    json_decref(message);
    return is_written;
}
