#include "tools/base/error.h"

#include <stdarg.h>
#include <string.h>

void epu_error_set(epu_error *error, const char *format, ...) {
    if (!error)
        return;
    // The arguments may point into the old message.
    epu_error fresh = {.status = EPU_BAD_INPUT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_set_no_memory(epu_error *error) {
    if (error)
        *error = (epu_error){.status = EPU_NO_MEMORY, .message = "out of memory"};
}

void error_prefix(epu_error *error, const char *format, ...) {
    if (!error)
        return;
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    epu_status status = error->status;
    epu_error_set(error, "%s: %s", prefix, error->message);
    error->status = status;
}
