#include "tools/base/error.h"

#include "isa/support/error.h"

#include <stdarg.h>
#include <string.h>

void epu_error_set(epu_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    isa_error_vset(error, EPU_BAD_INPUT, format, arguments);
    va_end(arguments);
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
