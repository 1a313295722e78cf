// What the compiler supplies to the C library, for when the library is built for the host.
#include "libc-epu/c/src/format.h"

bool __epu_passes_doubles(void) {
    return true;
}
