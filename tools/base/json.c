#include "tools/base/json.h"

#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    char *copy = string ? NULL : strdup(text);
    if (!copy)
        return string;
    for (char *c = copy; *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    string = json_string(copy);
    free(copy);
    return string;
}

static int append_piece(const char *piece, size_t size, void *text) {
    isa_buffer_append(text, piece, size);
    return 0;
}

void json_append(struct isa_buffer *text, const json_t *value, size_t flags) {
    if (!value || json_dump_callback(value, append_piece, text, flags | JSON_ENCODE_ANY) != 0)
        text->failed = true;
}
