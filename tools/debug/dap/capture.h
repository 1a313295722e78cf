// Leads one of the process's own streams into a pipe, so that its text can be sent as messages.
#ifndef TOOLS_DEBUG_DAP_CAPTURE_H
#define TOOLS_DEBUG_DAP_CAPTURE_H

#include "isa/support/buffer.h"

struct capture {
    int stream, saved, pipe;
    char held[4]; // the start of a character whose rest has not come yet
    size_t held_count;
};

// End it whatever the result. On failure, errno says why.
bool capture_begin(struct capture *capture, int stream);
void capture_end(struct capture *capture);

// Appends what is waiting, as valid UTF-8.
void capture_read(struct capture *capture, struct isa_buffer *text);

#endif
