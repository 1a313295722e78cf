// The text and JSON files of a model's folder.
#ifndef KERNELS_LLM_MODEL_FILES_H
#define KERNELS_LLM_MODEL_FILES_H

#include "kernels/llm/model/support.h"

#include <jansson.h>
#include <limits.h>

// Writes FOLDER/NAME and says whether that file exists.
bool llm_find_file(char path[PATH_MAX], const char *folder, const char *name);

// `name` is for the message.
bool llm_check_utf8(const char *name, const char *text, size_t length, epu_error *error);

// A file that holds one JSON object, as Python writes it. NaN and infinities become strings.
json_t *llm_read_json(const char *path, epu_error *error);
// The same for FOLDER/NAME, whose path it writes. A missing file gives an empty object.
json_t *llm_read_optional_json(char path[PATH_MAX], const char *folder, const char *name,
                               epu_error *error);

// NULL if the key is absent or null.
json_t *llm_json_get(const json_t *object, const char *key);

// The string at `key`, or "" if there is none.
const char *llm_json_text(const json_t *object, const char *key);

bool llm_json_is(const json_t *value, const char *text);
// `fallback` if the key is absent or null.
bool llm_json_flag(const json_t *object, const char *key, bool fallback);

// Fails with a message that shows the key and its value, which may be NULL.
bool llm_refuse(const char *path, const char *key, const json_t *value, const char *reason,
                epu_error *error);

// An option that is not supported, and the number that turns it off. Null does so too. Where the
// number is 0, so do false and an empty list, and where it is 1, true.
struct llm_neutral {
    const char *key;
    double off;
};

// Refuses the first of these options that is on. The list ends in an entry with no key.
bool llm_check_neutral(const char *path, const json_t *object, const struct llm_neutral *options,
                       epu_error *error);

#endif
