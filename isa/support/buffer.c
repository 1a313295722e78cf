#include "isa/support/buffer.h"

#include "isa/support/pages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Makes room for `extra` more bytes and the closing zero.
static bool reserve(struct isa_buffer *buffer, size_t extra) {
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return false;
    }
    size_t needed = buffer->size + extra + 1;
    if (buffer->data && needed <= buffer->capacity)
        return true;
    size_t capacity = needed > buffer->capacity * 2 ? needed + 63 : buffer->capacity * 2;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *isa_buffer_extend(struct isa_buffer *buffer, size_t size) {
    if (!reserve(buffer, size))
        return NULL;
    char *added = memset(buffer->data + buffer->size, 0, size + 1);
    buffer->size += size;
    return added;
}

void isa_buffer_append(struct isa_buffer *buffer, const void *bytes, size_t size) {
    if (!reserve(buffer, size))
        return;
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void isa_buffer_printf(struct isa_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *added = length < 0 ? NULL : isa_buffer_extend(buffer, (size_t)length);
    if (!added)
        return;
    va_start(arguments, format);
    vsnprintf(added, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void isa_buffer_free(struct isa_buffer *buffer) {
    free(buffer->data);
    *buffer = (struct isa_buffer){0};
}

// Returns how many bytes it has appended. The file may have changed its size since.
static size_t read_at_once(struct isa_buffer *buffer, FILE *file, size_t expected) {
    if (!reserve(buffer, expected))
        return 0;
    isa_prefer_large_pages(buffer->data + buffer->size, expected);
    size_t got = fread(buffer->data + buffer->size, 1, expected, file);
    buffer->size += got;
    buffer->data[buffer->size] = '\0';
    return got;
}

// Returns 0, or the errno value of the failure.
static int read_stream(struct isa_buffer *buffer, FILE *file, size_t size_limit) {
    size_t total = 0, got;
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
        if ((uint64_t)status.st_size > size_limit)
            return EFBIG;
        total = read_at_once(buffer, file, (size_t)status.st_size);
    }
    char block[16384];
    do {
        got = fread(block, 1, sizeof block, file);
        if (ferror(file))
            return errno;
        if ((total += got) > size_limit)
            return EFBIG;
        isa_buffer_append(buffer, block, got);
    } while (got == sizeof block && !buffer->failed);
    return buffer->failed ? ENOMEM : 0;
}

bool isa_buffer_read_file(struct isa_buffer *buffer, const char *path, size_t size_limit,
                          epu_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return isa_fail(error, "%s: %s", path, strerror(errno));
    int cause = read_stream(buffer, file, size_limit);
    fclose(file);
    if (cause == EFBIG)
        return isa_fail(error, "%s: larger than the limit of %zu bytes", path, size_limit);
    return cause == 0 || isa_fail(error, "%s: %s", path, strerror(cause));
}
