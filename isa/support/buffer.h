// A growing run of bytes. Running out of memory sets `failed` and makes later appends do nothing,
// so a writer checks once, at the end. Start from {0}.
#ifndef ISA_SUPPORT_BUFFER_H
#define ISA_SUPPORT_BUFFER_H

#include "isa/support/error.h"

#include <stddef.h>

struct isa_buffer {
    char *data; // once anything is appended, followed by a zero byte that `size` leaves out
    size_t size, capacity;
    bool failed;
};

// Adds `size` zero bytes and returns them, or NULL when memory runs out.
void *isa_buffer_extend(struct isa_buffer *buffer, size_t size);
void isa_buffer_append(struct isa_buffer *buffer, const void *bytes, size_t size);
void isa_buffer_printf(struct isa_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void isa_buffer_free(struct isa_buffer *buffer);

// Appends a whole file, which may be a pipe. The message names the file and the cause.
bool isa_buffer_read_file(struct isa_buffer *buffer, const char *path, size_t size_limit,
                          epu_error *error);

#endif
