#include "kernels/llm/model/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

enum { MAX_JSON_BYTES = 256 << 20 };

bool llm_find_file(char path[PATH_MAX], const char *folder, const char *name) {
    size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

bool llm_check_utf8(const char *name, const char *text, size_t length, epu_error *error) {
    for (size_t at = 0, line = 1; at < length;) {
        int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text + at,
                                                 (utf8proc_ssize_t)(length - at), &character);
        if (size < 0)
            return epu_fail(error, "%s:%zu: the byte 0x%02x is not valid UTF-8", name, line,
                            (unsigned char)text[at]);
        line += character == '\n';
        at += (size_t)size;
    }
    return true;
}

// The length of the string, the bare word or the one other character at `text`.
static size_t token_length(const char *text) {
    if (*text != '"')
        return LLM_MAX(strcspn(text, "\"[]{}:, \t\r\n"), 1);
    size_t at = 1;
    while (text[at] && text[at] != '"')
        at += text[at] == '\\' && text[at + 1] ? 2 : 1;
    return at + (text[at] == '"');
}

// Python writes and reads NaN, Infinity, and integers of any size, such as the 31 digits that mean
// "no limit" to a tokenizer. Jansson takes these as strings and as reals.
static void respell_number(const char *token, size_t length, FILE *out) {
    size_t sign = *token == '-';
    bool is_word =
        strncmp(token + sign, "NaN", 3) == 0 || strncmp(token + sign, "Infinity", 8) == 0;
    size_t digits = strspn(token + sign, "0123456789");
    char *end = NULL;
    bool is_wild = (is_word || digits) && !isfinite(strtod(token, &end)) && end == token + length;
    fprintf(out, is_wild ? "\"%.*s\"" : "%.*s", (int)length, token);
    if (!is_wild && digits > 18 && sign + digits == length)
        fputs(".0", out);
}

static json_t *load_python_json(const char *text, json_error_t *fault) {
    char *plain = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&plain, &size);
    for (size_t length; out && *text; text += length) {
        length = token_length(text);
        respell_number(text, length, out);
    }
    json_t *root = out && fclose(out) == 0 ? json_loadb(plain, size, JSON_ALLOW_NUL, fault) : NULL;
    free(plain);
    return root;
}

json_t *llm_read_json(const char *path, epu_error *error) {
    size_t size;
    char *text = epu_read_text(path, MAX_JSON_BYTES, &size, error);
    if (!text)
        return NULL;
    json_error_t fault;
    json_t *root = json_loadb(text, size, JSON_ALLOW_NUL, &fault);
    if (!root && strlen(text) == size)
        root = load_python_json(text, &fault);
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

json_t *llm_read_optional_json(char path[PATH_MAX], const char *folder, const char *name,
                               epu_error *error) {
    return llm_find_file(path, folder, name) ? llm_read_json(path, error) : json_object();
}

json_t *llm_json_get(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *llm_json_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool llm_json_is(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

bool llm_json_flag(const json_t *object, const char *key, bool fallback) {
    json_t *value = llm_json_get(object, key);
    return value ? json_is_true(value) || json_number_value(value) != 0 : fallback;
}

bool llm_refuse(const char *path, const char *key, const json_t *value, const char *reason,
                epu_error *error) {
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    epu_error_set(error, "%s: \"%s\" is %.80s; %s", path, key, text ? text : "missing", reason);
    free(text);
    return false;
}

static bool is_off(const json_t *value, double off) {
    if (json_is_boolean(value))
        return json_is_true(value) == off;
    if (json_is_array(value))
        return off == 0 && !json_array_size(value);
    return !value || (json_is_number(value) && json_number_value(value) == off);
}

bool llm_check_neutral(const char *path, const json_t *object, const struct llm_neutral *options,
                       epu_error *error) {
    for (; options->key; options++) {
        json_t *value = llm_json_get(object, options->key);
        if (!is_off(value, options->off))
            return llm_refuse(path, options->key, value, "that is not supported", error);
    }
    return true;
}
