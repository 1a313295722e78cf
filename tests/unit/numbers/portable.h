// The device's C library as built for the host. Its names are the host library's too, so they are
// looked up: OURS(snprintf)(...).
#ifndef TESTS_NUMBERS_PORTABLE_H
#define TESTS_NUMBERS_PORTABLE_H

#include "tests/support/support.h"

#include <dlfcn.h>

#define OURS(name) ((__typeof__(&(name)))portable_function(#name))

static inline void *portable_function(const char *name) {
    static void *library;
    library = library ? library : dlopen(EPU_BUILD_DIR "/tests/libc-portable.so", RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        cr_assert_fail("%s", dlerror());
    return function;
}

#endif
