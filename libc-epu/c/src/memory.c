// The functions of <string.h> on bytes. The compiler also calls the first three.
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) word;

static bool are_whole_words(const void *a, const void *b, size_t bytes) {
    return ((uintptr_t)a | (uintptr_t)b | bytes) % sizeof(word) == 0;
}

void *memcpy(void *restrict to, const void *restrict from, size_t bytes) {
    if (are_whole_words(to, from, bytes))
        for (size_t i = 0; i < bytes / sizeof(word); i++)
            ((word *)to)[i] = ((const word *)from)[i];
    else
        for (size_t i = 0; i < bytes; i++)
            ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t bytes) {
    bool backwards = (uintptr_t)to - (uintptr_t)from < bytes;
    bool by_words = are_whole_words(to, from, bytes);
    size_t count = by_words ? bytes / sizeof(word) : bytes;
    for (size_t i = 0; i < count; i++) {
        size_t at = backwards ? count - 1 - i : i;
        if (by_words)
            ((word *)to)[at] = ((const word *)from)[at];
        else
            ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int byte, size_t bytes) {
    if (are_whole_words(to, to, bytes))
        for (size_t i = 0; i < bytes / sizeof(word); i++)
            ((word *)to)[i] = (uint8_t)byte * 0x01010101U;
    else
        for (size_t i = 0; i < bytes; i++)
            ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *first, const void *second, size_t bytes) {
    const uint8_t *a = first, *b = second;
    for (size_t i = 0; i < bytes; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

void *memchr(const void *from, int byte, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((const uint8_t *)from)[i] == (uint8_t)byte)
            return (uint8_t *)from + i;
    return NULL;
}
