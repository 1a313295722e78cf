// Errors that every part of the host library raises.
#ifndef TOOLS_BASE_ERROR_H
#define TOOLS_BASE_ERROR_H

#include <epu_host.h>

void error_set_no_memory(epu_error *error);
// Puts "PREFIX: " before the message.
void error_prefix(epu_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Gives an error that has been set another status.
static inline bool fail_as(epu_status status, epu_error *error) {
    if (error)
        error->status = status;
    return false;
}

#define fail_no_memory(error) (error_set_no_memory(error), false)
#define fail_in(...) (error_prefix(__VA_ARGS__), false)

#endif
