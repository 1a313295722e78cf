// One bit for each byte of a memory. Ranges run from `start` up to but not including `end`.
#ifndef EMU_CHECK_BITMAP_H
#define EMU_CHECK_BITMAP_H

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t *bitmap_new(uint64_t bits) {
    return calloc(bits / 64 + 1, sizeof(uint64_t));
}

// The bits of the range that lie in the word of `start`.
static inline uint64_t bitmap_mask(uint64_t start, uint64_t end) {
    uint64_t length = end - start;
    return (length >= 64 ? UINT64_MAX : (UINT64_C(1) << length) - 1) << start % 64;
}

static inline void bitmap_set(uint64_t *bitmap, uint64_t start, uint64_t end) {
    for (; start < end; start = (start | 63) + 1)
        bitmap[start / 64] |= bitmap_mask(start, end);
}

static inline void bitmap_clear(uint64_t *bitmap, uint64_t start, uint64_t end) {
    for (; start < end; start = (start | 63) + 1)
        bitmap[start / 64] &= ~bitmap_mask(start, end);
}

// Returns `end` if all are set.
static inline uint64_t bitmap_first_clear(const uint64_t *bitmap, uint64_t start, uint64_t end) {
    for (; start < end; start = (start | 63) + 1) {
        uint64_t clear = ~bitmap[start / 64] & bitmap_mask(start, end);
        if (clear)
            return start / 64 * 64 + (uint64_t)__builtin_ctzll(clear);
    }
    return end;
}

#endif
