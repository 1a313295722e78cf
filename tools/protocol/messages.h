// The framing that the Language Server and Debug Adapter Protocols share: a Content-Length header,
// an empty line, and that many bytes of JSON.
#ifndef TOOLS_PROTOCOL_MESSAGES_H
#define TOOLS_PROTOCOL_MESSAGES_H

#include "tools/base/json.h"

#include <stdint.h>

enum { MESSAGE_MAX_BYTES = 16 << 20, MESSAGE_MAX_HEADER_BYTES = 8192 };

// Fill in `file`, and leave the rest 0.
struct message_reader {
    int file;
    struct isa_buffer bytes;
    size_t used;
    uint64_t to_skip; // of a message that was too long
};

enum message_result {
    MESSAGE_READY,
    MESSAGE_INCOMPLETE,
    MESSAGE_REFUSED, // it has been passed over, and the next can be read
    MESSAGE_BROKEN,  // nothing says where the next one starts
};

// Reads once, which waits unless the file is ready. False at its end.
bool message_fill(struct message_reader *reader);
// Takes the next message, a JSON object, out of what has been read.
enum message_result message_take(struct message_reader *reader, json_t **message, epu_error *error);
void message_reader_free(struct message_reader *reader);

// Takes over the message. False if the other side has gone.
bool message_write(int file, json_t *message);

// A member of another type counts as missing, and so does any member of what is not an object.

// "" if it is missing.
const char *member_text(const json_t *object, const char *key);
int64_t member_integer(const json_t *object, const char *key, int64_t otherwise);
// From 0 to `most`, and 0 if it is missing.
uint32_t member_count(const json_t *object, const char *key, uint32_t most);
bool member_is_true(const json_t *object, const char *key);
// Takes over the value.
void member_set(json_t *object, const char *key, json_t *value);

// json_text of what printf would give.
json_t *json_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
// json_text of what the buffer holds, which is then freed.
json_t *json_take_text(struct isa_buffer *text);

#endif
