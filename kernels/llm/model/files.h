// The text and JSON files of a model's folder.
#ifndef KERNELS_LLM_MODEL_FILES_H
#define KERNELS_LLM_MODEL_FILES_H

#include "kernels/llm/model/support.h"

#include <jansson.h>
#include <limits.h>

// Writes FOLDER/NAME and says whether that file exists.
bool llm_find_file(char path[PATH_MAX], const char *folder, const char *name);

// A file that holds one JSON object.
json_t *llm_read_json(const char *path, epu_error *error);

// NULL if the key is absent or null.
json_t *llm_json_get(const json_t *object, const char *key);

// The string at `key`, or "" if there is none.
const char *llm_json_text(const json_t *object, const char *key);

#endif
