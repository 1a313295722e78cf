// Runs a Jinja template, in a Python process with Jinja2's sandbox.
#ifndef KERNELS_LLM_TEXT_TEMPLATE_H
#define KERNELS_LLM_TEXT_TEMPLATE_H

#include "kernels/llm/model/files.h"

// Returns a JSON string. `name` is for messages.
json_t *llm_template_run(const char *name, json_t *source, json_t *variables, epu_error *error);

#endif
