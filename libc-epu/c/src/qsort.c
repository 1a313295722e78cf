// qsort is a heapsort, which needs no stack and keeps the PEs nearly in step.
#include <stdint.h>
#include <stdlib.h>

typedef int comparison(const void *, const void *);
typedef uint32_t __attribute__((may_alias)) word;

static void exchange(char *a, char *b, size_t size) {
    if (((uintptr_t)a | size) % sizeof(word) == 0) {
        for (size_t i = 0; i < size / sizeof(word); i++) {
            word kept = ((word *)a)[i];
            ((word *)a)[i] = ((word *)b)[i];
            ((word *)b)[i] = kept;
        }
        return;
    }
    for (size_t i = 0; i < size; i++) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

// Moves the element at offset `at` down the heap that ends at offset `end`.
static void sink(char *heap, size_t at, size_t end, size_t size, comparison *compare) {
    for (size_t child; (child = 2 * at + size) < end; at = child) {
        if (child + size < end && compare(heap + child, heap + child + size) < 0)
            child += size;
        if (compare(heap + at, heap + child) >= 0)
            return;
        exchange(heap + at, heap + child, size);
    }
}

void qsort(void *array, size_t count, size_t size, comparison *compare) {
    char *heap = array;
    for (size_t unbuilt = count / 2 * size, end = count * size; end > size;) {
        if (unbuilt) {
            unbuilt -= size;
        } else {
            end -= size;
            exchange(heap, heap + end, size);
        }
        sink(heap, unbuilt, end, size, compare);
    }
}

void *bsearch(const void *key, const void *array, size_t count, size_t size, comparison *compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        char *element = (char *)array + middle * size;
        int order = compare(key, element);
        if (order == 0)
            return element;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
