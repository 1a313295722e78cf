#include "tools/debug/dap/capture.h"

#include "tools/protocol/utf8.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool capture_begin(struct capture *capture, int stream) {
    int ends[2] = {-1, -1};
    *capture = (struct capture){stream, fcntl(stream, F_DUPFD_CLOEXEC, 3), .pipe = -1};
    bool has_begun = pipe2(ends, O_CLOEXEC) == 0 && dup2(ends[1], stream) >= 0;
    capture->pipe = ends[0];
    if (ends[1] >= 0)
        close(ends[1]);
    return has_begun;
}

void capture_end(struct capture *capture) {
    if (capture->saved >= 0) {
        dup2(capture->saved, capture->stream);
        close(capture->saved);
    }
    if (capture->pipe >= 0)
        close(capture->pipe);
}

// The bytes at the end that may yet become a character.
static size_t unfinished_bytes(const char *text, size_t size, size_t most) {
    for (size_t count = 1; count <= most && count <= size; count++) {
        const char *start = text + size - count;
        if ((*start & 0xc0) != 0x80)
            return utf8_length(start, count) ? 0 : count;
    }
    return 0;
}

void capture_read(struct capture *capture, struct isa_buffer *text) {
    int waiting = 0;
    if (ioctl(capture->pipe, FIONREAD, &waiting) != 0 || waiting <= 0)
        return;
    size_t size = capture->held_count + (size_t)waiting;
    char *start = isa_buffer_extend(text, size);
    if (!start || read(capture->pipe, start + capture->held_count, (size_t)waiting) != waiting)
        return;
    memcpy(start, capture->held, capture->held_count);
    capture->held_count = unfinished_bytes(start, size, sizeof capture->held - 1);
    size -= capture->held_count;
    memcpy(capture->held, start + size, capture->held_count);
    text->data[text->size -= capture->held_count] = '\0';
    utf8_mend(start, size);
}
