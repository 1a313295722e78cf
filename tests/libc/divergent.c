// The library when the PEs differ. The kernels that print nothing check themselves.
#include <assert.h>
#include <epu/kernel.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EPU_KERNEL void printing(void) {
    int pe = pe_index();
    char own[4] = {'a', (char)('a' + pe % 26)};
    printf("once %d %.1f\n", pe_count(), 1.0 + pe / 100000.0);
    if (pe % 30 == 2) {
        printf("%d %s %lld %g\n", pe, own, (long long)pe << 40, pe / 4.0);
        puts(own);
        putchar('-');
        putchar(own[1]);
        puts("");
    }
    if (pe == 3 || pe == 5) {
        printf("%200s%d\n", "", pe);
        printf("%200d\n", 1);
        printf(pe == 3 ? "%d\n" : "1%d\n", pe == 3 ? 12 : 2);
    }
    if (pe < 0)
        puts("never");
}

EPU_KERNEL void heap(void) {
    size_t pe = (size_t)pe_index(), room = epu_available();
    uint8_t *blocks[4] = {0};
    size_t sizes[4] = {0};
    srand((unsigned)pe);
    for (int turn = 0; turn < 12; turn++) {
        int slot = rand() % 4, action = rand() % 4;
        for (size_t i = 0; i < sizes[slot]; i++)
            assert(blocks[slot][i] == (uint8_t)(4 * pe + (size_t)slot));
        sizes[slot] = action ? 1 + (size_t)rand() % 50 : 0;
        if (action < 2) {
            free(blocks[slot]);
            blocks[slot] = action ? aligned_alloc(64, sizes[slot]) : NULL;
            assert((uintptr_t)blocks[slot] % 64 == 0);
        } else {
            blocks[slot] = realloc(blocks[slot], sizes[slot]);
        }
        memset(blocks[slot], (int)(4 * pe) + slot, sizes[slot]);
    }
    for (int slot = 0; slot < 4; slot++)
        free(blocks[slot]);
    // All of it has been joined again, so one PE can have it, and then no other.
    void *all = malloc(room - 64);
    assert(!all == (pe != 0));
    free(all);
}

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

EPU_KERNEL void own_data(void) {
    int pe = pe_index(), count = pe % 9, numbers[8];
    for (int i = 0; i < count; i++)
        numbers[i] = (i + pe) % count;
    qsort(numbers, (size_t)count, sizeof *numbers, compare);
    for (int i = 0; i < count; i++)
        assert(bsearch(&i, numbers, (size_t)count, sizeof i, compare) == numbers + i);
    char text[24], *end;
    int length = snprintf(text, sizeof text, "%lld!", (long long)(pe + 1) << 26);
    assert(strlen(text) == (size_t)length && strchr(text, '!') == text + length - 1);
    assert(strtol(text, &end, 10) == (pe < 31 ? (pe + 1) << 26 : INT32_MAX) && *end == '!');
    assert(errno == (pe < 31 ? 0 : ERANGE));
}

EPU_KERNEL void shared_arrays(void) {
    static int32_t keys[100], places[100], best[2], where[2];
    pe_for (i, 100) {
        keys[i] = i * 37 % 100;
        places[i] = i;
    }
    pe_sync();
    assert(epu_argmax(keys, 100) == 27 && epu_sum(keys, 100) == 4950);
    assert(epu_top_k(best, where, keys, 100, 2) == 2 && best[1] == 98 && where[1] == 54);
    epu_sort_pairs(keys, places, 100);
    pe_for (i, 100)
        assert(keys[i] == i && places[i] * 37 % 100 == i);
    epu_sort(places, 100);
    assert(epu_dot_i32(keys, places, 100) == 328350);
}

EPU_KERNEL void failing(int how) {
    void *block = malloc(1);
    assert(how != 0 || pe_index() % 8 != 5);
    if (how == 1 && pe_index() == 2)
        abort();
    if (how == 2 || how == 3)
        exit(how - 2);
    free(block);
    free(block); // NOLINT(clang-analyzer-unix.Malloc): this one must trap
}
