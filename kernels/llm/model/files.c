#include "kernels/llm/model/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_JSON_BYTES = 256 << 20 };

bool llm_find_file(char path[PATH_MAX], const char *folder, const char *name) {
    size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

json_t *llm_read_json(const char *path, epu_error *error) {
    size_t size;
    char *text = epu_read_text(path, MAX_JSON_BYTES, &size, error);
    if (!text)
        return NULL;
    json_error_t fault;
    json_t *root = json_loadb(text, size, JSON_ALLOW_NUL, &fault);
    // Python writes a tokenizer's "no limit" as an integer of 31 digits.
    if (!root && json_error_code(&fault) == json_error_numeric_overflow)
        root = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &fault);
    free(text);
    if (json_is_object(root))
        return root;
    if (root)
        epu_error_set(error, "%s: expected a JSON object", path);
    else
        epu_error_set(error, "%s:%d:%d: %s", path, fault.line, fault.column, fault.text);
    json_decref(root);
    return NULL;
}

json_t *llm_json_get(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *llm_json_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
