// Slices of tensors and of C's arrays, such as image[2..5, *, 0] and image[2:6][::2].
#ifndef TOOLS_DEBUG_CORE_VALUES_SLICES_H
#define TOOLS_DEBUG_CORE_VALUES_SLICES_H

#include "tools/debug/core/values/place.h"

// The length of the slice that the text starts with, or 0.
size_t slice_length(const char *text);

static inline bool slice_is_all_of(const char *text) {
    return *text && !text[slice_length(text)];
}

// The text must be a slice and nothing more.
bool slice_find(const struct scope *scope, const char *text, struct place *place, epu_error *error);

#endif
