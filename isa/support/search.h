// Binary search over rows in rising order of one uint32_t member, such as the starts of ranges.
#ifndef ISA_SUPPORT_SEARCH_H
#define ISA_SUPPORT_SEARCH_H

#include <stddef.h>
#include <stdint.h>

// How many rows have `member` at most `key`, which is also the index of the first past it.
#define isa_rows_up_to(rows, count, member, key)                                                   \
    isa_search(rows, count, sizeof *(rows), offsetof(__typeof__(*(rows)), member), key)

static inline size_t isa_search(const void *rows, size_t count, size_t row_size, size_t member,
                                uint32_t key) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*(const uint32_t *)((const char *)rows + middle * row_size + member) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
