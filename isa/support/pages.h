// The host's large pages make big blocks of memory much cheaper to fill, and to read at random.
#ifndef ISA_SUPPORT_PAGES_H
#define ISA_SUPPORT_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

enum { ISA_LARGE_PAGE = 2 << 20 };

// Asks for them wherever one fits in a block that has not been touched yet.
static inline void isa_prefer_large_pages(void *block, size_t bytes) {
    size_t skipped = -(uintptr_t)block % ISA_LARGE_PAGE;
    if (bytes >= skipped + ISA_LARGE_PAGE)
        madvise((char *)block + skipped, (bytes - skipped) / ISA_LARGE_PAGE * ISA_LARGE_PAGE,
                MADV_HUGEPAGE);
}

#endif
