#include "isa/support/error.h"

#include "isa/support/locale.h"

#include <string.h>

void isa_error_vset(epu_error *error, epu_status status, const char *format, va_list arguments) {
    if (!error)
        return;
    ISA_USE_C_LOCALE;
    char message[sizeof error->message];
    vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->status = status;
}

void isa_error_set(epu_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    isa_error_vset(error, EPU_BAD_INPUT, format, arguments);
    va_end(arguments);
}
