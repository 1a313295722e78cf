// Reads and writes the members of messages, whatever a client has put in them.
#include "tools/protocol/messages.h"

#include <stdlib.h>

const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t member_integer(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

uint32_t member_count(const json_t *object, const char *key, uint32_t most) {
    int64_t count = member_integer(object, key, 0);
    return count < 0 ? 0 : count > most ? most : (uint32_t)count;
}

bool member_is_true(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

void member_set(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value);
}

json_t *json_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    json_t *string = json_text(text);
    free(text);
    return string;
}

json_t *json_take_text(struct isa_buffer *text) {
    json_t *string = json_text(text->size ? text->data : "");
    isa_buffer_free(text);
    return string;
}
