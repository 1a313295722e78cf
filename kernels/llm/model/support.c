#include "kernels/llm/model/support.h"

#include <stdlib.h>

void *llm_allocate(size_t count, size_t size, epu_error *error) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        epu_error_set(error, "out of memory: %zu items of %zu bytes", count, size);
        if (error)
            error->status = EPU_NO_MEMORY;
    }
    return memory;
}
