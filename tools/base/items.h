// Buffers that are used as arrays.
#ifndef TOOLS_BASE_ITEMS_H
#define TOOLS_BASE_ITEMS_H

#include "isa/support/buffer.h"

// The buffer must not grow meanwhile.
#define EACH_ITEM(type, item, buffer)                                                              \
    for (__typeof__(type) *(item) = (void *)(buffer)->data, *item##_end = items_end(buffer);       \
         (item) != item##_end; (item)++)

static inline void *items_end(const struct isa_buffer *items) {
    return items->data ? items->data + items->size : NULL;
}

#endif
