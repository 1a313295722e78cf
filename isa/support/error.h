// How library code reports a failure: it fills in a message and returns false or NULL.
#ifndef ISA_SUPPORT_ERROR_H
#define ISA_SUPPORT_ERROR_H

#include "isa/support/epu_error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define ISA_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// `error` may be NULL, and the arguments may point into its old message.
void isa_error_vset(epu_error *error, epu_status status, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
// The status is EPU_BAD_INPUT.
void isa_error_set(epu_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Sets the message and is false. A macro, so that static analysis sees the result.
#define isa_fail(...) (isa_error_set(__VA_ARGS__), false)

#endif
