#include "emu/machine/pages.h"

#include "isa/support/pages.h"

#include <stdlib.h>

uint8_t *emu_allocate_memory(size_t bytes, void **allocation) {
    if (bytes < ISA_LARGE_PAGE)
        return *allocation = calloc(bytes ? bytes : 1, 1);
    uint8_t *start = *allocation = calloc(bytes + ISA_LARGE_PAGE, 1);
    if (!start)
        return NULL;
    start += -(uintptr_t)start % ISA_LARGE_PAGE;
    isa_prefer_large_pages(start, bytes);
    return start;
}
